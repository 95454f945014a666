package dynoplus

import "github.com/phost-project/phost/sdk"

// unitRows is what a time "per row" is for. Until sizes have varied, so many rows are
// guessed to take as long as the fixed part does.
const unitRows = 3000

// A regression's terms begin with these. Then come those of each device, a pair for each
// operator, and a pair for each choice. A pair is for the fixed time and the time per row.
const (
	// quickWarmUp and slowWarmUp slow all of a job's first batches alike, as a JVM does.
	quickWarmUp = iota
	slowWarmUp
	// firstRun slows a batch in which an operator is on a device for the first time.
	firstRun
	// allBefore is how much slower every device was before the last change.
	allBefore
	// typical is the pair of an average operator on an average device.
	typical
	sharedTerms = typical + 2
)

// These are the terms of a device.
const (
	before      = 0 // how much slower it was before the last change
	onDevice    = 1 // the pair of an average operator there
	toDevice    = 3 // the pair of an average transfer
	deviceTerms = 5
)

func (g *regression) deviceTerm(d int) int    { return sharedTerms + deviceTerms*d }
func (g *regression) operatorTerm(op int) int { return g.deviceTerm(g.devices) + 2*op }
func (g *regression) choiceTerm(i int) int    { return g.operatorTerm(g.operators) + 2*i }
func (g *regression) size() int               { return g.choiceTerm(len(g.choices)) }

// warmUp returns how much is left of each part of the warm-up, after so many batches.
func warmUp(batches float64) (quick, slow float64) {
	return sdk.Exp(-batches / 12), sdk.Exp(-batches / 45)
}

// A prior says that a term is normal about the sum of an offset and some earlier terms.
type prior struct {
	offset, deviation float64
	parents           []int
}

func about(offset, deviation float64, parents ...int) prior { return prior{offset, deviation, parents} }

func (p prior) mean(terms []float64) float64 {
	sum := p.offset
	for _, parent := range p.parents {
		sum += terms[parent]
	}
	return sum
}

// priors returns one for each term. Through them, what one choice takes says something of
// the same operator on other devices, and of other operators on the same device.
func (g *regression) priors(v *view) []prior {
	all := append(make([]prior, 0, g.size()),
		about(0, 0.3), about(0, 0.5), about(0.3, 0.4), about(0, 1), about(g.level, 5), about(0, 3, typical))
	launch := about(0, 2, typical)
	if least := sdk.Log(gpuSeconds); g.level < least {
		launch = about(least, 2)
	}
	for _, d := range v.Devices {
		if d.Kind == sdk.GPU {
			all = append(all, about(0, 1.5, allBefore), launch, about(-1.5, 1.5, typical+1), launch, about(-1, 1.5, typical+1))
			continue
		}
		all = append(all, about(0, 0.4, allBefore),
			about(0, 0.7, typical), about(0, 0.25, typical+1), about(-3, 1, typical), about(-3, 1, typical+1))
	}
	for range g.operators {
		all = append(all, about(0, 0.7), about(0, 1.7))
	}
	for _, c := range g.choices {
		if c.isOperator() {
			device, op := g.deviceTerm(c.low)+onDevice, g.operatorTerm(c.site)
			fixed, perRow := 0.4, 0.25
			if v.Devices[c.low].Kind == sdk.GPU {
				fixed, perRow = 0.6, 0.8
			}
			all = append(all, about(0, fixed, device, op), about(0, perRow, device+1, op+1))
			continue
		}
		// A transfer moves the rows that the operator at its end takes in.
		device, op := g.deviceTerm(v.farEnd(c.low, c.high))+toDevice, g.operatorTerm(v.Edges[c.site].To)
		all = append(all, about(0, 0.5, device), about(0, 1, device+1, op+1))
	}
	return all
}
