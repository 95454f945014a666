// Package models learns regression trees from tables and predicts with them.
//
// [Train] turns a [Dataset] into an [Ensemble], with any of five learners.
// Columns may be numeric or categorical, and any value may be missing. The same
// data and options give the same model, bit for bit, on any number of threads.
//
// Beneath the learners is a tree core that knows nothing of them. It has one
// form of tree and two ways to search for its splits: over histograms of binned
// values, which is fastest for shallow trees, and over the values themselves.
package models
