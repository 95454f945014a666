package cluster

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// sharedTwin runs a chain of stages event by event, with Poisson arrivals and exponential
// service. The tasks that have a tuple share their node's cores equally, and none gets more
// than one. It returns the sum of the stages' mean latencies.
func sharedTwin(s *simulation, rate float64, events int) (latency float64) {
	random := rand.New(rand.NewPCG(1, 2))
	queues, speeds, working := make([]int, len(s.tasks)), make([]float64, len(s.tasks)), make([]float64, len(s.nodes))
	spent, done := make([]float64, len(s.stages)), make([]float64, len(s.stages))
	deliver := func(stage int) {
		draw := random.Float64()
		for i := range s.tasks {
			if t := &s.tasks[i]; t.stage == stage {
				if draw -= t.share; draw < 0 {
					if queues[i]++; queues[i] == 1 {
						working[t.node]++
					}
					return
				}
			}
		}
	}
	for range events {
		total := rate
		for i := range s.tasks {
			if t := &s.tasks[i]; queues[i] > 0 {
				speeds[i] = min(1, s.nodes[t.node].cores/working[t.node]) / t.cost
				total += speeds[i]
			}
		}
		draw, next := random.Float64()*total, -1
		for i, queue := range queues {
			if spent[s.tasks[i].stage] += float64(queue) / total; queue > 0 && next < 0 {
				if draw -= speeds[i]; draw < 0 {
					next = i
				}
			}
		}
		if next < 0 {
			deliver(0)
			continue
		}
		t := &s.tasks[next]
		if queues[next]--; queues[next] == 0 {
			working[t.node]--
		}
		done[t.stage]++
		if links := s.stages[t.stage].links; len(links) > 0 && random.Float64() < s.links[links[0]].ratio {
			deliver(s.links[links[0]].to)
		}
	}
	for i := range spent {
		latency += spent[i]/done[i] + s.stages[i].hold
	}
	return latency
}

// deal gives the tasks to the first nodes in turn.
func (s *simulation) deal(nodes int) *simulation {
	for i := range s.tasks {
		s.tasks[i].node, s.tasks[i].starts = i%nodes, 0
	}
	s.price()
	return s
}

func TestSharedCoresAgreeWithAnEventByEventTwin(t *testing.T) {
	if testing.Short() {
		t.Skip("it simulates each tuple")
	}
	const pair = `hook = "schedule"
		stage = [{name = "a", cost = "%dus", parallelism = %d, outputs = {b = 1}}, {name = "b", cost = "%dus", parallelism = %d}]`
	for _, c := range []struct {
		name, topology string
		nodes, cores   int
		least, most    float64 // of the twin's latency
	}{
		{"two tasks", fmt.Sprintf(pair, 400, 1, 400, 1), 1, 1, 0.96, 1.04},
		{"a light and a heavy task", fmt.Sprintf(pair, 100, 1, 400, 1), 1, 1, 0.96, 1.04},
		{"two tasks", fmt.Sprintf(pair, 400, 1, 400, 1), 1, 2, 0.96, 1.04},
		{"three tasks", fmt.Sprintf(pair, 400, 2, 200, 1), 1, 2, 0.97, 1.15},
		{"eight tasks", fmt.Sprintf(pair, 400, 4, 400, 4), 1, 2, 0.97, 1.15},
		{"six tasks", fmt.Sprintf(pair, 400, 3, 400, 3), 1, 4, 0.97, 1.15},
		{"a task that the others starve", fmt.Sprintf(pair, 400, 4, 300, 1), 1, 2, 0.65, 1.04},
		{"topn", string(Builtin("topn")), 11, 1, 0.96, 1.04},
		{"topn", string(Builtin("topn")), 4, 2, 0.97, 1.15},
	} {
		for _, load := range []float64{0.5, 0.8} {
			var rate int
			cluster := ideal + fmt.Sprintf("node = [{count = %d, cores = %d, memory_mb = 1e5}]", c.nodes, c.cores)
			s := start(t, c.topology, cluster, func(int64) int { return rate }).deal(c.nodes)
			busiest, work := 0.0, make([]float64, c.nodes)
			for _, task := range s.tasks {
				work[task.node] += task.cost * task.visits
				busiest = max(busiest, work[task.node]/float64(c.cores))
			}
			rate = int(load / busiest)
			_, got := s.settled()
			if ratio := got / sharedTwin(s, float64(rate), 1_000_000); ratio < c.least || ratio > c.most {
				t.Errorf("%s on %d nodes of %d cores, at a load of %v: latency is %.3f of the twin's", c.name, c.nodes, c.cores, load, ratio)
			}
		}
	}
}
