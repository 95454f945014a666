// Package chart lays out figures, and draws them as SVG that stands alone. It knows
// nothing of records.
//
// It uses gonum/plot's canvas without its root package, which would link twelve fonts
// into phost.
package chart

import (
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Widths, in points, that suit a paper: across the page, and in one column.
const (
	Wide   vg.Length = 504
	Narrow vg.Length = 288
)

const (
	margin     vg.Length = 4
	rightSpace vg.Length = 14 // for half of the last tick's label
	columnGap  vg.Length = 28
	rowGap     vg.Length = 7
	tickLength vg.Length = 3
)

// A Chart is one or more panels.
type Chart struct {
	// Title is not drawn: it names the picture for those who cannot see it.
	Title string
	// Stamp stands in a corner, to say that the figures are not measured.
	Stamp string
	Width vg.Length
	// Columns, if not 0, sets panels side by side, all with the first one's Y axis.
	// Otherwise they are stacked, over the last one's X axis.
	Columns int
	Panels  []Panel
}

// A Panel is a pair of axes. Its layers are drawn in order, and its legend stands above them.
type Panel struct {
	Heading string
	X, Y    Axis
	Height  vg.Length
	Layers  []Layer
}

// A frame is a panel in its place.
type frame struct {
	Panel
	*sheet
	area   draw.Canvas
	x, y   scale
	legend [][]key
}

// SVG draws the chart. Numbers that an axis cannot show, such as NaN, are left out.
func (c Chart) SVG() []byte {
	frames := c.frames()
	left := vg.Length(0)
	for _, f := range frames {
		left = max(left, margin+f.y.breadth())
	}
	columns := max(1, c.Columns)
	width := (c.Width - left - rightSpace - columnGap*vg.Length(columns-1)) / vg.Length(columns)
	depth := margin // from the top, until the height is known
	for row := range slices.Chunk(frames, columns) {
		depth = c.placeRow(row, left, width, depth)
	}
	if c.Columns == 0 {
		depth += 2*lineHeight + tickLength - rowGap
	} else if c.Stamp != "" {
		depth += lineHeight - rowGap
	}

	s := newSheet(c.Width, depth+margin)
	for i, f := range frames {
		f.sheet, f.area = s, draw.Canvas{Canvas: s.canvas, Rectangle: f.area.Add(vg.Point{Y: s.height})}
		f.draw(c.Columns > 0 || i == len(frames)-1, i%columns == 0)
	}
	s.write(c.Stamp, vg.Point{X: c.Width - margin, Y: margin + lineHeight/2}, `text-anchor="end" font-style="italic" fill="#555"`)
	return s.finish(c.Title)
}

func (c Chart) frames() (frames []*frame) {
	var shared extent
	xs := make([]extent, len(c.Panels))
	for i, p := range c.Panels {
		var y extent
		for _, l := range p.Layers {
			l.measure(func(v float64) { xs[i].add(p.X, v); shared.add(p.X, v) }, func(v float64) { y.add(p.Y, v) })
		}
		frames = append(frames, &frame{Panel: p, y: p.Y.fit(y, int(p.Height/16))})
	}
	for i, f := range frames {
		if c.Columns == 0 {
			xs[i], f.X = shared, frames[len(frames)-1].X
		}
		f.x = f.X.fit(xs[i], max(4, int(c.Width/vg.Length(58*max(1, c.Columns)))))
	}
	return frames
}

// placeRow returns the depth at which the next row starts.
func (c Chart) placeRow(row []*frame, left, width, depth vg.Length) vg.Length {
	lines := 0
	for _, f := range row {
		if f.legend = wrapKeys(f.Layers, width); f.Heading != "" {
			lines = max(lines, 1+len(f.legend))
		}
		lines = max(lines, len(f.legend))
	}
	depth += vg.Length(lines)*lineHeight + margin
	for i, f := range row {
		x := left + vg.Length(i)*(width+columnGap)
		f.area.Rectangle = vg.Rectangle{Min: vg.Point{X: x, Y: -depth - f.Height}, Max: vg.Point{X: x + width, Y: -depth}}
	}
	if c.Columns > 0 {
		depth += lineHeight + tickLength
	}
	return depth + row[0].Height + rowGap
}

func (f *frame) draw(labelX, labelY bool) {
	f.drawY(labelY)
	for _, l := range f.Layers {
		l.draw(f)
	}
	f.drawX(labelX)
	y := f.area.Max.Y + margin + lineHeight/2
	for _, line := range slices.Backward(f.legend) {
		f.drawKeys(line, vg.Point{X: f.area.Min.X, Y: y})
		y += lineHeight
	}
	f.write(shorten(f.Heading, f.area.Size().X+rightSpace), vg.Point{X: f.area.Min.X, Y: y}, "")
}

func (f *frame) drawX(labelled bool) {
	a := f.area
	rules := [][]vg.Point{{{X: a.Min.X, Y: a.Max.Y}, a.Min, {X: a.Max.X, Y: a.Min.Y}}}
	for _, t := range f.x.ticks {
		at, length := f.across(t.value), tickLength
		if t.label == "" {
			length /= 2
		}
		rules = append(rules, []vg.Point{{X: at, Y: a.Min.Y}, {X: at, Y: a.Min.Y - length}})
		if labelled {
			f.write(t.label, vg.Point{X: at, Y: a.Min.Y - tickLength - lineHeight/2}, centred)
		}
	}
	f.stroke(axisPen, rules...)
	if labelled {
		f.write(f.x.title, vg.Point{X: a.Center().X, Y: a.Min.Y - tickLength - 1.5*lineHeight}, centred)
	}
}

func (f *frame) drawY(labelled bool) {
	a := f.area
	var grid, rules [][]vg.Point
	for _, t := range f.y.ticks {
		at, length := f.up(t.value), tickLength/2
		if t.label != "" && f.Y.Names == nil {
			grid, length = append(grid, []vg.Point{{X: a.Min.X, Y: at}, {X: a.Max.X, Y: at}}), tickLength
		}
		rules = append(rules, []vg.Point{{X: a.Min.X, Y: at}, {X: a.Min.X - length, Y: at}})
		if labelled {
			f.write(t.label, vg.Point{X: a.Min.X - tickLength - 2, Y: at}, flushRight)
		}
	}
	f.stroke(gridPen, grid...)
	f.stroke(axisPen, rules...)
	f.writeUpward(f.y.title, vg.Point{X: margin + lineHeight/3, Y: a.Center().Y})
}

func (f *frame) across(x float64) vg.Length { return f.area.X(f.x.share(x)) }
func (f *frame) up(y float64) vg.Length     { return f.area.Y(f.y.share(y)) }

// at reports false for a point that the axes cannot show.
func (f *frame) at(p XY) (vg.Point, bool) {
	return vg.Point{X: f.across(p.X), Y: f.up(p.Y)}, f.X.shows(p.X) && f.Y.shows(p.Y)
}

// A key is an entry of a legend. Its sample is drawn about a point.
type key struct {
	name   string
	sample func(*sheet, vg.Point)
}

const (
	sampleWidth vg.Length = 14
	widestKey   vg.Length = 190
)

func (k key) width() vg.Length { return sampleWidth + 3 + textWidth(k.name) + 6 }

func wrapKeys(layers []Layer, width vg.Length) (lines [][]key) {
	used := width
	for _, l := range layers {
		k := l.key()
		if k.name = shorten(k.name, widestKey); k.name == "" {
			continue
		}
		if used += k.width(); used > width+rightSpace {
			lines, used = append(lines, nil), k.width()
		}
		lines[len(lines)-1] = append(lines[len(lines)-1], k)
	}
	return lines
}

func (s *sheet) drawKeys(line []key, at vg.Point) {
	for _, k := range line {
		k.sample(s, at.Add(vg.Point{X: sampleWidth / 2}))
		s.write(k.name, at.Add(vg.Point{X: sampleWidth + 3}), "")
		at.X += k.width()
	}
}
