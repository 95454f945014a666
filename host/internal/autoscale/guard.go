package autoscale

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/phost-project/phost/host/internal/hook/scale"
)

// A guard knows when a job may be rescaled, and when a rescale must be rolled back. It does no I/O.
// It is saved as a gob, so the names of its exported fields, and of theirs, are part of a file format.
// Its maps are not changed in place.
type guard struct {
	Submission string
	// First and Last are how the submission has run. Predecessors are the same of the one before, until this one runs.
	First, Last  Plan
	Predecessors []Plan
	// Requested is as last observed, or nil.
	Requested Request
	// Reached has the operators that the loop has itself brought down to their lower bounds.
	Reached Plan

	// Each of these may be nil.
	Pending  *pending
	Trial    *trial
	Rollback *rollback // that is due, until the engine has taken it
	Failed   *attempt  // until RetryAfter, since a request that timed out may yet arrive

	Ban                    ban
	YieldUntil, RetryAfter time.Time
	// Shrunk is when the last rescale was asked for, if that took tasks away and still stands.
	Shrunk time.Time
	Outage outage

	throughput average
	lag        scale.Lag // as of the last report
}

// A pending request is one that the engine has yet to carry out.
type pending struct {
	DecisionID  string
	Want        Request
	At, Overdue time.Time
	// Undo says that the request is a rollback's.
	Undo bool
}

// An attempt is a request that the engine seems not to have taken. It is not changed in place.
type attempt struct {
	Pending pending
	Trial   *trial // or nil, for a rollback
}

// clone shares nothing that the guard changes.
func (g *guard) clone() guard {
	c := *g
	if g.Pending != nil {
		c.Pending = new(*g.Pending)
	}
	if g.Trial != nil {
		c.Trial = new(*g.Trial)
	}
	return c
}

// abandon stops following the last rescale.
func (g *guard) abandon() { g.Pending, g.Trial, g.Rollback, g.Failed = nil, nil, nil, nil }

// urgent says that the job has fallen behind since it was shrunk, and should not wait for its cool-down.
func (g *guard) urgent(s *Settings, lag scale.Lag, now time.Time) bool {
	return lag.Falling && !g.Shrunk.IsZero() && now.Sub(g.Shrunk) > s.WarmUp+s.JudgeTime/2
}

// awaited returns how many more slots the pending request needs than the job last ran on.
func (g *guard) awaited(o *Observation) int {
	if g.Pending == nil {
		return 0
	}
	return max(0, o.slots(g.Pending.Want.plan())-o.slots(g.Last))
}

// hold returns why the job cannot be rescaled now, or the zero value.
func (g *guard) hold(s *Settings, o *Observation, frozen string, now time.Time) (h scale.Hold) {
	switch {
	case o.Hold != "":
		h.Cause, h.Why = "engine", o.Hold
	case g.Pending != nil:
		h.Cause, h.Why = "pending", "the engine has yet to carry out the last rescale"
	case frozen != "":
		h.Cause, h.Why = "freeze", frozen
	case now.Before(g.YieldUntil):
		h.Cause, h.Why = "yield", "something else is scaling it"
	case !o.Running:
		h.Cause, h.Why = "engine", "not all of its tasks are running"
	case !o.granted():
		h.Cause, h.Why = "slots", "it has fewer tasks than it asks for, so the engine scales it as slots come and go"
	case now.Before(g.RetryAfter):
		h.Cause, h.Why = "refused", "the engine did not take the last request"
	case g.Trial != nil && g.Trial.Doubtful:
		h.Cause, h.Why = "trial", "its last rescale may have made it worse, or gained nothing"
	case o.CheckpointAge == nil || *o.CheckpointAge > s.MaxCheckpointAge:
		h.Cause, h.Why = "checkpoint", fmt.Sprintf("no checkpoint has completed in the last %v", s.MaxCheckpointAge)
	case o.FreshCheckpoint > 0 && *o.CheckpointAge > o.FreshCheckpoint:
		h.Cause, h.Why = "checkpoint", "it would repeat its work since the last checkpoint, so it waits for the next"
	}
	return h
}

// begin puts a rescale on trial, and returns the request for it.
func (g *guard) begin(o *Observation, id string, want Plan, now time.Time) Request {
	g.Trial = &trial{
		Undo:             rollback{DecisionID: id, From: g.Last, To: want, Want: o.Requested},
		ThroughputBefore: g.throughput.mean, BehindBefore: g.lag.Behind, Run: o.Run,
	}
	g.Pending = &pending{DecisionID: id, Want: o.Requested.with(want), At: now}
	g.Shrunk, g.Ban.Throughput = time.Time{}, 0
	if slices.ContainsFunc(o.Operators, func(op Operator) bool { return want[op.Name] < op.Parallelism }) {
		g.Shrunk = now
	}
	reached := Plan{}
	maps.Copy(reached, g.Reached)
	for name, b := range g.Pending.Want {
		if b != o.Requested[name] && b.Lower == b.Upper {
			reached[name] = b.Upper
		}
	}
	g.Reached = reached
	return g.Pending.Want
}
