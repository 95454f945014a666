package place

import (
	"slices"
	"time"

	"github.com/phost-project/phost/abi"
	"github.com/phost-project/phost/abi/engine"
	"github.com/phost-project/phost/host/internal/clock"
	"github.com/phost-project/phost/host/internal/costmodel"
	"github.com/phost-project/phost/host/internal/pipeline"
	"github.com/phost-project/phost/host/internal/supervise"
)

// Ran is what the other hooks need to know of a batch.
type Ran struct {
	Rows                 int64
	LatencySeconds, Loss float64 // NaN if unknown
	// InitialTrainingOver says that there is a model, and that some batch since has
	// not been placed to explore.
	InitialTrainingOver bool
	// Cards are those of the plan's devices.
	Cards []*clock.Governor
}

// Report takes in what really ran, for the model and for the next request.
func (j *Job) Report(report *engine.PlaceReport, batch uint64, now time.Duration) (Ran, error) {
	p, err := j.recall(report.Plan)
	if err != nil {
		return Ran{}, err
	}
	outcome, err := p.parseReport(report)
	if err != nil {
		return Ran{}, err
	}
	explored, trained := j.file(p, batch, outcome)
	j.station.Report(pipeline.Outcome{
		Sequence: outcome.Sequence, Batch: batch, Time: now, ChosenBy: outcome.ChosenBy, LatencySeconds: outcome.LatencySeconds,
		Detail: func() map[string]any { return detail(p.shape, outcome) }, Bytes: outcome.SizeVT(),
	})
	cards := j.cardsOf(p)
	loss := j.teacher.Observe(costmodel.Batch{
		Time: now, Explored: explored, Samples: p.samples(outcome),
		Conditions: costmodel.Conditions{Rows: float64(outcome.Rows), Clocks: cards.clocks(p)},
	})
	return Ran{outcome.Rows, outcome.LatencySeconds, loss, trained, cards.distinct()}, nil
}

// file ties an outcome to its decision, and reports whether that was exploring, and
// whether initial training is over.
func (j *Job) file(p *plan, batch uint64, outcome *abi.PlaceOutcome) (explored, trained bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	outcome.ChosenBy = supervise.Engine
	for i, d := range slices.Backward(j.pending) {
		if d.batch != batch || d.plan.id != p.id {
			continue
		}
		outcome.Sequence, explored = d.Sequence, d.Action.Exploring
		if slices.Equal(outcome.Devices, d.Action.Place.Devices) {
			outcome.ChosenBy = d.ChosenBy
		}
		j.pending = slices.Delete(j.pending, i, i+1)
		break
	}
	if checkDevices(p.shape, outcome.Devices) == nil {
		p.lastRan = outcome.Devices
	}
	j.outcomes = keep(j.outcomes, outcome, keptOutcomes)
	j.trained = j.trained || !explored && j.teacher.Student() != nil
	return explored, j.trained
}
