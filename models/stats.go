package models

import (
	"math/bits"
	"slices"
)

// mean sums offsets from the first value, so the mean of equal values is exact.
func mean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += v - values[0]
	}
	return values[0] + sum/float64(len(values))
}

// median reorders values, of which there is at least one, and none NaN. Of an
// even number, it returns the mean of the middle two.
func median(values []float64) float64 {
	middle := len(values) / 2
	selectNth(values, middle)
	if len(values)%2 == 1 {
		return values[middle]
	}
	return mean([]float64{slices.Max(values[:middle]), values[middle]})
}

// selectNth puts values[n] where sorting would, with nothing greater before it.
func selectNth(values []float64, n int) {
	// After too many poor pivots, sorting bounds the time.
	for tries := 2 * bits.Len(uint(len(values))); len(values) > 8 && tries > 0; tries-- {
		a, b, c := values[0], values[len(values)/2], values[len(values)-1]
		pivot := max(min(a, b), min(max(a, b), c))
		below := 0
		for i, v := range values {
			values[i], values[below] = values[below], v
			below += oneIf(v < pivot)
		}
		if n < below {
			values = values[:below]
			continue
		}
		upTo := below
		for i := below; i < len(values); i++ {
			v := values[i]
			values[i], values[upTo] = values[upTo], v
			upTo += oneIf(v <= pivot)
		}
		if n < upTo {
			return
		}
		values, n = values[upTo:], n-upTo
	}
	slices.Sort(values)
}

// normalize scales values, none negative, to sum to 1, unless all are zero.
func normalize(values []float64) []float64 {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	if sum > 0 {
		for i := range values {
			values[i] /= sum
		}
	}
	return values
}

func addScaled(sums, values []float64, scale float64) {
	for i, v := range values {
		sums[i] += float64(v * scale)
	}
}
