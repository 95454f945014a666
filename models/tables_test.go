package models

import (
	"context"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// costTable imitates a cost model's samples: a batch size and five categorical
// columns, the last with the given number of values, explain a log time.
func costTable(seed uint64, rows, categories int) Dataset {
	rng := rand.New(rand.NewPCG(seed, 0))
	d := Dataset{X: Matrix{Columns: 6}, Categorical: []bool{false, true, true, true, true, true}}
	for range rows {
		size := float64(10 + rng.IntN(1<<(4+rng.IntN(16))))
		device, kind, window, query, operator := rng.IntN(2), rng.IntN(7), rng.IntN(3), rng.IntN(4), rng.IntN(categories)
		perRow := float64((1+kind*5%7)*(1+window)*(2+operator*7%5)) / float64(1+19*device)
		seconds := float64(1000+50000*device) + size*perRow
		d.X.Values = append(d.X.Values,
			size, float64(device), float64(kind), float64(window), float64(query), float64(operator))
		d.Y = append(d.Y, math.Log(seconds)+costNoise*rng.NormFloat64())
	}
	return d
}

// costNoise is the standard deviation of the noise in costTable's targets.
const costNoise = 0.05

// smoothTable is Friedman's first function, of six numeric columns.
func smoothTable(seed uint64, rows int) Dataset {
	rng := newRand(seed, 0)
	d := Dataset{X: Matrix{Columns: 6}}
	for range rows {
		var x [6]float64
		for i := range x {
			x[i] = rng.Float64()
		}
		d.X.Values = append(d.X.Values, x[:]...)
		d.Y = append(d.Y, 10*math.Sin(math.Pi*x[0]*x[1])+20*(x[2]-0.5)*(x[2]-0.5)+10*x[3]+5*x[4]+rng.NormFloat64())
	}
	return d
}

// drawTable draws a table with ties, infinities, missing values and, in each
// column, up to the given number of distinct finite values.
func drawTable(t *rapid.T, rows, columns, distinct int) Dataset {
	// Drawing each value through rapid would take most of the tests' time.
	rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	rows, columns = 1+rng.IntN(rows), rapid.IntRange(1, columns).Draw(t, "columns")
	d := Dataset{X: Matrix{make([]float64, rows*columns), columns}}
	for column := range columns {
		categorical, values, missing := rng.IntN(2) == 0, 1+rng.IntN(distinct), 0.2*float64(rng.IntN(3))
		d.Categorical = append(d.Categorical, categorical)
		for row := range rows {
			v := float64(rng.IntN(values))
			if rng.Float64() < missing {
				v = math.NaN()
			} else if !categorical && rng.IntN(20) == 0 {
				v = math.Inf(-rng.IntN(2))
			}
			d.X.Values[row*columns+column] = v
		}
	}
	for range rows {
		d.Y = append(d.Y, rng.NormFloat64())
	}
	return d
}

func drawOptions(t *rapid.T) Options {
	return Options{
		Trees:        rapid.IntRange(1, 20).Draw(t, "trees"),
		Depth:        rapid.IntRange(1, 12).Draw(t, "depth"),
		MinLeafRows:  rapid.IntRange(1, 5).Draw(t, "minLeafRows"),
		LearningRate: rapid.Float64Range(0.01, 1).Draw(t, "learningRate"),
	}
}

// drawLearner is drawOptions for any kind and loss.
func drawLearner(t *rapid.T) Options {
	o := drawOptions(t)
	o.Kind, o.Seed = rapid.SampledFrom(Kinds()).Draw(t, "kind"), rapid.Uint64().Draw(t, "learnerSeed")
	switch o.Kind {
	case GBT:
		o.Loss = rapid.SampledFrom([]Loss{SquaredLoss, AbsoluteLoss}).Draw(t, "loss")
	case ExtraTrees, RandomForest, Bagging:
		o.LearningRate = 0
	}
	return o
}

func column(values ...float64) Matrix { return Matrix{values, 1} }

func mustTrain(t rapid.TB, d Dataset, o Options) *Ensemble {
	t.Helper()
	e, err := Train(context.Background(), d, o)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func predict(e *Ensemble, x Matrix) []float64 {
	dst := make([]float64, x.Rows())
	e.Predict(dst, x)
	return dst
}

func squaredError(e *Ensemble, d Dataset) float64 {
	sum := 0.0
	for i, p := range predict(e, d.X) {
		sum += (p - d.Y[i]) * (p - d.Y[i])
	}
	return sum
}

func wantPredictions(t *testing.T, e *Ensemble, x Matrix, want ...float64) {
	t.Helper()
	for i, got := range predict(e, x) {
		if math.IsNaN(got) || math.Abs(got-want[i]) > 1e-6 {
			t.Errorf("row %v: predicted %v, want %v", x.Values[i*x.Columns:][:x.Columns], got, want[i])
		}
	}
}

// twoOfThree has three numeric columns: one that matters a little, one that
// matters much, and one that is noise.
func twoOfThree(seed uint64, rows int) Dataset {
	rng := rand.New(rand.NewPCG(seed, 0))
	d := Dataset{X: Matrix{Columns: 3}}
	for range rows {
		a, b, c := rng.Float64(), rng.Float64(), rng.Float64()
		d.X.Values, d.Y = append(d.X.Values, a, b, c), append(d.Y, a+3*b)
	}
	return d
}

func mustScore(t rapid.TB, targets, predictions []float64) Metrics {
	t.Helper()
	m, err := Score(targets, predictions)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v, want one with %q", err, want)
	}
}
