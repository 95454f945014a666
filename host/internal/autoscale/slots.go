package autoscale

import (
	"fmt"
	"maps"
	"slices"
	"sync"
)

// A slotPool is the cluster's free slots, less those that jobs have asked for and do not yet run on.
type slotPool struct {
	mu   sync.Mutex
	free int
}

func (p *slotPool) available() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.free
}

// fit returns the nearest plan that the engine can run, with the reason if that is another. It keeps
// the slots for it from the other jobs.
func (p *slotPool) fit(o *Observation, want Plan) (fitted Plan, why string) {
	fitted = maps.Clone(want)
	if o.tie(fitted, higher); !maps.Equal(fitted, want) {
		why = "tied operators keep one parallelism"
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	running := o.plan()
	used := o.slots(running)
	if o.slots(fitted) > used+p.free {
		why = fmt.Sprintf("only %d slots are free", p.free)
		// The highest growth is taken back first.
		for ceiling := slices.Max(slices.Collect(maps.Values(fitted))); o.slots(fitted) > used+p.free; ceiling-- {
			for name, tasks := range fitted {
				fitted[name] = min(tasks, max(running[name], ceiling))
			}
		}
	}
	p.free -= max(0, o.slots(fitted)-used)
	return fitted, why
}

func (o *Observation) slotsByGroup(p Plan) map[string]int {
	groups := map[string]int{}
	for _, op := range o.Operators {
		groups[op.SlotGroup] = max(groups[op.SlotGroup], p[op.Name])
	}
	return groups
}

func (o *Observation) slots(p Plan) (n int) {
	for _, slots := range o.slotsByGroup(p) {
		n += slots
	}
	return n
}

// release adds the operators that have finished to a plan, with as few tasks as they may have.
func (o *Observation) release(p Plan) Plan {
	p = maps.Clone(p)
	for _, op := range o.Operators {
		if op.Finished && op.Pinned != "" {
			p[op.Name] = op.Parallelism
		} else if op.Finished {
			p[op.Name] = max(o.Requested[op.Name].Lower, 1)
		}
	}
	return p
}
