package forecast

import (
	"math"
	"slices"
)

const (
	// shortCycle is the longest period of the first of a series' two cycles.
	shortCycle = 64
	// cyclesBack is the most earlier cycles that a forecast draws on.
	cyclesBack = 10
	// chance, divided by a series' length, is more of its changes than the best
	// of many periods would explain by luck. Changes that overlap are luckier.
	chance = 25
)

// findCycles returns the short and the long period, in steps, at which the
// series' changes repeat best, or 0 for one that does not stand out. The
// long one is judged by changes over several steps, where noise hides less.
func findCycles(s series, horizon int) [2]int {
	span := min(max(horizon, 5), shortCycle/2)
	return [2]int{
		bestPeriod(changes(s, 1), 2, shortCycle, chance),
		bestPeriod(changes(s, span), shortCycle+1, len(s), chance*float64(1+span)/2),
	}
}

// changes returns the changes over span steps, less their median, and clipped so
// that a few spikes choose no period. An unknown one adds nothing to a product.
func changes(s series, span int) []float64 {
	all := make([]float64, max(0, len(s)-span))
	for t := range all {
		all[t] = s.at(t+span) - s.at(t)
	}
	known := slices.DeleteFunc(slices.Clone(all), math.IsNaN)
	if len(known) == 0 {
		return nil
	}
	slices.Sort(known)
	low, usual, high := known[len(known)/100], middle(known), known[len(known)-1-len(known)/100]
	if low == high {
		low, high = known[0], known[len(known)-1]
	}
	for t, change := range all {
		all[t] = 0
		if !math.IsNaN(change) {
			all[t] = min(max(change, low), high) - usual
		}
	}
	return all
}

// bestPeriod returns the period whose earlier cycles, averaged, would explain
// the most of x, if that is over least/len(x). This favours a period over its
// multiples, which have fewer cycles.
func bestPeriod(x []float64, shortest, longest int, least float64) (best int) {
	correlation := make([]float64, min(len(x)/2, longest*cyclesBack)+1)
	for lag := range correlation {
		correlation[lag] = dot(x[lag:], x) / float64(len(x)-lag)
	}
	most := least / float64(len(x))
	for period := shortest; period <= longest && period < len(correlation); period++ {
		var sum, k float64
		for lag := period; lag < len(correlation) && k < cyclesBack; lag += period {
			sum, k = sum+correlation[lag]/correlation[0], k+1
		}
		r := min(sum/k, correlation[period]/correlation[0])
		if explained := k * r * r / (1 + (k-1)*r); r > 0 && explained > most {
			best, most = period, 1.02*explained // a longer one must be clearly better
		}
	}
	return best
}

// dot needs b to be at least as long as a.
func dot(a, b []float64) float64 {
	var s0, s1, s2, s3 float64 // apart, so that the additions overlap
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
	}
	for i, v := range a {
		s0 += v * b[i]
	}
	return s0 + s1 + s2 + s3
}

// repeat writes three guesses at the change from t to t+step, from earlier
// cycles: their median change, a return to their median level, and as much of a
// change as most of them agree on.
func (s series) repeat(to []float64, t, step, period int) {
	var changes, levels [cyclesBack]float64
	n := 0
	if period > 0 {
		first := (step + period - 1) / period // no earlier cycle reaches past t
		for then := t - first*period; n < cyclesBack && then >= 0; then -= period {
			changes[n], levels[n] = s.at(then+step)-s.at(then), s.at(then+step)-s.at(t)
			n++
		}
	}
	known := sortKnown(changes[:n])
	to[0], to[1], to[2] = middle(known), middle(sortKnown(levels[:n])), math.NaN()
	if k := len(known); k > 1 {
		to[2] = min(max(0, known[k/5]), known[k-1-k/5])
	}
}

// sortKnown sorts a few values in place, and leaves out those that are NaN.
func sortKnown(values []float64) []float64 {
	n := 0
	for _, v := range values {
		if math.IsNaN(v) {
			continue
		}
		i := n
		for ; i > 0 && values[i-1] > v; i-- {
			values[i] = values[i-1]
		}
		values[i] = v
		n++
	}
	return values[:n]
}

// middle returns the median of sorted values, or NaN if there are none.
func middle(sorted []float64) float64 {
	n := len(sorted)
	if n == 0 {
		return math.NaN()
	}
	return (sorted[(n-1)/2] + sorted[n/2]) / 2
}
