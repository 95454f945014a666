package forecast

import "math"

// The columns of a sample. All but the last few are differences, so what the
// trees learn at one level holds at another.
const (
	// Guesses at the change from the last value, which the network also weighs.
	toRecentMedian = iota
	toLongMedian
	toPrevious
	lastChange
	asShortCycle // three columns, from repeat
	_
	_
	asLongCycle
	_
	_
	trend
	guesses
)

const (
	toSecondPrevious = guesses + iota
	toThirdPrevious
	stepsAhead
	ownImpact
	columnsAlone
)

const (
	otherChange = columnsAlone + iota
	otherImpact
	columnsPaired
)

// A describer turns a point of a series into samples. It reads nothing later.
type describer struct {
	Options
	cycles  [2]int
	columns int
}

func newDescriber(v view, o Options) describer {
	d := describer{Options: o, cycles: findCycles(v.own, o.Horizon), columns: columnsAlone}
	if v.other != nil {
		d.columns = columnsPaired
	}
	return d
}

// describe appends to rows a sample for each number of steps ahead of t.
func (d describer) describe(rows []float64, v view, t int, steps []int) []float64 {
	s, last := v.own, v.own.at(t)
	var row [columnsPaired]float64
	row[toRecentMedian] = s.medianOf(t, 7) - last
	row[toLongMedian] = s.medianOf(t, 31) - last
	row[toPrevious] = s.at(t-1) - last
	row[lastChange] = -row[toPrevious]
	row[toSecondPrevious] = s.at(t-2) - last
	row[toThirdPrevious] = s.at(t-3) - last
	row[ownImpact] = v.impact(s, t, d.Options)
	if v.other != nil {
		row[otherChange] = v.other.at(t) - v.other.at(t-1)
		row[otherImpact] = v.impact(v.other, t, d.Options)
	}
	slope := s.slope(t)
	for _, step := range steps {
		row[stepsAhead] = float64(step)
		row[trend] = slope * float64(min(step, d.Horizon)) // a long gap does not lengthen it
		s.repeat(row[asShortCycle:], t, step, d.cycles[0])
		s.repeat(row[asLongCycle:], t, step, d.cycles[1])
		rows = append(rows, row[:d.columns]...)
	}
	return rows
}

// medianOf returns the median of the n steps up to t, which are at most 32.
func (s series) medianOf(t, n int) float64 {
	var values [32]float64
	for i := range n {
		values[i] = s.at(t - i)
	}
	return middle(sortKnown(values[:n]))
}

// slope is the change per step of late, as a median, so that a jump is no trend.
func (s series) slope(t int) float64 {
	const span = 4
	var slopes [2*span + 1]float64
	for i := range slopes {
		slopes[i] = (s.at(t-i) - s.at(t-i-span)) / span
	}
	return middle(sortKnown(slopes[:]))
}

func orElse(v, fallback float64) float64 {
	if math.IsNaN(v) {
		return fallback
	}
	return v
}
