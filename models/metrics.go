package models

import (
	"errors"
	"fmt"
	"math"
)

// Metrics tell how near predictions came to their targets. One that is not
// defined for those targets is NaN.
type Metrics struct {
	Rows int
	// ExplainedVariance is 1 - variance(errors) / variance(targets), and R2 is
	// 1 - MSE / variance(targets). Both are NaN if all targets are equal.
	ExplainedVariance, R2 float64
	// MAE, MSE and RMSE are the mean absolute error, the mean squared error and
	// its root. MedianError is the median absolute error.
	MAE, MSE, RMSE, MedianError float64
	// Accuracy is 100 × (1 - the mean of |error / target|), and may be negative.
	// It leaves out the ZeroTargets rows whose target is zero, and is NaN if
	// that is all of them.
	Accuracy    float64
	ZeroTargets int
}

// Score compares predictions with their targets. All must be finite.
func Score(targets, predictions []float64) (Metrics, error) {
	if len(targets) != len(predictions) {
		return Metrics{}, fmt.Errorf("%d predictions for %d targets; give one for each", len(predictions), len(targets))
	}
	if len(targets) == 0 {
		return Metrics{}, errors.New("no rows to score")
	}
	m := Metrics{Rows: len(targets), ExplainedVariance: math.NaN(), R2: math.NaN(), Accuracy: math.NaN()}
	errs, shares := make([]float64, len(targets)), 0.0
	for i, y := range targets {
		if errs[i] = predictions[i] - y; math.IsNaN(errs[i]) || math.IsInf(errs[i], 0) {
			return Metrics{}, fmt.Errorf("row %d: the target is %v and the prediction %v; give finite numbers", i, y, predictions[i])
		}
		if y == 0 {
			m.ZeroTargets++
		} else {
			shares += math.Abs(errs[i] / y)
		}
	}
	if m.ZeroTargets < m.Rows {
		m.Accuracy = 100 * (1 - shares/float64(m.Rows-m.ZeroTargets))
	}
	m.RMSE = deviation(errs, 0)
	m.MSE = m.RMSE * m.RMSE
	if spread := deviation(targets, mean(targets)); spread > 0 {
		scatter, miss := deviation(errs, mean(errs))/spread, m.RMSE/spread
		m.ExplainedVariance, m.R2 = 1-scatter*scatter, 1-miss*miss
	}
	for i, e := range errs {
		errs[i] = math.Abs(e)
	}
	m.MAE = mean(errs)
	m.MedianError = median(errs)
	return m, nil
}

// deviation returns the root of the mean squared distance of values from a center.
func deviation(values []float64, center float64) float64 {
	// Squaring shares of the largest distance neither overflows nor underflows.
	largest, sum := math.SmallestNonzeroFloat64, 0.0
	for _, v := range values {
		largest = max(largest, math.Abs(v-center))
	}
	for _, v := range values {
		share := (v - center) / largest
		sum += float64(share * share)
	}
	return largest * math.Sqrt(sum/float64(len(values)))
}
