package pcstreamplus

// exchange offers each vertex to change places with every other. Where nodes are full and hold few
// vertices, single moves cost too much on the way. Only a small level can afford it.
func (a *annealer) exchange(temperature float64) {
	n, k := len(a.g), len(a.bins)
	if n > 16*k || n*n > 16*a.work {
		return
	}
	if a.pulls == nil {
		a.pulls, a.between = make([]float32, n*k), make([]float32, n)
	}
	clear(a.pulls)
	for v, node := range a.at {
		for _, l := range a.g[v].links {
			a.pulls[int(l.to)*k+int(node)] += l.weight
		}
	}
	a.spent += a.work + 2*n*n
	for v := range int32(n) {
		if u := a.partner(v, temperature); u != v {
			from, to := a.at[v], a.at[u]
			a.shift(v, to)
			a.shift(u, from)
		}
	}
}

// partner draws the vertex with which one should change places, or else returns that one.
func (a *annealer) partner(v int32, temperature float64) (best int32) {
	x, from, k := &a.g[v], a.at[v], int32(len(a.bins))
	for _, l := range x.links {
		a.between[l.to] += l.weight
	}
	best, most := v, float64(temperature*a.luck())
	relief := float64(a.prices[from]*a.bins[from].excess) + a.bins[from].wait
	for u := range int32(len(a.g)) {
		y, to := &a.g[u], a.at[u]
		if to == from {
			continue
		}
		gain := float64(a.pulls[v*k+to]-a.pulls[v*k+from]+a.pulls[u*k+from]-a.pulls[u*k+to]-a.between[u]-a.between[u]) + float64(temperature*a.luck())
		xLeaves, yLeaves := x.leaves(from, to), y.leaves(to, from)
		gain -= float64(x.toll*float64(xLeaves)) + float64(y.toll*float64(yLeaves))
		if gain+relief+float64(a.prices[to]*a.bins[to].excess)+a.bins[to].wait <= most || a.moved+max(xLeaves, 0)*x.tasks+max(yLeaves, 0)*y.tasks > a.mostMoves {
			continue
		}
		shift := x.needs.minus(y.needs)
		if gain -= a.burden(from, a.bins[from].load.minus(shift)) + a.burden(to, a.bins[to].load.plus(shift)); gain > most {
			best, most = u, gain
		}
	}
	clear(a.between)
	return best
}

// leaves is 1 for a move from home, -1 for one to it, and otherwise 0.
func (x *vertex) leaves(from, to int32) int32 {
	switch x.home {
	case from:
		return 1
	case to:
		return -1
	}
	return 0
}

// shift moves a vertex, and keeps the table of pulls.
func (a *annealer) shift(v, to int32) {
	k, from := int32(len(a.bins)), a.at[v]
	for _, l := range a.g[v].links {
		a.pulls[l.to*k+from] -= l.weight
		a.pulls[l.to*k+to] += l.weight
	}
	a.pull.add(a.g[v].links, a.at)
	a.move(v, to)
	a.pull.clear()
	a.spent += 2 * len(a.g[v].links)
}
