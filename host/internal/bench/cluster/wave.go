package cluster

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
)

const (
	wavePeriod = 3600 // seconds
	waveTrough = 0.15 // of the peak
	waveNoise  = 0.05
)

// Wave is the default traffic, with its description: a cosine that is slow enough for a
// rescale to pay. The tuples of a second depend only on it and the seed.
func Wave(peak float64, seed uint64) (tuples func(second int64) int, description string) {
	tuples = func(second int64) int {
		random := rand.New(rand.NewPCG(seed, uint64(second)*0x9e3779b97f4a7c15))
		height := (1 - math.Cos(2*math.Pi*float64(second%wavePeriod)/wavePeriod)) / 2
		rate := peak * (waveTrough + (1-waveTrough)*height) * (1 + waveNoise*random.NormFloat64())
		return int(max(0, rate) + random.Float64())
	}
	format := func(rate float64) string { return strconv.FormatFloat(rate, 'f', -1, 32) }
	return tuples, fmt.Sprintf("a noisy wave from %s to %s tuples a second and back every hour", format(waveTrough*peak), format(peak))
}
