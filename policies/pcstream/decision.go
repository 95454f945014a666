package pcstream

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/phost-project/phost/policies/internal/assign"
	"github.com/phost-project/phost/sdk"
)

// A decision chooses between partitioning, migrating and leaving things be.
type decision struct {
	*Policy
	r             *sdk.ScheduleRequest
	now, foreseen *problem
	dice          dice
}

func (d *decision) stay(reason string) sdk.Assignment { return assign.Answer(d.now.home, reason) }

func (d *decision) decide() sdk.Assignment {
	d.watch()
	if slices.Contains(d.now.home, sdk.NoNode) {
		return d.place()
	}
	if a, ok := d.pursue(); ok {
		return a
	}
	switch {
	case d.r.MaxMoves == 0:
		return d.stay("no task may move now")
	case d.settling():
		return d.stay("waiting for the tasks to settle")
	case d.brief():
		return d.stay("waiting to see whether an overload lasts")
	}
	nodes, reason := d.migrate(d.now.home)
	due, fullest := d.due(), d.now.fullest(nodes)
	saturated := fullest > max(1-d.Margin, d.Overload)
	if d.Partition && (due || saturated) {
		fresh, short := d.partition(d.now, d.planned(), &d.dice)
		if fresh == nil {
			reason = lacking(short)
		} else {
			fresh = d.relieved(d.foreseen, fresh, math.MaxInt)
			// A saturated node hides how much its tasks want, so only a clear cure is worth moves.
			cures := d.broken(nodes) || saturated && d.now.fullest(fresh) < fullest-float64(2*d.Margin)
			better := due && d.better(fresh, nodes)
			if cures || better && d.worth(fresh) {
				return d.adoptPartition(fresh)
			}
			if better {
				reason += "; a new partition would not repay its pause"
			}
		}
	}
	if assign.Moves(d.now.home, nodes) == 0 {
		return d.stay(reason)
	}
	if nodes = d.lasting(nodes); !d.worth(nodes) {
		return d.stay(reason + ", but moves would not repay their pause")
	}
	return d.adopt(nodes, reason)
}

// broken says that a node is above its capacity, which is a hard constraint even where no single
// move can restore it. A saturated node reads as just about full whatever runs on it, so once this
// policy has tried, it takes more than noise.
func (d *decision) broken(nodes []int) bool {
	level := 1.0
	if d.acted {
		level += d.Margin
	}
	return !allWithin(d.now.loads(nodes), d.now.limits(level))
}

// due says that a search is called for. Where even the best partition is over the threshold
// for traffic, it takes more than that partition left.
func (d *decision) due() bool {
	remote := d.now.remote(d.now.home)
	return assign.Measured(d.r.Tasks) && d.now.rows > 0 && (d.blind || remote > d.Remote && (d.reached == 0 || remote > d.reached+d.Margin))
}

// better says whether a new partition is a clear gain, and notes what the search achieved.
func (d *decision) better(fresh, current []int) bool {
	first := d.blind || d.reached == 0
	d.blind, d.reached = false, d.now.remote(current)
	return d.now.remote(fresh) < d.reached-d.Margin || first && d.now.active(fresh) < d.now.active(current)
}

func (d *decision) adoptPartition(nodes []int) sdk.Assignment {
	remote, fullest := d.now.remote(nodes), d.foreseen.fullest(nodes)
	d.blind, d.reached = d.now.rows == 0, max(remote, sameZ)
	reason := fmt.Sprintf("partitioned onto %d of %d nodes, with %.0f%% of the traffic between them", d.now.active(nodes), len(d.r.Nodes), 100*remote)
	if fullest > d.Overload*rounding {
		reason += fmt.Sprintf("; to fit, a node is %.0f%% full, which is over the threshold", 100*fullest)
	}
	return d.adopt(nodes, reason)
}

// relieved takes out of an assignment the overloads that migration would undo at a load, in at most so many moves.
func (d *decision) relieved(load *problem, nodes []int, most int) []int {
	m := d.newMover(load, nodes)
	for _, node := range m.overloaded(func(int) float64 { return d.Overload }) {
		most -= m.relieve(node, most)
	}
	return m.nodes
}

// migrate relieves the nodes that are forecast to be overloaded, the fullest first.
func (d *decision) migrate(nodes []int) (_ []int, reason string) {
	m := d.newMover(d.foreseen, nodes)
	over := m.overloaded(d.alarm)
	if len(over) == 0 {
		return nodes, "no node is forecast to be overloaded"
	}
	reason = fmt.Sprintf("%s is forecast to be %.0f%% full", d.r.Nodes[over[0]].Name, 100*m.fullness(over[0], m.loads[over[0]]))
	if !d.Migrate {
		return nodes, reason + ", but migration is off"
	}
	left := d.r.MaxMoves
	for i := 0; i < len(over) && left > 0; i++ {
		left -= m.relieve(over[i], left)
	}
	if left == d.r.MaxMoves {
		reason += ", but no other has room under the threshold"
	}
	return m.nodes, reason
}

// place answers a request in which some tasks have no node.
func (d *decision) place() sdk.Assignment {
	r, homeless := d.r, assign.Homeless(d.r.Tasks)
	nodes, reason := r.Spread(r.Unchanged()).Nodes, "spread evenly"
	mostlyNew, afresh := 2*len(homeless) > len(r.Tasks), false
	switch {
	case !assign.Measured(homeless):
		d.blind, reason = true, "spread evenly until the tasks are measured"
	case !mostlyNew || r.MaxMoves == 0 && len(homeless) < len(r.Tasks):
		m := d.newMover(d.foreseen, d.now.home)
		m.house(newPacker(d.foreseen, &d.dice).bySize)
		nodes, reason = r.Spread(assign.Answer(m.nodes, "")).Nodes, "tasks without a node go to the least used ones"
	default:
		afresh = d.Partition
	}
	if !afresh && !slices.Contains(nodes, sdk.NoNode) && (!d.Partition || !d.broken(nodes)) {
		return d.adopt(nodes, reason)
	}
	// If running tasks are already making way, a new partition would only send them elsewhere.
	if d.plan != nil && d.legal(d.plan.nodes) {
		return assign.Answer(slices.Clone(d.plan.nodes), d.plan.reason)
	}
	fresh, short := d.partition(d.now, d.foreseen, &d.dice)
	switch {
	case fresh == nil:
		reason = lacking(short)
	case d.Partition:
		return d.adoptPartition(d.relieved(d.foreseen, fresh, math.MaxInt))
	default:
		reason += "; the rest would fit only by partitioning, which is off"
	}
	return d.adopt(nodes, reason)
}

func lacking(short amount) string {
	var parts []string
	if short.cpu > 0 {
		parts = append(parts, fmt.Sprintf("%.4g cores", short.cpu))
	}
	if short.memory > 0 {
		parts = append(parts, fmt.Sprintf("%.6g MB", short.memory))
	}
	return "the tasks do not fit: the best packing found is short of " + strings.Join(parts, " and ")
}
