package models

import (
	"bytes"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestThreadsDoNotChangeTheModel(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	large, small := costTable(1, 40000, 10), costTable(1, 3000, 10) // enough for threads to share a node
	for _, o := range []Options{
		{Kind: GBT, Depth: 4}, {Kind: GBT, Depth: 4, Loss: AbsoluteLoss}, {Kind: GBT, Depth: 12},
		{Kind: ExtraTrees}, {Kind: RandomForest}, {Kind: Bagging}, {Kind: AdaBoost},
	} {
		d := small
		if o.Depth == 4 {
			d = large
		}
		o.Trees = 6
		want := mustMarshal(t, mustTrain(t, d, o))
		for _, o.Threads = range []int{2, 5} {
			if !bytes.Equal(mustMarshal(t, mustTrain(t, d, o)), want) {
				t.Errorf("%+v differs from one thread", o)
			}
		}
		if o.Seed++; o.Kind != GBT && bytes.Equal(mustMarshal(t, mustTrain(t, d, o)), want) {
			t.Errorf("%+v ignores the seed", o)
		}
	}
}

func TestEveryLearnerNearsTheNoise(t *testing.T) {
	train, test := costTable(1, 5000, 3), costTable(2, 1000, 3)
	for _, kind := range Kinds() {
		o := Options{Kind: kind, Trees: 20}
		if kind == GBT {
			o = Options{Depth: 6, MinLeafRows: 3, Loss: AbsoluteLoss, LearningRate: 0.2}
		}
		// The targets' own deviation is about 2.
		if rmse := math.Sqrt(squaredError(mustTrain(t, train, o), test) / 1000); rmse > 4*costNoise {
			t.Errorf("%s: RMSE is %v with noise of %v", kind, rmse, costNoise)
		}
	}
}

func TestEveryLearnerPredictsAConstant(t *testing.T) {
	for _, rows := range []int{1, 50} {
		d := costTable(1, rows, 3)
		d.Y = slices.Repeat([]float64{-3}, rows)
		for _, kind := range Kinds() {
			e := mustTrain(t, d, Options{Kind: kind})
			wantPredictions(t, e, d.X, d.Y...)
			if got := e.ImpurityImportance(); !slices.Equal(got, make([]float64, 6)) {
				t.Errorf("%s: importances are %v", kind, got)
			}
		}
	}
}

func TestAbsoluteLossFindsMedians(t *testing.T) {
	d := Dataset{X: column(0, 0, 0, 1, 1, 1, 1), Y: []float64{1, 2, -1e6, 10, 20, 30, 1e9}}
	o := oneSplit
	o.Loss = AbsoluteLoss
	e := mustTrain(t, d, o)
	wantPredictions(t, e, column(0, 1), 1, 25)
	if base := e.View().Base; base != 10 {
		t.Errorf("the base is %v", base)
	}
}

func TestAnotherTreeNeverRaisesAbsoluteError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, o := drawTable(t, 200, 4, 300), drawOptions(t)
		o.Loss = AbsoluteLoss
		before := mustScore(t, d.Y, predict(mustTrain(t, d, o), d.X)).MAE
		o.Trees++
		if after := mustScore(t, d.Y, predict(mustTrain(t, d, o), d.X)).MAE; after > before+1e-9 {
			t.Fatalf("error rose from %v to %v", before, after)
		}
	})
}

func TestMedianEqualsSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := drawTable(t, 500, 1, 1)
		coarseness := rapid.SampledFrom([]float64{1, 10, 1e6}).Draw(t, "coarseness")
		for i, y := range d.Y {
			d.Y[i] = math.Round(y * coarseness)
		}
		sorted := slices.Sorted(slices.Values(d.Y))
		if got, want := median(d.Y), (sorted[len(sorted)/2]+sorted[(len(sorted)-1)/2])/2; got != want {
			t.Fatalf("the median is %v, want %v", got, want)
		}
	})
}

func TestExtraTreesDrawThresholdsUniformlyOverValues(t *testing.T) {
	// Drawn over ranks, two thresholds in three would be under 2.
	d := Dataset{X: column(0, 1, 2, 1000), Y: []float64{0, 1, 2, 3}}
	var tenths [10]int
	for _, tree := range mustTrain(t, d, Options{Kind: ExtraTrees, Trees: 5000, Depth: 1}).View().Trees {
		tenths[int(tree.Nodes[0].Threshold/100)]++
	}
	if slices.Min(tenths[:]) < 420 || slices.Max(tenths[:]) > 580 {
		t.Errorf("thresholds by tenth of the range: %v", tenths)
	}
}

