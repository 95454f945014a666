package foreign

import (
	"math"
	"math/bits"

	"github.com/phost-project/phost/models"
)

// A native is a forest in phost's own form, which predicts many times faster than leaves.
type native struct {
	trees       *models.Ensemble
	categorical []int // the columns that are split by category
}

// mostNative bounds a forest's splits and words of sets, and so the memory that converting it takes.
const mostNative = 1 << 19

// newNative returns nil unless phost's trees can send every row the way that f does.
func newNative(f *forest) *native {
	if f.splits+f.setWords > mostNative {
		return nil
	}
	n, categorical := new(native), make([]bool, f.columns)
	for _, t := range f.trees {
		for _, s := range t.splits {
			if s.decision&byCategory != 0 && !categorical[s.column] {
				categorical[s.column], n.categorical = true, append(n.categorical, int(s.column))
			}
		}
	}
	trees := make([]models.Tree, len(f.trees))
	for i, t := range f.trees {
		var ok bool
		if trees[i].Nodes, ok = t.nodes(categorical); !ok {
			return nil
		}
	}
	var err error
	if n.trees, err = models.Assemble(categorical, trees); err != nil {
		return nil
	}
	return n
}

// nodes lists t a level at a time.
func (t tree) nodes(categorical []bool) (nodes []models.Node, ok bool) {
	if len(t.splits) == 0 {
		return []models.Node{{Leaf: true, Value: t.leaves[0]}}, true
	}
	for queue := []int32{0}; len(nodes) < len(queue); {
		at := queue[len(nodes)]
		if at < 0 {
			nodes = append(nodes, models.Node{Leaf: true, Value: t.leaves[^at]})
			continue
		}
		s := t.splits[at]
		n, ok := s.node(len(queue), categorical[s.column])
		if !ok {
			return nil, false
		}
		nodes, queue = append(nodes, n), append(queue, s.left, s.right)
	}
	return nodes, true
}

// node returns s with its children at left and left+1, if a Node can say the same.
func (s split) node(left int, categorical bool) (n models.Node, ok bool) {
	n = models.Node{Column: int(s.column), Left: left, Right: left + 1}
	missingLeft := s.decision&defaultLeft != 0
	if s.decision&nanMissing == 0 {
		missingLeft = s.threshold >= 0 // NaN counts as zero
	}
	switch {
	case s.decision&byCategory != 0:
		n.Categories = codesIn(s.set)
	case s.decision&zeroMissing != 0:
		return n, false
	case categorical:
		return n, math.IsNaN(s.threshold) && !missingLeft // an empty set
	case math.IsNaN(s.threshold): // no number goes left
		n.Left, n.Right, n.Threshold, n.MissingLeft = n.Right, n.Left, math.Inf(1), !missingLeft
	default:
		n.Threshold, n.MissingLeft = s.threshold, missingLeft
	}
	return n, true
}

// codesIn is the inverse of setOf.
func codesIn(set []uint32) (codes []int) {
	for i, word := range set {
		for ; word != 0; word &= word - 1 {
			codes = append(codes, 32*i+bits.TrailingZeros32(word))
		}
	}
	return codes
}

// sum writes the sum of the trees for each row of x, whose categories it first
// cuts to whole numbers as leaves does.
func (n *native) sum(dst []float64, x models.Matrix) {
	for _, column := range n.categorical {
		for i := column; i < len(x.Values); i += x.Columns {
			x.Values[i] = math.Trunc(x.Values[i])
		}
	}
	n.trees.Predict(dst, x)
}
