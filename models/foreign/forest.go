package foreign

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// These bound what a file can make us allocate, and the work of one prediction.
const (
	maxColumns  = 4096
	maxTrees    = 100_000
	maxSplits   = 4_000_000
	maxSetWords = 4 << 20 // of 32 categories each, over all splits
)

// The bits of LightGBM's decision_type.
const (
	byCategory  = 1
	defaultLeft = 2
	zeroMissing = 4
	nanMissing  = 8
)

// A tree is laid out as LightGBM's: split 0 is the root, and a child below 0 is
// the complement of a leaf's index.
type tree struct {
	splits []split
	leaves []float64
}

// A split sends left the numbers up to its threshold, or the categories in its
// set. A missing category goes right.
type split struct {
	threshold           float64
	set                 []uint32
	column, left, right int32
	decision            uint8
}

// setOf returns a bit for each code. None may be negative.
func setOf[T int | int32](codes []T) []uint32 {
	if len(codes) == 0 {
		return []uint32{0}
	}
	set := make([]uint32, slices.Max(codes)/32+1)
	for _, code := range codes {
		set[code/32] |= 1 << (code % 32)
	}
	return set
}

// A forest holds only trees that are safe to walk.
type forest struct {
	columns                 int
	trees                   []tree
	splits, steps, setWords int
}

// A limitError is no sign of damage.
type limitError struct {
	limit int
	what  string
}

func (e limitError) Error() string {
	return fmt.Sprintf("the model is over the limit of %d %s", e.limit, e.what)
}

// inTree says where a file is damaged.
func inTree(library string, index int, err error) error {
	return damaged(library, fmt.Errorf("tree %d: %w", index, err))
}

func newForest(library string, columns int) (*forest, error) {
	switch {
	case columns < 1:
		return nil, damaged(library, errors.New("it has no columns"))
	case columns > maxColumns:
		return nil, limitError{maxColumns, "columns"}
	}
	return &forest{columns: columns}, nil
}

// roomFor must be asked before a tree is allocated.
func (f *forest) roomFor(splits int) error {
	switch {
	case len(f.trees) == maxTrees:
		return limitError{maxTrees, "trees"}
	case splits > maxSplits-f.splits:
		return limitError{maxSplits, "splits"}
	}
	return nil
}

// reserveSet must be called for each split by category, since each gets a copy of its set.
func (f *forest) reserveSet(words int) error {
	if f.setWords += words; f.setWords > maxSetWords {
		return limitError{32 * maxSetWords, "category codes, summed over its splits"}
	}
	return nil
}

func (f *forest) add(t tree) error {
	for _, leaf := range t.leaves {
		if math.IsNaN(leaf) || math.IsInf(leaf, 0) {
			return fmt.Errorf("a leaf is %v", leaf)
		}
	}
	for i := range t.splits {
		s := &t.splits[i]
		if s.column < 0 || int(s.column) >= f.columns {
			return fmt.Errorf("a split is on column %d of %d", s.column, f.columns)
		}
		if s.decision&byCategory == 0 {
			continue
		}
		// leaves reads a missing category as category 0 unless told otherwise, and
		// refuses an empty set. No value is at most NaN.
		s.decision = byCategory | nanMissing
		if !slices.ContainsFunc(s.set, func(word uint32) bool { return word != 0 }) {
			s.decision, s.threshold, s.set = nanMissing, math.NaN(), nil
		}
	}
	depth, err := t.depth()
	if err != nil {
		return err
	}
	f.trees, f.splits, f.steps = append(f.trees, t), f.splits+len(t.splits), f.steps+depth
	return nil
}

var errNotATree = errors.New("its nodes do not form a tree")

// depth also checks that one path, and only one, leads to each split.
func (t tree) depth() (depth int, err error) {
	if len(t.splits) == 0 {
		return 0, nil
	}
	seen := make([]bool, len(t.splits))
	for level := []int32{0}; len(level) > 0; depth++ {
		var next []int32
		for _, at := range level {
			if int(at) >= len(seen) || seen[at] {
				return 0, errNotATree
			}
			seen[at] = true
			for _, child := range [...]int32{t.splits[at].left, t.splits[at].right} {
				if child >= 0 {
					next = append(next, child)
				} else if int(^child) >= len(t.leaves) {
					return 0, errNotATree
				}
			}
		}
		level = next
	}
	if slices.Contains(seen, false) {
		return 0, errNotATree
	}
	return depth, nil
}
