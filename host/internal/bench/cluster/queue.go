package cluster

import "math"

// served returns how many of the tuples that a server has before it in one second are
// done by the end of it, if it could do capacity.
//
// A plain fluid would have no queue below saturation. Here the server is only as busy as
// the queue that is left implies under Pollaczek and Khinchine: queue = kρ²/(1-ρ), where k
// is the mean of the squared coefficients of variation of arrivals and of service. So a
// steady load settles at Kingman's wait, and a long queue drains at capacity. This is the
// pointwise stationary fluid flow approximation, stepped implicitly to be stable at any rate.
func served(before, capacity, k float64) float64 {
	if before <= 0 || capacity <= 0 {
		return 0
	}
	gap := before - capacity
	return min(before, 2*before*capacity/(before+capacity+math.Sqrt(gap*gap+4*k*before)))
}

// A backlog is the log that the sources read, oldest tuple first. Tuples arrive evenly
// within a second. It takes no space, since the traffic of a second can be asked again.
type backlog struct {
	traffic func(second int64) int
	size    float64

	head        int64   // the second in which the oldest tuple came
	total, gone float64 // that second's tuples, and those of them that were taken

	newest  int64 // the last second that has arrived, with so many tuples
	arrived float64
}

func newBacklog(traffic func(second int64) int) backlog {
	return backlog{traffic: traffic, head: -1, newest: -1}
}

// arrive adds the next second's tuples.
func (b *backlog) arrive() {
	b.newest++
	b.arrived = float64(b.traffic(b.newest))
	b.size += b.arrived
	b.skipEmpty()
}

func (b *backlog) skipEmpty() {
	for b.gone >= b.total && b.head < b.newest {
		if b.head, b.total, b.gone = b.head+1, b.arrived, 0; b.head < b.newest {
			b.total = float64(b.traffic(b.head))
		}
	}
}

// cameAt returns when the tuple arrived that is so many behind the oldest, in its second.
func (b *backlog) cameAt(behind float64) float64 {
	return float64(b.head) + (b.gone+behind)/b.total
}

// take removes tuples evenly over the newest second, and returns the sum of their waits.
func (b *backlog) take(tuples float64) (waited float64) {
	b.remove(tuples, func(n, came float64) { waited += n * (float64(b.newest) + 0.5 - came) })
	return max(waited, 0)
}

// remove visits the oldest tuples in lots, each with its mean time of arrival.
func (b *backlog) remove(tuples float64, visit func(n, came float64)) {
	if b.size -= tuples; b.size <= 0 {
		b.size, tuples = 0, math.Inf(1) // rounding must leave no crumb to grow old
	}
	for tuples > 0 && b.gone < b.total {
		n := min(tuples, b.total-b.gone)
		visit(n, b.cameAt(n/2))
		if b.gone += n; n < tuples {
			b.gone = b.total // whatever the rounding
		}
		tuples -= n
		b.skipEmpty()
	}
}

// age returns how long the oldest tuple has waited at the end of the newest second.
func (b *backlog) age() float64 {
	if b.gone >= b.total {
		return 0
	}
	return float64(b.newest+1) - b.cameAt(0)
}
