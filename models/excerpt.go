package models

import "context"

// A sample is all that an exactGrower looks up by row.
type sample struct {
	table   *table
	targets []float64
	draws   []uint32
	tallies []tally
	rows    []uint32 // those drawn, node by node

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
// It serves extra trees, which keep no sorted lists and never ask which rows a leaf has.
func (g *exactGrower) extendExcerpt(ctx context.Context, s span) error {
	if g.excerpt == nil {
		g.excerpt = &sample{table: &table{columns: g.table.columns, keys: make([][]key, len(g.table.keys))}}
	}
	whole := g.sample
	g.sample = *whole.excerpt
	g.copyRows(&whole, whole.rows[s.from:s.to])
	s.from, s.to = 0, s.to-s.from
	err := g.extend(ctx, s)
	*whole.excerpt, g.sample = g.sample, whole
	return err
}

// copyRows makes s hold some rows of another sample, in order and numbered from 0.
func (s *sample) copyRows(from *sample, rows []uint32) {
	for column, keys := range from.table.keys {
		s.table.keys[column] = pick(s.table.keys[column], keys, rows)
	}
	s.targets = pick(s.targets, from.targets, rows)
	s.draws = pick(s.draws, from.draws, rows)
	s.tallies = pick(s.tallies, from.tallies, rows)
	s.rows = s.rows[:0]
	for r := range rows {
		s.rows = append(s.rows, uint32(r))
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
