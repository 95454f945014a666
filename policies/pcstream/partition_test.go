package pcstream

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/phost-project/phost/policies/internal/assign"
	"github.com/phost-project/phost/sdk"
	"github.com/phost-project/phost/sdk/sdktest"
)

func TestPartitionIsWithinTwoPercentOfBruteForce(t *testing.T) {
	if testing.Short() {
		t.Skip("it tries every partition")
	}
	for _, s := range []struct{ beta, overload float64 }{{0.9, 0.8}, {0.5, 0.8}, {1, 1}} {
		const cases = 100
		exact, dearer, worst := 0, 0, 1.0
		for seed := uint64(1000); seed < 1000+cases; seed++ {
			r := planted(seed, 3+int(seed%2), 7+int(seed%3), 0.35+float64(seed%5)/10)
			p := sdktest.New(t, func(p *Policy) { p.Beta, p.Overload = s.beta, s.overload })
			bestZ, bestCut, fewest, leastCut := 0.0, 0.0, len(r.Nodes)+1, math.Inf(1)
			everyAssignment(r, s.overload, func(nodes []int) {
				z, cut, _, active := naiveScore(r, nodes, p.Alpha, s.beta)
				if leastCut = min(leastCut, cut); active < fewest || active == fewest && z > bestZ {
					bestZ, bestCut, fewest = z, cut, active
				}
			})
			z, cut, fullest, active := naiveScore(r, sdktest.Schedule(t, p, r).Nodes, p.Alpha, s.beta)
			if active != fewest || z < 0.98*bestZ || fullest > s.overload+1e-9 || s.beta == 1 && cut > 1.02*bestCut {
				t.Errorf("%+v, seed %d: Z is %v on %d nodes, %v full; the best is %v on %d", s, seed, z, active, fullest, bestZ, fewest)
			}
			if z > bestZ-1e-9 {
				exact++
			}
			if cut > 1.02*leastCut {
				dearer, worst = dearer+1, max(worst, cut/leastCut)
			}
		}
		t.Logf("%+v: the best in %d of %d cases; in %d, another assignment would cut less traffic, up to %.1f times", s, exact, cases, dearer, worst)
	}
}

func TestTasksThatFitAreAllPlaced(t *testing.T) {
	for _, c := range []struct {
		nodes, tasks int
		fills        []float64
	}{
		{2, 6, []float64{0.5, 0.85, 0.99, 1}}, {4, 16, []float64{0.5, 0.85, 0.99, 1}}, {6, 20, []float64{0.95, 0.99, 1}},
		{10, 30, []float64{0.9, 0.95}}, {11, 60, []float64{0.8, 0.98}}, {32, 100, []float64{0.95}}, {32, 1000, []float64{0.99}},
	} {
		for _, fill := range c.fills {
			for seed := uint64(1000); seed < 1010; seed++ {
				if a := sdktest.Schedule(t, sdktest.New[Policy](t), planted(seed, c.nodes, c.tasks, fill)); slices.Contains(a.Nodes, sdk.NoNode) {
					t.Errorf("%d tasks that fill %v of %d nodes, seed %d: %s", c.tasks, fill, c.nodes, seed, a.Reason)
				}
			}
		}
	}
}

func TestIncrementalScoreMatchesTheNaiveOne(t *testing.T) {
	r, p, d := planted(1, 12, 50, 0.25), sdktest.New(t, func(p *Policy) { p.Alpha, p.Beta = 0.3, 0.6 }), dice(1)
	now := newProblem(r)
	f, _ := p.frame(now, now, &d)
	l := p.newLayout(f, f.nodes, upTo(12))
	for range 2000 {
		for range 1 + d.below(3) {
			l.move(d.below(50), d.below(12))
		}
		if d.below(2) == 0 {
			l.undo()
		}
		l.keep()
		z, _, fullest, active := naiveScore(r, l.nodes, p.Alpha, p.Beta)
		if math.Abs(l.z()-z) > 1e-9 || l.active != active || (l.over > 0) != (fullest > p.Overload) {
			t.Fatalf("Z is %v on %d nodes with %d over; naively, %v on %d that are up to %v full", l.z(), l.active, l.over, z, active, fullest)
		}
	}
}

