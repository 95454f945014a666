package models

import (
	"encoding/binary"
	"math/bits"
)

const (
	maskBytes    = 128 // two cache lines, or four AVX2 registers
	sieveRows    = 32  // that are binned together; a multiple of the four that AVX2 sums together
	sieveColumns = 64  // the most that the trees may use
)

// A sieve finds a row's leaves without walking the trees.
//
// Every split rules out the leaves on one of its sides, whether or not the row
// reaches it, and in each tree just one leaf is ruled out by none. For each bin
// of each column, the sieve keeps a mask with a bit for each leaf that is still
// possible. One AND a column then finds the leaves of many trees at once,
// whatever their depth, and no load waits for another.
type sieve struct {
	width   int           // of a row
	columns []sieveColumn // only those that some split tests
	groups  []sieveGroup
	avx2    bool
}

type sieveColumn struct {
	columnBins         // numbers are cut at the trees' thresholds
	ladder     *ladder // the same edges, for AVX2
	index      int     // in a row
	firstMask  uint16  // that of its bin 0, in any group
}

// A mask has a bit for each leaf of a group, in little-endian order.
type mask [maskBytes]byte

// A sieveGroup holds the consecutive runs that fit in one mask.
//
// A run is up to 64 bits that start on a byte, and the first that is set gives
// its value. A tree of up to 64 leaves is one run. A larger tree is several, each
// of which ends in a bit that is always set and whose value adds nothing.
type sieveGroup struct {
	masks  []mask                  // by column and bin
	starts []uint8                 // the first byte of each run
	values *[8 * maskBytes]float64 // by bit
}

// maskIndices says which of a group's masks each column picks for each row.
type maskIndices [sieveColumns][sieveRows]uint16

// addTo adds every tree's value for each row of values to sums, in the trees' order.
func (s *sieve) addTo(sums, values []float64) {
	var indices maskIndices
	var block [sieveRows]float64
	for from := 0; from < len(sums); from += sieveRows {
		rows := copy(block[:], sums[from:])
		for i := range s.columns {
			c := &s.columns[i]
			s.pickMasks(indices[i][:rows], values[from*s.width+c.index:], c)
		}
		for i := range s.groups {
			if s.avx2 {
				addGroupAVX2(&block, rows, &indices, len(s.columns), &s.groups[i])
			} else {
				s.groups[i].addTo(block[:rows], indices[:len(s.columns)])
			}
		}
		copy(sums[from:], block[:rows])
	}
}

// pickMasks fills indices from one column, whose first value is values[0].
func (s *sieve) pickMasks(indices []uint16, values []float64, c *sieveColumn) {
	width, first := s.width, c.firstMask
	switch {
	case c.categorical:
		for r := range indices {
			indices[r] = first + uint16(c.categoryBin(values[r*width]))
		}
	case s.avx2:
		pickMasksAVX2(indices, values, width, c.ladder, first)
	default:
		for r := range indices {
			indices[r] = first + uint16(c.numberBin(values[r*width]))
		}
	}
}

// addTo is the portable twin of addGroupAVX2. It takes two rows at a time, so
// that one's additions overlap the other's.
func (g *sieveGroup) addTo(sums []float64, indices [][sieveRows]uint16) {
	var even, odd [2*maskBytes + 8]byte // long enough that reading a run needs no check
	var buffer [sieveColumns]*mask
	values, picked := g.values, buffer[:len(indices)]
	for r := 0; r < len(sums); r += 2 {
		next := min(r+1, len(sums)-1)
		g.intersect((*mask)(even[:]), indices, r, picked)
		g.intersect((*mask)(odd[:]), indices, next, picked)
		a, b := sums[r], sums[next]
		for _, start := range g.starts {
			at := uint(start)
			a += values[(8*at+firstBit(even[at:at+8]))%uint(len(values))]
			b += values[(8*at+firstBit(odd[at:at+8]))%uint(len(values))]
		}
		sums[r], sums[next] = a, b
	}
}

func firstBit(run []byte) uint { return uint(bits.TrailingZeros64(binary.LittleEndian.Uint64(run))) }

// intersect writes the AND of a row's masks to dst. Picked has room for each column's.
func (g *sieveGroup) intersect(dst *mask, indices [][sieveRows]uint16, row int, picked []*mask) {
	for column := range picked {
		picked[column] = &g.masks[indices[column][row]]
	}
	intersectHalf(dst, picked, 0)
	intersectHalf(dst, picked, 1)
}

// intersectHalf spells out its words because the compiler keeps no array in registers.
func intersectHalf(dst *mask, masks []*mask, half uint) {
	le, at, w0 := binary.LittleEndian, half%2*64, ^uint64(0)
	w1, w2, w3, w4, w5, w6, w7 := w0, w0, w0, w0, w0, w0, w0
	for _, whole := range masks {
		m := (*[64]byte)(whole[at:])
		w0, w1, w2, w3 = w0&le.Uint64(m[0:]), w1&le.Uint64(m[8:]), w2&le.Uint64(m[16:]), w3&le.Uint64(m[24:])
		w4, w5, w6, w7 = w4&le.Uint64(m[32:]), w5&le.Uint64(m[40:]), w6&le.Uint64(m[48:]), w7&le.Uint64(m[56:])
	}
	d := (*[64]byte)(dst[at:])
	le.PutUint64(d[0:], w0)
	le.PutUint64(d[8:], w1)
	le.PutUint64(d[16:], w2)
	le.PutUint64(d[24:], w3)
	le.PutUint64(d[32:], w4)
	le.PutUint64(d[40:], w5)
	le.PutUint64(d[48:], w6)
	le.PutUint64(d[56:], w7)
}
