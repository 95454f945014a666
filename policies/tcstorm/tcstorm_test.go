package tcstorm

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/phost-project/phost/sdk"
	"github.com/phost-project/phost/sdk/sdktest"
)

// pairs has three pairs of tasks that talk much, with a little between the pairs.
func pairs() *sdk.ScheduleRequest {
	r := sdktest.Cluster(slices.Repeat([]sdk.Resources{{CPU: 1, MemoryMB: 1024}}, 3), slices.Repeat([]sdk.Resources{{CPU: 0.2, MemoryMB: 100}}, 6))
	for task, tuples := range []float64{900, 10, 800, 10, 700} {
		r.Traffic = append(r.Traffic, sdk.Traffic{From: task, To: task + 1, TuplesPerSecond: tuples})
	}
	return r
}

// step asks a minute later, and applies the answer.
func step(t *testing.T, p *Policy, r *sdk.ScheduleRequest, want ...int) {
	t.Helper()
	r.Time += time.Minute
	a := sdktest.Schedule(t, p, r)
	if !slices.Equal(a.Nodes, want) {
		t.Fatalf("the nodes are %v, want %v: %s", a.Nodes, want, a.Reason)
	}
	sdktest.Running(r, a.Nodes...)
}

func TestBusyPairsGoTogetherOnTheLeastLoadedNodes(t *testing.T) {
	step(t, sdktest.New[Policy](t), pairs(), 0, 0, 1, 1, 2, 2)
}

func TestUnknownTasksAreGatheredOnceMeasured(t *testing.T) {
	p, r := sdktest.New[Policy](t), pairs()
	for task := range r.Tasks {
		r.Tasks[task].Needs.CPU = math.NaN()
	}
	step(t, p, r, 0, 1, 2, 0, 1, 2)
	step(t, p, r, 0, 1, 2, 0, 1, 2)
	for task := range r.Tasks {
		r.Tasks[task].Needs.CPU = 0.2
	}
	step(t, p, r, 0, 0, 2, 2, 1, 1)
	step(t, p, r, 0, 0, 2, 2, 1, 1)
}

func TestItReactsToAnOverloadButNotToAForecast(t *testing.T) {
	p, r := sdktest.New[Policy](t), pairs()
	step(t, p, r, 0, 0, 1, 1, 2, 2)
	r.Nodes[0].Forecast[0].CPU = 1
	step(t, p, r, 0, 0, 1, 1, 2, 2)
	r.Tasks[0].Needs.CPU, r.Tasks[1].Needs.CPU = 0.6, 0.35
	sdktest.Running(r)
	r.Time += time.Minute
	if a := sdktest.Schedule(t, p, r); a.Nodes[0] == a.Nodes[1] || fullest(r, a) > 0.8 {
		t.Errorf("the nodes are %v: %s", a.Nodes, a.Reason)
	}
}
