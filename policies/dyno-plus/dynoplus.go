package dynoplus

import (
	"errors"

	"github.com/phost-project/phost/sdk"
)

// Policy is dyno-plus.
type Policy struct {
	Explore float64 `default:"0.008" help:"share of the job's time for trying placements that could be faster"`
	Watch   float64 `default:"0.008" help:"share of the job's time for checking on devices that are not in use"`

	memory memory
	purse  purse
	trial  trial
	prices prices
}

// Describe implements sdk.Describer.
func (*Policy) Describe() sdk.Info {
	return sdk.Info{Version: "1", Summary: "the fastest placement, exploring where that is cheap and following devices that change"}
}

// Init implements sdk.Initializer.
func (p *Policy) Init() error {
	if !(p.Explore >= 0 && p.Explore <= 1 && p.Watch >= 0 && p.Watch <= 1) {
		return errors.New("explore and watch are shares of the job's time, from 0 to 1")
	}
	return nil
}

// Place implements sdk.Placer.
func (p *Policy) Place(r *sdk.PlaceRequest) (sdk.Placement, error) {
	if r.Given {
		placed := r.Cheapest(r.Seconds)
		placed.Reason = "least time by the given figures"
		return placed, nil
	}
	for i := range r.Outcomes {
		if o := &r.Outcomes[i]; o.Plan != nil {
			p.settle(o, p.memory.learn(o))
		}
	}
	v := p.memory.viewOf(r.Plan)
	v.readClocks(r)
	g := p.memory.regressionOf(v)
	if g != nil {
		g.refresh(v)
		p.prices.fillFrom(g, v, sizeOf(r.Rows))
	} else {
		p.prices.fill(&p.memory, v, r)
	}
	best := r.Cheapest(p.prices.safe)
	if !r.NoExploring && !p.trial.awaited(r.Sequence) {
		if placed, ok := p.explore(g, v, r, best); ok {
			return placed, nil
		}
	}
	best.Reason = p.reasonFor(g, v, best)
	return best, nil
}

func (p *Policy) reasonFor(g *regression, v *view, best sdk.Placement) string {
	if v.Total(p.prices.safe, best) >= untried {
		return "not every operator has been timed; those that have not stay on the CPU if they may"
	}
	reason := "least expected time"
	for i, d := range v.devices {
		news := d.news(p.memory.batches)
		if g != nil {
			news = g.news(v, i)
		}
		if news != "" {
			reason += "; " + news
		}
	}
	return reason
}
