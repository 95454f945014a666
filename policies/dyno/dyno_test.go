package dyno

import (
	"math"
	"testing"

	"github.com/phost-project/phost/sdk"
	"github.com/phost-project/phost/sdk/sdktest"
)

// request has two operators that each save 2 s on the GPU, and transfers of the
// given time.
func request(transfer float64) *sdk.PlaceRequest {
	r := sdktest.Chain(1000, "Scan", "Filter", "Join", "Sink")
	copy(r.Seconds.Operators, []float64{0, 0, 3, 1, 3, 1, 0, 0})
	for e := range r.Edges {
		r.Seconds.Edges[r.EdgeCell(e, 0, 1)], r.Seconds.Edges[r.EdgeCell(e, 1, 0)] = transfer, transfer
	}
	return r
}

func TestAnOperatorsBestDeviceDependsOnItsNeighbours(t *testing.T) {
	// At 1.5 s a transfer, neither operator pays for the trip alone.
	for transfer, want := range map[float64]string{1.5: "cpu gpu0 gpu0 cpu", 2.5: "cpu cpu cpu cpu"} {
		if got := sdktest.Place(t, sdktest.New[Policy](t), request(transfer)); got != want {
			t.Errorf("transfers of %v s: got %s, want %s", transfer, got, want)
		}
	}
}

func TestTheColdStartTriesEveryLegalPlacement(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(200) {
		r := request(100)
		r.Given, r.Seed, r.ExploredBatches = false, seed, 299
		r.Edges[1].Forbidden[1*2+0] = true // from the GPU to the CPU
		seen[sdktest.Place(t, sdktest.New[Policy](t), r)]++
	}
	if len(seen) != 3 {
		t.Errorf("got %v", seen)
	}
}

func TestAfterTheColdStartItOnlyExploits(t *testing.T) {
	for seed := range uint64(50) {
		r := request(0)
		r.Given, r.Seed, r.ExploredBatches = false, seed, 300
		r.Seconds.Operators[r.OperatorCell(1, 1)] = math.NaN()
		if got := sdktest.Place(t, sdktest.New[Policy](t), r); got != "cpu cpu gpu0 cpu" {
			t.Fatalf("got %s", got)
		}
	}
}

func TestWhenItMayNotExploreItStaysWithWhatIsKnown(t *testing.T) {
	sampled := func(r *sdk.PlaceRequest) {
		for _, samples := range [][]uint32{r.OperatorSamples, r.EdgeSamples} {
			for i := range samples {
				samples[i] = 1
			}
		}
	}
	noModel := func(r *sdk.PlaceRequest) {
		for _, seconds := range [][]float64{r.Seconds.Operators, r.Seconds.Edges} {
			for i := range seconds {
				seconds[i] = math.NaN()
			}
		}
	}
	for name, c := range map[string]struct {
		change func(*sdk.PlaceRequest)
		want   string
	}{
		"no model":       {noModel, "cpu cpu cpu cpu"},
		"all is sampled": {sampled, "cpu gpu0 gpu0 cpu"},
		"a part is only inferred": {func(r *sdk.PlaceRequest) {
			sampled(r)
			r.OperatorSamples[r.OperatorCell(1, 1)] = 0
		}, "cpu cpu gpu0 cpu"},
		"inferred, after the cold start": {func(r *sdk.PlaceRequest) { r.ExploredBatches = 300 }, "cpu gpu0 gpu0 cpu"},
		"one part is known, after the cold start": {func(r *sdk.PlaceRequest) {
			noModel(r)
			r.ExploredBatches, r.Seconds.Operators[r.OperatorCell(1, 1)] = 300, 1
		}, "cpu cpu cpu cpu"},
	} {
		r, p := request(0), sdktest.New[Policy](t)
		r.Given, r.NoExploring = false, true
		c.change(r)
		placed, _ := p.Place(r)
		if got := sdktest.Place(t, p, r); got != c.want || placed.Exploring {
			t.Errorf("%s: got %s, want %s; exploring: %v", name, got, c.want, placed.Exploring)
		}
	}
}
