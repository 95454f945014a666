package models

import (
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// walk is the plain twin of Predict, for one row. It knows only what View documents.
func walk(v View, row []float64) float64 {
	sum, total := v.Base, 0.0
	var values []float64
	for _, t := range v.Trees {
		n := t.Nodes[0]
		for !n.Leaf {
			if goesLeft(n, v.Categorical[n.Column], row[n.Column]) {
				n = t.Nodes[n.Left]
			} else {
				n = t.Nodes[n.Right]
			}
		}
		sum, total, values = sum+n.Value, total+t.Weight, append(values, n.Value)
	}
	switch v.Combination {
	case Sum:
		return sum
	case Mean:
		return sum / total
	}
	least := inf
	for _, candidate := range values {
		weight := 0.0
		for i, value := range values {
			if value <= candidate {
				weight += v.Trees[i].Weight
			}
		}
		if weight >= total/2 {
			least = min(least, candidate)
		}
	}
	return least
}

func goesLeft(n Node, categorical bool, v float64) bool {
	if categorical {
		return slices.ContainsFunc(n.Categories, func(code int) bool { return float64(code) == v })
	}
	return v <= n.Threshold || math.IsNaN(v) && n.MissingLeft
}

// paths returns e, and copies of it that predict in each slower way.
func paths(e *Ensemble) map[string]*Ensemble {
	if e.sieve == nil {
		return map[string]*Ensemble{"walk": e}
	}
	walked, portable, s := *e, *e, *e.sieve
	walked.sieve, portable.sieve, s.avx2 = nil, &s, false
	all := map[string]*Ensemble{"walk": &walked, "portable": &portable}
	if e.sieve.avx2 {
		all["avx2"] = e
	}
	return all
}

func wantSameAsWalk(t rapid.TB, e *Ensemble, x Matrix) {
	t.Helper()
	v, want := e.View(), make([]float64, x.Rows())
	for r := range want {
		want[r] = walk(v, x.Values[r*x.Columns:])
	}
	for name, e := range paths(e) {
		for r, got := range predict(e, x) {
			if math.Float64bits(got) != math.Float64bits(want[r]) {
				t.Fatalf("row %d: %s predicted %v, but the view gives %v", r, name, got, want[r])
			}
		}
	}
}

func TestPredictEqualsAWalkOfTheView(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := drawTable(t, 500, 5, 400)
		e := mustTrain(t, d, drawLearner(t))

		x := Matrix{slices.Clone(d.X.Values), d.X.Columns}
		for range 3 {
			x.Values = append(x.Values, rapid.SliceOfN(rapid.Float64(), x.Columns, x.Columns).Draw(t, "row")...)
		}
		for _, v := range d.X.Values {
			x.Values = append(x.Values, v+0.5) // on the edges of bins
		}
		wantSameAsWalk(t, e, x)
	})
}

func TestSieveTakesUpTo254ThresholdsInAColumn(t *testing.T) {
	for leaves, wantSieve := range map[int]bool{8: true, 9: true, 64: true, 65: true, 126: true, 127: true, 255: true, 256: false} {
		var values []float64
		for i := range leaves {
			values = append(values, float64(i))
		}
		x := column(values...)
		e := mustTrain(t, Dataset{X: x, Y: values}, exactFit)
		if got := e.sieve != nil; got != wantSieve {
			t.Errorf("%d leaves: sieve is %t, want %t", leaves, got, wantSieve)
		}
		wantPredictions(t, e, x, values...)
		wantSameAsWalk(t, e, x)
	}
}

func TestPredictTakesTheWidestRows(t *testing.T) {
	d := Dataset{X: Matrix{make([]float64, 3*maxColumns), maxColumns}, Y: []float64{5, 6, 7}}
	for r, y := range d.Y {
		d.X.Values[(r+1)*maxColumns-1] = y
	}
	wantPredictions(t, mustTrain(t, d, exactFit), d.X, d.Y...)
}

func TestPredictIsConcurrentAndDoesNotAllocate(t *testing.T) {
	d := costTable(1, 1000, 10)
	for _, o := range []Options{{Trees: 10}, {Trees: 10, Kind: ExtraTrees}, {Trees: 10, Kind: AdaBoost}} {
		e := mustTrain(t, d, o)
		want := predict(e, d.X)
		if n := testing.AllocsPerRun(5, func() { e.Predict(want, d.X) }); n != 0 {
			t.Errorf("%s: %v allocations", e.Kind(), n)
		}
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				if !slices.Equal(predict(e, d.X), want) {
					t.Errorf("%s: concurrent predictions differ", e.Kind())
				}
			})
		}
		wg.Wait()
	}
}

func TestPredictChecksShapes(t *testing.T) {
	e := mustTrain(t, costTable(1, 100, 3), Options{Trees: 1})
	e.Predict(nil, Matrix{})
	for name, x := range map[string]Matrix{
		"too narrow":    {make([]float64, 6), 3},
		"ragged":        {make([]float64, 7), 6},
		"too many rows": {make([]float64, 18), 6},
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if message, _ := recover().(string); !strings.Contains(message, "the model has 6 columns") {
					t.Errorf("the panic says %q", message)
				}
			}()
			e.Predict(make([]float64, 2, 10), x)
		})
	}
}
