package models

import "math"

// A tally packs a count of rows (low bits) and the fixed-point sum of their
// targets (high bits), so one integer addition adds a row to a histogram.
// Integer sums are also exact: they do not depend on the order of rows, and
// subtracting a histogram from another leaves no dust in emptied bins.
type tally int64

const (
	countBits = 24
	sumBits   = 38 // leaves a bit for the sign and one to spare
)

func (t tally) rows() int64 { return int64(t) & (1<<countBits - 1) }
func (t tally) sum() int64  { return int64(t) >> countBits }

// mean is in fixed-point units. The tally must not be empty.
func (t tally) mean() float64 { return float64(t.sum()) / float64(t.rows()) }

// quantize writes a one-row tally for each target.
func quantize(dst []tally, targets []float64, unit float64) {
	scale := 1 / unit
	for i, y := range targets {
		dst[i] = tally(y*scale)<<countBits + 1
	}
}

func mass(targets []float64) (sum float64) {
	for _, y := range targets {
		sum += math.Abs(y)
	}
	return sum
}

// unitFor returns the finest power of two at which no sum can overflow, of
// targets whose magnitudes add up to mass.
func unitFor(mass float64) float64 {
	_, exponent := math.Frexp(mass + 0x1p-900) // keeps 1/unit finite
	return math.Ldexp(1, exponent-sumBits)
}

// gain measures how much squared error falls when whole is split into part and
// the rest, neither of them empty. It is that fall times whole's rows, in a
// form that cannot cancel: equal means give exactly zero.
func gain(part, whole tally) float64 {
	rest := whole - part
	d := float64(part.sum()*rest.rows() - rest.sum()*part.rows())
	return d * d / float64(part.rows()*rest.rows())
}
