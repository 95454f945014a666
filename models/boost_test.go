package models

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

var (
	nan, inf = math.NaN(), math.Inf(1)

	oneSplit = Options{Trees: 1, Depth: 1, MinLeafRows: 1, LearningRate: 1}
	exactFit = Options{Trees: 1, Depth: 100, MinLeafRows: 1, LearningRate: 1}
)

func TestWhereOneSplitSendsEachValue(t *testing.T) {
	type values = []float64
	for _, c := range []struct {
		name            string
		categorical     bool
		x, y, ask, want values
	}{
		{"threshold is halfway", false,
			values{1, 2, 10, 11}, values{0, 0, 8, 8}, values{-inf, 6, 6.1, inf}, values{0, 0, 8, 8}},
		{"missing learns to go left", false,
			values{1, 2, 3, 4, nan}, values{0, 8, 8, 8, 0}, values{nan, 1, 2}, values{0, 0, 8}},
		{"missing learns to go right", false,
			values{1, 2, 3, 4, nan}, values{0, 0, 0, 8, 8}, values{nan, 3, 4}, values{8, 0, 8}},
		{"missing stands alone", false,
			values{1, 2, nan}, values{0, 0, 8}, values{nan, -inf, 1, inf}, values{8, 0, 0, 0}},
		{"unseen missing joins a larger left", false,
			values{1, 2, 3}, values{0, 0, 8}, values{nan}, values{0}},
		{"unseen missing joins a larger right", false,
			values{1, 2, 3}, values{0, 8, 8}, values{nan}, values{8}},
		{"infinity stands alone", false,
			values{1, 2, inf}, values{0, 0, 8}, values{1e300, inf}, values{0, 8}},
		{"categories have no order", true,
			values{0, 1, 2, maxCategory}, values{8, 0, 8, 0}, values{0, 1, 2, maxCategory}, values{8, 0, 8, 0}},
		{"unseen categories go with missing", true,
			values{0, 0, 0, 2, nan}, values{0, 0, 0, 8, 8}, values{1, 3, -1, 0.5, inf, 0}, values{8, 8, 8, 8, 8, 0}},
		{"unseen categories join the larger side", true,
			values{0, 1, 1}, values{0, 8, 8}, values{7, nan}, values{8, 8}},
		{"no number is known", false, values{nan, nan}, values{2, 4}, values{nan, 1}, values{3, 3}},
		{"no category is known", true, values{nan, nan}, values{2, 4}, values{nan, 1}, values{3, 3}},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, o := range []Options{oneSplit, exactFit} { // each grower
				e := mustTrain(t, Dataset{column(c.x...), c.y, []bool{c.categorical}}, o)
				wantPredictions(t, e, column(c.ask...), c.want...)
			}
		})
	}
}

func TestBinsThatANodeNeverSaw(t *testing.T) {
	// The root splits on column 0. Its left child sees only 0 and 5 in column 1.
	d := Dataset{
		X: Matrix{[]float64{0, 0, 0, 5, 0, 5, 1, 1, 1, 2, 1, 3, 1, 4, 1, 0, 1, 5}, 2},
		Y: []float64{0, 8, 8, 99, 99, 99, 99, 99, 99},
	}
	ask := Matrix{[]float64{0, 1, 0, 2, 0, 3, 0, 4, 0, nan}, 2}
	o := exactFit
	for _, o.Depth = range []int{8, 9} { // each grower
		d.Categorical = nil
		wantPredictions(t, mustTrain(t, d, o), ask, 0, 0, 8, 8, 8)
		d.Categorical = []bool{false, true}
		wantPredictions(t, mustTrain(t, d, o), ask, 8, 8, 8, 8, 8)
	}
}

func TestCategoriesBeyondTheBinsGoWithMissing(t *testing.T) {
	const rare = 100
	d := Dataset{X: column(), Categorical: []bool{true}}
	for code := range rare + valueBins {
		rows, y := trustedRows+1, float64(code%2)
		if code < rare {
			rows, y = trustedRows, float64(10+code%2)
		}
		for range rows {
			d.X.Values, d.Y = append(d.X.Values, float64(code)), append(d.Y, y)
		}
	}
	wantPredictions(t, mustTrain(t, d, exactFit),
		column(0, 1, nan, 9999, rare, rare+1, rare+valueBins-1), 10.5, 10.5, 10.5, 10.5, 0, 1, 0)
}

func TestThinCategoriesAreMergedOnlyAmongMany(t *testing.T) {
	for categories, want := range map[int][]float64{manyCategories: {0, 8}, manyCategories + 1: {4, 4}} {
		d := Dataset{column(0, 1), []float64{0, 8}, []bool{true}}
		for code := 2; code < categories; code++ {
			for range trustedRows {
				d.X.Values, d.Y = append(d.X.Values, float64(code)), append(d.Y, 0)
			}
		}
		wantPredictions(t, mustTrain(t, d, oneSplit), column(0, 1), want...)
	}
}

func TestEachTreeTakesAStepOfTheLearningRate(t *testing.T) {
	d := Dataset{X: column(0, 1), Y: []float64{0, 16}}
	e := mustTrain(t, d, Options{Trees: 3, MinLeafRows: 1, LearningRate: 0.5})
	wantPredictions(t, e, d.X, 1, 15)
}

func TestAConstantNeedsNoTrees(t *testing.T) {
	d := costTable(1, 333, 5)
	d.Y = slices.Repeat([]float64{0.1}, len(d.Y))
	e := mustTrain(t, d, Options{})
	if got := predict(e, d.X)[0]; len(e.trees) != 0 || got != 0.1 {
		t.Errorf("%d trees predict %v", len(e.trees), got)
	}
}

