package dynoplus

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/phost-project/phost/sdk"
)

const (
	// What a trial teaches is taken to be of use for horizon batches.
	horizon = 400
	// friction is added to the cost of any trial, as a share of a batch, so that near ties are left alone.
	friction = 0.05
	// leastHope is the share of a batch's time that trials must be expected to save.
	leastHope = 0.007
	// A plan gets ten draws in each of its first youngBatches, and then one. Every thoroughEvery
	// batches it gets ten again, and gains count mostPatience times over.
	youngBatches  = 300
	thoroughEvery = 25
	mostPatience  = 20
)

// fillFrom prices a batch by a regression.
func (p *prices) fillFrom(g *regression, v *view, size float64) {
	p.clear(v)
	cold := g.coldness()
	for i, c := range g.choices {
		fixed, growing := g.seconds(i, size)
		likely := cold * (fixed + growing)
		safe, hopeful := likely, unsureShare*likely
		switch {
		case c.isNew() && v.isCPU(c.low):
			safe = untried
		case c.isNew():
			safe = 2 * untried
		case c.isOperator():
			p.operators[c.low].add(hopeful, likely)
		}
		c.set(v, p.safe, safe)
		c.set(v, p.likely, likely)
		c.set(v, p.hopeful, hopeful)
	}
}

// tryDrawn draws times from the posterior, as Thompson sampling does, and finds the fastest
// placement for each draw. It proposes the one that is most worth a trial, if any is.
func (p *Policy) tryDrawn(g *regression, v *view, r *sdk.PlaceRequest, best sdk.Placement, usual float64) (placed sdk.Placement, ok bool) {
	balance, size := p.purse.balance(p.Explore, usual), sizeOf(r.Rows)
	if p.Explore == 0 || balance < 0 {
		return placed, false
	}
	boldness, patience := []float64{0, 0.3, 0.5, 0.7, 0.7, 1, 1, 1.5, 1.5, 2}, 1.0
	switch {
	case g.batches <= youngBatches:
	case r.Sequence%thoroughEvery == 0:
		// The posterior makes too little of the chance that one operator takes most of a sum.
		patience = mostPatience
	default:
		boldness = boldness[r.Sequence%uint64(len(boldness)):][:1]
	}
	most, batches := 0.0, horizon*g.shareNear(size)
	for _, bold := range boldness {
		drawn := v.Cheapest(g.draw(v, p.prices.copyOf(p.prices.likely), size, bold, r.Rand()))
		if slices.Equal(drawn.Devices, best.Devices) {
			continue
		}
		worth, hope := g.worth(v, best, drawn, size, batches, patience)
		if worth <= most {
			continue
		}
		drawn.Reason = fmt.Sprintf("trying %s: too little is known of it at this size, and knowing should save %.1f%%", moves(v, best, drawn), 100*hope)
		// A GPU may be a thousand times slower than guessed, so one operator goes first.
		if i := slices.IndexFunc(drawn.Devices, func(d int) bool { return p.prices.isUnknownGPU(v, d) }); i >= 0 {
			if short, op, ok := p.visit(v, best, drawn.Devices[i]); ok {
				short.Reason = firstLook(v, drawn.Devices[i], op)
				drawn = short
			}
		}
		if v.Total(p.prices.likely, drawn)-usual <= balance {
			placed, most = drawn, worth
		}
	}
	return placed, most > 0
}

func (p *prices) isUnknownGPU(v *view, d int) bool {
	return v.Devices[d].Kind == sdk.GPU && p.operators[d].most == 0
}

// draw fills in costs that are off by a draw from the posterior, times boldness.
func (g *regression) draw(v *view, costs sdk.Costs, size, boldness float64, random *rand.Rand) sdk.Costs {
	off := zeroed(g.vector, len(g.terms))
	for i := range off {
		// This has variance 1, and needs no function that differs between processors.
		off[i] = boldness * (float64(random.Float64()) - 0.5) * math.Sqrt(12)
	}
	g.vector = off
	g.root.solveTransposed(off)
	for i, c := range g.choices {
		fixed, growing := g.seconds(i, size)
		// Errors in what has run cancel in the sums that were timed, but only to first order.
		a, b := 1+off[g.choiceTerm(i)], 1+off[g.choiceTerm(i)+1]
		if c.runs == 0 {
			a, b = sdk.Exp(a-1), sdk.Exp(b-1)
		}
		c.set(v, costs, float64(a*fixed)+float64(b*growing))
	}
	return costs
}

// worth returns what a trial of a placement should save over so many batches, less what it
// costs, and what it should save in each. Both are in batches' times. One noisy run may teach
// too little to matter, so it takes the best of a few lengths of series. The gain counts
// patience times over.
func (g *regression) worth(v *view, best, other sdk.Placement, size, batches, patience float64) (worth, hope float64) {
	ratio, doubt, isNew := g.compare(v, best, other, size)
	noise, start := g.noise.variance(firstNoise), 0.0
	if isNew {
		start = float64(ratio * max(g.factors[firstRun]-1, 0))
	}
	behind := sdk.Log(ratio)
	if ratio > 1 && !isNew {
		behind = 1 - 1/ratio // what has been timed errs on a linear scale, which reaches lower
	}
	for _, runs := range []float64{1, 4, 16} {
		// This is the deviation of what the logarithm of the ratio will then be thought to be.
		learned := doubt / math.Sqrt(doubt+noise/runs+g.misfit)
		gain := meanAboveZero(-behind, learned)
		gain /= 1 + gain // no more than the whole batch can be saved
		if net := (float64(patience*batches*gain)-start)/runs - (ratio - 1 + friction); net > worth && patience*gain > leastHope {
			worth, hope = net, gain
		}
	}
	return worth, hope
}

// compare returns the ratio of another placement's time to the best one's, the variance of its
// logarithm, and whether the other has an operator's first run on a device.
func (g *regression) compare(v *view, best, other sdk.Placement, size float64) (ratio, doubt float64, isNew bool) {
	var bestSeconds, otherSeconds float64
	for i, c := range g.choices {
		fixed, growing := g.seconds(i, size)
		if c.usedBy(v, best) {
			bestSeconds += fixed + growing
		}
		if c.usedBy(v, other) {
			otherSeconds, isNew = otherSeconds+fixed+growing, isNew || c.isNew()
		}
	}
	g.gradient = g.gradient[:0]
	for i, c := range g.choices {
		by := 0.0
		if c.usedBy(v, other) {
			by = 1 / otherSeconds
		}
		if c.usedBy(v, best) {
			by -= 1 / bestSeconds
		}
		fixed, growing := g.seconds(i, size)
		g.gradient = append(g.gradient, slope{g.choiceTerm(i), by * fixed}, slope{g.choiceTerm(i) + 1, by * growing})
	}
	return otherSeconds / bestSeconds, g.doubt(), isNew
}

// meanAboveZero is the mean of max(x, 0) for a logistic x, whose scale makes it agree with a
// normal one at a mean of zero. Its longer tails allow for a posterior that is too sure.
func meanAboveZero(mean, deviation float64) float64 {
	scale := max(0.5756*deviation, 1e-9)
	return max(mean, 0) + float64(scale*sdk.Log(1+sdk.Exp(-math.Abs(mean)/scale)))
}
