package pcstreamplus

import (
	"math"
	"time"
)

// Delays here are in seconds of latency times the seconds for which tuples suffer it.

// pause returns how long a move stops tasks, in seconds. No move is quite free.
func (d *decision) pause() float64 {
	if math.IsNaN(d.r.MoveSeconds) {
		return max(d.Pause.Seconds(), 0.1)
	}
	return max(d.r.MoveSeconds, 0.1)
}

// payback returns the time in which moves must repay their pause. Tasks are expected to run for
// as long again as they have.
func (d *decision) payback() time.Duration {
	return min(max(d.r.Time-d.began, d.MinHorizon), d.Horizon)
}

// repays says that an assignment is forecast to save more delay than moving to it would cause.
func (d *decision) repays(nodes []int) bool {
	cores := d.expected()
	return d.delay(d.home, cores)-d.delay(nodes, cores) > d.restartDelay(nodes)
}

// delay is what an assignment costs within the payback time: in hops, in waits for a core, and in
// the backlog of a node that cannot keep up. That grows for as far as the forecast sees.
func (d *decision) delay(nodes []int, cores []float64) float64 {
	m, bases := d.model(), d.bases()
	loads, total := d.nodeCores(nodes, cores)
	_, hops := m.remote(nodes)
	// The time of a hop is a guess, so no move may count on saving much by one.
	latency := float64(hops * min(d.hopSeconds(), 0.001))
	for node, n := range d.r.Nodes {
		c := n.Capacity.CPU
		q := queue{bases[node].CPU / c, 1 / c, m.serviceSeconds / max(total, 1e-9) / max(c/2, 1), c >= 2}
		latency += q.cost(loads[node])
	}
	span := d.r.ForecastStep.Seconds() * float64(len(d.r.Nodes[0].Forecast))
	behind := 1 - 1/max(d.busiest(nodes, cores), 1)
	return float64(latency*d.payback().Seconds()) + float64(behind*span*span/2)
}

// restartDelay is what moving to an assignment costs. Every task stops on each node that gains or
// loses one, as in Storm, and a result waits if any task on its path does. The less room the
// nodes have, the longer the backlog then lasts.
func (d *decision) restartDelay(nodes []int) float64 {
	m, restarts := d.model(), make([]bool, len(d.r.Nodes))
	for task, node := range nodes {
		if node != d.home[task] {
			restarts[node], restarts[d.home[task]] = true, true
		}
	}
	stopped := make([]float64, len(m.input))
	for task, node := range d.home {
		if restarts[node] {
			stopped[m.operator[task]] += m.share[task]
		}
	}
	passing := 1.0
	for _, share := range stopped {
		passing *= max(1-share, 0)
	}
	return (1 - passing) * d.pause() * d.pause() / 2 / max(1-d.busiest(nodes, d.present()), 0.1)
}

// nodeCores adds up the tasks' cores, by node and in all.
func (d *decision) nodeCores(nodes []int, cores []float64) (loads []float64, total float64) {
	loads = make([]float64, len(d.r.Nodes))
	for task, node := range nodes {
		loads[node], total = loads[node]+cores[task], total+cores[task]
	}
	return loads, total
}

// busiest returns the largest share of its cores that a node with tasks would use.
func (d *decision) busiest(nodes []int, cores []float64) (most float64) {
	loads, _ := d.nodeCores(nodes, cores)
	for node, base := range d.bases() {
		if loads[node] > 0 {
			most = max(most, (base.CPU+loads[node])/d.r.Nodes[node].Capacity.CPU)
		}
	}
	return most
}
