package capacity

import "sort"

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
	return good.rate + (bad.rate-good.rate)*(1/good.latency-1/limit)/(1/good.latency-1/bad.latency), true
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
