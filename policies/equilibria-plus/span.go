package equilibriaplus

// A span is the logarithm of a latency or a power: the least, the likeliest and the most
// that it could be.
type span struct{ low, mid, high float64 }

// unknown is wider than any measurement, and unlike infinities it survives arithmetic.
var unknown = span{-100, 0, 100}

func exactly(x float64) span { return span{x, x, x} }

// moved returns the span some way off, given a span of slopes.
func (s span) moved(slopes span, distance float64) span {
	a, b := float64(slopes.low*distance), float64(slopes.high*distance)
	return span{s.low + min(a, b), s.mid + float64(slopes.mid*distance), s.high + max(a, b)}
}

func (s span) less(x float64) span { return span{s.low - x, s.mid - x, s.high - x} }

func (s span) clamp(x float64) float64 { return min(max(x, s.low), s.high) }

func larger(a, b span) span { return span{max(a.low, b.low), max(a.mid, b.mid), max(a.high, b.high)} }
