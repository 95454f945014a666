package extratree

import (
	"math"
	"slices"
	"time"

	"github.com/phost-project/phost/sdk"
)

const (
	// The offered rate is averaged over about this long, which spans a window's burst.
	smoothing = 30 * time.Second
	// From this share of busy time up, a task holds the job back.
	flatOut = 0.9
	// Where only that shows a job to be short, it is taken to be short by this factor.
	blindStep = 1.5
)

// demand follows the rate that a job must meet.
type demand struct {
	// now is the smoothed offered rate, and peak the most expected over the patience, all of
	// which has been seen if it is complete.
	now, peak float64
	complete  bool

	started     bool
	since, last time.Duration
	highs       []high // those that no later one has topped
}

type high struct {
	at   time.Duration
	rate float64
}

// observe returns the highest rate from now to the end of the forecast.
func (d *demand) observe(r *sdk.ScaleRequest, patience time.Duration) (expected float64, known bool) {
	offered := offeredRate(r)
	if math.IsNaN(offered) {
		return 0, false
	}
	if !d.started || r.Time < d.last || r.Time-d.last > max(patience/2, 4*smoothing) {
		*d = demand{now: offered, started: true, since: r.Time, last: r.Time}
	}
	elapsed := r.Time - d.last
	d.now += (offered - d.now) * elapsed.Seconds() / (elapsed + smoothing).Seconds()
	expected = d.now
	for _, rate := range r.Forecast {
		expected = max(expected, orZero(rate))
	}

	d.highs = slices.DeleteFunc(d.highs, func(h high) bool { return h.rate <= expected || r.Time-h.at > patience })
	d.highs = append(d.highs, high{r.Time, expected})
	d.last, d.peak, d.complete = r.Time, d.highs[0].rate, r.Time-d.since >= patience
	return expected, true
}

// offeredRate stands in for an engine that cannot see its input, as far as busy time allows.
func offeredRate(r *sdk.ScaleRequest) float64 {
	switch {
	case !math.IsNaN(r.OfferedRate):
		return r.OfferedRate
	case !r.Steady:
	case slices.ContainsFunc(r.Operators, func(op sdk.Stage) bool { return busiest(op) >= flatOut }):
		return blindStep * r.Throughput
	case !behind(r) && !slices.ContainsFunc(r.Operators, func(op sdk.Stage) bool { return math.IsNaN(busiest(op)) }):
		return r.Throughput
	}
	return math.NaN()
}

func busiest(op sdk.Stage) float64 {
	if math.IsNaN(op.Busiest) {
		return op.Busy
	}
	return op.Busiest
}
