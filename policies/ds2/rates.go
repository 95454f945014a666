package ds2

import (
	"math"
	"slices"

	"github.com/phost-project/phost/sdk"
)

// targetRates returns what each operator would take in if all kept up with the offered
// rate, or NaN where that is unknown.
//
// The paper adds up the outputs of the operators upstream, in a graph with no cycles in
// which each sends all its output along every edge. Where an output is split, or comes back
// round a loop, the edges' own rates are not reported. There an operator's measured input
// grows in the same proportion as the outputs that feed it from outside the loop.
func targetRates(r *sdk.ScaleRequest) []float64 {
	n := len(r.Operators)
	consumers := make([][]int, n)
	for i, op := range r.Operators {
		for _, from := range op.Inputs {
			consumers[from] = append(consumers[from], i)
		}
	}
	in, out := slices.Repeat([]float64{math.NaN()}, n), slices.Repeat([]float64{math.NaN()}, n)
	for _, i := range order(r.Operators, consumers) {
		op := r.Operators[i]
		var target, measured float64
		whole := len(op.Inputs) > 0
		for _, from := range op.Inputs {
			known := !math.IsNaN(out[from])
			if whole = whole && known && len(consumers[from]) == 1; known {
				target, measured = target+out[from], measured+r.Operators[from].OutputRate
			}
		}
		switch {
		case whole:
			in[i] = target
		case measured > 0:
			in[i] = op.InputRate * target / measured
		case r.Throughput > 0: // a source, or an operator behind missing metrics
			in[i] = op.InputRate * r.OfferedRate / r.Throughput
		}
		if op.InputRate > 0 {
			out[i] = in[i] * op.OutputRate / op.InputRate
		}
	}
	return in
}

// order puts each operator before its consumers, but for the edges that close loops.
func order(operators []sdk.Stage, consumers [][]int) (ordered []int) {
	seen := make([]bool, len(operators))
	var visit func(int)
	visit = func(i int) {
		if seen[i] {
			return
		}
		seen[i] = true
		for _, next := range consumers[i] {
			visit(next)
		}
		ordered = append(ordered, i)
	}
	for i, op := range operators {
		if len(op.Inputs) == 0 {
			visit(i)
		}
	}
	for i := range operators {
		visit(i) // loops that no source leads to
	}
	slices.Reverse(ordered)
	return ordered
}
