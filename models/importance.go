package models

import (
	"context"
	"fmt"
	"slices"
)

const shuffles = 5

// ImpurityImportance returns each column's share of the squared error that
// splits removed in training. The shares sum to 1, or are all zero if no split
// removed any. They flatter columns with many distinct values.
func (e *Ensemble) ImpurityImportance() []float64 { return slices.Clone(e.importance) }

// PermutationImportance returns how far e's RMSE on d rises when each column is
// shuffled, as the mean of five shuffles. It is in the target's units, and near
// zero, on either side, for a column of no use. d is best held out of training.
func (e *Ensemble) PermutationImportance(ctx context.Context, d Dataset, seed uint64) ([]float64, error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	columns := len(e.columns)
	if d.X.Columns != columns {
		return nil, fmt.Errorf("the table has %d columns, and the model %d", d.X.Columns, columns)
	}
	x, errs := Matrix{slices.Clone(d.X.Values), columns}, make([]float64, len(d.Y))
	rmse := func() float64 {
		e.Predict(errs, x)
		addScaled(errs, d.Y, -1)
		return deviation(errs, 0)
	}
	intact, rises := rmse(), make([]float64, columns)
	for column := range rises {
		rng, values := newRand(seed, column), x.Values[column:]
		for range shuffles {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			rng.Shuffle(len(d.Y), func(r, s int) {
				values[r*columns], values[s*columns] = values[s*columns], values[r*columns]
			})
			rises[column] += (rmse() - intact) / shuffles
		}
		for i := column; i < len(x.Values); i += columns {
			x.Values[i] = d.X.Values[i]
		}
	}
	return rises, nil
}
