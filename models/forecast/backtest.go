package forecast

import (
	"cmp"
	"context"
	"fmt"
	"math"
)

// maxOrigins bounds a backtest's time, as does maxForecasts at long horizons.
const (
	maxOrigins   = 20_000
	maxForecasts = 500_000
)

// BacktestOptions tune [Backtest]. A zero field means its default.
type BacktestOptions struct {
	Options
	// Fits is how many times the model is fitted, at even intervals. The default is 12.
	Fits int
	// History is the most steps that a fit or a forecast sees. The default is [MaxHistory].
	History int
}

// A Score holds the errors of forecasts so many steps ahead, and those of the
// last value on the same points.
type Score struct {
	Points              int
	Forecast, LastValue Errors
}

// Errors are means, which are NaN if there was nothing to average.
type Errors struct {
	// MAE is the mean absolute error.
	MAE float64
	// MAPE is the mean absolute percentage error, over the values that are not 0.
	MAPE float64
}

// Backtest forecasts from each point of the history's second half, knowing only
// what came before, and returns a score for each series and step. Of a long
// history it takes the last 20,000 points, or 500,000 divided by the horizon.
func Backtest(ctx context.Context, o BacktestOptions, history ...[]float64) ([][]Score, error) {
	o.Options = o.withDefaults()
	if err := cmp.Or(o.check(), checkShape(history)); err != nil {
		return nil, err
	}
	if o.Fits < 0 || o.History < 0 {
		return nil, fmt.Errorf("the backtest has %d fits on %d steps; give numbers that are not negative", o.Fits, o.History)
	}
	fits, reach, n := cmp.Or(o.Fits, 12), cmp.Or(o.History, MaxHistory), len(history[0])
	origins := min(n/2, maxOrigins, maxForecasts/o.Horizon)
	tallies := make([]tally, len(history)*o.Horizon)
	past := make([][]float64, len(history))
	var model *Model
	for end := n - origins; end < n; end++ {
		for i, s := range history {
			past[i] = s[max(0, end-reach):end]
		}
		err := ctx.Err()
		if (end-n+origins)%((origins-1)/fits+1) == 0 {
			model, err = Fit(ctx, o.Options, past...)
		}
		if err != nil {
			return nil, err
		}
		for i, forecast := range model.Predict(past...) {
			seen := series(latest(past)[i])
			last := seen.at(seen.lastKnown())
			for step, value := range forecast {
				tallies[i*o.Horizon+step].add(series(history[i]).at(end+step), value, last)
			}
		}
	}
	scores := make([][]Score, len(history))
	for i, t := range tallies {
		scores[i/o.Horizon] = append(scores[i/o.Horizon], Score{t.points, t.means(t.forecast), t.means(t.last)})
	}
	return scores, nil
}

// A tally holds sums of errors.
type tally struct {
	points, nonZero int
	forecast, last  Errors
}

func (t *tally) add(actual, forecast, last float64) {
	if math.IsNaN(actual) || math.IsNaN(last) {
		return
	}
	t.points++
	t.forecast.MAE += math.Abs(forecast - actual)
	t.last.MAE += math.Abs(last - actual)
	if actual != 0 {
		t.nonZero++
		t.forecast.MAPE += 100 * math.Abs(forecast/actual-1)
		t.last.MAPE += 100 * math.Abs(last/actual-1)
	}
}

func (t *tally) means(sums Errors) Errors {
	return Errors{sums.MAE / float64(t.points), sums.MAPE / float64(t.nonZero)}
}
