package sdktest

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/phost-project/phost/sdk"
)

// Cluster returns a request to schedule new tasks, "task0" onward, on idle nodes, "node0"
// onward. Nothing has moved for an hour, a move takes 10 s, and every task may move.
func Cluster(capacities, needs []sdk.Resources, traffic ...sdk.Traffic) *sdk.ScheduleRequest {
	r := &sdk.ScheduleRequest{
		Call: sdk.Call{Sequence: 1, Time: time.Hour}, Traffic: traffic,
		ForecastStep: time.Minute, MoveSeconds: 10, MaxMoves: len(needs), StableFor: time.Hour, LatencySeconds: 0.1,
	}
	for i, capacity := range capacities {
		r.Nodes = append(r.Nodes, sdk.Node{Name: fmt.Sprint("node", i), Capacity: capacity})
	}
	for i, n := range needs {
		r.Tasks = append(r.Tasks, sdk.Task{Name: fmt.Sprint("task", i), Needs: n, Node: sdk.NoNode})
	}
	Running(r, r.Unchanged().Nodes...)
	return r
}

// Running puts each task of a request on a node. A node then uses what its tasks need, and
// that is also its forecast for five steps.
func Running(r *sdk.ScheduleRequest, nodes ...int) {
	for task, node := range nodes {
		r.Tasks[task].Node = node
	}
	for node, load := range r.Loads(r.Unchanged()) {
		r.Nodes[node].Used, r.Nodes[node].Forecast = load, slices.Repeat([]sdk.Resources{load}, 5)
	}
}

// Schedule asks the policy, and fails the test if it errs or gives an assignment that the
// host would reject.
func Schedule(t testing.TB, policy sdk.Scheduler, r *sdk.ScheduleRequest) sdk.Assignment {
	t.Helper()
	chosen, err := policy.Schedule(r)
	if err != nil {
		t.Fatalf("Schedule: %v", err)
	}
	if len(chosen.Nodes) != len(r.Tasks) {
		t.Fatalf("Schedule gave %d nodes for %d tasks", len(chosen.Nodes), len(r.Tasks))
	}
	for task, node := range chosen.Nodes {
		if node < sdk.NoNode || node >= len(r.Nodes) || node == sdk.NoNode && r.Tasks[task].Node != sdk.NoNode {
			t.Fatalf("Schedule put %s on node %d, which is not one of the %d", r.Tasks[task].Name, node, len(r.Nodes))
		}
	}
	before := r.Loads(r.Unchanged())
	for node, load := range r.Loads(chosen) {
		n := r.Nodes[node]
		if !load.Within(sdk.Resources{CPU: max(n.Capacity.CPU, before[node].CPU), MemoryMB: max(n.Capacity.MemoryMB, before[node].MemoryMB)}) {
			t.Fatalf("Schedule put %+v on %s, which has %+v", load, n.Name, n.Capacity)
		}
	}
	for task, node := range r.Spread(chosen).Nodes {
		if node != chosen.Nodes[task] {
			t.Fatalf("Schedule left out %s, though it fits on %s", r.Tasks[task].Name, r.Nodes[node].Name)
		}
	}
	return chosen
}
