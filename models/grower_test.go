package models

import (
	"context"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// exhaustive is the naive twin of the grower: raw values, floating-point sums,
// and every candidate split tried from scratch.
type exhaustive struct {
	Dataset
	minLeafRows int
}

// value gives missing categories a code, so that they can be compared.
func (x exhaustive) value(row, column int) float64 {
	v := x.X.Values[row*x.X.Columns+column]
	if x.Categorical[column] && math.IsNaN(v) {
		return -1
	}
	return v
}

func (x exhaustive) mean(rows []int) float64 {
	sum := 0.0
	for _, r := range rows {
		sum += x.Y[r]
	}
	return sum / float64(len(rows))
}

// loss is the squared error about the mean, or +Inf if rows are too few.
func (x exhaustive) loss(rows []int) float64 {
	if len(rows) < x.minLeafRows {
		return math.Inf(1)
	}
	mean, sum := x.mean(rows), 0.0
	for _, r := range rows {
		sum += (x.Y[r] - mean) * (x.Y[r] - mean)
	}
	return sum
}

func (x exhaustive) divide(rows []int, column int, goesLeft func(float64) bool) (left, right []int) {
	for _, r := range rows {
		if goesLeft(x.value(r, column)) {
			left = append(left, r)
		} else {
			right = append(right, r)
		}
	}
	return left, right
}

// candidates lists the tests that a split of rows on column may use.
func (x exhaustive) candidates(rows []int, column int) (tests []func(float64) bool) {
	var values []float64
	for _, r := range rows {
		if v := x.value(r, column); !math.IsNaN(v) && !slices.Contains(values, v) {
			values = append(values, v)
		}
	}
	switch {
	case !x.Categorical[column]:
		for _, limit := range values {
			tests = append(tests,
				func(v float64) bool { return v <= limit },
				func(v float64) bool { return v <= limit || math.IsNaN(v) })
		}
	case x.minLeafRows == 1:
		for subset := range 1 << len(values) {
			tests = append(tests, func(v float64) bool { return subset>>slices.Index(values, v)&1 == 1 })
		}
	default:
		return x.rankedCandidates(rows, column, values)
	}
	return tests
}

// rankedCandidates is for a floor on rows, which can forbid the best subset.
// The grower then promises only the best that keeps categories in order of
// their means, and treats those below the floor as missing.
func (x exhaustive) rankedCandidates(rows []int, column int, codes []float64) (tests []func(float64) bool) {
	meanOf := map[float64]float64{}
	var rare []float64
	for _, code := range codes {
		in, _ := x.divide(rows, column, func(v float64) bool { return v == code })
		meanOf[code] = x.mean(in)
		if code == -1 || len(in) < x.minLeafRows {
			rare = append(rare, code)
		}
	}
	merged, _ := x.divide(rows, column, func(v float64) bool { return slices.Contains(rare, v) })
	for _, code := range rare {
		meanOf[code] = x.mean(merged)
	}
	for _, code := range codes {
		tests = append(tests, func(v float64) bool { return meanOf[v] <= meanOf[code] })
	}
	return tests
}

// leastLoss is what the best split of rows leaves, or no split if none helps.
func (x exhaustive) leastLoss(rows []int) float64 {
	least := x.loss(rows)
	for column := range x.X.Columns {
		for _, test := range x.candidates(rows, column) {
			left, right := x.divide(rows, column, test)
			least = min(least, x.loss(left)+x.loss(right))
		}
	}
	return least
}

// Losses are compared, rather than splits, because several splits may tie.
// Nodes below the root test the subtraction of histograms, and the second tree
// tests the reuse of buffers.
func TestEveryNodeMatchesExhaustiveSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := drawTable(t, 120, 4, 7)
		maxDepth := rapid.IntRange(1, 6).Draw(t, "depth")
		x := exhaustive{d, rapid.SampledFrom([]int{1, 1, 2, 5}).Draw(t, "minLeafRows")}
		o := Options{Kind: GBT, Depth: maxDepth, MinLeafRows: x.minLeafRows, Threads: 1}
		if rapid.Bool().Draw(t, "exact") {
			o.Kind = Bagging
		}
		b, err := newBinning(context.Background(), d, o.usesHistograms(), 1)
		if err != nil {
			t.Fatal(err)
		}
		grow, err := boostingGrower(context.Background(), b, d.X, o)
		if err != nil {
			t.Fatal(err)
		}
		for range 2 {
			slices.Reverse(d.Y)
			s, err := grow(d.Y)
			if err != nil {
				t.Fatal(err)
			}
			x.checkTree(t, b, s, slices.Repeat([]uint32{1}, len(d.Y)), maxDepth)
		}
	})
}

