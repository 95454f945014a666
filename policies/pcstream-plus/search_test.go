package pcstreamplus

import (
	"math"
	"slices"
	"testing"

	"github.com/phost-project/phost/sdk"
	"github.com/phost-project/phost/sdk/sdktest"
)

// leastCut tries every assignment.
func (t trial) leastCut(nodes []int) float64 {
	if len(nodes) == len(t.weights) {
		if cut, fullest := t.judge(nodes); fullest <= t.capacity {
			return cut
		}
		return math.Inf(1)
	}
	least := math.Inf(1)
	for node := range min(t.nodes, len(nodes)+1) {
		least = min(least, t.leastCut(append(nodes, node)))
	}
	return least
}

func TestSmallGraphsGetTheLeastCut(t *testing.T) {
	for seed := range uint64(12) {
		c := newTrial(families[[]int{0, 1, 5}[seed/4]], 10, 3, []float64{0.1, 0.6}[seed%2], seed)
		a := sdktest.Schedule(t, sdktest.New(t, trafficAlone, func(p *Policy) { p.Effort = 300_000 }), c.request())
		if cut, _ := c.judge(a.Nodes); cut != c.leastCut(nil) {
			t.Errorf("seed %d: cut %v, but %v is possible: %s", seed, cut, c.leastCut(nil), a.Reason)
		}
	}
}

func TestEveryLevelKeepsItsScoreAsTheNaiveSumDoes(t *testing.T) {
	r := newTrial(families[5], 200, 6, 0.4, 1).request()
	sdktest.Running(r, r.Spread(r.Unchanged()).Nodes...)
	d := &decision{Policy: sdktest.New[Policy](t), r: r, home: r.Unchanged().Nodes}
	p := d.problem(d.present(), 0.7)
	s := &search{Policy: d.Policy, problem: p, effort: 1e6}
	s.rankNodes()
	levels, at := s.coarsen(p.homes())
	if len(levels) < 2 {
		t.Fatal("the graph was not coarsened")
	}
	want := p.score(p.graph, p.homes())
	check := func(got score) {
		t.Helper()
		if math.Abs(got.cost-want.cost)+math.Abs(got.excess-want.excess) > 1e-4 {
			t.Errorf("the score is %+v, want %+v", got, want)
		}
	}
	for _, l := range slices.Backward(levels) {
		if l.clusters != nil {
			at = refined(at, l.clusters)
		}
		a := s.newAnnealer(l.graph, at, make([]float64, len(p.limits)))
		check(a.now)
		a.cool(1, 1, 10)
		want = p.score(l.graph, a.kept)
		check(a.keptScore)
		want = p.score(l.graph, at)
		check(a.now)
	}
}

func TestSeparateChainsAmongThousandsOfTasksAreNotCut(t *testing.T) {
	c := newTrial(families[2], 5000, 32, 0.15, 1)
	a := sdktest.Schedule(t, sdktest.New(t, trafficAlone), c.request())
	if cut, _ := c.judge(a.Nodes); cut > 0 {
		t.Errorf("cut %v: %s", cut, a.Reason)
	}
}

func TestTasksThatDoNotFitAreExplained(t *testing.T) {
	r := sdktest.Cluster(sized(1, 1), sized(0.7, 0.7, 0.7))
	a := sdktest.Schedule(t, sdktest.New[Policy](t), r)
	wantReason(t, a, "short of 0.4 cores")
	if !slices.Contains(a.Nodes, sdk.NoNode) {
		t.Errorf("the nodes are %v", a.Nodes)
	}
}
