package dynoplus

import (
	"cmp"
	"math"
	"slices"

	"github.com/phost-project/phost/sdk"
)

// learn takes in a batch that ran, and returns its time, or 0 if nothing was timed.
// The devices' factors come first, so that curves take up only what those leave.
func (m *memory) learn(o *sdk.PlaceOutcome) float64 {
	v := m.viewOf(o.Plan)
	r := &m.reading
	r.read(v, o)
	m.batches, m.lastSeconds = m.batches+1, cmp.Or(r.seconds, m.lastSeconds)
	l := lesson{memory: m, view: v, size: sizeOf(o.Rows)}
	for _, t := range r.timings {
		l.expect(r.partsOf(t))
	}
	seen := make([]evidence, len(v.devices))
	for _, t := range r.timings {
		l.testSpeed(r.partsOf(t), t.seconds, seen)
	}
	for i, d := range v.devices {
		d.weigh(seen[i], m.batches)
		if d.idleSeconds += r.seconds; slices.Contains(o.Devices, i) {
			d.idleSeconds = 0
		}
	}
	for _, t := range r.timings {
		l.teach(r.partsOf(t), t.seconds)
	}
	if isCoarse(o) && r.seconds > leastSeconds {
		m.startRegression(v, l.size, r.seconds)
	}
	if g := m.regressionOf(v); g != nil {
		g.learn(v, r, l.size)
	}
	return r.seconds
}

// A lesson is one batch being learned from.
type lesson struct {
	*memory
	view *view
	size float64
}

func (l *lesson) factor(p part) float64 {
	if p.device == transfer {
		return 1
	}
	return l.view.devices[p.device].factor
}

// expect notes what was known of some parts that were timed together.
func (l *lesson) expect(parts []part) {
	for i := range parts {
		p, company := &parts[i], float64(len(parts))
		if company == 1 && p.blur() > 0 {
			*p.curve = curve{from: p.from, to: p.to, splits: math.Inf(1)} // a time of its own beats any share
		}
		p.moved = p.ranAt < l.batches-1 || p.company != company
		if p.ranAt, p.company = l.batches, company; len(p.bins) > 0 {
			p.expected = l.fit(p.curve, l.size).estimate()
		}
	}
}

// A sum is what some parts were expected to take together.
type sum struct {
	estimate
	unknown float64 // how many have never run, and are left out
}

func (l *lesson) sum(parts []part) (s sum) {
	for _, p := range parts {
		if p.expected.seconds == 0 {
			s.unknown++
			continue
		}
		seconds := float64(p.expected.seconds * l.factor(p))
		s.seconds += seconds
		s.doubt += float64(seconds * seconds * p.doubt())
		s.noise += float64(seconds * p.expected.noise)
	}
	if s.seconds > 0 {
		s.doubt, s.noise = s.doubt/(s.seconds*s.seconds), s.noise/s.seconds
	}
	return s
}

// doubt leaves out how a total is split for as long as the same total is measured.
func (p part) doubt() float64 {
	if p.moved && p.blur() > 0 {
		return p.expected.doubt + splitVariance
	}
	return p.expected.doubt
}

// testSpeed adds a time to the evidence on one device. Of several, it blames one that
// is not a CPU: if that is wrong, the work moves to the CPU, which is then timed alone.
func (l *lesson) testSpeed(parts []part, seconds float64, seen []evidence) {
	blamed := transfer
	for _, p := range parts {
		if p.device != transfer && (blamed == transfer || !l.view.isCPU(p.device)) {
			blamed = p.device
		}
		if p.runs < 2 {
			return // a first run may have been slow for being the first
		}
	}
	if blamed == transfer {
		return
	}
	all, own := l.sum(parts), 0.0
	for _, p := range parts {
		if p.device == blamed {
			own += float64(p.expected.seconds * l.factor(p))
		}
	}
	share, miss := own/all.seconds, all.errorOf(seconds)
	if len(parts) > 1 {
		// It would have had to take this much of its own time, for the total to be so.
		miss = sdk.Log(max(1+(sdk.Exp(miss)-1)/share, 0.05))
	}
	// A total that is too long is measured against what the device then took.
	share = max(share, 1-(all.seconds-own)/seconds)
	seen[blamed].add(miss, (all.noise+all.doubt)/(share*share))
}

// teach shares a time out among its parts: mostly to those that are least known.
func (l *lesson) teach(parts []part, seconds float64) {
	all := l.sum(parts)
	if all.unknown == 0 && !l.believes(parts, all, seconds) {
		return
	}
	share := func(p part) float64 {
		expected := float64(p.expected.seconds * l.factor(p))
		switch {
		case all.unknown > 0 && expected == 0:
			return max(seconds-all.seconds, seconds/10) / all.unknown
		case all.unknown > 0:
			return expected
		}
		weight := expected * expected * p.doubt() / (all.doubt * all.seconds * all.seconds)
		return max(expected+float64(weight*(seconds-all.seconds)), expected/4)
	}
	shared := 0.0
	for _, p := range parts {
		shared += share(p)
	}
	for _, p := range parts {
		// Only a change of placement tells parts apart, so it must not be drowned by repeats.
		most := math.Inf(1)
		if p.moved && p.blur() > 0 {
			most, p.splits = 1, p.splits+1
		}
		p.add(l.size, share(p)*seconds/shared/l.factor(p), l.batches, p.noise.variance(l.noise.variance(firstNoise)), most)
	}
}

// believes updates the noise, and says whether to learn from a time. One that is far
// off is held back, and if the next agrees then the parts start afresh.
func (l *lesson) believes(parts []part, all sum, seconds float64) bool {
	miss, variance := all.errorOf(seconds), all.noise+all.doubt
	z := miss / math.Sqrt(variance)
	square := float64(min(z*z, surprise*surprise) * all.noise)
	if all.doubt < all.noise {
		l.noise.add(square)
		for _, p := range parts {
			p.noise.add(square)
		}
	}
	held := 0.0
	if math.Abs(z) > surprise {
		held = math.Copysign(1, z)
	}
	believed := true
	for _, p := range parts {
		switch {
		case held == 0:
			// What may be a change of the whole device is not for one curve to take up.
			believed = believed && (p.device == transfer || p.runs < 2 || !p.moved || all.doubt > 2*all.noise || !l.view.devices[p.device].suspect())
			p.held = 0
		case p.held == held || p.runs == 1 && held < 0:
			p.bins, p.held = p.bins[:0], 0
		default:
			believed, p.held = false, held
		}
	}
	return believed || slices.ContainsFunc(parts, func(p part) bool { return len(p.bins) == 0 })
}
