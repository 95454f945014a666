package models

import "slices"

// A View spells out an [Ensemble], to be read or written in another format.
type View struct {
	Categorical []bool // one for each column
	Combination Combination
	Base        float64 // zero unless the combination is Sum
	Trees       []Tree  // none only if the combination is Sum
}

// Combination is how the values of trees make a prediction.
type Combination string

// The combinations.
const (
	// Sum is the base plus each tree's value, in order.
	Sum Combination = "sum"
	// Mean is the sum of the values, in order, divided by their number.
	Mean Combination = "mean"
	// WeightedMedian is the least value which, with those below it, has at
	// least half of the trees' weight.
	WeightedMedian Combination = "weighted-median"
)

func (k Kind) combination() Combination {
	switch k {
	case GBT:
		return Sum
	case AdaBoost:
		return WeightedMedian
	}
	return Mean
}

// A Tree is one tree of a [View].
type Tree struct {
	Nodes  []Node  // the root is first, and may be a leaf; children come after their parent
	Weight float64 // 1 unless the combination is WeightedMedian
}

// A Node is a leaf or a split of a [Tree].
type Node struct {
	// Leaf tells that only Value is set. Any learning rate is already in it.
	Leaf  bool
	Value float64

	// Column is the one that a split tests. Left and Right are its children in Nodes.
	Column, Left, Right int
	// In a numeric column, a number goes left if it is at most Threshold, which
	// may be infinite. NaN goes left if MissingLeft is set.
	Threshold   float64
	MissingLeft bool
	// In a categorical column, these codes go left. They are in ascending order.
	// Every other value goes right, NaN included.
	Categories []int
}

// View returns a copy of e's trees, which is about five times their size.
func (e *Ensemble) View() View {
	v := View{Combination: e.kind.combination(), Base: e.base}
	for _, c := range e.columns {
		v.Categorical = append(v.Categorical, c.categorical)
	}
	for i := range e.trees {
		t := Tree{Nodes: make([]Node, len(e.trees[i].nodes)), Weight: 1}
		if e.weights != nil {
			t.Weight = e.weights[i]
		}
		for j := range t.Nodes {
			t.Nodes[j] = e.trees[i].view(j, e.columns)
		}
		v.Trees = append(v.Trees, t)
	}
	return v
}

func (t *tree) view(i int, columns binning) Node {
	n := &t.nodes[i]
	if n.rule == isLeaf {
		return Node{Leaf: true, Value: n.value}
	}
	v := Node{Column: int(n.column), Left: int(n.left), Right: int(n.left) + 1}
	if n.rule != byCategory {
		v.Threshold, v.MissingLeft = n.value, n.rule&missingGoesRight == 0
		return v
	}
	for j, code := range columns[n.column].codes {
		if !t.set(n).has(uint8(1 + j)) {
			v.Categories = append(v.Categories, code)
		}
	}
	slices.Sort(v.Categories)
	return v
}
