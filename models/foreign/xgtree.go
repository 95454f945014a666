package foreign

import (
	"errors"
	"fmt"
	"math"
)

const (
	// xgCodes bounds category codes, as whole numbers that a float32 holds.
	xgCodes = 1 << 24
	// XGBoost sends a missing category either way, and LightGBM only right. So each
	// code is raised by one, and this stands for missing.
	xgMissingCode = 0
)

// An xgTree has an element in each array for each node, leaves and pruned nodes included.
type xgTree struct {
	Left        []int32  `json:"left_children"`
	Right       []int32  `json:"right_children"`
	Columns     []int32  `json:"split_indices"`
	Conditions  []single `json:"split_conditions"` // of a leaf, its value
	DefaultLeft []flag   `json:"default_left"`
	ByCategory  []flag   `json:"split_type"`

	// The categories that go right, for the nodes in SetNodes.
	Categories []int32
	SetNodes   []int32 `json:"categories_nodes"`
	SetStarts  []int32 `json:"categories_segments"`
	SetSizes   []int32 `json:"categories_sizes"`
}

// addXGTrees adds the first so many of a model's trees.
func (f *forest) addXGTrees(model *xgModel, used int) error {
	seen := 0
	err := eachElement(model.Trees, maxTrees, "trees", func(x xgTree) (err error) {
		weight := single(1)
		if seen < len(model.Weights) {
			weight = model.Weights[seen]
		}
		if seen < used {
			err = f.addXGTree(&x, float64(weight))
		}
		if err == nil {
			seen++
		}
		return err
	})
	switch weights := len(model.Weights); {
	case err != nil:
		return inTree(xgBoost, seen, err)
	case seen != model.Param.Trees || used < 0:
		return damaged(xgBoost, fmt.Errorf("it has %d of its %d trees", seen, model.Param.Trees))
	case weights != 0 && weights != seen:
		return damaged(xgBoost, fmt.Errorf("it has %d weights for %d trees", weights, seen))
	}
	return nil
}

func (f *forest) addXGTree(x *xgTree, weight float64) error {
	n := len(x.Left)
	if err := f.roomFor(n / 2); err != nil {
		return err
	}
	if x.ByCategory == nil {
		x.ByCategory = make([]flag, n)
	}
	if n == 0 || len(x.Right) != n || len(x.Columns) != n || len(x.Conditions) != n || len(x.DefaultLeft) != n || len(x.ByCategory) != n {
		return errors.New("its arrays are empty or differ in length")
	}
	sets, err := x.sets()
	if err != nil {
		return err
	}

	var t tree
	var nodes []int32 // of each split, in XGBoost's numbering
	seen := make([]bool, n)
	place := func(node int32) int32 {
		switch {
		case node < 0 || int(node) >= n || seen[node]:
			err = errNotATree
			return 0
		case x.Left[node] == -1:
			seen[node], t.leaves = true, append(t.leaves, weight*float64(x.Conditions[node]))
			return ^int32(len(t.leaves) - 1)
		}
		seen[node], nodes = true, append(nodes, node)
		return int32(len(nodes) - 1)
	}
	place(0)
	for i := 0; i < len(nodes) && err == nil; i++ {
		node := nodes[i]
		s := split{column: x.Columns[node], left: place(x.Left[node]), right: place(x.Right[node]), decision: nanMissing}
		if x.ByCategory[node] {
			s.decision, s.left, s.right = byCategory, s.right, s.left
			set, err := f.shiftedSet(sets[node], !bool(x.DefaultLeft[node]))
			if err != nil {
				return err
			}
			s.set = set
		} else {
			// XGBoost asks "less than", and LightGBM "at most".
			if s.threshold = math.Nextafter(float64(x.Conditions[node]), math.Inf(-1)); x.DefaultLeft[node] {
				s.decision |= defaultLeft
			}
		}
		t.splits = append(t.splits, s)
	}
	if err != nil {
		return err
	}
	return f.add(t)
}

// sets returns each node's categories. They may not overlap, so that the work is in
// proportion to the file.
func (x *xgTree) sets() (map[int32][]int32, error) {
	if len(x.SetStarts) != len(x.SetNodes) || len(x.SetSizes) != len(x.SetNodes) || len(x.SetNodes) > len(x.Left) {
		return nil, errors.New("its arrays of categories differ in length")
	}
	sets, end := map[int32][]int32{}, 0
	for i, node := range x.SetNodes {
		start := int(x.SetStarts[i])
		if start < end || x.SetSizes[i] < 0 || int(x.SetSizes[i]) > len(x.Categories)-start {
			return nil, errors.New("its sets of categories are out of bounds")
		}
		end = start + int(x.SetSizes[i])
		sets[node] = x.Categories[start:end]
	}
	return sets, nil
}

func (f *forest) shiftedSet(categories []int32, withMissing bool) ([]uint32, error) {
	var codes []int32
	if withMissing {
		codes = append(codes, xgMissingCode)
	}
	for _, category := range categories {
		if category < 0 || category >= xgCodes {
			return nil, fmt.Errorf("a category is %d", category)
		}
		codes = append(codes, category+1)
	}
	set := setOf(codes)
	return set, f.reserveSet(len(set))
}
