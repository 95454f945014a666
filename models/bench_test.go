//go:build unix

package models

import (
	"fmt"
	"syscall"
	"testing"
	"time"
)

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// reportCPU is deferred with the CPU time at which b's loop starts. Unlike the
// time on the clock, it means something on a busy machine.
func reportCPU(b *testing.B, start time.Duration) {
	b.ReportMetric(float64(cpuTime()-start)/float64(b.N), "cpu-ns/op")
}

func BenchmarkBoost(b *testing.B) {
	for _, c := range []struct{ rows, categories, depth, minLeafRows int }{
		{20000, 10, 3, 20},
		{500, 10, 6, 3},
		{5000, 10, 6, 3},
		{20000, 10, 6, 3},
		{20000, 300, 6, 3},
	} {
		b.Run(fmt.Sprintf("rows=%d/categories=%d/depth=%d", c.rows, c.categories, c.depth), func(b *testing.B) {
			d := costTable(1, c.rows, c.categories)
			b.ReportAllocs()
			defer reportCPU(b, cpuTime())
			for b.Loop() {
				mustTrain(b, d, Options{Depth: c.depth, MinLeafRows: c.minLeafRows})
			}
		})
	}
}

func BenchmarkPredict(b *testing.B) {
	d, fresh := costTable(1, 20000, 10), costTable(2, 20000, 10).X
	for _, depth := range []int{3, 6, 8} {
		e := mustTrain(b, d, Options{Depth: depth, MinLeafRows: 3})
		for _, rows := range []int{1, 16, 1000} {
			b.Run(fmt.Sprintf("depth=%d/rows=%d", depth, rows), func(b *testing.B) {
				dst, size := make([]float64, rows), rows*fresh.Columns
				b.ReportAllocs()
				defer reportCPU(b, cpuTime())
				// Each batch is new, or the branch predictor would learn it by heart.
				for from := 0; b.Loop(); from = (from + size) % len(fresh.Values) {
					e.Predict(dst, Matrix{fresh.Values[from : from+size], fresh.Columns})
				}
			})
		}
	}
}

func BenchmarkLearners(b *testing.B) {
	d, fresh := smoothTable(1, 20000), smoothTable(2, 10000)
	for _, kind := range Kinds() {
		b.Run(fmt.Sprintf("%s/train", kind), func(b *testing.B) {
			defer reportCPU(b, cpuTime())
			for b.Loop() {
				mustTrain(b, d, Options{Kind: kind})
			}
		})
		b.Run(fmt.Sprintf("%s/predict", kind), func(b *testing.B) {
			e := mustTrain(b, d, Options{Kind: kind})
			defer reportCPU(b, cpuTime())
			for b.Loop() {
				e.Predict(fresh.Y, fresh.X)
			}
		})
	}
}
