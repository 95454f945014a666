package schedule

import (
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/phost-project/phost/host/internal/outlook"
)

// A History has each node's use of CPU and memory, and forecasts it. It is safe for
// concurrent use. The methods that it shares with a cost model's teacher mean the same.
type History struct {
	options outlook.Options

	mu    sync.Mutex
	nodes map[string]*node
	// placed is where each task was last seen.
	placed                    map[string]string
	reports, loaded, revision uint64
}

type node struct {
	*outlook.Outlook
	capacity amount // the series are shares of it
	seen     uint64 // the last report that had it
}

// NewHistory returns an empty one. It ignores the options' Series.
func NewHistory(o outlook.Options) *History {
	o.Series = len(amount{})
	return &History{options: o, nodes: map[string]*node{}}
}

// unitsOf returns what a node's series are shares of. Any will do for memory with no limit.
func unitsOf(capacity amount) amount {
	if math.IsInf(capacity[1], 1) {
		capacity[1] = 1 << 20
	}
	return capacity
}

func (h *History) observe(now time.Duration, s *sample) {
	h.mu.Lock()
	defer h.mu.Unlock()
	c, r := s.shape.Schedule, s.request
	l := newLayout(c, r, r.Nodes)
	h.reports, h.revision = h.reports+1, h.revision+1
	before, changed := h.hadTasksStayed(l)
	for i, named := range c.Nodes {
		n, capacity := h.nodes[named.Name], unitsOf(l.capacity(int32(i)))
		if n == nil {
			n = &node{Outlook: outlook.New(h.options), capacity: capacity}
			h.nodes[named.Name] = n
		}
		// A move is no trend. The past is restated as if today's tasks had always been there.
		if changed[named.Name] || capacity != n.capacity {
			factors := amount{n.capacity[0] / capacity[0], n.capacity[1] / capacity[1]}
			for k, was := range before[named.Name] {
				if changed[named.Name] && was != l.loads[i][k] {
					factors[k] *= l.loads[i][k] / was
				}
			}
			n.Restate(factors[:]...)
		}
		n.capacity, n.seen = capacity, h.reports
		n.Observe(now, r.UsedCpu[i]/capacity[0], r.UsedMemoryMb[i]/capacity[1])
	}
	h.placed = s.assignment(r.Nodes)
	h.forgetLost()
}

// hadTasksStayed returns each node's load had no task moved, and the nodes whose tasks
// have changed.
func (h *History) hadTasksStayed(l *layout) (loads map[string]amount, changed map[string]bool) {
	loads, changed = map[string]amount{}, map[string]bool{}
	for task, t := range l.cluster.Tasks {
		was, is := h.placed[t.Name], nameOf(l.cluster, l.nodes[task])
		if was != is && h.placed != nil {
			changed[was], changed[is] = true, true
		}
		load, needs := loads[was], l.needs(task)
		loads[was] = amount{load[0] + needs[0], load[1] + needs[1]}
	}
	return loads, changed
}

// forgetLost keeps the nodes that were seen last, since a lost one often comes back.
func (h *History) forgetLost() {
	if len(h.nodes) <= maxNodes {
		return
	}
	names := slices.SortedFunc(maps.Keys(h.nodes), func(a, b string) int { return int(h.nodes[a].seen) - int(h.nodes[b].seen) })
	for _, name := range names[:len(names)-maxNodes] {
		h.nodes[name].Close()
		delete(h.nodes, name)
	}
}

// forecast fills in the steps that are NaN. With no history, they are what is used now.
func (h *History) forecast(s *sample) (cpu, memory []float64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	r := s.request
	filled := [...][]float64{slices.Clone(r.ForecastCpu), slices.Clone(r.ForecastMemoryMb)}
	for i, named := range s.shape.Schedule.Nodes {
		for k, used := range (amount{r.UsedCpu[i], r.UsedMemoryMb[i]}) {
			var shares []float64
			n := h.nodes[named.Name]
			if n != nil && n.Learned() {
				shares = n.Forecast()[k]
			}
			for step := range steps {
				switch x := &filled[k][i*steps+step]; {
				case !math.IsNaN(*x):
				case shares != nil:
					*x = shares[step] * n.capacity[k]
				default:
					*x = used
				}
			}
		}
	}
	return filled[0], filled[1]
}

// Reset forgets every node.
func (h *History) Reset() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, n := range h.nodes {
		n.Close()
	}
	h.nodes, h.placed, h.reports, h.loaded, h.revision = map[string]*node{}, nil, 0, 0, h.revision+1
}

// Close stops any fitting and waits for it.
func (h *History) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, n := range h.nodes {
		n.Close()
	}
}

// Revision grows whenever there is something new to save.
func (h *History) Revision() uint64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.revision
}

// Batches counts reports.
func (h *History) Batches() (all, own uint64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.reports, h.reports - h.loaded
}
