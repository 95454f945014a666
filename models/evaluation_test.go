package models

import (
	"encoding/json"
	"math"
	"os"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// `make -C peers generate` writes the file.
func TestMetricsEqualScikitLearns(t *testing.T) {
	data, err := os.ReadFile("testdata/metrics.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Targets, Predictions []float64
		Metrics              map[string]float64
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, c := range cases {
		m := reflect.ValueOf(mustScore(t, c.Targets, c.Predictions))
		for name, want := range c.Metrics {
			if got := m.FieldByName(name).Float(); !(math.Abs(got-want) < 1e-9) {
				t.Errorf("%d rows: %s is %v, want %v", len(c.Targets), name, got, want)
			}
		}
	}
}

func TestMetricsOfAwkwardTargets(t *testing.T) {
	if m := mustScore(t, []float64{0, 4, 0}, []float64{9, 5, 0}); m.Accuracy != 75 || m.ZeroTargets != 2 || m.Rows != 3 {
		t.Errorf("some zeros: %+v", m)
	}
	m := mustScore(t, []float64{0, 0}, []float64{1, 3})
	if !math.IsNaN(m.Accuracy) || !math.IsNaN(m.R2) || !math.IsNaN(m.ExplainedVariance) || m.MAE != 2 {
		t.Errorf("all zeros: %+v", m)
	}
	for _, size := range []float64{1e-200, 1e200} {
		if m := mustScore(t, []float64{-size, size}, []float64{0, 0}); m.RMSE != size || m.R2 != 0 {
			t.Errorf("targets of %v: %+v", size, m)
		}
	}
	for want, c := range map[string][2][]float64{
		"no rows":                  {},
		"1 predictions for 2":      {{1, 2}, {1}},
		"row 1: the target is NaN": {{1, nan}, {1, 2}},
		"the prediction +Inf":      {{1}, {inf}},
	} {
		_, err := Score(c[0], c[1])
		wantError(t, err, want)
	}
}

func TestKFoldTestsEachRowOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		k := rapid.IntRange(2, 10).Draw(t, "k")
		rows := rapid.IntRange(k, 100).Draw(t, "rows")
		folds, err := KFold(rows, k, rapid.Uint64().Draw(t, "seed"))
		if err != nil || len(folds) != k {
			t.Fatalf("%d folds: %v", len(folds), err)
		}
		tested := make([]int, rows)
		for _, f := range folds {
			if err := f.check(rows); err != nil || len(f.Train)+len(f.Test) != rows || len(f.Test) < rows/k || len(f.Test) > rows/k+1 {
				t.Fatalf("%v: %v", f, err)
			}
			for _, r := range f.Test {
				tested[r]++
			}
		}
		if slices.Min(tested) != 1 || slices.Max(tested) != 1 {
			t.Fatalf("times tested: %v", tested)
		}
	})
}

func TestTimeOrderedFoldsNeverSeeTheFuture(t *testing.T) {
	folds, err := TimeOrdered(7, 2)
	if want := []Fold{{[]int{0, 1, 2}, []int{3, 4}}, {[]int{0, 1, 2, 3, 4}, []int{5, 6}}}; err != nil || !reflect.DeepEqual(folds, want) {
		t.Fatalf("folds are %v: %v", folds, err)
	}
	// Trees predict the last level that they saw, so each fold misses by 1 and 2.
	rising := []float64{1, 2, 3, 4, 5, 6, 7}
	m, err := Validate(t.Context(), Dataset{X: column(rising...), Y: rising}, Options{Kind: ExtraTrees}, folds)
	if err != nil || m.Rows != 4 || m.MAE != 1.5 {
		t.Errorf("%+v: %v", m, err)
	}
}

func TestBadFoldsAreRefused(t *testing.T) {
	_, err := KFold(10, 1, 0)
	wantError(t, err, "folds is 1; give 2 to 100")
	_, err = KFold(1000, 101, 0)
	wantError(t, err, "folds is 101")
	_, err = TimeOrdered(3, 3)
	wantError(t, err, "3 rows are too few for 3 folds")
	for want, folds := range map[string][]Fold{
		"no folds":                 nil,
		"fold 0: it needs rows":    {{Train: []int{0}}},
		"has no row 5":             {{[]int{0}, []int{5}}},
		"row 1 is both trained on": {{[]int{0, 1}, []int{1}}},
	} {
		_, err = Validate(t.Context(), twoOfThree(1, 5), Options{}, folds)
		wantError(t, err, want)
	}
}

func TestImportancesFollowTheFormula(t *testing.T) {
	train, test := twoOfThree(1, 1000), twoOfThree(2, 1000)
	for _, kind := range []Kind{GBT, ExtraTrees, Bagging, AdaBoost} {
		e := mustTrain(t, train, Options{Kind: kind})
		rises, err := e.PermutationImportance(t.Context(), test, 1)
		if err != nil {
			t.Fatal(err)
		}
		// The terms' variances are as 1 to 9. Two uniform numbers differ by √(1/6) in RMS.
		for column, weight := range []float64{1, 3, 0} {
			if got, want := e.ImpurityImportance()[column], weight*weight/10; !(math.Abs(got-want) < 0.03) {
				t.Errorf("%s: column %d has an impurity importance of %v, want %v", kind, column, got, want)
			}
			if got, want := rises[column], weight/math.Sqrt(6); !(math.Abs(got-want) < 0.1) {
				t.Errorf("%s: shuffling column %d costs %v, want %v", kind, column, got, want)
			}
		}
	}
	if !reflect.DeepEqual(test, twoOfThree(2, 1000)) {
		t.Error("the table was changed")
	}
	_, err := mustTrain(t, train, Options{}).PermutationImportance(t.Context(), costTable(1, 9, 2), 1)
	wantError(t, err, "the table has 6 columns, and the model 3")
}
