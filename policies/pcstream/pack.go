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
	found, certain := k.enumerate(limits, len(open), work/2)
	switch {
	case found != nil:
		return found, true
	case certain:
		work /= 32 // only to learn how near it comes
	}
	return nodes, k.repair(nodes, limits, open, work/2)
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
			k.spent += 2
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
	for end := k.spent + work; ; k.spent += 6 * (len(nodes) + len(open) + 8) {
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
		task := candidates[k.below(len(candidates))]
		needs, to, partner, gain := k.needs[task], from, -1, 0.0
		// The first tries move the task alone.
		for i := -len(open); i < len(nodes); i++ {
			node, shift := 0, needs
			if i < 0 {
				node = open[len(open)+i]
			} else {
				node, shift = nodes[i], needs.minus(k.needs[i])
			}
			g := costs[from] + costs[node] - loads[from].minus(shift).above(limits[from]).dot(prices[from]) - loads[node].plus(shift).above(limits[node]).dot(prices[node])
			if g > gain && node != from && shift != (amount{}) {
				to, partner, gain = node, i, g
			}
		}
		if to == from {
			prices[from] = k.dearer(prices[from], loads[from].above(limits[from]))
			// Now and then a blind move, since prices alone can go round in circles.
			if k.below(16) > 0 || len(nodes) > 16*fewTasks {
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

// fewTasks is the most for which trying every packing is worth starting.
const fewTasks = 24

// enumerate looks for a packing on at most so many nodes. Certain says that it had the work to finish.
func (k *packer) enumerate(limits []amount, most, work int) (found []int, certain bool) {
	nodes, room, counts := make([]int, len(k.needs)), slices.Clone(limits), make([]int, len(limits))
	// From each task on: what all need, and the least that one does.
	rest, least := make([]amount, len(nodes)+1), make([]amount, len(nodes)+1)
	least[len(nodes)] = amount{math.Inf(1), math.Inf(1)}
	for i, task := range slices.Backward(k.bySize) {
		needs := k.needs[task]
		rest[i], least[i] = rest[i+1].plus(needs), amount{min(least[i+1].cpu, needs.cpu), min(least[i+1].memory, needs.memory)}
	}
	end := k.spent + work
	var place func(i, active int) bool
	place = func(i, active int) bool {
		if i == len(nodes) {
			return true
		}
		var usable amount
		for node, r := range room {
			if least[i].within(r) && (counts[node] > 0 || active < most) {
				usable = usable.plus(r)
			}
		}
		if k.spent += 4 * (len(room) + 2); k.spent > end || !rest[i].within(usable) {
			return false
		}
		task := k.bySize[i]
		for node, r := range room {
			opens := 1 - min(counts[node], 1)
			if !k.needs[task].within(r) || active+opens > most {
				continue
			}
			if twin := slices.Index(room, r); twin < node && (counts[twin] == 0) == (opens == 1) {
				continue
			}
			nodes[task], room[node] = node, r.minus(k.needs[task])
			counts[node]++
			if place(i+1, active+opens) {
				return true
			}
			room[node] = r
			counts[node]--
		}
		return false
	}
	if place(0, 0) {
		return nodes, true
	}
	return nil, k.spent <= end
}
