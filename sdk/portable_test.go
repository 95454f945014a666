package sdk_test

import (
	"math"
	"testing"

	"github.com/phost-project/phost/sdk"
)

func TestExpAgreesWithTheLibrary(t *testing.T) {
	for x := -700.0; x < 700; x += 0.0137 {
		if got, want := sdk.Exp(x), math.Exp(x); math.Abs(got-want) > 1e-15*want {
			t.Fatalf("Exp(%v) = %v, want %v", x, got, want)
		}
	}
	for x, want := range map[float64]float64{0: 1, -800: 0, math.Inf(-1): 0, 709.9: math.Inf(1), math.Inf(1): math.Inf(1)} {
		if got := sdk.Exp(x); got != want {
			t.Errorf("Exp(%v) = %v, want %v", x, got, want)
		}
	}
	if got := sdk.Exp(math.NaN()); !math.IsNaN(got) {
		t.Errorf("Exp(NaN) = %v", got)
	}
}

func TestLogAgreesWithTheLibrary(t *testing.T) {
	for power := -700.0; power < 700; power += 0.0137 {
		for _, x := range []float64{math.Exp(power), 1 + power/1400, 1 + power*1e-12} {
			if got, want := sdk.Log(x), math.Log(x); math.Abs(got-want) > 1e-15*math.Abs(want) {
				t.Fatalf("Log(%v) = %v, want %v", x, got, want)
			}
		}
	}
	for x, want := range map[float64]float64{1: 0, 0: math.Inf(-1), math.Inf(1): math.Inf(1), math.SmallestNonzeroFloat64: -1074 * math.Ln2} {
		if got := sdk.Log(x); got != want {
			t.Errorf("Log(%v) = %v, want %v", x, got, want)
		}
	}
	for _, x := range []float64{-1, math.Inf(-1), math.NaN()} {
		if got := sdk.Log(x); !math.IsNaN(got) {
			t.Errorf("Log(%v) = %v", x, got)
		}
	}
}
