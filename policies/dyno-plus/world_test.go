package dynoplus

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/phost-project/phost/sdk"
)

// A world is a job on devices whose costs are lines, as on the bench. It has no host,
// so a policy gets no predictions and an hour takes milliseconds.
type world struct {
	*sdk.Plan
	operators [][]line  // per device and operator
	transfers []line    // per device
	outputs   []float64 // each operator's selectivity
	groups    float64   // the most rows that an aggregate gives
	window    int
	rate      func(second int, random *rand.Rand) float64
	noise     float64
	changes   []change
	// report, unless nil, changes what the policy is told of a batch.
	report func(*sdk.PlaceOutcome)
	// ask, unless nil, changes a request.
	ask func(*sdk.PlaceRequest)
	// late delays each outcome by a decision, as an engine that asks early does.
	late bool
	name string
}

type line struct{ micros, nanosPerRow float64 }

func (l line) at(rows float64) float64 { return l.micros*1e-6 + l.nanosPerRow*1e-9*rows }

type change struct {
	second, device int
	factor         float64
}

// The example and default profiles, by kind: the CPU, the GPU and its transfer.
type profile struct {
	cpu, gpu map[string]line
	transfer line
}

var profiles = []profile{
	{
		map[string]line{"": {2, 4}, "Aggregate": {5, 25}, "Join": {5, 40}},
		map[string]line{"": {40, 0.3}, "Aggregate": {150, 1}, "Join": {200, 2}}, line{30, 3},
	},
	{
		map[string]line{"": {0.04, 0.6}, "Exchange": {0.06, 4.1}, "Aggregate": {0.16, 4.7}, "Join": {0.12, 5.1}},
		map[string]line{"": {18, 0.08}, "Filter": {50, 0.1}, "Exchange": {34, 0.4}, "Aggregate": {58, 0.84}, "Join": {66, 0.48}}, line{16, 2.5},
	},
}

func constant(rate float64) func(int, *rand.Rand) float64 {
	return func(int, *rand.Rand) float64 { return rate }
}

func normal(rate float64) func(int, *rand.Rand) float64 {
	return func(_ int, random *rand.Rand) float64 { return rate * (1 + 0.1*random.NormFloat64()) }
}

func wave(second int, random *rand.Rand) float64 {
	return normal(10*math.Pow(100, (1-math.Cos(2*math.Pi*float64(second)/600))/2))(second, random)
}

func (w *world) addOperator(kind string, selectivity float64, inputs ...int) {
	for _, from := range inputs {
		w.Edges = append(w.Edges, sdk.Edge{From: from, To: len(w.Operators)})
	}
	w.Operators = append(w.Operators, sdk.Operator{Name: fmt.Sprint(kind, len(w.Operators)), Kind: kind})
	w.outputs = append(w.outputs, selectivity)
}

// addDevice takes costs by kind, and scales each figure by what vary returns.
func (w *world) addDevice(kind string, costs map[string]line, transfer line, vary func() float64) {
	var lines []line
	for i, op := range w.Operators {
		l, ok := costs[op.Kind]
		if !ok {
			l = costs[""]
		}
		lines = append(lines, line{l.micros * vary(), l.nanosPerRow * vary()})
		w.Operators[i].Allowed = append(w.Operators[i].Allowed, kind == sdk.CPU || op.Kind != "Scan" && op.Kind != "Sink")
	}
	w.Devices = append(w.Devices, sdk.Device{Name: fmt.Sprint(kind, len(w.Devices)), Kind: kind})
	w.operators, w.transfers = append(w.operators, lines), append(w.transfers, transfer)
}

// usualWorld is a query like Linear Road's third, on the example profile.
func usualWorld(rate func(int, *rand.Rand) float64, changes ...change) *world {
	w := &world{Plan: new(sdk.Plan), groups: 200, window: 30, rate: rate, noise: 0.1, changes: changes}
	w.addOperator("Scan", 1)
	for i, kind := range []string{"Project", "Exchange", "Aggregate", "Project", "Sink"} {
		w.addOperator(kind, 1, i)
	}
	same := func() float64 { return 1 }
	w.addDevice(sdk.CPU, profiles[0].cpu, line{}, same)
	w.addDevice(sdk.GPU, profiles[0].gpu, profiles[0].transfer, same)
	return w
}

// randomWorld draws a plan of 5 to 14 operators, two or three devices, and the traffic.
func randomWorld(seed uint64) *world {
	random := rand.New(rand.NewPCG(seed, 1))
	within := func(factor float64) float64 { return math.Pow(factor, 2*random.Float64()-1) }
	w := &world{Plan: new(sdk.Plan), groups: 1000 * within(10), window: []int{1, 30, 30, 120, 300}[random.IntN(5)]}
	w.addOperator("Scan", 1)
	for i := range 3 + random.IntN(10) {
		kind := []string{"Project", "Filter", "Exchange", "Aggregate", "Join"}[random.IntN(5)]
		switch {
		case kind == "Join" && i > 0:
			w.addOperator(kind, 0.3*within(3), random.IntN(i), i)
		case kind == "Filter":
			w.addOperator(kind, 0.2*within(5), i)
		default:
			w.addOperator(kind, 1, i)
		}
	}
	w.addOperator("Sink", 1, len(w.Operators)-1)
	base := random.IntN(len(profiles))
	p := profiles[base]
	w.addDevice(sdk.CPU, p.cpu, line{}, func() float64 { return within(2) })
	for range 1 + random.IntN(3)/2 {
		speed := within(10)
		w.addDevice(sdk.GPU, p.gpu, line{p.transfer.micros * within(3), p.transfer.nanosPerRow * within(3)}, func() float64 { return speed * within(2) })
	}
	traffic := random.IntN(6)
	w.rate = []func(int, *rand.Rand) float64{wave, wave, constant(10), constant(1000), normal(1000), normal(300 * within(10))}[traffic]
	w.noise = []float64{0.02, 0.1, 0.1, 0.3, 0.5}[random.IntN(5)]
	w.name = fmt.Sprintf("seed %d: profile %d, traffic %d, window %d, noise %v, %d operators, %d devices", seed, base, traffic, w.window, w.noise, len(w.Operators), len(w.Devices))
	return w
}

