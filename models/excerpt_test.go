package models

import (
	"reflect"
	"slices"
	"testing"
)

func TestAnExcerptGrowsTheSameTree(t *testing.T) {
	for _, kind := range []Kind{ExtraTrees, RandomForest} {
		t.Run(string(kind), func(t *testing.T) { wantSameTree(t, Options{Kind: kind}.withDefaults()) })
	}
}

// wantSameTree grows from rows that are dense in a small table, and sparse in a
// large one of which the rest are not drawn.
func wantSameTree(t *testing.T, o Options) {
	d := costTable(1, 10*cachedRows, 10)
	b, err := newBinning(t.Context(), d, false, 1)
	if err != nil {
		t.Fatal(err)
	}
	grow := func(rows int) (tree, bool) {
		table, err := newTable(t.Context(), b, Matrix{d.X.Values[:rows*len(b)], len(b)}, o)
		if err != nil {
			t.Fatal(err)
		}
		draws, g := make([]uint32, rows), newExactGrower(table, o)
		copy(draws, slices.Repeat([]uint32{1, 0, 3, 2}, cachedRows/4))
		s, err := g.grow(t.Context(), d.Y[:rows], draws, newRand(1, 0))
		if err != nil {
			t.Fatal(err)
		}
		return s.harvest(), g.excerpt != nil
	}
	want, smallCopied := grow(cachedRows)
	got, largeCopied := grow(len(d.Y))
	if smallCopied || !largeCopied || !reflect.DeepEqual(got, want) {
		t.Errorf("%d nodes (excerpt: %t) differ from %d (excerpt: %t)", len(got.nodes), largeCopied, len(want.nodes), smallCopied)
	}
}

func TestExcerptsOfExcerptsKeepEachRowWithItsTarget(t *testing.T) {
	d := smoothTable(1, 20*cachedRows)
	wantPredictions(t, mustTrain(t, d, Options{Kind: ExtraTrees, Trees: 2, Depth: maxDepth}), d.X, d.Y...)
}
