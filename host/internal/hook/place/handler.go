package place

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/phost-project/phost/abi"
	"github.com/phost-project/phost/abi/admin"
	"github.com/phost-project/phost/abi/engine"
	"github.com/phost-project/phost/host/internal/core/pipeline"
	"github.com/phost-project/phost/host/internal/core/rollout"
	"github.com/phost-project/phost/host/internal/hook"
	"github.com/phost-project/phost/host/internal/hook/clock"
	"github.com/phost-project/phost/host/internal/learn/costmodel"
	"github.com/phost-project/phost/host/internal/learn/imported"
)

// How much a job remembers. Past these, the oldest goes.
const (
	keptPlans     = 32
	keptDecisions = 64 // for their reports, and for repeated requests
	keptOutcomes  = 64 // that await the next request
)

// A Handler serves one job's placement. It is safe for concurrent use, and a report does
// not wait for a decision.
type Handler struct {
	pipe     *pipeline.Pipeline
	trainer  *costmodel.Trainer
	settings func() rollout.JobSettings
	alias    func() string
	gpus     clock.Registry
	onBatch  []func(Ran)

	deciding   sync.Mutex // so that a repeat finds the first answer, even one under way
	predictors predictors

	mu        sync.Mutex
	plans     []*plan // the latest used is last
	dormant   []*plan // from before a restart, with only an id, a fallback and a baseline
	decisions []*decision
	reports   []pipeline.Key // each a batch, with its plan's id
	outcomes  []*abi.PlaceOutcome
	trained   bool // initial training is over
	budget    rollout.Budget

	counted atomic.Pointer[[]Rows] // for the next report
}

// Importable is the cost model, for [hook.Row].
var Importable = map[string][]imported.Feature{ModelName: Features}

// Opener returns what makes a job's handler. GPUs may be nil.
func Opener(gpus clock.Registry) func(hook.Env) hook.Handler {
	if gpus == nil {
		gpus = clock.Local{}
	}
	return func(e hook.Env) hook.Handler {
		trainer := costmodel.NewTrainer(costmodel.Options{Every: e.TrainEvery, Inline: e.Simulate})
		return &Handler{pipe: e.Pipeline, trainer: trainer, settings: e.Settings, alias: e.Alias, gpus: gpus}
	}
}

// Decide implements [hook.Handler].
func (h *Handler) Decide(r *engine.DecideRequest, q pipeline.Question) (*engine.DecideResponse, error) {
	if r.GetPlace() == nil {
		return nil, hook.ErrOtherHook
	}
	return h.place(r.GetPlace(), q)
}

// Report also passes the batch on: to its GPUs, for the clock hook, and to whoever called OnBatch.
func (h *Handler) Report(r *engine.ReportRequest, now time.Duration) (repeated bool, err error) {
	if r.GetPlace() == nil {
		return false, hook.ErrOtherHook
	}
	ran, err := h.observe(r, now)
	if err != nil || ran.Repeated {
		return ran.Repeated, err
	}
	for _, gpu := range ran.Cards {
		gpu.Observe(clock.Batch{
			Job: h.pipe.Subject(), Alias: h.alias(), Rows: float64(ran.Rows),
			LatencySeconds: ran.LatencySeconds, InitialTrainingOver: ran.InitialTrainingOver, JobSettings: h.clockSettings,
		})
	}
	for _, tell := range h.onBatch {
		tell(ran)
	}
	return false, nil
}

func (h *Handler) clockSettings() clock.JobSettings {
	settings := h.settings()
	mayExplore, _ := h.Budget()
	return clock.JobSettings{Limits: settings.Limits, Acting: settings.Acting, MayExplore: mayExplore}
}

// OnBatch has a function told of each batch that is reported. Call it before the job's first request.
func (h *Handler) OnBatch(tell func(Ran)) { h.onBatch = append(h.onBatch, tell) }

// Trainer returns that of the job's cost model.
func (h *Handler) Trainer() *costmodel.Trainer { return h.trainer }

// Model implements [hook.ModelOwner].
func (h *Handler) Model() hook.Model { return h.trainer }

// Describe implements [hook.Describer].
func (h *Handler) Describe(status *admin.Job) {
	_, status.ExploreSpent = h.Budget()
	if m := h.trainer.Model(); m != nil {
		status.TrainedBatches = m.Batches
	}
}

// Close implements [hook.Handler].
func (h *Handler) Close() {
	h.trainer.Close()
	h.gpus.Forget(h.pipe.Subject())
}
