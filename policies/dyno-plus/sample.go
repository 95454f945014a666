package dynoplus

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/phost-project/phost/sdk"
)

// A sample is the mean of some like times: of the same choices together, in the same conditions.
type sample struct {
	choices []int // in order
	conditions

	weight, size, seconds float64
	quick, slow           float64 // what was left of the warm-up
	at                    float64 // the batch of the last one
	noise                 spread
	slower, faster        float64 // the sums of the test for a change
}

type conditions struct {
	octave   int     // of the size
	age      int     // the octave of the batch's number, while the job warms up
	outdated int     // 1 if it is from before the last change
	first    float64 // 1 if it had an operator's first run on a device
}

// A sample of wellKnown times says more of the next than the terms do.
const wellKnown = 3

// learn takes in the times of a batch.
func (g *regression) learn(v *view, r *reading, size float64) {
	const warmBatches, youngest = 256, 8
	now := sample{weight: 1, size: size, at: g.batches + 1}
	now.octave, now.age = bits.Len64(uint64(size)), bits.Len(uint(min(g.batches, warmBatches))/youngest)
	now.quick, now.slow = warmUp(g.batches)
	var times []sample
	for _, t := range r.timings {
		s := now
		s.seconds = t.seconds
		for _, p := range r.partsOf(t) {
			if p.device == transfer && p.cell.isOperator() {
				continue // the edge's ends were on one device
			}
			i := g.choice(p.cell)
			// The first batch of all is left to the warm-up.
			if s.choices = append(s.choices, i); g.choices[i].isNew() && g.batches > 0 {
				s.first = 1
			}
			g.choices[i].runs++
		}
		if slices.Sort(s.choices); len(s.choices) > 0 && s.seconds > leastSeconds {
			times = append(times, s)
		}
	}
	if len(g.terms) < g.size() {
		g.refresh(v)
	}
	g.batches++
	for _, s := range times {
		g.add(s)
	}
}

// add tests one time for a change, and averages it into its sample. A time that is too long
// to believe counts as the longest that is not, so a stall moves little.
func (g *regression) add(s sample) {
	const heaviest, sureAlarm, slowAlarm = 100, 5, 9
	// tolerance is added to the variance in the test, so that a bend in a curve raises no alarm.
	const tolerance = 0.01
	like := &sample{}
	if i := slices.IndexFunc(g.samples, s.isLike); i >= 0 {
		like = &g.samples[i]
	}
	miss, noise := g.miss(&s), g.noiseOf(like)
	var doubt float64
	if like.weight >= wellKnown {
		miss, doubt = miss-g.miss(like), noise/like.weight // so that a poor fit is not taken for a change
	} else {
		doubt = g.doubt() + g.misfit
	}
	if s.first == 0 {
		deviation := math.Sqrt(noise + doubt + tolerance)
		z := miss / deviation
		like.slower, like.faster = max(0, like.slower+min(z, surprise)-slack), max(0, like.faster-z-slack)
		if z < -sureAlarm || max(like.slower, like.faster) > slowAlarm {
			g.outdate()
			g.keep(s)
			return
		}
		if square := float64(min(miss*miss/(noise+doubt), surprise*surprise) * noise); doubt < noise {
			g.noise.add(square)
			like.noise.add(square)
		}
		s.seconds *= sdk.Exp(min(surprise-z, 0) * deviation)
	}
	if like.weight == 0 {
		g.keep(s)
		return
	}
	like.weight, like.at = min(like.weight+1, heaviest), s.at
	like.size += (s.size - like.size) / like.weight
	like.seconds += (s.seconds - like.seconds) / like.weight
	like.quick += (s.quick - like.quick) / like.weight
	like.slow += (s.slow - like.slow) / like.weight
	g.unfitted += 1 / like.weight
}

func (s *sample) isLike(other sample) bool {
	return s.conditions == other.conditions && slices.Equal(s.choices, other.choices)
}

// keep adds a sample, in place of the one that has waited longest for a time if there is no room.
func (g *regression) keep(s sample) {
	if len(g.samples) >= keptSamples {
		oldest := slices.MinFunc(g.samples, func(a, b sample) int { return cmp.Compare(a.at, b.at) }).at
		i := slices.IndexFunc(g.samples, func(s sample) bool { return s.at == oldest })
		g.samples = slices.Delete(g.samples, i, i+1)
	}
	g.samples = append(g.samples, s)
	g.unfitted++
}

// outdate marks all samples as being from before a change. They still tell operators apart,
// but no longer say how fast a device is. Those from before an earlier change are first
// brought to the speeds that have held since.
func (g *regression) outdate() {
	if g.changedAt == g.batches {
		return // another time of this batch has shown it
	}
	for i := range g.samples {
		s := &g.samples[i]
		then := g.miss(s)
		s.outdated = 0
		s.seconds *= sdk.Exp(then - g.miss(s))
		s.outdated = 1
	}
	g.terms[allBefore] = 0
	for d := range g.devices {
		g.terms[g.deviceTerm(d)+before] = 0
	}
	g.exponentiate()
	g.changedAt = g.batches
}

// shareNear returns the share of the times seen that were of batches of about a size.
func (g *regression) shareNear(size float64) float64 {
	const octaves = 2
	octave, near, all := bits.Len64(uint64(size)), 0.0, 1.0
	for i := range g.samples {
		s := &g.samples[i]
		if all += s.weight; max(s.octave-octave, octave-s.octave) <= octaves {
			near += s.weight
		}
	}
	return near / all
}
