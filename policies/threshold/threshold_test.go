package threshold

import (
	"math"
	"testing"
	"time"

	"github.com/phost-project/phost/sdk"
	"github.com/phost-project/phost/sdk/sdktest"
)

func job(tasks int, busy float64) *sdk.ScaleRequest {
	r := sdktest.Job(1000, sdktest.Operator{Parallelism: tasks, PerTask: 1000})
	r.Operators[0].Busy, r.Operators[0].Busiest = busy, busy
	return r
}

func TestItFollowsKubernetesFormula(t *testing.T) {
	for _, c := range []struct {
		tasks  int
		busy   float64
		target float64
		want   int
	}{
		{10, 0.9, 0.75, 12},
		{10, 0.76, 0.7, 10}, // within the tolerance
		{10, 0.64, 0.7, 10},
		{10, 0.3, 0.7, 5},
		{10, 0, 0.7, 1},
		{10, 1, 0.2, 20}, // at most twice as many
		{2, 1, 0.2, 6},   // or four more
		{30, 1, 0.7, 32},
		{10, math.NaN(), 0.7, 10},
	} {
		p := sdktest.New(t, func(p *Policy) { p.Target = c.target })
		if got := sdktest.Scale(t, p, job(c.tasks, c.busy)).Parallelism[0]; got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

// firstChange asks every 10 s from a rescale to 10 tasks.
func firstChange(t *testing.T, busy func(time.Duration) float64) (at time.Duration, tasks int) {
	p := sdktest.New[Policy](t)
	for ; at < time.Hour; at += 10 * time.Second {
		r := job(10, busy(at))
		r.Sequence, r.Time, r.StableFor = uint64(at.Seconds())+1, at, at
		if tasks = sdktest.Scale(t, p, r).Parallelism[0]; tasks != 10 {
			break
		}
	}
	return at, tasks
}

func TestItWaitsAsItShould(t *testing.T) {
	step := func(at time.Duration, before, after float64) func(time.Duration) float64 {
		return func(now time.Duration) float64 {
			if now < at {
				return before
			}
			return after
		}
	}
	for name, c := range map[string]struct {
		busy  func(time.Duration) float64
		at    time.Duration
		tasks int
	}{
		"up after the warm-up":             {step(0, 0, 1), time.Minute, 15},
		"not for what the warm-up shows":   {step(time.Minute, 1, 0.7), time.Hour, 10},
		"up once the mean is out of bound": {step(10*time.Minute, 0.7, 1), 10*time.Minute + 10*time.Second, 12},
		"down after five minutes":          {step(0, 0, 0.3), 5 * time.Minute, 5},
		"down to the highest of those":     {step(10*time.Minute, 0.7, 0.1), 14*time.Minute + 50*time.Second, 9},
		"never while metrics are missing":  {step(2*time.Minute, 0.1, math.NaN()), time.Hour, 10},
	} {
		if at, tasks := firstChange(t, c.busy); at != c.at || tasks != c.tasks {
			t.Errorf("%s: %d tasks at %v, want %d at %v", name, tasks, at, c.tasks, c.at)
		}
	}
}

func TestItGoesByTheBusiestTaskOrTheAverage(t *testing.T) {
	for busiest, want := range map[bool]int{false: 10, true: 15} {
		r := job(10, 0.7)
		r.Operators[0].Busiest = 1
		if got := sdktest.Scale(t, sdktest.New(t, func(p *Policy) { p.Busiest = busiest }), r).Parallelism[0]; got != want {
			t.Errorf("busiest=%v: %d tasks, want %d", busiest, got, want)
		}
	}
}

func TestATargetThatCannotBeExceededIsRefused(t *testing.T) {
	if err := (&Policy{Target: 0.95, Tolerance: 0.1}).Init(); err == nil {
		t.Error("it was accepted")
	}
}
