package pcstreamplus

import (
	"math"
	"slices"

	"github.com/phost-project/phost/sdk"
)

// An annealer refines one level. A node may go over its limit at a price, which rises while it is
// over and falls while it is not. So full nodes can still trade tasks, one move at a time.
type annealer struct {
	*search
	g      graph
	work   int // of a pass over it
	at     []int32
	bins   []bin
	prices []float64 // per node, of a unit of excess; they pass from level to level
	pull   tally
	spare  int32 // a node with much room
	// inner says that a vertex has all its neighbours with it, and so little reason to move.
	inner []bool
	// These serve exchanges: the weight of each vertex's links to each node, and of one's to each other.
	pulls, between []float32

	now         score
	over, moved int32   // nodes over their limits, and tasks away from home
	surcharge   float64 // on each move, while moves are scarce
	unit        float64 // of temperature
	meanSize    float64

	// The best assignment so far differs from the present one only in the vertices that strayed.
	kept      []int32
	keptScore score
	strayed   []int32
}

type bin struct {
	load, limit  amount
	excess, wait float64
}

func (s *search) newAnnealer(g graph, at []int32, prices []float64) *annealer {
	a := &annealer{search: s, g: g, work: g.work(), at: at, bins: make([]bin, len(s.limits)), prices: prices, pull: newTally(len(s.limits)), kept: slices.Clone(at), inner: make([]bool, len(g))}
	for node, load := range s.loads(g, at) {
		a.bins[node].limit = s.limits[node]
		a.setLoad(int32(node), load)
	}
	for v, node := range at {
		if g[v].home != sdk.NoNode && g[v].home != node {
			a.moved += g[v].tasks
		}
	}
	total := g.total()
	a.now = s.problem.score(g, at)
	a.keptScore, a.unit, a.meanSize = a.now, a.stake(), max(total.cpu+total.memory, 1)/float64(len(g))
	s.spent += a.work
	return a
}

// stake is about what moving a vertex at the edge of its node changes the cost by. It goes by the
// links that are cut, which may be far lighter than the rest.
func (a *annealer) stake() float64 {
	sum, n := 0.0, 0
	for v, node := range a.at {
		squares := 0.0
		for _, l := range a.g[v].links {
			if a.at[l.to] != node {
				squares += float64(float64(l.weight) * float64(l.weight))
			}
		}
		if squares > 0 {
			sum, n = sum+math.Sqrt(squares), n+1
		}
	}
	if n == 0 {
		return max(a.now.cost, 1e-6) / float64(len(a.g))
	}
	return sum / float64(n)
}

// cool sweeps at falling temperatures, and then cold. Firmness is the least price of a mean vertex of
// excess, in units of temperature: at much less, all of a dense core would crowd onto one node.
func (a *annealer) cool(heat, firmness float64, sweeps int) {
	floor := firmness * a.unit / a.meanSize
	for node, price := range a.prices {
		a.prices[node] = max(price, floor)
	}
	// The fewer the sweeps, the faster prices must find their level.
	rise := 1 + min(6/float64(sweeps), 1)
	for i := range sweeps {
		left := 1 - float64(i+1)/float64(sweeps)
		temperature := a.unit * (a.MinTemperature + float64((heat-a.MinTemperature)*left))
		if a.sweep(temperature); (sweeps-i)%4 == 1 {
			a.exchange(temperature / 2)
		}
		a.reprice(rise, 1/math.Sqrt(rise), floor)
	}
}

func (a *annealer) reprice(rise, fall, floor float64) {
	for node := range a.bins {
		if a.bins[node].excess > 0 {
			a.prices[node] *= rise
		} else {
			a.prices[node] = max(a.prices[node]*fall, floor)
		}
	}
	if a.surcharge *= fall; a.moved >= a.mostMoves {
		a.surcharge = float64(a.surcharge*2) + a.unit/16
	}
}

// squeeze raises prices until every node is within its limit or it gives up, and returns the best
// assignment of the level.
func (a *annealer) squeeze() []int32 {
	for i := 0; i < 60 && a.over > 0 && a.spent < 2*a.effort; i++ {
		if a.sweep(a.unit * a.MinTemperature); i%4 == 3 {
			a.exchange(0)
		}
		a.reprice(1.5, 1, 0)
	}
	return a.kept
}

