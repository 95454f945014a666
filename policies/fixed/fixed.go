// Package fixed is the baseline that does not follow the load.
package fixed

import "github.com/phost-project/phost/sdk"

// Policy keeps one parallelism.
type Policy struct {
	Parallelism int `default:"0" help:"for every operator, within its bounds; 0 leaves each as it is"`
}

// Describe implements sdk.Describer.
func (*Policy) Describe() sdk.Info {
	return sdk.Info{Version: "1", Summary: "one parallelism, whatever the load"}
}

// Scale implements sdk.Scaler.
func (p *Policy) Scale(r *sdk.ScaleRequest) (sdk.Scaling, error) {
	s := r.Unchanged()
	for i, op := range r.Operators {
		if p.Parallelism > 0 {
			s.Parallelism[i] = op.Within(p.Parallelism)
		}
	}
	return s, nil
}
