package pcstreamplus

import (
	"errors"
	"slices"
	"time"

	"github.com/phost-project/phost/policies/pcstream"
	"github.com/phost-project/phost/sdk"
)

// Policy remembers each task's peak and the job's latency. After a restart or a swap it learns
// them again.
type Policy struct {
	Alpha     float64 `default:"0.5" help:"weight of memory, against CPU, in the size of a task or a node"`
	Beta      float64 `default:"0.1" help:"weight of the traffic between nodes, against expected latency, in the objective"`
	Overload  float64 `default:"0.8" help:"share of its CPU or memory above which a node is overloaded"`
	Remote    float64 `default:"0.3" help:"share of the traffic between nodes above which to look for a better assignment"`
	Partition bool    `default:"true" help:"keep tasks that talk together; if false, new tasks are spread evenly and only overloads move any"`
	Migrate   bool    `default:"true" help:"move tasks off nodes that are expected to be overloaded; if false, only off saturated ones"`

	Horizon      time.Duration `default:"48h" help:"longest time in which a move must repay its pause, and the time in which a peak is half forgotten"`
	MinHorizon   time.Duration `default:"1h" help:"shortest time in which a move must repay its pause; between the two, it is as long as the tasks have run"`
	Pause        time.Duration `default:"10s" help:"how long a move is taken to stop tasks, if the engine does not say"`
	Headroom     float64       `default:"0.5" help:"growth of the load to leave room for, when running tasks are moved"`
	TasksPerCore float64       `default:"4" help:"how densely to place tasks that are not yet measured"`

	Temperature    float64 `default:"0.4" help:"typical first temperature of a level, in units of what moving a task changes the objective by"`
	MinTemperature float64 `default:"0.01" help:"last temperature of a level"`
	Effort         int     `default:"600000" help:"work of a search while tasks run, in links looked at"`
	FirstEffort    int     `default:"70000000" help:"most work of a search when the tasks are measured, and none has run yet"`

	Margin float64       `default:"0.05" help:"smallest change, in a node's load or in the objective, that is not noise"`
	Settle time.Duration `default:"1m" help:"how long to distrust measurements after tasks have moved"`

	Cooling  float64 `default:"0.9" help:"as for pcstream, which packs the tasks if the search finds no fit"`
	MinBatch int     `default:"1" help:"as for pcstream"`
	MaxBatch int     `default:"3" help:"as for pcstream"`
	Delta    float64 `default:"0.01" help:"as for pcstream"`
	Epsilon  float64 `default:"0.00001" help:"as for pcstream"`

	memory
}

// Describe implements sdk.Describer.
func (*Policy) Describe() sdk.Info {
	return sdk.Info{Version: "1", Summary: "partitions large graphs by coarsening, and moves a task only when the gain repays the pause"}
}

// Init implements sdk.Initializer.
func (p *Policy) Init() error {
	switch {
	case p.Horizon <= 0:
		return errors.New("horizon must be above 0")
	case p.MinHorizon < 0 || p.Pause < 0:
		return errors.New("min_horizon and pause must not be negative")
	case !(p.Headroom >= 0 && p.Headroom <= 100):
		return errors.New("headroom must be from 0 to 100")
	case !(p.TasksPerCore > 0):
		return errors.New("tasks_per_core must be above 0")
	case p.FirstEffort < 1000:
		return errors.New("first_effort must be at least 1000")
	}
	return p.paper().Init()
}

// paper returns a new pcstream with the same settings, but no guard. Its unit of work takes half as long.
func (p *Policy) paper() *pcstream.Policy {
	return &pcstream.Policy{
		Alpha: p.Alpha, Beta: p.Beta, Overload: p.Overload, Remote: p.Remote, Partition: p.Partition, Migrate: p.Migrate,
		Temperature: p.Temperature, MinTemperature: p.MinTemperature, Cooling: p.Cooling, MinBatch: p.MinBatch, MaxBatch: p.MaxBatch,
		Delta: p.Delta, Epsilon: p.Epsilon, Effort: 2 * p.Effort, Margin: p.Margin, Settle: p.Settle,
	}
}

// Schedule implements sdk.Scheduler.
func (p *Policy) Schedule(r *sdk.ScheduleRequest) (sdk.Assignment, error) {
	if len(r.Tasks) == 0 || len(r.Nodes) == 0 {
		return r.Unchanged(), nil
	}
	d := &decision{Policy: p, r: r, home: r.Unchanged().Nodes}
	d.watch()
	if slices.Contains(d.home, sdk.NoNode) {
		return d.place(), nil
	}
	return d.revise(), nil
}
