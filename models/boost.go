package models

import (
	"cmp"
	"context"
	"slices"
)

// boost fits each tree to the slope of the loss that the earlier ones leave
// (Friedman, 2001).
func boost(ctx context.Context, e *Ensemble, d Dataset, o Options) error {
	grow, err := boostingGrower(ctx, e.columns, d.X, o)
	if err != nil {
		return err
	}
	residuals := slices.Clone(d.Y)
	slopes := residuals
	e.base = mean(d.Y)
	if o.Loss == AbsoluteLoss {
		slopes = slices.Clone(d.Y)
		e.base = median(slopes)
	}
	for i := range residuals {
		residuals[i] -= e.base
	}

	nodes, firstUnit := 0, 0.0
	for range o.Trees {
		if o.Loss == AbsoluteLoss {
			for i, r := range residuals {
				slopes[i] = float64(oneIf(r > 0) - oneIf(r < 0))
			}
		}
		s, err := grow(slopes)
		if err != nil {
			return err
		}
		if o.Loss == AbsoluteLoss {
			setMedians(s, residuals, slopes)
		}
		if len(s.leaves) == 1 || !takeStep(s, residuals, o.LearningRate) {
			break // every later tree would see the same residuals
		}
		if nodes += len(s.nodes); nodes > maxNodes {
			return errTooLarge
		}
		e.trees = append(e.trees, s.harvest())
		firstUnit = cmp.Or(firstUnit, s.unit)
		ratio := s.unit / firstUnit
		addScaled(e.importance, s.falls, ratio*ratio)
	}
	return nil
}

// boostingGrower returns a function that fits a tree to all rows of x.
func boostingGrower(ctx context.Context, b binning, x Matrix, o Options) (func(targets []float64) (*sapling, error), error) {
	if o.usesHistograms() {
		g := newGrower(b, x, o)
		return func(targets []float64) (*sapling, error) { return g.grow(ctx, targets) }, nil
	}
	t, err := newTable(ctx, b, x, o)
	if err != nil {
		return nil, err
	}
	g, once, rng := newExactGrower(t, o), slices.Repeat([]uint32{1}, x.Rows()), newRand(o.Seed, 0)
	return func(targets []float64) (*sapling, error) { return g.grow(ctx, targets, once, rng) }, nil
}

// setMedians gives each leaf the value that leaves the least absolute error.
func setMedians(s *sapling, residuals, scratch []float64) {
	for _, leaf := range s.leaves {
		for i, r := range leaf.rows {
			scratch[i] = residuals[r]
		}
		s.nodes[leaf.node].value = median(scratch[:len(leaf.rows)])
	}
}

// takeStep scales the leaves and takes them from the residuals. It reports
// whether any leaf is other than zero.
func takeStep(s *sapling, residuals []float64, rate float64) (moved bool) {
	for _, leaf := range s.leaves {
		// The conversion keeps this product from fusing with the subtraction.
		step := float64(s.nodes[leaf.node].value * rate)
		s.nodes[leaf.node].value = step
		for _, r := range leaf.rows {
			residuals[r] -= step
		}
		moved = moved || step != 0
	}
	return moved
}
