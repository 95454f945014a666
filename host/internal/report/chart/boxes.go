package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Box is given by opposite corners. If their Y is NaN, it has the panel's whole height.
type Box struct{ From, To XY }

// Boxes are filled rectangles, each at least wide enough to be seen.
type Boxes struct {
	Name  string
	Boxes []Box
	Style Style
}

func (b Boxes) key() key { return swatch(b.Name, b.Style.Color) }

func (b Boxes) measure(x, y func(float64)) {
	for _, r := range b.Boxes {
		measureAll([]XY{r.From, r.To}, x, y)
	}
}

func (b Boxes) draw(f *frame) {
	var boxes [][]vg.Point
	for _, r := range b.Boxes {
		from, fromKnown := f.at(r.From)
		to, toKnown := f.at(r.To)
		if math.IsNaN(r.From.Y) {
			from.Y, to.Y, fromKnown, toKnown = f.area.Min.Y, f.area.Max.Y, f.X.shows(r.From.X), f.X.shows(r.To.X)
		}
		if short := 0.8 - vg.Length(math.Abs(float64(to.X-from.X))); short > 0 {
			from.X, to.X = from.X-short/2, to.X+short/2
		}
		if fromKnown && toKnown {
			boxes = append(boxes, box(from, to))
		}
	}
	f.fill(b.Style.Color, boxes...)
}

// Rules are upright lines through the whole panel.
type Rules struct {
	Name  string
	At    []float64
	Style Style
	// Moments are thin, and capped with the style's marker. Other rules are dashed.
	Moments bool
}

func (r Rules) measure(x, _ func(float64)) {
	for _, at := range r.At {
		x(at)
	}
}

func (r Rules) key() key {
	return key{r.Name, func(s *sheet, at vg.Point) { r.drawAt(s, at.Y-4.5, at.Y+3, at.X) }}
}

func (r Rules) draw(f *frame) {
	var xs []vg.Length
	for _, at := range slices.Sorted(slices.Values(r.At)) {
		if x := f.across(at); f.X.shows(at) && (xs == nil || x > xs[len(xs)-1]+2) {
			xs = append(xs, x)
		}
	}
	r.drawAt(f.sheet, f.area.Min.Y, f.area.Max.Y, xs...)
}

func (r Rules) drawAt(s *sheet, bottom, top vg.Length, xs ...vg.Length) {
	var lines [][]vg.Point
	var tops []vg.Point
	for _, x := range xs {
		lines, tops = append(lines, []vg.Point{{X: x, Y: top}, {X: x, Y: bottom}}), append(tops, vg.Point{X: x, Y: top})
	}
	if !r.Moments {
		s.stroke(r.Style.pen(1, true), lines...)
		return
	}
	s.stroke(r.Style.Faded(0.5).pen(0.5, false), lines...)
	s.mark(r.Style, 2.2, tops...)
}

// A Bar lies in a row of a list. It has its value in words, and whiskers unless those are NaN.
type Bar struct {
	Row              int
	Value, Low, High float64
	Words            string
	Style            Style
}

func (Bar) key() key { return key{} }

func (b Bar) measure(x, _ func(float64)) {
	roomForWords := 1.2 + 0.05*float64(len(b.Words))
	for _, v := range []float64{b.Value, b.Low, b.High} {
		x(v)
		x(roomForWords * v)
	}
	x(-(roomForWords - 1) * min(0, b.Value))
}

func (b Bar) draw(f *frame) {
	end, known := f.at(XY{b.Value, float64(b.Row)})
	if !known {
		f.write("unknown", vg.Point{X: f.across(0) + 3, Y: end.Y}, `fill="#777"`)
		return
	}
	half, right := vg.Point{Y: 4.5}, max(end.X, f.across(0))
	f.fill(b.Style.Color, box(vg.Point{X: f.across(0), Y: end.Y - half.Y}, end.Add(half)))
	if f.X.shows(b.Low) && f.X.shows(b.High) {
		low, high, half := vg.Point{X: f.across(b.Low), Y: end.Y}, vg.Point{X: f.across(b.High), Y: end.Y}, half.Scale(0.5)
		f.stroke(draw.LineStyle{Color: color.Black, Width: 0.7},
			[]vg.Point{low, high}, []vg.Point{low.Sub(half), low.Add(half)}, []vg.Point{high.Sub(half), high.Add(half)})
		right = max(right, high.X)
	}
	f.write(b.Words, vg.Point{X: right + 3, Y: end.Y}, "")
}
