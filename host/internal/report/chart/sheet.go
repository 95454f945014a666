package chart

import (
	"bytes"
	"fmt"
	"html"
	"image/color"
	"math"
	"strings"
	"sync"
	"unicode"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font/opentype"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

const (
	fontSize   vg.Length = 8.5
	lineHeight vg.Length = 12
	// The first three have the same widths. No font is embedded.
	fontFamily = "Helvetica, Arial, 'Liberation Sans', sans-serif"
	// slack leaves room for a viewer that has none of them.
	slack = 1.12

	centred    = `text-anchor="middle"`
	flushRight = `text-anchor="end"`
)

var face = sync.OnceValue(func() *font.Face {
	parsed, err := opentype.Parse(liberationsansregular.TTF)
	if err != nil {
		panic(err) // it is compiled in
	}
	return &font.Face{Font: font.Font{Size: fontSize}, Face: parsed}
})

func textWidth(text string) vg.Length {
	width := face().Width(text)
	for _, r := range text {
		if r >= 0x2e80 || unicode.IsSymbol(r) { // square scripts, emoji and signs are wider still in other fonts
			width += fontSize / 4
		}
	}
	return width * slack
}

// shorten drops the middle of a text until it fits: names often differ at their ends.
func shorten(text string, width vg.Length) string {
	runes := []rune(text)
	for keep := min(len(runes)/2, int(width/4)); keep > 0 && textWidth(text) > width; keep-- {
		text = string(runes[:keep]) + "…" + string(runes[len(runes)-keep+1:])
	}
	return text
}

// escape also replaces the characters that XML cannot hold.
func escape(text string) string {
	return html.EscapeString(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == 0xfffe || r == 0xffff {
			return unicode.ReplacementChar
		}
		return r
	}, text))
}

// A sheet is an SVG in the making, with y upwards. Its text is kept apart from the canvas,
// which would fix the left end of each label, and so misplace it in any other font.
type sheet struct {
	canvas        *vgsvg.Canvas
	width, height vg.Length
	text          bytes.Buffer
}

func newSheet(width, height vg.Length) *sheet {
	height = vg.Length(math.Ceil(float64(height)))
	s := &sheet{canvas: vgsvg.New(width, height), width: width, height: height}
	s.fill(color.White, box(vg.Point{}, vg.Point{X: width, Y: height}))
	return s
}

// write sets a line of text with its middle at the point's height.
func (s *sheet) write(text string, at vg.Point, attributes string) {
	if text != "" {
		fmt.Fprintf(&s.text, "<text x=\"%.1f\" y=\"%.1f\" %s>%s</text>\n", at.X, s.height-at.Y+0.35*fontSize, attributes, escape(text))
	}
}

func (s *sheet) writeUpward(text string, at vg.Point) {
	s.write(text, at, fmt.Sprintf(`%s transform="rotate(-90 %.1f %.1f)"`, centred, at.X, s.height-at.Y))
}

func (s *sheet) stroke(pen draw.LineStyle, lines ...[]vg.Point) {
	if len(lines) > 0 {
		(&draw.Canvas{Canvas: s.canvas}).SetLineStyle(pen)
		s.canvas.Stroke(pathOf(lines))
	}
}

func (s *sheet) fill(c color.Color, polygons ...[]vg.Point) {
	if len(polygons) > 0 {
		s.canvas.SetColor(c)
		s.canvas.Fill(pathOf(polygons))
	}
}

// pathOf makes one path of many lines, to a tenth of a point. Both keep files small.
func pathOf(lines [][]vg.Point) (path vg.Path) {
	round := func(l vg.Length) vg.Length { return vg.Length(math.Round(10*float64(l)) / 10) }
	for _, line := range lines {
		for i, p := range line {
			if p = (vg.Point{X: round(p.X), Y: round(p.Y)}); i == 0 {
				path.Move(p)
			} else {
				path.Line(p)
			}
		}
	}
	return path
}

func box(a, b vg.Point) []vg.Point { return []vg.Point{a, {X: b.X, Y: a.Y}, b, {X: a.X, Y: b.Y}} }

// finish swaps the canvas's outer element for one that HTML can hold too.
func (s *sheet) finish(title string) []byte {
	var drawn bytes.Buffer
	_, _ = s.canvas.WriteTo(&drawn) // a buffer cannot fail
	shapes := drawn.Bytes()
	shapes = shapes[bytes.Index(shapes, []byte("<g ")):bytes.LastIndex(shapes, []byte("</svg>"))]
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]gpt" height="%[2]gpt" viewBox="0 0 %[1]g %[2]g" role="img" `+
		"font-family=\"%s\" font-size=\"%g\" stroke-linejoin=\"round\">\n<title>%s</title>\n%s%s</svg>\n",
		s.width, s.height, fontFamily, fontSize, escape(title), shapes, &s.text)
}
