package equilibriaplus

import "math"

// A watch tells a lasting change from noise, by how far samples fall from what was expected.
type watch struct {
	outliers   int     // running
	rise, fall float64 // the sums of Page's test, which finds smaller changes
}

type verdict int

const (
	usual verdict = iota
	outlier
	shift
)

// So many outliers running are a change.
const mostOutliers = 3

func outlierAt(deviation float64) float64 { return 0.1 + float64(4*deviation) }

// judge takes the logarithm of a sample over its mean, and the noise in that.
func (w *watch) judge(surprise, deviation float64) verdict {
	if math.Abs(surprise) > outlierAt(deviation) {
		if w.outliers++; w.outliers < mostOutliers {
			return outlier
		}
	} else {
		slack := 0.02 + deviation/2
		*w = watch{rise: max(0, w.rise+surprise-slack), fall: max(0, w.fall-surprise-slack)}
		if max(w.rise, w.fall) <= 2*outlierAt(deviation) {
			return usual
		}
	}
	*w = watch{}
	return shift
}
