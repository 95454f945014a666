package dynoplus

import (
	"math"
	"math/bits"
	"slices"

	"github.com/phost-project/phost/sdk"
)

// Variances here are relative: 0.01 is a deviation of a tenth.
const (
	// drift is the variance that a time gains in each batch that does not measure it.
	drift = 0.01 / 3600
	// bend is the variance of a line's error, about an octave and a half from its data.
	bend = 0.004
	// farthest is the distance past which the doubt is all in the slope.
	farthest = 10
	// slopeVariance is that of the share of a time which grows with the rows. Until
	// two sizes have been seen that share is anything from 0 to 1, and often near either.
	slopeVariance = 0.25
	// splitVariance is that of a time known only as a share of one total.
	splitVariance = 0.25
	// surprise is the most deviations by which one sample is believed to be off.
	surprise = 4
	// optimism is how many deviations a hopeful time is below the expected one.
	optimism = 2
	// leastSeconds keeps ratios of times finite.
	leastSeconds = 1e-9
)

// A curve is the time of one choice, by the batch's size: an operator on a device at
// that device's first speed, or a transfer between two.
type curve struct {
	bins     []bin   // at most one for each octave of size
	from, to int32   // the memory's devices; an operator has the same one twice
	ranAt    float64 // a batch
	company  float64 // how many parts its last time was of
	runs     float64
	// splits counts the changes of placement that have told it apart from what it is
	// timed with. It is infinite once it has been timed alone.
	splits float64
	noise  spread
	// held is the sign of the last sample's error, if that was too large to believe.
	held float64
}

// A bin is the mean of the samples in an octave.
type bin struct {
	octave                int32
	size, seconds, weight float64
	at                    float64 // the batch of the last one
}

// A spread is a running mean of squared errors.
type spread struct{ sum, weight float64 }

func (s *spread) add(square float64) {
	const keep = 0.99
	s.sum, s.weight = float64(keep*s.sum)+square, float64(keep*s.weight)+1
}

// variance starts from a prior that counts as a few samples.
func (s spread) variance(prior float64) float64 {
	const samples, least = 6, 0.001
	return max(least, (s.sum+float64(samples*prior))/(s.weight+samples))
}

// An estimate is a mean time, with the variance of that mean and of one run about it.
type estimate struct{ seconds, doubt, noise float64 }

// A fit is a line through a curve's bins, as seen from one size.
type fit struct {
	level, levelDoubt float64 // the seconds at the centre of the data, and their variance
	// growth is the share of that which grows with the rows, and step is how far the size
	// is from the centre, as a share of it. Both deviations are absolute.
	growth, growthDeviation, step float64
	noise                         float64
}

func (f fit) estimate() estimate {
	ratio := 1 + float64(f.growth*f.step)
	off := f.growthDeviation * f.step / ratio
	return estimate{f.level * ratio, f.levelDoubt + float64(off*off), f.noise}
}

// least is the lowest plausible time, given some more variance.
func (f fit) least(doubt float64) float64 {
	growth := min(max(f.growth-math.Copysign(optimism*f.growthDeviation, f.step), 0), 1)
	return f.level * (1 + float64(growth*f.step)) * sdk.Exp(-optimism*math.Sqrt(f.levelDoubt+doubt))
}

// sizeOf keeps an empty batch's size positive.
func sizeOf(rows int) float64 { return float64(max(rows, 0)) + 1 }

// at fits a line around the bin nearest to a size, trusting the others less the older
// and farther they are. The curve must have a bin.
func (c *curve) at(size, now, usualNoise float64) fit {
	noise := c.noise.variance(usualNoise)
	near, gap := c.bins[0], math.Inf(1)
	for _, b := range c.bins {
		if d := distance(size, b.size); d < gap {
			near, gap = b, d
		}
	}
	// Sizes and times are in units of that bin's, and sizes count from it.
	var w, wx, wy float64
	wxx, wxy := 1/slopeVariance, 0.5/slopeVariance
	for _, b := range c.bins {
		x, y := b.size/near.size-1, b.seconds/near.seconds
		weight := 1 / (max(y*y, 1) * (b.variance(now, noise) + float64(bend*distance(near.size, b.size))))
		w, wx, wy = w+weight, wx+float64(weight*x), wy+float64(weight*y)
		wxx, wxy = wxx+float64(weight*x*x), wxy+float64(weight*x*y)
	}
	centre, level := wx/w+1, wy/w
	precision := max(wxx-wx*wx/w, 1/slopeVariance)
	slope := (wxy - float64(wx*level)) / precision
	return fit{
		level: level * near.seconds, levelDoubt: min(1/(w*level*level)+float64(bend*min(gap, farthest)), 1),
		// No time falls as the rows grow, or grows faster than they do.
		growth: min(max(slope*centre/level, 0), 1), growthDeviation: centre / level / math.Sqrt(precision),
		step: size/(centre*near.size) - 1, noise: noise,
	}
}

// distance is about the square of the logarithm of a ratio, and more for large ones.
func distance(a, b float64) float64 { return (a - b) * (a - b) / (a * b) }

func (b bin) variance(now, noise float64) float64 {
	return noise/b.weight + float64(drift*(now-b.at))
}

// blur is the variance that comes of never having been timed alone.
func (c *curve) blur() float64 { return splitVariance / (1 + float64(c.splits/8)) }

// add averages a sample into its bin, where the earlier ones count for at most so many.
func (c *curve) add(size, seconds, now, noise, most float64) {
	c.runs++
	octave := int32(bits.Len64(uint64(size)))
	i := slices.IndexFunc(c.bins, func(b bin) bool { return b.octave == octave })
	if i < 0 {
		c.bins = append(c.bins, bin{octave, size, max(seconds, leastSeconds), 1, now})
		return
	}
	b := &c.bins[i]
	b.weight, b.at = min(noise/b.variance(now, noise), most)+1, now
	b.size += (size - b.size) / b.weight
	b.seconds += (max(seconds, leastSeconds) - b.seconds) / b.weight
}

// errorOf is the logarithm of a sample's ratio to the mean. noise is taken to be
// lognormal, so that is below zero on average, which is put right here.
func (e estimate) errorOf(seconds float64) float64 {
	return sdk.Log(max(seconds, leastSeconds)/e.seconds) + float64(e.noise/2)
}
