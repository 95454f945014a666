package pcstreamplus

import (
	"cmp"
	"math"
	"slices"

	"github.com/phost-project/phost/sdk"
)

// A model says what an assignment adds to the latency of a result. A result passes through one
// task of each operator, so a hop between two operators counts the same however few tuples make it.
type model struct {
	r        *sdk.ScheduleRequest
	operator []int     // per task
	input    []float64 // per operator: tuples a second from tasks
	share    []float64 // per task: of its operator's tuples

	traffic, hops  float64 // tuples a second between tasks; operators with input
	serviceSeconds float64 // of CPU, for a tuple at each operator
}

func known(x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return x
}

func newModel(r *sdk.ScheduleRequest) *model {
	m, operators := &model{r: r, operator: make([]int, len(r.Tasks)), share: make([]float64, len(r.Tasks))}, map[string]int{}
	for task, t := range r.Tasks {
		if _, ok := operators[t.Operator]; !ok {
			operators[t.Operator] = len(operators)
		}
		m.operator[task] = operators[t.Operator]
	}
	m.input = make([]float64, len(operators))
	sent, tuples := make([]float64, len(r.Tasks)), make([]float64, len(operators))
	for _, t := range r.Traffic {
		m.traffic += t.TuplesPerSecond
		m.input[m.operator[t.To]] += t.TuplesPerSecond
		m.share[t.To] += t.TuplesPerSecond
		sent[t.From] += t.TuplesPerSecond
	}
	for task, operator := range m.operator {
		if m.share[task] == 0 {
			m.share[task] = sent[task] // a source
		}
		tuples[operator] += m.share[task]
	}
	for task, operator := range m.operator {
		if tuples[operator] > 0 {
			m.share[task] /= tuples[operator]
			m.serviceSeconds += known(r.Tasks[task].Needs.CPU) / tuples[operator]
		}
	}
	for _, input := range m.input {
		if input > 0 {
			m.hops++
		}
	}
	return m
}

// interleaved orders the tasks by how far through their operators' lists they are.
func (m *model) interleaved() []int {
	sizes, ranks, order := make([]float64, len(m.input)), make([]float64, len(m.operator)), make([]int, len(m.operator))
	for task, operator := range m.operator {
		order[task], ranks[task] = task, sizes[operator]+0.5
		sizes[operator]++
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(ranks[a]/sizes[m.operator[a]], ranks[b]/sizes[m.operator[b]])
	})
	return order
}

// remote returns the share of the traffic that goes between nodes, and how many hops of a result do.
func (m *model) remote(nodes []int) (share, hops float64) {
	for _, t := range m.r.Traffic {
		if nodes[t.From] != nodes[t.To] && t.TuplesPerSecond > 0 {
			share, hops = share+t.TuplesPerSecond/m.traffic, hops+t.TuplesPerSecond/m.input[m.operator[t.To]]
		}
	}
	return share, hops
}

// link joins the vertices. Costs are in remote hops; beta mixes in the plain share of the traffic.
func (m *model) link(g graph, beta float64) {
	degrees := make([]int, len(g))
	for _, t := range m.r.Traffic {
		degrees[t.From]++
		degrees[t.To]++
	}
	all := make([]link, 2*len(m.r.Traffic))
	for task, n := range degrees {
		g[task].links, all = all[:0:n], all[n:]
	}
	for _, t := range m.r.Traffic {
		hop, share := t.TuplesPerSecond/m.input[m.operator[t.To]], t.TuplesPerSecond/m.traffic
		if weight := float32(float64(beta*m.hops*share) + float64((1-beta)*hop)); weight > 0 && t.From != t.To {
			g[t.From].links = append(g[t.From].links, link{int32(t.To), weight})
			g[t.To].links = append(g[t.To].links, link{int32(t.From), weight})
		}
	}
}

// rounding lets needs that add up to a limit exactly fit it. The host allows more.
const rounding = 1 + 1e-10

// problem asks for each task to have so many cores, and for no node to be fuller than a level.
func (d *decision) problem(cores []float64, level float64) *problem {
	r, m := d.r, d.model()
	var total amount
	for task, t := range r.Tasks {
		total = total.plus(amount{cores[task], known(t.Needs.MemoryMB)})
	}
	n := float64(len(r.Tasks))
	perCore, perMB := n/max(total.cpu, 1e-9), n/max(total.memory, 1e-9)
	p := &problem{graph: make(graph, len(r.Tasks)), mostMoves: int32(min(r.MaxMoves, len(r.Tasks)))}
	m.link(p.graph, d.Beta)
	for task, t := range r.Tasks {
		v := &p.graph[task]
		v.needs, v.home, v.tasks = amount{cores[task] * perCore, known(t.Needs.MemoryMB) * perMB}, int32(t.Node), 1
		if t.Node != sdk.NoNode {
			v.toll = d.pauseSeconds(task) / min(d.hopSeconds(), 0.001)
		}
	}
	for node, base := range d.bases() {
		c := r.Nodes[node].Capacity
		p.limits = append(p.limits, amount{
			max(float64(c.CPU*level*rounding)-base.CPU, 0) * perCore, max(float64(c.MemoryMB*level*rounding)-base.MemoryMB, 0) * perMB,
		})
		if d.Beta < 1 && m.serviceSeconds > 0 {
			weight := (1 - d.Beta) * m.serviceSeconds / d.hopSeconds() / n / max(c.CPU/2, 1)
			p.queues = append(p.queues, queue{base.CPU / c.CPU, 1 / perCore / c.CPU, weight, c.CPU >= 2})
		}
	}
	return p
}

// pauseSeconds is the least that moving a task adds to the mean latency: its own share of the tuples
// waits for half the pause, once in the longest horizon. It keeps a search from needless moves,
// and repays then judges the result at its whole cost.
func (d *decision) pauseSeconds(task int) float64 {
	pause := d.pause()
	return max(d.model().share[task], 0.1/float64(len(d.home))) * pause * pause / 2 / d.Horizon.Seconds()
}

// bases returns what is in use on each node, but not by a task, and the memory that it is forecast to add.
func (d *decision) bases() []sdk.Resources {
	bases := d.r.Loads(d.r.Unchanged())
	for node, load := range bases {
		used := d.r.Nodes[node].Used
		bases[node] = sdk.Resources{CPU: max(known(used.CPU)-load.CPU, 0), MemoryMB: max(known(used.MemoryMB)-load.MemoryMB, 0)}
		more := 0.0
		for _, step := range d.r.Nodes[node].Forecast {
			more = max(more, known(step.MemoryMB-used.MemoryMB))
		}
		bases[node].MemoryMB += more
	}
	return bases
}
