package capacity

import (
	"math"
	"slices"
	"sort"
)

// A curve is latency against rate, in order of rate. Between its knots the reciprocal of
// latency is linear, as it is in a simple queue. A last knot of infinite latency is the
// rate that saturates the job.
type curve []knot

type knot struct{ rate, latency float64 }

// crossing returns the highest rate that keeps the limit, and whether there are knots on
// both sides of it. It is 0 if no knot keeps the limit.
func (c curve) crossing(limit float64) (rate float64, crossed bool) {
	end := endOfBestRun(len(c), func(i int) bool { return c[i].latency <= limit })
	switch end {
	case 0:
		return 0, false
	case len(c):
		return c[end-1].rate, false
	}
	good, bad := c[end-1], c[end]
	share := (1/good.latency - 1/limit) / (1/good.latency - 1/bad.latency)
	if math.IsNaN(share) { // the reciprocals round to one number
		share = 0
	}
	return good.rate + share*(bad.rate-good.rate), true
}

func (c curve) within(limit float64) float64 {
	rate, _ := c.crossing(limit)
	return rate
}

// rising returns a curve on which latency never falls. Within a limit it allows the least
// that c allows within that limit or any looser one.
func (c curve) rising() curve { return trace(c, c.within) }

// trace returns the rising curve of a function from limits to rates, which may bend or jump
// only at the latencies of the knots given.
func trace(knots []knot, within func(limit float64) float64) curve {
	var limits []float64
	for _, k := range knots {
		limits = append(limits, k.latency, k.latency*(1-1e-12))
	}
	slices.Sort(limits)
	limits = slices.Compact(limits)
	c, least := make(curve, len(limits)), math.Inf(1)
	for i, limit := range slices.Backward(limits) {
		least = min(least, within(limit))
		c[i] = knot{least, limit}
	}
	// Limits that no rate keeps say nothing, but for the last of them.
	return c[max(c.above(0)-1, 0):]
}

// filled adds knots where there are wide gaps, as a queue that saturates at pole would have
// them behind any fixed latency. It adds none near the pole, which is not known so well.
func (c curve) filled(pole float64) curve {
	const parts = 8
	full := curve{c[0]}
	for i, high := range c[1:] {
		if low := c[i]; high.rate-low.rate > wideGap*c[len(c)-1].rate && high.rate < 0.99*pole {
			for part := 1.0; part < parts; part++ {
				rate := low.rate + (high.rate-low.rate)*part/parts
				share := part / parts * (pole - high.rate) / (pole - rate)
				full = append(full, knot{rate, low.latency + share*(high.latency-low.latency)})
			}
		}
		full = append(full, high)
	}
	return full
}

// at is flat beyond the ends of the curve, which is not empty.
func (c curve) at(rate float64) float64 {
	i := c.above(rate)
	if i == 0 || i == len(c) {
		return c[max(i-1, 0)].latency
	}
	low, high := c[i-1], c[i]
	return 1 / (1/low.latency + (1/high.latency-1/low.latency)*(rate-low.rate)/(high.rate-low.rate))
}

// above returns the index of the first knot past the rate.
func (c curve) above(rate float64) int {
	return sort.Search(len(c), func(i int) bool { return c[i].rate > rate })
}
