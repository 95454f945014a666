package extratree

import (
	"math"
	"slices"
	"time"

	"github.com/phost-project/phost/sdk"
)

const (
	// With no model, tasks are taken to be good for this share of their time, and are halved at
	// the most. Busy time means little in the first minute after a start.
	guessedShare = 0.8
	startingUp   = time.Minute
	// Below this share of busy time, an operator is at most doubled on an extrapolation.
	idle = 0.1
	// A task that adds less than this share of what the first gives is added only if the
	// expected rate needs it.
	leastReturn = 0.1
	// A smaller gain in capacity is not worth a rescale.
	leastGain = 1.02
)

// An operator is a stage with a capacity that can be acted on, by the model or else by a guess.
type operator struct {
	sdk.Stage
	capacity    []float64 // nil if nothing is known
	guessed     bool
	least, most int // that it may be given now
}

type job []operator

func newJob(r *sdk.ScaleRequest, e *effort) job {
	j := make(job, len(r.Operators))
	for i, stage := range r.Operators {
		op, busy := operator{Stage: stage, least: stage.MinParallelism, most: stage.MaxParallelism}, e.busiest[i]
		switch {
		// A capacity of zero says that no parallelism keeps the limit, so keeping up must do.
		case slices.Max(stage.Capacity) > 0:
			op.capacity = stage.Capacity
			if busy < idle && r.Throughput > 0 && stage.Extrapolated[stage.MaxParallelism-1] {
				op.most = stage.Within(2 * stage.Parallelism)
			}
		case math.IsNaN(busiest(stage)) || math.IsNaN(r.Throughput) || !r.Steady && r.StableFor < startingUp:
		case r.Throughput == 0 && (r.OfferedRate > 0 || r.Backlog > 0): // it is stopped
		default:
			op.guess(e.throughput, busy)
		}
		j[i] = op
	}
	return j
}

func (op *operator) guess(throughput, busy float64) {
	op.guessed, op.least = true, op.Within((op.Parallelism+1)/2)
	perTask := math.Inf(1)
	if busy >= idle {
		perTask = guessedShare * throughput / busy / float64(op.Parallelism)
	}
	// The busiest task's excess over the mean is a hot key's share, which more tasks do not divide.
	hot := 0.0
	if op.Parallelism > 1 && op.Busy > 0 && op.Busiest > op.Busy {
		hot = min(1, (op.Busiest/op.Busy-1)/float64(op.Parallelism-1))
	}
	cost := func(p int) float64 { return 1 + float64(hot*float64(p-1)) }
	for p := 1; p <= op.MaxParallelism; p++ {
		op.capacity = append(op.capacity, perTask*float64(p)*cost(op.Parallelism)/cost(p))
	}
}

// at takes tasks beyond the operator's bounds to add as much as those within.
func (op operator) at(parallelism int) float64 {
	if op.capacity == nil {
		return math.Inf(1)
	}
	if most := op.MaxParallelism; parallelism > most {
		return op.capacity[most-1] * float64(parallelism) / float64(most)
	}
	return op.capacity[parallelism-1]
}

func (op operator) basis() string {
	switch {
	case op.guessed:
		return ", going by busy time alone"
	case op.Extrapolated[min(op.Parallelism, op.MaxParallelism)-1]:
		return ", by extrapolation"
	}
	return ""
}

// tightest returns the operator with the least capacity, as it would be with those tasks.
func (j job) tightest(parallelism []int) (tight operator, capacity float64) {
	capacity = math.Inf(1)
	for i, op := range j {
		if c := op.at(parallelism[i]); c < capacity {
			tight, capacity = op, c
			tight.Parallelism = parallelism[i]
		}
	}
	return tight, capacity
}

// size returns the fewest tasks that give the rate wanted. If that is out of reach or
// wasteful, they give the rate needed, or failing that, what is worth having.
func (j job) size(need, want float64, mayShrink bool) []int {
	for _, op := range j {
		if op.capacity != nil {
			reach := op.at(op.worthwhile())
			if reach < need && slices.Max(op.capacity[op.least-1:op.most]) >= need {
				reach = need
			}
			want = min(want, reach) // more elsewhere would go unused
		}
	}
	parallelism := make([]int, len(j))
	for i, op := range j {
		p := op.Parallelism
		if op.capacity != nil {
			for p = op.least; p < op.most && op.at(p) < want; {
				p++
			}
		}
		if !mayShrink {
			p = max(p, op.Parallelism)
		}
		parallelism[i] = p
	}
	return parallelism
}

// worthwhile is the parallelism past which tasks give too little.
func (op operator) worthwhile() int {
	value := func(p int) float64 { return op.at(p) - float64(leastReturn*float64(p)*op.at(1)) }
	best := op.least
	for p := op.least + 1; p <= op.most; p++ {
		if value(p) > value(best) {
			best = p
		}
	}
	return best
}
