package models

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"reflect"
	"slices"
	"strings"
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

func TestModelsOfExtremeTargetsLoad(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := drawTable(t, 60, 3, 50)
		for i, y := range d.Y {
			d.Y[i] = math.Copysign(rapid.SampledFrom([]float64{0, 5e-324, 1e-250, 1, maxTarget}).Draw(t, "size"), y)
		}
		if _, err := Unmarshal(mustMarshal(t, mustTrain(t, d, drawLearner(t)))); err != nil {
			t.Fatal(err)
		}
	})
}

// sealed returns a file with a good checksum.
func sealed(version uint32, body []byte) []byte {
	b := append(binary.LittleEndian.AppendUint32([]byte(magic), version), body...)
	return binary.LittleEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
}

func bodyOf(data []byte) []byte { return data[len(magic)+4 : len(data)-4] }

// The bytes are spelled out from the docs, so that files of today go on loading.
func TestVersion1IsAsDocumented(t *testing.T) {
	const zero, one, two = "\x00\x00\x00\x00\x00\x00\x00\x00", "\x00\x00\x00\x00\x00\x00\xf0\x3f", "\x00\x00\x00\x00\x00\x00\x00\x40"
	body := "\x03gbt" + "\x02" + one + "\x00" + zero + "\x01\x02\x07\x05" + one + // categories 7 and 5; a base of 1
		"\x01\x05" + // one tree of five nodes
		"\x03\x00\x01" + two + // column 0: above 2, or missing, goes right
		"\x00" + zero +
		"\x04\x01\x01" + "\x05" + strings.Repeat("\x00", 31) + // column 1: all but 7 go right
		"\x00" + one + "\x00" + two
	e, err := Unmarshal(sealed(1, []byte(body)))
	if err != nil {
		t.Fatal(err)
	}
	wantPredictions(t, e, Matrix{[]float64{2, 7, 3, 7, nan, 7, 3, 5, 3, 6}, 2}, 1, 2, 2, 3, 3)
}

func TestDamagedModelsAreRefused(t *testing.T) {
	data := mustMarshal(t, mustTrain(t, costTable(1, 100, 3), Options{Trees: 2}))
	body := bodyOf(data)
	for want, bad := range map[string][]byte{
		"not a phost model":           []byte("tree\nversion=v4\n"),
		"checksum is wrong":           data[:len(data)-1],
		"format version 2":            sealed(2, nil),
		"the format version is wrong": sealed(0, body),
		"the length is wrong":         sealed(1, append(slices.Clone(body), 0)),
		"the kind is wrong":           sealed(1, []byte("\x03svm")),
	} {
		_, err := Unmarshal(bad)
		wantError(t, err, want)
	}
	for i := range body {
		flipped := slices.Clone(data)
		flipped[i] ^= 1
		for _, bad := range [][]byte{flipped, sealed(1, body[:i])} {
			if _, err := Unmarshal(bad); err == nil {
				t.Fatalf("damage at byte %d went unnoticed", i)
			}
		}
	}
}

// FuzzUnmarshal seals each input, or nearly all would fail at the checksum.
func FuzzUnmarshal(f *testing.F) {
	for _, kind := range Kinds() {
		f.Add(bodyOf(mustMarshal(f, mustTrain(f, costTable(1, 30, 3), Options{Kind: kind, Trees: 2, Depth: 2, MinLeafRows: 1}))))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		e, err := Unmarshal(sealed(formatVersion, body))
		if err != nil {
			return
		}
		x := Matrix{Columns: e.Columns()}
		for _, v := range []float64{nan, -inf, 0, 1, 2, 1000, inf} {
			x.Values = append(x.Values, slices.Repeat([]float64{v}, x.Columns)...)
		}
		if e.kind == AdaBoost { // sums of odd weights round by their order
			predict(e, x)
		} else {
			wantSameAsWalk(t, e, x)
		}
		again, err := Unmarshal(mustMarshal(t, e))
		if err != nil || !reflect.DeepEqual(again.View(), e.View()) {
			t.Fatalf("saving it again changed it: %v", err)
		}
	})
}
