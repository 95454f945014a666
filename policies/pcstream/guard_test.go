package pcstream

import (
	"math"
	"slices"
	"testing"

	"github.com/phost-project/phost/policies/internal/assign"
	"github.com/phost-project/phost/sdk"
	"github.com/phost-project/phost/sdk/sdktest"
)

// chain has twelve tasks in a row, each of so many cores, dealt out to six nodes of one core.
func chain(cores, tuples float64) *sdk.ScheduleRequest {
	var traffic []sdk.Traffic
	for task := range 11 {
		traffic = append(traffic, flow(task, task+1, tuples))
	}
	r := sdktest.Cluster(sized(1, 1, 1, 1, 1, 1), slices.Repeat([]sdk.Resources{{CPU: cores, MemoryMB: 10}}, 12), traffic...)
	sdktest.Running(r, r.Spread(r.Unchanged()).Nodes...)
	return r
}

func moves(t *testing.T, p *Policy, r *sdk.ScheduleRequest) int {
	t.Helper()
	return assign.Moves(r.Unchanged().Nodes, sdktest.Schedule(t, p, r).Nodes)
}

func TestAPartitionMustBeAbleToRepayItsPause(t *testing.T) {
	unknown := math.NaN()
	for _, c := range []struct {
		latency, pause float64
		most           int
		moves          bool
	}{
		{0.01, 10, 12, true}, {0.001, 10, 12, false}, {0.01, 60, 12, false}, {0.01, 10, 1, false},
		{0.001, 0, 12, true}, {0.001, unknown, 12, false}, {unknown, 10, 12, true}, {unknown, unknown, 12, true},
	} {
		r := chain(0.05, 1000)
		r.LatencySeconds, r.MoveSeconds, r.MaxMoves = c.latency, c.pause, c.most
		if guarded, paper := moves(t, sdktest.New[Policy](t), r), moves(t, sdktest.New(t, unguarded), r); guarded > 0 != c.moves || paper == 0 {
			t.Errorf("%+v: %d moves, and %d unguarded", c, guarded, paper)
		}
	}
}

func TestAMigrationMustRepayItsPauseUnlessANodeWouldRunOut(t *testing.T) {
	for _, c := range []struct {
		tuples   float64
		forecast sdk.Resources
		moves    bool
	}{
		{1000, sdk.Resources{CPU: 0.85}, false}, {10, sdk.Resources{CPU: 0.85}, true},
		{1000, sdk.Resources{CPU: 0.97}, true}, {1000, sdk.Resources{MemoryMB: 0.85 * 1024}, true},
	} {
		r := chain(0.1, c.tuples)
		r.LatencySeconds, r.Nodes[0].Forecast[4] = 0.001, c.forecast
		if n := moves(t, sdktest.New(t, func(p *Policy) { p.Remote = 1 }), r); n > 0 != c.moves {
			t.Errorf("%+v: %d moves", c, n)
		}
	}
}

func TestGuardedMovesLastThroughARisingLoad(t *testing.T) {
	pauses := func(p *Policy) (n int) {
		r := chain(0.03, 1000)
		for step := range 300 {
			for task := range r.Tasks {
				r.Tasks[task].Needs.CPU = 0.03 + 0.001*float64(step)
			}
			n += min(follow(t, p, r, 1, nil), 1)
			if _, _, fullest, _ := naiveScore(r, r.Unchanged().Nodes, 0.5, 1); fullest > 1 {
				t.Fatalf("at step %d, a node is %v full", step, fullest)
			}
		}
		return n
	}
	if guarded, paper := pauses(sdktest.New[Policy](t)), pauses(sdktest.New(t, unguarded)); guarded == 0 || 2*guarded > paper {
		t.Errorf("%d pauses, and %d unguarded", guarded, paper)
	}
}

func TestABriefOverloadMovesNothing(t *testing.T) {
	for rounds, want := range map[int]bool{3: false, 9: true} {
		p, r := sdktest.New[Policy](t), twoPipelines()
		follow(t, p, r, 30, nil)
		for task := range 4 {
			r.Tasks[task].Needs.CPU = 0.495
		}
		if moved := follow(t, p, r, rounds, nil); moved > 0 != want {
			t.Errorf("%d moves in %d rounds", moved, rounds)
		}
	}
}
