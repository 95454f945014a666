package forecast

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLoadImpactFollowsEquation14(t *testing.T) {
	// CPU changes by 0.4 and -0.2, memory by 0 and 0.4, and so load by 0.3 and -0.05.
	v := viewOf([][]float64{{0.1, 0.5, 0.3}, {0.2, 0.2, 0.6}}, 1)
	o := Options{Decay: math.Ln2, MemoryWeight: 0.25, Gate: -1}
	want := []float64{(0.5*0.4*0.3 + 0.2*0.05) / (0.4 * 0.3) / 1.5, -0.4 * 0.05 / (0.4 * 0.3) / 1.5}
	wantNear(t, []float64{v.impact(v.other, 2, o), v.impact(v.own, 2, o)}, 1e-12, func(i int) float64 { return want[i] })

	o.Gate = 0.1
	if cpu, memory := v.impact(v.other, 2, o), v.impact(v.own, 2, o); math.IsNaN(cpu) || !math.IsNaN(memory) {
		t.Errorf("the gate passed %v and %v; want only the first", cpu, memory)
	}
}

func TestNewerWindowsWeighMore(t *testing.T) {
	wantNear(t, decayWeights(3, math.Ln2), 1e-12, func(q int) float64 { return []float64{1, 2, 4}[q] / 7 })
}

func TestEachWindowLearnsItsOwnTime(t *testing.T) {
	history := generate(900, 0.01, func(t float64) float64 { return 1000 - math.Abs(t-450) })
	l := mustFit(t, Options{Windows: 2}, history).learners[0]
	in := l.inputs(l.describe(nil, view{own: history}, 200, []int{1}))
	if len(l.windows) != 2 || in.Values[0] < 0.5 || in.Values[1] > 0 {
		t.Errorf("%d windows forecast %v; want a rise from the older and a fall from the newer", len(l.windows), in.Values[:2])
	}
}

func TestSamplesHoldNothingOfTheFuture(t *testing.T) {
	cpu, memory := generate(900, 10, daily), generate(901, 10, daily)[1:]
	d := describer{Options: Options{}.withDefaults(), cycles: [2]int{3, 288}, columns: columnsPaired}
	steps := []int{1, 3, 4, 288, 289}
	for origin := range cpu {
		all := d.describe(nil, view{own: cpu, other: memory}, origin, steps)
		past := d.describe(nil, view{own: cpu[:origin+1], other: memory[:origin+1]}, origin, steps)
		if fmt.Sprint(all) != fmt.Sprint(past) {
			t.Fatalf("at %d, the samples are\n%v with later values, and\n%v without", origin, all, past)
		}
	}
}

func TestCyclesAreFound(t *testing.T) {
	rates := generate(MaxHistory, 10, func(t float64) float64 { return daily(t) + 8*math.Mod(t, 12) })
	if got := findCycles(rates, 5); got != [2]int{12, 288} {
		t.Errorf("got the periods %v, want 12 and 288", got)
	}
}

func TestBackwardAgreesWithFiniteDifferences(t *testing.T) {
	rng, in := rand.New(rand.NewPCG(1, 1)), []float64{0.7, -2, 0.1, 0.25}
	n := newNetwork(3, nil, 1.5, rng)
	for i := range n.weights {
		n.weights[i] = rng.NormFloat64()
	}
	var p pass
	at, gradient := n.forward(&p, in), make([]float64, len(n.weights))
	n.backward(gradient, &p, in, 1)
	wantNear(t, gradient, 1e-5, func(i int) float64 {
		moved := *n
		moved.weights = slices.Clone(n.weights)
		moved.weights[i] += 1e-7
		return (moved.forward(&p, in) - at) / 1e-7
	})
}
