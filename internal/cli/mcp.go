package cli

import (
	"github.com/spf13/cobra"

	"github.com/judgefit/judgefit/internal/mcpserver"
)

func mcpCommand(in *invocation) *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve these commands to a coding agent",
		Long: "Serves tools that fit, compare, edit and publish a judge over the Model Context Protocol, on standard input and output. " +
			"What only you can decide comes back to the agent as a question, and spending and publishing each need a confirmation.",
		Example: "claude mcp add judgefit -- judgefit mcp",
		Args:    noArgs,
		// This is no action: standard output carries the protocol alone, and nobody is asked.
		Run: func(cmd *cobra.Command, _ []string) {
			in.json = false
			err := mcpserver.Serve(cmd.Context(), mcpserver.Config{Stdin: in.Stdin, Stdout: in.Stdout, Providers: in.Providers, Version: in.Version, Dir: in.dir})
			if cmd.Context().Err() == nil { // a signal is a server's usual end
				in.err = err
			}
		},
	}
}
