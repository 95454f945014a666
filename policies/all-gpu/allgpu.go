// Package allgpu is the baseline that runs on the GPU whatever may run there.
package allgpu

import "github.com/phost-project/phost/sdk"

// Policy can stand for any accelerator, such as Spark's native executor.
type Policy struct {
	Kind string `default:"gpu" help:"the kind of device to use"`
}

// Describe implements sdk.Describer.
func (*Policy) Describe() sdk.Info {
	return sdk.Info{Version: "1", Summary: "every operator on the GPU, where the plan allows"}
}

// Place implements sdk.Placer.
func (p *Policy) Place(r *sdk.PlaceRequest) (sdk.Placement, error) {
	return r.AllOn(p.Kind), nil
}
