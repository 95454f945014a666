package dynoplus

import (
	"math"
	"slices"

	"github.com/phost-project/phost/sdk"
)

// A reading is an outcome as a list of times, each of one part of the batch or of
// several together. Its slices are reused.
type reading struct {
	timings []timing
	parts   []part
	covered []bool // per operator
	seconds float64
}

// A timing is one measured time, of the reading's parts from first up to end.
type timing struct {
	seconds    float64
	first, end int
}

// A part is an operator or a transfer that ran.
type part struct {
	*curve
	cell   cell
	device int  // in the plan, or transfer
	moved  bool // it did not run in the batch before, or was timed with others
	// expected is at the device's first speed, and zero if the curve is empty.
	expected estimate
}

const transfer = -1

func (r *reading) partsOf(t timing) []part { return r.parts[t.first:t.end] }

// read takes whatever was timed. What is left of the latency goes to the rest.
func (r *reading) read(v *view, o *sdk.PlaceOutcome) {
	r.timings, r.parts, r.seconds = r.timings[:0], r.parts[:0], 0
	r.covered = append(r.covered[:0], make([]bool, len(v.operators))...)
	for edge, seconds := range o.EdgeSeconds {
		if !math.IsNaN(seconds) {
			r.addEdge(v, o, edge)
			r.close(seconds)
		}
	}
	for op, seconds := range o.OperatorSeconds {
		if !math.IsNaN(seconds) {
			r.addOperator(v, o, op)
			r.close(seconds)
		}
	}
	for _, g := range o.Groups {
		for _, op := range g.Operators {
			r.addOperator(v, o, op)
		}
		r.close(g.Seconds)
	}
	if math.IsNaN(o.LatencySeconds) {
		return
	}
	timed := len(r.parts)
	for op, covered := range r.covered {
		if !covered {
			r.addOperator(v, o, op)
		}
	}
	if len(r.parts) > timed {
		r.close(o.LatencySeconds - r.seconds)
	}
}

// isCoarse says that the engine times operators in groups, or not at all.
func isCoarse(o *sdk.PlaceOutcome) bool {
	return len(o.Groups) > 0 || !slices.ContainsFunc(o.OperatorSeconds, func(seconds float64) bool { return !math.IsNaN(seconds) })
}

// addOperator also adds the transfers to it that were not timed apart.
func (r *reading) addOperator(v *view, o *sdk.PlaceOutcome, op int) {
	d := o.Devices[op]
	r.covered[op] = true
	r.parts = append(r.parts, part{curve: v.operators[op].curve(v.ids[d], v.ids[d]), cell: cellOf(op, d, d), device: d})
	for _, edge := range v.inputs[op] {
		timed := edge < len(o.EdgeSeconds) && !math.IsNaN(o.EdgeSeconds[edge])
		if !timed && o.Devices[v.Edges[edge].From] != d {
			r.addEdge(v, o, edge)
		}
	}
}

func (r *reading) addEdge(v *view, o *sdk.PlaceOutcome, edge int) {
	e := v.Edges[edge]
	from, to := o.Devices[e.From], o.Devices[e.To]
	r.parts = append(r.parts, part{curve: v.edges[edge].curve(v.ids[from], v.ids[to]), cell: cellOf(edge, from, to), device: transfer})
}

// close gives a time to the parts added since the last one.
func (r *reading) close(seconds float64) {
	t := timing{seconds: max(seconds, leastSeconds), end: len(r.parts)}
	if n := len(r.timings); n > 0 {
		t.first = r.timings[n-1].end
	}
	r.timings, r.seconds = append(r.timings, t), r.seconds+t.seconds
}
