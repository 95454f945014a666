package models

import (
	"context"
	"math/rand/v2"
)

// An exactGrower fits trees to a table's very values. A node's rows are one
// range of rows, and the same range of each list in sorted.
type exactGrower struct {
	sample
	maxDepth    int
	minLeafRows int64
	random      bool // thresholds are drawn, not searched for
	listsRows   bool // the learner asks which rows each leaf has, so they keep their numbers
	tries       int  // columns that can split, to be tried at each node

	// The tree in hand.
	rng     *rand.Rand
	sapling sapling

	gathered  []tally // the current node's, in the order of rows
	goesRight []uint8 // by row, at the latest split
	order     []int   // of the columns
	cuts      []exactCut
	scratch   []exactScratch // one for each thread
}

// A span is a node that has yet to be split or made a leaf.
type span struct {
	node     uint32
	depth    int
	from, to int
	unit     float64 // of its rows' tallies
	total    tally
}

// An exactCut is a way to split a span on one column.
type exactCut struct {
	gain         float64 // noCut if there is none; it may be zero, and still open the way to a gain below
	threshold    float64
	missingRight bool
	right        binSet // in place of those two, for categories
}

const noCut = -1

type exactScratch struct {
	splitter
	counter   counter // of one column
	histogram histogram
	keys      []key
	rows      []uint32
}

func newExactGrower(t *table, o Options) *exactGrower {
	rows, columns := len(t.keys[0]), len(t.keys)
	g := &exactGrower{
		sample:   sample{table: t, sorted: make([][]uint32, columns), tallies: make([]tally, rows)},
		maxDepth: o.Depth, minLeafRows: int64(o.MinLeafRows), random: o.Kind == ExtraTrees, tries: columns,
		listsRows: o.Kind == GBT,
		gathered:  make([]tally, rows),
		goesRight: make([]uint8, rows),
		order:     make([]int, columns),
		cuts:      make([]exactCut, columns),
		scratch:   make([]exactScratch, min(o.Threads, columns)),
	}
	if o.Kind == RandomForest {
		g.tries = (columns + 2) / 3
	}
	categories := binning{{count: allBins, categorical: true}}
	for i := range g.scratch {
		g.scratch[i] = exactScratch{
			splitter: splitter{binning: categories, minLeafRows: g.minLeafRows},
			counter:  make(counter, 1), histogram: newHistogram(categories), rows: make([]uint32, rows),
		}
	}
	if g.random {
		g.scratch[0].keys = make([]key, rows)
	}
	return g
}

// grow returns a tree whose leaves hold the mean of their rows' targets, with
// each row counted as often as it was drawn. It is valid until the next call.
func (g *exactGrower) grow(ctx context.Context, targets []float64, draws []uint32, rng *rand.Rand) (*sapling, error) {
	g.targets, g.draws, g.rng, g.rows = targets, draws, rng, g.rows[:0]
	for r, n := range draws {
		if n > 0 {
			g.rows = append(g.rows, uint32(r))
		}
	}
	for column, all := range g.table.sorted {
		g.order[column], g.sorted[column] = column, g.sorted[column][:0]
		for _, r := range all {
			if draws[r] > 0 {
				g.sorted[column] = append(g.sorted[column], r)
			}
		}
	}
	g.sapling.reset(len(g.order))
	g.sapling.unit = g.quantize(g.rows)
	return &g.sapling, g.extend(ctx, span{to: len(g.rows), unit: g.sapling.unit})
}

// extend grows the subtree at s, depth first.
func (g *exactGrower) extend(ctx context.Context, s span) error {
	rows := g.rows[s.from:s.to]
	if len(rows) >= 64 { // smaller subtrees are over in microseconds
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	if !g.listsRows && g.isSparse(rows) {
		return g.extendExcerpt(ctx, s)
	}
	column := noCut
	if len(rows) > 1 && s.depth < g.maxDepth && g.gather(&s) && s.total.rows()/2 >= g.minLeafRows {
		column = g.choose(s)
	}
	if column == noCut {
		g.sapling.makeLeaf(s.node, g.mean(rows), rows)
		return nil
	}
	left, right := g.split(s, column)
	if err := g.extend(ctx, left); err != nil {
		return err
	}
	return g.extend(ctx, right)
}

// gather lines up and totals the tallies of s. It reports whether its targets differ.
func (g *exactGrower) gather(s *span) bool {
	rows := g.rows[s.from:s.to]
	first, coarse := g.targets[rows[0]], s.unit*(1<<12)
	differ, resolved := 0, 0
	for _, r := range rows {
		d := g.targets[r] - first
		differ |= oneIf(d != 0)
		resolved |= oneIf(d > coarse) | oneIf(d < -coarse)
	}
	if differ == 0 {
		return false
	}
	if resolved == 0 { // deep in a tree, targets may be closer than the root's unit can tell
		s.unit = g.quantize(rows)
	}
	var total tally
	gathered := g.gathered[:len(rows)]
	for i, r := range rows {
		gathered[i] = g.tallies[r]
		total += gathered[i]
	}
	s.total = total
	return true
}

// quantize tallies how far the targets of rows are from their mean, and returns the unit.
func (g *exactGrower) quantize(rows []uint32) float64 {
	center, mass := g.mean(rows), 0.0
	for _, r := range rows {
		d := g.targets[r] - center
		mass += float64(max(d, -d) * float64(g.draws[r]))
	}
	unit := unitFor(mass)
	scale := 1 / unit
	for _, r := range rows {
		g.tallies[r] = (tally((g.targets[r]-center)*scale)<<countBits + 1) * tally(g.draws[r])
	}
	return unit
}

// mean is exact for equal targets.
func (g *exactGrower) mean(rows []uint32) float64 {
	first, sum, n := g.targets[rows[0]], 0.0, 0.0
	for _, r := range rows {
		draws := float64(g.draws[r])
		sum, n = sum+float64((g.targets[r]-first)*draws), n+draws
	}
	return first + sum/n
}

// shares reports whether s is large enough for all threads to work on.
func (g *exactGrower) shares(s span) bool {
	return len(g.scratch) > 1 && (s.to-s.from)*len(g.order) >= sharedWork/8
}

// choose returns the column with the best cut, which it leaves in cuts, or noCut.
// Columns are tried in random order: small nodes tie often, and always taking
// the first would make a forest's trees alike.
func (g *exactGrower) choose(s span) int {
	shared := g.shares(s)
	if shared {
		g.findAll(s)
	}
	best, bestGain, tried := noCut, float64(noCut), 0
	for i := 0; i < len(g.order) && tried < g.tries; i++ {
		j := i + g.rng.IntN(len(g.order)-i)
		column := g.order[j]
		g.order[i], g.order[j] = column, g.order[i]
		if !shared {
			g.find(&g.scratch[0], s, column)
		}
		gain := g.cuts[column].gain
		tried += oneIf(gain != noCut)
		if gain > bestGain {
			best, bestGain = column, gain
		}
	}
	return best
}

func (g *exactGrower) findAll(s span) {
	each(len(g.scratch), len(g.order), func(thread, column int) { g.find(&g.scratch[thread], s, column) })
}
