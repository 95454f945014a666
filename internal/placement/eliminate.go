package placement

import (
	"math"
	"slices"
)

// An elimination is variable elimination, laid out once for a graph and an
// order. Each step takes one operator and, for every combination of its
// neighbours' devices, keeps its own best device and what that costs. Operators
// outside the order stay where they are.
type elimination struct {
	g       *Graph
	domains [][]int // per operator: the devices that it may take
	steps   []step
	stepOf  []int // per operator, or -1
	border  []int // the edges that have one end in the order
	work    int   // of one run: the entries of all the tables that it reads and fills
	terms   int   // of all its sums
	widest  int   // the most sums that a step has

	own      []float64 // per operator and device, with edges to fixed operators added
	bordered []float64 // room for own
	tables   []float64 // what the steps pass on
	best     []uint8   // beside tables: the position in the domain that gave it
	chosen   []int     // per operator: the position in its domain
	tape     *tape     // that stands in for all the steps, or nil

	// For the step at hand, per combination of devices. The step's own operator
	// varies fastest, then its scope in order.
	sums    []float64
	offsets []int32
}

// A step sums the edges and the earlier steps' tables of which its operator is the
// first to be eliminated.
type step struct {
	op      int
	edges   []int
	earlier []int
	scope   []int // the neighbours, all eliminated later; sorted
	table   int   // offset into tables and best
	states  int   // the table's length
}

func newElimination(g *Graph, domains [][]int, order []int) *elimination {
	el := &elimination{g: g, domains: domains, steps: make([]step, len(order))}
	el.stepOf = slices.Repeat([]int{-1}, g.Operators)
	for i, op := range order {
		el.stepOf[op], el.steps[i].op = i, op
	}
	for i, e := range g.Edges {
		if first := min(el.stepOf[e.From], el.stepOf[e.To]); first >= 0 {
			s := &el.steps[first]
			s.edges, s.scope = append(s.edges, i), insert(s.scope, e.From+e.To-s.op)
		} else if el.stepOf[e.From] != el.stepOf[e.To] {
			el.border = append(el.border, i)
		}
	}
	size := 0
	for i := range el.steps {
		s := &el.steps[i]
		next := len(el.steps)
		s.table, s.states = size, 1
		for _, op := range s.scope {
			s.states, next = s.states*len(domains[op]), min(next, el.stepOf[op])
		}
		sums := s.states * len(domains[s.op])
		size, el.widest = size+s.states, max(el.widest, sums)
		el.work += sums * (1 + len(s.earlier))
		el.terms += sums * (1 + len(s.earlier) + len(s.edges))
		if len(s.scope) == 0 {
			continue
		}
		heir := &el.steps[next]
		heir.earlier = append(heir.earlier, i)
		for _, op := range s.scope {
			if op != heir.op {
				heir.scope = insert(heir.scope, op)
			}
		}
	}
	return el
}

// run moves the ordered operators to their best devices, given the others'.
// Forbidden edges cost +Inf.
func (el *elimination) run(operators, edges []float64, devices []int) {
	if len(el.steps) == 0 {
		return
	}
	if el.tables == nil {
		last := el.steps[len(el.steps)-1]
		el.tables, el.best = make([]float64, last.table+last.states), make([]uint8, last.table+last.states)
		el.sums, el.offsets, el.chosen = make([]float64, el.widest), make([]int32, el.widest), make([]int, el.g.Operators)
	}
	if el.own = operators; len(el.border) > 0 {
		el.addBorder(edges, devices)
	}
	if el.tape != nil {
		el.tape.play(el.own, edges, el.best)
	} else {
		el.fillAll(edges)
	}
	el.choose(devices)
}

