package pcstream

import (
	"slices"

	"github.com/phost-project/phost/sdk"
)

// fewTasks is the most for which trying every packing is worth starting.
const fewTasks = 40

// An enumeration fills one node after another, each with the largest task that is left and any
// set of the others. The tighter the fit, the sooner it sees that a set wastes too much.
type enumeration struct {
	*packer
	limits []amount
	end    int // of the work
	nodes  []int
	taken  []bool // per node
}

// enumerate looks for a packing on at most so many nodes. Certain says that it had the work to finish.
func (k *packer) enumerate(limits []amount, most, work int) (found []int, certain bool) {
	e := enumeration{k, limits, k.spent + work, slices.Repeat([]int{sdk.NoNode}, len(k.needs)), make([]bool, len(limits))}
	if e.start(most) {
		return e.nodes, true
	}
	return nil, k.spent <= e.end
}

// start opens one of at most so many more nodes.
func (e *enumeration) start(most int) bool {
	var left []int
	var need amount
	for _, task := range e.bySize {
		if e.nodes[task] == sdk.NoNode {
			left, need = append(left, task), need.plus(e.needs[task])
		}
	}
	if len(left) == 0 || most == 0 {
		return len(left) == 0
	}
	var tried []amount
	for node, limit := range e.limits {
		if e.spent += len(left); e.taken[node] || !e.needs[left[0]].within(limit) || slices.Contains(tried, limit) {
			continue
		}
		tried, e.taken[node], e.nodes[left[0]] = append(tried, limit), true, node
		first := e.needs[left[0]]
		rest := need.minus(first)
		if e.fill(node, left[1:], limit.minus(first), rest, rest.above(e.mostRoom(most-1)), most) {
			return true
		}
		e.taken[node], e.nodes[left[0]] = false, sdk.NoNode
	}
	return false
}

// mostRoom bounds what so many of the nodes not yet taken can hold.
func (e *enumeration) mostRoom(n int) amount {
	var all, largest amount
	if n == 0 {
		return all
	}
	for node, limit := range e.limits {
		if !e.taken[node] {
			all, largest = all.plus(limit), largest.atLeast(limit)
		}
	}
	e.spent += 3 * len(e.limits)
	bound := largest.times(float64(n))
	return amount{min(all.cpu, bound.cpu), min(all.memory, bound.memory)}
}

// fill adds some of the candidates, which need offer in all, to a node. It must take what is
// owed, or else the other nodes cannot hold the rest.
func (e *enumeration) fill(node int, candidates []int, room, offer, owed amount, most int) bool {
	for i, task := range candidates {
		if e.spent++; e.spent > e.end || !owed.within(room) || !owed.within(offer.times(rounding)) {
			return false
		}
		needs := e.needs[task]
		if offer = offer.above(needs); !needs.within(room) {
			continue
		}
		e.spent += 3
		e.nodes[task] = node
		if e.fill(node, candidates[i+1:], room.minus(needs), offer, owed.above(needs.times(rounding)), most) {
			return true
		}
		e.nodes[task] = sdk.NoNode
	}
	if owed != (amount{}) {
		return false
	}
	// A set to which another task could be added is no better than the one that has it.
	e.spent += len(e.nodes)
	for task, at := range e.nodes {
		if at == sdk.NoNode && e.needs[task].within(room) {
			return false
		}
	}
	return e.start(most - 1)
}
