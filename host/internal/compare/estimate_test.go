package compare

import (
	"math"
	"math/rand/v2"
	"testing"
)

// Student's own data: the extra hours that ten patients slept on each of two drugs.
var sleep = [][]float64{
	{0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0},
	{1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4},
}

func expect(t *testing.T, what string, e *Estimate, want [3]float64) {
	t.Helper()
	for i, got := range []float64{e.Mean, *e.Low, *e.High} {
		if !(math.Abs(got-want[i]) < 1e-9) {
			t.Errorf("%s is %v, from %v to %v; want %v", what, e.Mean, *e.Low, *e.High, want)
			return
		}
	}
}

// The intervals are from SciPy 1.17.1's ttest_1samp and ttest_rel.
func TestIntervalsAreSciPys(t *testing.T) {
	for n, want := range map[int]struct{ mean, difference [3]float64 }{
		2:  {[3]float64{1.35, -5.6384126048960805, 8.338412604896082}, [3]float64{1.8, -5.823722841704818, 9.42372284170482}},
		3:  {[3]float64{3.8 / 3, -0.145873830193743, 2.6792071635270767}, [3]float64{4.9 / 3, -0.020687064298894775, 3.287353730965562}},
		10: {[3]float64{2.33, 0.8976775393767051, 3.7623224606232943}, [3]float64{1.58, 0.7001142367230175, 2.459885763276983}},
	} {
		figures := Figures([][]float64{sleep[0][:n], sleep[1][:n]})
		expect(t, "the mean", &figures[1].Estimate, want.mean)
		expect(t, "the difference", figures[1].Difference, want.difference)
		base, d := math.Abs(figures[0].Mean), want.difference
		expect(t, "the relative difference", figures[1].Relative, [3]float64{d[0] / base, d[1] / base, d[2] / base})
		if figures[0].Difference != nil || figures[0].Relative != nil {
			t.Error("the first differs from itself")
		}
	}
}

func TestIntervalsHoldTheTruthAsOftenAsTheyClaim(t *testing.T) {
	const trials, gap = 4000, 0.5
	rng, held := rand.New(rand.NewPCG(1, 2)), 0.0
	for range trials {
		values := [][]float64{nil, nil}
		for range 3 {
			input := 100 * rng.NormFloat64() // which pairing takes out
			values[0], values[1] = append(values[0], input+rng.NormFloat64()), append(values[1], input+gap+rng.NormFloat64())
		}
		if d := Figures(values)[1].Difference; *d.Low <= gap && gap <= *d.High {
			held++
		}
	}
	if share := held / trials; math.Abs(share-Confidence) > 0.012 {
		t.Errorf("%.3f of the intervals hold the true difference", share)
	}
}

func TestOnlySeedsThatBothHaveArePaired(t *testing.T) {
	none := math.NaN()
	figures := Figures([][]float64{{10, 20, none}, {none, 25, 1000}, {none, none, none}, {none, none, 7}})
	if f := figures[1]; f.Seeds != 2 || *f.Difference != (Estimate{Seeds: 1, Mean: 5}) || f.Relative.Mean != 0.25 {
		t.Errorf("got %+v, with the difference %+v", f, f.Difference)
	}
	if figures[2] != nil || *figures[3] != (Figure{Estimate: Estimate{Seeds: 1, Mean: 7}}) {
		t.Errorf("got %+v and %+v", figures[2], figures[3])
	}
	if f := Figures([][]float64{{0, 0}, {1, 2}})[1]; f.Difference == nil || f.Relative != nil {
		t.Errorf("against zero, got %+v", f)
	}
}
