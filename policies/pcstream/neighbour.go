package pcstream

import (
	"math"
	"slices"

	"github.com/phost-project/phost/sdk"
)

const (
	// Work is counted in links looked at. These are what else takes time, in that unit.
	drawWork, guessWork, moveWork = 10, 10, 30

	// With more nodes than this, a move hardly shifts their mean score.
	fewNodes = 8

	// sameZ is a difference that rounding can make.
	sameZ = 1e-11
)

// chances has the Metropolis rule's, for each sixteenth of the temperature lost.
var chances = func() (all [160]float64) {
	for i := range all {
		all[i] = sdk.Exp(-(float64(i) + 0.5) / 16)
	}
	return all
}()

// accepts applies the rule to a gain, in temperatures, with luck from 0 to 1.
func accepts(gain, luck float64) bool {
	return gain >= 0 || gain > -9.9 && luck < chances[int(-16*gain)]
}

// tries proposes neighbours, at least one, until it has made most or the work ends. It returns
// how many, and after how many of them the tasks fitted.
func (a *annealer) tries(coldness float64, size, most, end int) (n, fitted int) {
	l := a.l
	for ; n == 0 || n < most && a.spent < end; n++ {
		if a.spent += drawWork; l.over == 0 {
			fitted++
		}
		// One draw serves several small choices.
		bits := a.next()
		task, slot := a.below(len(l.nodes)), int(bits>>16)*len(l.open)>>16
		links, from, to := l.links[task], l.nodes[task], l.open[slot]
		if task == 0 && bits&1 == 0 && len(l.open) < len(l.bins) {
			if a.replace(slot); !a.judge(coldness, a.uniform()) {
				l.open[slot] = to
			}
			continue
		}
		if batch := 1 + int(bits>>4&0xfff)*size>>12; batch > 1 {
			a.moveBatch(task, to, batch)
			a.judge(coldness, a.uniform())
			continue
		}
		if len(links) > 0 && bits&12 != 0 {
			// Most nodes have none of a task's partners, and trying them is mostly wasted.
			to = l.nodes[a.heavier(links)]
		}
		if to != from {
			a.tryPair(task, to, bits&2 == 0, coldness)
		}
	}
	return n, fitted
}

// tryPair moves one task, and perhaps another back in exchange. Most such tries fail, so where
// an estimate is close it is asked first.
func (a *annealer) tryPair(task, to int, exchange bool, coldness float64) {
	l, luck := a.l, a.uniform()
	from, other := l.nodes[task], -1
	if tasks := l.bins[to].tasks; exchange && len(tasks) > 0 {
		other = tasks[a.below(len(tasks))]
	}
	if len(l.open) > fewNodes {
		a.spent += guessWork + len(l.links[task])
		local, shift := l.pull(l.nodes, task, to), l.needs[task]
		if other >= 0 {
			// Of two tasks worth exchanging, one gains by itself, and its turn will come.
			if !accepts(l.beta*local*coldness, luck) {
				return
			}
			a.spent += len(l.links[other])
			local, shift = local+l.pull(l.nodes, other, from), shift.minus(l.needs[other])
		}
		if !accepts(l.estimate(from, to, shift, local, a.price)*coldness, luck) {
			return
		}
	}
	if l.move(task, to); other >= 0 {
		l.move(other, from)
	}
	a.judge(coldness, luck)
}

// moveBatch takes a task and a chain of its busiest partners to the less used of two nodes. Half
// the time, others come back to make room.
func (a *annealer) moveBatch(task, to, size int) {
	l := a.l
	from := l.nodes[task]
	if other := l.open[a.below(len(l.open))]; l.bins[other].load.dot(l.bins[other].per) < l.bins[to].load.dot(l.bins[to].per) {
		to = other
	}
	if to == from {
		return
	}
	l.move(task, to)
	for i := 1; i < size && len(l.links[task]) > 0; i++ {
		task = a.heavier(l.links[task])
		l.move(task, to)
	}
	if b := &l.bins[to]; a.below(2) == 0 {
		for ; size > 0 && b.excess > 0 && len(b.tasks) > 1; size-- {
			l.move(b.tasks[a.below(len(b.tasks)-1)], from)
		}
	}
}

// judge keeps or undoes the moves just made, and says which.
func (a *annealer) judge(coldness, luck float64) bool {
	l := a.l
	if len(l.trail) == 0 {
		return false
	}
	a.spent += len(l.open) + l.linksMoved + moveWork*len(l.trail)
	l.linksMoved = 0
	z := l.z()
	if !accepts((z-a.z-float64(a.price*(l.excess-l.excessKept)))*coldness, luck) {
		l.undo()
		return false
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
	a.z, a.change = z, a.change+math.Abs(z-a.z)
	return true
}

// heavier draws two partners, and returns the one with more traffic.
func (d *dice) heavier(links []link) int {
	x, y := links[d.below(len(links))], links[d.below(len(links))]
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
