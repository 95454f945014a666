package forecast

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/phost-project/phost/models"
)

const (
	hiddenUnits = 6
	maxInputs   = maxWindows + guesses + 1
	// mostWeight lets a forecast count in full while its sigmoid still has a slope.
	mostWeight = 1.2

	// At first the windows together have this much weight, and each guess that.
	windowsStart = 0.3
	guessStart   = 0.02

	batchSize    = 32
	minBatches   = 300
	maxBatches   = 500
	epochs       = 12
	learningRate = 0.1
	// stiffness is how many samples' worth of evidence holds a weight at its start.
	stiffness = 3.0
)

// A network fuses forecasts of a change. Its inputs are those forecasts and then
// 1 over the steps ahead. One hidden layer gives each forecast a weight, and the
// output is their weighted sum: so it scales with them, even beyond all that
// training saw, and is no change if none of them is.
type network struct {
	forecasts int
	unit      float64 // a usual change
	// weights has, for each hidden unit, one per input and a bias; then, for each
	// forecast, one per hidden unit and a bias.
	weights []float64
}

// A pass holds the layers of one evaluation. The first two end in a 1, for the biases.
type pass struct {
	input  [maxInputs + 1]float64
	hidden [hiddenUnits + 1]float64
	shares [maxInputs]float64
}

func (n *network) intoHidden(w []float64, unit int) []float64 {
	return w[unit*(n.forecasts+2):][:n.forecasts+2]
}

func (n *network) intoOutput(w []float64, forecast int) []float64 {
	return w[hiddenUnits*(n.forecasts+2)+forecast*(hiddenUnits+1):][:hiddenUnits+1]
}

// squash maps any number to between -1 and 1. Its slope is (1-|squash(x)|)².
func squash(x float64) float64 { return x / (1 + math.Abs(x)) }

func (n *network) forward(p *pass, in []float64) (change float64) {
	for i, forecast := range in[:n.forecasts] {
		p.input[i] = squash(forecast / n.unit)
	}
	p.input[n.forecasts], p.input[n.forecasts+1] = 2*in[n.forecasts]-1, 1
	for h := range hiddenUnits {
		p.hidden[h] = squash(dot(n.intoHidden(n.weights, h), p.input[:]))
	}
	p.hidden[hiddenUnits] = 1
	for i, forecast := range in[:n.forecasts] {
		p.shares[i] = 1 / (1 + math.Exp(-dot(n.intoOutput(n.weights, i), p.hidden[:])))
		change += forecast * mostWeight * p.shares[i]
	}
	return change
}

// backward adds the gradient of p's output, times scale, to gradient.
func (n *network) backward(gradient []float64, p *pass, in []float64, scale float64) {
	var toHidden [hiddenUnits + 1]float64
	for i, forecast := range in[:n.forecasts] {
		slope := scale * forecast * mostWeight * p.shares[i] * (1 - p.shares[i])
		addScaled(n.intoOutput(gradient, i), p.hidden[:], slope)
		addScaled(toHidden[:], n.intoOutput(n.weights, i), slope)
	}
	for h := range hiddenUnits {
		flatness := 1 - math.Abs(p.hidden[h])
		addScaled(n.intoHidden(gradient, h), p.input[:], toHidden[h]*flatness*flatness)
	}
}

func addScaled(to, from []float64, scale float64) {
	for i, v := range from[:len(to)] {
		to[i] += scale * v
	}
}

// newNetwork starts with the first forecasts weighted in the given proportions.
func newNetwork(forecasts int, first []float64, unit float64, rng *rand.Rand) *network {
	n := &network{forecasts, unit, make([]float64, hiddenUnits*(forecasts+2)+forecasts*(hiddenUnits+1))}
	for i := range hiddenUnits * (forecasts + 2) {
		n.weights[i] = rng.Float64() - 0.5
	}
	for i := range forecasts {
		weight := guessStart
		if i < len(first) {
			weight = first[i] * windowsStart
		}
		n.intoOutput(n.weights, i)[hiddenUnits] = math.Log(weight / (mostWeight - weight))
	}
	return n
}

// trainNetwork lowers the absolute error with Adam, at a falling rate. Weights
// are drawn back to their start, the more so the fewer the samples and the larger
// the errors: an exact pattern is believed at once.
func trainNetwork(ctx context.Context, in models.Matrix, changes, decayWeights []float64, rng *rand.Rand) (*network, error) {
	// Errors grow about as the root of the step. Dividing by it lets near steps count.
	emphasis := func(r int) float64 { return math.Sqrt(in.Values[(r+1)*in.Columns-1]) }
	var unit, meanEmphasis float64
	for r, change := range changes {
		unit += math.Abs(change) / float64(len(changes))
		meanEmphasis += emphasis(r) / float64(len(changes))
	}
	n := newNetwork(in.Columns-1, decayWeights, max(unit, 1/maxValue), rng)
	size := len(n.weights)
	initial := slices.Clone(n.weights)
	gradient, mean, square := make([]float64, size), make([]float64, size), make([]float64, size)
	pull := stiffness / float64(len(changes))
	rounds := min(max(epochs*len(changes)/batchSize, minBatches), maxBatches)
	meanBias, squareBias := 1.0, 1.0
	usualMiss := 1.0 // of late, in units
	var p pass
	for round := range rounds {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for i := range gradient {
			gradient[i] = pull * usualMiss * (n.weights[i] - initial[i])
		}
		clear(gradient[:hiddenUnits*(n.forecasts+2)]) // the hidden layer is free
		for range batchSize {
			r := rng.IntN(len(changes))
			row := in.Values[r*in.Columns:][:in.Columns]
			miss := (n.forward(&p, row) - changes[r]) / n.unit
			usualMiss += (math.Abs(miss) - usualMiss) / (8 * batchSize)
			sign := squash(20 * miss) // softened near 0, so that a perfect fit stays put
			n.backward(gradient, &p, row, sign*emphasis(r)/meanEmphasis/n.unit/batchSize)
		}
		rate := learningRate * (1 - float64(round)/float64(rounds))
		meanBias, squareBias = meanBias*0.9, squareBias*0.99
		for i, g := range gradient {
			mean[i] += 0.1 * (g - mean[i])
			square[i] += 0.01 * (g*g - square[i])
			n.weights[i] -= rate * mean[i] / (1 - meanBias) / (math.Sqrt(square[i]/(1-squareBias)) + 1e-4)
		}
	}
	return n, nil
}
