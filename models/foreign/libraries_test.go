package foreign

import (
	"encoding/base64"
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/phost-project/phost/models"
)

// The files in testdata come from ../peers/foreign_models.py.
func TestPredictsWhatTheLibrariesDid(t *testing.T) { checkCases(t, "testdata") }

type expectation struct {
	Predictions []float64
	Refusal     string
}

func casesIn(t testing.TB, dir string) (cases map[string]expectation) {
	if err := json.Unmarshal(read(t, dir, "cases.json"), &cases); err != nil || len(cases) == 0 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	return cases
}

func checkCases(t *testing.T, dir string) {
	rows, err := csv.NewReader(strings.NewReader(string(read(t, dir, "rows.csv")))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range casesIn(t, dir) {
		t.Run(name, func(t *testing.T) {
			m, err := Parse(read(t, dir, name))
			if want.Refusal != "" {
				wantError(t, err, want.Refusal)
				return
			} else if err != nil {
				t.Fatal(err)
			}
			got := make([]float64, len(rows)-1)
			m.Predict(got, matrixFor(t, m.Info(), rows))
			// XGBoost adds up its trees in float32.
			tolerance := map[string]float64{lightGBM: 1e-12, xgBoost: 5e-6}[m.Info().Library]
			for i, x := range got {
				if agrees := math.Abs(x-want.Predictions[i]) <= tolerance*max(1, math.Abs(x)); !agrees {
					t.Fatalf("row %q gives %v, and %v in %s", rows[i+1], x, want.Predictions[i], m.Info().Library)
				}
			}
		})
	}
}

func matrixFor(t *testing.T, info Info, rows [][]string) models.Matrix {
	x := models.Matrix{Columns: len(info.Columns)}
	for _, row := range rows[1:] {
		for at, c := range info.Columns {
			if !info.Unnamed {
				at = slices.Index(rows[0], strings.ReplaceAll(c.Name, "_", " "))
			}
			value, err := strconv.ParseFloat(row[at], 64)
			if code := slices.Index(c.Labels, row[at]); code >= 0 {
				value = float64(code)
			} else if row[at] == "" {
				value = math.NaN()
			} else if err != nil || c.Labels != nil {
				t.Fatalf("%s has no label %q", c.Name, row[at])
			}
			x.Values = append(x.Values, value)
		}
	}
	return x
}

func read(t testing.TB, dir, name string) []byte {
	content, err := os.ReadFile(filepath.Join(dir, name))
	if err == nil && strings.HasSuffix(name, ".base64") {
		content, err = base64.StdEncoding.AppendDecode(nil, content)
	}
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, want one with %q", err, words)
	}
}
