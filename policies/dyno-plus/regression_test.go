package dynoplus

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/phost-project/phost/sdk"
	"github.com/phost-project/phost/sdk/sdktest"
)

func TestTheFactorSolvesItsEquations(t *testing.T) {
	const n = 11
	random := rand.New(rand.NewPCG(1, 1))
	matrix, want, x := make(triangle, triangleSize(n)), make([]float64, n), make([]float64, n)
	for i := range want {
		want[i] = random.NormFloat64()
	}
	for range 3 * n {
		var gradient []slope
		var sum float64
		for i := range n {
			if by := random.NormFloat64(); by > -0.5 {
				gradient, sum = append(gradient, slope{i, by}), sum+by*want[i]
			}
		}
		matrix.addOuter(gradient, 2)
		for _, s := range gradient {
			x[s.term] += 2 * s.by * sum
		}
	}
	matrix.factor(n)
	matrix.solve(x)
	matrix.solveTransposed(x)
	if !slices.EqualFunc(x, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
		t.Errorf("got %v, want %v", x, want)
	}
}

func TestWithOneTimeForABatchItFollowsADeviceBothWays(t *testing.T) {
	w := usualWorld(normal(1000), change{300, 1, 20}, change{900, 1, 1})
	w.report = latencyOnly
	_, placements := play(t, w, 1800)
	for _, from := range []int{200, 800, 1700} {
		if got := share(placements[from:from+100], onGPU); got > 0.5 != (from != 800) {
			t.Errorf("%v of the batches after %d use the GPU", got, from)
		}
	}
	if slices.ContainsFunc(placements[:300], says(" times ")) || !slices.ContainsFunc(placements[300:], says("times slower")) {
		t.Error("the change is told too soon, or never")
	}
}

func TestWithOneTimeForABatchStallsAndAWarmUpMoveNothing(t *testing.T) {
	w := usualWorld(normal(1000))
	w.report = func(o *sdk.PlaceOutcome) {
		latencyOnly(o)
		if o.LatencySeconds *= 1 + 2*math.Exp(-float64(o.Sequence)/25); o.Sequence%50 == 0 {
			o.LatencySeconds *= 1000
		}
	}
	if regret, _ := play(t, w, 1200); regret > 0.05 {
		t.Errorf("a regret of %v", regret)
	}
}

func TestWithOneTimeForABatchAFirstRunIsMarkedAsExploring(t *testing.T) {
	w := usualWorld(wave)
	w.report, w.ask = latencyOnly, func(r *sdk.PlaceRequest) { r.NoExploring = r.Sequence <= 200 }
	_, placements := play(t, w, 600)
	if slices.ContainsFunc(placements[:200], onGPU) || !slices.ContainsFunc(placements, onGPU) {
		t.Error("it explored too soon, or never")
	}
	for op := range w.Operators {
		if first := slices.IndexFunc(placements, func(p sdk.Placement) bool { return p.Devices[op] == 1 }); first >= 0 && !placements[first].Exploring {
			t.Errorf("the first run of operator %d on the GPU, in batch %d, is not marked", op, first)
		}
	}
}

// timedChain returns a request that tells of one batch, with only its latency.
func timedChain(operators int, name string) *sdk.PlaceRequest {
	r := sdktest.Chain(1000, slices.Repeat([]string{"Project"}, operators)...)
	r.Given, r.Operators[0].Name = false, name
	r.Outcomes = []sdk.PlaceOutcome{{Plan: r.Plan, Rows: 1000, Devices: make([]int, operators), OperatorSeconds: unknown(operators), LatencySeconds: 1}}
	return r
}

func TestOnlyAFewSmallPlansHaveRegressions(t *testing.T) {
	p := sdktest.New[Policy](t)
	for _, operators := range []int{5000, 40} {
		if sdktest.Place(t, p, timedChain(operators, "large")); len(p.memory.regressions) > 0 {
			t.Errorf("a plan of %d operators has one", operators)
		}
	}
	for i := range 3 * keptRegressions {
		if sdktest.Place(t, p, timedChain(3, strconv.Itoa(i))); len(p.memory.regressions) != min(i+1, keptRegressions) {
			t.Fatalf("%d plans have %d", i+1, len(p.memory.regressions))
		}
	}
}

func TestADamagedRegressionIsRefusedOrHarmless(t *testing.T) {
	p := sdktest.New[Policy](t)
	sdktest.Place(t, p, timedChain(2, "a"))
	state, _ := p.Save()
	for i := range state {
		if sdktest.New[Policy](t).Load(state[:i]) == nil {
			t.Fatalf("%d of %d bytes were accepted", i, len(state))
		}
		damaged := slices.Clone(state)
		damaged[i] ^= 3
		if p := sdktest.New[Policy](t); p.Load(damaged) == nil {
			sdktest.Place(t, p, timedChain(2, "a"))
		}
	}
}
