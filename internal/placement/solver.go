package placement

import (
	"cmp"
	"math"
	"slices"
)

const (
	// maxWork bounds an exact search, to fit a Wasm policy's default deadline.
	maxWork = 1 << 19
	// An approximate search improves the cheapest few of its starts, a few times each.
	triedStarts = 2
	maxRounds   = 3
)

// A Solver finds a Graph's cheapest placement, again and again, and after the
// first few times without allocating. It is not safe for concurrent use.
type Solver struct {
	g      *Graph
	el     *elimination
	exact  bool
	solves int
	starts []start // one favouring each device; in an exact search, any one

	forbidden        []int   // the cells
	touching         [][]int // per operator: its edges
	operators, edges []float64
	unknown          []*float64 // among those two
	ranked           []start
	trial            []int
}

// A start is a legal placement to improve on.
type start struct {
	devices []int
	cost    float64
}

// An Unplaceable error says that a Graph's rules leave no legal placement.
type Unplaceable struct {
	// Operator is left without a device, or is -1 if no single one is to blame.
	Operator int
	// Proven is false if the search ran out of steps on a wide graph.
	Proven bool
}

func (*Unplaceable) Error() string { return "no placement is allowed" }

// NewSolver prepares the search. Its error is an *Unplaceable.
func NewSolver(g *Graph) (*Solver, error) {
	f, ok := newFinder(g)
	if !ok {
		return nil, &Unplaceable{Operator: f.stuck, Proven: true}
	}
	domains := make([][]int, g.Operators)
	firsts := make([]int, g.Operators)
	for op, open := range f.open {
		firsts[op] = open.first()
		domains[op] = make([]int, 0, open.len())
		for ; open != 0; open = open.rest() {
			domains[op] = append(domains[op], open.first())
		}
	}
	s := &Solver{g: g, trial: make([]int, g.Operators)}
	for cell, forbidden := range g.Forbidden {
		if forbidden {
			s.forbidden = append(s.forbidden, cell)
		}
	}

	if order, complete := eliminationOrder(g, domains, maxWork); complete {
		s.el = newElimination(g, domains, order)
		// A forest takes time in proportion to its costs, however many they are.
		isForest := !slices.ContainsFunc(s.el.steps, func(s step) bool { return len(s.scope) > 1 })
		s.exact = isForest || s.el.work <= maxWork
	}
	if s.exact {
		s.starts = []start{{devices: firsts}}
		if len(s.forbidden) > 0 && !s.placeable() {
			return nil, &Unplaceable{Operator: -1, Proven: true}
		}
		return s, nil
	}

	for favourite := range g.Devices {
		if f.find(favourite, s.trial) {
			s.starts = append(s.starts, start{devices: slices.Clone(s.trial)})
		} else if f.steps < maxSteps {
			return nil, &Unplaceable{Operator: -1, Proven: true}
		}
	}
	if len(s.starts) == 0 {
		return nil, &Unplaceable{Operator: -1}
	}
	order, _ := eliminationOrder(g, domains, maxWork/(triedStarts*maxRounds)/(2*g.Operators))
	s.el = newElimination(g, domains, order)
	s.touching = make([][]int, g.Operators)
	for i, e := range g.Edges {
		s.touching[e.From] = append(s.touching[e.From], i)
		s.touching[e.To] = append(s.touching[e.To], i)
	}
	return s, nil
}

func (s *Solver) placeable() bool {
	s.Solve(nil, nil, s.trial)
	return s.g.Cost(s.trial, s.operators, s.edges) == 0
}

// Exact reports whether Solve always finds the cheapest placement. It does on
// every tree, and on any other graph that is narrow enough.
func (s *Solver) Exact() bool { return s.exact }

// Solve writes the cheapest legal placement into devices. Nil costs are all
// zero. One that is NaN or infinite counts as dearer than all the others
// together, so it is chosen only where it cannot be avoided.
func (s *Solver) Solve(operators, edges []float64, devices []int) {
	s.load(operators, edges)
	copy(devices, s.starts[0].devices)
	if s.exact {
		// A tape repays only a graph that is solved again and again.
		if s.solves++; s.solves == 3 && len(s.el.steps) > 0 && s.el.terms <= maxTapedTerms {
			s.el.record()
		}
		s.el.run(s.operators, s.edges, devices)
		return
	}
	// Too wide: hold some operators still and solve the rest exactly, then let
	// each operator move on its own, and repeat. No move is ever illegal or worse.
	s.ranked = append(s.ranked[:0], s.starts...)
	for i, start := range s.ranked {
		s.ranked[i].cost = s.g.Cost(start.devices, s.operators, s.edges)
	}
	slices.SortStableFunc(s.ranked, func(a, b start) int { return cmp.Compare(a.cost, b.cost) })
	least := math.Inf(1)
	for _, start := range s.ranked[:min(triedStarts, len(s.ranked))] {
		copy(s.trial, start.devices)
		for range maxRounds {
			s.el.run(s.operators, s.edges, s.trial)
			if !s.moveSingly(s.trial) {
				break
			}
		}
		if cost := s.g.Cost(s.trial, s.operators, s.edges); cost < least {
			least = cost
			copy(devices, s.trial)
		}
	}
}

// moveSingly puts each operator in turn on its best device, and reports whether
// any moved.
func (s *Solver) moveSingly(devices []int) (moved bool) {
	costAt := func(op, d int) float64 {
		devices[op] = d
		cost := s.operators[op*s.g.Devices+d]
		for _, e := range s.touching[op] {
			cost += s.edges[s.g.Cell(e, devices)]
		}
		return cost
	}
	for op, best := range devices {
		least := costAt(op, best)
		for _, d := range s.el.domains[op] {
			if cost := costAt(op, d); cost < least {
				least, best, moved = cost, d, true
			}
		}
		devices[op] = best
	}
	return moved
}

// load copies costs in. Unknown ones become dear but finite, and forbidden ones infinite.
func (s *Solver) load(operators, edges []float64) {
	s.operators, s.edges = copyOrZero(s.operators, operators, len(s.g.Allowed)), copyOrZero(s.edges, edges, len(s.g.Forbidden))
	if !finite(s.operators) || !finite(s.edges) {
		s.priceUnknowns()
	}
	for _, cell := range s.forbidden {
		s.edges[cell] = math.Inf(1)
	}
}

// finite takes four costs a turn, since turns are dear in Wasm.
func finite(costs []float64) bool {
	zero := 0.0 // or NaN
	for ; len(costs) >= 4; costs = costs[4:] {
		zero += 0*costs[0] + 0*costs[1] + 0*costs[2] + 0*costs[3]
	}
	for _, c := range costs {
		zero += 0 * c
	}
	return zero == 0
}

func (s *Solver) priceUnknowns() {
	s.unknown = s.unknown[:0]
	dear := 2*(s.survey(s.operators)+s.survey(s.edges)) + 1e-9
	for _, cost := range s.unknown {
		*cost = dear
	}
}

// survey notes the costs that are unknown, and sums the magnitudes of the rest.
func (s *Solver) survey(costs []float64) (sum float64) {
	for i, c := range costs {
		if c-c == 0 { // neither NaN nor infinite
			sum += math.Abs(c)
		} else {
			s.unknown = append(s.unknown, &costs[i])
		}
	}
	return sum
}

func copyOrZero(room, costs []float64, n int) []float64 {
	if costs == nil {
		return append(room[:0], make([]float64, n)...)
	}
	return append(room[:0], costs[:n]...)
}
