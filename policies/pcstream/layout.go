package pcstream

import (
	"math"
	"slices"
)

// A layout is an assignment that keeps its own score. Moving a task takes a pass over its
// links, and scoring a pass over the open nodes.
type layout struct {
	*problem
	beta   float64
	weight amount // of what is over a limit

	nodes []int // per task
	seats []int // per task: its index in its node's tasks
	bins  []bin // per node
	open  []int // the nodes that may have tasks

	local, freeSum, excess float64
	active, over           int // nodes with tasks, and over their limits

	trail                 []step // the moves since the last keep
	localKept, excessKept float64
	linksMoved            int
}

type bin struct {
	tasks       []int
	load, limit amount
	per         amount  // what a unit of load takes from free
	idle, free  float64 // the resource score of Eq. 7, without tasks and with them
	excess      float64
}

type step struct{ task, from int }

func (p *Policy) newLayout(f frame, nodes, open []int) *layout {
	l := &layout{
		problem: f.problem, beta: p.Beta, weight: f.weight,
		nodes: slices.Clone(nodes), seats: make([]int, len(nodes)), bins: make([]bin, len(f.limits)), open: slices.Clone(open),
	}
	for node, capacity := range l.capacity {
		per := amount{(1 - p.Alpha) / capacity.cpu, p.Alpha / capacity.memory}
		l.bins[node] = bin{limit: f.limits[node], per: per, idle: 1 - l.base[node].dot(per)}
	}
	for task, node := range nodes {
		l.seat(task, node)
	}
	l.local = 1 - l.remote(nodes)
	l.keep()
	return l
}

// z is the objective of Eq. 13, from 0 to 1.
func (l *layout) z() float64 {
	if l.beta == 1 {
		return l.local
	}
	mean, balance := l.freeSum/float64(l.active), 0.0
	if mean < leastMean {
		mean = leastMean
	}
	bins := l.bins
	for _, node := range l.open {
		if b := &bins[node]; len(b.tasks) > 0 {
			balance += balanceScore(b.free, mean)
		}
	}
	return float64(l.beta*l.local) + (1-l.beta)*balance/float64(l.active)
}

// estimate is what shifting a load between nodes would gain, if their mean score stayed.
func (l *layout) estimate(from, to int, shift amount, local, price float64) float64 {
	a, b, mean := &l.bins[from], &l.bins[to], l.freeSum/float64(l.active)
	gain := float64(l.beta*local) - float64(price*(a.load.minus(shift).above(a.limit).plus(b.load.plus(shift).above(b.limit)).dot(l.weight)-a.excess-b.excess))
	if mean < leastMean || len(a.tasks) < 2 || len(b.tasks) == 0 {
		return math.Inf(1) // no telling
	}
	balance := balanceScore(a.free+shift.dot(a.per), mean) + balanceScore(b.free-shift.dot(b.per), mean) - balanceScore(a.free, mean) - balanceScore(b.free, mean)
	return gain + (1-l.beta)*balance/float64(l.active)
}

// leastMean keeps nodes that are all full from dividing by zero.
const leastMean = 1e-9

// balanceScore is Eq. 8 and 10.
func balanceScore(free, mean float64) float64 { return mean / (mean + math.Abs(free-mean)) }

func (l *layout) move(task, to int) {
	from := l.nodes[task]
	if from == to {
		return
	}
	l.local += l.pull(l.nodes, task, to)
	l.linksMoved += len(l.links[task])
	l.trail = append(l.trail, step{task, from})
	l.unseat(task)
	l.seat(task, to)
}

func (l *layout) keep() { l.trail, l.localKept, l.excessKept = l.trail[:0], l.local, l.excess }

func (l *layout) undo() {
	for i := len(l.trail) - 1; i >= 0; i-- {
		l.unseat(l.trail[i].task)
		l.seat(l.trail[i].task, l.trail[i].from)
	}
	l.trail, l.local = l.trail[:0], l.localKept
}

func (l *layout) seat(task, node int) {
	b := &l.bins[node]
	if len(b.tasks) == 0 {
		l.active++
	}
	l.nodes[task], l.seats[task], b.tasks = node, len(b.tasks), append(b.tasks, task)
	l.setLoad(b, b.load.plus(l.needs[task]))
}

func (l *layout) unseat(task int) {
	b := &l.bins[l.nodes[task]]
	last := b.tasks[len(b.tasks)-1]
	b.tasks[l.seats[task]], l.seats[last] = last, l.seats[task]
	if b.tasks = b.tasks[:len(b.tasks)-1]; len(b.tasks) == 0 {
		l.active--
	}
	l.setLoad(b, b.load.minus(l.needs[task]))
}

func (l *layout) setLoad(b *bin, load amount) {
	free := b.idle - load.dot(b.per)
	if len(b.tasks) == 0 {
		load, free = amount{}, 0
	}
	excess := load.above(b.limit).dot(l.weight)
	if b.excess > 0 {
		l.over--
	}
	if excess > 0 {
		l.over++
	}
	l.freeSum += free - b.free
	l.excess += excess - b.excess
	b.load, b.free, b.excess = load, free, excess
}
