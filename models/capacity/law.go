package capacity

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A Point is the rate that so many workers reach. Both are above zero.
type Point struct {
	Parallelism int
	Rate        float64
}

// A Law says how a rate grows with parallelism. It passes through the points that it was
// fitted to. Beyond them it follows a curve on which each added worker gives no more than
// the last: Amdahl's law, unless the points clearly bend otherwise. It is immutable.
type Law struct {
	// A tuple costs a worker base + slope·(p^bend - 1), times what the curve misses at the
	// nearest points.
	base, slope, bend float64
	workers, misses   []float64
}

// Bends below 1 approach a power law, and those above, the universal scalability law, under
// which more workers can do less.
var bends = []float64{0.125, 0.25, 0.5, 0.75, 1.25, 1.5, 1.75, 2}

// FitLaw fits points of distinct parallelisms. With one point the law is linear, and with
// none it gives the parallelism itself.
func FitLaw(points []Point) Law {
	if len(points) == 0 {
		points = []Point{{1, 1}}
	}
	points = slices.Clone(points)
	slices.SortFunc(points, func(a, b Point) int { return cmp.Compare(a.Parallelism, b.Parallelism) })
	workers, costs := make([]float64, len(points)), make([]float64, len(points))
	for i, p := range points {
		workers[i], costs[i] = float64(p.Parallelism), float64(p.Parallelism)/p.Rate
	}
	law, residual := fitCurve(workers, costs, 1)
	if len(points) > 3 {
		residual /= 3 // a third parameter must earn its place
		for _, bend := range bends {
			if other, r := fitCurve(workers, costs, bend); r < residual {
				law, residual = other, r
			}
		}
	}
	law.workers = workers
	for i, p := range workers {
		law.misses = append(law.misses, costs[i]/law.cost(p))
	}
	return law
}

// fitCurve minimises the squares of the relative errors, and returns their sum.
func fitCurve(workers, costs []float64, bend float64) (law Law, residual float64) {
	x, weights := make([]float64, len(workers)), make([]float64, len(workers))
	for i, p := range workers {
		// Scaled, since gonum takes weights for counts.
		x[i], weights[i] = math.Pow(p, bend)-1, 2*(costs[0]/costs[i])*(costs[0]/costs[i])
	}
	law.bend = bend
	law.base, law.slope = stat.LinearRegression(x, costs, weights, false)
	switch {
	case !(law.slope > 0):
		law.base, law.slope = stat.Mean(costs, weights), 0
	case !(law.base > 0):
		// Such a curve has no rate for one worker. Take one on which that is the highest.
		law.base = stat.Mean(costs, weights) / (stat.Mean(x, weights) + 1)
		law.slope = law.base
	}
	for i, cost := range costs {
		miss := (law.base+law.slope*x[i])/cost - 1
		residual += miss * miss
	}
	return law, residual
}

func (l Law) cost(p float64) float64 { return l.base + l.slope*(math.Pow(p, l.bend)-1) }

// At returns the rate at a parallelism, from 1 up.
func (l Law) At(parallelism int) float64 {
	p := float64(parallelism)
	i, _ := slices.BinarySearch(l.workers, p)
	if i == 0 || i == len(l.workers) {
		return p / l.misses[max(i-1, 0)] / l.cost(p)
	}
	// This is exact for a queue that needs a fixed spare rate to keep a latency.
	low, high := l.workers[i-1]/l.misses[i-1], l.workers[i]/l.misses[i]
	share := (p - l.workers[i-1]) / (l.workers[i] - l.workers[i-1])
	return ((1-share)*low + share*high) / l.cost(p)
}
