package host

import (
	"context"

	"github.com/phost-project/phost/host/internal/costfit"
	"github.com/phost-project/phost/internal/badinput"
	"github.com/phost-project/phost/internal/outfile"
)

// A SavedProfile is the result of ExportProfile.
type SavedProfile struct {
	Path    string `json:"path"`
	Plan    string `json:"plan,omitempty"`
	Batches int    `json:"batches"`
	Costs   int    `json:"costs"`
	// Emulated says that some of the recorded times had themselves come from a profile.
	Emulated bool `json:"emulated"`
}

// ExportProfile fits a cost profile to c.Records and writes it to c.Output.
func ExportProfile(ctx context.Context, c ModelConfig) (*SavedProfile, error) {
	if outfile.Same(c.Plan, c.Output) {
		return nil, badinput.Errorf("the profile and the plan need a file each")
	}
	profile, err := c.create(c.Output, c.Records...)
	if err != nil {
		return nil, err
	}
	defer profile.Discard()
	var plan *outfile.File
	if c.Plan != "" {
		if plan, err = c.create(c.Plan, c.Records...); err != nil {
			return nil, err
		}
		defer plan.Discard()
	}
	fitted, err := costfit.Fit(ctx, c.Records, costfit.Options{Job: c.Job, Plan: plan != nil})
	if err != nil {
		return nil, err
	}
	c.warn(c.Records[0], fitted.Warnings)
	if plan != nil {
		_, _ = plan.Write(fitted.Plan) // Commit reports a failure
		if err := plan.Commit(); err != nil {
			return nil, err
		}
	}
	_, _ = profile.Write(fitted.Profile) // likewise
	return &SavedProfile{c.Output, c.Plan, fitted.Batches, fitted.Costs, fitted.Emulated}, profile.Commit()
}
