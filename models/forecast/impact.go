package forecast

import "math"

// impactSteps is how many changes a load impact coefficient covers.
const impactSteps = 16

// load is the used share of a node: 1 less the paper's resource score. A series
// that stands alone is its own load.
func (v view) load(t int, memoryWeight float64) float64 {
	if v.other == nil {
		return v.own.at(t)
	}
	cpu, memory := v.own.at(t), v.other.at(t)
	if v.isMemory {
		cpu, memory = memory, cpu
	}
	return memoryWeight*memory + (1-memoryWeight)*cpu
}

// impact is the load impact coefficient of x at t, the paper's Eq. 14: from -1
// to 1, as the latest changes of x went against the load's or with them. It is
// NaN if it does not pass the gate, or if either has not changed.
func (v view) impact(x series, t int, o Options) float64 {
	var sum, weights, largestX, largestLoad float64
	weight, fade := 1.0, math.Exp(-o.Decay)
	load := v.load(t, o.MemoryWeight)
	for k := t; k > t-impactSteps; k-- {
		before := v.load(k-1, o.MemoryWeight)
		if dx, dLoad := x.at(k)-x.at(k-1), load-before; !math.IsNaN(dx + dLoad) {
			sum += weight * dx * dLoad
			weights += weight
			largestX, largestLoad = max(largestX, math.Abs(dx)), max(largestLoad, math.Abs(dLoad))
		}
		weight, load = weight*fade, before
	}
	if coefficient := sum / (largestX * largestLoad * weights); min(coefficient, 1) > o.Gate {
		return coefficient
	}
	return math.NaN()
}

// decayWeights returns the weights of d windows, oldest first, which add up to 1.
func decayWeights(d int, decay float64) []float64 {
	weights, sum := make([]float64, d), 0.0
	for q := range weights {
		weights[q] = math.Exp(-decay * float64(d-1-q))
		sum += weights[q]
	}
	for q := range weights {
		weights[q] /= sum
	}
	return weights
}
