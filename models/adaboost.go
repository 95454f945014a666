package models

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
)

// adaBoost is AdaBoost.R2 with linear loss (Drucker, 1997). Each tree learns
// from rows drawn by weight, and rows that it fits well then lose weight.
func adaBoost(ctx context.Context, e *Ensemble, d Dataset, o Options) error {
	t, err := newTable(ctx, e.columns, d.X, o)
	if err != nil {
		return err
	}
	g, rng, rows := newExactGrower(t, o), newRand(o.Seed, 0), len(d.Y)
	weights, losses, draws := slices.Repeat([]float64{1}, rows), make([]float64, rows), make([]uint32, rows)
	nodes := 0
	for range o.Trees {
		resampleByWeight(draws, normalize(weights), losses, rng)
		s, err := g.grow(ctx, d.Y, draws, rng)
		if err != nil {
			return err
		}
		if nodes += len(s.nodes); nodes > maxNodes {
			return errTooLarge
		}
		clear(losses)
		s.addTo(losses, d.X.Values, e.columns)
		loss := linearLoss(losses, d.Y, weights)

		if loss >= 0.5 && len(e.trees) > 0 {
			break
		}
		if loss >= 0.5 || loss < 0x1p-1000 {
			// A first tree too poor to boost, or a perfect one, stands alone.
			e.trees, e.weights, e.importance = []tree{s.harvest()}, []float64{1}, slices.Clone(s.falls)
			break
		}
		weight := o.LearningRate * math.Log((1-loss)/loss)
		e.trees, e.weights = append(e.trees, s.harvest()), append(e.weights, weight)
		addScaled(e.importance, normalize(s.falls), weight)
		for i, l := range losses {
			weights[i] *= math.Exp(-weight * (1 - l))
		}
	}
	return nil
}

// linearLoss replaces each prediction by its error as a share of the largest,
// and returns their weighted sum.
func linearLoss(predictions, targets, weights []float64) (loss float64) {
	largest := math.SmallestNonzeroFloat64
	for i, y := range targets {
		predictions[i] = math.Abs(predictions[i] - y)
		largest = max(largest, predictions[i])
	}
	for i, w := range weights {
		predictions[i] /= largest
		loss += float64(w * predictions[i])
	}
	return loss
}

// resampleByWeight is resample with each row's chance in proportion to its weight.
func resampleByWeight(draws []uint32, weights, scratch []float64, rng *rand.Rand) {
	total := 0.0
	for i, w := range weights {
		total += w
		scratch[i] = total
	}
	clear(draws)
	for range draws {
		draws[sort.SearchFloat64s(scratch, (1-rng.Float64())*total)]++
	}
}
