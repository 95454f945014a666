package models

import (
	"math"
	"math/bits"
	"slices"
)

const (
	sieveLanes   = 8       // trees whose masks share a cache line
	sieveLeaves  = 64      // bits in a mask
	sieveColumns = 24      // a sieve reads every column, so wide rows are better walked
	sieveMasks   = 1 << 20 // 8 MiB; a larger sieve would mostly miss the cache
)

// A sieve finds a row's leaves without walking the trees.
//
// Number a tree's leaves from left to right. A split that sends a row right
// rules out all the leaves to its left, whether or not the row reaches that
// split, and the row's leaf is the first that no split rules out. For each bin
// of each column, the sieve keeps a mask of the leaves that are still possible.
// A tree then costs one AND a column, whatever its depth, and no load waits
// for another.
type sieve struct {
	binning  binning // numbers are cut at the trees' thresholds
	firstBin []int   // of each column, in a group's masks
	groups   []sieveGroup
}

// A sieveGroup holds sieveLanes trees. A spare lane is one leaf of value zero.
type sieveGroup struct {
	masks  [][sieveLanes]uint64
	values [sieveLanes][sieveLeaves]float64
}

// newSieve returns nil if the trees are too large or varied, or the rows too wide.
func newSieve(columns binning, trees []tree) *sieve {
	if len(columns) > sieveColumns || slices.ContainsFunc(trees, func(t tree) bool { return len(t.nodes) >= 2*sieveLeaves }) {
		return nil
	}
	b := cutAtThresholds(columns, trees)
	firstBin, bins := make([]int, len(b)), 0
	for column, c := range b {
		if c.count > allBins {
			return nil
		}
		firstBin[column] = bins
		bins += c.count
	}
	if len(trees) > sieveMasks/bins {
		return nil
	}

	s := &sieve{b, firstBin, make([]sieveGroup, (len(trees)+sieveLanes-1)/sieveLanes)}
	for i := range s.groups {
		masks := make([][sieveLanes]uint64, bins)
		for bin := range masks {
			for lane := range sieveLanes {
				masks[bin][lane] = ^uint64(0)
			}
		}
		s.groups[i].masks = masks
	}
	for i := range trees {
		s.insert(&trees[i], &s.groups[i/sieveLanes], i%sieveLanes)
	}
	return s
}

// cutAtThresholds returns the fewest bins that no split of the trees divides.
// They may be too many for a byte.
func cutAtThresholds(columns binning, trees []tree) binning {
	edges := make([][]float64, len(columns))
	for _, t := range trees {
		for _, n := range t.nodes {
			if n.rule&aboveGoesRight != 0 && !math.IsInf(n.value, 1) {
				edges[n.column] = append(edges[n.column], n.value)
			}
		}
	}
	b := slices.Clone(columns)
	for column := range b {
		if !b[column].categorical {
			slices.Sort(edges[column])
			b[column] = numberBins(slices.Clone(slices.Compact(edges[column])))
		}
	}
	return b
}

// rightBins returns the bins that a split of t sends right.
func (s *sieve) rightBins(t *tree, n *node) binSet {
	if n.rule == byCategory {
		return *t.set(n)
	}
	right := binsFrom(int(s.binning[n.column].numberBin(n.value)) + 1)
	if n.rule&missingGoesRight != 0 {
		right.add(missingBin)
	}
	return right
}

// insert writes t into one lane of g.
func (s *sieve) insert(t *tree, g *sieveGroup, lane int) {
	leaves := 0 // numbered so far
	var visit func(i uint32)
	visit = func(i uint32) {
		n := &t.nodes[i]
		if n.rule == isLeaf {
			g.values[lane][leaves] = n.value
			leaves++
			return
		}
		first := leaves
		visit(n.left)
		leftLeaves := uint64(1)<<leaves - uint64(1)<<first
		masks := g.masks[s.firstBin[n.column]:][:s.binning[n.column].count]
		right := s.rightBins(t, n)
		for bin := range masks {
			masks[bin][lane] &^= leftLeaves & -uint64(right.bit(uint8(bin)))
		}
		visit(n.left + 1)
	}
	visit(0)
}

// addTo adds every tree's value for each row of values to sums.
func (s *sieve) addTo(sums, values []float64) {
	columns := len(s.binning)
	var bins [blockRows * sieveColumns]uint8
	for from := 0; from < len(sums); from += blockRows {
		to := min(from+blockRows, len(sums))
		s.binning.apply(bins[:], values[from*columns:to*columns])
		s.addBlock(sums[from:to], bins[:])
	}
}

func (s *sieve) addBlock(sums []float64, bins []uint8) {
	columns := len(s.firstBin)
	var buffer [blockRows * sieveColumns]uint16
	indices := buffer[:len(sums)*columns] // into a group's masks
	for column, first := range s.firstBin {
		for i := column; i < len(indices); i += columns {
			indices[i] = uint16(first) + uint16(bins[i])
		}
	}
	// Each group sees all the rows while its masks are in the cache.
	for i := range s.groups {
		g := &s.groups[i]
		for r, sum := range sums {
			sums[r] = g.add(sum, indices[r*columns:(r+1)*columns])
		}
	}
}

// add returns sum plus the group's values for one row. The lanes are spelled
// out because the compiler keeps no array in registers.
func (g *sieveGroup) add(sum float64, row []uint16) float64 {
	masks := g.masks
	m := &masks[row[0]]
	m0, m1, m2, m3, m4, m5, m6, m7 := m[0], m[1], m[2], m[3], m[4], m[5], m[6], m[7]
	for _, i := range row[1:] {
		m = &masks[i]
		m0, m1, m2, m3 = m0&m[0], m1&m[1], m2&m[2], m3&m[3]
		m4, m5, m6, m7 = m4&m[4], m5&m[5], m6&m[6], m7&m[7]
	}
	return sum +
		g.value(0, m0) + g.value(1, m1) + g.value(2, m2) + g.value(3, m3) +
		g.value(4, m4) + g.value(5, m5) + g.value(6, m6) + g.value(7, m7)
}

// value returns the value of the first leaf in mask, which is never empty.
func (g *sieveGroup) value(lane int, mask uint64) float64 {
	return g.values[lane][bits.TrailingZeros64(mask)%sieveLeaves]
}