// price fills in the noise-free costs of a batch.
func (w *world) price(c sdk.Costs, second int, rows float64) {
	in, out := make([]float64, len(w.Operators)), make([]float64, len(w.Operators))
	in[0], out[0] = rows, rows
	for i, e := range w.Edges {
		in[e.To] += out[e.From]
		if out[e.To] = in[e.To] * w.outputs[e.To]; w.Operators[e.To].Kind == "Aggregate" {
			out[e.To] = w.groups * in[e.To] / (w.groups + in[e.To])
		}
		for from, a := range w.transfers {
			for to, b := range w.transfers {
				if from != to {
					c.Edges[w.EdgeCell(i, from, to)] = a.at(out[e.From]) + b.at(out[e.From])
				}
			}
		}
	}
	for d, lines := range w.operators {
		factor := 1.0
		for _, c := range w.changes {
			if c.device == d && c.second <= second {
				factor = c.factor
			}
		}
		for op, l := range lines {
			c.Operators[w.OperatorCell(op, d)] = factor * l.at(in[op])
		}
	}
}

func unknown(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

func (w *world) measure(c sdk.Costs, devices []int, random *rand.Rand) sdk.PlaceOutcome {
	o := sdk.PlaceOutcome{Plan: w.Plan, Devices: devices, OperatorSeconds: unknown(len(devices)), EdgeSeconds: unknown(len(w.Edges))}
	timed := func(seconds float64) float64 {
		seconds *= math.Exp(w.noise*random.NormFloat64() - w.noise*w.noise/2)
		o.LatencySeconds += seconds
		return seconds
	}
	for op, d := range devices {
		o.OperatorSeconds[op] = timed(c.Operators[w.OperatorCell(op, d)])
	}
	for i, e := range w.Edges {
		if from, to := devices[e.From], devices[e.To]; from != to {
			o.EdgeSeconds[i] = timed(c.Edges[w.EdgeCell(i, from, to)])
		}
	}
	return o
}

// run returns the regret of so many batches, and their placements.
func (w *world) run(policy sdk.Placer, seed uint64, batches int) (regret float64, placements []sdk.Placement) {
	random, costs := rand.New(rand.NewPCG(seed, 2)), w.NewCosts()
	blank := sdk.PlaceRequest{
		Plan: w.Plan, Seconds: sdk.Costs{Operators: unknown(len(costs.Operators)), Edges: unknown(len(costs.Edges))},
		OperatorSamples: make([]uint32, len(costs.Operators)), EdgeSamples: make([]uint32, len(costs.Edges)),
	}
	var told, delayed []sdk.PlaceOutcome
	var chosen, best float64
	arrived, rows := make([]int, w.window), 0
	for second := range batches {
		tuples := max(0, int(w.rate(second, random)))
		rows += tuples - arrived[second%w.window]
		arrived[second%w.window] = tuples
		r := blank
		r.Sequence, r.Rows, r.Outcomes = uint64(second+1), rows, told
		if w.ask != nil {
			w.ask(&r)
		}
		placed, err := policy.Place(&r)
		if err != nil {
			panic(err)
		}
		w.price(costs, second, float64(rows))
		chosen, best = chosen+w.Total(costs, placed), best+w.Total(costs, w.Cheapest(costs))
		o := w.measure(costs, placed.Devices, random)
		if o.Sequence, o.Rows = r.Sequence, rows; w.report != nil {
			w.report(&o)
		}
		if told = []sdk.PlaceOutcome{o}; w.late {
			told, delayed = delayed, told
		}
		placements = append(placements, placed)
	}
	return chosen/best - 1, placements
}

func latencyOnly(o *sdk.PlaceOutcome) {
	o.OperatorSeconds, o.EdgeSeconds = unknown(len(o.OperatorSeconds)), unknown(len(o.EdgeSeconds))
}

// byStage times each run of operators on one device together, with their inputs.
func byStage(o *sdk.PlaceOutcome) {
	for op, d := range o.Devices {
		if op == 0 || d != o.Devices[op-1] {
			o.Groups = append(o.Groups, sdk.OperatorGroup{})
		}
		g := &o.Groups[len(o.Groups)-1]
		g.Operators, g.Seconds = append(g.Operators, op), g.Seconds+o.OperatorSeconds[op]
		for i, e := range o.Plan.Edges {
			if e.To == op && !math.IsNaN(o.EdgeSeconds[i]) {
				g.Seconds += o.EdgeSeconds[i]
			}
		}
	}
	latencyOnly(o)
}
