package pcstream

import (
	"slices"

	"github.com/phost-project/phost/sdk"
)

const (
	// A small graph leaves effort over. It is better spent on fresh starts than on slower cooling.
	triesPerTask = 12 // at each temperature
	mostRuns     = 12

	// The work of a try, in links looked at, beside the links of the tasks that it moves.
	tryWork, moveWork = 40, 40
)

// An annealer is Algorithm 1. It may pass through assignments that are over the limits, at a
// price, since full nodes would otherwise allow no move. Those never count as the best.
type annealer struct {
	*Policy
	frame
	best  []int
	bestZ float64

	l     *layout
	z     float64
	price float64 // of an excess of one mean task
	// Only these tasks can be elsewhere in best.
	strayed   []int
	isStrayed []bool
}

func (p *Policy) anneal(f frame) []int {
	a := &annealer{Policy: p, frame: f, best: slices.Clone(f.nodes), bestZ: p.newLayout(f, f.nodes, f.open).z()}
	if len(f.limits) == 1 {
		return a.best
	}
	stages := p.stages()
	for run := 0; run < mostRuns && (run == 0 || a.spent < p.Effort/2); run++ {
		a.run(stages, max(p.Effort-a.spent, p.Effort/8))
	}
	return a.best
}

// stages counts the temperatures, up to a number that Init refuses.
func (p *Policy) stages() (n int) {
	for t := p.Temperature; t > p.MinTemperature && n <= mostStages; t *= p.Cooling {
		n++
	}
	return n
}

const mostStages = 10_000

func (a *annealer) run(stages, work int) {
	n := len(a.needs)
	a.l = a.newLayout(a.frame, a.randomStart(), a.open)
	a.z, a.strayed, a.isStrayed = a.l.z(), upTo(n), slices.Repeat([]bool{true}, n)
	// A task has about this much of Z at stake, so temperatures suit graphs of any size.
	unit := 1 / float64(n)
	a.price = unit / 4
	end, temperature, fine := a.spent+work-work/16, a.Temperature, false
	for stage := range stages {
		size := a.MinBatch
		if !fine {
			size += int(temperature / a.Temperature * float64(a.MaxBatch-a.MinBatch)) // Eq. 12
		}
		change := a.stage(temperature*unit, size, (end-a.spent)/(stages-stage)) / unit
		if fine = fine || change < a.Delta; change < a.Epsilon && a.l.over == 0 {
			break
		}
		temperature *= a.Cooling
	}
	if a.l.over > 0 && a.repair(a.l.nodes, a.limits, a.l.open, work/16) {
		if z := a.newLayout(a.frame, a.l.nodes, a.l.open).z(); z > a.bestZ {
			a.best, a.bestZ = a.l.nodes, z
		}
	}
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

// stage makes the tries of one temperature, and returns the mean change of Z.
func (a *annealer) stage(temperature float64, size, work int) (change float64) {
	const rounds = 4
	l, tries := a.l, 0
	for range rounds {
		end, fitted := a.spent+work/rounds, 0
		n := 0
		for ; n == 0 || n < triesPerTask*len(l.nodes)/rounds && a.spent < end; n++ {
			change += a.try(temperature, size)
			if l.over == 0 {
				fitted++
			}
		}
		// The price follows the need, to keep the search along the edge of what fits.
		if tries += n; 4*fitted < n {
			a.price = min(a.price*1.08, 1e3)
		} else {
			a.price /= 1.08
		}
	}
	return change / float64(tries)
}

// try proposes a neighbour, takes it by the Metropolis rule, and returns how far Z changed.
func (a *annealer) try(temperature float64, size int) float64 {
	l := a.l
	excess := l.excess
	slot, was := a.propose(size)
	a.spent += tryWork + l.linksMoved + moveWork*len(l.trail)
	if l.linksMoved = 0; len(l.trail) == 0 {
		return 0
	}
	a.spent += len(l.open)
	z := l.z()
	if gain := z - a.z - float64(a.price*(l.excess-excess)); gain < 0 && (gain < -12*temperature || a.uniform() >= sdk.Exp(gain/temperature)) {
		l.undo()
		l.open[slot] = was
		return 0
	}
	for _, s := range l.trail {
		if !a.isStrayed[s.task] {
			a.isStrayed[s.task], a.strayed = true, append(a.strayed, s.task)
		}
	}
	l.keep()
	if l.over == 0 && z > a.bestZ+sameZ {
		for _, task := range a.strayed {
			a.best[task], a.isStrayed[task] = l.nodes[task], false
		}
		a.bestZ, a.strayed = z, a.strayed[:0]
	}
	z, a.z = z-a.z, z
	if z < 0 {
		return -z
	}
	return z
}

// sameZ is a difference that rounding can make.
const sameZ = 1e-11

// propose moves up to size tasks. It may put another node in a slot of the open ones, and
// returns what to restore there.
func (a *annealer) propose(size int) (slot, was int) {
	l := a.l
	task, slot := a.below(len(l.nodes)), a.below(len(l.open))
	from, to := l.nodes[task], l.open[slot]
	if len(l.open) < len(l.bins) && a.below(2*len(l.nodes)) == 0 {
		a.replace(slot)
		return slot, to
	}
	was = to
	if size > 1 {
		size = 1 + a.below(size)
	}
	if links := l.links[task]; size > 1 {
		if other := l.open[a.below(len(l.open))]; a.freeShare(other) > a.freeShare(to) {
			to = other
		}
	} else if len(links) > 0 && a.below(4) > 0 {
		// Most nodes have none of a task's partners, and trying them is mostly wasted.
		to = l.nodes[a.heavier(links)]
	}
	if to == from {
		return slot, was
	}
	l.move(task, to)
	for i := 1; i < size && len(l.links[task]) > 0; i++ {
		task = a.heavier(l.links[task])
		l.move(task, to)
	}
	if b := &l.bins[to]; a.below(2) == 0 {
		for ; size > 0 && len(b.tasks) > 1; size-- {
			l.move(b.tasks[a.below(len(b.tasks)-1)], from)
			if b.excess == 0 {
				break
			}
		}
	}
	return slot, was
}

func (a *annealer) freeShare(node int) float64 {
	b := &a.l.bins[node]
	return b.idle - b.load.dot(b.per)
}

// heavier draws two partners, and returns the one with more traffic.
func (a *annealer) heavier(links []link) int {
	x, y := links[a.below(len(links))], links[a.below(len(links))]
	if y.share > x.share {
		return y.task
	}
	return x.task
}

// replace moves all of an open node's tasks to an idle one, whose size may suit them better.
func (a *annealer) replace(slot int) {
	l := a.l
	from, to := l.open[slot], a.below(len(l.bins))
	b := &l.bins[from]
	if len(b.tasks) == 0 || b.limit == l.bins[to].limit || slices.Contains(l.open, to) {
		return
	}
	for l.open[slot] = to; len(b.tasks) > 0; {
		l.move(b.tasks[0], to)
	}
}
