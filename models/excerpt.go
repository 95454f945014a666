package models

import "context"

// A sample is all that an exactGrower looks up by row.
type sample struct {
	table   *table
	targets []float64
	draws   []uint32
	tallies []tally
	rows    []uint32   // those drawn, node by node
	sorted  [][]uint32 // the same, in the order of each column that is searched

	excerpt *sample // buffers for a copy of one node's rows
}

const (
	lineKeys   = 8    // in a cache line
	cachedRows = 2048 // a sample of no more stays in the cache
)

// isSparse reports whether reading rows would miss the cache for each value, and
// they are enough to repay a copy.
func (s *sample) isSparse(rows []uint32) bool {
	return len(s.targets) > cachedRows && len(rows) <= len(s.targets)/lineKeys && len(rows) >= lineKeys
}

// extendExcerpt grows the same subtree as extend, from a dense copy of its rows.
func (g *exactGrower) extendExcerpt(ctx context.Context, s span) error {
	if g.excerpt == nil {
		columns := g.table.columns
		g.excerpt = &sample{table: &table{columns: columns, keys: make([][]key, len(columns))}, sorted: make([][]uint32, len(columns))}
	}
	whole := g.sample
	g.sample = *whole.excerpt
	g.copyRows(&whole, s, g.scratch[0].rows)
	s.from, s.to = 0, s.to-s.from
	err := g.extend(ctx, s)
	*whole.excerpt, g.sample = g.sample, whole
	return err
}

// copyRows makes s hold a node's rows of another sample, in order and numbered from 0.
// It overwrites renumbered, which has room for all of the other's.
func (s *sample) copyRows(whole *sample, node span, renumbered []uint32) {
	rows := whole.rows[node.from:node.to]
	s.targets = pick(s.targets, whole.targets, rows)
	s.draws = pick(s.draws, whole.draws, rows)
	s.tallies = pick(s.tallies, whole.tallies, rows)
	s.rows = s.rows[:0]
	for i, r := range rows {
		s.rows, renumbered[r] = append(s.rows, uint32(i)), uint32(i)
	}
	for column, keys := range whole.table.keys {
		s.table.keys[column] = pick(s.table.keys[column], keys, rows)
		if sorted := whole.sorted[column]; len(sorted) > 0 {
			s.sorted[column] = pick(s.sorted[column], renumbered, sorted[node.from:node.to])
		}
	}
}

// pick returns the values of the given rows, in buffer if it has room.
func pick[T any](buffer, values []T, rows []uint32) []T {
	buffer = buffer[:0]
	for _, r := range rows {
		buffer = append(buffer, values[r])
	}
	return buffer
}
