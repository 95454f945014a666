package pcstreamplus

import "github.com/phost-project/phost/sdk"

// dice are a linear congruential generator, of which only the high bits are used. The search
// draws for every node that it considers, so a draw must take next to nothing, in Wasm too.
type dice uint64

func (d *dice) next() uint64 {
	*d = *d*6364136223846793005 + 1442695040888963407
	return uint64(*d) >> 32
}

func (d *dice) below(n int) int32 { return int32(d.next() * uint64(n) >> 32) }
func (d *dice) uniform() float64  { return float64(float64(int64(d.next())) / (1 << 32)) }

// luck has Gumbel's distribution. Taking the choice whose gain plus luck is highest takes each
// with its Boltzmann probability.
func (d *dice) luck() float64 { return gumbel[uint8(d.next()>>24)] }

// gumbel has the quantiles, found by bisection since sdk.Exp is the same on every runtime.
var gumbel = func() (all [256]float64) {
	for i := range all {
		x := 2.0
		for step := 4.0; step > 0.001; step /= 2 {
			if sdk.Exp(-sdk.Exp(-x)) < (float64(i)+0.5)/256 {
				x += step
			} else {
				x -= step
			}
		}
		all[i] = x
	}
	return all
}()

func (d *dice) shuffled(n int) []int32 {
	all := make([]int32, n)
	for i := range all {
		j := d.below(i + 1)
		all[i], all[j] = all[j], int32(i)
	}
	return all
}
