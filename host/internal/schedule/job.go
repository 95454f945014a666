package schedule

import (
	"fmt"
	"maps"
	"math"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/phost-project/phost/abi"
	"github.com/phost-project/phost/abi/engine"
	"github.com/phost-project/phost/host/internal/pipeline"
	"github.com/phost-project/phost/host/internal/rollout"
	"github.com/phost-project/phost/host/internal/supervise"
	"github.com/phost-project/phost/internal/badinput"
)

// A Job is one cluster's scheduling. It is safe for concurrent use, and a report does not
// wait for a decision.
type Job struct {
	station *pipeline.Station
	history *History
	terms   func() rollout.Terms

	deciding sync.Mutex // so that a repeat finds the first answer

	mu       sync.Mutex
	latest   *sample // reported, or nil
	seen     *sample // reported or asked about, or nil
	reported key
	pace     rollout.Pace
	decided  *decision // the latest, or nil
}

// A key tells an engine's retry from a new request. It goes by the sample, which takes a
// fraction of the time to hash that the engine's rows of names do.
type key struct {
	batch  uint64
	digest uint64 // 0 in a question about the latest report
	held   string
}

type decision struct {
	key   key
	after *sample // the report that it followed
	pipeline.Decision
	response *engine.DecideResponse
}

// NewJob joins a station opened with [Hook] to the cluster's history.
func NewJob(station *pipeline.Station, history *History, terms func() rollout.Terms) *Job {
	return &Job{station: station, history: history, terms: terms}
}

// Report takes in how the cluster runs. It says whether this was the last report again.
func (j *Job) Report(cluster *engine.Cluster, batch uint64, now time.Duration) (repeated bool, err error) {
	s, err := parseCluster(cluster)
	if err != nil {
		return false, err
	}
	key := key{batch, s.digest, cluster.Held}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.latest != nil && key == j.reported {
		return true, nil
	}
	now = j.pace.Forward(now)
	j.pace.Observe(s.movedSince(j.seen))
	j.latest, j.seen, j.reported = s, s, key
	j.history.observe(now, s)

	o := pipeline.Outcome{Batch: batch, Time: now, ChosenBy: supervise.Engine, LatencySeconds: s.request.LatencySeconds, Bytes: s.bytes}
	if d := j.decided; d != nil {
		if o.Sequence = d.Sequence; !d.response.Observing && maps.Equal(d.response.GetSchedule().Assignment, s.assignment(s.request.Nodes)) {
			o.ChosenBy = d.ChosenBy
		}
	}
	o.Detail = func() map[string]any {
		all, _ := describe(s.shape.Schedule, s.request)
		return all
	}
	j.station.Report(o)
	return false, nil
}

// Decide assigns the tasks. The question brings the time, batch and features.
func (j *Job) Decide(cluster *engine.Cluster, q pipeline.Question) (_ *engine.DecideResponse, err error) {
	j.deciding.Lock()
	defer j.deciding.Unlock()
	j.mu.Lock()
	d, last := &decision{key: key{batch: q.Batch, held: cluster.Held}, after: j.latest}, j.decided
	j.mu.Unlock()
	s, terms := d.after, j.terms()
	if s == nil || len(cluster.Nodes)+len(cluster.Tasks)+len(cluster.Traffic) > 0 {
		if s, err = parseCluster(cluster); err != nil {
			return nil, err
		}
		d.key.digest = s.digest
	}
	if last != nil && last.key == d.key && last.after == d.after && last.response.Observing != terms.Acting {
		return proto.CloneOf(last.response), nil
	}
	if len(cluster.Held) > pipeline.MaxNameBytes {
		return nil, badinput.Errorf("held has %d bytes; the limit is %d", len(cluster.Held), pipeline.MaxNameBytes)
	}
	j.mu.Lock()
	if q.Time = j.pace.Forward(q.Time); s != d.after {
		if s.movedSince(j.seen) {
			j.pace.Observe(true)
		}
		j.seen = s
	}
	pace := j.pace
	j.mu.Unlock()
	c, r, held := s.shape.Schedule, new(*s.request), pace.Held(terms, cluster.Held)
	r.ForecastCpu, r.ForecastMemoryMb = j.history.forecast(s)
	r.ForecastStepSeconds, r.StableSeconds, r.MaxMoves = j.history.options.Step.Seconds(), pace.StableFor().Seconds(), uint32(len(c.Tasks))
	if terms.MaxMoves > 0 && terms.Acting {
		r.MaxMoves = uint32(min(terms.MaxMoves, len(c.Tasks)))
	}
	if held != "" {
		r.MaxMoves = 0
	}

	var wanted []int32
	q.Request, q.Observed = &abi.Request{ShapeId: s.shapeID, Shape: s.shape, Schedule: r}, !terms.Acting
	q.Fallback = func() *abi.Reply {
		return &abi.Reply{Schedule: &abi.ScheduleProposal{Nodes: newLayout(c, r, r.Nodes).spread().nodes}, Reason: "no moves, and an even spread of what has no node"}
	}
	q.Veto = func(proposal *abi.Reply) *abi.Reply {
		most, why := int(r.MaxMoves), "max_moves allows no more"
		if held != "" {
			why = held
		} else if proposal.Exploring && !math.IsInf(terms.Explore, 1) {
			most, why = 0, rollout.Unpriced
		}
		asked := moves(r.Nodes, proposal.Schedule.Nodes)
		if asked <= most || q.Observed {
			return nil
		}
		wanted = proposal.Schedule.Nodes
		nodes := ration(c, r, wanted, most)
		return &abi.Reply{
			Schedule: &abi.ScheduleProposal{Nodes: nodes},
			Reason:   fmt.Sprintf("%d of %d moves, since %s; the policy says: %s", moves(r.Nodes, nodes), asked, why, proposal.Reason),
		}
	}
	d.Decision = j.station.Decide(q)
	d.response = d.Response(q.Observed)
	d.response.Hook = &engine.DecideResponse_Schedule{Schedule: s.schedule(d.Action.Schedule.Nodes, wanted, q.Observed)}

	j.mu.Lock()
	defer j.mu.Unlock()
	j.decided = d
	return proto.CloneOf(d.response), nil
}

// schedule spells an assignment out. Wanted is what the host held back, or nil.
func (s *sample) schedule(nodes, wanted []int32, observed bool) *engine.Schedule {
	l := newLayout(s.shape.Schedule, s.request, nodes)
	out := &engine.Schedule{Assignment: s.assignment(nodes), Advice: s.assignment(wanted), RemoteTuplesPerSecond: l.remote()}
	if observed {
		out.Assignment, out.Advice = nil, out.Assignment
	}
	for task, node := range nodes {
		if node == noNode {
			out.Unplaced = append(out.Unplaced, l.cluster.Tasks[task].Name)
		}
	}
	short := l.shortfall()
	out.ShortCpu, out.ShortMemoryMb = short[0], short[1]
	return out
}
