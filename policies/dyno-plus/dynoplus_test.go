package dynoplus

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/phost-project/phost/sdk"
	"github.com/phost-project/phost/sdk/sdktest"
)

func play(t *testing.T, w *world, batches int) (regret float64, placements []sdk.Placement) {
	return w.run(sdktest.New[Policy](t), 1, batches)
}

func onGPU(p sdk.Placement) bool { return slices.Contains(p.Devices, 1) }

// share returns how many of the placements are such.
func share(placements []sdk.Placement, such func(sdk.Placement) bool) (s float64) {
	for _, p := range placements {
		if such(p) {
			s++
		}
	}
	return s / float64(len(placements))
}

func says(words string) func(sdk.Placement) bool {
	return func(p sdk.Placement) bool { return strings.Contains(p.Reason, words) }
}

func exploring(p sdk.Placement) bool { return p.Exploring }

func TestRegretIsLowOnSteadyWorlds(t *testing.T) {
	for _, w := range []*world{usualWorld(wave), usualWorld(constant(10)), usualWorld(normal(1000)), randomWorld(27), randomWorld(28)} {
		if regret, _ := play(t, w, hour); !(regret < 0.03) {
			t.Errorf("a regret of %v on %s", regret, w.name)
		}
	}
}

func TestItFollowsADeviceBothWays(t *testing.T) {
	for name, c := range map[string]struct {
		rate    float64
		changes []change
		news    string
		gpu     bool // is best between the changes, and only then
	}{
		"the GPU slows, and recovers out of use": {1000, []change{{300, 1, 20}, {900, 1, 1}}, "times slower", false},
		"the GPU speeds up out of use":           {200, []change{{300, 1, 0.05}, {900, 1, 1}}, "times faster", true},
		"the CPU slows":                          {100, []change{{300, 0, 10}, {900, 0, 1}}, "cpu0 has become", true},
	} {
		_, placements := play(t, usualWorld(normal(c.rate), c.changes...), 1500)
		for _, from := range []int{200, 800, 1400} {
			if got := share(placements[from:from+100], onGPU); got > 0.5 != (c.gpu == (from == 800)) {
				t.Errorf("%s: %v of the batches after %d use the GPU", name, got, from)
			}
		}
		if slices.ContainsFunc(placements[:300], says(" times ")) || !slices.ContainsFunc(placements[300:], says(c.news)) {
			t.Errorf("%s: the change is told too soon, or never", name)
		}
	}
}

func TestALoneStallMovesNothing(t *testing.T) {
	w := usualWorld(normal(1000))
	w.report = func(o *sdk.PlaceOutcome) {
		for op := range o.OperatorSeconds {
			if o.Sequence%50 == 0 && o.Devices[op] == 1 {
				o.OperatorSeconds[op] *= 1000
			}
		}
	}
	if regret, placements := play(t, w, 1000); regret > 0.02 || share(placements, says("times slower")) > 0 {
		t.Errorf("a regret of %v, or a change was told", regret)
	}
}

func TestASlowFirstRunIsForgiven(t *testing.T) {
	w, warm := usualWorld(normal(1000)), map[int]bool{}
	w.report = func(o *sdk.PlaceOutcome) {
		for op, d := range o.Devices {
			if d == 1 && !warm[op] {
				o.OperatorSeconds[op], warm[op] = 20*o.OperatorSeconds[op], true
			}
		}
	}
	if _, placements := play(t, w, hour); share(placements[hour-100:], onGPU) < 0.9 {
		t.Error("the GPU was given up")
	}
}

func TestItCopesWithWhatEnginesReport(t *testing.T) {
	for name, alter := range map[string]func(*world){
		"stages":       func(w *world) { w.report = byStage },
		"latency":      func(w *world) { w.report = latencyOnly },
		"asking early": func(w *world) { w.late = true },
		"an untimed scan": func(w *world) {
			w.report = func(o *sdk.PlaceOutcome) { o.OperatorSeconds[0] = math.NaN() }
		},
		"a new plan in each batch": func(w *world) {
			w.ask = func(r *sdk.PlaceRequest) {
				r.Plan = &sdk.Plan{Devices: w.Devices, Operators: w.Operators, Edges: w.Edges}
			}
		},
	} {
		w := usualWorld(normal(1000))
		alter(w)
		if regret, _ := play(t, w, 1200); !(regret < 0.05) {
			t.Errorf("%s: a regret of %v", name, regret)
		}
	}
}

func TestItFindsADeviceThatOnlyAWholeRunOfOperatorsMayUse(t *testing.T) {
	w := usualWorld(normal(1000))
	for edge := 1; edge < len(w.Edges)-1; edge++ {
		w.Edges[edge].Forbidden = []bool{false, true, true, false}
	}
	regret, placements := play(t, w, 1200)
	for _, p := range placements {
		if p.Devices[1] != p.Devices[2] || p.Devices[2] != p.Devices[3] || p.Devices[3] != p.Devices[4] {
			t.Fatalf("%v is forbidden", p.Devices)
		}
	}
	if regret > 0.03 {
		t.Errorf("a regret of %v", regret)
	}
}

