// Package loadmodel keeps a live forecast: it averages measurements into steps of stream
// time, and fits the forecaster again as they accumulate.
//
// The forecast is the last value until there are 60 steps of history.
package loadmodel

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/phost-project/phost/host/internal/learn/background"
	"github.com/phost-project/phost/models/forecast"
)

// A model is fitted again once the history has grown by a tenth, and at least this often.
const maxStepsPerFit = 240

var turn = background.NewTurn(1)

// Options configure a Model.
type Options struct {
	// Series is 1, or 2 for a node's CPU and memory.
	Series int
	Step   time.Duration
	Seed   uint64
	// Inline fits within Observe, so that models appear at fixed stream times.
	Inline bool
}

// A Model is safe for concurrent use. Its series are never negative.
type Model struct {
	options   Options
	trainings *background.Trainings

	mu               sync.Mutex
	history          [][]float64 // by series: the steps that have ended
	step             int64       // the one under way, or -1
	sums, counts     []float64   // in it, by series
	model, lastValue *forecast.Model
	fitting, fitted  bool
	unfitted         int // steps
	forecasts        [][]float64

	// resumed says that nothing has been observed since Restore. Until a model is fitted
	// again, carried is the last one's forecast, from the step under way on.
	resumed bool
	carried [][]float64
}

// New returns a model with no history.
func New(o Options) *Model {
	n := o.Series
	l := &Model{options: o, trainings: background.New(turn, o.Inline), history: make([][]float64, n), step: -1, sums: make([]float64, n), counts: make([]float64, n)}
	l.lastValue, _ = forecast.Fit(context.Background(), forecast.Options{}, make([][]float64, n)...) // no history is no error
	l.model = l.lastValue
	return l
}

// Step returns the time that each value of a forecast stands for.
func (l *Model) Step() time.Duration { return l.options.Step }

// Observe takes a value for each series, or NaN. One that is late counts as current.
func (l *Model) Observe(now time.Duration, values ...float64) {
	l.mu.Lock()
	if step := int64(now / l.options.Step); step > l.step {
		l.advanceTo(step)
	} else if l.resumed {
		l.step = step // stream time may have started again
	}
	l.resumed = false
	for i, x := range values {
		if !math.IsNaN(x) {
			l.sums[i], l.counts[i] = l.sums[i]+x, l.counts[i]+1
		}
	}
	l.mu.Unlock()
	l.fitIfDue()
}

func (l *Model) fitIfDue() {
	l.mu.Lock()
	var lesson [][]float64
	if n := len(l.history[0]); n >= forecast.MinHistory && l.unfitted >= min(n/10, maxStepsPerFit) && !l.fitting {
		lesson, l.fitting, l.unfitted = slices.Clone(l.history), true, 0 // values are only ever appended
	}
	l.mu.Unlock()

	if lesson != nil {
		l.trainings.Start(func(ctx context.Context) { l.fit(ctx, lesson) })
	}
}

func (l *Model) advanceTo(step int64) {
	if l.step >= 0 {
		gap := int(min(step-l.step-1, forecast.MaxHistory))
		for i, s := range l.history {
			s = append(append(s, l.sums[i]/l.counts[i]), slices.Repeat([]float64{math.NaN()}, gap)...)
			l.history[i] = s[max(0, len(s)-forecast.MaxHistory):]
		}
		l.unfitted += 1 + gap
		l.carried = movedOn(l.carried, 1+gap)
	}
	clear(l.sums)
	clear(l.counts)
	l.step, l.forecasts = step, nil
}

func (l *Model) fit(ctx context.Context, history [][]float64) {
	// With these options, only Close makes it fail.
	model, err := forecast.Fit(ctx, forecast.Options{Seed: l.options.Seed}, history...)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fitting = false; err == nil {
		l.model, l.fitted, l.forecasts, l.carried = model, true, nil, nil
	}
}

// Forecast returns, for each series, the step under way and the next four, or nil if
// no step that has ended holds a value. The caller must not change them.
func (l *Model) Forecast() [][]float64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.forecast()
}

func (l *Model) forecast() [][]float64 {
	if l.carried != nil {
		return l.carried
	}
	if l.forecasts != nil {
		return l.forecasts
	}
	l.forecasts = l.model.Predict(l.history...)
	for i, steps := range l.forecasts {
		for j, x := range steps {
			steps[j] = max(0, x)
		}
		if slices.ContainsFunc(steps, math.IsNaN) {
			l.forecasts[i] = nil
		}
	}
	return l.forecasts
}

// Learned reports whether a model has been fitted. Until then, forecasts are the last step's value.
func (l *Model) Learned() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.fitted || l.carried != nil
}

// Restate multiplies the past of a series by a factor and then shifts it, for a change of
// level that is known to be no trend.
func (l *Model) Restate(series int, factor, shift float64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	past := slices.Clone(l.history[series]) // a fit may be reading it
	for t := range past {
		past[t] = max(0, factor*past[t]+shift)
	}
	l.history[series], l.sums[series] = past, factor*l.sums[series]+shift*l.counts[series]
	l.unfitted, l.forecasts, l.carried = len(past), nil, nil
}

// Reset forgets the past.
func (l *Model) Reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.history, l.step, l.unfitted, l.forecasts = make([][]float64, len(l.history)), -1, 0, nil
	l.model, l.fitted, l.carried = l.lastValue, false, nil
}

// History returns, for each series, the steps that have ended. The caller must not change them.
func (l *Model) History() [][]float64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.history)
}

// Close stops any fitting and waits for it.
func (l *Model) Close() { l.trainings.Close() }
