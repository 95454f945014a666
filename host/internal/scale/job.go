package scale

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/phost-project/phost/abi"
	"github.com/phost-project/phost/abi/engine"
	"github.com/phost-project/phost/host/internal/outlook"
	"github.com/phost-project/phost/host/internal/pipeline"
	"github.com/phost-project/phost/host/internal/rollout"
	"github.com/phost-project/phost/host/internal/scalemodel"
	"github.com/phost-project/phost/host/internal/supervise"
	"github.com/phost-project/phost/internal/badinput"
)

// A Job is one job's scaling. It is safe for concurrent use, and a report does not wait
// for a decision.
type Job struct {
	station *pipeline.Station
	model   *scalemodel.Model
	rates   *outlook.Outlook
	terms   func() rollout.Terms

	deciding sync.Mutex // so that a repeat finds the first answer

	mu       sync.Mutex
	latest   *sample // reported, or nil
	seen     *sample // reported or asked about, or nil
	reported pipeline.Key
	steady   bool
	pace     rollout.Pace
	decided  *decision // the latest, or nil
}

type decision struct {
	key   pipeline.Key
	after *sample // the report that it followed
	pipeline.Decision
	response *engine.DecideResponse
}

// NewJob joins a station opened with [Hook] to the job's models.
func NewJob(station *pipeline.Station, model *scalemodel.Model, rates *outlook.Outlook, terms func() rollout.Terms) *Job {
	return &Job{station: station, model: model, rates: rates, terms: terms}
}

// Report takes in how the job has fared. It says whether this was the last report again.
func (j *Job) Report(load *engine.Load, batch uint64, now time.Duration) (repeated bool, err error) {
	k := pipeline.KeyOf(batch, load)
	j.mu.Lock()
	defer j.mu.Unlock()
	s, err := parseLoad(load, j.seen)
	if err != nil {
		return false, err
	}
	if j.latest != nil && k == j.reported {
		return true, nil
	}
	now = j.pace.Forward(now)
	j.pace.Observe(s.rescaledSince(j.seen))
	j.seen, s.time = s, now
	s.complete(j.latest)
	steady := j.model.Observe(now, s.flow, s.load)
	j.latest, j.reported, j.steady = s, k, steady
	j.rates.Observe(now, s.load.OfferedRate)

	o := pipeline.Outcome{Batch: batch, Time: now, ChosenBy: supervise.Engine, LatencySeconds: s.load.LatencySeconds, Bytes: s.load.SizeVT()}
	if d := j.decided; d != nil {
		if o.Sequence = d.Sequence; !d.response.Observing && slices.Equal(d.Action.Scale.Parallelism, s.load.Parallelism) {
			o.ChosenBy = d.ChosenBy
		}
	}
	o.Detail = func() map[string]any {
		all, _ := describe(s.flow, s.load)
		all["steady"] = steady
		return all
	}
	j.station.Report(o)
	return false, nil
}

// Decide scales the job. The question brings the time, batch and features.
func (j *Job) Decide(query *engine.ScaleQuery, q pipeline.Question) (*engine.DecideResponse, error) {
	j.deciding.Lock()
	defer j.deciding.Unlock()
	terms, d := j.terms(), &decision{key: pipeline.KeyOf(q.Batch, query)}
	j.mu.Lock()
	s, err := j.subjectOf(query, &q.Time)
	last, pace, steady := j.decided, j.pace, j.steady || j.latest == nil
	d.after = j.latest
	j.mu.Unlock()
	if err != nil {
		return nil, err
	}
	if last != nil && last.key == d.key && last.after == d.after && last.response.Observing != terms.Acting {
		return proto.CloneOf(last.response), nil
	}
	held := pace.Held(terms, query.Held)
	r := &abi.ScaleRequest{Steady: steady, StableSeconds: pace.StableFor().Seconds(), Held: held != "", MaxLatencySeconds: terms.Limits.LatencySeconds}
	if q.Request, err = j.build(r, query, s, terms); err != nil {
		return nil, err
	}

	unchanged := func(why string) *abi.Reply {
		return &abi.Reply{Scale: &abi.ScaleProposal{Parallelism: r.Load.Parallelism}, Reason: why}
	}
	var wanted []uint32
	q.Observed, q.Fallback = !terms.Acting, func() *abi.Reply { return unchanged("the parallelism in force") }
	q.Veto = func(proposal *abi.Reply) *abi.Reply {
		if held == "" && proposal.Exploring && !math.IsInf(terms.Explore, 1) {
			held = rollout.Unpriced
		}
		if held == "" || q.Observed || slices.Equal(proposal.Scale.Parallelism, r.Load.Parallelism) {
			return nil
		}
		action := unchanged(fmt.Sprintf("not now, since %s; the policy says: %s", held, proposal.Reason))
		wanted, action.Scale.SafeRate = proposal.Scale.Parallelism, proposal.Scale.SafeRate
		return action
	}
	d.Decision = j.station.Decide(q)
	d.response = respond(q, d.Decision, wanted)

	j.mu.Lock()
	defer j.mu.Unlock()
	j.decided = d
	return proto.CloneOf(d.response), nil
}

