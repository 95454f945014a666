package foreign

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/phost-project/phost/models"
)

func TestExportedModelsPredictTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	columns := []Column{{Name: "x"}, {Name: "k", Categorical: true}, {Name: "gaps"}}
	for i := range 70 {
		columns[1].Labels = append(columns[1].Labels, fmt.Sprint("k", i))
	}
	table := func(categories int) (d models.Dataset) {
		d.X.Columns, d.Categorical = 3, []bool{false, true, false}
		for range 1500 {
			row := []float64{random.NormFloat64(), float64(random.IntN(categories)), random.Float64()}
			y := row[0] + math.Mod(row[1], 3) + row[2]
			if gap := random.IntN(10); gap == 1 || gap == 2 {
				row[gap], y = math.NaN(), y+3*float64(gap)-5
			}
			d.X.Values, d.Y = append(d.X.Values, row...), append(d.Y, y)
		}
		return d
	}
	train, test := table(70), table(75)
	for _, o := range []models.Options{{}, {MinLeafRows: 5000}, {Kind: models.ExtraTrees, Trees: 5}, {Kind: models.Bagging, Trees: 5}, {Kind: models.AdaBoost, Trees: 2}} {
		ours, err := models.Train(t.Context(), train, o)
		if err != nil {
			t.Fatal(err)
		}
		text, err := LightGBMText(ours.View(), columns)
		if o.Kind == models.AdaBoost {
			wantError(t, err, "AdaBoost")
			continue
		}
		theirs, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(theirs.Info().Columns, columns) {
			t.Errorf("the columns came back as %v", theirs.Info().Columns)
		}
		want, got := make([]float64, len(test.Y)), make([]float64, len(test.Y))
		ours.Predict(want, test.X)
		theirs.Predict(got, test.X)
		for i := range want {
			if agrees := math.Abs(got[i]-want[i]) < 1e-12; !agrees {
				t.Fatalf("%+v: row %d gives %v, and %v before export", o, i, got[i], want[i])
			}
		}
	}
}

func TestLabelsAreExportedAsPandasReadsThem(t *testing.T) {
	for want, labels := range map[string][]string{
		"json.Number": {"8", "1.5"}, "bool": {"FALSE", "True"}, "string": {"8", "x"},
	} {
		if got := fmt.Sprintf("%T", pandasValues(labels)[0]); got != want {
			t.Errorf("%q are exported as %s, want %s", labels, got, want)
		}
	}
	if got := pandasValues([]string{"1.1", "1.10"}); got[0] != "1.1" {
		t.Errorf("labels that are equal as numbers became %#v", got)
	}
}
