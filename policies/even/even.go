// Package even is the baseline that Storm runs by default: tasks go round the nodes in
// turn, whatever their traffic, and stay there.
package even

import "github.com/phost-project/phost/sdk"

// Policy has no settings.
type Policy struct{}

// Describe implements sdk.Describer.
func (*Policy) Describe() sdk.Info {
	return sdk.Info{Version: "1", Summary: "new tasks round the nodes in turn, and never a move"}
}

// Schedule implements sdk.Scheduler.
func (*Policy) Schedule(r *sdk.ScheduleRequest) (sdk.Assignment, error) {
	return r.Spread(r.Unchanged()), nil
}
