package pcstreamplus

import (
	"math"
	"math/rand/v2"

	"github.com/phost-project/phost/sdk"
	"github.com/phost-project/phost/sdk/sdktest"
)

// A sketch is a stream-shaped graph in the making. Its numbers are whole, since METIS takes no others.
type sketch struct {
	*rand.Rand
	weights []int
	flows   map[[2]int]int
	order   [][2]int // of the flows
}

// stage adds tasks that weigh about the same, and returns them.
func (s *sketch) stage(n int) (tasks []int) {
	weight := 10 + s.IntN(30)
	for range max(n, 1) {
		tasks, s.weights = append(tasks, len(s.weights)), append(s.weights, weight+s.IntN(weight/2))
	}
	return tasks
}

func (s *sketch) flow(from, to int, tuples float64) {
	pair := [2]int{from, to}
	if s.flows[pair] == 0 {
		s.order = append(s.order, pair)
	}
	s.flows[pair] += 1 + int(tuples)
}

// shuffle has each task send to so many of the next stage's, whose shares follow Zipf's law.
func (s *sketch) shuffle(from, to []int, fanOut int, skew float64) {
	rate := 200 + 2000*s.Float64()
	for _, a := range from {
		for _, i := range s.Perm(len(to))[:min(fanOut, len(to))] {
			s.flow(a, to[i], rate*(0.8+0.4*s.Float64())*math.Pow(float64(len(to))/float64(i+1)/3, skew)/float64(min(fanOut, len(to))))
		}
	}
}

// forward joins stages in order: one to one, or several to one, or one to several.
func (s *sketch) forward(from, to []int) {
	n, rate := max(len(from), len(to)), 100+1000*s.Float64()
	for i := range n {
		s.flow(from[i*len(from)/n], to[i*len(to)/n], rate*(0.5+s.Float64()))
	}
}

func (s *sketch) pipeline(n, depth int, join func(from, to []int)) {
	from := s.stage(n / depth)
	for range depth - 1 {
		to := s.stage(n / depth)
		join(from, to)
		from = to
	}
}

// mixed is a job of unequal stages, joined in any way.
func (s *sketch) mixed(n int) {
	from := s.stage(1 + n/8)
	for left := n - len(from); left > 0; left -= len(from) {
		to := s.stage(min(left, 1+n/10+s.IntN(1+n/4)))
		if s.IntN(2) == 0 {
			s.forward(from, to)
		} else {
			s.shuffle(from, to, 12, float64(s.IntN(2)))
		}
		from = to
	}
}

type family struct {
	name string
	draw func(s *sketch, n int)
}

// The search was tuned on the first five.
var families = []family{
	{"shuffles", func(s *sketch, n int) { s.pipeline(n, 5, func(a, b []int) { s.shuffle(a, b, 4, 0) }) }},
	{"keyed", func(s *sketch, n int) { s.pipeline(n, 5, func(a, b []int) { s.shuffle(a, b, 16, 0.9) }) }},
	{"chains", func(s *sketch, n int) { s.pipeline(n, 6+s.IntN(10), s.forward) }},
	{"trees", func(s *sketch, n int) {
		fanIn := 2 + s.IntN(5)
		for from := s.stage(n - n/fanIn); len(from) > 1; {
			to := s.stage(len(from) / fanIn)
			s.forward(from, to)
			from = to
		}
	}},
	{"jobs", func(s *sketch, n int) {
		for len(s.weights) < n {
			s.mixed(min(n-len(s.weights), 8+s.IntN(min(n/3, 300))))
		}
	}},
	{"mixed", (*sketch).mixed},
	{"all-to-all", func(s *sketch, n int) {
		s.pipeline(n, max(4, n/40), func(a, b []int) { s.shuffle(a, b, len(b), 0.5*float64(s.IntN(2))) })
	}},
	{"windows", func(s *sketch, n int) {
		s.pipeline(n, 6, func(a, b []int) {
			for i := range 3 * len(a) {
				s.flow(a[i/3], b[(i/3+i%3)%len(b)], 100+50*s.Float64())
			}
		})
	}},
}

// A trial is a graph with its tasks in shuffled order, and equal nodes with so much room to spare.
type trial struct {
	weights  []int
	flows    []sdk.Traffic
	nodes    int
	capacity int
}

// newTrial gives all tasks the same weight for every third seed.
func newTrial(f family, tasks, nodes int, slack float64, seed uint64) trial {
	s := &sketch{Rand: rand.New(rand.NewPCG(seed, uint64(tasks))), flows: map[[2]int]int{}}
	f.draw(s, tasks)
	t, place, total := trial{weights: make([]int, len(s.weights)), nodes: nodes}, s.Perm(len(s.weights)), 0
	for task, weight := range s.weights {
		if seed%3 == 0 {
			weight = 1
		}
		t.weights[place[task]], total = weight, total+weight
	}
	for _, pair := range s.order {
		t.flows = append(t.flows, flow(place[pair[0]], place[pair[1]], float64(s.flows[pair])))
	}
	t.capacity = int(math.Ceil(float64(total) * (1 + slack) / float64(nodes)))
	return t
}

func flow(from, to int, tuples float64) sdk.Traffic {
	return sdk.Traffic{From: from, To: to, TuplesPerSecond: tuples}
}

// request counts a unit of weight as a hundredth of a core.
func (t trial) request() *sdk.ScheduleRequest {
	capacities, needs := make([]sdk.Resources, t.nodes), make([]sdk.Resources, len(t.weights))
	for node := range capacities {
		capacities[node] = sdk.Resources{CPU: float64(t.capacity) / 100, MemoryMB: math.Inf(1)}
	}
	for task, weight := range t.weights {
		needs[task] = sdk.Resources{CPU: float64(weight) / 100, MemoryMB: math.NaN()}
	}
	return sdktest.Cluster(capacities, needs, t.flows...)
}

// judge returns the traffic that an assignment cuts, and the weight on its fullest node.
func (t trial) judge(nodes []int) (cut float64, fullest int) {
	loads := make([]int, t.nodes)
	for task, node := range nodes {
		if node == sdk.NoNode {
			return math.Inf(1), math.MaxInt
		}
		loads[node] += t.weights[task]
		fullest = max(fullest, loads[node])
	}
	for _, f := range t.flows {
		if nodes[f.From] != nodes[f.To] {
			cut += f.TuplesPerSecond
		}
	}
	return cut, fullest
}

func trafficAlone(p *Policy) { p.Beta, p.Overload = 1, 1 }
