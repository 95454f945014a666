package models

import (
	"fmt"
	"math"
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

// smoothTable is Friedman's first function, of six numeric columns.
func smoothTable(seed uint64, rows int) Dataset {
	rng := newRand(seed, 0)
	d := Dataset{X: Matrix{Columns: 6}}
	for range rows {
		var x [6]float64
		for i := range x {
			x[i] = rng.Float64()
		}
		d.X.Values = append(d.X.Values, x[:]...)
		d.Y = append(d.Y, 10*math.Sin(math.Pi*x[0]*x[1])+20*(x[2]-0.5)*(x[2]-0.5)+10*x[3]+5*x[4]+rng.NormFloat64())
	}
	return d
}

func BenchmarkLearners(b *testing.B) {
	d, fresh := smoothTable(1, 20000), smoothTable(2, 10000)
	for _, kind := range Kinds() {
		for _, threads := range []int{1, 2} {
			b.Run(fmt.Sprintf("%s/train/threads=%d", kind, threads), func(b *testing.B) {
				for b.Loop() {
					mustTrain(b, d, Options{Kind: kind, Threads: threads})
				}
			})
		}
		b.Run(fmt.Sprintf("%s/predict", kind), func(b *testing.B) {
			e := mustTrain(b, d, Options{Kind: kind})
			for b.Loop() {
				e.Predict(fresh.Y, fresh.X)
			}
		})
	}
}
