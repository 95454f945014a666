package capacity

import (
	"cmp"
	"math"
	"slices"
)

// A sweep is the samples of one parallelism, each list in order of rate. A sample with no
// rate is taken to have kept up.
type sweep struct {
	parallelism       int
	keptUp, saturated []Sample
	// saturation is the rate that saturates it, measured or foreseen, or 0 if that does not show.
	saturation float64
}

func sweepsOf(samples []Sample) (sweeps []sweep) {
	short := 1 - shortfall(samples)
	samples = slices.Clone(samples)
	for i, s := range samples {
		samples[i].Rate = cmp.Or(s.Rate, s.Throughput)
	}
	slices.SortFunc(samples, func(a, b Sample) int {
		return cmp.Or(cmp.Compare(a.Parallelism, b.Parallelism), cmp.Compare(a.Rate, b.Rate),
			cmp.Compare(b.Throughput, a.Throughput), cmp.Compare(a.LatencySeconds, b.LatencySeconds))
	})
	for len(samples) > 0 {
		n := 1
		for n < len(samples) && samples[n].Parallelism == samples[0].Parallelism {
			n++
		}
		own := samples[:n]
		knee := endOfBestRun(n, func(i int) bool { return own[i].Throughput >= short*own[i].Rate })
		w := sweep{parallelism: own[0].Parallelism, keptUp: own[:knee], saturated: own[knee:]}
		if knee < n {
			w.saturation = w.ceiling()
		} else if rate, found := pole(own); found {
			w.saturation = rate
		}
		sweeps, samples = append(sweeps, w), samples[n:]
	}
	return sweeps
}

// shortfall is the share of its rate that a job may miss and still have kept up. Two things
// show how far off its meter is: throughput over the rate, and a small lack at the lightest loads.
func shortfall(samples []Sample) float64 {
	const least, most = 0.02, 0.2
	rated := slices.DeleteFunc(slices.Clone(samples), func(s Sample) bool { return s.Rate == 0 })
	slices.SortFunc(rated, func(a, b Sample) int {
		return cmp.Or(cmp.Compare(a.Rate/float64(a.Parallelism), b.Rate/float64(b.Parallelism)), cmp.Compare(b.Throughput/b.Rate, a.Throughput/a.Rate))
	})
	var excesses, lacks []float64
	for i, s := range rated {
		if s.Throughput > s.Rate {
			excesses = append(excesses, s.Throughput/s.Rate-1)
		}
		if i <= len(rated)/3 {
			lacks = append(lacks, 1-s.Throughput/s.Rate)
		}
	}
	share := least
	if len(excesses) >= 3 {
		share = max(share, 4*quantile(excesses, 0.5))
	}
	if len(lacks) > 0 {
		if lack := quantile(lacks, 0.5); lack < most/2 {
			share = max(share, least+2*lack)
		}
	}
	return min(share, most)
}

// endOfBestRun returns the end of the run in which good items most outnumber the others, or
// 0 if none is good. So a few odd items move no boundary, and bad ones may come first, as
// where buffers fill slowly at a low rate.
func endOfBestRun(n int, good func(i int) bool) (end int) {
	best, score := 0, 0
	for i := range n {
		if !good(i) {
			score = max(score-1, 0)
		} else if score++; score > best {
			best, end = score, i+1
		}
	}
	return end
}

// ceiling returns the throughput of the saturated samples, of which there are some.
func (w sweep) ceiling() float64 {
	throughputs := make([]float64, len(w.saturated))
	for i, s := range w.saturated {
		throughputs[i] = s.Throughput
	}
	return quantile(throughputs, 0.5)
}

// quantile sorts x, which is not empty.
func quantile(x []float64, q float64) float64 {
	slices.Sort(x)
	at := q * float64(len(x)-1)
	return (x[int(at)] + x[int(math.Ceil(at))]) / 2
}