// addBorder charges operators for their edges to those that stay where they are.
func (el *elimination) addBorder(edges []float64, devices []int) {
	el.bordered = append(el.bordered[:0], el.own...)
	el.own = el.bordered
	n := el.g.Devices
	for _, i := range el.border {
		e := el.g.Edges[i]
		for d := range n {
			if el.stepOf[e.From] >= 0 {
				el.own[e.From*n+d] += edges[(i*n+d)*n+devices[e.To]]
			} else {
				el.own[e.To*n+d] += edges[(i*n+devices[e.From])*n+d]
			}
		}
	}
}

func (el *elimination) fillAll(edges []float64) {
	for i := range el.steps {
		el.fill(&el.steps[i], edges)
	}
}

// choose reads the best devices out of the tables, from the last step back.
func (el *elimination) choose(devices []int) {
	for i := len(el.steps) - 1; i >= 0; i-- {
		s := &el.steps[i]
		k := int(el.best[el.entry(s)])
		el.chosen[s.op], devices[s.op] = k, el.domains[s.op][k]
	}
}

// entry returns where a step's table has the devices that its scope has chosen.
func (el *elimination) entry(s *step) int {
	if len(s.scope) == 1 { // as in a tree
		return s.table + el.chosen[s.scope[0]]
	}
	state := 0
	for k := len(s.scope) - 1; k >= 0; k-- {
		state = state*len(el.domains[s.scope[k]]) + el.chosen[s.scope[k]]
	}
	return s.table + state
}

// fill computes one step's table. Ties go to the earlier device.
func (el *elimination) fill(s *step, edges []float64) {
	n, domain := el.g.Devices, el.domains[s.op]
	sums := el.sums[:len(domain)]
	for k, d := range domain {
		sums[k] = el.own[s.op*n+d]
	}
	// An edge involves one neighbour, so it is added as soon as that has its place
	// among the combinations, while they are still few.
	for _, op := range s.scope {
		block := len(sums)
		for range len(el.domains[op]) - 1 {
			sums = append(sums, sums[:block]...)
		}
		for _, i := range s.edges {
			if e := el.g.Edges[i]; e.From == op {
				addEdge(sums, edges[i*n*n:], domain, 1, el.domains[op], n)
			} else if e.To == op {
				addEdge(sums, edges[i*n*n:], domain, n, el.domains[op], 1)
			}
		}
	}
	for _, i := range s.earlier {
		earlier := &el.steps[i]
		table := el.tables[earlier.table:]
		for k, offset := range el.offsetsInto(earlier, s) {
			sums[k] += table[offset]
		}
	}
	for state := s.table; len(sums) > 0; state, sums = state+1, sums[len(domain):] {
		least, where := math.Inf(1), 0
		for k, sum := range sums[:len(domain)] {
			if sum < least {
				least, where = sum, k
			}
		}
		el.tables[state], el.best[state] = least, uint8(where)
	}
}

// addEdge adds an edge's costs to sums, in which one of its ends varies fastest
// and the other slowest. Strides say how each end's device indexes the costs.
func addEdge(sums, costs []float64, fastest []int, fastStride int, slowest []int, slowStride int) {
	block := len(sums) / len(slowest)
	for j, b := range slowest {
		part := sums[j*block:][:block]
		for k, a := range fastest {
			cost := costs[a*fastStride+b*slowStride]
			for i := k; i < len(part); i += len(fastest) {
				part[i] += cost
			}
		}
	}
}

// offsetsInto returns where each of a step's combinations lies in an earlier
// step's table.
func (el *elimination) offsetsInto(earlier, s *step) []int32 {
	offsets := el.offsets[:1]
	offsets[0] = 0
	vary := func(op int) {
		stride := 0
		if at, found := slices.BinarySearch(earlier.scope, op); found {
			stride = 1
			for _, faster := range earlier.scope[:at] {
				stride *= len(el.domains[faster])
			}
		}
		block := len(offsets)
		offsets = offsets[:block*len(el.domains[op])]
		for i := block; i < len(offsets); i++ {
			offsets[i] = offsets[i-block] + int32(stride)
		}
	}
	vary(s.op)
	for _, op := range s.scope {
		vary(op)
	}
	return offsets
}
