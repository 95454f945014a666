package rollout

import (
	"fmt"
	"time"
)

// Unpriced is why a rescale or a move that explores is held back.
const Unpriced = "the host cannot price such exploring, so it needs an unlimited budget"

// A Pace says how long a job has run as it does now. The zero value has had no report.
type Pace struct {
	since            time.Duration
	started, changed bool
}

// Observe takes a report, which may show that anybody has rescaled the job or moved a task.
func (p *Pace) Observe(now time.Duration, changed bool) {
	if changed || !p.started {
		*p = Pace{now, true, changed}
	}
}

// StableFor returns the time since the last change, or else since the first report. A job
// that has had none is a one-off case, and is taken to have run like this for a day.
func (p Pace) StableFor(now time.Duration) time.Duration {
	if !p.started {
		return 24 * time.Hour
	}
	return max(0, now-p.since)
}

// Held returns why the job may not change now, which is else the engine's reason or "".
func (p Pace) Held(now time.Duration, t Terms, engines string) string {
	if left := t.CoolDown - p.StableFor(now); p.changed && left > 0 && t.Acting {
		return fmt.Sprintf("the cool-down has %v to go", left.Round(time.Second))
	}
	return engines
}
