package server

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// gcPercent lets the heap grow between collections by 64 MiB, plus whatever one must scan beyond 128 MiB.
// That bounds what collecting costs a decision, however many jobs there are, and keeps a smaller server's peak low.
// The least is 10%. Go's default, which doubles the heap, is the most: it also counts the models, which are large
// but hold few pointers.
func gcPercent(liveBytes, scannedBytes uint64) int {
	const leastRoom = 64 << 20
	room := max(scannedBytes, 2*leastRoom) - leastRoom
	return int(min(max(100*room/max(liveBytes, 1), 10), 100))
}

// paceCollector follows gcPercent until ctx ends, unless the user has set GOGC.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	heap, lastLive := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}, uint64(0)
	for tick := time.Tick(250 * time.Millisecond); ; {
		select {
		case <-tick:
			metrics.Read(heap)
			// What is scannable includes garbage, so it is of use only just after a collection.
			if live, scannable := heap[0].Value.Uint64(), heap[1].Value.Uint64(); live != lastLive {
				lastLive = live
				debug.SetGCPercent(gcPercent(live, scannable))
			}
		case <-ctx.Done():
			return
		}
	}
}
