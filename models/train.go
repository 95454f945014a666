package models

import (
	"cmp"
	"context"
	"fmt"
)

// maxNodes keeps a model's nodes within 2 GiB.
const maxNodes = 1 << 27

var errTooLarge = fmt.Errorf("the model would have over %d nodes; use fewer trees, less depth or larger leaves", maxNodes)

// Train fits a model to d. Boosting stops early once another tree cannot help,
// and a table too small to split gives a model that predicts a constant.
//
// If ctx ends first, Train returns ctx's error. Any other error describes what
// is wrong with d or o, counting rows and columns from 0.
func Train(ctx context.Context, d Dataset, o Options) (*Ensemble, error) {
	o = o.withDefaults()
	if err := cmp.Or(o.check(), d.check()); err != nil {
		return nil, err
	}
	b, err := newBinning(ctx, d, o.usesHistograms(), o.Threads)
	if err != nil {
		return nil, err
	}
	learn := forest
	switch o.Kind {
	case GBT:
		learn = boost
	case AdaBoost:
		learn = adaBoost
	}
	e := &Ensemble{kind: o.Kind, columns: b, importance: make([]float64, len(b))}
	if err := learn(ctx, e, d, o); err != nil {
		return nil, err
	}
	for i := range b {
		if !b[i].categorical {
			b[i] = numberBins(nil) // the trees have their thresholds in real values
		}
	}
	normalize(e.importance)
	e.sieve = newSieve(b, e.trees)
	return e, nil
}

// usesHistograms is false for trees that may have more leaves than a column has
// bins: on a smooth target, the width of a bin would be most of their error.
func (o Options) usesHistograms() bool { return o.Kind == GBT && o.Depth <= 8 }
