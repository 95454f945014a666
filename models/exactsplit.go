package models

// split applies a column's cut to s.
func (g *exactGrower) split(s span, column int) (left, right span) {
	c, keys, rows := &g.cuts[column], g.table.keys[column], g.rows[s.from:s.to]
	left = span{depth: s.depth + 1, unit: s.unit}
	right = left
	if g.table.columns[column].categorical {
		left.node, right.node = g.sapling.splitCategories(s.node, column, c.right)
		for _, r := range rows {
			g.goesRight[r] = uint8(c.right.bit(uint8(keys[r])))
		}
	} else {
		left.node, right.node = g.sapling.splitNumbers(s.node, column, c.threshold, c.missingRight)
		// Taking 1 from every key makes missing the greatest.
		shift := key(oneIf(c.missingRight))
		limit := keyOf(c.threshold) - shift
		for _, r := range rows {
			g.goesRight[r] = uint8(oneIf(keys[r]-shift > limit))
		}
	}
	ratio := s.unit / g.sapling.unit
	g.sapling.falls[column] += float64(c.gain / float64(s.total.rows()) * ratio * ratio)

	middle := s.from + separate(rows, g.scratch[0].rows, g.goesRight)
	left.from, left.to, right.from, right.to = s.from, middle, middle, s.to
	switch {
	case g.random || left.depth == g.maxDepth: // nothing will read the sorted lists
	case g.shares(s):
		each(len(g.scratch), len(g.sorted), func(thread, column int) { g.separateSorted(thread, s, column) })
	default:
		for column := range g.sorted {
			g.separateSorted(0, s, column)
		}
	}
	return left, right
}

func (g *exactGrower) separateSorted(thread int, s span, column int) {
	if sorted := g.sorted[column]; len(sorted) > 0 {
		separate(sorted[s.from:s.to], g.scratch[thread].rows, g.goesRight)
	}
}

// separate moves the rows that go left to the front, and returns how many they
// are. Each side keeps its order.
func separate(rows, spare []uint32, goesRight []uint8) int {
	left, right := 0, 0
	for _, r := range rows {
		rows[left], spare[right] = r, r
		side := int(goesRight[r])
		left, right = left+1-side, right+side
	}
	copy(rows[left:], spare[:right])
	return left
}
