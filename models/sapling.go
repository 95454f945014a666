package models

import "slices"

// A sapling is a tree as it grows, with what learners need to know of its
// training. Its buffers serve one tree after another.
type sapling struct {
	tree
	leaves []leafRows
	falls  []float64 // by column, how far its splits lowered squared error, in unit²
	unit   float64   // of the root's tallies
}

// leafRows names the training rows that reached a leaf.
type leafRows struct {
	node uint32
	rows []uint32
}

// reset leaves only a root, which is node 0.
func (s *sapling) reset(columns int) {
	s.nodes, s.sets, s.leaves = append(s.nodes[:0], node{}), s.sets[:0], s.leaves[:0]
	s.falls = append(s.falls[:0], make([]float64, columns)...)
}

// harvest returns a copy of the tree that outlives the next reset.
func (s *sapling) harvest() tree {
	return tree{slices.Clone(s.nodes), append([]binSet(nil), s.sets...)}
}

func (s *sapling) makeLeaf(i uint32, value float64, rows []uint32) {
	s.nodes[i] = node{value: value, left: i}
	s.leaves = append(s.leaves, leafRows{i, rows})
}

// splitNumbers returns the children for values up to the threshold, and above it.
func (s *sapling) splitNumbers(i uint32, column int, threshold float64, missingRight bool) (left, right uint32) {
	return s.split(i, column, threshold, aboveGoesRight|missingGoesRight*rule(oneIf(missingRight)))
}

// splitCategories returns the children for bins outside the set, and inside it.
// Missing goes to the tree's right either way, so that the categories going left
// make a finite list.
func (s *sapling) splitCategories(i uint32, column int, set binSet) (outside, inside uint32) {
	outside, inside = s.split(i, column, float64(len(s.sets)), byCategory)
	if !set.has(missingBin) {
		set, outside, inside = set.complement(), inside, outside
	}
	s.sets = append(s.sets, set)
	return outside, inside
}

func (s *sapling) split(i uint32, column int, value float64, r rule) (left, right uint32) {
	left = uint32(len(s.nodes))
	s.nodes[i] = node{value, left, uint16(column), r}
	s.nodes = append(s.nodes, node{}, node{})
	return left, left + 1
}