// tidy takes the moves that are plain gains, such as sending home a task that left for nothing.
func (a *annealer) tidy() []int32 {
	a.prices = slices.Repeat([]float64{1e9 * a.unit}, len(a.bins))
	for range 2 {
		a.sweep(0)
		a.exchange(0)
	}
	return a.kept
}

// sweep offers each vertex its neighbours' nodes, its home, and one or two more.
func (a *annealer) sweep(temperature float64) {
	turn := int(a.below(8))
	a.spent += len(a.g)
	for v, from := range a.at {
		if a.inner[v] && (v%8 != turn || a.bins[from].excess == 0) {
			continue
		}
		x := &a.g[v]
		a.pull.add(x.links, a.at)
		a.inner[v] = len(a.pull.keys) == 1 && a.pull.keys[0] == from && len(a.g) > 8*len(a.bins) && x.home == sdk.NoNode
		a.spent += visitWork + len(x.links) + 2*len(a.pull.keys)
		if other := a.below(len(a.bins)); a.pull.sums[other] == 0 {
			if a.pull.keys = append(a.pull.keys, other); a.room(other) > a.room(a.spare) {
				a.spare = other
			}
		}
		if a.bins[from].excess > 0 {
			a.pull.keys = append(a.pull.keys, a.spare)
		}
		if x.home != sdk.NoNode && x.home != from {
			a.pull.keys = append(a.pull.keys, x.home)
		}
		if to := a.choose(x, from, temperature); to != from {
			a.move(int32(v), to)
		}
		a.pull.clear()
	}
}

func (a *annealer) room(node int32) float64 {
	b := &a.bins[node]
	return min(b.limit.cpu-b.load.cpu, b.limit.memory-b.load.memory)
}

// choose draws a node for a vertex from those in the tally, the better the likelier.
func (a *annealer) choose(x *vertex, from int32, temperature float64) (best int32) {
	toll := x.toll + float64(a.surcharge*float64(x.tasks))
	leaving := -float64(a.pull.sums[from])
	if a.bins[from].excess > 0 || a.queues != nil {
		leaving -= a.burden(from, a.bins[from].load.minus(x.needs))
	}
	if x.home == from {
		if leaving -= toll; a.moved+x.tasks > a.mostMoves {
			return from
		}
	}
	best, most := from, float64(temperature*a.luck())
	for _, node := range a.pull.keys {
		gain := leaving + float64(a.pull.sums[node]) + float64(temperature*a.luck())
		if node == x.home {
			gain += toll
		}
		if gain > most && node != from {
			if gain -= a.burden(node, a.bins[node].load.plus(x.needs)); gain > most {
				best, most = node, gain
			}
		}
	}
	return best
}

// burden is how much more a node would cost with another load.
func (a *annealer) burden(node int32, load amount) float64 {
	b := &a.bins[node]
	more := float64(a.prices[node] * (load.above(b.limit) - b.excess))
	if a.queues != nil {
		more += a.queues[node].cost(load.cpu) - b.wait
	}
	return more
}

// move needs the vertex's links in the tally.
func (a *annealer) move(v, to int32) {
	x, from := &a.g[v], a.at[v]
	a.now.cost += float64(a.pull.sums[from]) - float64(a.pull.sums[to])
	leaves := x.leaves(from, to)
	a.now.cost, a.moved = a.now.cost+float64(x.toll*float64(leaves)), a.moved+leaves*x.tasks
	a.inner[v] = false
	for _, l := range x.links {
		a.inner[l.to] = false
	}
	a.setLoad(from, a.bins[from].load.minus(x.needs))
	a.setLoad(to, a.bins[to].load.plus(x.needs))
	if a.at[v], a.spent = to, a.spent+visitWork+len(x.links)/2; a.kept[v] == from {
		a.strayed = append(a.strayed, v)
	}
	if a.now.beats(a.keptScore) {
		for _, v := range a.strayed {
			a.kept[v] = a.at[v]
		}
		a.keptScore, a.strayed = a.now, a.strayed[:0]
	}
}

func (a *annealer) setLoad(node int32, load amount) {
	b := &a.bins[node]
	excess := load.above(b.limit)
	if b.excess > 0 {
		a.over--
	}
	if excess > 0 {
		a.over++
	}
	if a.now.excess += excess - b.excess; a.over == 0 {
		a.now.excess = 0 // whatever rounding left
	}
	if b.load, b.excess = load, excess; a.queues != nil {
		wait := a.queues[node].cost(load.cpu)
		a.now.cost, b.wait = a.now.cost+wait-b.wait, wait
	}
}
