package pcstream

import (
	"cmp"
	"slices"

	"github.com/phost-project/phost/sdk"
)

// A mover changes an assignment one task at a time: the paper's task migration.
type mover struct {
	*problem
	alpha   float64
	nodes   []int
	loads   []amount
	counts  []int
	limits  []amount // at the threshold
	targets []int    // the nodes, in the order in which to try them
	work    int      // that is left for relieving nodes; the rest can wait for the next decision
}

func (p *Policy) newMover(problem *problem, nodes []int) *mover {
	m := &mover{problem, p.Alpha, slices.Clone(nodes), problem.loads(nodes), problem.counts(nodes), problem.limits(p.Overload), upTo(len(problem.capacity)), p.Effort / 4}
	slices.SortFunc(m.targets, m.before)
	return m
}

func (m *mover) put(task, to int) {
	if from := m.nodes[task]; from != sdk.NoNode {
		m.add(from, m.needs[task].times(-1), -1)
	}
	m.nodes[task] = to
	m.add(to, m.needs[task], 1)
}

// before ranks the nodes as targets: active before idle, then the least used, then the largest.
func (m *mover) before(a, b int) int {
	used := func(node int) float64 {
		return m.loads[node].plus(m.base[node]).dot(amount{(1 - m.alpha) / m.capacity[node].cpu, m.alpha / m.capacity[node].memory})
	}
	return cmp.Or(min(m.counts[b], 1)-min(m.counts[a], 1), cmp.Compare(used(a), used(b)), cmp.Compare(m.capacity[b].cpu, m.capacity[a].cpu), a-b)
}

func (m *mover) add(node int, needs amount, count int) {
	i := slices.Index(m.targets, node)
	m.targets = slices.Delete(m.targets, i, i+1)
	m.loads[node], m.counts[node] = m.loads[node].plus(needs), m.counts[node]+count
	i, _ = slices.BinarySearchFunc(m.targets, node, m.before)
	m.targets = slices.Insert(m.targets, i, node)
	m.work -= 100 + len(m.targets)
}

func (m *mover) firstWithRoom(task int, limits []amount) int {
	for _, node := range m.targets {
		m.work--
		if node != m.nodes[task] && m.loads[node].plus(m.needs[task]).within(limits[node]) {
			return node
		}
	}
	return sdk.NoNode
}

// house gives a node to each task that has none and fits on one, largest first. It goes over
// the threshold only where it must.
func (m *mover) house(bySize []int) {
	full := m.problem.limits(1)
	for _, task := range bySize {
		if m.nodes[task] != sdk.NoNode {
			continue
		}
		to := m.firstWithRoom(task, m.limits)
		if to == sdk.NoNode {
			to = m.firstWithRoom(task, full)
		}
		if to != sdk.NoNode {
			m.put(task, to)
		}
	}
}

// overloaded returns the nodes that are fuller than their levels, fullest first.
func (m *mover) overloaded(level func(node int) float64) []int {
	nodes := slices.DeleteFunc(upTo(len(m.loads)), func(node int) bool {
		return m.counts[node] == 0 || m.fullness(node, m.loads[node]) <= level(node)*rounding
	})
	slices.SortStableFunc(nodes, func(a, b int) int { return cmp.Compare(m.fullness(b, m.loads[b]), m.fullness(a, m.loads[a])) })
	return nodes
}

// relieve takes tasks off a node until it is under the threshold, as far as others have room.
// It returns how many, which is no more than most.
func (m *mover) relieve(from, most int) int {
	if m.work <= 0 {
		return 0
	}
	m.work -= len(m.nodes)
	var tasks, moved []int
	for task, node := range m.nodes {
		if node == from {
			tasks = append(tasks, task)
		}
	}
	for m.work > 0 && m.counts[from] > 0 && !m.loads[from].within(m.limits[from]) {
		task, to := m.bestMove(from, tasks)
		if to == sdk.NoNode {
			break
		}
		m.put(task, to)
		moved = append(moved, task)
	}
	// A later, larger task may have made an earlier one's move needless.
	var needed []int
	for _, task := range slices.Backward(moved) {
		if m.loads[from].plus(m.needs[task]).within(m.limits[from]) {
			m.put(task, from)
		} else {
			needed = append(needed, task)
		}
	}
	for _, task := range needed[:max(len(needed)-most, 0)] {
		m.put(task, from)
	}
	return min(len(needed), most)
}

// bestMove ranks the tasks by Eq. 2, among those that can go to an active node if any can.
func (m *mover) bestMove(from int, tasks []int) (best, to int) {
	over := m.loads[from].above(m.limits[from])
	to = sdk.NoNode
	most := 0.0
	for _, task := range tasks {
		if m.nodes[task] != from || m.needs[task].dot(over) == 0 {
			continue
		}
		node := m.firstWithRoom(task, m.limits)
		if node == sdk.NoNode {
			continue
		}
		m.work -= 10 + len(m.links[task])
		delta := m.pull(m.nodes, task, node)
		if to == sdk.NoNode || cmp.Or(min(m.counts[node], 1)-min(m.counts[to], 1), cmp.Compare(delta, most), cmp.Compare(m.needs[task].dot(over), m.needs[best].dot(over))) > 0 {
			best, to, most = task, node, delta
		}
	}
	return best, to
}
