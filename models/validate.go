package models

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

const maxFolds = 100 // each lists nearly all rows

// A Fold names rows to train on, and others to test on.
type Fold struct{ Train, Test []int }

// KFold deals rows at random into k parts, from 2 to 100. Each fold tests on
// one part and trains on the rest.
func KFold(rows, k int, seed uint64) ([]Fold, error) {
	if err := checkFolds(rows, k, 2, k); err != nil {
		return nil, err
	}
	folds := make([]Fold, k)
	for row, place := range newRand(seed, 0).Perm(rows) {
		for i := range folds {
			if f := &folds[i]; place%k == i {
				f.Test = append(f.Test, row)
			} else {
				f.Train = append(f.Train, row)
			}
		}
	}
	return folds, nil
}

// TimeOrdered cuts rows, taken to be in order of time, into k+1 runs, for k from
// 1 to 100. Each fold tests on one of the last k and trains on all rows before it.
func TimeOrdered(rows, k int) ([]Fold, error) {
	if err := checkFolds(rows, k, 1, k+1); err != nil {
		return nil, err
	}
	all := make([]int, rows)
	for r := range all {
		all[r] = r
	}
	folds, size := make([]Fold, k), rows/(k+1)
	for i := range folds {
		from := rows - (k-i)*size
		folds[i] = Fold{slices.Clone(all[:from]), slices.Clone(all[from : from+size])}
	}
	return folds, nil
}

func checkFolds(rows, k, leastFolds, leastRows int) error {
	switch {
	case k < leastFolds || k > maxFolds:
		return fmt.Errorf("the number of folds is %d; give %d to %d", k, leastFolds, maxFolds)
	case rows < leastRows:
		return fmt.Errorf("%d rows are too few for %d folds; give at least %d", rows, k, leastRows)
	case rows > maxRows:
		return fmt.Errorf("the table has %d rows; use a sample of at most %d", rows, maxRows)
	}
	return nil
}

// Validate trains a model for each fold of d, and scores all their predictions
// for rows that they were not trained on, together.
func Validate(ctx context.Context, d Dataset, o Options, folds []Fold) (Metrics, error) {
	if err := d.check(); err != nil {
		return Metrics{}, err
	}
	if len(folds) == 0 {
		return Metrics{}, errors.New("no folds to validate on")
	}
	for i, f := range folds {
		if err := f.check(len(d.Y)); err != nil {
			return Metrics{}, fmt.Errorf("fold %d: %w", i, err)
		}
	}
	var targets, predictions []float64
	for _, f := range folds {
		e, err := Train(ctx, d.Select(f.Train), o)
		if err != nil {
			return Metrics{}, err
		}
		test := d.Select(f.Test)
		targets = append(targets, test.Y...)
		e.Predict(test.Y, test.X)
		predictions = append(predictions, test.Y...)
	}
	return Score(targets, predictions)
}

func (f Fold) check(rows int) error {
	if len(f.Train) == 0 || len(f.Test) == 0 {
		return errors.New("it needs rows both to train on and to test on")
	}
	trained := make([]bool, rows)
	for i, r := range slices.Concat(f.Train, f.Test) {
		switch {
		case r < 0 || r >= rows:
			return fmt.Errorf("a table of %d rows has no row %d", rows, r)
		case i < len(f.Train):
			trained[r] = true
		case trained[r]:
			return fmt.Errorf("row %d is both trained on and tested on", r)
		}
	}
	return nil
}
