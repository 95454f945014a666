package models

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"
)

// forest grows trees that know nothing of each other: extra trees (Geurts,
// Ernst and Wehenkel, 2006), a random forest or bagging (Breiman, 2001 and 1996).
func forest(ctx context.Context, e *Ensemble, d Dataset, o Options) error {
	t, err := newTable(ctx, e.columns, d.X, o)
	if err != nil {
		return err
	}
	threads := o.Threads
	o.Threads = 1 // each thread grows whole trees
	growers, draws := make([]*exactGrower, threads), make([][]uint32, threads)
	shares := make([][]float64, o.Trees)
	e.trees = make([]tree, o.Trees)
	var nodes atomic.Int64

	err = tryEach(ctx, threads, o.Trees, func(thread, i int) error {
		if growers[thread] == nil {
			growers[thread], draws[thread] = newExactGrower(t, o), slices.Repeat([]uint32{1}, len(d.Y))
		}
		rng := newRand(o.Seed, i)
		if o.Kind != ExtraTrees {
			resample(draws[thread], rng)
		}
		s, err := growers[thread].grow(ctx, d.Y, draws[thread], rng)
		if err != nil {
			return err
		}
		if nodes.Add(int64(len(s.nodes))) > maxNodes {
			return errTooLarge
		}
		e.trees[i], shares[i] = s.harvest(), normalize(slices.Clone(s.falls))
		return nil
	})
	for _, share := range shares {
		addScaled(e.importance, share, 1)
	}
	return err
}

// resample draws as many rows as there are, with replacement, and counts each row's draws.
func resample(draws []uint32, rng *rand.Rand) {
	clear(draws)
	for range draws {
		draws[rng.IntN(len(draws))]++
	}
}

// newRand returns one of a seed's streams. Work that draws from its own stream
// comes out the same whichever thread does it, and when.
func newRand(seed uint64, stream int) *rand.Rand {
	// PCG states that differ in few bits give related numbers, so spread them first.
	spread := rand.NewPCG(seed, uint64(stream))
	return rand.New(rand.NewPCG(spread.Uint64(), spread.Uint64()))
}
