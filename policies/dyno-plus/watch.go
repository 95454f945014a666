package dynoplus

import (
	"fmt"
	"slices"

	"github.com/phost-project/phost/sdk"
)

const (
	// A device out of use is left alone for at least restBatches.
	restBatches = 10
	// With coarse times, a visit counts as costing at least this share of a batch, since
	// one that changes the total by less shows little.
	leastCoarseCost = 0.3
	// hopedSpeedUp is how much faster a device out of use might have become.
	hopedSpeedUp = 10
	// A device that has slowed is likely to recover, so it gets up to eagerness times
	// more checks. That halves over patienceBatches.
	eagerness       = 5
	patienceBatches = 1200
)

// checkOnDevices proposes a short visit to a device that is out of use, when the job
// has worked long enough since the last one to pay for it. coarse says that the plan has a
// regression, which does without the curves' test of a device's speed.
func (p *Policy) checkOnDevices(v *view, best sdk.Placement, usual float64, coarse bool) (sdk.Placement, bool) {
	for i, d := range v.devices {
		if p.Watch == 0 || slices.Contains(best.Devices, i) {
			continue
		}
		confirming := !coarse && d.faster > suspicion && d.testedAt == p.memory.batches && d.idleSeconds == 0
		if !confirming && d.idleSeconds < restBatches*usual {
			continue
		}
		placed, op, ok := p.visit(v, best, i)
		if !ok {
			continue
		}
		cost, earned := v.Total(p.prices.likely, placed)-usual, p.watchShare(d)*d.idleSeconds/float64(len(v.devices)-1)
		if coarse {
			cost = max(cost, leastCoarseCost*usual)
		}
		if p.prices.operators[i].most == 0 {
			// The cost is a guess, and so is the case against a look: it comes, but late.
			if cost*hopedSpeedUp/2 > earned {
				continue
			}
			d.idleSeconds, placed.Reason = leastSeconds, firstLook(v, i, op)
			return placed, true
		}
		name, operator := v.Devices[i].Name, v.Operators[op].Name
		switch {
		case confirming && p.stake(v, best, i) > leastGain*usual:
			placed.Reason = fmt.Sprintf("%s seemed faster than before; checking again, with %s", name, operator)
		case cost < earned && cost < earned*min(1, 2*p.stake(v, best, i)/usual):
			placed.Reason = fmt.Sprintf("checking whether %s has become faster while out of use, with %s", name, operator)
		default:
			continue
		}
		d.idleSeconds = leastSeconds // in case the visit never runs
		return placed, true
	}
	return sdk.Placement{}, false
}

func (p *Policy) watchShare(d *device) float64 {
	if d.factor < notable*d.fastest {
		return p.Watch
	}
	return p.Watch * (1 + eagerness/(1+(p.memory.batches-d.changedAt)/patienceBatches))
}

// stake returns the seconds that a batch would save if a device had become much faster.
func (p *Policy) stake(v *view, best sdk.Placement, d int) float64 {
	costs, device := p.prices.copyOf(p.prices.likely), v.devices[d]
	for op := range v.operators {
		i := v.OperatorCell(op, d)
		costs.Operators[i] = p.prices.hopeful.Operators[i] * min(1.0/hopedSpeedUp, device.fastest/device.factor)
	}
	for i, safe := range p.prices.safe.Edges {
		if safe >= untried {
			costs.Edges[i] = p.prices.hopeful.Edges[i]
		}
	}
	return v.Total(costs, best) - v.Total(costs, v.Cheapest(costs))
}
