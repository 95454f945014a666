package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/phost-project/phost/abi/admin"
	"github.com/phost-project/phost/host/internal/server"
)

func pauseCommand(console *console) *cobra.Command {
	r := new(admin.PauseRequest)
	cmd := &cobra.Command{
		Use:     "pause",
		Short:   "Make a running server stop acting, and only advise",
		Long:    "Make a running server stop acting, and only advise.\nA pause outlasts a restart and a new configuration.",
		Example: "  phost pause --job payments --for 2h\n  phost pause",
		Args:    exactly(0),
	}
	cmd.Flags().StringVar(&r.Job, "job", "", "pause the jobs of this `name` (default every job)")
	cmd.Flags().StringVar(&r.Duration, "for", "", "resume after this `duration`, such as 30m (default never)")
	return operate(cmd, console, func(ctx context.Context, server server.Remote, _ []string) (*admin.PauseResponse, error) {
		return server.Pause(ctx, r)
	}, func(r *admin.PauseResponse) string {
		return "The pause lasts until " + cmp.Or(r.Until, "`phost resume`") + ". It holds for " + listed(r.Subjects) + ".\n"
	})
}

func resumeCommand(console *console) *cobra.Command {
	r := new(admin.ResumeRequest)
	cmd := &cobra.Command{Use: "resume", Short: "End a pause", Example: "  phost resume --job payments", Args: exactly(0)}
	cmd.Flags().StringVar(&r.Job, "job", "", "end the pause of the jobs of this `name` (default every pause)")
	return operate(cmd, console, func(ctx context.Context, server server.Remote, _ []string) (*admin.ResumeResponse, error) {
		return server.Resume(ctx, r)
	}, func(r *admin.ResumeResponse) string {
		var text string
		if len(r.Subjects) > 0 {
			text = "The pause is over for " + listed(r.Subjects) + ".\n"
		}
		if len(r.StillPaused) > 0 {
			text += "Another pause still holds for " + listed(r.StillPaused) + ".\n"
		}
		return cmp.Or(text, "The pause is over, if there was one. It held for nothing that is attached now.\n")
	})
}
