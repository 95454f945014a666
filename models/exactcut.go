package models

import "math"

// find leaves in cuts a column's best cut of s, or a random one for extra trees.
func (g *exactGrower) find(w *exactScratch, s span, column int) {
	c, keys, rows := &g.cuts[column], g.table.keys[column], g.rows[s.from:s.to]
	c.gain = noCut
	switch categorical := g.table.columns[column].categorical; {
	case categorical && g.random:
		g.drawSubset(c, g.countCategories(w, keys, rows)[0], s.total)
	case categorical:
		h := g.countCategories(w, keys, rows)
		if best := w.best(h, s.total); best.gain > 0 {
			c.gain, c.right = best.gain, w.rightBins(best, h, s.total)
		}
	case g.random:
		g.drawThreshold(c, w.keys[:len(rows)], keys, rows, s.total)
	default:
		g.searchThreshold(c, keys, g.sorted[column][s.from:s.to], s.total)
	}
}

// gain is noCut if either side would be too small.
func (g *exactGrower) gain(left, whole tally) float64 {
	if min(left.rows(), whole.rows()-left.rows()) < g.minLeafRows {
		return noCut
	}
	return gain(left, whole)
}

// countCategories returns a histogram of one column.
func (g *exactGrower) countCategories(w *exactScratch, keys []key, rows []uint32) histogram {
	var seen binSet
	tallies := &w.counter[0]
	for i, r := range rows {
		bin := uint8(keys[r])
		tallies[bin] += g.gathered[i]
		seen.add(bin)
	}
	cells := w.histogram[0][:0]
	for bin := range seen.all {
		cells = append(cells, cell{tallies[bin], bin})
		tallies[bin] = 0
	}
	w.histogram[0] = cells
	return w.histogram
}

// searchThreshold tries every gap between the values of rows, which are in order.
func (g *exactGrower) searchThreshold(c *exactCut, keys []key, rows []uint32, whole tally) {
	var missing tally
	for len(rows) > 0 && keys[rows[0]] == missingKey {
		missing, rows = missing+g.tallies[rows[0]], rows[1:]
	}
	if len(rows) == 0 {
		return
	}
	if left := g.scan(c, keys, rows, missing, whole); left != 0 {
		// With no missing rows to learn from, the larger side is the likelier one.
		c.missingRight = missing == 0 && 2*left.rows() < whole.rows()
	}
	if missing == 0 {
		return
	}
	if g.scan(c, keys, rows, 0, whole) != 0 {
		c.missingRight = true
	}
	if gain := g.gain(missing, whole); gain > c.gain {
		c.gain, c.threshold, c.missingRight = gain, math.Inf(1), true
	}
}

// scan improves c if it can, with rows that join left one by one. It returns
// the left side of the improved cut, or zero.
func (g *exactGrower) scan(c *exactCut, keys []key, rows []uint32, left, whole tally) (bestLeft tally) {
	if keys[rows[0]] == keys[rows[len(rows)-1]] {
		return 0
	}
	best, at, last := c.gain, 0, keys[rows[0]]
	for i, r := range rows {
		if k := keys[r]; k != last {
			last = k
			if gain := g.gain(left, whole); gain > best {
				best, at, bestLeft = gain, i, left
			}
		}
		left += g.tallies[r]
	}
	if at > 0 {
		c.gain, c.threshold = best, between(keys[rows[at-1]].number(), keys[rows[at]].number())
	}
	return bestLeft
}

// drawThreshold cuts anywhere between the least and greatest values of rows,
// with equal chance, and sends missing values to a random side.
func (g *exactGrower) drawThreshold(c *exactCut, own, keys []key, rows []uint32, whole tally) {
	least, greatest := ^key(0), key(0)
	for i, r := range rows {
		k := keys[r]
		own[i], least, greatest = k, min(least, k), max(greatest, k)
	}
	if least == greatest {
		return
	}
	anyMissing := least == missingKey
	if anyMissing {
		least = greatest
		for _, k := range own {
			least = min(least-1, k-1) + 1 // missing wraps round to the greatest
		}
	}
	c.threshold, c.missingRight = math.Inf(1), true // missing against the only number
	if least < greatest {
		c.threshold = pointBetween(least.number(), greatest.number(), g.rng.Float64())
		c.missingRight = anyMissing && g.rng.IntN(2) == 0
	}

	shift := key(oneIf(c.missingRight))
	limit := keyOf(c.threshold) - shift
	var left tally
	for i, t := range g.gathered[:len(own)] {
		left += t & -tally(oneIf(own[i]-shift <= limit))
	}
	c.gain = g.gain(left, whole)
	if !anyMissing {
		c.missingRight = 2*left.rows() < whole.rows()
	}
}

// pointBetween returns a number in [lo, hi), the given share of the way along.
// Nothing is uniform up to an infinity, so that is cut off from the rest.
func pointBetween(lo, hi, share float64) float64 {
	if hi > math.MaxFloat64 {
		return math.MaxFloat64
	}
	if p := float64(lo*(1-share)) + float64(hi*share); lo <= p && p < hi {
		return p
	}
	return lo
}

// drawSubset sends each category to a random side, with at least one on each.
func (g *exactGrower) drawSubset(c *exactCut, cells []cell, whole tally) {
	if len(cells) < 2 {
		return
	}
	var left tally
	var seen binSet
	for left == 0 || left == whole {
		left, c.right = 0, binSet{}
		drawn := binSet{g.rng.Uint64(), g.rng.Uint64(), g.rng.Uint64(), g.rng.Uint64()}
		for _, cell := range cells {
			seen.add(cell.bin)
			if drawn.has(cell.bin) {
				c.right.add(cell.bin)
			} else {
				left += cell.tally
			}
		}
	}
	// Categories that the node lacks go with missing, or else to the larger side.
	if c.right.has(missingBin) || !seen.has(missingBin) && 2*left.rows() < whole.rows() {
		c.right.addAll(seen.complement())
	}
	c.gain = g.gain(left, whole)
}
