package models

import (
	"bytes"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func mustMarshal(t rapid.TB, e *Ensemble) []byte {
	t.Helper()
	data, err := e.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestASavedModelIsTheSameModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := drawTable(t, 200, 4, 9000)
		e := mustTrain(t, d, drawLearner(t))
		data := mustMarshal(t, e)
		loaded, err := Unmarshal(data)
		if err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(loaded.View(), e.View()) || !slices.Equal(predict(loaded, d.X), predict(e, d.X)) ||
			!slices.Equal(loaded.ImpurityImportance(), e.ImpurityImportance()) || loaded.Kind() != e.Kind() ||
			!bytes.Equal(mustMarshal(t, loaded), data) {
			t.Fatal("the models differ")
		}
	})
}
