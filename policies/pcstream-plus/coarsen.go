package pcstreamplus

import "slices"

// cluster lets each vertex that is still alone join the neighbouring cluster with which it has the
// most traffic for its size. Unlike a matching of pairs, that also shrinks a fan-in. Vertices of
// different kinds stay apart. It returns each one's cluster, and how many there are.
func (s *search) cluster(g graph, kinds []int64, largest amount) (clusters []int32, n int) {
	leaders, needs, joined := make([]int32, len(g)), make([]amount, len(g)), make([]bool, len(g))
	for v := range g {
		leaders[v], needs[v] = int32(v), g[v].needs
	}
	pull, n := newTally(len(g)), len(g)
	for _, v := range s.shuffled(len(g)) {
		if joined[v] || 5*n < 2*len(g) {
			continue
		}
		pull.add(g[v].links, leaders)
		best, most, heaviest := v, 0.0, float32(0)
		for _, leader := range pull.keys {
			heaviest = max(heaviest, pull.sums[leader])
			both := needs[leader].plus(needs[v])
			if kinds[leader] != kinds[v] || !both.within(largest) {
				continue
			}
			// A little noise breaks ties, and makes each cycle's clusters differ.
			if rating := float64(pull.sums[leader]) * (4 + s.uniform()) / (s.size(both) + 1); rating > most {
				best, most = leader, rating
			}
		}
		// A light link is where a cut belongs, even if the heavy ones lead to clusters that are full.
		if best != v && 4*pull.sums[best] >= heaviest {
			leaders[v], needs[best], joined[best], n = best, needs[best].plus(needs[v]), true, n-1
		}
		pull.clear()
	}
	clusters, next := make([]int32, len(g)), int32(0)
	for v, leader := range leaders {
		if int(leader) == v {
			clusters[v], next = next, next+1
		}
	}
	for v, leader := range leaders {
		clusters[v] = clusters[leader]
	}
	return clusters, n
}

// contract returns the graph that has a vertex for each of n clusters.
func (g graph) contract(clusters []int32, n int) graph {
	// Each cluster's members form a list.
	first, next, links := slices.Repeat([]int32{-1}, n), make([]int32, len(g)), 0
	for v, c := range clusters {
		next[v], first[c], links = first[c], int32(v), links+len(g[v].links)
	}
	coarse, pull, all := make(graph, n), newTally(n), make([]link, 0, min(links, n*min(n, links)))
	for c := range coarse {
		whole := &coarse[c]
		for v := first[c]; v >= 0; v = next[v] {
			part := &g[v]
			whole.needs, whole.toll, whole.tasks, whole.home = whole.needs.plus(part.needs), whole.toll+part.toll, whole.tasks+part.tasks, part.home
			pull.add(part.links, clusters)
		}
		start := len(all)
		for _, to := range pull.keys {
			if int(to) != c {
				all = append(all, link{to, pull.sums[to]})
			}
		}
		whole.links = all[start:]
		pull.clear()
	}
	return coarse
}

// coarsened gives each of n clusters the value that its members share.
func coarsened[T any](values []T, clusters []int32, n int) []T {
	coarse := make([]T, n)
	for v, c := range clusters {
		coarse[c] = values[v]
	}
	return coarse
}

// refined gives each vertex its cluster's node.
func refined(at, clusters []int32) []int32 {
	fine := make([]int32, len(clusters))
	for v, c := range clusters {
		fine[v] = at[c]
	}
	return fine
}
