package cluster

import (
	"fmt"
	"testing"
)

func TestWaitsAreThoseOfTextbookQueues(t *testing.T) {
	const mu = 1000.0
	for _, lambda := range []float64{100, 500, 800, 950} {
		rho := lambda / mu
		for variability, want := range map[float64]float64{
			1:   1 / (mu - lambda),             // M/M/1
			0.5: 1/mu + rho/(2*mu*(1-rho)),     // M/D/1
			2.5: 1/mu + 2.5*rho/(1-rho)*(1/mu), // Kingman, with ca² = 1 and cs² = 4
			0:   1 / mu,                        // D/D/1
		} {
			s := start(t, fmt.Sprintf(`stage = [{name = "a", cost = "1ms", variability = %v}]`, variability), ideal, constant(int(lambda)))
			throughput, latency := s.settled()
			near(t, "throughput", throughput, lambda, 1e-9)
			near(t, fmt.Sprintf("at load %v and variability %v, latency", rho, variability), latency, want, 1e-6)
		}
	}
}

const loop = `stage = [
	{name = "in", cost = "1ms", outputs = {step = 1}},
	{name = "step", cost = "400us", outputs = {step = 0.75, out = 0.25}},
	{name = "out", cost = "500us"}]`

func TestALoopIsAJacksonNetwork(t *testing.T) {
	_, latency := start(t, loop, ideal, constant(500)).settled()
	near(t, "latency", latency, 1.0/(1000-500)+4.0/(2500-2000)+1.0/(2000-500), 1e-6)
}

// The wait for a core is approximate: it errs on the long side, by a third at the most.
func TestTasksOnOneCoreWaitAboutAsUnderProcessorSharing(t *testing.T) {
	const pair = `stage = [{name = "a", cost = "1ms", outputs = {b = 1}}, {name = "b", cost = "1ms"}]`
	for _, rate := range []int{50, 250, 450} {
		_, latency := start(t, pair, ideal+"node = [{cores = 1, memory_mb = 4096}]", constant(rate)).settled()
		if ratio := latency / (0.002 / (1 - 0.002*float64(rate))); ratio < 1 || ratio > 4.0/3 {
			t.Errorf("at %d tuples a second, latency is %.2f of the theory's", rate, ratio)
		}
	}
}

func TestThroughputObeysTheBottleneckLaw(t *testing.T) {
	const pair = `stage = [{name = "a", cost = "1ms", bytes = 10_000, memory_mb = 1000, outputs = {b = 2}}, {name = "b", cost = "250us", memory_mb = 1000}]`
	for name, c := range map[string]struct {
		topology, nodes string
		want            float64
	}{
		"a task":       {pair, "", 1000},
		"a loop":       {loop, "", 2500 / 4},
		"a fast node":  {pair, "node = [{cores = 2, memory_mb = 2000, speed = 1.5}]", 1500},
		"a core":       {pair, "node = [{cores = 1, memory_mb = 2000}]", 1 / 1.5e-3},
		"memory":       {pair, "node = [{cores = 2, memory_mb = 1800}]", 1000 / (1 + 10*0.1)},
		"the network":  {pair, "node = [{count = 2, cores = 1, memory_mb = 2000, network_mbit = 80}]", 10e6 / 20_000},
		"a single key": {`stage = [{name = "a", cost = "1ms", parallelism = 8, keys = 1}]`, "", 1000},
		"eight tasks":  {`stage = [{name = "a", cost = "1ms", parallelism = 8}]`, "", 8000},
	} {
		throughput, _ := start(t, c.topology, ideal+c.nodes, constant(20_000)).settled()
		near(t, "held by "+name+", throughput", throughput, c.want, 0.005)
	}
}

