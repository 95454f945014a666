package main

import "github.com/spf13/cobra"

func modelCommand(console *console) *cobra.Command {
	return group("model", "Work with models", modelResetCommand(console))
}
