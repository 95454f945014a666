package models

import (
	"fmt"
	"maps"
	"math"
	"slices"
)

// Assemble returns a model that predicts the sum of trees that were grown
// elsewhere, with a flag for each column. Its kind is GBT, and it knows no
// importances. It refuses what is not a tree, and what is beyond Train's limits.
func Assemble(categorical []bool, trees []Tree) (*Ensemble, error) {
	if n := len(categorical); n < 1 || n > maxColumns || len(trees) > GBT.mostTrees() {
		return nil, fmt.Errorf("%d trees of %d columns; give up to %d trees of 1 to %d", len(trees), n, GBT.mostTrees(), maxColumns)
	}
	columns, err := columnsOf(categorical, trees)
	if err != nil {
		return nil, err
	}
	e := &Ensemble{kind: GBT, columns: columns, importance: make([]float64, len(columns))}
	var s sapling
	for i, t := range trees {
		s.reset(0)
		if !s.graft(0, t.Nodes, 0, columns, 0) || len(s.nodes) != len(t.Nodes) {
			return nil, fmt.Errorf("tree %d: its nodes do not form a tree of depth %d or less", i, maxDepth)
		}
		e.trees = append(e.trees, s.harvest())
	}
	e.sieve = newSieve(columns, e.trees)
	return e, nil
}

// columnsOf checks each node by itself, and gives a bin to each category that one names.
func columnsOf(categorical []bool, trees []Tree) (binning, error) {
	codes, nodes := make([]map[int]bool, len(categorical)), 0
	for column := range codes {
		codes[column] = map[int]bool{}
	}
	for i, t := range trees {
		if nodes += len(t.Nodes); nodes > maxNodes {
			return nil, errTooLarge
		}
		for j, n := range t.Nodes {
			if err := n.check(len(categorical)); err != nil {
				return nil, fmt.Errorf("tree %d, node %d: %w", i, j, err)
			}
			if n.Leaf || !categorical[n.Column] {
				continue
			}
			for _, code := range n.Categories {
				codes[n.Column][code] = true
			}
			if len(codes[n.Column]) > valueBins {
				return nil, fmt.Errorf("column %d has over %d categories", n.Column, valueBins)
			}
		}
	}
	columns := make(binning, len(categorical))
	for column := range columns {
		if columns[column] = numberBins(nil); categorical[column] {
			columns[column] = categoryBins(slices.Sorted(maps.Keys(codes[column])))
		}
	}
	return columns, nil
}

func (n *Node) check(columns int) error {
	switch {
	case n.Leaf && !(math.Abs(n.Value) <= maxLeaf):
		return fmt.Errorf("the value is %v; give one within ±%v", n.Value, maxLeaf)
	case n.Leaf:
		return nil
	case n.Column < 0 || n.Column >= columns:
		return fmt.Errorf("it splits column %d of %d", n.Column, columns)
	case math.IsNaN(n.Threshold):
		return fmt.Errorf("the threshold is %v", n.Threshold)
	case slices.ContainsFunc(n.Categories, func(code int) bool { return code < 0 || code > maxCategory }):
		return fmt.Errorf("a category is not from 0 to %d", maxCategory)
	}
	return nil
}

// graft copies nodes[from] and all below it to node i. It gives up if a child is
// not there, or if it goes too deep or copies more nodes than there are.
func (s *sapling) graft(i uint32, nodes []Node, from int, columns binning, depth int) bool {
	if from < 0 || from >= len(nodes) || depth > maxDepth || len(s.nodes) > len(nodes) {
		return false
	}
	n := &nodes[from]
	if n.Leaf {
		s.makeLeaf(i, n.Value, nil)
		return true
	}
	var left, right uint32
	if c := &columns[n.Column]; c.categorical {
		var leftBins binSet
		for _, code := range n.Categories {
			leftBins.add(c.categoryBin(float64(code)))
		}
		left, right = s.splitCategories(i, n.Column, leftBins.complement())
	} else {
		left, right = s.splitNumbers(i, n.Column, n.Threshold, !n.MissingLeft)
	}
	return s.graft(left, nodes, n.Left, columns, depth+1) && s.graft(right, nodes, n.Right, columns, depth+1)
}
