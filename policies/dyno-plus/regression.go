package dynoplus

import (
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/phost-project/phost/sdk"
)

const (
	// mostTerms and keptSamples bound a fit, to suit a Wasm policy's default deadline.
	mostTerms   = 256
	keptSamples = 256
	// keptRegressions is how many plans have one. The least recently used goes.
	keptRegressions = 8
)

// A regression learns the times of a plan's operators and transfers from their sums. Each
// takes a fixed time and a time per row. The logarithms of those are its terms, whose
// posterior is taken to be normal about its mode.
//
// Plans that differ only in what they allow share one.
type regression struct {
	key                       uint64 // a hash of the plan
	operators, edges, devices int
	// level is the logarithm of an operator's share of the first time seen.
	level float64

	choices []choice
	terms   []float64
	root    triangle // the Cholesky factor of the terms' precision

	samples            []sample
	noise              spread
	batches, changedAt float64
	// misfit is the variance of true times about the lines, which no number of runs removes.
	misfit float64
	// unfitted is how much the samples have changed since the last fit; a new one counts as 1.
	unfitted float64

	// These are not saved.
	factors  []float64 // e to each term
	gradient []slope
	vector   []float64
}

// A cell is an operator on a device, or a transfer in either direction between two.
type cell struct {
	site      int // the plan's operator or edge
	low, high int // its devices; an operator has the same one twice
}

func cellOf(site, from, to int) cell { return cell{site, min(from, to), max(from, to)} }

func (c cell) isOperator() bool { return c.low == c.high }

func (c cell) usedBy(v *view, placed sdk.Placement) bool {
	if c.isOperator() {
		return placed.Devices[c.site] == c.low
	}
	e := v.Edges[c.site]
	return c == cellOf(c.site, placed.Devices[e.From], placed.Devices[e.To])
}

func (c cell) set(v *view, costs sdk.Costs, seconds float64) {
	if c.isOperator() {
		costs.Operators[v.OperatorCell(c.site, c.low)] = seconds
		return
	}
	costs.Edges[v.EdgeCell(c.site, c.low, c.high)], costs.Edges[v.EdgeCell(c.site, c.high, c.low)] = seconds, seconds
}

// A choice is a cell that has terms.
type choice struct {
	cell
	runs float64
}

// isNew says that choosing it would be an operator's first run on a device.
func (c choice) isNew() bool { return c.runs == 0 && c.isOperator() }

// startRegression gives a plan one, if it has none and is small enough, from a batch's time.
func (m *memory) startRegression(v *view, size, seconds float64) {
	if v.tooLarge || slices.ContainsFunc(m.regressions, v.has) {
		return
	}
	m.regressions = append(m.regressions, &regression{
		key: v.key, operators: len(v.Operators), edges: len(v.Edges), devices: len(v.Devices),
		misfit: leastMisfit, level: sdk.Log(seconds / float64(len(v.Operators)) / (1 + size/unitRows)),
	})
}

// regressionOf returns a plan's regression, or nil. It drops one that has grown too large.
func (m *memory) regressionOf(v *view) *regression {
	i := slices.IndexFunc(m.regressions, v.has)
	if i < 0 {
		return nil
	}
	g := m.regressions[i]
	m.regressions = slices.Delete(m.regressions, i, i+1)
	if v.admitted != g {
		v.admitted = g
		g.admit(v)
	}
	if v.tooLarge = g.size() > mostTerms; v.tooLarge {
		return nil
	}
	m.regressions = append(m.regressions[max(0, len(m.regressions)+1-keptRegressions):], g)
	return g
}

func (v *view) has(g *regression) bool {
	return g.key == v.key && g.operators == len(v.Operators) && g.edges == len(v.Edges) && g.devices == len(v.Devices)
}

// keyOf hashes a plan without its rules.
func keyOf(plan *sdk.Plan) uint64 {
	var text []byte
	for _, d := range plan.Devices {
		text = fmt.Appendln(text, d.Name, d.Kind)
	}
	for _, op := range plan.Operators {
		text = fmt.Appendln(text, op.Name, op.Kind)
	}
	for _, e := range plan.Edges {
		text = fmt.Appendln(text, e.From, e.To)
	}
	sum := fnv.New64a()
	_, _ = sum.Write(text) // it cannot fail
	return sum.Sum64()
}

// admit makes a choice of each cell that a plan allows, or stops when they are too many.
func (g *regression) admit(v *view) {
	for i := 0; i < g.operators*g.devices && g.size() <= mostTerms; i++ {
		if op, d := i/g.devices, i%g.devices; v.allows(op, d) {
			g.choice(cellOf(op, d, d))
		}
	}
	pairs := g.devices * g.devices
	for i := 0; i < g.edges*pairs && g.size() <= mostTerms; i++ {
		e, from, to := v.Edges[i/pairs], i%pairs/g.devices, i%g.devices
		if from != to && v.allows(e.From, from) && v.allows(e.To, to) && (e.Forbidden == nil || !e.Forbidden[i%pairs]) {
			g.choice(cellOf(i/pairs, from, to))
		}
	}
}

// choice returns the index of a cell, which it adds if need be.
func (g *regression) choice(c cell) int {
	i := slices.IndexFunc(g.choices, func(known choice) bool { return known.cell == c })
	if i < 0 {
		i, g.choices = len(g.choices), append(g.choices, choice{cell: c})
	}
	return i
}

// seconds returns the fixed part of a choice's time once the job is warm, and the rest.
func (g *regression) seconds(choice int, size float64) (fixed, growing float64) {
	term := g.choiceTerm(choice)
	return g.factors[term], float64(g.factors[term+1] * size / unitRows)
}

// coldness is how many times slower everything is now than it will be once warm.
func (g *regression) coldness() float64 {
	quick, slow := warmUp(g.batches)
	return sdk.Exp(float64(quick*g.terms[quickWarmUp]) + float64(slow*g.terms[slowWarmUp]))
}

// news describes a recent change in a device's speed, if there was one.
func (g *regression) news(v *view, d int) string {
	changed := device{name: v.Devices[d].Name, factor: 1, before: g.factors[g.deviceTerm(d)+before], changedAt: g.changedAt}
	return changed.news(g.batches)
}
