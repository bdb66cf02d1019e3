package compare

import (
	"github.com/spf13/pflag"

	"github.com/judgefit/judgefit/internal/settings"
)

// Bind defines the command's flags.
func (r *Request) Bind(fs *pflag.FlagSet) {
	fs.StringArrayVar(&r.Prompts, "prompt", r.Prompts, "a `FILE` with a judge's prompt, to run as it is written (repeatable)")
	fs.StringArrayVar(&r.Evaluators, "evaluator", r.Evaluators, "the `NAME` of a Datadog evaluator, to run as it is written (repeatable)")
	fs.StringArrayVar(&r.Models, "model", r.Models, "a `MODEL` to run the current judge on or, with no fitted judge, the prompts (repeatable)")
	fs.StringArrayVar(&r.Runs, "run", r.Runs, "the `ID` of an earlier judge of this folder (repeatable)")

	shared := pflag.NewFlagSet("", pflag.ContinueOnError)
	shared.SortFlags = false
	settings.BindLabels(shared, &r.Common.Flags)
	settings.BindSome(shared, &r.Common.Flags, "answer", "margin", "framing", "metric", "pass-when")
	settings.BindScoring(shared, &r.Common.Flags)
	settings.BindColumns(shared, &r.Common.Flags.Options)
	settings.BindModels(shared, &r.Common.Flags.Models)
	settings.BindQueue(shared, &r.Common.Flags.Datadog)
	fs.AddFlagSet(shared) // less its --model, which is defined above
}

func (r Request) command() string {
	args := append([]string{"compare"}, r.Common.Flags.Sources...)
	return settings.CommandLine(args, r.Bind, new(Request).Bind, r.Common.Dir) + " --yes"
}