func TestARowCountsAsOftenAsItIsDrawn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := drawTable(t, 120, 4, 7)
		o := Options{Kind: Bagging, Depth: 5, MinLeafRows: rapid.IntRange(1, 4).Draw(t, "minLeafRows"), Threads: 1}
		b, err := newBinning(context.Background(), d, false, 1)
		if err != nil {
			t.Fatal(err)
		}
		table, err := newTable(context.Background(), b, d.X, o)
		if err != nil {
			t.Fatal(err)
		}
		g, draws, rng := newExactGrower(table, o), make([]uint32, len(d.Y)), newRand(1, 0)
		for range 2 {
			resample(draws, rng)
			s, err := g.grow(context.Background(), d.Y, draws, rng)
			if err != nil {
				t.Fatal(err)
			}
			exhaustive{d, o.MinLeafRows}.checkTree(t, b, s, draws, o.Depth)
		}
	})
}

const tolerance = 1e-6

func (x exhaustive) checkTree(t *rapid.T, b binning, s *sapling, draws []uint32, depth int) {
	var rows []int
	for r, n := range draws {
		rows = append(rows, slices.Repeat([]int{r}, int(n))...)
	}
	nodes, falls := (&Ensemble{columns: b, trees: []tree{s.tree}}).View().Trees[0].Nodes, make([]float64, len(b))
	x.checkSubtree(t, nodes, 0, rows, depth, falls)
	for column, want := range falls {
		if got := s.falls[column] * s.unit * s.unit; math.Abs(got-want) > 10*tolerance {
			t.Fatalf("column %d is credited with %v, but lowered the loss by %v", column, got, want)
		}
	}
}

func (x exhaustive) checkSubtree(t *rapid.T, nodes []Node, i int, rows []int, depthLeft int, falls []float64) {
	n, loss := nodes[i], x.loss(rows)
	if n.Leaf {
		if want := x.mean(rows); math.Abs(n.Value-want) > tolerance {
			t.Fatalf("leaf %d holds %v, but its rows average %v", i, n.Value, want)
		}
	} else {
		if depthLeft == 0 {
			t.Fatalf("node %d is split below the depth limit", i)
		}
		left, right := x.divide(rows, n.Column, func(v float64) bool { return goesLeft(n, x.Categorical[n.Column], v) })
		falls[n.Column] += loss - x.loss(left) - x.loss(right)
		loss = x.loss(left) + x.loss(right)
		x.checkSubtree(t, nodes, n.Left, left, depthLeft-1, falls)
		x.checkSubtree(t, nodes, n.Right, right, depthLeft-1, falls)
	}
	if depthLeft > 0 {
		if want := x.leastLoss(rows); loss > want+tolerance {
			t.Fatalf("node %d leaves a loss of %v, but %v is possible", i, loss, want)
		}
	}
}

func TestTalliesHoldTheLargestTable(t *testing.T) {
	// The most rows and the greatest sums that quantize allows, at their most lopsided.
	const sum = 1<<sumBits - 1
	one, others := tally(-sum<<countBits+1), tally(maxRows-1)
	whole := one + others
	if whole.rows() != maxRows || whole.sum() != -sum {
		t.Errorf("tally has %d rows and sum %d", whole.rows(), whole.sum())
	}
	want := float64(sum) * float64(sum) * float64(maxRows-1)
	if got := gain(one, whole); math.Abs(got/want-1) > 1e-12 {
		t.Errorf("gain is %v, want %v", got, want)
	}
}
