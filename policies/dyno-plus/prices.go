package dynoplus

import (
	"math"
	"slices"

	"github.com/phost-project/phost/sdk"
)

const (
	// untried is the safe price of what has never run: more than any time reported.
	untried = 1e5
	// What has not run might take this share of the least that its like has taken.
	hopedShare = 0.1
	// What has run once, or is known only to the host, might take this share of that.
	unsureShare = 0.5
	// A trial at a new size is feared to take this many usual batches more than at the old.
	feared = 3
	// A launch or a copy on a GPU that has never run is guessed to take gpuSeconds,
	// and on any other device otherSeconds. They only time its first trial.
	gpuSeconds   = 30e-6
	otherSeconds = 3e-6
)

// Prices are three views of one batch's costs. Their slices are reused.
type prices struct {
	safe    sdk.Costs // expected, or prohibitive if it has never run
	likely  sdk.Costs // expected, or a guess
	hopeful sdk.Costs // the least that is plausible
	scratch sdk.Costs

	// operators and transfers are the ranges of the times known on each device.
	operators, transfers []extent
}

type extent struct{ least, most float64 }

func (e *extent) add(least, most float64) {
	if e.most == 0 {
		e.least = least
	}
	e.least, e.most = min(e.least, least), max(e.most, most)
}

// guess returns the likely and hopeful times of one more.
func (e extent) guess(d sdk.Device) (likely, hopeful float64) {
	switch {
	case e.most > 0:
		return e.most, 2 * hopedShare * e.least
	case d.Kind == sdk.GPU:
		return gpuSeconds, hopedShare * gpuSeconds
	}
	return otherSeconds, hopedShare * otherSeconds
}

func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

func (p *prices) clear(v *view) {
	n := len(v.devices)
	for _, c := range []*sdk.Costs{&p.safe, &p.likely, &p.hopeful} {
		c.Operators, c.Edges = zeroed(c.Operators, len(v.operators)*n), zeroed(c.Edges, len(v.edges)*n*n)
	}
	p.operators, p.transfers = zeroed(p.operators, n), zeroed(p.transfers, n)
}

// fill prices a batch by the curves.
func (p *prices) fill(m *memory, v *view, r *sdk.PlaceRequest) {
	p.clear(v)
	p.fillMeasured(m, v, r)
	p.fillOperators(v, r)
	p.fillEdges(v, r)
}

func (p *prices) fillMeasured(m *memory, v *view, r *sdk.PlaceRequest) {
	size := sizeOf(r.Rows)
	growth := feared * m.lastSeconds / float64(len(v.operators))
	price := func(c *curve, factor, doubt float64) (safe, likely, hopeful float64) {
		f := m.fit(c, size)
		safe, hopeful = f.estimate().seconds*factor, f.least(doubt)*factor
		// The time of a small batch is mostly fixed, so carried far up it is far too high.
		likely = min(safe, max(hopeful, f.level*factor)+growth)
		if blur := c.blur(); blur > 0 {
			// A share of a total may be too high or too low, and only varied trials can tell.
			hopeful *= 1 + float64(math.Sqrt(blur)*(2-float64(4*r.Rand().Float64())))
		}
		if c.runs < 2 {
			hopeful *= unsureShare
		}
		return safe, likely, hopeful
	}
	for op, s := range v.operators {
		for _, c := range s.curves {
			if d := slices.Index(v.ids, c.to); d >= 0 && len(c.bins) > 0 {
				i := v.OperatorCell(op, d)
				p.safe.Operators[i], p.likely.Operators[i], p.hopeful.Operators[i] = price(c, v.devices[d].factor, v.devices[d].doubt)
				p.operators[d].add(p.hopeful.Operators[i], p.likely.Operators[i])
			}
		}
	}
	for edge, s := range v.edges {
		for _, c := range s.curves {
			from, to := slices.Index(v.ids, c.from), slices.Index(v.ids, c.to)
			if from < 0 || to < 0 || len(c.bins) == 0 {
				continue
			}
			i := v.EdgeCell(edge, from, to)
			if p.safe.Edges[i], p.likely.Edges[i], p.hopeful.Edges[i] = price(c, 1, 0); from != to {
				p.transfers[v.farEnd(from, to)].add(p.hopeful.Edges[i], p.likely.Edges[i])
			}
		}
	}
}

// farEnd is the end of a transfer that its time is put down to.
func (v *view) farEnd(from, to int) int {
	if v.isCPU(from) == v.isCPU(to) {
		return max(from, to)
	}
	if v.isCPU(from) {
		return to
	}
	return from
}

// fillOperators prices those that this instance has not measured. The host may have,
// before a restart.
func (p *prices) fillOperators(v *view, r *sdk.PlaceRequest) {
	for i, known := range p.likely.Operators {
		if known > 0 {
			continue
		}
		d := i % len(v.devices)
		likely, hopeful := p.operators[d].guess(v.Devices[d])
		safe := untried
		if host := r.Seconds.Operators[i]; r.OperatorSamples[i] > 0 && host >= 0 {
			safe, likely, hopeful = host, host, unsureShare*host
		} else if !v.isCPU(d) {
			safe = 2 * untried
		}
		p.safe.Operators[i], p.likely.Operators[i], p.hopeful.Operators[i] = safe, likely, hopeful
	}
}

// fillEdges does the same for transfers. One is taken to cost what the way back does.
func (p *prices) fillEdges(v *view, r *sdk.PlaceRequest) {
	n := len(v.devices)
	for i, known := range p.likely.Edges {
		if known > 0 {
			continue
		}
		edge, from, to := i/(n*n), i/n%n, i%n
		if from == to {
			continue
		}
		far := v.farEnd(from, to)
		likely, hopeful := p.transfers[far].guess(v.Devices[far])
		safe := untried
		if host := r.Seconds.Edges[i]; r.EdgeSamples[i] > 0 && host >= 0 {
			safe, likely, hopeful = host, host, unsureShare*host
		} else if back := v.EdgeCell(edge, to, from); p.safe.Edges[back] > 0 && p.safe.Edges[back] < untried {
			likely, hopeful = p.likely.Edges[back], unsureShare*p.hopeful.Edges[back]
		}
		p.safe.Edges[i], p.likely.Edges[i], p.hopeful.Edges[i] = safe, likely, hopeful
	}
}

// copyOf returns costs that may be changed, and are good until the next call.
func (p *prices) copyOf(c sdk.Costs) sdk.Costs {
	p.scratch.Operators = append(p.scratch.Operators[:0], c.Operators...)
	p.scratch.Edges = append(p.scratch.Edges[:0], c.Edges...)
	return p.scratch
}
