// Package extratree scales a job on the capacity that the host predicts for it, after Chu, Yu
// and Hamdulla's ExtraTree paper. It adds tasks for the forecast rate, before the job is
// overloaded. Since every rescale stops the job, it makes few, and leaves room to work off the
// backlog that each one causes.
package extratree

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/phost-project/phost/sdk"
)

// Policy remembers only the recent rates. After a restart or a swap, it waits for its
// patience before it scales down.
type Policy struct {
	Headroom  float64       `default:"0.1" help:"spare capacity that a rescale leaves, on top of that for catching up, as a share of the expected rate"`
	Pause     time.Duration `default:"30s" help:"how long a rescale stops the job"`
	CatchUp   time.Duration `default:"2m" help:"time in which to work off a backlog"`
	Patience  time.Duration `default:"10m" help:"how long fewer tasks must have been enough before scaling down"`
	MinSaving float64       `default:"0.25" help:"smallest share of the job's tasks that is worth a rescale to give up"`

	demand demand
}

// Describe implements sdk.Describer.
func (*Policy) Describe() sdk.Info {
	return sdk.Info{Version: "1", Summary: "the fewest tasks that the learned model says will keep the limit at the forecast rate"}
}

// Init implements sdk.Initializer.
func (p *Policy) Init() error {
	switch {
	case !(p.Headroom >= 0 && p.Headroom <= 10):
		return errors.New("headroom must be from 0 to 10")
	case !(p.MinSaving >= 0 && p.MinSaving < 1):
		return errors.New("min_saving must be from 0 to under 1")
	case p.Pause < 0 || p.Patience < 0:
		return errors.New("pause and patience cannot be negative")
	case p.CatchUp <= 0:
		return errors.New("catch_up must be above zero")
	}
	return nil
}

// A backlog is a reason to add tasks only if it would last this many times catch_up. Were it
// once, a rescale's own backlog would call for the next.
const backlogGrace = 3

// Scale implements sdk.Scaler.
func (p *Policy) Scale(r *sdk.ScaleRequest) (sdk.Scaling, error) {
	s := r.Unchanged()
	expected, known := p.demand.observe(r, p.Patience)
	if !known {
		s.Reason = "the input rate is unknown"
		return s, nil
	}
	job := newJob(r)
	backlog, catchUp := orZero(r.Backlog), p.CatchUp.Seconds()
	// Conversions keep products from being fused, which Wasm would round otherwise.
	withRoom := func(rate float64) float64 {
		return float64(rate*(1+p.Headroom)) + (backlog+float64(rate*p.Pause.Seconds()))/catchUp
	}

	need := max(expected, p.demand.now+backlog/(backlogGrace*catchUp))
	if tight, capacity := job.tightest(s.Parallelism); capacity < need {
		// While catching up or warming up, nothing shows that an operator has too many tasks.
		mayShrink := r.Steady && !behind(r)
		s.Parallelism = job.size(need, withRoom(max(expected, p.demand.peak)), mayShrink)
		limiting, most := job.tightest(s.Parallelism)
		if most < expected && slices.Max(limiting.capacity) < expected {
			s.SafeRate = most
		}
		if !job.gains(s.Parallelism) {
			s.Parallelism = r.Unchanged().Parallelism
		}
		switch {
		case s.SafeRate > 0:
			s.Reason = fmt.Sprintf("no parallelism suffices for %s: %s allows %s%s", perSecond(expected), limiting.Name, perSecond(most), limiting.basis())
		case capacity < expected:
			s.Reason = fmt.Sprintf("%s is expected, and %s allows %s%s", perSecond(expected), tight.Name, perSecond(capacity), tight.basis())
		default:
			s.Reason = fmt.Sprintf("%s is too slow for a backlog of %.0f tuples", tight.Name, backlog)
		}
		return s, nil
	}

	fewer := job.size(p.demand.peak, withRoom(p.demand.peak), true)
	switch before, after := total(s.Parallelism), total(fewer); {
	case !r.Steady:
		s.Reason = "the job is warming up or catching up"
	case behind(r):
		s.Reason = "the job is working off a backlog"
	case after >= before || float64(before-after) < p.MinSaving*float64(before):
		s.Reason = fmt.Sprintf("the tasks suit the %s that is expected", perSecond(expected))
	case r.StableFor < p.Patience || !p.demand.complete:
		s.Reason = fmt.Sprintf("%d tasks would do, but have not yet for %v", after, p.Patience)
	default:
		s.Parallelism = fewer
		s.Reason = fmt.Sprintf("%d tasks will do for %s, the most expected in the last %v", after, perSecond(p.demand.peak), p.Patience)
	}
	return s, nil
}

// behind says that over two seconds of input are waiting.
func behind(r *sdk.ScaleRequest) bool { return r.Backlog > 2*orZero(r.Throughput) }

func orZero(x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return x
}

func total(parallelism []int) (tasks int) {
	for _, p := range parallelism {
		tasks += p
	}
	return tasks
}

func perSecond(rate float64) string {
	if rate < 100 {
		return fmt.Sprintf("%.3g/s", rate)
	}
	return fmt.Sprintf("%.0f/s", rate)
}
