package rollout

import (
	"cmp"
	"math"
	"slices"
)

const (
	// A batch that is off by a factor of outOfDate replaces all that a baseline knew.
	outOfDate = 2
	// following is the share of one batch's error that is taken to hold at every size.
	following = 0.3
)

// A Baseline is what a plan takes when it does not explore, by the batch's size.
type Baseline struct {
	Seconds, Rows float64 // of the latest batch
	Known         bool    // a batch has set it
	// Sizes has one for each octave that has been seen, smallest first. If it is empty, the
	// latest batch is all that is known.
	Sizes []usualSize
}

// A usualSize is a running mean of the batches in an octave.
type usualSize struct {
	Rows, Seconds float64
	// Measured is Seconds as of the last of them. Batches of other sizes never raise it above that.
	Measured float64
}

func (b *Baseline) sizes() []usualSize {
	if len(b.Sizes) == 0 {
		return []usualSize{{b.Rows, b.Seconds, b.Seconds}}
	}
	return b.Sizes
}

func (b *Baseline) search(rows float64) int {
	i, _ := slices.BinarySearchFunc(b.sizes(), rows, func(s usualSize, rows float64) int { return cmp.Compare(s.Rows, rows) })
	return i
}

// at errs against exploring. A batch that is smaller than any seen is taken to be faster in
// proportion, and one that is larger to be no slower. Between two sizes it draws a line, which
// is never above the least of several times that each have a fixed part and a part per row.
func (b *Baseline) at(rows float64) float64 {
	sizes := b.sizes()
	switch i := b.search(rows); i {
	case 0:
		return sizes[0].Seconds * (rows + 1) / (sizes[0].Rows + 1)
	case len(sizes):
		return sizes[i-1].Seconds
	default:
		below, above := sizes[i-1], sizes[i]
		return below.Seconds + (above.Seconds-below.Seconds)*(rows-below.Rows)/(above.Rows-below.Rows)
	}
}

// add takes in a batch that did not explore, or that did and was faster than usual.
func (b *Baseline) add(seconds, rows float64, explored bool) {
	sizes, ratio := b.sizes(), seconds/b.at(rows)
	if rows < sizes[0].Rows || rows > sizes[len(sizes)-1].Rows {
		ratio = min(ratio, 1) // only a lower bound was known
	}
	if !b.Known || !(ratio > 1.0/outOfDate && ratio < outOfDate) {
		*b = Baseline{Seconds: seconds, Rows: rows, Known: true}
		return
	}
	b.Seconds, b.Rows, b.Sizes = seconds, rows, sizes
	for i, s := range sizes {
		sizes[i].Seconds = min(s.Seconds*(1+following*(ratio-1)), s.Measured)
	}
	if explored {
		return
	}
	i := slices.IndexFunc(sizes, func(s usualSize) bool { return math.Ilogb(s.Rows+1) == math.Ilogb(rows+1) })
	if i < 0 {
		b.Sizes = slices.Insert(sizes, b.search(rows), usualSize{rows, seconds, seconds})
		return
	}
	mean := (sizes[i].Seconds + seconds) / 2
	sizes[i] = usualSize{(sizes[i].Rows + rows) / 2, mean, mean}
}