func TestHeldOutErrorNearsTheNoise(t *testing.T) {
	e := mustTrain(t, costTable(1, 10000, 10), Options{Depth: 6, MinLeafRows: 3})
	test := costTable(2, 2000, 10)
	if rmse := math.Sqrt(squaredError(e, test) / 2000); rmse > 2*costNoise {
		t.Errorf("RMSE is %v with noise of %v", rmse, costNoise)
	}
}

func TestAnotherTreeNeverRaisesTrainingError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, o := drawTable(t, 200, 4, 300), drawOptions(t)
		before := squaredError(mustTrain(t, d, o), d)
		o.Trees++
		if after := squaredError(mustTrain(t, d, o), d); after > before+1e-9 {
			t.Fatalf("error rose from %v to %v", before, after)
		}
	})
}

func TestTheUnitOfTheTargetDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, o := drawTable(t, 200, 4, 300), drawOptions(t)
		want := predict(mustTrain(t, d, o), d.X)
		exponent := rapid.IntRange(-500, 600).Draw(t, "exponent")
		for i := range d.Y {
			d.Y[i], want[i] = math.Ldexp(d.Y[i], exponent), math.Ldexp(want[i], exponent)
		}
		if got := predict(mustTrain(t, d, o), d.X); !slices.Equal(got, want) {
			t.Fatalf("predicted %v, want %v", got, want)
		}
	})
}

func TestSameDataAndDefaultsGiveTheSameModel(t *testing.T) {
	d := costTable(1, 1000, 400)
	first := mustTrain(t, d, Options{})
	if !reflect.DeepEqual(d, costTable(1, 1000, 400)) {
		t.Fatal("Train changed its data")
	}
	second := mustTrain(t, d, Options{Trees: 100, Depth: 3, MinLeafRows: 20, LearningRate: 0.1})
	if !reflect.DeepEqual(first, second) {
		t.Error("the models differ")
	}
}

// endsAfter is a context that ends once it has been polled a number of times.
type endsAfter struct {
	context.Context
	polls int
}

func (c *endsAfter) Err() error {
	if c.polls--; c.polls < 0 {
		return context.Canceled
	}
	return nil
}

func TestTrainingStopsWhenTheContextEnds(t *testing.T) {
	d := costTable(1, 2000, 10)
	learners := []Options{{Trees: 1, Depth: 8, MinLeafRows: 1}}
	for _, kind := range Kinds() {
		learners = append(learners, Options{Kind: kind, Trees: 1, Depth: 30, MinLeafRows: 1})
	}
	for _, o := range learners {
		for _, polls := range []int{0, 3, 8, 30} { // at once, while preparing, within the only tree
			ctx := &endsAfter{t.Context(), polls}
			e, err := Train(ctx, d, o)
			if e != nil || !errors.Is(err, context.Canceled) || ctx.polls != -1 {
				t.Errorf("%+v after %d polls: error %v, with %d polls left", o, polls, err, ctx.polls)
			}
		}
	}
}

func TestBadInputIsRefusedWithItsCause(t *testing.T) {
	x, y, categorical := column(1, 2), []float64{1, 2}, []bool{true}
	refused := func(d Dataset, o Options, want string) {
		t.Helper()
		_, err := Train(t.Context(), d, o)
		wantError(t, err, want)
	}
	for want, d := range map[string]Dataset{
		"no rows":                        {},
		"has 0 columns":                  {X: Matrix{y, 0}, Y: y},
		"has 4097 columns":               {X: Matrix{make([]float64, 4097), 4097}, Y: y[:1]},
		"3 values do not make whole":     {X: Matrix{[]float64{1, 2, 3}, 2}, Y: y[:1]},
		"1 targets for 2 rows":           {X: x, Y: y[:1]},
		"2 categorical flags for 1":      {x, y, []bool{true, false}},
		"row 1: the target is NaN":       {X: x, Y: []float64{1, nan}},
		"row 0: the target is -Inf":      {X: x, Y: []float64{-inf, 1}},
		"row 0: the target is 1e+308":    {X: x, Y: []float64{1e308, 1}},
		"row 1, column 0: the category ": {column(0, -1), y, categorical},
		"the category is 0.5":            {column(0, 0.5), y, categorical},
		"the category is +Inf":           {column(0, inf), y, categorical},
		"from 0 to 1048575":              {column(0, maxCategory+1), y, categorical},
	} {
		refused(d, Options{}, want)
	}
	for want, o := range map[string]Options{
		"trees is -1":                         {Trees: -1},
		"depth is -1":                         {Depth: -1},
		"leaf is -1":                          {MinLeafRows: -1},
		"rate is -0.1":                        {LearningRate: -0.1},
		"rate is 1.5":                         {LearningRate: 1.5},
		`"svm"; give one of [gbt extra-trees`: {Kind: "svm"},
		"give 1 to 65536":                     {Trees: maxTrees + 1},
		"give 1 to 4096":                      {Kind: AdaBoost, Trees: maxVoters + 1},
		"depth is 1001":                       {Depth: maxDepth + 1},
		"threads is -1":                       {Threads: -1},
		`loss is "huber"`:                     {Loss: "huber"},
		"bagging cannot use absolute":         {Kind: Bagging, Loss: AbsoluteLoss},
		"bagging has no learning rate":        {Kind: Bagging, LearningRate: 0.1},
		"rate is NaN":                         {LearningRate: nan},
	} {
		refused(Dataset{X: x, Y: y}, o, want)
	}
}
