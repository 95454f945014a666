package forecast

import (
	"math"
	"path/filepath"
	"slices"
	"testing"
)

// A summary holds, one step and five steps ahead, the geometric mean of the
// series' errors over the last value's, and the median of their MAPEs.
type summary struct{ ratio, mape, lastMAPE [2]float64 }

func summarise(t *testing.T, names []trace, scores [][]Score) (s summary) {
	t.Helper()
	for i, steps := range scores {
		one, five := steps[0], steps[4]
		t.Logf("ratio %.3f %.3f  MAPE %6.2f %6.2f  %s", ratio(one), ratio(five), one.Forecast.MAPE, five.Forecast.MAPE, names[i].name)
	}
	for j, step := range []int{0, 4} {
		var logs float64
		var mapes, lastMAPEs []float64
		for _, steps := range scores {
			logs += math.Log(ratio(steps[step]))
			mapes, lastMAPEs = append(mapes, steps[step].Forecast.MAPE), append(lastMAPEs, steps[step].LastValue.MAPE)
		}
		slices.Sort(mapes)
		slices.Sort(lastMAPEs)
		s.ratio[j], s.mape[j], s.lastMAPE[j] = math.Exp(logs/float64(len(scores))), middle(mapes), middle(lastMAPEs)
	}
	t.Logf("%d series: ratio %.3f, MAPE %.2f, the last value's %.2f", len(scores), s.ratio, s.mape, s.lastMAPE)
	return s
}

// wantRatio backtests each series alone.
func wantRatio(t *testing.T, traces []trace, o BacktestOptions, limit float64) {
	t.Helper()
	var scores [][]Score
	for _, tr := range traces {
		scores = append(scores, mustBacktest(t, o, tr.values)[0])
	}
	if s := summarise(t, traces, scores); !(max(s.ratio[0], s.ratio[1]) <= limit) {
		t.Errorf("one and five steps ahead, the error is %.3f of the last value's; want at most %v", s.ratio, limit)
	}
}

func taxi(t *testing.T) []trace {
	t.Helper()
	return []trace{readTrace(t, filepath.Join(dataFolder(t), "rates", "nab", "nyc_taxi.csv"), "value")}
}

// The targets hold even for models that are left to go stale.
func TestAccuracyWithFewFits(t *testing.T) {
	traces := utilisation(t)
	t.Run("all history", func(t *testing.T) { wantRatio(t, traces, BacktestOptions{Fits: 1}, 0.8) })
	t.Run("200 points", func(t *testing.T) { wantRatio(t, traces, BacktestOptions{Fits: 4, History: 200}, 0.95) })
	t.Run("taxi", func(t *testing.T) { wantRatio(t, taxi(t), BacktestOptions{Fits: 1}, 0.6) })
}