func TestWhenItMayNotExploreItStaysWithWhatHasRun(t *testing.T) {
	w := usualWorld(normal(1000))
	w.ask = func(r *sdk.PlaceRequest) { r.NoExploring = r.Sequence <= 200 }
	_, placements := play(t, w, 400)
	if slices.ContainsFunc(placements[:200], onGPU) || slices.ContainsFunc(placements[:200], exploring) {
		t.Error("it explored")
	}
	if first := slices.IndexFunc(placements, onGPU); first < 0 || !placements[first].Exploring {
		t.Errorf("the first use of the GPU, in batch %d, is not marked", first)
	}
}

func TestItLearnsFromWhatRanAndNotWhatItProposed(t *testing.T) {
	w := usualWorld(normal(1000))
	w.report = func(o *sdk.PlaceOutcome) {
		costs := w.NewCosts()
		w.price(costs, 0, float64(o.Rows))
		o.Devices, o.EdgeSeconds = make([]int, len(o.Devices)), unknown(len(o.EdgeSeconds))
		for op := range o.Devices {
			o.OperatorSeconds[op] = costs.Operators[w.OperatorCell(op, 0)]
		}
	}
	_, placements := play(t, w, 300)
	if slices.ContainsFunc(placements, func(p sdk.Placement) bool { return onGPU(p) && !p.Exploring }) {
		t.Error("it trusts a GPU that has never run")
	}
}

func TestANewInstanceStartsFromTheHostsModel(t *testing.T) {
	w := usualWorld(constant(30_000))
	w.ask = func(r *sdk.PlaceRequest) {
		w.price(r.Seconds, 0, float64(r.Rows))
		r.OperatorSamples, r.EdgeSamples = slices.Repeat([]uint32{9}, len(r.OperatorSamples)), slices.Repeat([]uint32{9}, len(r.EdgeSamples))
	}
	if regret, placements := play(t, w, 1); regret != 0 || placements[0].Exploring {
		t.Errorf("a regret of %v, with %+v", regret, placements[0])
	}
}

func TestRisingClocksBringAnUnusedCardBackAtOnce(t *testing.T) {
	w := usualWorld(normal(1000), change{0, 1, 4}, change{500, 1, 1})
	w.ask = func(r *sdk.PlaceRequest) {
		r.CoreMHz, r.MemoryMHz = []float64{math.NaN(), 300}, unknown(2)
		if r.Sequence > 500 {
			r.CoreMHz[1] = 1200
		}
	}
	_, placements := w.run(sdktest.New(t, func(p *Policy) { p.Watch = 0 }), 1, 520)
	if before, after := share(placements[400:500], onGPU), share(placements[500:], onGPU); before > 0.2 || after < 0.8 {
		t.Errorf("the GPU has %v of the batches, and then %v", before, after)
	}
}

// A relay hands over to a new instance every so often.
type relay struct {
	*Policy
	t *testing.T
}

func (r *relay) Place(request *sdk.PlaceRequest) (sdk.Placement, error) {
	if request.Sequence%7 == 1 {
		state, _ := r.Save()
		if r.Policy = sdktest.New[Policy](r.t); r.Load(state) != nil {
			r.t.Fatal("the state did not load")
		}
	}
	return r.Policy.Place(request)
}

func TestASwapChangesNoDecision(t *testing.T) {
	for _, report := range []func(*sdk.PlaceOutcome){nil, byStage, latencyOnly} {
		w := usualWorld(wave, change{250, 1, 20}, change{300, 1, 1})
		w.report = report
		_, want := play(t, w, 500)
		if _, got := w.run(&relay{sdktest.New[Policy](t), t}, 1, 500); !reflect.DeepEqual(got, want) {
			t.Error("the decisions differ")
		}
	}
}

func TestPlansThatComeAndGoDoNotFillTheMemory(t *testing.T) {
	var m memory
	for i := range keptSites {
		r := sdktest.Chain(1, "Scan", "Sink")
		r.Operators[0].Name = strconv.Itoa(i)
		if v := m.viewOf(r.Plan); len(m.sites) > keptSites+3 || m.site(siteName{"", "sink1", "Sink"}) != v.operators[1] {
			t.Fatalf("plan %d: %d sites, or one in use was dropped", i, len(m.sites))
		}
	}
}

func TestAStateThatIsCutShortIsRefused(t *testing.T) {
	p := sdktest.New[Policy](t)
	usualWorld(wave).run(p, 1, 20)
	state, _ := p.Save()
	for n := 0; n < len(state); n += 13 {
		if p.Load(state[:n]) == nil {
			t.Fatalf("%d of %d bytes were accepted", n, len(state))
		}
	}
}
