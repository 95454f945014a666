package steady

import (
	"math"
	"math/rand/v2"
	"testing"
)

// firstSteady returns the index at which the series is first called steady, or -1.
func firstSteady(o Options, n int, series func(t float64) float64) int {
	d := New(o)
	for i := range n {
		if d.Add(series(float64(i))) {
			return i
		}
	}
	return -1
}

// As in the paper's Fig. 1, the deviation falls from hundreds to about 20 in 40 s.
func TestVolatilityDeclinesAndSettles(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 1))
		at := firstSteady(Options{}, 300, func(t float64) float64 {
			return 300 + 1500*math.Exp(-t/10) + 20*random.NormFloat64()
		})
		if at < 35 || at > 150 {
			t.Errorf("seed %d: steady at %d s", seed, at)
		}
	}
}

func TestDecliningVolatilityAtAConstantLevelIsNotSteady(t *testing.T) {
	swinging := func(t float64) float64 { return 1000 + 900*math.Exp(-t/15)*math.Sin(t*math.Pi/4) }
	if at := firstSteady(Options{}, 300, swinging); at < 35 {
		t.Errorf("steady at %d", at)
	}
}

func TestTheTopOfAHumpIsNotSteady(t *testing.T) {
	hump := func(t float64) float64 { return 100 + 400*math.Exp(-(t-30)*(t-30)/200) }
	if at := firstSteady(Options{}, 300, hump); at < 60 {
		t.Errorf("steady at %d, and the hump lasts from 0 to 60", at)
	}
}

func TestAnEvenClimbIsNotSteady(t *testing.T) {
	if at := firstSteady(Options{}, 200, func(t float64) float64 { return 10 + 5*t }); at >= 0 {
		t.Errorf("steady at %d", at)
	}
}

func TestAConstantIsSteadyAtTheEarliestWhateverItsUnit(t *testing.T) {
	for _, level := range []float64{0, 1e-9, -3, 1e12} {
		if at := firstSteady(Options{Window: 4, Hold: 3}, 50, func(float64) float64 { return level }); at != 9 {
			t.Errorf("%g is steady at %d", level, at)
		}
	}
}

func TestAStepOrAResetEndsTheSteadyState(t *testing.T) {
	d := New(Options{})
	settle := func(x float64) (n int) {
		for !d.Add(x) && n < 100 {
			n++
		}
		return n
	}
	settle(100)
	if !d.Add(math.NaN()) || !d.Add(math.Inf(1)) {
		t.Error("an unknown value ended it")
	}
	if n := settle(200); n < 16 || n == 100 {
		t.Errorf("steady %d values after a step", n)
	}
	if len(d.values) > 16 || len(d.deviations) > 32 {
		t.Errorf("keeps %d values and %d deviations", len(d.values), len(d.deviations))
	}
	d.Reset()
	if n := settle(200); n != 22 {
		t.Errorf("steady %d values after a reset", n)
	}
}

func TestAdjustedR2DoesNotAlwaysPickTheHighestDegree(t *testing.T) {
	chosen := map[int]int{}
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 2))
		y := make([]float64, 32)
		for i := range y {
			y[i] = float64(i*i) + 20*random.NormFloat64()
		}
		chosen[bestFit(y).degree]++
	}
	if chosen[2] < 40 || chosen[5] > 30 {
		t.Errorf("degrees chosen for a noisy parabola: %v", chosen)
	}
}

func TestTheSlopeIsThePolynomialsDerivative(t *testing.T) {
	y := make([]float64, 201)
	for i := range y {
		y[i] = math.Pow(float64(i-100), 5)
	}
	if f, want := bestFit(y), (y[200]-y[190])/10; f.degree != 5 || math.Abs(f.slope(10)/want-1) > 0.03 {
		t.Errorf("got %+v, and want degree 5 with a slope of %g", f, want)
	}
}
