package models

import "math/bits"

// A binSet has a bit for each bin.
type binSet [allBins / 64]uint64

// binsFrom returns the set of first and all later bins.
func binsFrom(first int) binSet {
	var s binSet
	for i := range s {
		s[i] = ^uint64(0) << max(first-64*i, 0)
	}
	return s
}

func (s *binSet) bit(bin uint8) int  { return int(s[bin/64] >> (bin % 64) & 1) }
func (s *binSet) has(bin uint8) bool { return s.bit(bin) != 0 }
func (s *binSet) add(bin uint8)      { s[bin/64] |= 1 << (bin % 64) }

func (s *binSet) addAll(other binSet) {
	for i := range s {
		s[i] |= other[i]
	}
}

func (s *binSet) complement() binSet { return binSet{^s[0], ^s[1], ^s[2], ^s[3]} }

// firstValue returns the first bin in s other than the missing one. There must be one.
func (s *binSet) firstValue() int {
	bin := missingBin + 1
	for !s.has(uint8(bin)) {
		bin++
	}
	return bin
}

// all yields the bins of s in order.
func (s *binSet) all(yield func(bin uint8) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(uint8(64*i + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}
