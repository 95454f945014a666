package dynoplus

import (
	"math"
	"slices"

	"github.com/phost-project/phost/sdk"
)

const (
	// tails is the degrees of freedom of one time's error, which is taken to follow Student's t. A
	// mean of many is near normal, so that the fit cannot dismiss it.
	tails = 5
	// leastMisfit is the least variance of true times about the lines.
	leastMisfit = 0.0004
	// stepWork is about how many products the steps of one fit may take after the first.
	stepWork = 2_000_000
)

// refresh fits the terms if there are new ones, or the samples have changed enough. It takes
// a few Gauss-Newton steps, and leaves any more to the next batch.
func (g *regression) refresh(v *view) {
	const enough, mostSteps, leastGain = 0.5, 6, 0.1
	n := g.size()
	if len(g.terms) == n && g.unfitted < enough {
		return
	}
	priors := g.priors(v)
	for _, p := range priors[len(g.terms):] {
		g.terms = append(g.terms, p.mean(g.terms))
	}
	g.exponentiate()
	g.unfitted = enough
	for range min(1+stepWork/(n*n*n/6), mostSteps) {
		if g.step(priors) < leastGain {
			g.unfitted = 0
			break
		}
	}
	g.measureMisfit()
}

// measureMisfit finds how much of the samples' errors their noise does not explain.
func (g *regression) measureMisfit() {
	// The terms were fitted to these very samples, so others would miss by more.
	const inSample, largest = 2, 0.3
	sum, count := 0.0, 2.0
	for i := range g.samples {
		if s := &g.samples[i]; s.weight >= wellKnown {
			miss := min(math.Abs(g.miss(s)), largest)
			sum, count = sum+float64(miss*miss)-g.noiseOf(s)/s.weight, count+1
		}
	}
	g.misfit = max(inSample*sum/count, leastMisfit)
}

func (g *regression) exponentiate() {
	g.factors = g.factors[:0]
	for _, term := range g.terms {
		g.factors = append(g.factors, sdk.Exp(term))
	}
}

// step moves the terms towards the mode, and returns by how much their deviance fell.
func (g *regression) step(priors []prior) float64 {
	const longest, halvings = 2, 6
	n := len(g.terms)
	g.root, g.vector = zeroed(g.root, triangleSize(n)), zeroed(g.vector, n)
	was := g.deviance(priors, func(gradient []slope, miss, weight float64) {
		g.root.addOuter(gradient, weight)
		for _, s := range gradient {
			g.vector[s.term] += float64(s.by * miss * weight)
		}
	})
	g.root.factor(n)
	g.root.solve(g.vector)
	g.root.solveTransposed(g.vector)
	from, length := slices.Clone(g.terms), longest/max(slices.Max(g.vector), -slices.Min(g.vector), longest)
	for range halvings {
		for i, by := range g.vector {
			g.terms[i] = from[i] + float64(length*by)
		}
		g.exponentiate()
		if now := g.deviance(priors, func([]slope, float64, float64) {}); now < was {
			return was - now
		}
		length /= 2
	}
	copy(g.terms, from)
	g.exponentiate()
	return 0
}

// deviance is minus twice the logarithm of the terms' posterior density, but for a constant.
// It passes on each prior and sample as an equation for least squares.
func (g *regression) deviance(priors []prior, each func(gradient []slope, miss, weight float64)) (sum float64) {
	for i, p := range priors {
		g.gradient = g.gradient[:0]
		for _, parent := range p.parents {
			g.gradient = append(g.gradient, slope{parent, -1})
		}
		g.gradient = append(g.gradient, slope{i, 1})
		miss, weight := p.mean(g.terms)-g.terms[i], 1/(p.deviation*p.deviation)
		each(g.gradient, miss, weight)
		sum += float64(miss * miss * weight)
	}
	for i := range g.samples {
		s := &g.samples[i]
		freedom := float64(tails * s.weight)
		miss, scale := g.miss(s), float64(freedom*g.variance(s))
		each(g.gradient, miss, (freedom+1)/(scale+float64(miss*miss)))
		sum += float64((freedom + 1) * sdk.Log(1+miss*miss/scale))
	}
	return sum
}

// variance is that of a sample's error, if the terms are right.
func (g *regression) variance(s *sample) float64 {
	variance := g.noiseOf(s)/s.weight + g.misfit + float64(drift*(g.batches-s.at))
	if s.first > 0 {
		// First runs differ, and the more so the slower they are.
		variance += 0.04 + float64(0.15*g.terms[firstRun]*g.terms[firstRun])
	}
	if s.outdated > 0 {
		variance += 0.005 // a change is seldom the same for every operator
	}
	return variance
}

func (g *regression) noiseOf(s *sample) float64 {
	return s.noise.variance(g.noise.variance(firstNoise))
}

// miss returns the logarithm of a sample's time over the expected one. It leaves the gradient
// of the expected one's logarithm in g.gradient.
func (g *regression) miss(s *sample) float64 {
	gradient := g.gradient[:0]
	gradient = append(gradient, slope{quickWarmUp, s.quick}, slope{slowWarmUp, s.slow}, slope{firstRun, s.first})
	shared, cold, total := len(gradient), 0.0, 0.0
	for _, by := range gradient {
		cold += float64(by.by * g.terms[by.term])
	}
	for d := range g.devices * s.outdated {
		gradient = append(gradient, slope{term: g.deviceTerm(d) + before})
	}
	for _, i := range s.choices {
		fixed, growing := g.seconds(i, s.size)
		if c := g.choices[i]; s.outdated > 0 && c.isOperator() {
			then := &gradient[shared+c.low]
			fixed, growing = float64(fixed*g.factors[then.term]), float64(growing*g.factors[then.term])
			then.by += fixed + growing
		}
		gradient = append(gradient, slope{g.choiceTerm(i), fixed}, slope{g.choiceTerm(i) + 1, growing})
		total += fixed + growing
	}
	inverse := 1 / total
	for i := range gradient[shared:] {
		gradient[shared+i].by *= inverse
	}
	g.gradient = gradient
	return sdk.Log(s.seconds*inverse) - cold
}

// doubt returns the variance of whatever g.gradient is the gradient of.
func (g *regression) doubt() float64 {
	g.vector = zeroed(g.vector, len(g.terms))
	for _, s := range g.gradient {
		g.vector[s.term] = s.by
	}
	g.root.solve(g.vector)
	return dot(g.vector, g.vector)
}
