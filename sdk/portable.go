package sdk

import "math"

// Exp returns e to the power x, with the same bits on every runtime and processor, which
// [math.Exp] does not give. Its relative error is under 1e-15.
//
// Some processors also round x*y + z once where Wasm rounds twice. A policy that must decide
// alike everywhere writes float64(x*y) + z.
func Exp(x float64) float64 {
	switch {
	case math.IsNaN(x):
		return x
	case x > 710:
		return math.Inf(1)
	case x < -746:
		return 0
	}
	// The first part of ln 2 is short, so that its product with k is exact.
	const high = 0.693145751953125
	const low = math.Ln2 - high
	k := math.Floor(float64(x*math.Log2E) + 0.5)
	rest := x - float64(k*high) - float64(k*low)
	sum := 0.0
	for _, c := range &expSeries {
		sum = float64(sum*rest) + c
	}
	return math.Ldexp(sum, int(k))
}

// expSeries has 1/13! down to 1/0!.
var expSeries = [...]float64{
	1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800, 1.0 / 362880, 1.0 / 40320,
	1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1, 1,
}

// Log returns the natural logarithm of x, with the same bits on every runtime and processor,
// which [math.Log] does not give. Its relative error is under 1e-15.
func Log(x float64) float64 {
	if !(x > 0 && x <= math.MaxFloat64) {
		return math.Log(x) // an infinity or NaN
	}
	fraction, exponent := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, exponent = 2*fraction, exponent-1
	}
	z, sum := (fraction-1)/(fraction+1), 0.0
	for _, c := range &logSeries {
		sum = float64(sum*z*z) + c
	}
	return float64(sum*z) + float64(float64(exponent)*math.Ln2)
}

// logSeries is that of 2 atanh z, in odd powers from the highest.
var logSeries = [...]float64{2.0 / 19, 2.0 / 17, 2.0 / 15, 2.0 / 13, 2.0 / 11, 2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2}
