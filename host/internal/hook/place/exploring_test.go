package place

import (
	"flag"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/phost-project/phost/abi/engine"
	"github.com/phost-project/phost/host/internal/core/pipeline"
	"github.com/phost-project/phost/host/internal/core/policy"
	"github.com/phost-project/phost/host/internal/core/rollout"
	"github.com/phost-project/phost/host/internal/hook"
	dynoplus "github.com/phost-project/phost/policies/dyno-plus"
	"github.com/phost-project/phost/sdk"
)

var (
	worlds    = flag.Int("worlds", 0, "how many simulated Spark queries TestSurvey draws")
	firstSeed = flag.Uint64("first-seed", 10_000, "of those; dyno-plus was tuned on seeds under 1,000")
)

// A job learns for so many batches, and is then scored for as many again.
const learningBatches = 150

// sizeClasses are the most rows in each class of batches.
var sizeClasses = [...]float64{5000, 30_000, 150_000, largestBatch}

// A score is of the batches after the first learningBatches, trials and their first runs
// included. Each figure is a share by which they were slower than something else.
type score struct {
	overBest   float64                   // the best placement for each batch
	overSingle float64                   // the best single choice for all of them
	overSpark  float64                   // Spark's own plan
	bySize     [len(sizeClasses)]float64 // the best single choice for that class, or NaN if it had no batch
	explored   float64                   // the share of the batches that were trials
	spent      float64                   // by the host's count, over the whole run
}

// play runs a planner under dyno-plus and the default budget. Half of its questions come
// before the last batch's report, and it overrules one answer in 50 with Spark's own plan.
func (w *planner) play(t *testing.T) (s score) {
	decider := must((&policy.Loader{Log: slog.Default(), Shipped: []sdk.Definition{sdk.Define[dynoplus.Policy]("dyno-plus")}}).Load("dyno-plus"))
	defer decider.Close()
	pipe := pipeline.Open(Hook, decider, pipeline.Options{Log: slog.Default()})
	defer pipe.Close()
	h := Opener(nil)(hook.Env{
		Pipeline: pipe, TrainEvery: time.Hour, Simulate: true,
		Settings: func() rollout.JobSettings { return rollout.JobSettings{Acting: true, Explore: 0.05} },
	}).(*Handler)
	defer h.Close()

	var unsent *engine.ReportRequest
	send := func() {
		if unsent != nil {
			must(h.observe(unsent, time.Duration(unsent.Batch)*time.Second))
		}
		unsent = nil
	}
	var took [len(sizeClasses)]float64
	var singles [len(sizeClasses) + 1][broadcastRight + 1]float64 // the last is for all sizes
	var all, least float64
	for batch := uint64(1); batch <= 2*learningBatches; batch++ {
		rows := w.nextRows()
		if w.random.IntN(2) == 0 {
			send()
		}
		d := must(h.place(w.query(rows), pipeline.Question{Batch: batch}))
		if send(); d.ChosenBy != "dyno-plus" {
			t.Fatalf("batch %d: %v", batch, d)
		}
		devices := w.devicesOf(d)
		chosen := w.seconds(devices, rows)
		if w.random.IntN(50) == 0 {
			clear(devices)
		}
		report, firstRun := w.run(batch, devices, rows)
		report.Plan, unsent = d.GetPlace().Plan, &engine.ReportRequest{Batch: batch, Hook: &engine.ReportRequest_Place{Place: report}}
		if *worlds == 1 {
			t.Logf("%d: %v rows, %v, regret %.2f, took %.2f, balance %.2f: %s", batch, rows, devices, chosen/w.least(rows)-1, *report.LatencySeconds, h.budget.Balance, d.Reason)
		}
		if batch <= learningBatches {
			continue
		}
		class, _ := slices.BinarySearch(sizeClasses[:], rows)
		took[class], all, least = took[class]+chosen*firstRun, all+chosen*firstRun, least+w.least(rows)
		for d := range plannerChoices {
			singles[class][d] += w.single(d, rows)
			singles[len(sizeClasses)][d] += w.single(d, rows)
		}
		if d.Exploring {
			s.explored += 1.0 / learningBatches
		}
	}
	for class := range sizeClasses {
		s.bySize[class] = took[class]/slices.Min(singles[class][:]) - 1
	}
	overall := singles[len(sizeClasses)]
	s.overBest, s.overSingle, s.overSpark = all/least-1, all/slices.Min(overall[:])-1, all/overall[bySpark]-1
	_, s.spent = h.Budget()
	return s
}

func TestDynoPlusLearnsSparksPlansWithinTheDefaultBudget(t *testing.T) {
	const queries = 8
	var mean score
	for seed := range uint64(queries) {
		s := newPlanner(seed).play(t)
		mean.overBest += s.overBest / queries
		mean.overSingle += s.overSingle / queries
		mean.explored += s.explored / queries
		if s.overSingle > 0.1 || s.spent > 0.07 {
			t.Errorf("seed %d: %+v", seed, s)
		}
	}
	if mean.overBest > 0.06 || mean.overSingle > 0.01 || mean.explored > 0.1 {
		t.Errorf("on average: %+v", mean)
	}
}

// TestSurvey prints the table of simulated Spark queries in docs/results.md.
func TestSurvey(t *testing.T) {
	if *worlds == 0 {
		t.Skip("give -worlds")
	}
	var scores []score
	for i := range uint64(*worlds) {
		s := newPlanner(*firstSeed + i).play(t)
		if scores = append(scores, s); s.overSingle > 0.1 {
			t.Logf("seed %d: %+.2v", *firstSeed+i, s)
		}
	}
	row := func(name string, of func(score) float64) {
		var figures []float64
		var over int
		var sum float64
		for _, s := range scores {
			if x := of(s); !math.IsNaN(x) {
				if figures, sum = append(figures, 100*x), sum+100*x; x > 0.05 {
					over++
				}
			}
		}
		slices.Sort(figures)
		if n := len(figures); n > 0 {
			t.Logf("%s: mean %.1f%%, median %.1f%%, 95th percentile %.1f%%, worst %.1f%%; %d of %d over 5%%", name, sum/float64(n), figures[n/2], figures[n*95/100], figures[n-1], over, n)
		}
	}
	row("over Spark's own plan", func(s score) float64 { return s.overSpark })
	row("over the best placement", func(s score) float64 { return s.overBest })
	row("over the best single choice", func(s score) float64 { return s.overSingle })
	for class, rows := range sizeClasses {
		row(fmt.Sprintf("over that for up to %.0f rows", rows), func(s score) float64 { return s.bySize[class] })
	}
	row("trials", func(s score) float64 { return s.explored })
	row("budget spent", func(s score) float64 { return s.spent })
}
