package models

import (
	"fmt"
	"testing"
)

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
		for _, rows := range []int{1, 40, 1000} {
			b.Run(fmt.Sprintf("depth=%d/rows=%d", depth, rows), func(b *testing.B) {
				dst, size := make([]float64, rows), rows*fresh.Columns
				b.ReportAllocs()
				// Each batch is new, or the branch predictor would learn it by heart.
				for from := 0; b.Loop(); from = (from + size) % len(fresh.Values) {
					e.Predict(dst, Matrix{fresh.Values[from : from+size], fresh.Columns})
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
			})
		}
	}
}
