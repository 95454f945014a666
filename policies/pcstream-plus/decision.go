package pcstreamplus

import (
	"fmt"
	"time"

	"github.com/phost-project/phost/policies/internal/assign"
	"github.com/phost-project/phost/sdk"
)

// A decision is the answering of one request.
type decision struct {
	*Policy
	r    *sdk.ScheduleRequest
	home []int

	// These are worked out when first needed.
	modelled *model
	hop      float64
}

func (d *decision) model() *model {
	if d.modelled == nil {
		d.modelled = newModel(d.r)
	}
	return d.modelled
}

// revise answers a request in which every task runs.
func (d *decision) revise() sdk.Assignment {
	now := d.r.Time
	node, fullness := d.fullest()
	// Having left room itself, the policy need not take noise for an overload.
	threshold := d.Overload * rounding
	if d.acted {
		threshold = min(d.Overload+d.Margin, rounding)
	}
	if fullness <= threshold || !d.Migrate {
		d.calm = now
	}
	a := assign.Answer(d.home, "")
	lasts := func(since time.Duration) bool { return now > since && now-since >= d.Settle }
	switch {
	case d.r.MaxMoves == 0:
		a.Reason = "no task may move now"
	case d.settling():
		a.Reason = "waiting for the tasks to settle"
	case d.harmed() && now >= d.nextRelief:
		a = d.relieve()
		a.Reason = "overloads have cost more than a pause would; " + a.Reason
	case (lasts(d.calm) || lasts(d.unsaturated)) && now >= d.nextRelief:
		a = d.relieve()
		a.Reason = fmt.Sprintf("%s is expected to be %.0f%% full; %s", d.r.Nodes[node].Name, 100*fullness, a.Reason)
	case now > d.calm || now > d.unsaturated:
		a.Reason = fmt.Sprintf("%s is expected to be %.0f%% full; waiting to see whether moves would help", d.r.Nodes[node].Name, 100*fullness)
	case d.Partition && now >= d.nextGain && now-d.began >= d.Settle:
		a = d.improve()
	default:
		a.Reason = "no node is expected to be overloaded"
	}
	d.acted = d.acted || assign.Moves(d.home, a.Nodes) > 0
	return a
}

// fullest returns the node with tasks that is expected to use most of its scarcer resource.
func (d *decision) fullest() (fullest int, most float64) {
	loads, cores := d.bases(), d.expected()
	for task, node := range d.home {
		loads[node] = loads[node].Plus(sdk.Resources{CPU: cores[task], MemoryMB: d.r.Tasks[task].Needs.MemoryMB})
	}
	for _, node := range d.home {
		n := d.r.Nodes[node]
		if fullness := max(loads[node].CPU/n.Capacity.CPU, loads[node].MemoryMB/n.Capacity.MemoryMB); fullness > most {
			fullest, most = node, fullness
		}
	}
	return fullest, most
}

// relieve makes room on all nodes at once, since one pause for many tasks is shorter than many.
func (d *decision) relieve() sdk.Assignment {
	cores := d.planned(1)
	if d.saturated() || d.harmed() {
		// The tasks wanted more than they got.
		cores = d.planned(1 + d.Headroom)
	}
	p := d.problem(cores, d.level(cores))
	before := p.score(p.graph, p.homes())
	nodes, after := d.solve(p, p.homes(), d.Effort)
	// The excess is in mean tasks.
	if helps := after.excess < before.excess-d.Margin || after.excess == 0 && before.excess > 0; !helps || !d.legal(nodes) {
		d.nextRelief, d.harm = d.r.Time+d.Settle, 0
		return assign.Answer(d.home, "no moves were found that help")
	}
	// A node that stays full hides how much its tasks need, so the forecast cannot show that gain.
	full := d.r.Time-d.unsaturated >= d.Settle && d.busiest(d.home, d.present()) >= 0.99
	if !full && !d.harmed() && !d.shortOfMemory() && !d.repays(nodes) {
		d.nextRelief = d.r.Time + d.Settle
		return assign.Answer(d.home, "moves would not repay their pause")
	}
	return assign.Answer(nodes, fmt.Sprintf("moving %d of %d tasks leaves %s", assign.Moves(d.home, nodes), len(nodes), d.describe(nodes)))
}

// improve looks for moves that repay their pauses, and crowd no node.
func (d *decision) improve() sdk.Assignment {
	share, _ := d.model().remote(d.home)
	if share <= d.Remote || !assign.Measured(d.r.Tasks) {
		return assign.Answer(d.home, fmt.Sprintf("no node is expected to be overloaded, and %.0f%% of the traffic goes between nodes", 100*share))
	}
	d.nextGain = d.r.Time + 10*d.Settle
	p := d.problem(d.planned(1), d.Overload)
	p.spare(p.homes())
	before := p.score(p.graph, p.homes())
	nodes, after := d.solve(p, p.homes(), d.Effort)
	n := assign.Moves(d.home, nodes)
	// Where only some tasks may move at once, a step need only gain its share, and more may follow.
	allowed := min(float64(d.r.MaxMoves)/float64(len(nodes)), 1)
	if n == 0 || after.cost >= (1-float64(allowed*d.Margin))*before.cost || !d.legal(nodes) || !d.repays(nodes) {
		return assign.Answer(d.home, "no moves were found that would repay their pauses")
	}
	if allowed < 1 {
		d.nextGain = d.r.Time
	}
	return assign.Answer(nodes, fmt.Sprintf("moving %d of %d tasks repays the pause within %v, and leaves %s, down from %.0f%%",
		n, len(nodes), d.payback().Round(time.Minute), d.describe(nodes), 100*share))
}

func (d *decision) solve(p *problem, start []int32, effort int) ([]int, score) {
	if n := len(start); n < 25 {
		effort = min(effort, 85*n*n*n) // so few tasks have few assignments to try
	}
	at, score := d.Policy.solve(p, start, effort, d.r.Rand().Uint64())
	nodes := make([]int, len(at))
	for task, node := range at {
		nodes[task] = int(node)
	}
	return nodes, score
}

// legal says that no node's load both grows and ends above its capacity.
func (d *decision) legal(nodes []int) bool {
	before := d.r.Loads(d.r.Unchanged())
	for node, load := range d.r.Loads(assign.Answer(nodes, "")) {
		c := d.r.Nodes[node].Capacity
		if !load.Within(sdk.Resources{CPU: max(c.CPU, before[node].CPU), MemoryMB: max(c.MemoryMB, before[node].MemoryMB)}) {
			return false
		}
	}
	return true
}

func (d *decision) describe(nodes []int) string {
	active := map[int]bool{}
	for _, node := range nodes {
		active[node] = true
	}
	share, _ := d.model().remote(nodes)
	return fmt.Sprintf("%d of %d nodes in use, with %.0f%% of the traffic between them", len(active), len(d.r.Nodes), 100*share)
}
