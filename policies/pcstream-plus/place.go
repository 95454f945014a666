package pcstreamplus

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/phost-project/phost/policies/internal/assign"
	"github.com/phost-project/phost/sdk"
)

// place answers a request in which some tasks have no node.
func (d *decision) place() sdk.Assignment {
	homeless := assign.Homeless(d.r.Tasks)
	var a sdk.Assignment
	blind, all := !assign.Measured(homeless), len(homeless) == len(d.home)
	switch {
	case !d.Partition || blind && !all:
		a = d.r.Spread(assign.Answer(d.home, "tasks without a node are spread evenly"))
	case blind:
		a = d.r.Spread(d.guess())
	case !d.ran:
		// Few tasks need little more than the usual effort, and should keep to the usual deadline.
		a = d.house(min(d.FirstEffort, max(d.Effort, 2500*len(homeless)*len(homeless))))
	default:
		a = d.house(d.Effort / 2)
	}
	d.began, d.acted = d.r.Time, d.acted || !all
	if slices.Contains(a.Nodes, sdk.NoNode) && (blind || !d.Partition) {
		return d.pack()
	}
	return a
}

// guess places tasks of which nothing is known. That costs no pause, so it is worth a bet that the
// tasks are light. Each node gets a like part of every operator, which balances the nodes whichever
// operator turns out to be heavy.
func (d *decision) guess() sdk.Assignment {
	r, nodes := d.r, make([]int, len(d.r.Nodes))
	for node := range nodes {
		nodes[node] = node
	}
	slices.SortStableFunc(nodes, func(a, b int) int { return cmp.Compare(r.Nodes[b].Capacity.CPU, r.Nodes[a].Capacity.CPU) })
	used, cores := 0, 0.0
	for ; used < len(nodes) && (used == 0 || cores*d.TasksPerCore < float64(len(r.Tasks))); used++ {
		cores += r.Nodes[nodes[used]].Capacity.CPU
	}
	a, order, placed, filled := r.Unchanged(), d.model().interleaved(), 0, 0.0
	for _, node := range nodes[:used] {
		var load sdk.Resources
		capacity := r.Nodes[node].Capacity
		for filled += capacity.CPU; placed < len(order) && (float64(placed)+0.5)*cores < filled*float64(len(order)); placed++ {
			task := order[placed]
			if more := load.Plus(r.Tasks[task].Needs); more.Within(capacity) {
				a.Nodes[task], load = node, more
			}
		}
	}
	a.Reason = fmt.Sprintf("not yet measured, so each operator is shared among the largest %d of %d nodes", used, len(nodes))
	return a
}

// house finds nodes for measured tasks, and leaves running ones where they are. It passes the
// threshold only if it must.
func (d *decision) house(effort int) sdk.Assignment {
	cores := d.expected()
	level := d.level(cores)
	for {
		p := d.problem(cores, level)
		p.mostMoves = 0
		p.spare(p.homes())
		nodes, score := d.solve(p, p.homes(), effort)
		if d.legal(nodes) {
			reason := "placed the tasks that had no node: " + d.describe(nodes)
			if level > d.Overload || score.excess > 0 && level < 1 {
				reason += "; to fit, a node is over the threshold"
			}
			return assign.Answer(nodes, reason)
		}
		if level == 1 {
			return d.repack(p, effort/2)
		}
		cores, level, effort = d.present(), 1, effort/2
	}
}

// pack leaves it to pcstream, which fits tasks more tightly, and says what is lacking if it cannot.
func (d *decision) pack() sdk.Assignment {
	packed, err := d.paper().Schedule(d.r)
	if err != nil {
		return d.r.Spread(assign.Answer(d.home, err.Error()))
	}
	if n := assign.Moves(d.home, packed.Nodes); n > d.r.MaxMoves {
		return d.r.Spread(assign.Answer(d.home, fmt.Sprintf("making room for all tasks would take %d moves, and %d are allowed", n, d.r.MaxMoves)))
	}
	return packed
}

// repack is for when the tasks fit only if running ones make way, or only without regard to traffic.
func (d *decision) repack(p *problem, effort int) sdk.Assignment {
	if p.mostMoves = int32(min(d.r.MaxMoves, len(d.home))); p.mostMoves > 0 && slices.Max(d.home) != sdk.NoNode {
		if nodes, _ := d.solve(p, p.homes(), effort); d.legal(nodes) {
			return assign.Answer(nodes, "running tasks make way for those that had no node: "+d.describe(nodes))
		}
	}
	packed := d.pack()
	if slices.Contains(packed.Nodes, sdk.NoNode) || assign.Moves(d.home, packed.Nodes) > 0 {
		return packed
	}
	start := make([]int32, len(packed.Nodes))
	for task, node := range packed.Nodes {
		start[task] = int32(node)
	}
	if nodes, _ := d.solve(p, start, effort); d.legal(nodes) {
		return assign.Answer(nodes, "the tasks barely fit: "+d.describe(nodes))
	}
	return packed
}

// level is how full a node may get: to the threshold, unless the whole cluster is fuller than that.
func (d *decision) level(cores []float64) float64 {
	var needs, capacity sdk.Resources
	for task, t := range d.r.Tasks {
		needs = needs.Plus(sdk.Resources{CPU: cores[task], MemoryMB: t.Needs.MemoryMB})
	}
	for node, base := range d.bases() {
		needs, capacity = needs.Plus(base), capacity.Plus(d.r.Nodes[node].Capacity)
	}
	if overall := max(needs.CPU/capacity.CPU, needs.MemoryMB/capacity.MemoryMB); overall > d.Overload {
		return min(overall+d.Margin, 1)
	}
	return d.Overload
}

// spare raises each limit to the node's load under an assignment, so that no task has to leave.
func (p *problem) spare(at []int32) {
	for node, load := range p.loads(p.graph, at) {
		load = load.times(rounding)
		p.limits[node] = amount{max(p.limits[node].cpu, load.cpu), max(p.limits[node].memory, load.memory)}
	}
}
