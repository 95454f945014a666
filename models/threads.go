package models

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
)

// sharedWork is the fewest values, rows times columns, that repay waking other threads.
const sharedWork = 1 << 16

// tryEach calls do for each i below n, on up to the given number of threads,
// which it numbers from 0. It stops early if ctx ends or a call fails.
func tryEach(ctx context.Context, threads, n int, do func(thread, i int) error) error {
	errs := make([]error, threads)
	var failed atomic.Bool
	each(threads, n, func(thread, i int) {
		if failed.Load() {
			return
		}
		if errs[thread] = ctx.Err(); errs[thread] == nil {
			errs[thread] = do(thread, i)
		}
		if errs[thread] != nil {
			failed.Store(true)
		}
	})
	return cmp.Or(errs...)
}

// each is tryEach for work that is short and cannot fail. Thread 0 is the caller.
func each(threads, n int, do func(thread, i int)) {
	var next atomic.Int64
	work := func(thread int) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(thread, i)
		}
	}
	var others sync.WaitGroup
	for thread := 1; thread < min(threads, n); thread++ {
		others.Go(func() { work(thread) })
	}
	work(0)
	others.Wait()
}
