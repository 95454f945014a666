package pcstream

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/phost-project/phost/sdk"
	"github.com/phost-project/phost/sdk/sdktest"
)

// follow asks every 10 s and makes the moves allowed, like the host. It returns how many it made.
func follow(t *testing.T, p *Policy, r *sdk.ScheduleRequest, rounds int, measure func()) (moved int) {
	t.Helper()
	for range rounds {
		r.Sequence, r.Time, r.StableFor = r.Sequence+1, r.Time+10*time.Second, r.StableFor+10*time.Second
		if measure != nil {
			measure()
		}
		sdktest.Running(r)
		left := r.MaxMoves
		for task, node := range sdktest.Schedule(t, p, r).Nodes {
			if from := r.Tasks[task].Node; from == sdk.NoNode {
				r.Tasks[task].Node = node
			} else if from != node && left > 0 {
				r.Tasks[task].Node, r.StableFor, left, moved = node, 0, left-1, moved+1
			}
		}
	}
	return moved
}

// twoPipelines has eight tasks that fit two of its four nodes.
func twoPipelines() *sdk.ScheduleRequest {
	return sdktest.Cluster(sized(2, 2, 2, 2), sized(slices.Repeat([]float64{0.35}, 8)...),
		flow(0, 1, 900), flow(1, 2, 800), flow(2, 3, 700), flow(4, 5, 900), flow(5, 6, 800), flow(6, 7, 700))
}

// unguarded has the policy move as the paper does.
func unguarded(p *Policy) { p.Horizon = 0 }

func wantNodes(t *testing.T, got sdk.Assignment, want ...int) {
	t.Helper()
	if !slices.Equal(got.Nodes, want) {
		t.Errorf("the nodes are %v, want %v: %s", got.Nodes, want, got.Reason)
	}
}

func TestUnknownTasksArePartitionedOnceMeasured(t *testing.T) {
	for _, most := range []int{8, 1} {
		// No share of remote traffic is over this threshold, so it is not what calls for the partition.
		p, r, measured := sdktest.New(t, func(p *Policy) { p.Remote, p.Horizon = 1, 0 }), twoPipelines(), twoPipelines()
		r.Traffic, r.MaxMoves = nil, most
		for task := range r.Tasks {
			r.Tasks[task].Needs = sdk.Resources{CPU: math.NaN(), MemoryMB: math.NaN()}
		}
		if moved := follow(t, p, r, 20, nil); moved > 0 {
			t.Errorf("%d moves before any measurement", moved)
		}
		r.Traffic = measured.Traffic
		for task := range r.Tasks {
			r.Tasks[task].Needs = measured.Tasks[task].Needs
		}
		moved := follow(t, p, r, 50, nil)
		if _, cut, _, active := naiveScore(r, r.Unchanged().Nodes, 0.5, 1); cut > 0 || active != 2 || moved != 6 {
			t.Errorf("%d moves, %d at a time, led to %v", moved, most, r.Unchanged().Nodes)
		}
	}
}

func TestSteadyLoadCausesNoMigration(t *testing.T) {
	for seed := range uint64(10) {
		// The nodes end up near the threshold, and much of the traffic stays remote.
		p, r, random := sdktest.New[Policy](t), planted(seed, 8, 40, 0.6), rand.New(rand.NewPCG(seed, 2))
		truth := planted(seed, 8, 40, 0.6)
		noisy := func() {
			for i, task := range truth.Tasks {
				r.Tasks[i].Needs.CPU = task.Needs.CPU * (1 + 0.02*random.NormFloat64())
			}
			for i, f := range truth.Traffic {
				r.Traffic[i].TuplesPerSecond = f.TuplesPerSecond * (1 + 0.02*random.NormFloat64())
			}
		}
		p.Remote = 0
		if moved := follow(t, p, r, 200, noisy); moved > 0 {
			t.Errorf("seed %d: %d moves", seed, moved)
		}
	}
}

func TestSaturatedClusterIsNotPartitionedOverAndOver(t *testing.T) {
	p, r, random := sdktest.New[Policy](t), twoPipelines(), rand.New(rand.NewPCG(1, 1))
	saturated := func() {
		for task := range r.Tasks {
			r.Tasks[task].Needs.CPU = 0.99 + 0.01*random.NormFloat64()
		}
	}
	follow(t, p, r, 20, saturated)
	if moved := follow(t, p, r, 100, saturated); moved > 0 {
		t.Errorf("%d moves", moved)
	}
}

func TestSaturatedNodeIsCuredByPartitioningIfMigrationIsOff(t *testing.T) {
	p, r := sdktest.New(t, func(p *Policy) { p.Migrate = false }), twoPipelines()
	follow(t, p, r, 10, nil)
	for task := range 4 {
		r.Tasks[task].Needs.CPU = 0.495
	}
	follow(t, p, r, 30, nil)
	if _, _, fullest, _ := naiveScore(r, r.Unchanged().Nodes, 0.5, 1); fullest > p.Overload {
		t.Errorf("the nodes are %v", r.Unchanged().Nodes)
	}
}

func TestRestartKeepsWhatRuns(t *testing.T) {
	r := planted(1, 4, 10, 0.6)
	follow(t, sdktest.New[Policy](t), r, 1, nil)
	if moved := follow(t, sdktest.New(t, func(p *Policy) { p.Remote = 0 }), r, 20, nil); moved > 0 {
		t.Errorf("%d moves", moved)
	}
}

