package dynoplus

import (
	"fmt"
	"math"
	"slices"

	"github.com/phost-project/phost/sdk"
)

// Page's cumulative sum test, in deviations. One batch counts for no more than
// surprise, so a lone stall raises no alarm and two in a row do.
const (
	slack     = 0.75
	suspicion = 2
	alarm     = 6.4
)

// settled is the doubt below which a factor is left alone, and the curves do the rest.
const settled = 0.0005

// A device has one factor for the times of all its operators, so that a change seen in
// any of them carries over to the rest, at every size.
type device struct {
	name           string
	factor, doubt  float64 // doubt is the variance of factor
	fastest        float64 // the least factor that it has settled on
	before         float64 // factor before the last change
	changedAt      float64 // a batch, or 0
	slower, faster float64 // the test's sums
	testedAt       float64 // a batch

	coreMHz, memoryMHz float64 // as last read, or 0
	// idleSeconds is how long the job has worked since the device was last looked at.
	idleSeconds float64
}

func newDevice(name string) *device {
	return &device{name: name, factor: 1, fastest: 1, before: 1}
}

// evidence is what one batch says of a device's speed: the logarithms of its times over
// the expected ones.
type evidence struct {
	misses    []float64
	precision float64
}

func (e *evidence) add(miss, variance float64) {
	e.misses, e.precision = append(e.misses, miss), e.precision+1/variance
}

// median is not moved by a change in one operator. Its variance has a floor, since the
// curves' own errors go together and do not average out.
func (e *evidence) median() (miss, variance float64) {
	const floor, inefficiency = 0.003, 1.3
	slices.Sort(e.misses)
	n := len(e.misses)
	return (e.misses[(n-1)/2] + e.misses[n/2]) / 2, inefficiency/e.precision + floor
}

// weigh tests for a change, and refines the factor while that is in doubt.
func (d *device) weigh(e evidence, now float64) {
	if len(e.misses) == 0 {
		return
	}
	d.testedAt = now
	miss, variance := e.median()
	z := min(max(miss/math.Sqrt(variance+d.doubt), -surprise), surprise)
	d.slower, d.faster = max(0, d.slower+z-slack), max(0, d.faster-z-slack)
	switch {
	case max(d.slower, d.faster) > alarm:
		d.before, d.changedAt, d.fastest = d.factor, now, min(d.fastest, d.factor)
		d.slower, d.faster, d.doubt = 0, 0, variance
		d.scale(miss)
	case math.Abs(z) < surprise && d.doubt > settled:
		gain := d.doubt / (d.doubt + variance)
		d.doubt = float64(d.doubt * (1 - gain))
		d.scale(gain * miss)
	}
}

func (d *device) scale(logarithm float64) {
	const most = 1e9
	d.factor = min(max(d.factor*sdk.Exp(logarithm), 1/most), most)
}

func (d *device) suspect() bool { return max(d.slower, d.faster) > suspicion }

// readClock doubts the factor by as much as a clock has moved. How much a time depends
// on that clock is left for the next batch to show.
func (d *device) readClock(last *float64, mhz float64) {
	if !(mhz > 0) || mhz == *last {
		return
	}
	if *last > 0 {
		d.doubt = min(d.doubt+distance(mhz, *last), 1)
	}
	*last = mhz
}

// notable is the least ratio of speeds that counts as news.
const notable = 1.25

// news describes a recent change, if there was one.
func (d *device) news(now float64) string {
	const recentBatches = 60
	switch ratio := d.factor / d.before; {
	case d.changedAt == 0 || now-d.changedAt > recentBatches:
	case ratio > notable:
		return fmt.Sprintf("%s has become %.1f times slower", d.name, ratio)
	case ratio < 1/notable:
		return fmt.Sprintf("%s has become %.1f times faster", d.name, 1/ratio)
	}
	return ""
}
