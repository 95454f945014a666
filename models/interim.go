package models

import "context"

// BoostOptions is another name for [Options].
type BoostOptions = Options

// Boost is another name for [Train], until its last caller has moved.
func Boost(ctx context.Context, d Dataset, o Options) (*Ensemble, error) { return Train(ctx, d, o) }
