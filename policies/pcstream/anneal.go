package pcstream

import (
	"math"
	"slices"
)

const mostRuns = 64

// An annealer is Algorithm 1. It may pass through assignments that are over the limits, at a
// price, since full nodes would otherwise allow no move. Those never count as the best.
type annealer struct {
	*Policy
	frame
	best  []int
	bestZ float64
	unit  float64 // of temperature

	l      *layout
	z      float64
	price  float64 // of an excess of one mean task
	change float64 // of Z, added up over a stage
	// Only these tasks can be elsewhere in best.
	strayed   []int
	isStrayed []bool
}

func (p *Policy) anneal(f frame) []int {
	a := &annealer{Policy: p, frame: f, best: slices.Clone(f.nodes), bestZ: p.newLayout(f, f.nodes, f.open).z()}
	if len(f.limits) == 1 {
		return a.best
	}
	a.unit, a.spent = a.stake(), min(a.spent, p.Effort-p.Effort/8)
	spare := (p.Effort - a.spent) / 8
	for run, cost := 0, 0; run < mostRuns && p.Effort-spare-a.spent >= cost; run++ {
		before := a.spent
		if run%2 == 1 {
			a.open = a.otherNodes()
		}
		a.run(p.Effort - spare - a.spent)
		a.open, cost = f.open, a.spent-before
	}
	a.polish(spare)
	return a.best
}

// otherNodes draws as many nodes as are open, since smaller ones may be better balanced.
func (a *annealer) otherNodes() []int {
	for range 4 {
		nodes := a.shuffled(len(a.limits))[:len(a.open)]
		var room amount
		for _, node := range nodes {
			room = room.plus(a.limits[node])
		}
		if sum(a.needs).within(room) {
			return nodes
		}
	}
	return a.open
}

// stake is about how much Z changes when a task moves at random, so that temperatures in units
// of it suit graphs of any size and density.
func (a *annealer) stake() float64 {
	n, squares := float64(len(a.links)), 0.0
	for _, links := range a.links {
		for _, l := range links {
			squares += float64(l.share * l.share)
		}
	}
	return max(float64(a.Beta*math.Sqrt(squares/2/n))+(1-a.Beta)/n, sameZ)
}

// stages counts the temperatures, up to a number that Init refuses.
func (p *Policy) stages() (n int) {
	for t := p.Temperature; t > p.MinTemperature && n <= mostStages; t *= p.Cooling {
		n++
	}
	return n
}

const mostStages = 10_000

func (a *annealer) begin(nodes, open []int) {
	a.l = a.newLayout(a.frame, nodes, open)
	a.z, a.strayed, a.isStrayed = a.l.z(), upTo(len(nodes)), slices.Repeat([]bool{true}, len(nodes))
}

func (a *annealer) run(work int) {
	a.begin(a.randomStart(), a.open)
	n, stages := len(a.needs), a.stages()
	a.price = a.unit / 4
	// What fits may lie far from where the search is. With few tasks, a fresh start is then cheap.
	stuck := func() bool { return n <= 12 && a.price > 200*a.unit }
	end, temperature, fine := a.spent+work-work/16, a.Temperature, false
	for stage := range stages {
		size := a.MinBatch
		if !fine {
			size += int(temperature / a.Temperature * float64(a.MaxBatch-a.MinBatch)) // Eq. 12
		}
		change := a.stage(temperature*a.unit, size, (end-a.spent)/(stages-stage)) / a.unit
		if fine = fine || change < a.Delta; change < a.Epsilon && a.l.over == 0 || stuck() {
			break
		}
		temperature *= a.Cooling
	}
	if a.l.over > 0 && a.repair(a.l.nodes, a.limits, a.l.open, min(work/16, 40*n*n)) {
		if z := a.newLayout(a.frame, a.l.nodes, a.l.open).z(); z > a.bestZ {
			a.best, a.bestZ = a.l.nodes, z
		}
	}
}

// polish goes on from the best, cold and within the limits. Where very few packings fit, the
// best may be one that was found without regard to traffic.
func (a *annealer) polish(work int) {
	a.begin(a.best, a.inUse(a.best))
	a.price = 1e3
	a.tries(1/(a.MinTemperature*a.unit), 1, 8*a.patience(), a.spent+work)
}

// randomStart deals the tasks out in proportion to the nodes' room.
func (a *annealer) randomStart() []int {
	nodes, total := make([]int, len(a.needs)), sum(a.needs)
	room, all := make([]float64, len(a.open)), 0.0
	for i, node := range a.open {
		all += total.minus(total.above(a.limits[node])).dot(a.weight)
		room[i] = all
	}
	for i, task := range a.shuffled(len(nodes)) {
		at, _ := slices.BinarySearch(room, all*(float64(i)+0.5)/float64(len(nodes)))
		nodes[task] = a.open[min(at, len(room)-1)]
	}
	return nodes
}

// patience is the most tries at one temperature. A small graph's effort is better spent on fresh
// starts than on slower cooling.
func (a *annealer) patience() int { return len(a.needs) * (1 + len(a.needs)/4) }

// stage makes the tries of one temperature, and returns the mean change of Z.
func (a *annealer) stage(temperature float64, size, work int) float64 {
	const rounds = 4
	tries := 0
	a.change = 0
	for range rounds {
		n, fitted := a.tries(1/temperature, size, a.patience()/rounds, a.spent+work/rounds)
		// The price follows the need, to keep the search along the edge of what fits.
		if tries += n; 4*fitted < n {
			a.price = min(a.price*1.12, 1e3)
		} else {
			a.price /= 1.12
		}
	}
	return a.change / float64(tries)
}
