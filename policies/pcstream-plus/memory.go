package pcstreamplus

import (
	"math"
	"slices"
	"time"

	"github.com/phost-project/phost/sdk"
)

// memory is what one decision leaves for the next.
type memory struct {
	names []string  // of the tasks
	peaks []float64 // per task: the most cores that it has needed, fading
	asked time.Duration

	// latencySeconds follows the low readings, which have the least queueing in them. It is 0 if
	// there is none since tasks last moved.
	latencySeconds float64

	// harm is the time, in all, that tuples have lost to overloads since tasks last moved, in seconds.
	harm float64

	// These are when the policy began to watch, last saw no node overloaded or saturated, and may
	// next search for a gain or for relief.
	began, calm, unsaturated, nextGain, nextRelief time.Duration
	// acted says that measurements may show the wake of this policy's own moves.
	acted bool
	// ran says that some task has been seen on a node.
	ran bool
}

// watch takes in the measurements.
func (d *decision) watch() {
	r := d.r
	if d.names == nil || r.Time < d.asked {
		// Whatever a new instance finds may have been so for long.
		long := r.Time - d.Settle - time.Second
		d.memory = memory{asked: r.Time, began: long, calm: long, unsaturated: long}
	}
	d.followTasks()
	d.ran = d.ran || slices.Max(d.home) != sdk.NoNode
	fade := sdk.Exp(-math.Ln2 * float64(r.Time-d.asked) / float64(d.Horizon))
	seconds := (r.Time - d.asked).Seconds()
	d.asked = r.Time
	if !d.saturated() {
		d.unsaturated = r.Time
	}
	if d.settling() {
		d.latencySeconds, d.harm = 0, 0
		return
	}
	for task, t := range r.Tasks {
		d.peaks[task] = max(d.peaks[task]*fade, known(t.Needs.CPU))
	}
	latency := known(r.LatencySeconds)
	if d.harm = float64(d.harm * fade); d.saturated() && latency > d.latencySeconds {
		d.harm += float64((latency - d.latencySeconds) * seconds * d.model().traffic)
	}
	if d.latencySeconds == 0 {
		d.latencySeconds = latency
	} else if latency > 0 {
		d.latencySeconds += float64(0.2 * (min(latency, 1.2*d.latencySeconds) - d.latencySeconds))
	}
}

// followTasks keeps the peaks of those that are still there.
func (d *decision) followTasks() {
	if slices.EqualFunc(d.names, d.r.Tasks, func(name string, t sdk.Task) bool { return name == t.Name }) {
		return
	}
	peaks := make(map[string]float64, len(d.names))
	for task, name := range d.names {
		peaks[name] = d.peaks[task]
	}
	d.names, d.peaks = nil, nil
	for _, t := range d.r.Tasks {
		d.names, d.peaks = append(d.names, t.Name), append(d.peaks, peaks[t.Name])
	}
}

// settling says that the measurements may still show moves, or the backlog that they left.
func (d *decision) settling() bool {
	quiet := d.r.StableFor
	return d.acted && (quiet < d.Settle || quiet < 2*d.Settle && d.r.Time-d.unsaturated > quiet/2)
}

// saturated says that a node with tasks has no CPU to spare. It holds back the whole job, so all
// tasks then want more than they use.
func (d *decision) saturated() bool {
	for node, load := range d.r.Loads(d.r.Unchanged()) {
		if n := d.r.Nodes[node]; load.CPU > 0 && n.Used.CPU > max(1-d.Margin, d.Overload)*n.Capacity.CPU {
			return true
		}
	}
	return false
}

// shortOfMemory says that a node with tasks is expected to pass the threshold in memory. Running out
// would stop its tasks anyway.
func (d *decision) shortOfMemory() bool {
	loads := d.r.Loads(d.r.Unchanged())
	for node, base := range d.bases() {
		if mb := loads[node].MemoryMB; mb > 0 && base.MemoryMB+mb > d.Overload*rounding*d.r.Nodes[node].Capacity.MemoryMB {
			return true
		}
	}
	return false
}

// harmed says that overloads have cost the tuples as much as a pause would now. So a lone spike moves
// nothing, and after worse ones the moves wait for a lull.
func (d *decision) harmed() bool {
	pause := d.pause()
	return d.harm > 0 && d.harm > pause*pause/2*d.model().traffic
}

// present returns the cores that each task needs now.
func (d *decision) present() []float64 {
	cores := make([]float64, len(d.r.Tasks))
	for task, t := range d.r.Tasks {
		cores[task] = known(t.Needs.CPU)
	}
	return cores
}

// expected returns each task's part of its node's highest forecast.
func (d *decision) expected() []float64 {
	growth := make([]float64, len(d.r.Nodes))
	for node, load := range d.r.Loads(d.r.Unchanged()) {
		n := d.r.Nodes[node]
		for _, step := range n.Forecast {
			if load.CPU > 0 {
				growth[node] = max(growth[node], known(step.CPU-n.Used.CPU)/load.CPU)
			}
		}
	}
	cores := d.present()
	for task, node := range d.home {
		if node != sdk.NoNode {
			cores[task] *= 1 + growth[node]
		}
	}
	return cores
}

// planned returns the cores to keep for each task, as far as the cluster has them: for its expected
// needs with headroom, or else for a multiple of its peak.
func (d *decision) planned(overPeak float64) []float64 {
	cores, present := d.expected(), d.present()
	var wanted, room, largest float64
	for task, c := range cores {
		cores[task] = max(c*(1+d.Headroom), d.peaks[task]*overPeak)
		wanted += cores[task]
	}
	for node, base := range d.bases() {
		limit := max(float64(d.Overload*d.r.Nodes[node].Capacity.CPU)-base.CPU, 0)
		room, largest = room+limit, max(largest, limit)
	}
	// Filling the last of the room would take many moves, for little.
	share := min(1, 0.85*room/max(wanted, 1e-9))
	for task, c := range cores {
		cores[task] = max(min(c*share, largest), present[task])
	}
	return cores
}

// hopSeconds guesses what a hop between nodes takes. No engine says, so half of the latency that is
// not CPU time is put down to the hops.
func (d *decision) hopSeconds() float64 {
	if d.hop == 0 {
		d.hop = 0.001
		if _, hops := d.model().remote(d.home); d.latencySeconds > 0 {
			d.hop = min(max((d.latencySeconds-d.model().serviceSeconds)/2/max(hops, 1), 0.0001), 0.01)
		}
	}
	return d.hop
}
