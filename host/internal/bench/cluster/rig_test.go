package cluster

import (
	"math"
	"testing"
)

// ideal is a cluster with plenty of everything, and none of an engine's habits.
const ideal = `
restart_spread = 0
worker_restart = "10s"
cold_cost = 0
scaling = 1
burst = "0s"
network = { delay = "0s", cost = "0s" }
noise = { speed = 0, readings = 0, latency = 0 }
`

func constant(rate int) func(int64) int { return func(int64) int { return rate } }

func parse(t testing.TB, topology, cluster string) (*Topology, *Cluster) {
	t.Helper()
	job, err := ParseTopology("job", []byte(topology))
	if err != nil {
		t.Fatal(err)
	}
	c, err := parseCluster("cluster", []byte(cluster), job)
	if err != nil {
		t.Fatal(err)
	}
	return job, c
}

func start(t testing.TB, topology, cluster string, traffic func(int64) int) *simulation {
	t.Helper()
	job, c := parse(t, topology, cluster)
	return newSimulation(job, c, 1, traffic)
}

// run returns the throughput and the tuples' mean latency over the next seconds.
func (s *simulation) run(seconds int) (throughput, latency float64) {
	for range seconds {
		last := s.step()
		throughput, latency = throughput+last.taken, latency+last.taken*last.latency
	}
	return throughput / float64(seconds), latency / throughput
}

// settled is run, after five minutes.
func (s *simulation) settled() (throughput, latency float64) {
	s.run(300)
	return s.run(100)
}

func (s *simulation) move(task, node int) {
	s.send(map[int]int{task: node})
}

func (s *simulation) parallelism() []int {
	parallelism := make([]int, len(s.stages))
	for i, r := range s.stages {
		parallelism[i] = len(r.tasks)
	}
	return parallelism
}

func (s *simulation) queued() (tuples float64) {
	for _, t := range s.tasks {
		tuples += t.queue
	}
	return tuples
}

func near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*math.Abs(want)) {
		t.Errorf("%s is %.6g, want %.6g to within %g%%", what, got, want, 100*tolerance)
	}
}
