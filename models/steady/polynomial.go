package steady

import (
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

const (
	minDegree, maxDegree = 2, 5
	// ridge penalises every coefficient but the constant, with time scaled to run from -1 to 1.
	ridge = 0.01
)

// A fit is a polynomial through evenly spaced values.
type fit struct {
	degree     int
	adjustedR2 float64
	weights    []float64
	step       float64 // of time, from one value to the next
}

// slope returns the mean derivative over the last so many steps, or NaN if nothing could be
// fitted. At the very end, a polynomial of high degree only follows the noise.
func (f fit) slope(steps int) float64 {
	if f.weights == nil {
		return math.NaN()
	}
	rise, power := 0.0, 1.0
	for _, w := range f.weights {
		rise, power = rise+w*(1-power), power*(1-float64(steps)*f.step)
	}
	return rise / float64(steps)
}

// bestFit returns the ridge polynomial with the highest adjusted R², of at least four
// values.
func bestFit(y []float64) fit {
	n := len(y)
	total := stat.PopVariance(y, nil) * float64(n)
	if total == 0 {
		return fit{degree: minDegree, adjustedR2: 1, weights: []float64{y[0]}}
	}
	powers := mat.NewDense(n, maxDegree+1, nil)
	for i := range n {
		for k, power := 0, 1.0; k <= maxDegree; k++ {
			powers.Set(i, k, power)
			power *= 2*float64(i)/float64(n-1) - 1
		}
	}
	target := mat.NewVecDense(n, y)
	best := fit{adjustedR2: math.Inf(-1)}
	for degree := minDegree; degree <= min(maxDegree, n-2); degree++ {
		x := powers.Slice(0, n, 0, degree+1)
		var (
			gram                   mat.SymDense
			factors                mat.Cholesky
			moments, weights, miss mat.VecDense
		)
		gram.SymOuterK(1, x.T())
		for k := 1; k <= degree; k++ {
			gram.SetSym(k, k, gram.At(k, k)+ridge)
		}
		moments.MulVec(x.T(), target)
		if !factors.Factorize(&gram) || factors.SolveVecTo(&weights, &moments) != nil {
			continue
		}
		miss.MulVec(x, &weights)
		miss.SubVec(&miss, target)
		f := fit{degree: degree, adjustedR2: 1 - mat.Dot(&miss, &miss)/total*float64(n-1)/float64(n-degree-1)}
		f.weights, f.step = weights.RawVector().Data, 2/float64(n-1)
		if f.adjustedR2 > best.adjustedR2 {
			best = f
		}
	}
	return best
}
