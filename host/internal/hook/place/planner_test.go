package place

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/phost-project/phost/abi/engine"
)

// The devices of a planner are ways to run an operator. The first is Spark's own plan, which
// is for all operators or for none.
const (
	bySpark = iota
	perCore
	oneTask
	broadcastLeft
	broadcastRight
)

var plannerChoices = []string{"spark", "per-core", "one-task", "broadcast-left", "broadcast-right"}

// A plannedCost is in ms and µs a row, for batches up to some size.
type plannedCost struct{ fixed, perRow, mostRows float64 }

// These follow times measured on Spark, but for a join in one task and the right-hand
// broadcast, which are guesses.
var plannedKinds = map[string][]plannedCost{
	"Join":      {{780, 0.52, 0}, {520, 0.43, 0}, {300, 0.9, 0}, {220, 0.67, 0}, {400, 0.7, 0}},
	"Aggregate": {{250, 0.52, 0}, {140, 0.49, 0}, {80, 0.65, 0}},
}

// A planner is a simulated Spark query of one to four operators, whose plan is chosen for
// each batch. Only the whole plan is timed.
type planner struct {
	kinds  []string
	feeds  []int           // the operator that each but the last feeds
	costs  [][]plannedCost // per operator and choice
	noise  float64
	warmUp float64 // the batches in which what is left of it falls to 1/e
	random *rand.Rand
	ran    map[[2]int]bool
}

func newPlanner(seed uint64) *planner {
	random := rand.New(rand.NewPCG(seed, 1))
	within := func(factor float64) float64 { return math.Pow(factor, 2*random.Float64()-1) }
	w := &planner{noise: 0.15 + 0.1*random.Float64(), warmUp: 25 * within(1.4), random: random, ran: map[[2]int]bool{}}
	operators, oneTaskRows := 1+int(seed%4), 300_000*within(4)
	for op := range operators {
		kind, weight, rows := []string{"Join", "Aggregate"}[random.IntN(2)], within(1.5), 1.0
		if op > 0 {
			rows = 0.2 * within(5)
			w.feeds = append(w.feeds, op+random.IntN(min(2, operators-op)))
		}
		costs := make([]plannedCost, len(plannerChoices))
		for d, c := range plannedKinds[kind] {
			costs[d] = plannedCost{c.fixed * weight * within(1.4), c.perRow * rows * within(1.4), math.Inf(1)}
			if d == oneTask {
				costs[d].mostRows = oneTaskRows
			} else if d >= broadcastLeft && random.IntN(3) > 0 {
				costs[d].mostRows = 300_000 * within(4)
			}
			// The first operator also reads Kafka, which takes one task twice as long.
			if op == 0 {
				if costs[d].perRow += 0.8; d == oneTask {
					costs[d].perRow += 0.8
				}
			}
		}
		w.kinds, w.costs = append(w.kinds, kind), append(w.costs, costs)
	}
	return w
}

const largestBatch = 2_000_000

func (w *planner) nextRows() float64 {
	if w.random.IntN(40) == 0 {
		return largestBatch
	}
	return math.Round(1000 * math.Pow(150, w.random.Float64()))
}

func (w *planner) name(op int) string { return fmt.Sprint(w.kinds[op], op) }

// query allows what is safe at a size.
func (w *planner) query(rows float64) *engine.PlaceQuery {
	q := &engine.PlaceQuery{Rows: new(int64(rows)), Devices: []*engine.Device{{Name: "spark", Kind: "cpu"}}}
	var mixed []*engine.Transition
	for _, name := range plannerChoices[1:] {
		q.Devices = append(q.Devices, &engine.Device{Name: name, Kind: name})
		mixed = append(mixed, &engine.Transition{From: "spark", To: name}, &engine.Transition{From: name, To: "spark"})
	}
	for op, kind := range w.kinds {
		operator := &engine.Operator{Name: w.name(op), Kind: kind}
		for d, c := range w.costs[op] {
			if rows <= c.mostRows {
				operator.Allowed = append(operator.Allowed, plannerChoices[d])
			}
		}
		q.Operators = append(q.Operators, operator)
	}
	for from, to := range w.feeds {
		q.Edges = append(q.Edges, &engine.Edge{From: w.name(from), To: w.name(to), Forbidden: mixed})
	}
	return q
}

func (c plannedCost) at(rows float64) float64 {
	if rows > c.mostRows {
		return math.Inf(1)
	}
	return c.fixed/1e3 + c.perRow/1e6*rows
}

// seconds is a placement's mean time, once warm.
func (w *planner) seconds(devices []int, rows float64) (sum float64) {
	for op, d := range devices {
		sum += w.costs[op][d].at(rows)
	}
	return sum
}

// single is the time of one choice for every operator, with per-core where that is not allowed.
func (w *planner) single(d int, rows float64) (sum float64) {
	for _, costs := range w.costs {
		if rows <= costs[d].mostRows {
			sum += costs[d].at(rows)
		} else {
			sum += costs[perCore].at(rows)
		}
	}
	return sum
}

// least is the time of the best placement.
func (w *planner) least(rows float64) (sum float64) {
	for _, costs := range w.costs {
		sum += min(costs[perCore].at(rows), costs[oneTask].at(rows), costs[broadcastLeft].at(rows), costs[broadcastRight].at(rows))
	}
	return min(sum, w.single(bySpark, rows))
}

// run makes up a batch's report. firstRun is how many times slower it was for having a choice
// that had never run.
func (w *planner) run(batch uint64, devices []int, rows float64) (report *engine.PlaceReport, firstRun float64) {
	report, firstRun = &engine.PlaceReport{Rows: int64(rows), Groups: []*engine.GroupRun{{}}}, 1
	whole, slowly := report.Groups[0], 1.5+1.5*w.random.Float64()
	for op, d := range devices {
		if !w.ran[[2]int{op, d}] && batch > 1 {
			firstRun = slowly
		}
		w.ran[[2]int{op, d}] = true
		report.Operators = append(report.Operators, &engine.OperatorRun{Name: w.name(op), Device: plannerChoices[d]})
		whole.Operators = append(whole.Operators, w.name(op))
	}
	whole.Seconds = w.seconds(devices, rows) * firstRun * w.coldness(batch) * math.Exp(w.noise*w.random.NormFloat64()-w.noise*w.noise/2)
	if stall := 0.5 + 1.5*w.random.Float64(); w.random.IntN(100) == 0 {
		whole.Seconds += stall
	}
	report.LatencySeconds = new(whole.Seconds + 0.04 + 0.04*w.random.Float64())
	return report, firstRun
}

func (w *planner) coldness(batch uint64) float64 { return 1 + math.Exp(-float64(batch)/w.warmUp) }

func (w *planner) devicesOf(d *engine.DecideResponse) (devices []int) {
	for op := range w.kinds {
		devices = append(devices, slices.Index(plannerChoices, d.GetPlace().Devices[w.name(op)]))
	}
	return devices
}
