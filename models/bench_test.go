package models

import (
	"fmt"
	"math"
	"runtime"
	"testing"
	"time"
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
		for _, rows := range []int{1, 16, 1000} {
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
		b.Run(fmt.Sprintf("%s/train", kind), func(b *testing.B) {
			for b.Loop() {
				mustTrain(b, d, Options{Kind: kind})
			}
		})
		b.Run(fmt.Sprintf("%s/predict", kind), func(b *testing.B) {
			e := mustTrain(b, d, Options{Kind: kind})
			for b.Loop() {
				e.Predict(fresh.Y, fresh.X)
			}
		})
	}
}

// spent adds up the time and memory of some work.
type spent struct {
	time  time.Duration
	bytes uint64
}

func (s *spent) on(work func()) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	work()
	s.time += time.Since(start)
	runtime.ReadMemStats(&after)
	s.bytes += after.TotalAlloc - before.TotalAlloc
}

// BenchmarkTenTimesTheRows reports what 200,000 rows cost, as a multiple of what
// 20,000 do. The sizes take turns of like length, so a busy machine slows both.
func BenchmarkTenTimesTheRows(b *testing.B) {
	small, large := smoothTable(1, 20000), smoothTable(1, 200000)
	compare := func(name string, work func(Dataset)) {
		b.Run(name, func(b *testing.B) {
			var ofSmall, ofLarge spent
			for b.Loop() {
				for range 10 {
					ofSmall.on(func() { work(small) })
				}
				ofLarge.on(func() { work(large) })
			}
			b.ReportMetric(10*float64(ofLarge.time)/float64(ofSmall.time), "times-the-time")
			b.ReportMetric(float64(ofSmall.bytes)/float64(10*b.N*len(small.Y)), "B/row-small")
			b.ReportMetric(float64(ofLarge.bytes)/float64(b.N*len(large.Y)), "B/row-large")
		})
	}
	compare("train/gbt", func(d Dataset) { mustTrain(b, d, Options{}) })
	for _, kind := range []Kind{ExtraTrees, RandomForest} {
		compare("train/"+string(kind), func(d Dataset) { mustTrain(b, d, Options{Kind: kind, Trees: 4}) })
	}
	e, dst := mustTrain(b, small, Options{}), make([]float64, len(large.Y))
	compare("predict/gbt", func(d Dataset) { e.Predict(dst, d.X) })
}

// BenchmarkAllCores reports how many times faster training is on all cores than
// on one, and so needs an idle machine.
func BenchmarkAllCores(b *testing.B) {
	for _, c := range []struct {
		kind        Kind
		rows, trees int
	}{{GBT, 20000, 100}, {GBT, 200000, 100}, {ExtraTrees, 20000, 16}, {AdaBoost, 20000, 4}} {
		b.Run(fmt.Sprintf("%s/rows=%d", c.kind, c.rows), func(b *testing.B) {
			d := smoothTable(1, c.rows)
			var one, all spent
			for b.Loop() {
				one.on(func() { mustTrain(b, d, Options{Kind: c.kind, Trees: c.trees}) })
				all.on(func() { mustTrain(b, d, Options{Kind: c.kind, Trees: c.trees, Threads: runtime.GOMAXPROCS(0)}) })
			}
			b.ReportMetric(float64(one.time)/float64(all.time), "times-faster")
		})
	}
}
