package extratree

import (
	"math"
	"slices"
	"time"

	"github.com/phost-project/phost/sdk"
)

// effort holds recent means of the job's throughput and of each operator's busy time, since the
// last rescale. They are all there is to go by until the model has learned.
type effort struct {
	parallelism []int
	last        time.Duration
	throughput  float64
	busiest     []float64
}

func (e *effort) observe(r *sdk.ScaleRequest) {
	if now := r.Unchanged().Parallelism; !slices.Equal(now, e.parallelism) || r.Time < e.last {
		*e = effort{parallelism: now, throughput: math.NaN(), busiest: slices.Repeat([]float64{math.NaN()}, len(now))}
	}
	e.throughput = follow(e.throughput, r.Throughput, r.Time-e.last)
	for i, op := range r.Operators {
		e.busiest[i] = follow(e.busiest[i], busiest(op), r.Time-e.last)
	}
	e.last = r.Time
}
