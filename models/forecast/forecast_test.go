package forecast

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var nan = math.NaN()

// generate returns f at each of n steps, plus normal noise.
func generate(n int, noise float64, f func(t float64) float64) []float64 {
	rng, values := rand.New(rand.NewPCG(uint64(n), 1)), make([]float64, n)
	for t := range values {
		values[t] = f(float64(t)) + noise*rng.NormFloat64()
	}
	return values
}

// daily has a wave and a sudden burst in every 288 steps.
func daily(t float64) float64 {
	if math.Mod(t, 288) >= 100 && math.Mod(t, 288) < 130 {
		return 900
	}
	return 500 + 200*math.Sin(2*math.Pi*t/288)
}

func mustFit(t rapid.TB, o Options, history ...[]float64) *Model {
	t.Helper()
	m, err := Fit(context.Background(), o, history...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func mustBacktest(t *testing.T, o BacktestOptions, history ...[]float64) [][]Score {
	t.Helper()
	scores, err := Backtest(t.Context(), o, history...)
	if err != nil {
		t.Fatal(err)
	}
	return scores
}

func ratio(s Score) float64 { return s.Forecast.MAE / s.LastValue.MAE }

func wantNear(t *testing.T, got []float64, tolerance float64, want func(i int) float64) {
	t.Helper()
	for i, v := range got {
		if !(math.Abs(v-want(i)) <= tolerance) {
			t.Errorf("at %d: got %v, want %v ± %v", i, v, want(i), tolerance)
		}
	}
}

func TestLittleHistoryGivesTheLastValue(t *testing.T) {
	for _, n := range []int{0, 1, MinHistory - 1} {
		m := mustFit(t, Options{}, generate(n, 1, daily))
		got := m.Predict([]float64{3, 7, nan, math.Inf(1)})[0]
		if m.Learned() || !slices.Equal(got, []float64{7, 7, 7, 7, 7}) {
			t.Errorf("from %d values: got %v, and Learned is %v", n, got, m.Learned())
		}
	}
	for _, horizon := range []int{1, 5, MaxHorizon} {
		m := mustFit(t, Options{Horizon: horizon}, generate(MinHistory, 1, daily))
		if !m.Learned() {
			t.Errorf("at horizon %d, MinHistory values are not learned from", horizon)
		}
		if got := m.Predict([]float64{nan})[0][0]; !math.IsNaN(got) {
			t.Errorf("from no value: got %v, want NaN", got)
		}
	}
}

func TestAConstantStaysConstant(t *testing.T) {
	for _, level := range []float64{0, 0.3, -5e9} {
		history := slices.Repeat([]float64{level}, 300)
		wantNear(t, mustFit(t, Options{}, history).Predict(history)[0], 0, func(int) float64 { return level })
	}
}

func TestARampIsFollowedBeyondAllThatWasSeen(t *testing.T) {
	ramp := generate(1000, 0.1, func(t float64) float64 { return 2 * t })
	got := mustFit(t, Options{}, ramp[:100]).Predict(ramp)[0]
	wantNear(t, got, 1, func(i int) float64 { return float64(2 * (1000 + i)) })
}

func TestARampAfterASteadySpellIsLearned(t *testing.T) {
	load := generate(140, 0.002, func(t float64) float64 { return 0.3 + 0.01*max(0, t-110) })
	got := mustFit(t, Options{}, load).Predict(load)[0]
	wantNear(t, got[4:], 0.02, func(int) float64 { return 0.64 })
}

func TestAShortCycleIsLearnedFromAHundredPoints(t *testing.T) {
	cycle := slices.Repeat([]float64{10, 20, 30, 40}, 25)
	wantNear(t, mustFit(t, Options{}, cycle).Predict(cycle)[0], 2, func(i int) float64 { return cycle[i] })
}

func TestADailyBurstIsSeenComing(t *testing.T) {
	rates := generate(8*288+98, 10, daily)
	got := mustFit(t, Options{}, rates[:6*288]).Predict(rates)[0]
	wantNear(t, got, 50, func(i int) float64 { return daily(float64(len(rates) + i)) })
}

func TestALongHorizonKeepsTheCycle(t *testing.T) {
	rates := generate(8*288, 10, daily)
	got := mustFit(t, Options{Horizon: MaxHorizon}, rates).Predict(rates)[0]
	wantNear(t, got, 60, func(i int) float64 { return daily(float64(len(rates) + i)) })
}

func TestGapsAreNotZeros(t *testing.T) {
	rates, rng := generate(6*288+98, 10, daily), rand.New(rand.NewPCG(1, 2))
	for t := range rates {
		if rng.IntN(5) == 0 || t >= len(rates)-3 {
			rates[t] = nan
		}
	}
	got := mustFit(t, Options{}, rates).Predict(rates)[0]
	wantNear(t, got, 70, func(i int) float64 { return daily(float64(len(rates) + i)) })
}

// Nothing can beat the last value on a random walk, except by seeing the future.
func TestARandomWalkIsNeitherBeatenNorMuchWorse(t *testing.T) {
	walk := generate(3000, 1, func(float64) float64 { return 0 })
	for t := 1; t < len(walk); t++ {
		walk[t] += walk[t-1]
	}
	for step, s := range mustBacktest(t, BacktestOptions{Fits: 2}, walk)[0] {
		if r := ratio(s); r < 0.98 || r > 1.05 {
			t.Errorf("step %d: the error is %.3f of the last value's", step+1, r)
		}
	}
}

func TestCPUForetellsMemory(t *testing.T) {
	cpu, memory := generate(1200, 0.01, func(float64) float64 { return 0 }), make([]float64, 1200)
	for t := 1; t < len(cpu); t++ {
		cpu[t], memory[t] = cpu[t]+cpu[t-1], cpu[t-1]
	}
	o := BacktestOptions{Options: Options{Horizon: 1}, Fits: 1}
	if alone, paired := ratio(mustBacktest(t, o, memory)[0][0]), ratio(mustBacktest(t, o, cpu, memory)[1][0]); alone < 0.9 || paired > 0.5 {
		t.Errorf("memory's error is %.2f of the last value's alone, and %.2f beside the CPU that it follows", alone, paired)
	}
}

func TestTheSeedDecidesTheModel(t *testing.T) {
	history := generate(400, 10, daily)
	with := func(seed uint64) [][]float64 { return mustFit(t, Options{Seed: seed}, history).Predict(history) }
	if first := with(1); !reflect.DeepEqual(first, with(1)) || reflect.DeepEqual(first, with(2)) {
		t.Error("equal seeds must give equal forecasts, and others not")
	}
}

func TestForecastsAreFinite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		odd := rapid.SampledFrom([]float64{nan, math.Inf(1), 0, 1, 5e-324, 1e100, -1e100, math.MaxFloat64})
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		draw := func(n int) []float64 {
			values, pool := make([]float64, n), append(rapid.SliceOfN(odd, 0, 3).Draw(t, "pool"), rng.Float64())
			for i := range values {
				values[i] = pool[rng.IntN(len(pool))]
			}
			return append(values, 1)
		}
		n, m := rapid.IntRange(50, 150).Draw(t, "history"), rapid.IntRange(0, 150).Draw(t, "recent")
		model := mustFit(t, Options{Horizon: rapid.IntRange(1, 200).Draw(t, "horizon")}, draw(n), draw(n))
		for _, v := range slices.Concat(model.Predict(draw(m), draw(m))...) {
			if math.IsNaN(v) || math.IsInf(v, 0) {
				t.Fatalf("forecast %v", v)
			}
		}
	})
}

