package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/judgefit/judgefit/internal/deploy"
	"github.com/judgefit/judgefit/internal/settings"
)

func publishCommand(in *invocation) *cobra.Command {
	var req deploy.Request
	cmd := &cobra.Command{
		Use:   "publish",
		Short: "Create the judge in Datadog, disabled",
		Long: "Creates the judge of a finished fit in Datadog LLM Observability, as a disabled evaluator. " +
			"If what would ship is not what was measured, as with another --model, it is measured again first.",
		Example: `# Be asked
judgefit publish
# In a script
judgefit publish --backend api --ml-app support-bot --eval-name reply_is_correct --pass-when true --yes`,
		Args: noArgs,
		Run: in.action(func(ctx context.Context, _ []string) (output, error) {
			req.Dir, req.Yes = in.dir, in.yes
			result, err := in.app.Publish(ctx, req)
			return output{
				result: result,
				text: func(p *printer) {
					// The verdict is news only after a new measurement.
					if spending(result.Calls) != "" {
						printFit(p, result)
					}
				},
				closing: func(p *printer) { printEvaluators(p, runsOf(result), in.err) },
			}, err
		}),
	}
	settings.BindQueue(cmd.Flags(), &req.Datadog)
	settings.BindPublish(cmd.Flags(), &req.Datadog)
	settings.BindModels(cmd.Flags(), &req.Models)
	return cmd
}
