package models

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// A key stands for a value. In a categorical column it is the bin. In a numeric
// one it is an integer in the order of the numbers, since integers are compared
// without branches. Either way, missing is the least.
type key uint64

const missingKey key = missingBin

func keyOf(v float64) key {
	if math.IsNaN(v) {
		return missingKey
	}
	bits := math.Float64bits(v + 0) // adding zero turns -0 into 0
	return key(bits ^ (uint64(int64(bits)>>63) | 1<<63))
}

func (k key) number() float64 {
	return math.Float64frombits(uint64(k) ^ (uint64(int64(^k)>>63) | 1<<63))
}

// A table holds training rows in the form that exact growers read. They share it.
type table struct {
	columns binning
	keys    [][]key    // by column, then row
	sorted  [][]uint32 // by column, its rows in order; nil where no search needs them
}

func newTable(ctx context.Context, b binning, x Matrix, o Options) (*table, error) {
	t := &table{b, make([][]key, len(b)), make([][]uint32, len(b))}
	return t, tryEach(ctx, o.Threads, len(b), func(_, column int) error {
		keys := make([]key, x.Rows())
		for r := range keys {
			if v := x.Values[r*len(b)+column]; b[column].categorical {
				keys[r] = key(b[column].categoryBin(v))
			} else {
				keys[r] = keyOf(v)
			}
		}
		t.keys[column] = keys
		if !b[column].categorical && o.Kind != ExtraTrees {
			rows := make([]uint32, len(keys))
			for r := range rows {
				rows[r] = uint32(r)
			}
			slices.SortFunc(rows, func(r, s uint32) int { return cmp.Compare(keys[r], keys[s]) })
			t.sorted[column] = rows
		}
		return nil
	})
}
