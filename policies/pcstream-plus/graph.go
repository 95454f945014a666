package pcstreamplus

import "github.com/phost-project/phost/sdk"

// An amount is CPU and memory, each in units of what the mean task needs. Here and throughout,
// a product is converted before it is added, since some processors would otherwise round unlike Wasm.
type amount struct{ cpu, memory float64 }

func (a amount) plus(b amount) amount   { return amount{a.cpu + b.cpu, a.memory + b.memory} }
func (a amount) minus(b amount) amount  { return amount{a.cpu - b.cpu, a.memory - b.memory} }
func (a amount) times(x float64) amount { return amount{float64(a.cpu * x), float64(a.memory * x)} }
func (a amount) within(b amount) bool   { return a.cpu <= b.cpu && a.memory <= b.memory }

// above adds up how far the two are over a limit.
func (a amount) above(limit amount) (excess float64) {
	if a.cpu > limit.cpu {
		excess = a.cpu - limit.cpu
	}
	if a.memory > limit.memory {
		excess += a.memory - limit.memory
	}
	return excess
}

// A vertex is a task, or in a coarse graph several that move together.
type vertex struct {
	needs amount
	links []link  // in both directions
	toll  float64 // the cost of being away from home
	home  int32   // where it runs, or sdk.NoNode
	tasks int32
}

// A link costs its weight, which is above 0, if its ends are on different nodes.
type link struct {
	to     int32
	weight float32
}

type graph []vertex

// Work is counted in links looked at. Visiting a vertex takes about as long as this many.
const visitWork = 16

// work is that of one pass over the graph.
func (g graph) work() (n int) {
	for v := range g {
		n += visitWork + len(g[v].links)
	}
	return n
}

func (g graph) total() (needs amount) {
	for v := range g {
		needs = needs.plus(g[v].needs)
	}
	return needs
}

func (g graph) homes() []int32 {
	at := make([]int32, len(g))
	for v := range g {
		at[v] = g[v].home
	}
	return at
}

// A problem is a graph and the nodes to put it on. The search knows nothing else of a request.
type problem struct {
	graph
	limits    []amount // per node
	queues    []queue  // per node, or nil if waiting costs nothing
	mostMoves int32
}

// A queue prices the wait for a node's cores.
type queue struct {
	base, perCPU float64 // the share of them in use without tasks, and for each unit of load
	weight       float64
	several      bool // cores
}

// cost follows M/M/1 or M/M/2. It stops short of their pole, where the limits take over.
func (q *queue) cost(cpu float64) float64 {
	busy := q.base + float64(cpu*q.perCPU)
	if busy > 0.95 {
		busy = 0.95
	}
	if q.several {
		busy = float64(busy * busy)
	}
	return q.weight * cpu * busy / (1 - busy)
}

// A score ranks assignments: first by how far they are over the limits, then by cost.
type score struct{ excess, cost float64 }

func (s score) beats(other score) bool {
	const rounding = 1e-9
	if s.excess == other.excess || s.excess > 0 && other.excess > 0 && s.excess > other.excess-rounding && s.excess < other.excess+rounding {
		return s.cost < other.cost-float64(rounding*other.cost)
	}
	return s.excess < other.excess
}

func (p *problem) loads(g graph, at []int32) []amount {
	loads := make([]amount, len(p.limits))
	for v, node := range at {
		if node != sdk.NoNode {
			loads[node] = loads[node].plus(g[v].needs)
		}
	}
	return loads
}

// score judges an assignment of the problem's graph, or of a coarser one.
func (p *problem) score(g graph, at []int32) (s score) {
	for v, node := range at {
		for _, l := range g[v].links {
			if int(l.to) < v && at[l.to] != node {
				s.cost += float64(l.weight)
			}
		}
		if node != g[v].home {
			s.cost += g[v].toll
		}
	}
	for node, load := range p.loads(g, at) {
		if s.excess += load.above(p.limits[node]); p.queues != nil {
			s.cost += p.queues[node].cost(load.cpu)
		}
	}
	return s
}

// A tally adds up weights by node or by cluster, and lists those that have any.
type tally struct {
	sums []float32
	keys []int32
}

func newTally(n int) tally { return tally{make([]float32, n), make([]int32, 0, n+4)} }

// add counts each link toward the key of its far end.
func (t *tally) add(links []link, keyOf []int32) {
	sums, keys := t.sums, t.keys
	for _, l := range links {
		key := keyOf[l.to]
		if sums[key] == 0 {
			keys = append(keys, key)
		}
		sums[key] += l.weight
	}
	t.keys = keys
}

func (t *tally) clear() {
	for _, key := range t.keys {
		t.sums[key] = 0
	}
	t.keys = t.keys[:0]
}
