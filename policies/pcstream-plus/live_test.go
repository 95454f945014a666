package pcstreamplus

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/phost-project/phost/policies/internal/assign"
	"github.com/phost-project/phost/policies/pcstream"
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

func wantReason(t *testing.T, a sdk.Assignment, want string) {
	t.Helper()
	if !strings.Contains(a.Reason, want) {
		t.Errorf("the reason is %q, want %q in it", a.Reason, want)
	}
}

// twoPipelines runs two chains of four tasks on the given ones of four nodes.
func twoPipelines(nodes ...int) *sdk.ScheduleRequest {
	r := sdktest.Cluster(sized(2, 2, 2, 2), sized(slices.Repeat([]float64{0.2}, 8)...),
		flow(0, 1, 900), flow(1, 2, 800), flow(2, 3, 700), flow(4, 5, 900), flow(5, 6, 800), flow(6, 7, 700))
	r.LatencySeconds = 0.01
	sdktest.Running(r, nodes...)
	return r
}

// follow asks every 10 s and does as it is told. It returns how many tasks moved.
func follow(t *testing.T, p *Policy, r *sdk.ScheduleRequest, rounds int) (moved int) {
	t.Helper()
	for range rounds {
		r.Sequence, r.Time, r.StableFor = r.Sequence+1, r.Time+10*time.Second, r.StableFor+10*time.Second
		sdktest.Running(r)
		nodes := sdktest.Schedule(t, p, r).Nodes
		n := assign.Moves(r.Unchanged().Nodes, nodes)
		if n > r.MaxMoves {
			t.Fatalf("%d moves, of %d allowed", n, r.MaxMoves)
		}
		if sdktest.Running(r, nodes...); n > 0 {
			r.StableFor, moved = 0, moved+n
		}
	}
	return moved
}

func TestTasksMoveOnlyIfTheGainRepaysThePause(t *testing.T) {
	for _, c := range []struct {
		seconds     float64
		most, moves int
	}{{1, 8, 2}, {1, 1, 2}, {1, 0, 0}, {10, 8, 0}, {math.NaN(), 8, 0}} {
		r := twoPipelines(0, 1, 0, 0, 1, 0, 1, 1)
		r.MoveSeconds, r.MaxMoves = c.seconds, c.most
		if moved := follow(t, sdktest.New[Policy](t), r, 100); moved != c.moves {
			t.Errorf("with a pause of %v s and %d moves at once, %d tasks moved, want %d", c.seconds, c.most, moved, c.moves)
		}
	}
}

func TestTasksThatHaveRunLongerMoveForLess(t *testing.T) {
	p, r := sdktest.New[Policy](t), twoPipelines(0, 1, 0, 0, 1, 0, 1, 1)
	r.MoveSeconds = 5
	young := follow(t, p, r, 100)
	r.Time += 48 * time.Hour
	if old := follow(t, p, r, 100); young != 0 || old == 0 {
		t.Errorf("%d tasks moved at first, and %d two days later", young, old)
	}
}

func TestAMoveIsChargedForEveryTaskAtBothEnds(t *testing.T) {
	r := twoPipelines(0, 0, 0, 0, 1, 1, 1, 1)
	d := &decision{Policy: sdktest.New[Policy](t), r: r, home: r.Unchanged().Nodes}
	// The busiest node is then 40% or 50% busy.
	for want, nodes := range map[float64][]int{0: d.home, 0.5 * 50 / 0.6: {0, 0, 0, 2, 1, 1, 1, 1}, 50 / 0.5: {0, 0, 0, 1, 1, 1, 1, 1}} {
		if got := d.restartDelay(nodes); math.Abs(got-want) > 1e-9 {
			t.Errorf("moving to %v costs %v, want %v", nodes, got, want)
		}
	}
}

func TestABusyNodeThatKeepsUpIsNotWorthAPause(t *testing.T) {
	r := twoPipelines(0, 0, 0, 0, 1, 1, 1, 1)
	r.Nodes[1].Forecast[4].CPU = 1.8
	a := sdktest.Schedule(t, sdktest.New[Policy](t), r)
	if wantReason(t, a, "would not repay"); assign.Moves(r.Unchanged().Nodes, a.Nodes) > 0 {
		t.Errorf("the nodes are %v", a.Nodes)
	}
}

func TestSpikeMovesNothingUnlessItLastsOrDoesHarm(t *testing.T) {
	for _, c := range []struct {
		rounds  int
		latency float64
		moves   bool
	}{{2, 0.05, false}, {2, 5, true}, {8, 0.05, true}} {
		p, r := sdktest.New[Policy](t), twoPipelines(0, 0, 0, 0, 1, 1, 1, 1)
		load := func(cores, latency float64, rounds int) int {
			for task := range 4 {
				r.Tasks[task].Needs.CPU = cores
			}
			r.LatencySeconds = latency
			return follow(t, p, r, rounds)
		}
		if moved := load(0.2, 0.01, 10) + load(0.5, c.latency, c.rounds) + load(0.2, 0.01, 100); (moved > 0) != c.moves {
			t.Errorf("%d reports at a latency of %v s moved %d tasks", c.rounds, c.latency, moved)
		}
	}
}

