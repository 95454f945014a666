package pcstream

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/phost-project/phost/sdk"
	"github.com/phost-project/phost/sdk/sdktest"
)

// sized returns amounts with 1024 MB for each core.
func sized(cores ...float64) (all []sdk.Resources) {
	for _, c := range cores {
		all = append(all, sdk.Resources{CPU: c, MemoryMB: 1024 * c})
	}
	return all
}

func flow(from, to int, tuples float64) sdk.Traffic {
	return sdk.Traffic{From: from, To: to, TuplesPerSecond: tuples}
}

// planted returns a case that fits: each node's capacity, filled so far, is cut into tasks.
func planted(seed uint64, nodes, tasks int, fill float64) *sdk.ScheduleRequest {
	random := rand.New(rand.NewPCG(seed, 1))
	capacities, needs, sums := make([]sdk.Resources, nodes), make([]sdk.Resources, tasks), make([]sdk.Resources, nodes)
	for node := range capacities {
		capacities[node] = sdk.Resources{CPU: float64(1 + random.IntN(3)), MemoryMB: float64(1024 * (1 + random.IntN(3)))}
	}
	on := random.Perm(tasks)
	for task := range needs {
		needs[task] = sdk.Resources{CPU: 0.1 + random.Float64(), MemoryMB: 0.1 + random.Float64()}
		on[task] %= nodes
		sums[on[task]] = sums[on[task]].Plus(needs[task])
	}
	var traffic []sdk.Traffic
	for task, node := range on {
		needs[task].CPU *= fill * capacities[node].CPU / sums[node].CPU
		needs[task].MemoryMB *= fill * capacities[node].MemoryMB / sums[node].MemoryMB
		for range min(task, 2) {
			traffic = append(traffic, flow(random.IntN(task), task, 10*math.Pow(100, random.Float64())))
		}
	}
	r := sdktest.Cluster(capacities, needs, traffic...)
	r.Seed = seed
	return r
}

// naiveScore is the objective, written straight from its definition.
func naiveScore(r *sdk.ScheduleRequest, nodes []int, alpha, beta float64) (z, cut, fullest float64, active int) {
	all := 0.0
	for _, t := range r.Traffic {
		if all += t.TuplesPerSecond; nodes[t.From] != nodes[t.To] {
			cut += t.TuplesPerSecond
		}
	}
	var scores []float64
	mean, balance := 0.0, 0.0
	for node, load := range r.Loads(sdk.Assignment{Nodes: nodes}) {
		if c := r.Nodes[node].Capacity; slices.Contains(nodes, node) {
			scores = append(scores, alpha*(c.MemoryMB-load.MemoryMB)/c.MemoryMB+(1-alpha)*(c.CPU-load.CPU)/c.CPU)
			fullest = max(fullest, load.CPU/c.CPU, load.MemoryMB/c.MemoryMB)
		}
	}
	for _, s := range scores {
		mean += s / float64(len(scores))
	}
	for _, s := range scores {
		balance += 1 / (1 + math.Abs(s-mean)/mean) / float64(len(scores))
	}
	return beta*(1-cut/all) + (1-beta)*balance, cut, fullest, len(scores)
}

// everyAssignment yields those that keep each node at most so full.
func everyAssignment(r *sdk.ScheduleRequest, level float64, yield func(nodes []int)) {
	nodes, loads := make([]int, len(r.Tasks)), make([]sdk.Resources, len(r.Nodes))
	var from func(task int)
	from = func(task int) {
		if task == len(nodes) {
			yield(nodes)
			return
		}
		for node, n := range r.Nodes {
			before := loads[node]
			if loads[node] = before.Plus(r.Tasks[task].Needs); loads[node].Within(sdk.Resources{CPU: level * n.Capacity.CPU, MemoryMB: level * n.Capacity.MemoryMB}) {
				nodes[task] = node
				from(task + 1)
			}
			loads[node] = before
		}
	}
	from(0)
}
