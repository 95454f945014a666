package compare

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Confidence is that of every interval.
const Confidence = 0.95

// An Estimate is a mean over seeds, with Student's interval if there are two or more.
type Estimate struct {
	Seeds int      `json:"seeds"`
	Mean  float64  `json:"mean"`
	Low   *float64 `json:"low,omitempty"`
	High  *float64 `json:"high,omitempty"`
}

// estimate returns nil if there are no values.
func estimate(values []float64) *Estimate {
	if len(values) == 0 {
		return nil
	}
	mean, deviation := stat.MeanStdDev(values, nil)
	e := &Estimate{Seeds: len(values), Mean: mean}
	if n := float64(len(values)); n > 1 {
		t := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile((1 + Confidence) / 2)
		margin := t * stat.StdErr(deviation, n)
		e.Low, e.High = new(mean-margin), new(mean+margin)
	}
	return e
}

// A Figure is one contender's result on one metric.
type Figure struct {
	Estimate
	// Difference is from the first contender, paired by seed. Relative is that over the
	// first's mean on those seeds, unless that is zero. The first has neither.
	Difference *Estimate `json:"difference,omitempty"`
	Relative   *Estimate `json:"relative,omitempty"`
}

// Figures takes a metric's values by contender and seed, with NaN where there is none.
// A contender with no value at all gets nil.
func Figures(values [][]float64) []*Figure {
	figures := make([]*Figure, len(values))
	for i, own := range values {
		var known, differences, firsts []float64
		for seed, value := range own {
			if math.IsNaN(value) {
				continue
			}
			known = append(known, value)
			if first := values[0][seed]; i > 0 && !math.IsNaN(first) {
				differences, firsts = append(differences, value-first), append(firsts, first)
			}
		}
		if len(known) == 0 {
			continue
		}
		figures[i] = &Figure{Estimate: *estimate(known), Difference: estimate(differences)}
		if base := estimate(firsts); base != nil && base.Mean != 0 {
			for j := range differences {
				differences[j] /= math.Abs(base.Mean)
			}
			figures[i].Relative = estimate(differences)
		}
	}
	return figures
}
