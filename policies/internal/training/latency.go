package training

import (
	"math"

	"github.com/phost-project/phost/policies/internal/running"
)

const (
	// A rise counts if it passes alpha by so many standard errors. With a test every
	// batch, fewer would trip on noise within hours.
	beyondNoise = 4.5
	// A size of batch needs so many latencies before others are compared with them.
	leastBaseline = 5
	// sizesPerOctave says how finely sizes are told apart.
	sizesPerOctave = 8
)

// A latencyWatch notices latency rising during a pause (Eq. 10). It compares each
// batch with the first few of its size, since heavier traffic is not model decay.
type latencyWatch struct {
	window    int
	baselines map[int]*baseline
	ratios    running.History // of latency to its baseline; one more than the window
	// noise is half the mean square of the steps between ratios. Unlike their
	// variance, it does not grow with a slow creep.
	noise running.Mean
}

type baseline struct{ latency, rows running.Mean }

func newLatencyWatch(window int) *latencyWatch {
	return &latencyWatch{window: window, baselines: map[int]*baseline{}}
}

func (w *latencyWatch) rose(rows, latency, alpha float64) bool {
	if !(latency > 0) {
		return false
	}
	fraction, octave := math.Frexp(rows + 1)
	size := octave*sizesPerOctave + int(2*sizesPerOctave*fraction)
	b := w.baselines[size]
	if b == nil {
		b = new(baseline)
		w.baselines[size] = b
	}
	// Within a size, a larger batch may take longer in proportion.
	rose := b.latency.N >= leastBaseline &&
		w.judge(latency/b.latency.Value/max(1, (rows+1)/(b.rows.Value+1)), b.latency.N, alpha)
	if b.latency.N < float64(w.window) {
		b.latency.Add(latency)
		b.rows.Add(rows)
	}
	return rose
}

// judge takes the next ratio, whose baseline is the mean of so many batches.
func (w *latencyWatch) judge(ratio, batches, alpha float64) bool {
	w.ratios.Add(ratio, w.window+1)
	n := len(w.ratios)
	if n == 1 {
		return false
	}
	// The noise is that of the batches before, or a jump would hide itself.
	deviation, known := math.Sqrt(w.noise.Value), w.noise.N >= leastBaseline
	step := ratio - w.ratios[n-2]
	w.noise.Add(float64(step*step) / 2)
	if !known {
		return false
	}
	// An estimate from few steps may be far too low.
	margin := float64(beyondNoise*deviation) * (1 + 8/w.noise.N)
	l := float64(n - 1)
	before, now := average(w.ratios[:n-1]), average(w.ratios[1:])
	jumped := (now-before)/before > alpha+float64(margin*math.Sqrt2)/l
	crept := now-1 > alpha+float64(margin*math.Sqrt(1/l+1/batches))
	return jumped || crept
}
