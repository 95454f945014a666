package pcstream

import (
	"errors"
	"fmt"
	"time"

	"github.com/phost-project/phost/sdk"
)

// Policy remembers what its last partition achieved, and the moves that are under way. After
// a restart or a swap it searches once more, and keeps what runs unless it finds better.
type Policy struct {
	Alpha     float64 `default:"0.5" help:"weight of memory, against CPU, in a node's resource score"`
	Beta      float64 `default:"0.9" help:"weight of local traffic, against balance, in the objective"`
	Overload  float64 `default:"0.8" help:"share of its CPU or memory above which a node is overloaded"`
	Remote    float64 `default:"0.3" help:"share of the traffic between nodes above which to partition again"`
	Partition bool    `default:"true" help:"partition by annealing; if false, new tasks are spread evenly"`
	Migrate   bool    `default:"true" help:"move tasks off nodes that are forecast to be overloaded"`

	Temperature    float64 `default:"0.4" help:"first temperature, in units of what moving a task typically changes the objective by"`
	MinTemperature float64 `default:"0.01" help:"temperature at which annealing ends"`
	Cooling        float64 `default:"0.9" help:"each temperature as a share of the one before (eta)"`
	MinBatch       int     `default:"1" help:"most tasks that a try moves together when cold"`
	MaxBatch       int     `default:"3" help:"most tasks that a try moves together at the first temperature"`
	Delta          float64 `default:"0.01" help:"mean change per try below which batches drop to min_batch, in the temperature's units"`
	Epsilon        float64 `default:"0.00001" help:"mean change per try below which annealing ends early"`
	Effort         int     `default:"1300000" help:"bound on the work of one partition, in links looked at"`

	Margin float64       `default:"0.05" help:"smallest change, in a node's load or the share of remote traffic, that is not noise"`
	Settle time.Duration `default:"1m" help:"how long to distrust measurements after tasks have moved"`

	Horizon  time.Duration `default:"9h" help:"time in which moves must be able to repay their pause; 0s turns the guard off, and moves as the paper does"`
	Headroom float64       `default:"5" help:"most growth of the load that guarded moves leave room for, as a multiple of the load"`

	memory
}

// Describe implements sdk.Describer.
func (*Policy) Describe() sdk.Info {
	return sdk.Info{Version: "2", Summary: "partitions by annealing on few nodes, and migrates before a forecast overload"}
}

// Init implements sdk.Initializer.
func (p *Policy) Init() error {
	for _, s := range []struct {
		name  string
		value float64
	}{{"alpha", p.Alpha}, {"beta", p.Beta}, {"remote", p.Remote}, {"margin", p.Margin}} {
		if !(s.value >= 0 && s.value <= 1) {
			return fmt.Errorf("%s must be from 0 to 1", s.name)
		}
	}
	switch {
	case !(p.Overload > 0 && p.Overload <= 1):
		return errors.New("overload must be above 0 and at most 1")
	case !(p.MinTemperature > 0 && p.MinTemperature < p.Temperature):
		return errors.New("min_temperature must be above 0 and below temperature")
	case !(p.Cooling > 0 && p.Cooling < 1) || p.stages() > mostStages:
		return fmt.Errorf("cooling must be above 0, and far enough below 1 to reach min_temperature in %d steps", mostStages)
	case p.MinBatch < 1 || p.MaxBatch < p.MinBatch || p.MaxBatch > 1000:
		return errors.New("min_batch must be at least 1, and max_batch from min_batch to 1000")
	case !(p.Delta >= 0 && p.Epsilon >= 0) || p.Settle < 0:
		return errors.New("delta, epsilon and settle cannot be negative")
	case p.Horizon < 0 || !(p.Headroom >= 0):
		return errors.New("horizon and headroom cannot be negative")
	case p.Effort < 1000:
		return errors.New("effort must be at least 1000")
	}
	return nil
}

// Schedule implements sdk.Scheduler.
func (p *Policy) Schedule(r *sdk.ScheduleRequest) (sdk.Assignment, error) {
	if len(r.Tasks) == 0 {
		return r.Unchanged(), nil
	}
	p.notice(r)
	now := newProblem(r)
	d := decision{Policy: p, r: r, now: now, foreseen: now.foreseen(r), dice: dice(r.Rand().Uint64())}
	return d.decide(), nil
}
