package dynoplus

import (
	"fmt"
	"math"
	"slices"

	"github.com/phost-project/phost/sdk"
)

// A trial must have a hope of saving leastGain of a batch's time, and of repaying its
// cost within paybackBatches.
const (
	leastGain      = 0.01
	paybackBatches = 100
)

// explore returns a placement to run in place of the best, if one is worth it. g is the
// plan's regression, or nil.
func (p *Policy) explore(g *regression, v *view, r *sdk.PlaceRequest, best sdk.Placement) (sdk.Placement, bool) {
	if p.purse.usualSeconds == 0 {
		return sdk.Placement{}, false
	}
	usual := v.Total(p.prices.likely, best)
	placed, ok := p.checkOnDevices(v, best, usual, g != nil)
	why := watching
	switch {
	case ok:
	case g != nil:
		why = learning
		placed, ok = p.tryDrawn(g, v, r, best, usual)
	default:
		why = learning
		placed, ok = p.tryHopeful(v, best, usual, r.Sequence)
	}
	if ok {
		placed.Exploring = true
		p.trial = trial{
			sequence: r.Sequence, purpose: why,
			bestSeconds: usual, likelySeconds: v.Total(p.prices.likely, placed),
		}
	}
	return placed, ok
}

// tryHopeful proposes the placement that is fastest if all doubts turn out well.
func (p *Policy) tryHopeful(v *view, best sdk.Placement, usual float64, turn uint64) (sdk.Placement, bool) {
	if p.Explore == 0 {
		return sdk.Placement{}, false
	}
	hopeful := p.hopeFor(v, best, turn)
	placed := v.Cheapest(hopeful)
	gain := (v.Total(hopeful, best) - v.Total(hopeful, placed)) / usual
	if !(gain > leastGain) {
		return sdk.Placement{}, false
	}
	stranger := slices.IndexFunc(placed.Devices, func(d int) bool {
		return p.prices.operators[d].most == 0 && !slices.Contains(best.Devices, d)
	})
	if stranger >= 0 {
		d := placed.Devices[stranger]
		if short, op, ok := p.visit(v, best, d); ok {
			short.Reason = firstLook(v, d, op)
			placed = short
		}
	}
	cost := v.Total(p.prices.likely, placed) - usual
	if max(cost, 0) > min(p.purse.balance(p.Explore, usual), paybackBatches*gain*usual) {
		return sdk.Placement{}, false
	}
	if placed.Reason == "" {
		placed.Reason = fmt.Sprintf("trying %s: too little is known of it at this size, and it could save %.0f%%", moves(v, best, placed), 100*gain)
	}
	return placed, true
}

// hopeFor returns the hopeful prices. With several devices out of use it takes turns to
// rule out all but one, so that a trial that is too dear does not hold up the others.
func (p *Policy) hopeFor(v *view, best sdk.Placement, turn uint64) sdk.Costs {
	n := len(v.devices)
	only := int(turn % uint64(n+1))
	if n <= 2 || only == n {
		return p.prices.hopeful
	}
	hopeful := p.prices.copyOf(p.prices.hopeful)
	for d := range n {
		if d != only && !slices.Contains(best.Devices, d) {
			for op := range v.operators {
				hopeful.Operators[v.OperatorCell(op, d)] = untried
			}
		}
	}
	return hopeful
}

func firstLook(v *view, d, op int) string {
	return fmt.Sprintf("a first look at %s, with %s", v.Devices[d].Name, v.Operators[op].Name)
}

// moves says how a placement differs from another, which it must.
func moves(v *view, from, to sdk.Placement) string {
	first, others := "", 0
	for op, d := range to.Devices {
		switch {
		case d == from.Devices[op]:
		case first == "":
			first = v.Operators[op].Name + " on " + v.Devices[d].Name
		default:
			others++
		}
	}
	if others == 0 {
		return first
	}
	return fmt.Sprintf("%s, with %d more moved", first, others)
}

// visit returns a cheap placement that uses a device, and the operator that it puts
// there: one that has been timed there, if any has. It fails if the plan forbids that.
func (p *Policy) visit(v *view, best sdk.Placement, d int) (placed sdk.Placement, op int, ok bool) {
	likely, extra := p.prices.likely, make([]float64, len(v.operators))
	for i, e := range v.Edges {
		from, to := best.Devices[e.From], best.Devices[e.To]
		now := likely.Edges[v.EdgeCell(i, from, to)]
		extra[e.From] += likely.Edges[v.EdgeCell(i, d, to)] - now
		extra[e.To] += likely.Edges[v.EdgeCell(i, from, d)] - now
	}
	for op, at := range best.Devices {
		extra[op] += p.prices.safe.Operators[v.OperatorCell(op, d)] - likely.Operators[v.OperatorCell(op, at)]
		if !v.allows(op, d) {
			extra[op] = math.Inf(1)
		}
	}
	op = slices.Index(extra, slices.Min(extra))
	if op < 0 || !v.allows(op, d) {
		return placed, 0, false
	}
	forced := p.prices.copyOf(likely)
	for i := range forced.Operators {
		// The others stay where they are, unless a transition is forbidden.
		switch other, at := i/len(v.devices), i%len(v.devices); {
		case other == op && at != d:
			forced.Operators[i] = math.NaN()
		case other != op && at != best.Devices[other]:
			forced.Operators[i] += untried
		}
	}
	placed = v.Cheapest(forced)
	return placed, op, placed.Devices[op] == d
}
