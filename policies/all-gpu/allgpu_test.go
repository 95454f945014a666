package allgpu

import (
	"testing"

	"github.com/phost-project/phost/sdk"
	"github.com/phost-project/phost/sdk/sdktest"
)

func TestItGivesWayOnlyToThePlansRules(t *testing.T) {
	r := sdktest.Chain(1000, "Scan", "Filter", "Join", "Sink")
	r.Edges[0].Forbidden[0*2+1] = true // from the CPU to the GPU
	if got := sdktest.Place(t, &Policy{Kind: sdk.GPU}, r); got != "cpu cpu gpu0 cpu" {
		t.Errorf("got %s", got)
	}
}

func TestItCanUseAnotherKindOfDevice(t *testing.T) {
	r := sdktest.Chain(1000, "Scan", "Join", "Sink")
	r.Devices[1].Kind = "native"
	if got := sdktest.Place(t, &Policy{Kind: "native"}, r); got != "cpu gpu0 cpu" {
		t.Errorf("got %s", got)
	}
}
