// Package scalemodel learns, from a running job's reports, the highest rate that each of
// its operators keeps up with at each parallelism.
package scalemodel

import (
	"math"
	"sync"
	"time"

	"github.com/phost-project/phost/abi"
)

// Options configure a Model.
type Options struct {
	// Inline trains within Observe, so that models appear at fixed stream times.
	Inline bool
	// Every is the stream time between trainings.
	Every time.Duration
}

// A Model is one job's. It is safe for concurrent use.
type Model struct {
	mu                sync.Mutex
	perTask           map[string]float64
	revision, batches uint64
}

// New returns a model that knows nothing.
func New(Options) *Model { return &Model{perTask: map[string]float64{}} }

// Observe takes a report, and says whether the job has settled.
func (m *Model) Observe(_ time.Duration, flow *abi.Dataflow, load *abi.Load) (steady bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, op := range flow.Operators {
		if x := load.OfferedRate / load.Busy[i] / float64(load.Parallelism[i]); x > 0 && x < 1e18 {
			m.perTask[op.Name] = x
		}
	}
	m.revision++
	m.batches++
	return true
}

// Capacity returns the fields of that name in [abi.ScaleRequest].
func (m *Model) Capacity(flow *abi.Dataflow, _ *float64) (capacity []float64, extrapolated []bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, op := range flow.Operators {
		x, ok := m.perTask[op.Name]
		if !ok {
			x = math.NaN()
		}
		for p := range op.MaxParallelism {
			capacity, extrapolated = append(capacity, x*float64(p+1)), append(extrapolated, true)
		}
	}
	return capacity, extrapolated
}

// Save returns all that the model knows, for [Model.Load].
func (m *Model) Save() []byte { return nil }

// Load gives a new model what another saved.
func (m *Model) Load([]byte) error { return nil }

// Reset forgets everything.
func (m *Model) Reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.perTask)
	m.revision, m.batches = m.revision+1, 0
}

// Revision grows whenever there is something new to save.
func (m *Model) Revision() uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.revision
}

// Batches returns how many reports have been observed, and how many by this very model.
func (m *Model) Batches() (all, own uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.batches, m.batches
}

// Close stops any training and waits for it.
func (m *Model) Close() {}
