package cluster

import "math"

// A crowd is the tasks that share a node's cores, in a job that is scheduled. Packing tasks
// is the point there, so the wait for a core is worked out for each task.
type crowd struct {
	lag float64 // seconds of work that wait for a core

	// These are of the current second.
	tuples, squares float64 // done; the sum of the tasks' squared shares of a core
	wait            float64 // for a core, over a tuple's cost, if no two tuples were of one task
}

// gather works out each node's wait, by Sakasegawa's formula for several servers. The load
// is what the lag implies, so on a full node the wait grows with time and stays finite.
func (s *simulation) gather() {
	for i := range s.nodes {
		n := &s.nodes[i]
		if n.wait = 0; n.used == 0 {
			n.lag = 0
			continue
		}
		before := n.lag + n.used
		done := served(before, n.cores, n.used/n.tuples)
		load := min(done/n.cores, 1-1e-6)
		servers := max(n.cores, 1)
		n.lag, n.wait = before-done, math.Pow(load, math.Sqrt(2*(servers+1))-1)/(servers*(1-load))
	}
}

// coreWait returns how long a task's tuple waits for other tasks, over its cost. That takes
// as many others at work as there are cores. On one core, it makes the task's latency that
// of processor sharing.
func (n *node) coreWait(t *task) float64 {
	others := n.used - t.used
	if others < 1e-9 {
		return 0
	}
	count := others * others / max(n.squares-t.used*t.used, 1e-18) // as if they were alike
	distinct := math.Pow(others/n.used, max(n.cores, 1))
	for core := 1.0; core < n.cores && distinct > 0; core++ {
		distinct *= max(0, 1-core/count)
	}
	// As a node of several cores fills, all its tasks have work, so that is no longer chance.
	load := min(n.used/n.cores, 1)
	distinct = math.Pow(distinct, 1-load*load*min(1, max(0, n.cores-1)))
	enough := min(1, max(0, count+1-n.cores))
	return n.wait * min(1, distinct/max(1-t.used, 1e-6)) * enough
}

// dwell returns the mean time from source to result in a job that is scheduled. A stopped
// task's queue leaves in a rush, so time is charged as it passes, to the tuples that are
// taken in meanwhile, or else to the next. By Little's law their mean is exact.
func (s *simulation) dwell(taken float64) (latency float64) {
	s.gather()
	for i := range s.stages {
		r := &s.stages[i]
		spent := r.queued
		for j := range r.tasks {
			if t := &r.tasks[j]; t.used > 0 {
				spent += t.used * (1 + r.variability*s.nodes[t.node].coreWait(t))
			}
		}
		latency += r.weight * r.hold
		s.uncharged += spent * r.weight / r.visits
	}
	if taken < 1 {
		return latency + s.transit
	}
	latency, s.uncharged = latency+s.transit+s.uncharged/taken, 0
	return latency
}
