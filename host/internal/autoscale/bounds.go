package autoscale

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/phost-project/phost/host/internal/core/rollout"
	"github.com/phost-project/phost/host/internal/hook/scale"
)

func higher(a, b int) int { return max(a, b) }
func lower(a, b int) int  { return min(a, b) }

// tie gives tied operators one value.
func (o *Observation) tie(p Plan, pick func(a, b int) int) {
	for changed := true; changed; {
		changed = false
		for _, op := range o.Operators {
			for _, other := range op.TiedTo {
				if a, b := p[other], p[op.Name]; a != b {
					p[other], p[op.Name], changed = pick(a, b), pick(a, b), true
				}
			}
		}
	}
}

// bound writes into the load what each operator could have if no other grew. The policy then makes
// the best of that, and can name a safe rate if it is too little.
func (o *Observation) bound(freeSlots int, b ban, users rollout.Bounds) {
	least, most, groups := Plan{}, Plan{}, o.slotsByGroup(o.plan())
	for _, op := range o.Operators {
		floor, ceiling := max(op.MinParallelism, o.Requested[op.Name].Lower), min(op.MaxParallelism, groups[op.SlotGroup]+freeSlots)
		if banned, ok := b.Floor[op.Name]; ok {
			floor = max(floor, op.within(users, banned))
		}
		if banned, ok := b.Ceiling[op.Name]; ok {
			ceiling = min(ceiling, op.within(users, banned))
		}
		if op.Pinned != "" {
			floor, ceiling = op.Parallelism, op.Parallelism
		}
		least[op.Name], most[op.Name] = min(floor, op.Parallelism), max(ceiling, op.Parallelism)
	}
	o.tie(least, higher)
	o.tie(most, lower)
	for _, op := range o.Load.Operators {
		op.MinParallelism, op.MaxParallelism = uint32(least[op.Name]), uint32(most[op.Name])
	}
}

// within returns the nearest parallelism that the user's bounds allow, which outrank a ban and a rollback.
func (op Operator) within(users rollout.Bounds, tasks int) int {
	if op.Pinned != "" || op.Finished {
		return tasks
	}
	least, most := users.Of(op.Name, op.ID)
	return min(max(tasks, min(least, op.MaxParallelism)), cmp.Or(most, math.MaxInt))
}

// caps says why operators may have no more tasks, where that is the loop's doing.
func (o *Observation) caps(b ban, now time.Time) map[string]scale.Cap {
	caps, left := map[string]scale.Cap{}, b.Until.Sub(now).Round(time.Second)
	for _, op := range o.Operators {
		switch ceiling, banned := b.Ceiling[op.Name]; {
		case op.Pinned != "":
			caps[op.Name] = scale.Cap{Cause: "bound", Why: op.Pinned + ", so it gets no more tasks"}
		case !banned || ceiling > op.Parallelism:
		case b.Futile:
			caps[op.Name] = scale.Cap{Cause: "external", Why: fmt.Sprintf("%s; it may try more again in %v", scale.NoFaster, left)}
		default:
			caps[op.Name] = scale.Cap{Cause: "bound", Why: fmt.Sprintf("gets no more tasks for another %v, since its last rescale was taken back", left)}
		}
	}
	return caps
}

// allowed returns the user's bounds on each operator by its very name. Tied operators get the tightest of any of them.
func (o *Observation) allowed(b rollout.Bounds) (all []rollout.VertexBounds) {
	if len(b.Vertices) == 0 {
		return nil
	}
	least, most := Plan{}, Plan{}
	for _, op := range o.Operators {
		floor, ceiling := b.Of(op.Name, op.ID)
		least[op.Name], most[op.Name] = floor, cmp.Or(ceiling, math.MaxInt32)
	}
	o.tie(least, higher)
	o.tie(most, lower)
	for _, op := range o.Operators {
		all = append(all, rollout.VertexBounds{Pattern: op.Name, Exact: true, Least: least[op.Name], Most: most[op.Name]})
	}
	return all
}
