package chart

import (
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot/vg"
)

// Units that an axis converts to whatever reads best. Values are given in seconds.
const (
	Seconds = "s"       // shown in µs, ms or s
	Elapsed = "elapsed" // shown in s, min or h, from the first value to the last
)

// An Axis says how to show a quantity. Its range comes from the layers.
type Axis struct {
	Title, Unit string
	Log         bool
	// Zero makes a linear axis include zero, and Whole gives it no ticks between integers.
	Zero, Whole bool
	// Names make it a list, from the top down. Name i lies at the value i.
	Names []string
}

const widestName vg.Length = 130

func (a Axis) shows(v float64) bool { return math.Abs(v) < 1e18 && (!a.Log || v > 1e-12) }

// An extent is the range of the values seen.
type extent struct {
	low, high float64
	seen      bool
}

func (e *extent) add(a Axis, v float64) {
	if !a.shows(v) {
		return
	}
	if !e.seen {
		*e = extent{v, v, true}
	}
	e.low, e.high = min(e.low, v), max(e.high, v)
}

// A scale is an axis that has been fitted to its data.
type scale struct {
	title     string
	low, high float64
	log       bool
	ticks     []tick
}

// A tick with no label is a minor one.
type tick struct {
	value float64
	label string
}

func (s scale) share(v float64) float64 {
	if s.log {
		return math.Log(v/s.low) / math.Log(s.high/s.low)
	}
	return (v - s.low) / (s.high - s.low)
}

// breadth is the room that the scale needs as a Y axis.
func (s scale) breadth() (breadth vg.Length) {
	for _, t := range s.ticks {
		breadth = max(breadth, textWidth(t.label))
	}
	if s.title != "" {
		breadth += lineHeight
	}
	return breadth + tickLength + 2
}

// fit chooses a range, a unit, and about so many labelled ticks at the most.
func (a Axis) fit(e extent, labels int) (s scale) {
	if !e.seen {
		e = extent{low: 1, high: 1}
	}
	labels = min(max(labels, 3), 8)
	unit, size := a.unitFor(e)
	e.low, e.high = e.low/size, e.high/size
	switch {
	case a.Names != nil:
		return listScale(a.Names)
	case a.Log && e.high < 5*e.low: // too short to hold two of 1, 2 and 5
		s = Axis{}.linearScale(extent{e.low / 1.05, e.high * 1.05, true}, labels, unit)
		s.log = s.low > 0
	case a.Log:
		s = logScale(e, labels)
	default:
		s = a.linearScale(e, labels, unit)
	}
	s.low, s.high, s.title = s.low*size, s.high*size, a.Title
	for i := range s.ticks {
		s.ticks[i].value *= size
	}
	if unit != "" && a.Title != "" {
		s.title += " (" + unit + ")"
	}
	return s
}

func (a Axis) unitFor(e extent) (unit string, size float64) {
	switch span := e.high - e.low; {
	case a.Unit == Elapsed && span > 4*3600:
		return "h", 3600
	case a.Unit == Elapsed && span > 4*60:
		return "min", 60
	case a.Unit == Elapsed:
		return "s", 1
	case a.Unit == Seconds && e.high < 1e-4:
		return "µs", 1e-6
	case a.Unit == Seconds && e.high < 2:
		return "ms", 1e-3
	}
	return a.Unit, 1
}

func listScale(names []string) scale {
	s := scale{low: float64(len(names)) - 0.5, high: -0.5}
	for i, name := range names {
		s.ticks = append(s.ticks, tick{float64(i), shorten(name, widestName)})
	}
	return s
}

func (a Axis) linearScale(e extent, labels int, unit string) (s scale) {
	if a.Zero {
		e.low, e.high = min(e.low, 0), max(e.high, 0)
	}
	if a.Whole {
		e.low, e.high = math.Floor(e.low), math.Ceil(e.high)
	}
	if e.high-e.low <= max(1e-9*math.Abs(e.high), 1e-15) {
		e.high += max(1, math.Abs(e.high)/100)
	}
	step := roundStep((e.high-e.low)/float64(labels), unit)
	if a.Whole {
		step = max(step, 1)
	}
	s.low, s.high = math.Floor(e.low/step)*step, math.Ceil(e.high/step)*step
	near, pad := (e.high-e.low)/8, (e.high-e.low)/25 // an end is a tick only if that is near
	if a.Unit == Elapsed {
		near, pad = near/5, 0
	}
	if step > (e.high-e.low)/2 { // or else only one might be left
		near = step
	}
	if e.low-s.low > near {
		s.low = e.low - pad
	}
	if s.high-e.high > near {
		s.high = e.high + pad
	}
	for i := math.Ceil(s.low/step - 1e-6); i <= s.high/step+1e-6; i++ {
		s.ticks = append(s.ticks, tick{i * step, tickLabel(i*step, max(s.high, -s.low))})
	}
	return s
}

// roundStep returns the least step that people count in and that is at least as given.
func roundStep(least float64, unit string) float64 {
	counts := map[string][]float64{"min": {1, 2, 5, 10, 15, 30, 60, 120}, "h": {1, 2, 3, 6, 12, 24, 48}}[unit]
	decade := math.Pow(10, math.Floor(math.Log10(least)))
	for _, step := range append(counts, decade, 2*decade, 5*decade) {
		if step >= least*(1-1e-9) {
			return step
		}
	}
	return 10 * decade
}

func logScale(e extent, labels int) scale {
	pad := math.Pow(e.high/e.low, 0.03)
	s := scale{low: e.low / pad, high: e.high * pad, log: true}
	decades := math.Log10(s.high / s.low)
	every := int(math.Ceil(decades / float64(labels+1)))
	for power := int(math.Floor(math.Log10(s.low))); math.Pow10(power) <= s.high; power++ {
		for digit := 1; digit <= 9; digit++ {
			t := tick{value: float64(digit) * math.Pow10(power)}
			switch {
			case t.value < s.low || t.value > s.high || digit > 1 && every > 1:
				continue
			case digit == 1 && power%every == 0,
				(digit == 2 || digit == 5) && 3*decades <= float64(max(labels+1, 7)),
				digit == 3 && decades < 0.9:
				t.label = tickLabel(t.value, s.high)
			}
			s.ticks = append(s.ticks, t)
		}
	}
	return s
}

// tickLabel abbreviates thousands only on an axis that reaches well into them.
func tickLabel(v, high float64) string {
	suffix := ""
	for _, next := range []string{"k", "M", "G", "T", "P"} {
		if high >= 20_000 && math.Abs(v) >= 1000 {
			v, suffix = v/1000, next
		}
	}
	return Number(v, 11) + suffix
}

// Number writes a value to so many significant figures, with no exponent.
func Number(v float64, figures int) string {
	if v == 0 {
		return "0" // of either sign
	}
	return strings.Replace(humanize.Commaf(rounded(v, figures)), "-", "−", 1)
}

func rounded(v float64, figures int) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', figures, 64), 64)
	return v
}
