package autoscale

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/phost-project/phost/abi/engine"
)

// A Target is a cluster whose jobs can be rescaled. It only translates, and never judges, waits or
// retries. Observe and Apply are called concurrently, but for one job at a time.
type Target interface {
	// Survey begins each step.
	Survey(ctx context.Context) (Survey, error)
	// Observe returns what it could find out, even with an error.
	Observe(ctx context.Context, jobID string) (Observation, error)
	// Apply asks the engine for new bounds. It may have worked even if it fails: the next observation shows.
	Apply(ctx context.Context, jobID string, r Request) error
}

// A Survey lists the streaming jobs that have not ended.
type Survey struct {
	Jobs []Job
	// FreeSlots includes those that the cluster could grow by.
	FreeSlots int
}

// A Job is known to the host by its name, which selects its settings and its saved state, and passes to a job
// that is submitted in its place.
type Job struct{ ID, Name string }

// An Observation is a job as the engine runs it now. One with no operators says nothing.
type Observation struct {
	// Submission changes when the job is deployed again.
	Submission string
	// Run changes with every restart, such as the time at which it started. Zero means unknown.
	Run int64
	// Running says that every task runs. Otherwise the operators' parallelisms mean nothing.
	Running   bool
	Operators []Operator
	// Load is nil if nothing new has been measured. The loop fills in its operators' bounds.
	Load *engine.Load
	// Requested is what the engine has been asked for, by anybody. It is nil if that is unknown, and Hold then says why.
	Requested Request
	// CheckpointAge is nil if no checkpoint has completed.
	CheckpointAge *time.Duration
	// FreshCheckpoint, unless zero, says that the engine rescales without waiting for a checkpoint, and so
	// should be asked only within this time after one.
	FreshCheckpoint time.Duration
	// Hold, unless empty, is why the engine cannot rescale the job, such as "its scheduler is not adaptive".
	Hold string
}

// An Operator is what runs with one parallelism.
type Operator struct {
	// Name is that in a load. A user may exclude the operator by it, or by the engine's ID.
	Name, ID                                    string
	Parallelism, MinParallelism, MaxParallelism int
	// One slot holds a task of each operator of a SlotGroup.
	SlotGroup string
	// TiedTo names the operators that must have the same parallelism. Either side may name the other.
	TiedTo []string
	// Pinned, unless empty, is why it must keep its parallelism, in words that can follow its name.
	Pinned string
	// Note, unless empty, is something else that its user should know, in such words.
	Note string
	// Finished says that it has no more to do, though it still takes its slots. It is in no load.
	Finished bool
}

// A Plan is a parallelism for each operator, by name.
type Plan = map[string]int

// changes is empty if there are none.
func changes(from, to Plan) string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(to)) {
		if was, ok := from[name]; ok && was != to[name] {
			all = append(all, fmt.Sprintf("%s from %d to %d", name, was, to[name]))
		}
	}
	return strings.Join(all, ", ")
}

func planOf(parallelism map[string]uint32) Plan {
	p := make(Plan, len(parallelism))
	for name, n := range parallelism {
		p[name] = int(n)
	}
	return p
}

func (o *Observation) plan() Plan {
	p := make(Plan, len(o.Operators))
	for _, op := range o.Operators {
		p[op.Name] = op.Parallelism
	}
	return p
}

// A Request has the bounds within which the engine runs each operator, by name.
type Request map[string]Bounds

// Bounds are on tasks. The engine runs Upper of them if it has the slots, and never under Lower.
type Bounds struct{ Lower, Upper int }

// with keeps the lower bounds where it can, so that a job still outlives the loss of a node.
func (r Request) with(p Plan) Request {
	next := make(Request, len(p))
	for name, n := range p {
		next[name] = Bounds{min(r[name].Lower, n), n}
	}
	return next
}

func (r Request) plan() Plan {
	p := make(Plan, len(r))
	for name, bounds := range r {
		p[name] = bounds.Upper
	}
	return p
}

// agrees overlooks an operator that only one of them has, as when it has finished.
func (r Request) agrees(other Request) bool {
	for name, bounds := range r {
		if theirs, ok := other[name]; ok && theirs != bounds {
			return false
		}
	}
	return true
}

// granted says that the job runs with all the tasks that it asks for.
func (o *Observation) granted() bool {
	return o.Running && !slices.ContainsFunc(o.Operators, func(op Operator) bool { return o.Requested[op.Name].Upper != op.Parallelism })
}
