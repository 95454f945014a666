//go:build unix

package models

import (
	"fmt"
	"runtime"
	"testing"
	"time"
)

// spent adds up the time and memory of some work.
type spent struct {
	wall, cpu time.Duration
	bytes     uint64
}

func (s *spent) on(work func()) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start, startCPU := time.Now(), cpuTime()
	work()
	s.wall, s.cpu = s.wall+time.Since(start), s.cpu+cpuTime()-startCPU
	runtime.ReadMemStats(&after)
	s.bytes += after.TotalAlloc - before.TotalAlloc
}

// BenchmarkTenTimesTheRows reports what 200,000 rows cost, as a multiple of what
// 20,000 do. The sizes take turns, so a busy machine slows both.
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
			b.ReportMetric(10*float64(ofLarge.cpu)/float64(ofSmall.cpu), "times-the-cpu")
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
			b.ReportMetric(float64(one.wall)/float64(all.wall), "speedup")
			b.ReportMetric(float64(all.cpu)/float64(one.cpu), "times-the-cpu")
		})
	}
}
