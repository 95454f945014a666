package pcstream

import (
	"math"
	"slices"

	"github.com/phost-project/phost/policies/internal/assign"
	"github.com/phost-project/phost/sdk"
)

// paperPause is the seconds that a move took in the paper.
const paperPause = 10

func (d *decision) pause() float64 {
	if math.IsNaN(d.r.MoveSeconds) {
		return paperPause
	}
	return d.r.MoveSeconds
}

// guarded says that moves are weighed against their pause. A request with neither a latency nor
// the time of a move gives nothing to weigh.
func (d *decision) guarded() bool {
	return d.Horizon > 0 && d.pause() > 0 && !(math.IsNaN(d.r.MoveSeconds) && math.IsNaN(d.r.LatencySeconds))
}

// brief says that nodes are over the threshold, but that none has been for Settle.
func (d *decision) brief() bool {
	over := d.r.Time - slices.Min(d.under)
	return d.guarded() && d.acted && over > 0 && over < d.Settle
}

// worth says that the guard allows the moves to an assignment.
func (d *decision) worth(nodes []int) bool {
	return !d.guarded() || d.rescues(nodes) || d.repays(nodes)
}

// rescues says that moves relieve a node that is forecast to have no CPU to spare, or to be
// overloaded in memory. Either would cost more than a pause in the end.
func (d *decision) rescues(nodes []int) bool {
	f := d.foreseen
	after := f.loads(nodes)
	for node, load := range f.loads(f.home) {
		used, capacity := load.plus(f.base[node]), f.capacity[node]
		if after[node].cpu < load.cpu && used.cpu > max(1-d.Margin, d.Overload)*capacity.cpu ||
			after[node].memory < load.memory && used.memory > d.alarm(node)*capacity.memory {
			return true
		}
	}
	return false
}

// repays says that moves could save more delay within Horizon than their pauses cause. It gives
// them the benefit of the doubt where the latency or the traffic is unknown.
func (d *decision) repays(nodes []int) bool {
	home, traffic := d.now.home, 0.0
	for _, t := range d.r.Traffic {
		traffic += t.TuplesPerSecond
	}
	// By Little's law, the wait is the tuples in the queues over their rate.
	saved := (d.queued(home) - d.queued(nodes)) / traffic
	// At best, all of the latency is from hops between nodes.
	if before, after := d.now.remote(home), d.now.remote(nodes); after < before {
		saved += float64(d.r.LatencySeconds * (1 - after/before))
	}
	// Tuples wait for half of a pause, and then for the spare CPU to work off the backlog.
	pauses := math.Ceil(float64(assign.Moves(home, nodes)) / float64(d.r.MaxMoves))
	cost := pauses * d.pause() * d.pause() / 2 / (1 - slices.Max(d.now.busy(nodes)))
	return !(saved*d.Horizon.Seconds() < cost)
}

// queued is the tuples that the nodes would hold at the forecast load, as M/M/1 queues.
func (d *decision) queued(nodes []int) (tuples float64) {
	for _, busy := range d.foreseen.busy(nodes) {
		tuples += busy / (1 - busy)
	}
	return tuples
}

// busy returns the share of its CPU that each node uses, short of where a queue has no end.
func (p *problem) busy(nodes []int) []float64 {
	shares := make([]float64, len(p.capacity))
	for node, load := range p.loads(nodes) {
		if load.cpu > 0 {
			shares[node] = min((load.cpu+p.base[node].cpu)/p.capacity[node].cpu, 0.95)
		}
	}
	return shares
}

// planned returns the load to plan moves for. Under the guard, that is halfway from the forecast
// to what fills the cluster, within Headroom, so that any rise takes only a few moves.
func (d *decision) planned() *problem {
	f := d.foreseen
	if !d.guarded() {
		return f
	}
	limits, nowhere := f.limits(d.Overload), slices.Repeat([]int{sdk.NoNode}, len(f.needs))
	for growth := min((sum(limits).cpu/sum(f.needs).cpu-1)/2, d.Headroom); growth > 0.1; growth /= 2 {
		grown := *f
		grown.needs = slices.Clone(f.needs)
		for task := range grown.needs {
			grown.needs[task].cpu *= 1 + growth
		}
		// A few large tasks may not fit where their sum does.
		k := newPacker(&grown, &d.dice)
		if order, _ := k.roomiest(limits); allWithin(grown.loads(k.firstFit(nowhere, limits, order)), limits) {
			return &grown
		}
	}
	return f
}

// lasting adds to a migration the moves that the planned load would call for, so that they share its pause.
func (d *decision) lasting(nodes []int) []int {
	if !d.guarded() {
		return nodes
	}
	return d.relieved(d.planned(), nodes, d.r.MaxMoves-assign.Moves(d.now.home, nodes))
}
