package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/phost-project/phost/host"
)

type exportedModel struct {
	host.SavedModel
	Text string `json:"text,omitempty"`
}

type exportedProfile struct {
	host.SavedProfile
	Text string `json:"text,omitempty"`
}

func modelExportCommand(console *console) *cobra.Command {
	c, profile := modelConfig(console), false
	cmd := &cobra.Command{
		Use:   "export MODEL | RUN.db... --profile",
		Short: "Write a model as LightGBM's text, or a record's costs as a profile",
		Example: "  phost model export latency.model -o latency.txt\n" +
			"  phost model export run.db --profile -o profile.toml --plan plan.toml",
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case profile && len(args) > 0:
				return nil
			case !profile && (c.Job != "" || c.Plan != ""):
				return errors.New("--job and --plan need --profile")
			}
			return exactly(1)(cmd, args)
		},
	}
	f := cmd.Flags()
	f.StringVarP(&c.Output, "output", "o", "-", "the `file` to write, or - for standard output")
	f.BoolVar(&profile, "profile", false, "fit a cost profile to the records")
	f.StringVar(&c.Job, "job", "", "with --profile, use only the job of this `name`")
	f.StringVar(&c.Plan, "plan", "", "with --profile, also write the job's plan to this `file`, for --workload")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		inline := new(strings.Builder) // with --json, what would go to standard output is a field
		if c.Stdin = cmd.InOrStdin(); console.json {
			c.Stdout = inline
		}
		if profile {
			c.Records = args
			saved, err := host.ExportProfile(cmd.Context(), *c)
			if err != nil || !console.json && (c.Output == "-" || c.Plan == "-") {
				return err
			}
			return console.result(exportedProfile{*saved, inline.String()}, func() string { return savedProfileText(*saved) })
		}
		c.Model = args[0]
		saved, err := host.ExportModel(*c)
		if err != nil || !console.json && c.Output == "-" {
			return err
		}
		return console.result(exportedModel{*saved, inline.String()}, func() string { return savedText(*saved) + "\n" })
	}
	return cmd
}

func savedProfileText(s host.SavedProfile) string {
	costs := fmt.Sprintf("%s costs from %s batches, in %s", count(s.Costs), count(s.Batches), strong.Render(s.Path))
	if s.Emulated {
		costs += caution.Render(" (emulated)")
	}
	rows := [][]string{{label("profile"), costs}}
	if s.Plan != "" {
		rows = append(rows, []string{label("plan"), strong.Render(s.Plan)})
	}
	return columns(rows)
}