func TestAnnealingFindsPipelinesAmongManyNodes(t *testing.T) {
	// Twelve pipelines of ten tasks, dealt out in turn. Each fits a node.
	var traffic []sdk.Traffic
	for task := range 120 - 12 {
		traffic = append(traffic, flow(task, task+12, 1000), flow(task, task+1, 1))
	}
	r := sdktest.Cluster(sized(slices.Repeat([]float64{2}, 16)...), sized(slices.Repeat([]float64{0.15}, 120)...), traffic...)
	if _, cut, _, active := naiveScore(r, sdktest.Schedule(t, sdktest.New[Policy](t), r).Nodes, 0.5, 1); active != 12 || cut > 0.2*108_000 {
		t.Errorf("%v tuples a second between %d nodes", cut, active)
	}
}

func TestThresholdGivesWayOnlyAsFarAsItMust(t *testing.T) {
	for _, c := range []struct {
		name         string
		nodes, tasks []sdk.Resources
		loads        []float64 // sorted
	}{
		{"one heavy task", sized(1, 1, 1, 1), sized(0.95, 0.45, 0.45), []float64{0, 0.45, 0.45, 0.95}},
		{"a full cluster", sized(1, 1), sized(0.5, 0.5, 0.35, 0.35), []float64{0.85, 0.85}},
	} {
		r := sdktest.Cluster(c.nodes, c.tasks, flow(0, 1, 100), flow(1, 2, 10))
		a := sdktest.Schedule(t, sdktest.New[Policy](t), r)
		var loads []float64
		for _, load := range r.Loads(a) {
			loads = append(loads, load.CPU)
		}
		if slices.Sort(loads); !slices.Equal(loads, c.loads) || !strings.Contains(a.Reason, "over the threshold") {
			t.Errorf("%s: loads are %v: %s", c.name, loads, a.Reason)
		}
	}
}

func TestReasonSaysHowMuchIsLacking(t *testing.T) {
	for want, needs := range map[string][]sdk.Resources{
		"short of 0.5 cores":           {{CPU: 1}, {CPU: 1}, {CPU: 0.5}},
		"short of 0.2 cores":           {{CPU: 0.6}, {CPU: 0.6}, {CPU: 0.6}},
		"short of 976 MB":              {{CPU: 0.1, MemoryMB: 2000}},
		"short of 1 cores and 1024 MB": sized(2, 0.1),
	} {
		if a := sdktest.Schedule(t, sdktest.New[Policy](t), sdktest.Cluster(sized(1, 1), needs)); !strings.HasSuffix(a.Reason, want) {
			t.Errorf("the reason is %q, want %q", a.Reason, want)
		}
	}
}

func TestOfEquivalentPartitionsTheNearestIsTaken(t *testing.T) {
	for seed := range uint64(30) {
		r := planted(seed, 4, 8, 0.3)
		for node := range r.Nodes {
			r.Nodes[node].Capacity = sdk.Resources{CPU: 1.5, MemoryMB: 1536}
		}
		sdktest.Running(r, r.Spread(r.Unchanged()).Nodes...)
		p, now, d := sdktest.New[Policy](t), newProblem(r), dice(seed)
		chosen, _ := p.partition(now, now, &d)
		z, _, _, active := naiveScore(r, chosen, p.Alpha, p.Beta)
		everyAssignment(r, p.Overload, func(nodes []int) {
			if assign.Moves(now.home, nodes) >= assign.Moves(now.home, chosen) {
				return
			}
			if other, _, _, n := naiveScore(r, nodes, p.Alpha, p.Beta); n == active && math.Abs(other-z) < 1e-12 {
				t.Fatalf("seed %d: from %v it went to %v, but %v is as good", seed, now.home, chosen, nodes)
			}
		})
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for name, change := range map[string]func(*Policy){
		"alpha": func(p *Policy) { p.Alpha = 2 }, "beta": func(p *Policy) { p.Beta = math.NaN() },
		"overload": func(p *Policy) { p.Overload = 0 }, "cooling": func(p *Policy) { p.Cooling = 0.99999999 },
		"min_temperature": func(p *Policy) { p.Temperature = 0 }, "max_batch": func(p *Policy) { p.MinBatch = 9 },
		"settle": func(p *Policy) { p.Settle = -1 }, "effort": func(p *Policy) { p.Effort = 0 },
		"horizon": func(p *Policy) { p.Horizon = -1 }, "headroom": func(p *Policy) { p.Headroom = math.NaN() },
	} {
		p := sdktest.New[Policy](t)
		change(p)
		if err := p.Init(); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
