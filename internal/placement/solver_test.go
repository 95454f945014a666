package placement

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

type problem struct {
	*Graph
	operators, edges []float64
}

// randomProblem gives each operator up to fanIn inputs among the reach before
// it, and bans each device and transition with the given chance.
func randomProblem(r *rand.Rand, ops, devices, fanIn, reach int, ban float64) problem {
	p := problem{Graph: &Graph{Operators: ops, Devices: devices}}
	for op := range ops {
		for range devices {
			p.Allowed = append(p.Allowed, r.Float64() >= ban)
			p.operators = append(p.operators, r.Float64())
		}
		for range min(op, 1+r.IntN(fanIn)) {
			p.Edges = append(p.Edges, Edge{op - 1 - r.IntN(min(op, reach)), op})
			for range devices * devices {
				p.Forbidden = append(p.Forbidden, r.Float64() < ban)
				p.edges = append(p.edges, r.Float64())
			}
		}
	}
	return p
}

// cost is +Inf for an illegal placement. It shares no code with the solver.
func (p problem) cost(devices []int) (sum float64) {
	n := p.Devices
	for op, d := range devices {
		if sum += p.operators[op*n+d]; !p.Allowed[op*n+d] {
			return math.Inf(1)
		}
	}
	for i, e := range p.Edges {
		cell := i*n*n + devices[e.From]*n + devices[e.To]
		if sum += p.edges[cell]; p.Forbidden[cell] {
			return math.Inf(1)
		}
	}
	return sum
}

func (p problem) bruteForce(devices []int) float64 {
	if len(devices) == p.Operators {
		return p.cost(devices)
	}
	least := math.Inf(1)
	for d := range p.Devices {
		least = min(least, p.bruteForce(append(devices, d)))
	}
	return least
}

func (p problem) solve(t testing.TB) (*Solver, []int) {
	t.Helper()
	s, err := NewSolver(p.Graph)
	if err != nil {
		t.Fatal(err)
	}
	devices := make([]int, p.Operators)
	s.Solve(p.operators, p.edges, devices)
	return s, devices
}

func TestEqualsBruteForce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	unplaceable := 0
	for i := range 5000 {
		p := randomProblem(r, 1+r.IntN(7), 1+r.IntN(4), 1+r.IntN(4), 7, []float64{0, 0.1, 0.3}[i%3])
		want := p.bruteForce(make([]int, 0, p.Operators))
		f, ok := newFinder(p.Graph)
		if found := ok && f.find(0, make([]int, p.Operators)); found == math.IsInf(want, 1) {
			t.Fatalf("case %d: backtracking found a placement: %v, but the best costs %v", i, found, want)
		}
		if math.IsInf(want, 1) {
			unplaceable++
			var none *Unplaceable
			if _, err := NewSolver(p.Graph); !errors.As(err, &none) || !none.Proven {
				t.Fatalf("case %d has no legal placement, but the error is %v", i, err)
			}
			continue
		}
		if s, got := p.solve(t); !s.Exact() || math.Abs(p.cost(got)-want) > 1e-9 {
			t.Fatalf("case %d: %v costs %v, want %v", i, got, p.cost(got), want)
		}
	}
	if unplaceable < 100 {
		t.Errorf("only %d cases had no legal placement", unplaceable)
	}
}

func TestATapeBreaksTiesAsTheStepsDo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	taped := 0
	for i := range 1000 {
		p := randomProblem(r, 2+r.IntN(20), 2+r.IntN(2), 1+i%3, 3, []float64{0, 0.1}[i%2])
		s, err := NewSolver(p.Graph)
		if err != nil {
			continue
		}
		got := make([]int, p.Operators)
		for range 3 {
			s.Solve(p.operators, p.edges, got)
		}
		if s.el.tape != nil {
			taped++
		}
		for _, costs := range [][]float64{p.operators, p.edges} {
			for cell := range costs {
				costs[cell] = 0.1 * float64(r.IntN(4)) // sums tie, or differ in the last bit
			}
		}
		s.Solve(p.operators, p.edges, got)
		if fresh, want := p.solve(t); fresh.el.tape != nil || !slices.Equal(got, want) {
			t.Fatalf("case %d: got %v, want %v", i, got, want)
		}
	}
	if taped < 800 {
		t.Errorf("only %d cases were taped", taped)
	}
}

// These are the sizes that the docs promise.
func TestLargeNarrowPlansAreExact(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for _, c := range []struct{ ops, devices, fanIn, reach int }{
		{250, 64, 1, 250}, {2000, 8, 1, 2000}, {500, 2, 4, 8}, {500, 4, 4, 3},
	} {
		if s, _ := randomProblem(r, c.ops, c.devices, c.fanIn, c.reach, 0).solve(t); !s.Exact() {
			t.Errorf("%+v is not solved exactly", c)
		}
	}
}

func TestWidePlansGetALegalPlacementNoWorseThanOneDevice(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for _, ban := range []float64{0, 0.01} {
		p := randomProblem(r, 500, 3, 4, 500, ban)
		s, got := p.solve(t)
		if s.Exact() {
			t.Fatal("a graph this wide cannot be solved exactly")
		}
		if math.IsInf(p.cost(got), 1) {
			t.Fatal("the placement is illegal")
		}
		for d := range p.Devices {
			if all := p.cost(slices.Repeat([]int{d}, p.Operators)); p.cost(got) > 0.85*all {
				t.Errorf("the placement costs %v, and all on device %d %v", p.cost(got), d, all)
			}
		}
	}
}

func TestAWidePlanFindsTheOneFastDevice(t *testing.T) {
	p := randomProblem(rand.New(rand.NewPCG(5, 5)), 30, 8, 4, 30, 0)
	for i := range p.operators {
		p.operators[i] = map[bool]float64{true: 1, false: 10}[i%8 == 7]
	}
	for i := range p.edges {
		p.edges[i] = map[bool]float64{true: 0, false: 100}[i/8%8 == i%8]
	}
	if s, got := p.solve(t); s.Exact() || p.cost(got) != 30 {
		t.Errorf("exact is %v, and the placement costs %v", s.Exact(), p.cost(got))
	}
}

func TestUnknownCostsAreALastResort(t *testing.T) {
	nan := math.NaN()
	p := problem{
		Graph:     &Graph{Operators: 3, Devices: 2, Allowed: slices.Repeat([]bool{true}, 6)},
		operators: []float64{nan, 1000, nan, nan, 2e-6, 1e-6},
	}
	if _, got := p.solve(t); !slices.Equal(got, []int{1, 0, 1}) {
		t.Errorf("got %v", got)
	}
}

func TestSolveDoesNotAllocate(t *testing.T) {
	p := randomProblem(rand.New(rand.NewPCG(4, 4)), 16, 2, 2, 4, 0)
	s, devices := p.solve(t)
	if n := testing.AllocsPerRun(10, func() { s.Solve(p.operators, p.edges, devices) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}
