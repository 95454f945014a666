package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Style is a colour and a marker. The markers tell styles apart in grey.
type Style struct {
	Color   color.NRGBA
	corners int // of the marker
	turn    float64
	hollow  bool
}

// palette is Okabe and Ito's, which is safe for the colour-blind, with grey for its yellow.
// It starts with a dark colour and a light one.
var palette = [...]color.NRGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
	{0xd5, 0x5e, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x22, 0x22, 0x22, 0xff}, {0x99, 0x99, 0x99, 0xff},
}

// Distinct is how many styles differ in both colour and marker.
const Distinct = len(palette)

// Nth returns a style by its number.
func Nth(i int) Style {
	s := []Style{{corners: 10}, {corners: 4, turn: 0.5}, {corners: 3}, {corners: 4}}[i%4]
	s.Color, s.hollow = palette[i%Distinct], i%Distinct >= 4
	return s
}

// Styles for what is not data.
var (
	Black = Style{Color: palette[6], corners: 10}
	Grey  = Style{Color: palette[7], corners: 10}
	Red   = Style{Color: palette[4], corners: 3, turn: 0.5}

	axisPen = draw.LineStyle{Color: palette[6], Width: 0.5}
	gridPen = draw.LineStyle{Color: color.Gray{0xe4}, Width: 0.5}
)

// Hollow returns the style with its marker in outline.
func (s Style) Hollow() Style {
	s.hollow = true
	return s
}

// Faded returns the style with an opacity from 0 to 1.
func (s Style) Faded(opacity float64) Style {
	s.Color.A = uint8(255 * opacity)
	return s
}

func (s Style) pen(width vg.Length, dashed bool) draw.LineStyle {
	pen := draw.LineStyle{Color: s.Color, Width: width}
	if dashed {
		pen.Dashes = []vg.Length{4, 2}
	}
	return pen
}

// mark draws the style's marker at each point.
func (s *sheet) mark(style Style, radius vg.Length, points ...vg.Point) {
	radius *= 1 + 2/vg.Length(style.corners*style.corners) // so that all look as large
	outlines := make([][]vg.Point, len(points))
	for i, p := range points {
		for corner := range style.corners + 1 {
			sin, cos := math.Sincos(2 * math.Pi * (float64(corner) + style.turn) / float64(style.corners))
			outlines[i] = append(outlines[i], p.Add(vg.Point{X: vg.Length(sin), Y: vg.Length(cos)}.Scale(radius)))
		}
	}
	if style.hollow {
		s.stroke(style.pen(0.8, false), outlines...)
	} else {
		s.fill(style.Color, outlines...)
	}
}
