// Command wholesale shows a policy with a model of its own. It learns a whole batch's
// latency on the CPU and on the GPU, and takes the faster.
package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/phost-project/phost/sdk"
)

type wholesale struct {
	Explore float64 `default:"0.05" help:"the share of batches that try a device at random"`
}

func (*wholesale) Models() []sdk.Model {
	return []sdk.Model{{Name: "latency", Features: []string{"rows", "on_gpu"}}}
}

func (p *wholesale) Place(r *sdk.PlaceRequest) (sdk.Placement, error) {
	for _, o := range r.Outcomes {
		if o.Plan == nil {
			continue
		}
		onGPU := 0.0
		if slices.ContainsFunc(o.Devices, func(d int) bool { return o.Plan.Devices[d].Kind == sdk.GPU }) {
			onGPU = 1
		}
		r.Teach("latency", o.LatencySeconds, float64(o.Rows), onGPU)
	}
	seconds, err := r.Predict("latency", []float64{float64(r.Rows), 0}, []float64{float64(r.Rows), 1})
	if err != nil {
		return sdk.Placement{}, err
	}
	gpu := seconds[1] < seconds[0]
	// Equal predictions mean that the model cannot yet tell the two apart.
	explores := !r.NoExploring && (math.IsNaN(seconds[0]) || seconds[0] == seconds[1] || r.Rand().Float64() < p.Explore)
	if explores {
		gpu = r.Rand().IntN(2) == 1
	}
	placed := r.AllOn(sdk.CPU)
	if gpu {
		placed = r.AllOn(sdk.GPU)
	}
	placed.Exploring, placed.Reason = explores, fmt.Sprintf("%.3g s on the CPU, %.3g s on the GPU", seconds[0], seconds[1])
	return placed, nil
}

func init() { sdk.Register[wholesale]("wholesale") }
func main() { sdk.Serve() }
