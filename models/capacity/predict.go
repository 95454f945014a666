package capacity

import (
	"cmp"
	"math"
	"slices"
)

const (
	// Where a parallelism's own samples are further apart than this share of its highest
	// rate, those of the others fill the gap.
	wideGap = 0.25
	// In a table with no rates, only a latency this many times the least shows saturation.
	runaway = 10
)

// MaxRate returns the highest rate at which so many workers, from 1 up, keep up and keep the
// limit, which may be infinite. It is 0 if no rate measured does, and the highest load
// measured if all do. A tighter limit never gives more, and a parallelism with no samples gets
// a rate between those of the nearest lower and higher ones that have some.
//
// It is extrapolated unless rates on both sides of it were measured at that parallelism, or,
// for one that has no samples, at a lower and a higher one.
func (m *Model) MaxRate(parallelism int, maxLatencySeconds float64) (rate float64, extrapolated bool) {
	limit := min(maxLatencySeconds*(1+1e-9), math.MaxFloat64) // logarithms round
	c := m.curve(parallelism).rising()
	rate, crossed := c.crossing(limit)
	if math.IsInf(maxLatencySeconds, 1) {
		rate = c[len(c)-1].rate
	}
	good := func(s Sample) bool { return s.LatencySeconds <= limit }
	return rate, !crossed || rate == 0 || !m.covered(parallelism, func(w sweep) bool {
		end := endOfBestRun(len(w.keptUp), func(i int) bool { return good(w.keptUp[i]) })
		return end > 0 && end < len(w.keptUp)+len(w.saturated)
	})
}

// A Prediction is how a job would fare at a rate.
type Prediction struct {
	Throughput, LatencySeconds float64
	// Saturated says that the job would not keep up. Its latency would then grow without
	// bound; the one given is what such samples had.
	Saturated bool
	// Extrapolated says that no like load was measured, as for [Model.MaxRate].
	Extrapolated bool
}

// Predict returns how so many workers, from 1 up, would fare at a rate above zero.
func (m *Model) Predict(parallelism int, rate float64) Prediction {
	c := m.curve(parallelism)
	last := c[len(c)-1]
	p := Prediction{Throughput: rate, LatencySeconds: c.at(rate)}
	switch {
	case m.throughput != nil:
		if p.Saturated = rate > last.rate; p.Saturated {
			p.Throughput = min(rate, m.ask(m.throughput, parallelism, rate)[0]*m.law.At(parallelism))
		}
		if overload := math.Exp(m.ask(m.overloadLatency, parallelism, rate)[0]); p.Saturated || len(c) == 1 {
			p.LatencySeconds = overload
		} else if below := c[len(c)-2]; rate >= below.rate {
			p.LatencySeconds = min(p.LatencySeconds, max(overload, below.latency))
		}
	case rate > last.rate && m.ranAway(c):
		p.Throughput, p.Saturated = last.rate, true
	}
	load := rate / m.law.At(parallelism)
	p.Extrapolated = !m.covered(parallelism, func(w sweep) bool {
		all, rate := slices.Concat(w.keptUp, w.saturated), load*m.law.At(w.parallelism)
		return all[0].Rate <= rate*(1+1e-9) && rate <= all[len(all)-1].Rate*(1+1e-9)
	})
	return p
}

func (m *Model) ranAway(c curve) bool {
	least := slices.MinFunc(c, func(a, b knot) int { return cmp.Compare(a.latency, b.latency) })
	return !m.rated && c[len(c)-1].latency > runaway*least.latency
}

func (m *Model) find(parallelism int) (i int, found bool) {
	return slices.BinarySearchFunc(m.sweeps, parallelism, func(w sweep, p int) int { return cmp.Compare(w.parallelism, p) })
}

func (m *Model) covered(parallelism int, by func(sweep) bool) bool {
	i, found := m.find(parallelism)
	if found {
		return by(m.sweeps[i])
	}
	return slices.ContainsFunc(m.sweeps[:i], by) && slices.ContainsFunc(m.sweeps[i:], by)
}

// curve is never empty.
func (m *Model) curve(parallelism int) curve {
	i, found := m.find(parallelism)
	switch {
	case found:
		return m.measured(m.sweeps[i])
	case i == 0 || i == len(m.sweeps):
		return m.beyond(parallelism)
	}
	return m.between(parallelism, m.sweeps[i-1], m.sweeps[i])
}

// measured asks the trees for latency at the loads measured: the sweep's own, and where
// those are few, the others'.
func (m *Model) measured(w sweep) curve {
	parallelism := w.parallelism
	var rates []float64
	for _, s := range w.keptUp {
		rates = append(rates, s.Rate)
	}
	own := m.knots(parallelism, thin(slices.Compact(rates)))
	if len(own) >= 3 {
		own = own.filled(w.saturation)
	}
	ceiling := m.ceiling(parallelism, w)

	c := slices.Clone(own)
	for _, k := range m.knots(parallelism, m.ratesAt(parallelism, m.loads)) {
		i := own.above(k.rate)
		switch {
		case k.rate >= ceiling:
			continue
		case len(own) == 0:
		case i == 0:
			k.latency = min(k.latency, own[0].latency)
		case i == len(own):
			if m.ranAway(own) || len(w.saturated) > 0 && ceiling-own[i-1].rate <= wideGap*ceiling {
				continue
			}
			k.latency = max(k.latency, own[i-1].latency)
		case own[i].rate-own[i-1].rate <= wideGap*own[len(own)-1].rate:
			continue
		default:
			k.latency = min(max(k.latency, own[i-1].latency), own[i].latency)
		}
		c = append(c, k)
	}
	for i := range c {
		c[i].rate = min(c[i].rate, ceiling)
	}
	slices.SortStableFunc(c, func(a, b knot) int { return cmp.Compare(a.rate, b.rate) })
	if m.throughput != nil {
		c = append(c, knot{ceiling, math.Inf(1)})
	}
	return c
}

func (m *Model) ratesAt(parallelism int, loads []float64) []float64 {
	rates, unit := make([]float64, len(loads)), m.law.At(parallelism)
	for i, load := range loads {
		rates[i] = load * unit
	}
	return rates
}

func (m *Model) knots(parallelism int, rates []float64) (c curve) {
	if len(rates) > 0 {
		for i, logarithm := range m.ask(m.latency, parallelism, rates...) {
			c = append(c, knot{rates[i], math.Exp(logarithm - m.relief(parallelism))})
		}
	}
	return c
}

// ceiling is the rate past which a job does not keep up. It is infinite if none ever failed to.
func (m *Model) ceiling(parallelism int, own sweep) (rate float64) {
	switch {
	case m.throughput == nil:
		return math.Inf(1)
	case len(own.saturated) > 0:
		rate = min(own.saturation, own.saturated[0].Rate)
	default:
		rate = quantile(m.ask(m.throughput, parallelism, m.ratesAt(parallelism, m.overloads)...), 0.5) * m.law.At(parallelism)
	}
	if n := len(own.keptUp); n > 0 {
		rate = max(rate, min(own.keptUp[n-1].Rate, own.keptUp[n-1].Throughput))
	}
	return rate
}
