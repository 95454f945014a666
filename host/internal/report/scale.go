package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/phost-project/phost/abi"
	"github.com/phost-project/phost/host/internal/record"
	"github.com/phost-project/phost/host/internal/report/chart"
)

const (
	maxStagesKept, maxStagesShown = 128, 6
	// A job is saturated if some task works for this share of its time.
	saturation = 0.95
)

// scaling gathers a job's rates and parallelism.
type scaling struct {
	offered, throughput, capacity, tasks trace
	stages                               []*stage
	stageCount                           int
	// Predicted capacity, as X, against throughput.
	saturated, slack cloud
	previous         *abi.Request
}

type stage struct {
	name  string
	tasks trace
}

func (s *scaling) decided(e *record.Entry) {
	load, operators := e.Request.Scale.Load, e.Request.Shape.Scale.Operators
	s.offered.add(e.TimeS, load.OfferedRate)
	s.throughput.add(e.TimeS, load.Throughput)
	tasks := 0.0
	for i, op := range operators {
		tasks += float64(load.Parallelism[i])
		at := slices.IndexFunc(s.stages, func(s *stage) bool { return s.name == op.Name })
		if at < 0 && len(s.stages) < maxStagesKept {
			at, s.stages = len(s.stages), append(s.stages, &stage{name: op.Name})
		}
		if at >= 0 {
			s.stages[at].tasks.add(e.TimeS, float64(load.Parallelism[i]))
		}
	}
	s.tasks.add(e.TimeS, tasks)
	s.stageCount = max(s.stageCount, len(operators))

	// The model behind this request has already learned from its load, and the one before had not.
	predicted := math.NaN()
	if s.previous != nil && s.previous.ShapeId == e.Request.ShapeId {
		predicted = capacityAt(s.previous, load.Parallelism)
	}
	s.capacity.add(e.TimeS, predicted)
	if s.previous = e.Request; !e.Request.Scale.Steady {
		return
	}
	if p := (chart.XY{X: predicted, Y: load.Throughput}); slices.ContainsFunc(load.Busiest, func(busy float64) bool { return busy >= saturation }) {
		s.saturated.add(p)
	} else {
		s.slack.add(p)
	}
}

// capacityAt is that of the weakest operator, or NaN if any is unknown.
func capacityAt(r *abi.Request, parallelism []uint32) float64 {
	least, table := math.Inf(1), r.Scale.Capacity
	for i, op := range r.Shape.Scale.Operators {
		if i >= len(parallelism) || parallelism[i] < 1 || parallelism[i] > op.MaxParallelism {
			return math.NaN()
		}
		least, table = min(least, table[parallelism[i]-1]), table[op.MaxParallelism:]
	}
	return least
}

func (s *subject) ratesOverTime() []sketch {
	c := &s.scaling
	caption := "The rate that was offered to the job, what it took in, and the most that the model expected it to sustain with the tasks that it had." +
		c.throughput.thinning("reports")
	shown := greatest(c.stages, maxStagesShown, func(s *stage) float64 {
		all := s.tasks.whole()
		return 2*all.high.Y - all.low.Y
	})
	if len(shown) < c.stageCount {
		caption += fmt.Sprintf(" Of %s operators, the %d with the most tasks and changes are shown", count(c.stageCount), len(shown))
		if c.stageCount > maxStagesKept {
			caption += fmt.Sprintf(", from among the first %d", maxStagesKept)
		}
		caption += "."
	}
	var tasks []chart.Layer
	for i, stage := range shown {
		tasks = append(tasks, stage.tasks.steps(chart.Line{Name: stage.name, Style: chart.Nth(i), Marked: true})...)
	}
	return s.overTime("rates", "Rate and parallelism", caption,
		chart.Panel{Height: 120, Y: chart.Axis{Title: "Rate", Unit: "tuples/s", Zero: true}, Layers: slices.Concat(
			c.throughput.curve(chart.Line{Name: "throughput", Style: chart.Nth(0), Marked: true}),
			c.capacity.curve(chart.Line{Name: "predicted capacity", Style: chart.Nth(1), Marked: true}),
			c.offered.curve(chart.Line{Name: "offered", Style: chart.Black, Dashed: true}))},
		chart.Panel{Height: 80, Y: chart.Axis{Title: "Parallelism", Unit: "tasks", Zero: true, Whole: true}, Layers: tasks})
}

func (s *subject) predictedThroughput() []sketch {
	saturated, slack := s.scaling.saturated.points(), s.scaling.slack.points()
	if len(saturated)+len(slack) < 2 {
		return nil
	}
	high := 0.0
	for _, p := range slices.Concat(saturated, slack) {
		high = max(high, p.X, p.Y)
	}
	layers := []chart.Layer{chart.Line{Points: []chart.XY{{}, {X: high, Y: high}}, Style: chart.Grey}}
	if slack != nil {
		layers = append(layers, chart.Dots{Name: "with time to spare", Points: slack, Style: chart.Nth(0).Hollow(), Radius: 1.5})
	}
	if saturated != nil {
		layers = append(layers, chart.Dots{Name: "saturated", Points: saturated, Style: chart.Nth(1), Radius: 1.8})
	}
	caption := fmt.Sprintf("Each steady report, against the capacity that was predicted before it came. A job is saturated if some task is at least %.0f%% busy: "+
		"a good model puts those reports near the diagonal, and the rest below it.", 100*saturation)
	return narrow("throughput", "Predicted and measured throughput", caption, chart.Panel{
		X: chart.Axis{Title: "Predicted capacity", Unit: "tuples/s", Zero: true},
		Y: chart.Axis{Title: "Measured throughput", Unit: "tuples/s", Zero: true}, Height: 170, Layers: layers,
	})
}

// A cloud keeps one point in each cell of a grid, which grows coarser as it fills. So it
// loses points only where they are dense.
type cloud struct {
	cells  map[chart.XY]chart.XY
	halved int
}

func (c *cloud) add(p chart.XY) {
	if !finite(p.X + p.Y) {
		return
	}
	if c.cells == nil {
		c.cells = map[chart.XY]chart.XY{}
	}
	cell := func(v float64) float64 { return math.Floor(math.Ldexp(math.Asinh(v), 9-c.halved)) }
	if c.cells[chart.XY{X: cell(p.X), Y: cell(p.Y)}] = p; len(c.cells) > resolution {
		points := c.points()
		*c = cloud{halved: c.halved + 1}
		for _, p := range points {
			c.add(p)
		}
	}
}

func (c *cloud) points() []chart.XY {
	return slices.SortedFunc(maps.Values(c.cells), func(a, b chart.XY) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y)) })
}
