package ds2

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/phost-project/phost/sdk"
	"github.com/phost-project/phost/sdk/sdktest"
)

type op = sdktest.Operator

func expect(t *testing.T, r *sdk.ScaleRequest, want ...int) {
	t.Helper()
	exact := sdktest.New(t, func(p *Policy) { p.OverProvision = 0 })
	if got := sdktest.Scale(t, exact, r).Parallelism; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func overloaded() *sdk.ScaleRequest {
	return sdktest.Job(950, op{Parallelism: 1, PerTask: 400}, op{Parallelism: 1, PerTask: 100}, op{Parallelism: 8, PerTask: 250})
}

func TestOneStepSizesEveryOperatorThroughBackPressure(t *testing.T) {
	expect(t, overloaded(), 3, 10, 4)
	if got := sdktest.Scale(t, sdktest.New[Policy](t), overloaded()).Parallelism; !slices.Equal(got, []int{4, 13, 6}) {
		t.Errorf("with a third to spare, got %v", got)
	}
}

func TestRatesFollowSelectivityAndNotWhatABottleneckLetsIn(t *testing.T) {
	r := overloaded()
	r.Operators[1].OutputRate *= 3 // its consumer takes in only a third of that
	expect(t, r, 3, 10, 12)
}

func TestALoopGrowsWithWhatEntersIt(t *testing.T) {
	stage := func(in, out, busy float64, inputs ...int) sdk.Stage {
		return sdk.Stage{Inputs: inputs, InputRate: in, OutputRate: out, Busy: busy, Busiest: busy, Parallelism: 2, MinParallelism: 1, MaxParallelism: 32}
	}
	r := sdktest.Job(100)
	r.OfferedRate = 390
	// A sink, the loop's tail and its head, and the source.
	r.Operators = []sdk.Stage{stage(100, 0, 0.25, 1), stage(500, 500, 0.5, 2), stage(500, 500, 1, 1, 3), stage(100, 100, 0.1)}
	if got := targetRates(r); !slices.Equal(got, []float64{390, 1950, 1950, 390}) {
		t.Errorf("the rates are %v", got)
	}
	expect(t, r, 2, 4, 8, 1)
}

func TestWhatIsMissingOrIdleIsLeftAlone(t *testing.T) {
	nan := math.NaN()
	r := overloaded()
	r.Operators[1].InputRate, r.Operators[1].OutputRate = nan, nan
	expect(t, r, 3, 1, 4)

	r = overloaded()
	r.Operators[2].Busy, r.Operators[2].Busiest = nan, nan
	expect(t, r, 3, 10, 8)

	r = overloaded()
	r.OfferedRate = nan
	expect(t, r, 1, 1, 8)

	r = overloaded()
	r.Operators[2].InputRate = 0
	expect(t, r, 3, 10, 8)
}

func TestSkewIsSeenInTheBusiestTask(t *testing.T) {
	r := sdktest.Job(480, op{Parallelism: 10, PerTask: 100})
	r.Operators[0].Busiest = 0.75
	expect(t, r, 8)
	r.Operators[0].Busiest = math.NaN()
	expect(t, r, 5)
}

func TestItWaitsAsItShould(t *testing.T) {
	for name, c := range map[string]struct {
		before, after float64 // offered rates, on either side of ten minutes
		at            time.Duration
		tasks         int
	}{
		"up after the warm-up":           {900, 900, time.Minute, 12},
		"up at once":                     {750, 900, 10 * time.Minute, 12},
		"down after warm-up, activation": {300, 300, 6 * time.Minute, 4},
		"down after the activation time": {750, 300, 14*time.Minute + 50*time.Second, 4},
		"never for one task less":        {650, 650, time.Hour, 10},
	} {
		p, at, tasks := sdktest.New[Policy](t), time.Duration(0), 10
		for ; at < time.Hour; at += 10 * time.Second {
			r := sdktest.Job(map[bool]float64{true: c.before, false: c.after}[at < 10*time.Minute], op{Parallelism: 10, PerTask: 100})
			r.Sequence, r.Time, r.StableFor = uint64(at.Seconds())+1, at, at
			if tasks = sdktest.Scale(t, p, r).Parallelism[0]; tasks != 10 {
				break
			}
		}
		if at != c.at || tasks != c.tasks {
			t.Errorf("%s: %d tasks at %v, want %d at %v", name, tasks, at, c.tasks, c.at)
		}
	}
}