// subjectOf returns the load that a query is about, and corrects its time. The job is locked.
func (j *Job) subjectOf(query *engine.ScaleQuery, now *time.Duration) (s *sample, err error) {
	switch s = j.latest; {
	case len(query.Held) > pipeline.MaxNameBytes:
		return nil, badinput.Errorf("held has %d bytes; the limit is %d", len(query.Held), pipeline.MaxNameBytes)
	case query.Load != nil:
		if s, err = parseLoad(query.Load, j.seen); err != nil {
			return nil, err
		}
		s.complete(nil)
	case s == nil:
		return nil, badinput.Errorf("load is missing; give it, or report one first")
	}
	if *now = j.pace.Forward(*now); query.Load != nil {
		if s.rescaledSince(j.seen) {
			j.pace.Observe(true)
		}
		j.seen = s
	}
	return s, nil
}

// build finishes a request.
func (j *Job) build(r *abi.ScaleRequest, query *engine.ScaleQuery, s *sample, terms rollout.Terms) (_ *abi.Request, err error) {
	flow := s.within(terms.Bounds)
	r.Load, r.Forecast, r.ForecastStepSeconds = s.load, query.Forecast, j.rates.Step().Seconds()
	if len(r.Forecast) > maxForecast {
		return nil, badinput.Errorf("the forecast has %d steps; the limit is %d", len(r.Forecast), maxForecast)
	}
	if err := checkRates("a forecast rate", r.Forecast); err != nil {
		return nil, err
	}
	switch standIn := terms.Models[ForecastName]; {
	case len(r.Forecast) > 0:
	case standIn != nil:
		r.Forecast = broughtForecast(standIn, j.rates.History()[0])
	default:
		r.Forecast = j.rates.Forecast()[0]
	}
	switch standIn := terms.Models[ModelName]; {
	case len(query.Capacity) > 0:
		r.Capacity, err = s.given(flow, query.Capacity)
	case standIn != nil:
		r.Capacity = broughtCapacity(standIn, flow, r.MaxLatencySeconds)
	default:
		r.Capacity, r.Extrapolated = j.model.Capacity(flow, r.MaxLatencySeconds)
	}
	if r.Extrapolated == nil {
		r.Extrapolated = make([]bool, len(r.Capacity))
	}
	shape := &abi.Shape{Scale: flow}
	return &abi.Request{ShapeId: pipeline.ShapeID(shape), Shape: shape, Scale: r}, err
}

// respond spells a decision out. Wanted is what the host held back, or nil.
func respond(q pipeline.Question, d pipeline.Decision, wanted []uint32) *engine.DecideResponse {
	flow, r := q.Request.Shape.Scale, q.Request.Scale
	named := func(parallelism []uint32) map[string]uint32 {
		m := make(map[string]uint32, len(parallelism))
		for i, p := range parallelism {
			m[flow.Operators[i].Name] = p
		}
		return m
	}
	s := &engine.Scaling{Parallelism: named(d.Action.Scale.Parallelism), Advice: named(wanted), SafeRate: d.Action.Scale.SafeRate}
	if q.Observed {
		s.Parallelism, s.Advice = nil, s.Parallelism
	}
	capacity, extrapolated := rows(flow, r.Capacity), rows(flow, r.Extrapolated)
	for i, p := range r.Load.Parallelism {
		at := int(p) - 1
		if at >= len(capacity[i]) { // above its bounds, where the request says nothing
			s.Capacity, s.Extrapolated = nil, false
			break
		}
		if capacity[i][at] < math.Inf(1) && (s.Capacity == nil || capacity[i][at] < *s.Capacity) {
			s.Capacity, s.Extrapolated = new(capacity[i][at]), extrapolated[i][at]
		}
	}
	response := d.Response(q.Observed)
	response.Hook = &engine.DecideResponse_Scale{Scale: s}
	return response
}

// Latest returns the last answer, or nil. The caller must not change it.
func (j *Job) Latest() *engine.DecideResponse {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.decided == nil {
		return nil
	}
	return j.decided.response
}
