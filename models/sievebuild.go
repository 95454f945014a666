package models

import (
	"encoding/binary"
	"math"
	"slices"
)

const (
	runBits     = 64
	sieveLeaves = 512     // a mask grows with a tree's leaves, but a walk only with its depth
	sieveBytes  = 8 << 20 // of masks; a larger sieve would mostly miss the cache
)

// newSieve returns nil if the trees are too large or too varied, or have no splits.
func newSieve(columns binning, trees []tree) *sieve {
	bytesPerBin := 0
	for _, t := range trees {
		leaves := (len(t.nodes) + 1) / 2
		if leaves > sieveLeaves {
			return nil
		}
		bytesPerBin += (leaves + 7) / 8
	}
	s := &sieve{width: len(columns), columns: testedColumns(columns, trees), avx2: hasAVX2}
	b := sieveBuilder{sieve: s, byIndex: make([]*sieveColumn, len(columns)), usedBytes: maskBytes}
	if len(s.columns) == 0 || len(s.columns) > sieveColumns {
		return nil
	}
	bins := 0
	for i := range s.columns {
		c := &s.columns[i]
		if c.count > allBins {
			return nil
		}
		if !c.categorical {
			c.ladder = newLadder(c.edges)
		}
		b.byIndex[c.index], c.firstMask = c, uint16(bins)
		bins += c.count
	}
	if bytesPerBin > sieveBytes/bins {
		return nil
	}
	b.runs = make([]uint64, bins)
	for i := range trees {
		b.addTree(&trees[i])
	}
	return s
}

// testedColumns gives each column that some split tests the fewest bins that no
// split divides. They may be too many for a byte.
func testedColumns(columns binning, trees []tree) (tested []sieveColumn) {
	edges, isTested := make([][]float64, len(columns)), make([]bool, len(columns))
	for _, t := range trees {
		for _, n := range t.nodes {
			if n.rule != isLeaf {
				isTested[n.column] = true
			}
			if n.rule&aboveGoesRight != 0 && !math.IsInf(n.value, 1) {
				edges[n.column] = append(edges[n.column], n.value)
			}
		}
	}
	for i, c := range columns {
		if !isTested[i] {
			continue
		}
		if !c.categorical {
			slices.Sort(edges[i])
			c = numberBins(slices.Clone(slices.Compact(edges[i])))
		}
		tested = append(tested, sieveColumn{columnBins: c, index: i})
	}
	return tested
}

// A ladder holds a column's edges so that two comparisons with 16 numbers each
// find a bin. It is filled out with infinity, which no value exceeds.
type ladder struct {
	tops  [16]float64 // the last edge of each rung
	rungs [16][16]float64
}

func newLadder(edges []float64) *ladder {
	l := new(ladder)
	for i := range allBins {
		edge := math.Inf(1)
		if i < len(edges) {
			edge = edges[i]
		}
		l.rungs[i/16][i%16], l.tops[i/16] = edge, edge
	}
	return l
}

type sieveBuilder struct {
	*sieve
	byIndex   []*sieveColumn
	usedBytes int // of the last group's masks

	leaves []float64 // of the tree being added, from left to right
	forks  []fork
	runs   []uint64 // the run being added, for each column and bin
}

// A fork is a split whose left leaves are [first, middle) and right ones [middle, end).
type fork struct {
	column             *sieveColumn
	rightBins          binSet
	first, middle, end int
}

func (b *sieveBuilder) addTree(t *tree) {
	b.leaves, b.forks = b.leaves[:0], b.forks[:0]
	b.visit(t, 0)
	if len(b.leaves) <= runBits {
		b.sift(0, len(b.leaves))
		b.addRun(b.leaves)
		return
	}
	nothing := math.Copysign(0, -1) // adding +0 would change a sum of -0
	for from := 0; from < len(b.leaves); from += runBits - 1 {
		to := min(from+runBits-1, len(b.leaves))
		b.sift(from, to)
		b.addRun(append(b.leaves[from:to:to], nothing))
	}
}

// visit lists the leaves and forks from node i down.
func (b *sieveBuilder) visit(t *tree, i uint32) {
	n := &t.nodes[i]
	if n.rule == isLeaf {
		b.leaves = append(b.leaves, n.value)
		return
	}
	f := fork{column: b.byIndex[n.column], first: len(b.leaves)}
	if n.rule == byCategory {
		f.rightBins = *t.set(n)
	} else {
		f.rightBins = binsFrom(int(f.column.numberBin(n.value)) + 1)
	}
	if n.rule&missingGoesRight != 0 {
		f.rightBins.add(missingBin)
	}
	b.visit(t, n.left)
	f.middle = len(b.leaves)
	b.visit(t, n.left+1)
	f.end = len(b.leaves)
	b.forks = append(b.forks, f)
}

// sift sets b.runs to the leaves in [from, to) that each bin leaves possible.
// The bits after theirs are set.
func (b *sieveBuilder) sift(from, to int) {
	for i := range b.runs {
		b.runs[i] = ^uint64(0)
	}
	before := func(leaf int) uint64 { return 1<<(min(max(leaf, from), to)-from) - 1 }
	for i := range b.forks {
		f := &b.forks[i]
		if f.end <= from || f.first >= to {
			continue
		}
		left, right := before(f.middle)-before(f.first), before(f.end)-before(f.middle)
		ruledOut := [2]uint64{right, left}
		runs := b.runs[f.column.firstMask:][:f.column.count]
		for bin := range runs {
			runs[bin] &^= ruledOut[f.rightBins.bit(uint8(bin))]
		}
	}
}

// addRun appends b.runs, whose bits have the given values, to the last group or a new one.
func (b *sieveBuilder) addRun(values []float64) {
	size := (len(values) + 7) / 8
	if b.usedBytes+size > maskBytes {
		b.groups = append(b.groups, sieveGroup{masks: make([]mask, len(b.runs)), values: new([8 * maskBytes]float64)})
		b.usedBytes = 0
	}
	g, start := &b.groups[len(b.groups)-1], b.usedBytes
	g.starts = append(g.starts, uint8(start))
	copy(g.values[8*start:], values)
	var word [8]byte
	for i, run := range b.runs {
		binary.LittleEndian.PutUint64(word[:], run)
		copy(g.masks[i][start:], word[:size])
	}
	b.usedBytes += size
}
