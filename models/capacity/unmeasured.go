package capacity

import (
	"math"
	"slices"
)

// A parallelism with no samples takes its curve from two that have some, limit by limit. Both
// ways of doing so are exact where each worker has a queue, and so a limit fixes the load, and
// where all share an M/M/1 queue, and so a limit fixes the rate to spare. Within a limit that the
// others' samples do not reach, only the trees have an answer.

// between takes the rate to be linear in the law's.
func (m *Model) between(parallelism int, low, high sweep) curve {
	a, b := m.measured(low).rising(), m.measured(high).rising()
	from, here, to := m.law.At(low.parallelism), m.law.At(parallelism), m.law.At(high.parallelism)
	share := (here - from) / (to - from)
	if !(share >= 0 && share <= 1) { // the law is flat here, or turns
		share = float64(parallelism-low.parallelism) / float64(high.parallelism-low.parallelism)
	}
	trees := m.measured(sweep{parallelism: parallelism}).rising()
	return trace(slices.Concat(a, b, trees), func(limit float64) float64 {
		lower, higher := a.within(limit), b.within(limit)
		if lower == 0 {
			return max(min(trees.within(limit), higher, higher-(to-here)), 0)
		}
		return lower + share*(higher-lower)
	})
}

// beyond takes the rate to spare to be a power of the law's. The power comes from the nearest
// sweep and one as far from it as may be, since over a short step noise would set it.
func (m *Model) beyond(parallelism int) curve {
	anchors := m.anchors(parallelism)
	curves := make([]curve, len(anchors))
	for i, w := range anchors {
		curves[i] = m.measured(w).rising()
	}
	trees := m.measured(sweep{parallelism: parallelism}).rising()
	here, from := m.law.At(parallelism), m.law.At(anchors[0].parallelism)
	// Workers that act as one also serve each tuple sooner, and so may spare less as they grow.
	leastPower := -m.pooling * m.pooling / 2
	return trace(slices.Concat(trees, slices.Concat(curves...)), func(limit float64) float64 {
		near, crossed := curves[0].crossing(limit)
		for i := len(curves) - 1; i > 0 && crossed && near > 0 && near < from; i-- {
			to := m.law.At(anchors[i].parallelism)
			if far, crossed := curves[i].crossing(limit); crossed && far > 0 && far < to && to != from {
				power := math.Log((to-far)/(from-near)) / math.Log(to/from)
				return max(here-(from-near)*math.Pow(here/from, min(max(power, leastPower), 1)), 0)
			}
		}
		return trees.within(limit)
	})
}

// anchors returns the sweep nearest to a parallelism outside them all, then up to three more,
// each a factor of two past the one before, or else the last.
func (m *Model) anchors(parallelism int) []sweep {
	inward := slices.Clone(m.sweeps)
	if parallelism > inward[0].parallelism {
		slices.Reverse(inward)
	}
	anchors := []sweep{inward[0]}
	for i, w := range inward[1:] {
		a, b := anchors[len(anchors)-1].parallelism, w.parallelism
		if len(anchors) < 4 && (max(a, b) >= 2*min(a, b) || i == len(inward)-2) {
			anchors = append(anchors, w)
		}
	}
	return anchors
}
