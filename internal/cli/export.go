package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/judgefit/judgefit/internal/export"
	"github.com/judgefit/judgefit/internal/settings"
)

func exportCommand(in *invocation) *cobra.Command {
	var req export.Request
	var given settings.Settings
	cmd := &cobra.Command{
		Use:   "export --format FORMAT -o DIR",
		Short: "Write the judge for another tool",
		Long: "Writes the judge of a finished fit as a Datadog configuration, a promptfoo assertion, an MLflow scorer or plain JSON, " +
			"and lists what the target changes. It calls no model, and the files hold no key and no row.",
		Example: `judgefit export --format promptfoo -o evals/judge --pass-when true
judgefit export --format mlflow -o scorers
judgefit export --format datadog -o datadog --ml-app support-bot --eval-name reply_is_correct --pass-when true`,
		Args: noArgs,
		Run: in.action(func(ctx context.Context, _ []string) (output, error) {
			req.Dir, req.Datadog = in.dir, given.Datadog
			result, err := in.app.Export(ctx, req)
			return whole(result, err, printExport)
		}),
	}
	cmd.Flags().StringVar(&req.Format, "format", "", "the target: "+strings.Join(export.Formats, ", "))
	cmd.Flags().StringVarP(&req.Output, "output", "o", "", "the `DIR` to write the files into")
	settings.BindSome(cmd.Flags(), &given, "pass-when", "eval-name", "ml-app", "sampling", "placeholder")
	// Both flags are defined just above.
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(export.Formats, cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.MarkFlagDirname("output")
	return cmd
}

func printExport(p *printer, result *export.Result) {
	for _, path := range result.Files {
		p.line(plain, "Wrote "+path)
	}
	p.warnings(result.Warnings)
	if len(result.Variables) > 0 {
		p.heading("What you supply for each item")
		for _, v := range result.Variables {
			p.item(accent, "  "+v.Name+": ", v.About)
		}
	}
	p.heading("What differs from the judge that was measured")
	for _, change := range result.Changes {
		p.item(plain, "  · ", change)
	}
	p.heading("To use it")
	p.item(plain, "  ", result.Use)
}
