package pcstream

// dice are a SplitMix64 generator. The request's own needs 128-bit products, which Wasm
// lacks, so it only gives the seed.
type dice uint64

func (d *dice) next() uint64 {
	*d += 0x9e3779b97f4a7c15
	x := uint64(*d)
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	return (x ^ x>>27) * 0x94d049bb133111eb >> 32
}

func (d *dice) below(n int) int  { return int(d.next() * uint64(n) >> 32) }
func (d *dice) uniform() float64 { return float64(int64(d.next())) / (1 << 32) }

func upTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

func (d *dice) shuffled(n int) []int {
	all := upTo(n)
	for i := range all {
		j := d.below(i + 1)
		all[i], all[j] = all[j], all[i]
	}
	return all
}
