package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/judgefit/judgefit/internal/fitting"
	"github.com/judgefit/judgefit/internal/settings"
)

func demoCommand(in *invocation) *cobra.Command {
	req := fitting.Request{Settings: settings.Defaults()}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Fit a judge to a bundled example",
		Long: "Does the whole job on a bundled example, in the folder " + fitting.DemoDir + ". It uses the configured model or, " +
			"with none, the built-in word counter, which needs no key and no network.",
		Example: `judgefit demo
# Call no model, even if one is configured
judgefit demo --model builtin`,
		Args: noArgs,
		Run: in.action(func(ctx context.Context, _ []string) (output, error) {
			req.Dir, req.Yes = in.dir, in.yes
			result, err := in.app.Demo(ctx, req)
			return output{result: result, resume: result.Command, text: func(p *printer) {
				printFit(p, result)
				if err == nil {
					printNextSteps(p, result)
					p.suggest("  Fit a judge to labels of your own:", "judgefit fit labels.csv")
				}
			}}, err
		}),
	}
	settings.BindModels(cmd.Flags(), &req.Models)
	settings.BindSome(cmd.Flags(), &req.Settings, "writer-model", "max-iterations", "runs", "candidates", "exhaustive")
	return cmd
}
