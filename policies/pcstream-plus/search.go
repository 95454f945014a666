package pcstreamplus

import (
	"cmp"
	"math"
	"slices"

	"github.com/phost-project/phost/sdk"
)

// A search is multilevel partitioning, over and over. One cycle coarsens the graph, assigns the
// coarsest, and anneals at each level on the way back. It stops by its count of work.
type search struct {
	*Policy
	*problem
	dice
	spent, effort int

	roomiest []int32 // the nodes, largest first
	best     []int32
	score    score
}

const (
	// More passes over a graph than this, in all or at one level of one cycle, find little more.
	mostPasses, mostSweeps = 10_000, 120
	// With fewer sweeps than this, a level cannot cool.
	fewestSweeps = 6
	// The effort is shared among about this many cycles, or more if they need less.
	fewestCycles = 4
)

// enough is the most work that a graph is worth.
func (g graph) enough() int { return min(100*len(g), mostPasses) * g.work() }

// solve returns the best assignment that it finds, starting from one that may leave tasks out.
func (p *Policy) solve(problem *problem, start []int32, effort int, seed uint64) ([]int32, score) {
	s := &search{Policy: p, problem: problem, dice: dice(seed), effort: min(effort, problem.enough())}
	s.rankNodes()
	afresh := slices.Max(start) == sdk.NoNode
	s.best = s.complete(s.graph, slices.Clone(start))
	s.score = problem.score(s.graph, s.best)
	for last := 0; s.spent+last <= s.effort && s.score != (score{}) && len(s.limits) > 1; {
		before := s.spent
		if afresh && 2*s.spent+2*last < s.effort {
			s.cycle(start)
		} else {
			s.cycle(s.best)
		}
		last = (s.spent - before) / 2
	}
	s.consider(s.newAnnealer(s.graph, slices.Clone(s.best), nil).tidy())
	return s.best, s.score
}

func (s *search) consider(at []int32) {
	if score := s.problem.score(s.graph, at); score.beats(s.score) {
		s.best, s.score = at, score
	}
}

// size is Pc-Stream's mix of the two resources.
func (s *search) size(a amount) float64 {
	return float64((1-s.Alpha)*a.cpu) + float64(s.Alpha*a.memory)
}

func (s *search) rankNodes() {
	total, sizes := s.total(), make([]float64, len(s.limits))
	for node, limit := range s.limits {
		sizes[node] = s.size(amount{min(limit.cpu, total.cpu), min(limit.memory, total.memory)})
		s.roomiest = append(s.roomiest, int32(node))
	}
	slices.SortStableFunc(s.roomiest, func(a, b int32) int { return cmp.Compare(sizes[b], sizes[a]) })
}

// A level is a graph, and how its vertices make up those of the next coarser one.
type level struct {
	graph
	clusters []int32
}

// cycle merges only tasks that start together, so that every level can express the start.
func (s *search) cycle(start []int32) {
	levels, at := s.coarsen(start)
	work := 0
	for _, l := range levels {
		work += l.work()
	}
	s.spent += 4 * work
	heat, firmness, prices := s.Temperature*(0.5+s.uniform()), 0.6+float64(2*s.uniform()), make([]float64, len(s.limits))
	fresh := at[0] == sdk.NoNode
	if coarsest := levels[len(levels)-1].graph; len(levels) > 1 && s.cheap(coarsest) {
		at, fresh = s.delegate(coarsest, at), false
	} else {
		at = s.complete(coarsest, at)
	}
	for i, l := range slices.Backward(levels) {
		if l.clusters != nil {
			at = refined(at, l.clusters)
		}
		// Small levels are cheap, and settle the most, so they get more sweeps.
		share := (1/float64(work) + 1/float64(len(levels)*l.work())) / 2
		sweeps := min(max(int(float64(s.effort/fewestCycles)*share), fewestSweeps), mostSweeps, 8+2*len(l.graph))
		a := s.newAnnealer(l.graph, at, prices)
		if fresh && l.clusters == nil {
			a.cool(2*heat, firmness, sweeps)
		} else {
			a.cool(heat, firmness, sweeps)
		}
		if i == 0 {
			s.consider(a.squeeze())
		}
	}
}

// cheap says that a coarse graph can have a search of its own, within a small part of the effort.
func (s *search) cheap(g graph) bool {
	return 16*len(g) < len(s.graph) && g.work()*mostPasses < s.effort
}

func (s *search) delegate(g graph, start []int32) []int32 {
	coarse, effort := *s.problem, s.effort/24
	coarse.graph = g
	s.spent += min(effort, g.enough())
	at, _ := s.solve(&coarse, start, effort, s.next())
	return at
}

// coarsen returns the levels, finest first, and the start in terms of the last.
func (s *search) coarsen(at []int32) ([]level, []int32) {
	g, kinds := s.graph, make([]int64, len(at))
	for v, node := range at {
		kinds[v] = int64(node)<<32 + int64(g[v].home)
	}
	// No one size of cluster suits all graphs, so cycles differ in it.
	largest := s.limits[s.roomiest[len(s.limits)/2]].times(1 / float64(int(1)<<s.below(4)))
	levels := []level{{graph: g}}
	for s.effort > 4*fewestSweeps*s.work() && !s.cheap(g) {
		clusters, n := s.cluster(g, kinds, largest)
		if 10*n > 9*len(g) {
			break
		}
		g, kinds, at = g.contract(clusters, n), coarsened(kinds, clusters, n), coarsened(at, clusters, n)
		levels[len(levels)-1].clusters = clusters
		levels = append(levels, level{graph: g})
	}
	return levels, slices.Clone(at)
}

// complete gives a node to each vertex that has none, going outward from one to its neighbours.
func (s *search) complete(g graph, at []int32) []int32 {
	if !slices.Contains(at, sdk.NoNode) {
		return at
	}
	loads, pull, queued := s.loads(g, at), make([]float32, len(s.limits)), make([]bool, len(g))
	for _, seed := range s.shuffled(len(g)) {
		for queue := []int32{seed}; len(queue) > 0 && at[queue[0]] == sdk.NoNode; queue = queue[1:] {
			v := queue[0]
			clear(pull)
			for _, l := range g[v].links {
				if at[l.to] != sdk.NoNode {
					pull[at[l.to]] += l.weight
				} else if !queued[l.to] {
					queue, queued[l.to] = append(queue, l.to), true
				}
			}
			at[v] = s.nodeFor(g[v].needs, loads, pull)
			loads[at[v]] = loads[at[v]].plus(g[v].needs)
			s.spent += len(g[v].links) + 2*len(pull)
		}
	}
	return at
}

// nodeFor returns the node that lacks least, then that pulls hardest, then the largest.
func (s *search) nodeFor(needs amount, loads []amount, pull []float32) (best int32) {
	least := math.Inf(1)
	for _, node := range s.roomiest {
		lack := loads[node].plus(needs).above(s.limits[node])
		if lack < least || lack == least && pull[node] > pull[best] {
			best, least = node, lack
		}
	}
	return best
}