func TestFitRefuses(t *testing.T) {
	s := generate(100, 1, daily)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Fit(ended, Options{}, s); !errors.Is(err, context.Canceled) {
		t.Errorf("with an ended context: got %v", err)
	}
	for want, c := range map[string]struct {
		Options
		history [][]float64
	}{
		"horizon is 1001": {Options{Horizon: MaxHorizon + 1}, [][]float64{s}},
		"decay is NaN":    {Options{Decay: nan}, [][]float64{s}},
		"are 0 series":    {},
		"and memory 99":   {history: [][]float64{s, s[1:]}},
	} {
		if _, err := Fit(t.Context(), c.Options, c.history...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBacktestByHand(t *testing.T) {
	// From 2, 4 and 4 the last value misses 4 by 2, skips the gap, and misses 0 by 4.
	got := mustBacktest(t, BacktestOptions{Options: Options{Horizon: 2}}, []float64{9, 9, 2, 4, nan, 0})[0]
	if want := (Errors{MAE: 3, MAPE: 50}); got[0] != (Score{2, want, want}) || got[1].Points != 1 || got[1].LastValue.MAE != 4 {
		t.Errorf("got %+v", got)
	}
}

func BenchmarkForecast(b *testing.B) {
	for _, n := range []int{200, 1000, MaxHistory} {
		history := generate(n, 10, daily)
		b.Run(fmt.Sprint("fit/", n), func(b *testing.B) {
			for b.Loop() {
				mustFit(b, Options{}, history)
			}
		})
		b.Run(fmt.Sprint("predict/", n), func(b *testing.B) {
			m := mustFit(b, Options{}, history)
			for b.Loop() {
				m.Predict(history)
			}
		})
	}
}