func TestOnlyTuplesThatChangeNodesPayForTheNetwork(t *testing.T) {
	const job = `stage = [{name = "a", cost = "1ms", variability = 0, outputs = {b = 1}}, {name = "b", cost = "1ms", variability = 0, parallelism = 2}]`
	const cluster = "scaling = 1\ncold_cost = 0\nburst = '0s'\nnoise.speed = 0\nnetwork = {delay = '20ms', cost = '1ms'}\nnode = [{count = %d, cores = 4, memory_mb = 4096}]"
	for nodes, remote := range map[int]float64{1: 0, 2: 0.5, 3: 1} {
		_, latency := start(t, job, fmt.Sprintf(cluster, nodes), constant(100)).settled()
		near(t, fmt.Sprintf("on %d nodes, latency", nodes), latency, 0.002+remote*0.022, 1e-6)
	}
}

func TestABacklogDrainsAtTheSpareCapacity(t *testing.T) {
	for _, rate := range []int{5000, 8000, 9000} {
		s := start(t, `stage = [{name = "a", cost = "100us", variability = 0}]`, `restart = "30s"`+ideal, constant(rate))
		s.rescale([]int{1})
		if throughput, _ := s.run(30); throughput != 0 || s.backlog.age() != 30 {
			t.Fatalf("in the pause, throughput is %v and the oldest tuple's age %v", throughput, s.backlog.age())
		}
		seconds := 0.0
		for ; s.backlog.size > 0; seconds++ {
			s.step()
		}
		near(t, "the time to drain", seconds, 30*float64(rate)/float64(10_000-rate), 0.01)
	}
}

// The waits are worked out from the tuples' ages, and the number in the system is counted.
func TestLittlesLawHoldsThroughOverloadAndRescales(t *testing.T) {
	wave, _ := Wave(1500, 1)
	traffic := func(second int64) int {
		if second >= 3600 {
			return 0
		}
		return wave(second)
	}
	s := start(t, `stage = [{name = "a", cost = "100us", outputs = {b = 1}}, {name = "b", cost = "1ms", keys = 500, skew = 0.5}]`, "", traffic)
	var present, spent, arrived, taken float64
	for s.now < 4000 {
		if tasks, ok := map[int64]int{1500: 3, 2000: 2, 3000: 1}[s.now]; ok {
			s.rescale([]int{1, tasks})
		}
		last := s.step()
		present += s.backlog.size + s.queued()
		for _, task := range s.tasks {
			present += task.used
		}
		spent, arrived, taken = spent+last.taken*last.latency, arrived+last.arrived, taken+last.taken
	}
	near(t, "what was taken in", taken, arrived, 1e-9)
	near(t, "rate times latency", spent, present, 0.005)
	if spent/taken < 5 {
		t.Errorf("the mean latency is only %v s, so the queues were hardly tried", spent/taken)
	}
}

func TestAColdTaskReachesItsSpeed(t *testing.T) {
	s := start(t, `stage = [{name = "a", cost = "1ms"}]`, "noise.speed = 0", constant(5000))
	first, _ := s.run(1)
	later, _ := s.settled()
	near(t, "the first second's throughput", first, 1000/1.5, 0.02)
	near(t, "the throughput later", later, 1000, 0.005)
}

func TestAMovedTaskHoldsBackTheSourcesOnlyWhenItsBufferIsFull(t *testing.T) {
	s := start(t, `stage = [{name = "a", cost = "100us", outputs = {b = 1}}, {name = "b", cost = "1ms", parallelism = 2}]`, ideal, constant(500))
	s.settled()
	s.move(1, 7)
	early, _ := s.run(3) // its share is 250 tuples a second, and its buffer holds 1,000
	s.run(2)
	late, _ := s.run(5)
	if early != 500 || late > 1e-9 || s.stages[0].heldBack != 1 || s.stages[1].heldBack != 0 {
		t.Errorf("throughput is %v and then %v, and the stages are held back by %v and %v", early, late, s.stages[0].heldBack, s.stages[1].heldBack)
	}
	if s.run(10); s.backlog.size+s.queued() > 1 {
		t.Errorf("%v tuples still wait 10 s after the move", s.backlog.size+s.queued())
	}
}
