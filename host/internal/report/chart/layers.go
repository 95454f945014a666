package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
)

// An XY is a point, in the units of the data.
type XY struct{ X, Y float64 }

// A Layer is something drawn in a panel. One with no name is left out of the legend.
type Layer interface {
	// measure tells of each value that the axes must reach.
	measure(x, y func(float64))
	draw(*frame)
	key() key
}

func measureAll(points []XY, x, y func(float64)) {
	for _, p := range points {
		x(p.X)
		y(p.Y)
	}
}

func swatch(name string, c color.Color) key {
	return key{name, func(s *sheet, at vg.Point) {
		half := vg.Point{X: sampleWidth/2 - 1, Y: 3.5}
		s.fill(c, box(at.Sub(half), at.Add(half)))
	}}
}

// A Line joins points, and breaks at those that are unknown.
type Line struct {
	Name   string
	Points []XY
	Style  Style
	// Steps holds each value until the next. Marked adds a few of the style's markers.
	Steps, Marked, Dashed bool
}

func (l Line) measure(x, y func(float64)) { measureAll(l.Points, x, y) }

func (l Line) draw(f *frame) {
	var lines [][]vg.Point
	var line []vg.Point
	for _, p := range append(slices.Clip(l.Points), XY{math.NaN(), math.NaN()}) {
		at, known := f.at(p)
		if l.Steps && len(line) > 0 && f.X.shows(p.X) {
			line = append(line, vg.Point{X: at.X, Y: line[len(line)-1].Y})
		}
		switch {
		case known:
			line = append(line, at)
		case len(line) == 1:
			f.mark(l.Style, 1.2, line[0])
			line = nil
		case len(line) > 1:
			lines, line = append(lines, straighten(line)), nil
		}
	}
	f.stroke(l.Style.pen(1, l.Dashed), lines...)
	if l.Marked {
		f.mark(l.Style, 2.3, l.spaced(f)...)
	}
}

// straighten drops the points that lie within a level stretch.
func straighten(line []vg.Point) []vg.Point {
	kept := line[:1]
	for i := 1; i < len(line); i++ {
		if i == len(line)-1 || line[i].Y != kept[len(kept)-1].Y || line[i].Y != line[i+1].Y {
			kept = append(kept, line[i])
		}
	}
	return kept
}

// spaced picks the points to mark, about equally far apart. Each style
// starts elsewhere, so that lines that coincide can all be seen.
func (l Line) spaced(f *frame) (marked []vg.Point) {
	every := float64(f.area.Size().X+f.area.Size().Y) / 8
	gap := every * float64(1+3*slices.Index(palette[:], l.Style.Color)%Distinct) / float64(Distinct)
	var from *vg.Point
	for _, p := range l.Points {
		switch at, known := f.at(p); {
		case known && from == nil:
			from = &at
		case known && math.Hypot(float64(at.X-from.X), float64(at.Y-from.Y)) >= gap:
			marked, from, gap = append(marked, at), &at, every
		}
	}
	return marked
}

func (l Line) key() key {
	return key{l.Name, func(s *sheet, at vg.Point) {
		half := vg.Point{X: sampleWidth / 2}
		if s.stroke(l.Style.pen(1, l.Dashed), []vg.Point{at.Sub(half), at.Add(half)}); l.Marked {
			s.mark(l.Style, 2.3, at)
		}
	}}
}

// A Band fills the space between two lines that have the same X values. The axes reach
// its top, and may cut its bottom off.
type Band struct {
	Name      string
	Low, High []XY
	Style     Style
}

func (b Band) measure(x, y func(float64)) { measureAll(b.High, x, y) }
func (b Band) key() key                   { return swatch(b.Name, b.Style.Color) }

func (b Band) draw(f *frame) {
	var low, high []vg.Point
	for i := range b.High {
		if top, known := f.at(b.High[i]); known {
			bottom, known := f.at(b.Low[i])
			if !known || bottom.Y < f.area.Min.Y {
				bottom.Y = f.area.Min.Y
			}
			low, high = append(low, bottom), append(high, top)
		}
	}
	slices.Reverse(low)
	f.fill(b.Style.Color, slices.Concat(high, low))
}

// Dots mark points.
type Dots struct {
	Name   string
	Points []XY
	Style  Style
	Radius vg.Length
}

func (d Dots) measure(x, y func(float64)) { measureAll(d.Points, x, y) }

func (d Dots) key() key {
	return key{d.Name, func(s *sheet, at vg.Point) { s.mark(d.Style, min(max(d.Radius, 2), 4), at) }}
}

func (d Dots) draw(f *frame) {
	var points []vg.Point
	for _, p := range d.Points {
		if at, known := f.at(p); known {
			points = append(points, at)
		}
	}
	f.mark(d.Style, d.Radius, points...)
}

// A Level is a dotted line across the whole panel.
type Level struct {
	Name  string
	At    float64
	Style Style
}

func (l Level) measure(_, y func(float64)) { y(l.At) }

func (l Level) draw(f *frame) {
	if f.Y.shows(l.At) {
		l.drawAt(f.sheet, f.area.Min.X, f.area.Max.X, f.up(l.At))
	}
}

func (l Level) key() key {
	return key{l.Name, func(s *sheet, at vg.Point) { l.drawAt(s, at.X-sampleWidth/2, at.X+sampleWidth/2, at.Y) }}
}

func (l Level) drawAt(s *sheet, left, right, y vg.Length) {
	pen := l.Style.pen(1, false)
	pen.Dashes = []vg.Length{1, 1.5}
	s.stroke(pen, []vg.Point{{X: left, Y: y}, {X: right, Y: y}})
}
