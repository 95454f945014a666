package tcstorm

import (
	"cmp"
	"slices"

	"github.com/phost-project/phost/sdk"
)

// A filling is an assignment in the making.
type filling struct {
	r     *sdk.ScheduleRequest
	nodes []int
	loads []sdk.Resources
	// level is how full a node may get for the sake of traffic.
	level float64
	flows [][]sdk.Traffic // per task, in both directions, with the partner as To
}

// colocate gives a node to each task that has none and fits, going through the pairs from the
// busiest down.
func (p *Policy) colocate(r *sdk.ScheduleRequest, a sdk.Assignment) sdk.Assignment {
	var needs sdk.Resources
	var cluster sdk.Node
	for _, t := range r.Tasks {
		needs = needs.Plus(t.Needs)
	}
	for _, n := range r.Nodes {
		cluster.Capacity = cluster.Capacity.Plus(n.Capacity)
	}
	f := filling{r, slices.Clone(a.Nodes), r.Loads(a), min(fullness(needs, cluster)+p.Imbalance, p.Overload), make([][]sdk.Traffic, len(r.Tasks))}
	for _, t := range r.Traffic {
		f.flows[t.From] = append(f.flows[t.From], t)
		f.flows[t.To] = append(f.flows[t.To], sdk.Traffic{From: t.To, To: t.From, TuplesPerSecond: t.TuplesPerSecond})
	}
	pairs := slices.Clone(r.Traffic)
	slices.SortFunc(pairs, func(a, b sdk.Traffic) int {
		if a.TuplesPerSecond != b.TuplesPerSecond {
			return cmp.Compare(b.TuplesPerSecond, a.TuplesPerSecond)
		}
		return cmp.Or(a.From-b.From, a.To-b.To)
	})
	for _, t := range pairs {
		if f.nodes[t.From] == sdk.NoNode && f.nodes[t.To] == sdk.NoNode {
			both := sdk.Resources{}.Plus(r.Tasks[t.From].Needs).Plus(r.Tasks[t.To].Needs)
			if node := f.leastLoaded(t.From, both); node != sdk.NoNode && f.with(node, both) <= p.Overload {
				f.put(t.From, node)
				f.put(t.To, node)
			}
		}
		f.join(t.From)
		f.join(t.To)
	}
	for task := range f.nodes {
		f.join(task)
	}
	return r.Spread(sdk.Assignment{Nodes: f.nodes})
}

func (f *filling) put(task, node int) {
	f.nodes[task], f.loads[node] = node, f.loads[node].Plus(f.r.Tasks[task].Needs)
}

func (f *filling) with(node int, needs sdk.Resources) float64 {
	return fullness(f.loads[node].Plus(needs), f.r.Nodes[node])
}

// leastLoaded counts the needs in, since nodes differ in size. A tie leaves the task where it is.
func (f *filling) leastLoaded(task int, needs sdk.Resources) int {
	best, least := sdk.NoNode, 1.0
	for node := range f.loads {
		if x := f.with(node, needs); x < least || x == least && (best == sdk.NoNode || node == f.r.Tasks[task].Node) {
			best, least = node, x
		}
	}
	return best
}

// join puts a task that has no node where it has most traffic, or else on the least loaded.
func (f *filling) join(task int) {
	if f.nodes[task] != sdk.NoNode {
		return
	}
	traffic, needs := make([]float64, len(f.loads)), f.r.Tasks[task].Needs
	for _, t := range f.flows[task] {
		if node := f.nodes[t.To]; node != sdk.NoNode {
			traffic[node] += t.TuplesPerSecond
		}
	}
	best, most := f.leastLoaded(task, needs), 0.0
	for node, x := range traffic {
		if x > most && f.with(node, needs) <= f.level {
			best, most = node, x
		}
	}
	if best != sdk.NoNode {
		f.put(task, best)
	}
}
