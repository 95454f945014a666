package models

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
)

const (
	maxTrees  = 1 << 16
	maxVoters = 4096 // a row's votes must fit Predict's stack buffer
	maxDepth  = 1000
)

// Kind names a learner.
type Kind string

// The learners.
const (
	GBT          Kind = "gbt"           // gradient boosting: each tree corrects those before it
	ExtraTrees   Kind = "extra-trees"   // all rows; the best of one random split per column
	RandomForest Kind = "random-forest" // resampled rows; each split tries a third of the columns
	Bagging      Kind = "bagging"       // resampled rows; each split tries every column
	AdaBoost     Kind = "adaboost"      // AdaBoost.R2: rows resampled by their error so far
)

// Kinds lists the learners.
func Kinds() []Kind { return []Kind{GBT, ExtraTrees, RandomForest, Bagging, AdaBoost} }

// Loss names the error that [GBT] lowers.
type Loss string

// The losses.
const (
	SquaredLoss  Loss = "squared"  // predicts the mean
	AbsoluteLoss Loss = "absolute" // predicts the median, so outliers count for little
)

// Options tunes [Train]. A zero field means its default.
type Options struct {
	// Kind is the learner. The default is GBT.
	Kind Kind
	// Trees is the most trees to grow: up to 65,536, or 4,096 for AdaBoost.
	// The default is 100 for GBT, and 50 for the others.
	Trees int
	// Depth, up to 1,000, is the most splits between a tree's root and a leaf.
	// The default is 3 for GBT, and 30 for the others. Prediction is several
	// times faster up to 6 than beyond.
	Depth int
	// MinLeafRows is the fewest training rows in a leaf. The default is 20 for
	// GBT, and 1 for the others.
	MinLeafRows int
	// LearningRate, at most 1, scales each step of GBT, where the default is
	// 0.1, or of AdaBoost, where it is 1. The other kinds refuse one.
	LearningRate float64
	// Loss is SquaredLoss by default. Only GBT takes another.
	Loss Loss
	// Seed decides every random choice.
	Seed uint64
	// Threads is the most cores to use. It has no effect on the model. The
	// default is 1, which trains on the calling goroutine.
	Threads int
}

func (o Options) withDefaults() Options {
	o.Kind = cmp.Or(o.Kind, GBT)
	usual := Options{Trees: 50, Depth: 30, MinLeafRows: 1}
	switch o.Kind {
	case GBT:
		usual = Options{Trees: 100, Depth: 3, MinLeafRows: 20, LearningRate: 0.1}
	case AdaBoost:
		usual.LearningRate = 1
	}
	o.Trees = cmp.Or(o.Trees, usual.Trees)
	o.Depth = cmp.Or(o.Depth, usual.Depth)
	o.MinLeafRows = cmp.Or(o.MinLeafRows, usual.MinLeafRows)
	o.LearningRate = cmp.Or(o.LearningRate, usual.LearningRate)
	o.Loss = cmp.Or(o.Loss, SquaredLoss)
	o.Threads = min(cmp.Or(o.Threads, 1), runtime.GOMAXPROCS(0))
	return o
}

func (o Options) check() error {
	boosts := o.Kind == GBT || o.Kind == AdaBoost
	switch {
	case !slices.Contains(Kinds(), o.Kind):
		return fmt.Errorf("the kind of model is %q; give one of %v", o.Kind, Kinds())
	case o.Trees < 1 || o.Trees > o.Kind.mostTrees():
		return fmt.Errorf("the number of trees is %d; give 1 to %d", o.Trees, o.Kind.mostTrees())
	case o.Depth < 1 || o.Depth > maxDepth:
		return fmt.Errorf("the depth is %d; give 1 to %d", o.Depth, maxDepth)
	case o.MinLeafRows < 1:
		return fmt.Errorf("the fewest rows in a leaf is %d; give at least 1", o.MinLeafRows)
	case o.Threads < 1:
		return fmt.Errorf("the number of threads is %d; give at least 1", o.Threads)
	case o.Loss != SquaredLoss && o.Loss != AbsoluteLoss:
		return fmt.Errorf("the loss is %q; give %s or %s", o.Loss, SquaredLoss, AbsoluteLoss)
	case o.Loss != SquaredLoss && o.Kind != GBT:
		return fmt.Errorf("%s cannot use %s loss; leave the loss out, or use %s", o.Kind, o.Loss, GBT)
	case !boosts && o.LearningRate != 0:
		return fmt.Errorf("%s has no learning rate; leave it out", o.Kind)
	case !boosts || o.LearningRate > 0 && o.LearningRate <= 1:
		return nil
	}
	return fmt.Errorf("the learning rate is %v; give a number above 0 and at most 1", o.LearningRate)
}

func (k Kind) mostTrees() int {
	if k == AdaBoost {
		return maxVoters
	}
	return maxTrees
}
