package foreign

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/phost-project/phost/models"
)

var awkward = []float64{math.NaN(), math.Inf(-1), -1, -0.5, 0, 0.5, 1, 1.5, 2, 33, 70, 1 << 40, math.Inf(1)}

// randomTree splits columns 0 and 1 as numbers, and column 2 by category.
func randomTree(rng *rand.Rand, splits int) tree {
	var t tree
	var grow func(splits int) int32
	grow = func(splits int) int32 {
		if splits == 0 {
			t.leaves = append(t.leaves, rng.NormFloat64())
			return ^int32(len(t.leaves) - 1)
		}
		s := split{column: rng.Int32N(3), threshold: awkward[rng.IntN(len(awkward))]}
		s.decision = uint8(rng.IntN(2)*defaultLeft | rng.IntN(2)*nanMissing)
		if s.column == 2 {
			s.decision, s.set = s.decision|byCategory, setOf(rng.Perm(40)[:rng.IntN(20)])
		}
		at, onLeft := len(t.splits), rng.IntN(splits)
		t.splits = append(t.splits, s)
		s.left, s.right = grow(onLeft), grow(splits-1-onLeft)
		t.splits[at] = s
		return int32(at)
	}
	grow(splits)
	return t
}

func TestNativeTreesSumAsLeavesDoes(t *testing.T) {
	for seed := range uint64(100) {
		rng, f := rand.New(rand.NewPCG(seed, 0)), &forest{columns: 3}
		for range 1 + rng.IntN(5) {
			if err := f.add(randomTree(rng, rng.IntN(12))); err != nil {
				t.Fatal(err)
			}
		}
		x := models.Matrix{Columns: 3}
		for range 3 * 100 {
			x.Values = append(x.Values, awkward[rng.IntN(len(awkward))])
		}
		sum, err := sumByLeaves(f)
		n := newNative(f)
		if err != nil || n == nil {
			t.Fatalf("seed %d: native is %v, and the error %v", seed, n, err)
		}
		got, want := make([]float64, x.Rows()), make([]float64, x.Rows())
		sum(want, x)
		if n.sum(got, x); !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %v, and leaves %v", seed, got, want)
		}
	}
}

func TestWhatNativeTreesCannotSayIsLeftToLeaves(t *testing.T) {
	bySet := split{decision: byCategory, set: []uint32{1}}
	for name, splits := range map[string][]split{
		"zero as missing":     {{decision: zeroMissing}},
		"number and category": {bySet, {threshold: 1}},
		"256 categories":      {{decision: byCategory, set: slices.Repeat([]uint32{math.MaxUint32}, 8)}},
		"a large code":        {{decision: byCategory, set: setOf([]int{1 << 20})}},
	} {
		f := &forest{columns: 1}
		for _, s := range splits {
			s.left, s.right = ^0, ^1
			if err := f.add(tree{[]split{s}, []float64{1, 2}}); err != nil {
				t.Fatal(err)
			}
		}
		if newNative(f) != nil {
			t.Errorf("%s: it is native", name)
		}
	}
}
