package place

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/phost-project/phost/abi/engine"
	"github.com/phost-project/phost/host/internal/costmodel"
	"github.com/phost-project/phost/host/internal/pipeline"
	"github.com/phost-project/phost/host/internal/rollout"
	"github.com/phost-project/phost/host/internal/supervise"
	"github.com/phost-project/phost/internal/guesttest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func loadWasm(b *testing.B, pkg string) *supervise.Policy {
	path := filepath.Join(b.TempDir(), "policy.wasm")
	if err := guesttest.BuildWasm(pkg, path); err != nil {
		b.Fatal(err)
	}
	policy := must((&supervise.Loader{Log: slog.Default()}).Load(path))
	b.Cleanup(policy.Close)
	return policy
}

// warmJob returns a job on a chain whose cold start is over, and a query for it.
func warmJob(b *testing.B, policy *supervise.Policy, operators int) (*Job, *engine.PlaceQuery) {
	const batches = 300
	station := pipeline.Open(Hook, &pipeline.Member{Role: supervise.NewRole(policy)}, pipeline.Options{Log: slog.Default()})
	b.Cleanup(station.Close)
	job := NewJob(station, costmodel.NewTeacher(costmodel.Options{Every: batches * time.Second, Inline: true}),
		Surroundings{Terms: func() rollout.Terms { return rollout.Unbounded(pipeline.Limits{}) }})
	query := &engine.PlaceQuery{Devices: []*engine.Device{{Name: "cpu", Kind: "cpu"}, {Name: "gpu0", Kind: "gpu"}}}
	for i := range operators {
		query.Operators = append(query.Operators, &engine.Operator{Name: fmt.Sprint(i), Kind: fmt.Sprint("Kind", i%5)})
		if i > 0 {
			query.Edges = append(query.Edges, &engine.Edge{From: fmt.Sprint(i - 1), To: fmt.Sprint(i)})
		}
	}
	r := rand.New(rand.NewPCG(1, 1))
	report := new(engine.PlaceReport)
	for batch := range uint64(batches) {
		query.Rows = new(r.Int64N(100_000))
		placed := must(job.Decide(query, pipeline.Question{Batch: batch})).GetPlace()
		report = &engine.PlaceReport{Plan: placed.Plan, Rows: *query.Rows}
		for _, op := range query.Operators {
			report.Operators = append(report.Operators, &engine.OperatorRun{
				Name: op.Name, Device: placed.Devices[op.Name], Seconds: new(1e-8 * float64(*query.Rows) * (1 + r.Float64())),
			})
		}
		if _, err := job.Report(report, batch, time.Duration(batch+1)*time.Second); err != nil {
			b.Fatal(err)
		}
	}
	return job, &engine.PlaceQuery{Plan: report.Plan, Rows: new(int64(30_000))}
}

// BenchmarkDecision splits a decision of dyno.wasm, with its deadline on, into
// parts timed in turn. The crossing is a call to a policy that does nothing:
// encoding, decoding and checking on both sides. The policy is what dyno adds.
func BenchmarkDecision(b *testing.B) {
	dyno, constant := loadWasm(b, "github.com/phost-project/phost/policies/dyno/main"), loadWasm(b, "./testdata/constant")
	for _, operators := range []int{6, 16, 500} {
		b.Run(fmt.Sprint("operators=", operators), func(b *testing.B) {
			job, query := warmJob(b, dyno, operators)
			p := must(job.planOf(query))
			idle, busy := must(constant.Start("")), must(dyno.Start(""))
			defer idle.Close()
			defer busy.Close()
			var prediction, crossing, call, whole time.Duration
			batch := uint64(1000)
			for b.Loop() {
				t0 := time.Now()
				request := must(job.build(p, query, rollout.Terms{}))
				t1 := time.Now()
				fault1 := idle.Decide(Hook.Op, request, check, nil).Fault
				t2 := time.Now()
				fault2 := busy.Decide(Hook.Op, request, check, nil).Fault
				t3 := time.Now()
				batch++
				d, err := job.Decide(query, pipeline.Question{Batch: batch})
				prediction, crossing, call, whole = prediction+t1.Sub(t0), crossing+t2.Sub(t1), call+t3.Sub(t2), whole+time.Since(t3)
				if fault1 != nil || fault2 != nil || err != nil || d.Exploring || d.ChosenBy != "dyno" {
					b.Fatal(fault1, fault2, err, d)
				}
			}
			b.ReportMetric(0, "ns/op")
			for unit, total := range map[string]time.Duration{"prediction": prediction, "crossing": crossing, "policy": call - crossing, "whole": whole} {
				b.ReportMetric(1e6*total.Seconds()/float64(b.N), unit+"-µs")
			}
		})
	}
}