func TestExtraTreesHaveMeansInLeavesOfEnoughRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := drawTable(t, 150, 4, 30)
		x := exhaustive{d, rapid.IntRange(1, 3).Draw(t, "minLeafRows")}
		var check func(nodes []Node, i int, rows []int)
		check = func(nodes []Node, i int, rows []int) {
			n := nodes[i]
			if !n.Leaf {
				left, right := x.divide(rows, n.Column, func(v float64) bool { return goesLeft(n, d.Categorical[n.Column], v) })
				check(nodes, n.Left, left)
				check(nodes, n.Right, right)
				return
			}
			if i > 0 && len(rows) < x.minLeafRows || math.Abs(n.Value-x.mean(rows)) > tolerance {
				t.Fatalf("leaf %d holds %v for %d rows that average %v", i, n.Value, len(rows), x.mean(rows))
			}
			if x.minLeafRows == 1 && x.leastLoss(rows[:min(len(rows), 8)]) < x.loss(rows[:min(len(rows), 8)])-tolerance {
				t.Fatalf("leaf %d could be split", i)
			}
		}
		for _, tree := range mustTrain(t, d, Options{Kind: ExtraTrees, Trees: 3, Depth: 200, MinLeafRows: x.minLeafRows}).View().Trees {
			check(tree.Nodes, 0, rand.New(rand.NewPCG(1, 1)).Perm(len(d.Y)))
		}
	})
}

func TestDeepTreesResolveMoreThanBinsAndTalliesDo(t *testing.T) {
	d := Dataset{X: column()}
	for i := range 2000 {
		d.X.Values, d.Y = append(d.X.Values, float64(i)), append(d.Y, math.Exp(float64(i)/20))
	}
	for _, kind := range []Kind{ExtraTrees, Bagging} {
		near := 0
		for i, p := range predict(mustTrain(t, d, Options{Kind: kind, Trees: 1, Depth: 500}), d.X) {
			near += oneIf(p == d.Y[i])
		}
		// A resample holds 63% of the rows.
		if want := map[Kind]float64{ExtraTrees: 2000, Bagging: 1264}[kind]; math.Abs(float64(near)-want) > 50 {
			t.Errorf("%s fits %d rows exactly, want about %v", kind, near, want)
		}
	}
}

func TestOnlyARandomForestOverlooksTheBestColumn(t *testing.T) {
	for kind, want := range map[Kind]float64{Bagging: 1, RandomForest: 1.0 / 3} {
		share := 0.0
		for _, tree := range mustTrain(t, twoOfThree(1, 200), Options{Kind: kind, Trees: 600, Depth: 1}).View().Trees {
			share += float64(oneIf(tree.Nodes[0].Column == 1)) / 600
		}
		if math.Abs(share-want) > 0.07 {
			t.Errorf("%s: %v of the roots use the best column, want %v", kind, share, want)
		}
	}
}

func TestAdaBoostWeighsTreesAsDruckerDoes(t *testing.T) {
	d := twoOfThree(1, 300)
	v := mustTrain(t, d, Options{Kind: AdaBoost, Trees: 8, Depth: 3, LearningRate: 0.5}).View()
	if len(v.Trees) != 8 {
		t.Fatalf("%d trees", len(v.Trees))
	}
	weights := slices.Repeat([]float64{1}, len(d.Y))
	for i, tree := range v.Trees {
		var errs []float64
		for r, y := range d.Y {
			errs = append(errs, math.Abs(y-walk(View{v.Categorical, Sum, 0, []Tree{tree}}, d.X.Values[3*r:])))
		}
		largest, loss, total := slices.Max(errs), 0.0, 0.0
		for r, w := range weights {
			loss, total = loss+w*errs[r]/largest, total+w
		}
		beta := loss / (total - loss)
		if want := 0.5 * math.Log(1/beta); math.Abs(tree.Weight-want) > 1e-9 {
			t.Fatalf("tree %d weighs %v, want %v", i, tree.Weight, want)
		}
		for r := range weights {
			weights[r] *= math.Pow(beta, 0.5*(1-errs[r]/largest))
		}
	}
}

func TestRowsAreDrawnByWeight(t *testing.T) {
	weights, draws := slices.Repeat([]float64{0, 1, 3}, 4000), make([]uint32, 12000)
	resampleByWeight(draws, weights, make([]float64, len(draws)), newRand(1, 0))
	var sums [3]int
	for r, n := range draws {
		sums[r%3] += int(n)
	}
	if sums[0] != 0 || sums[1] < 2800 || sums[1] > 3200 || sums[1]+sums[2] != len(draws) {
		t.Errorf("draws by weight: %v", sums)
	}
}
