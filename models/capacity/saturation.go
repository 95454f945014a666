package capacity

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// lawOf fits a law to the rates that saturate the parallelisms, where those show.
func lawOf(sweeps []sweep) Law {
	var points, floors []Point
	for _, w := range sweeps {
		if w.saturation > 0 {
			points = append(points, Point{w.parallelism, w.saturation})
		} else {
			floors = append(floors, Point{w.parallelism, w.keptUp[len(w.keptUp)-1].Rate})
		}
	}
	// The law gives no less than was kept up with. The floor that it misses most is taken for a point.
	law, worst, most := FitLaw(points), Point{}, 0.0
	for _, floor := range floors {
		if load := floor.Rate / law.At(floor.Parallelism); load > most {
			worst, most = floor, load
		}
	}
	if most > 1 || points == nil {
		return FitLaw(append(points, worst))
	}
	return law
}

// pole returns the rate at which latency would have no bound, if the samples, which are in
// order of rate, climb clearly enough to show it. It fits fixed + wait / (pole - rate), which
// is the form of every queue with one server and random arrivals.
func pole(samples []Sample) (rate float64, found bool) {
	const (
		leastRise = 1.5
		// The pole is sought between these shares above the highest rate.
		nearest, furthest = 1e-4, 2
		steps             = 40
	)
	c := climb(samples)
	if len(c) < 2 || c[0].rate == c[len(c)-1].rate {
		return 0, false
	}
	top, best, least := c[len(c)-1].rate, 0.0, math.Inf(1)
	// Each pass searches around the best of the one before, in finer steps.
	for low, high, pass := nearest, float64(furthest), 0; pass < 6; pass++ {
		step := math.Pow(high/low, 1.0/steps)
		for i := range steps + 1 {
			gap := low * math.Pow(step, float64(i))
			if miss, rise := c.fitQueue(top * (1 + gap)); miss < least {
				best, least, found = gap, miss, gap < 0.99*furthest && rise >= leastRise
			}
		}
		low, high = max(best/step, nearest), min(best*step, furthest)
	}
	return top * (1 + best), found
}

// climb returns the samples up to the first whose latency has run away. Later ones tell how
// long a backlog had grown, and nothing of the queue.
func climb(samples []Sample) (c curve) {
	var latencies []float64
	for _, s := range thin(samples) {
		if s.LatencySeconds > leastLatencySeconds {
			c, latencies = append(c, knot{s.Rate, s.LatencySeconds}), append(latencies, s.LatencySeconds)
		}
	}
	if c == nil {
		return nil
	}
	slices.Sort(latencies)
	light := latencies[len(latencies)/10]
	end := endOfBestRun(len(c), func(i int) bool { return c[i].latency <= runaway*light })
	return c[:min(end+1, len(c))]
}

// fitQueue returns the sum of the squared relative errors of the best queue with that pole, and
// the factor by which its latency rises from the first knot to the last.
func (c curve) fitQueue(pole float64) (miss, rise float64) {
	x, y, weights := make([]float64, len(c)), make([]float64, len(c)), make([]float64, len(c))
	for i, k := range c {
		x[i], y[i] = pole/(pole-k.rate), k.latency/c[0].latency
		weights[i] = 2 / (y[i] * y[i]) // gonum takes weights for counts
	}
	fixed, wait := stat.LinearRegression(x, y, weights, false)
	if fixed < 0 || len(c) < 3 {
		fixed, wait = stat.LinearRegression(x, y, weights, true)
	}
	for i := range c {
		off := (fixed+wait*x[i])/y[i] - 1
		miss += off * off
	}
	return miss, (fixed + wait*x[len(c)-1]) / (fixed + wait*x[0])
}
