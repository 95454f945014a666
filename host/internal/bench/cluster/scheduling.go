package cluster

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/phost-project/phost/abi/engine"
	"github.com/phost-project/phost/host/internal/bench/batch"
)

// A scheduling is a job's side of the schedule hook: it meters the tasks, as Storm's task
// hooks and thread clocks do, and moves them as it is told.
type scheduling struct {
	job      *simulation
	readings *rand.Rand
	tasks    []taskMeter
	nodes    map[string]int
	latency  latencyMeter
}

type taskMeter struct {
	name string
	// These are sums since the last report, over the seconds in which it ran.
	seconds, used, processed float64
	// A task that has not run since then keeps its last readings. It may have none.
	cpu, memoryMB *float64
	rate          float64
}

func nodeName(node int) string { return fmt.Sprint("node-", node+1) }

func newScheduling(job *simulation) *scheduling {
	g := &scheduling{job: job, readings: job.noise("readings", 0), nodes: map[string]int{}}
	for i := range job.nodes {
		g.nodes[nodeName(i)] = i
	}
	for _, r := range job.stages {
		for i := range r.tasks {
			g.tasks = append(g.tasks, taskMeter{name: fmt.Sprint(r.name, "-", i+1)})
		}
	}
	return g
}

func (g *scheduling) add(last second) {
	g.latency.add(last)
	for i := range g.tasks {
		if m, t := &g.tasks[i], &g.job.tasks[i]; g.job.now > t.starts {
			m.seconds, m.used, m.processed = m.seconds+1, m.used+t.used, m.processed+(t.used-t.firing)/t.price
		}
	}
}

// read returns the report, and starts the next.
func (g *scheduling) read() *engine.Cluster {
	s := g.job
	reading := func(x float64) float64 { return x * blur(g.readings, s.cluster.Noise.Readings) }
	c := &engine.Cluster{MoveSeconds: new(s.cluster.WorkerRestart.Seconds()), LatencySeconds: g.latency.read(s, g.readings)}
	g.latency = latencyMeter{}
	for i, n := range s.nodes {
		if !n.absent {
			c.Nodes = append(c.Nodes, &engine.Node{Name: nodeName(i), Cpu: n.cores, MemoryMb: new(n.memoryMB)})
		}
	}
	byStage := make([][]int, len(s.stages))
	for i := range s.tasks {
		m, t := &g.tasks[i], &s.tasks[i]
		r := &s.stages[t.stage]
		if m.seconds > 0 {
			*m = taskMeter{name: m.name, cpu: new(reading(m.used / m.seconds)), memoryMB: new(reading(r.memoryOf(t))), rate: m.processed / m.seconds}
		}
		named := &engine.Task{Name: m.name, Operator: r.name, Cpu: m.cpu, MemoryMb: m.memoryMB}
		if t.placed() {
			named.Node = nodeName(t.node)
		}
		c.Tasks, byStage[t.stage] = append(c.Tasks, named), append(byStage[t.stage], i)
	}
	for _, l := range s.links {
		for _, from := range byStage[l.from] {
			for _, to := range byStage[l.to] {
				if rate := reading(g.tasks[from].rate * l.ratio * s.tasks[to].share); rate > 0 {
					c.Traffic = append(c.Traffic, &engine.Traffic{From: g.tasks[from].name, To: g.tasks[to].name, TuplesPerSecond: rate})
				}
			}
		}
	}
	return c
}

// apply returns how many tasks it moved. The first placement, before the job starts, is no move.
func (g *scheduling) apply(assignment map[string]string) (moved int) {
	s, nodes := g.job, map[int]int{}
	for i := range s.tasks {
		t := &s.tasks[i]
		node, given := g.nodes[assignment[g.tasks[i].name]]
		if given && !s.nodes[node].absent && (!t.placed() || t.node != node) {
			nodes[i] = node
		}
	}
	if s.now == 0 {
		for i, node := range nodes {
			s.tasks[i].node, s.tasks[i].starts = node, 0
		}
		s.price()
		return 0
	}
	if len(nodes) > 0 {
		s.send(nodes)
	}
	return len(nodes)
}

// runScheduled is Run for the schedule hook. Nimbus also asks its scheduler every 10 s.
func (e *Engine) runScheduled(ctx context.Context, host batch.Attachment) error {
	g := newScheduling(e.job)
	for e.now() < e.options.Duration {
		e.job.undergo()
		counts := e.now() >= e.options.Warmup
		if e.job.now%e.job.poll == 0 {
			if err := e.pause(ctx, host); err != nil {
				return err
			}
			response, err := e.ask(ctx, host, g.read())
			if err != nil {
				return err
			}
			if moved := g.apply(response.GetSchedule().GetAssignment()); counts {
				e.tally.Migrations += moved
			}
		}
		limit, stopped := e.options.MaxLatency(e.now()), e.job.anyStopped()
		last := e.job.step()
		if g.add(last); counts {
			e.tally.add(e.job, last, stopped, limit)
		}
	}
	return nil
}

// ask sends a report and then a question.
func (e *Engine) ask(ctx context.Context, a batch.Attachment, c *engine.Cluster) (*engine.DecideResponse, error) {
	ctx = context.WithoutCancel(ctx)
	number, seconds := uint64(e.job.now/e.job.poll), new(e.now().Seconds())
	if _, err := a.Host.Report(ctx, &engine.ReportRequest{Job: a.Job, Batch: number, TimeSeconds: seconds, Hook: &engine.ReportRequest_Schedule{Schedule: c}}); err != nil {
		return nil, err
	}
	return e.Measure(func() (*engine.DecideResponse, error) {
		return a.Host.Decide(ctx, &engine.DecideRequest{Job: a.Job, Batch: number, TimeSeconds: seconds, Hook: &engine.DecideRequest_Schedule{Schedule: new(engine.Cluster)}})
	})
}

// blur returns a reading's error, as a factor whose mean is 1.
func blur(random *rand.Rand, deviation float64) float64 {
	return math.Exp(deviation*random.NormFloat64() - deviation*deviation/2)
}
