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
)

// findCycles returns the short and the long period, in steps, at which the
// series' changes repeat best, or 0 for one that it is too short to have. The
// long one is judged by changes over several steps, where noise hides less.
func findCycles(s series, horizon int) [2]int {
	span := min(max(horizon, 5), shortCycle/2)
	return [2]int{
		bestPeriod(changes(s, 1), 2, shortCycle),
		bestPeriod(changes(s, span), shortCycle+1, len(s)),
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
	low, middle, high := known[len(known)/20], known[len(known)/2], known[len(known)-1-len(known)/20]
	if low == high {
		low, high = known[0], known[len(known)-1]
	}
	for t, change := range all {
		all[t] = 0
		if !math.IsNaN(change) {
			all[t] = min(max(change, low), high) - middle
		}
	}
	return all
}

// bestPeriod returns the period whose earlier cycles, averaged, would explain
// the most of x. That favours a period over its multiples, which have fewer.
func bestPeriod(x []float64, shortest, longest int) (best int) {
	correlation := make([]float64, min(len(x)/2, longest*cyclesBack)+1)
	for lag := range correlation {
		correlation[lag] = dot(x[lag:], x) / float64(len(x)-lag)
	}
	most := 0.0
	for period := shortest; period <= longest && period < len(correlation); period++ {
		var sum, k float64
		for lag := period; lag < len(correlation) && k < cyclesBack; lag += period {
			sum, k = sum+correlation[lag]/correlation[0], k+1
		}
		r := min(sum/k, correlation[period]/correlation[0])
		if explained := k * r * r / (1 + (k-1)*r); r > 0 && explained > most {
			best, most = period, explained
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

// repeat returns two guesses at the change from t to t+step, both medians over
// earlier cycles: the same change as then, and a return to the level of then,
// shifted by how the last few steps compare with theirs.
func (s series) repeat(t, step, period int) (change, level float64) {
	if period == 0 {
		return math.NaN(), math.NaN()
	}
	var changes, levels [cyclesBack]float64
	n, first := 0, (step+period-1)/period // no earlier cycle reaches past t
	for then := t - first*period; n < cyclesBack && then >= 0; then -= period {
		changes[n] = s.at(then+step) - s.at(then)
		levels[n] = s.at(then+step) - s.at(t)
		n++
	}
	return median(changes[:n]), median(levels[:n])
}

// median reorders a few values, and leaves out those that are NaN.
func median(values []float64) float64 {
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
	if n == 0 {
		return math.NaN()
	}
	return (values[(n-1)/2] + values[n/2]) / 2
}
