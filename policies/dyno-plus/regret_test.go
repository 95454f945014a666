package dynoplus

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/phost-project/phost/sdk/sdktest"
)

var (
	worlds    = flag.Int("worlds", 0, "how many random worlds TestSurvey draws for each row")
	firstSeed = flag.Uint64("first-seed", 10_000, "of those; the policy was tuned on seeds under 1,000")
)

const hour = 3600

// changing slows or speeds up a device at a random time, for 5 to 20 minutes.
func changing(device int, factors ...float64) func(*world, *rand.Rand) {
	return func(w *world, random *rand.Rand) {
		from := 600 + random.IntN(1500)
		w.changes = []change{{from, device, factors[random.IntN(len(factors))]}, {from + 300 + random.IntN(900), device, 1}}
	}
}

// TestSurvey prints the table of random worlds in docs/results.md.
func TestSurvey(t *testing.T) {
	if *worlds == 0 {
		t.Skip("give -worlds")
	}
	for _, row := range []struct {
		name  string
		alter func(*world, *rand.Rand)
		limit float64
	}{
		{"steady", func(*world, *rand.Rand) {}, 0.03},
		{"slower-gpu", changing(1, 2, 5, 20), 0.1},
		{"faster-gpu", changing(1, 0.5, 0.2, 0.05), 0.1},
		{"slower-cpu", changing(0, 2, 5, 20), 0.1},
		{"stages", func(w *world, _ *rand.Rand) { w.report = byStage }, 0.03},
		{"latency", func(w *world, _ *rand.Rand) { w.report = latencyOnly }, 0.03},
		{"changing-latency", func(w *world, random *rand.Rand) {
			w.report = latencyOnly
			changing(random.IntN(2), 0.2, 2, 5, 20)(w, random)
		}, 0.1},
	} {
		t.Run(row.name, func(t *testing.T) {
			var regrets []float64
			over := 0
			for i := range uint64(*worlds) {
				seed := *firstSeed + i
				w := randomWorld(seed)
				row.alter(w, rand.New(rand.NewPCG(seed, 3)))
				regret, _ := w.run(sdktest.New[Policy](t), seed, hour)
				if regrets = append(regrets, 100*regret); !(regret <= row.limit) {
					over++
					t.Logf("%.1f%% on %s %v", 100*regret, w.name, w.changes)
				}
			}
			slices.Sort(regrets)
			n := len(regrets)
			t.Logf("median %.2f%%, 95th percentile %.2f%%, worst %.2f%%; %d of %d over %v%%", regrets[n/2], regrets[n*95/100], regrets[n-1], over, n, 100*row.limit)
		})
	}
}
