package pcstream

import (
	"cmp"
	"math"
	"slices"

	"github.com/phost-project/phost/sdk"
)

// A packer fits tasks under limits, whatever their traffic. That is bin packing in two
// dimensions, so with bounded work it can miss a fit that exists.
type packer struct {
	*problem
	*dice
	weight amount // makes the mean task's need of each resource 1
	bySize []int  // the tasks, largest first
	spent  int    // work, in the units of the effort setting
}

func newPacker(p *problem, d *dice) *packer {
	k := &packer{problem: p, dice: d, weight: sum(p.needs).inverse().times(float64(len(p.needs))), bySize: upTo(len(p.needs))}
	slices.SortFunc(k.bySize, func(a, b int) int {
		if x, y := p.needs[a].dot(k.weight), p.needs[b].dot(k.weight); x != y {
			return cmp.Compare(y, x)
		}
		return a - b
	})
	return k
}

// roomiest orders the nodes so that the first few hold as much of the tasks as few can. It
// also returns a number of nodes below which they cannot hold all, which may exceed those there are.
func (k *packer) roomiest(limits []amount) (order []int, fewest int) {
	total := sum(k.needs)
	order, left := upTo(len(limits)), total
	for i := range order {
		best, most := i, -1.0
		for j, node := range order[i:] {
			// What is still wanted counts first, and then size alone.
			room := limits[node]
			useful, size := left.minus(left.above(room)), total.minus(total.above(room))
			if worth := useful.plus(size.times(1.0 / 1024)).dot(k.weight); worth > most {
				best, most = i+j, worth
			}
		}
		order[i], order[best] = order[best], order[i]
		left = left.above(limits[order[i]])
	}
	cpu, memory := make([]float64, len(limits)), make([]float64, len(limits))
	for node, limit := range limits {
		cpu[node], memory[node] = limit.cpu, limit.memory
	}
	return order, max(1, covering(cpu, total.cpu), covering(memory, total.memory))
}

func covering(sizes []float64, need float64) (n int) {
	slices.Sort(sizes)
	for ; need > 0 && n <= len(sizes); n++ {
		if n < len(sizes) {
			need -= sizes[len(sizes)-1-n]
		}
	}
	return n
}

// fit completes an assignment within the limits, on no more nodes than are open. If it
// cannot, it returns the nearest that it came.
func (k *packer) fit(nodes []int, limits []amount, open []int, work int) (_ []int, ok bool) {
	nodes = k.firstFit(nodes, limits, open)
	if len(nodes) > fewTasks {
		return nodes, k.repair(nodes, limits, open, work)
	}
	end := k.spent + work
	if k.repair(nodes, limits, open, work/32) {
		return nodes, true
	}
	if found, certain := k.enumerate(limits, len(open), work/2); found != nil {
		return found, true
	} else if certain {
		return nodes, false
	}
	return nodes, k.repair(nodes, limits, open, end-k.spent)
}

// firstFit gives each task that is on no open node the first with room, or else the one
// that lacks least.
func (k *packer) firstFit(nodes []int, limits []amount, open []int) []int {
	nodes = slices.Clone(nodes)
	loads, isOpen := k.loads(nodes), make([]bool, len(limits))
	for _, node := range open {
		isOpen[node] = true
	}
	for _, task := range k.bySize {
		if nodes[task] != sdk.NoNode && isOpen[nodes[task]] {
			continue
		}
		best, least, needs := open[0], math.Inf(1), k.needs[task]
		for _, node := range open {
			k.spent++
			lack := loads[node].plus(needs).above(limits[node]).minus(loads[node].above(limits[node])).dot(k.weight)
			if lack < least {
				best, least = node, lack
			}
			if lack == 0 {
				break
			}
		}
		nodes[task], loads[best] = best, loads[best].plus(needs)
	}
	return nodes
}

// repair moves and exchanges tasks until no node is over its limit. A node that stays over
// grows dearer, until passing its excess to another is a gain.
func (k *packer) repair(best []int, limits []amount, open []int, work int) bool {
	nodes, least := slices.Clone(best), math.Inf(1)
	prices := slices.Repeat([]amount{k.weight}, len(limits))
	loads, costs := k.loads(nodes), make([]float64, len(limits))
	var over, candidates []int
	partners := min(len(nodes), 200)
	for end := k.spent + work; ; k.spent += 3*(partners+len(open)+8) + len(nodes)/2 {
		over, candidates = over[:0], candidates[:0]
		excess := 0.0
		for _, node := range open {
			above := loads[node].above(limits[node])
			if costs[node] = above.dot(prices[node]); above != (amount{}) {
				over, excess = append(over, node), excess+above.dot(k.weight)
			}
		}
		if excess < least {
			least = excess
			copy(best, nodes)
		}
		if len(over) == 0 || k.spent >= end {
			return len(over) == 0
		}
		from := over[k.below(len(over))]
		for task, node := range nodes {
			if node == from {
				candidates = append(candidates, task)
			}
		}
		if len(candidates) == 0 {
			loads[from] = amount{} // what rounding left
			continue
		}
		task := candidates[k.below(len(candidates))]
		needs, to, partner, gain := k.needs[task], from, -1, 0.0
		// The first tries move the task alone.
		first := k.below(len(nodes) - partners + 1)
		for i := -len(open); i < partners; i++ {
			node, shift, other := 0, needs, -1
			if i < 0 {
				node = open[len(open)+i]
			} else {
				other = first + i
				node, shift = nodes[other], needs.minus(k.needs[other])
			}
			g := costs[from] + costs[node] - loads[from].minus(shift).above(limits[from]).dot(prices[from]) - loads[node].plus(shift).above(limits[node]).dot(prices[node])
			if g > gain && node != from && shift != (amount{}) {
				to, partner, gain = node, other, g
			}
		}
		if to == from {
			prices[from] = k.dearer(prices[from], loads[from].above(limits[from]))
			// Now and then a blind move, since prices alone can go round in circles.
			if k.below(16) > 0 || len(nodes) > 8*fewTasks {
				continue
			}
			to = open[k.below(len(open))]
		}
		if partner >= 0 {
			nodes[partner], needs = from, needs.minus(k.needs[partner])
		}
		nodes[task], loads[from] = to, loads[from].minus(needs)
		loads[to] = loads[to].plus(needs)
	}
}

func (k *packer) dearer(price, above amount) amount {
	if above.cpu > 0 {
		price.cpu += k.weight.cpu
	}
	if above.memory > 0 {
		price.memory += k.weight.memory
	}
	return price
}