func TestMigrationFollowsTheForecast(t *testing.T) {
	for _, peak := range []sdk.Resources{{CPU: 2.1, MemoryMB: 820}, {CPU: 0.8, MemoryMB: 1800}} {
		r := twoPipelines(0, 0, 0, 0, 1, 1, 1, 1)
		r.Nodes[1].Forecast[4] = peak
		a := sdktest.Schedule(t, sdktest.New[Policy](t), r)
		wantReason(t, a, "node1 is expected to be")
		if home := r.Unchanged().Nodes; assign.Moves(home[:4], a.Nodes) > 0 || assign.Moves(home, a.Nodes) == 0 {
			t.Errorf("for %+v the nodes are %v", peak, a.Nodes)
		}
	}
}

func TestLostNodeMovesOnlyItsOwnTasks(t *testing.T) {
	r := twoPipelines(0, 0, sdk.NoNode, sdk.NoNode, 1, 2, 1, sdk.NoNode)
	if a := sdktest.Schedule(t, sdktest.New[Policy](t), r); !slices.Equal(a.Nodes, []int{0, 0, 0, 0, 1, 2, 1, 1}) {
		t.Errorf("the nodes are %v: %s", a.Nodes, a.Reason)
	}
}

func TestRunningTasksMakeWayIfTheyMay(t *testing.T) {
	for _, most := range []int{0, 1} {
		r := sdktest.Cluster(sized(1, 1), sized(0.4, 0.4, 0.9))
		sdktest.Running(r, 0, 1, sdk.NoNode)
		r.MaxMoves = most
		a := sdktest.Schedule(t, sdktest.New[Policy](t), r)
		if assign.Moves(r.Unchanged().Nodes, a.Nodes) != most || (a.Nodes[2] == sdk.NoNode) != (most == 0) {
			t.Errorf("with %d moves allowed, the nodes are %v: %s", most, a.Nodes, a.Reason)
		}
	}
}

func TestUnmeasuredOperatorsAreSharedAmongTheLargestNodes(t *testing.T) {
	r := sdktest.Cluster(sized(0.5, 1, 0.5, 1), slices.Repeat([]sdk.Resources{{CPU: math.NaN(), MemoryMB: math.NaN()}}, 6))
	for task, operator := range []string{"a", "a", "b", "b", "b", "b"} {
		r.Tasks[task].Operator = operator
	}
	if a := sdktest.Schedule(t, sdktest.New[Policy](t), r); !slices.Equal(a.Nodes, []int{1, 3, 1, 1, 3, 3}) {
		t.Errorf("the nodes are %v: %s", a.Nodes, a.Reason)
	}
}

func TestEveryAnswerIsLegalInAChaoticCluster(t *testing.T) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 3))
		r := newTrial(families[seed%8], 12+random.IntN(40), 1+random.IntN(12), random.Float64(), seed).request()
		p := sdktest.New(t, func(p *Policy) {
			p.Effort, p.FirstEffort, p.Settle, p.Partition, p.Migrate = 20_000, 20_000, 0, seed%5 > 0, seed%7 > 0
			p.Alpha, p.Beta, p.Overload = float64(seed%3)/2, float64(seed%4)/3, []float64{0.8, 1, 0.1}[seed/3%3]
		})
		if r.Nodes[0].Capacity.MemoryMB = 500; seed%11 == 0 {
			r.Traffic, r.MoveSeconds, r.LatencySeconds = nil, math.NaN(), math.NaN()
		}
		for range 12 {
			r.Time, r.MaxMoves = r.Time+20*time.Second, random.IntN(3)*random.IntN(30)
			for i := range r.Tasks {
				switch task := &r.Tasks[i]; random.IntN(80) {
				case 0:
					task.Node = sdk.NoNode
				case 1:
					task.Needs = sdk.Resources{CPU: math.NaN()}
				case 2, 3:
					task.Needs = sized(random.Float64() / 2)[0]
				}
			}
			sdktest.Running(r)
			n := &r.Nodes[random.IntN(len(r.Nodes))]
			n.Used.CPU, n.Forecast[1].CPU = 2*random.Float64(), 4*random.Float64()
			a := sdktest.Schedule(t, p, r)
			if n := assign.Moves(r.Unchanged().Nodes, a.Nodes); n > r.MaxMoves || a.Reason == "" || strings.Contains(a.Reason, "NaN") {
				t.Fatalf("seed %d: %d moves, of %d allowed: %s", seed, n, r.MaxMoves, a.Reason)
			}
			if random.IntN(3) > 0 {
				sdktest.Running(r, a.Nodes...)
			}
		}
	}
}

func TestTakesAllOfPcstreamsSettings(t *testing.T) {
	for f := range reflect.TypeFor[pcstream.Policy]().Fields() {
		if ours, ok := reflect.TypeFor[Policy]().FieldByName(f.Name); f.IsExported() && (!ok || ours.Type != f.Type) {
			t.Errorf("%s is missing", f.Name)
		}
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for name, spoil := range map[string]func(*Policy){
		"beta":           func(p *Policy) { p.Beta = 2 },
		"horizon":        func(p *Policy) { p.Horizon = 0 },
		"pause":          func(p *Policy) { p.Pause = -1 },
		"headroom":       func(p *Policy) { p.Headroom = math.NaN() },
		"tasks_per_core": func(p *Policy) { p.TasksPerCore = 0 },
		"first_effort":   func(p *Policy) { p.FirstEffort = 0 },
	} {
		p := sdktest.New[Policy](t)
		spoil(p)
		if err := p.Init(); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("a bad %s gave %v", name, err)
		}
	}
}