func TestRemoteTrafficCallsForOneNewPartition(t *testing.T) {
	for _, c := range []struct {
		remote float64
		moves  int
	}{{0.3, 4}, {1, 0}} {
		p, r := sdktest.New(t, func(p *Policy) { p.Remote, p.Horizon = c.remote, 0 }), twoPipelines()
		follow(t, p, r, 10, nil)
		r.Traffic = []sdk.Traffic{flow(0, 4, 900), flow(1, 5, 900), flow(2, 6, 900), flow(3, 7, 900)}
		if moved := follow(t, p, r, 50, nil); moved != c.moves {
			t.Errorf("with remote at %v, %d moves led to %v", c.remote, moved, r.Unchanged().Nodes)
		}
	}
}

func TestMigrationFollowsTheForecast(t *testing.T) {
	// Node 0 and node 1 are 70% full, and forecast to reach 85% and 90%. Node 4 is idle.
	request := func() *sdk.ScheduleRequest {
		r := sdktest.Cluster(sized(1, 1, 2, 2, 2), sized(0.25, 0.25, 0.2, 0.25, 0.25, 0.2, 0.6, 0.2),
			flow(0, 1, 1000), flow(1, 2, 10), flow(3, 4, 20), flow(4, 5, 1000))
		sdktest.Running(r, 0, 0, 0, 1, 1, 1, 2, 3)
		r.Nodes[0].Forecast[4].CPU, r.Nodes[1].Forecast[2].MemoryMB = 0.85, 0.9*1024
		return r
	}
	r := request()
	wantNodes(t, sdktest.Schedule(t, sdktest.New(t, unguarded), r), 0, 0, 3, 3, 1, 1, 2, 3)
	wantNodes(t, sdktest.Schedule(t, sdktest.New(t, func(p *Policy) { p.Migrate = false }), r), r.Unchanged().Nodes...)
	r.MaxMoves = 1
	wantNodes(t, sdktest.Schedule(t, sdktest.New(t, unguarded), r), 0, 0, 0, 3, 1, 1, 2, 3)
	r.MaxMoves = 0
	wantNodes(t, sdktest.Schedule(t, sdktest.New(t, unguarded), r), r.Unchanged().Nodes...)

	r = request()
	r.Nodes[2].Forecast[4].CPU, r.Nodes[3].Forecast[4].CPU = 1.5, 1.5
	wantNodes(t, sdktest.Schedule(t, sdktest.New(t, unguarded), r), 0, 0, 4, 4, 1, 1, 2, 3)
}

func TestLostNodeMovesOnlyItsOwnTasksAndANewOneIsUsed(t *testing.T) {
	p, r := sdktest.New[Policy](t), twoPipelines()
	r.Nodes = r.Nodes[:2]
	sdktest.Running(r, 0, 0, 0, 0, sdk.NoNode, sdk.NoNode, sdk.NoNode, sdk.NoNode)
	r.Nodes[1].Capacity = sized(1.5)[0]
	follow(t, p, r, 20, nil)
	if nodes := r.Unchanged().Nodes; !slices.Equal(nodes[:4], []int{0, 0, 0, 0}) || slices.Contains(nodes, sdk.NoNode) {
		t.Errorf("after the loss, the nodes are %v", nodes)
	}
	r.Nodes = append(r.Nodes, sdk.Node{Name: "new", Capacity: sized(2)[0]})
	follow(t, p, r, 20, nil)
	if _, _, fullest, _ := naiveScore(r, r.Unchanged().Nodes, 0.5, 1); fullest > p.Overload {
		t.Errorf("after the arrival, the nodes are %v", r.Unchanged().Nodes)
	}
}

func TestRunningTasksMakeWayForOneThatWouldNotFit(t *testing.T) {
	r := sdktest.Cluster(sized(1, 1), sized(0.3, 0.3, 0.8))
	sdktest.Running(r, 0, 1, sdk.NoNode)
	if a := sdktest.Schedule(t, sdktest.New[Policy](t), r); a.Nodes[0] != a.Nodes[1] || a.Nodes[2] == sdk.NoNode {
		t.Errorf("the nodes are %v", a.Nodes)
	}
}

func TestEveryAnswerIsLegalInAChaoticCluster(t *testing.T) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 3))
		r := planted(seed, 1+random.IntN(12), 12+random.IntN(40), 0.9)
		p := sdktest.New(t, func(p *Policy) {
			p.Effort, p.Settle, p.Partition, p.Migrate = 20_000, 0, seed%5 > 0, seed%7 > 0
			p.Alpha, p.Beta, p.Overload = float64(seed%3)/2, float64(seed%4)/3, []float64{0.8, 1, 0.1}[seed/3%3]
			if seed%11 < 4 {
				unguarded(p)
			}
		})
		if seed%6 == 0 {
			r.Nodes[0].Capacity.MemoryMB = math.Inf(1)
		}
		for range 12 {
			r.Time, r.MaxMoves = r.Time+20*time.Second, random.IntN(3)*random.IntN(30)
			for i := range r.Tasks {
				switch task := &r.Tasks[i]; random.IntN(40) {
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
			if a := sdktest.Schedule(t, p, r); random.IntN(3) > 0 {
				sdktest.Running(r, a.Nodes...)
			}
		}
	}
}
