package models

import (
	"context"
	"math"
)

// A grower fits trees to the bins of one table, for targets that may change from
// tree to tree. It owns every buffer that growing needs, and reuses them throughout.
type grower struct {
	splitter
	maxDepth int
	bins     []uint8 // the table, row-major

	targets     []tally
	rows, spare []uint32
	counters    []counter   // one for each thread
	histograms  []histogram // one for each depth reached

	sapling sapling
}

// A branch is a node that has yet to be split or made a leaf.
type branch struct {
	node      uint32
	depth     int
	total     tally
	rows      []uint32
	spare     []uint32  // as long as rows; its children's rows go here
	histogram histogram // valid only if the branch can split
}

func newGrower(b binning, x Matrix, o Options) *grower {
	g := &grower{
		splitter: splitter{binning: b, minLeafRows: int64(o.MinLeafRows)},
		maxDepth: o.Depth,
		bins:     make([]uint8, len(x.Values)),
		targets:  make([]tally, x.Rows()),
		rows:     make([]uint32, x.Rows()),
		spare:    make([]uint32, x.Rows()),
	}
	threads := min(o.Threads, 1+len(x.Values)/sharedWork)
	for range threads {
		g.counters = append(g.counters, make(counter, x.Columns))
	}
	each(threads, threads, func(_, i int) {
		from, to := x.Rows()*i/threads*x.Columns, x.Rows()*(i+1)/threads*x.Columns
		b.apply(g.bins[from:to], x.Values[from:to])
	})
	return g
}

// grow returns a tree whose leaves hold the mean of their rows' targets. It is
// valid until the next call.
func (g *grower) grow(ctx context.Context, targets []float64) (*sapling, error) {
	root := branch{rows: g.rows, spare: g.spare, histogram: g.histogramAt(0)}
	g.sapling.reset(len(g.binning))
	root.total, g.sapling.unit = quantize(g.targets, targets)
	for i := range root.rows {
		root.rows[i] = uint32(i)
	}
	g.count(root.rows).drain(root.histogram)
	return &g.sapling, g.extend(ctx, &root)
}

// count returns a counter to which rows have been added.
func (g *grower) count(rows []uint32) counter {
	threads := min(len(g.counters), 1+len(rows)*len(g.binning)/sharedWork)
	if threads == 1 {
		g.counters[0].add(rows, g.bins, g.targets)
		return g.counters[0]
	}
	each(threads, threads, func(_, i int) {
		g.counters[i].add(rows[len(rows)*i/threads:len(rows)*(i+1)/threads], g.bins, g.targets)
	})
	for _, other := range g.counters[1:threads] {
		g.counters[0].absorb(other)
	}
	return g.counters[0]
}

// extend grows the subtree at b, depth first.
func (g *grower) extend(ctx context.Context, b *branch) error {
	var c cut
	if g.canSplit(b) {
		c = g.best(b.histogram, b.total)
	}
	if c.gain == 0 {
		g.sapling.makeLeaf(b.node, b.total.mean()*g.sapling.unit, b.rows)
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	left, right := g.split(b, c)
	if err := g.extend(ctx, &left); err != nil {
		return err
	}
	return g.extend(ctx, &right)
}

func (g *grower) canSplit(b *branch) bool {
	return b.depth < g.maxDepth && b.total.rows()/2 >= g.minLeafRows
}

// split applies c to b, and hands b's buffers down to its children.
func (g *grower) split(b *branch, c cut) (left, right branch) {
	bins := g.rightBins(c, b.histogram, b.total)
	partition(b.spare, b.rows, g.bins[c.column:], len(g.binning), &bins)
	k, depth := c.left.rows(), b.depth+1
	left = branch{depth: depth, total: c.left, rows: b.spare[:k], spare: b.rows[:k]}
	right = branch{depth: depth, total: b.total - c.left, rows: b.spare[k:], spare: b.rows[k:]}
	left.node, right.node = g.record(b.node, c.column, bins)
	g.sapling.falls[c.column] += c.gain / float64(b.total.rows())

	// Only the smaller child's rows are read. The larger gets what remains of b's histogram.
	small, large := &left, &right
	if len(small.rows) > len(large.rows) {
		small, large = large, small
	}
	if g.canSplit(large) {
		small.histogram, large.histogram = g.histogramAt(depth), b.histogram
		g.count(small.rows).divide(large.histogram, small.histogram)
	}
	return left, right
}

// record splits a node of the tree, and returns where bins outside and inside the set go.
func (g *grower) record(node uint32, column int, set binSet) (outside, inside uint32) {
	if g.binning[column].categorical {
		return g.sapling.splitCategories(node, column, set)
	}
	first := set.firstValue()
	if first == missingBin+1 { // missing against every number
		inside, outside = g.sapling.splitNumbers(node, column, math.Inf(1), true)
		return outside, inside
	}
	return g.sapling.splitNumbers(node, column, g.binning[column].edges[first-2], set.has(missingBin))
}

// histogramAt returns the histogram for a smaller child at the given depth.
// Its previous user's subtree is finished, because growth is depth first.
func (g *grower) histogramAt(depth int) histogram {
	if depth == len(g.histograms) {
		g.histograms = append(g.histograms, newHistogram(g.binning))
	}
	return g.histograms[depth]
}

// partition copies rows to dst: those that go left from the front, and those
// that go right from the back. Row r's bin is bins[r*stride].
func partition(dst, rows []uint32, bins []uint8, stride int, right *binSet) {
	front, back := 0, len(rows)-1
	for _, r := range rows {
		// Write to both ends and advance one: the side is too random to branch on.
		dst[front], dst[back] = r, r
		goesRight := right.bit(bins[int(r)*stride])
		front += 1 - goesRight
		back -= goesRight
	}
}
