package costmodel

import "slices"

// evidence sums up the samples of a site: their sizes, and the line through them.
type evidence struct {
	features [siteFeatures]float64
	sizes    []float64 // sorted, once training is over

	// Sums for least squares, weighted so that relative errors count.
	w, x, y, xx, xy float64
	// The line, once training is over, if the sizes differ enough to show a trend.
	hasTrend                    bool
	fixedSeconds, secondsPerRow float64
}

func (e *evidence) add(p point) {
	e.sizes = append(e.sizes, p.rows)
	y := p.seconds + floorSeconds
	w := 1 / (y * y)
	e.w, e.x, e.y = e.w+w, e.x+w*p.rows, e.y+w*y
	e.xx, e.xy = e.xx+w*p.rows*p.rows, e.xy+w*p.rows*y
}

// conclude follows the last add.
func (e *evidence) conclude() {
	slices.Sort(e.sizes)
	spread := e.w*e.xx - e.x*e.x
	if e.hasTrend = e.sizes[len(e.sizes)-1] >= 2*e.sizes[0] && spread > 0; e.hasTrend {
		e.secondsPerRow = max(0, (e.w*e.xy-e.x*e.y)/spread)
		e.fixedSeconds = max(floorSeconds, (e.y-e.secondsPerRow*e.x)/e.w)
	}
}

// growth returns by what factor the time changes between two sizes.
func (e *evidence) growth(from, to float64) float64 {
	if !e.hasTrend {
		// Assume the worst: a cost per row going up, and a fixed cost going down.
		return max(1, (to+1)/(from+1))
	}
	return (e.fixedSeconds + e.secondsPerRow*to) / (e.fixedSeconds + e.secondsPerRow*from)
}
