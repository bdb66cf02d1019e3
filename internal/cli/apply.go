package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/judgefit/judgefit/internal/apply"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/settings"
)

func applyCommand(in *invocation) *cobra.Command {
	var req apply.Request
	cmd := &cobra.Command{
		Use:   "apply SOURCE -o FILE",
		Short: "Label the unlabelled rows, and estimate each class's true share",
		Long: "Gives each unlabelled row of a file or a Datadog queue one pass of the fitted judge, and writes the verdicts to a local file in the source's order. " +
			"Nothing is written to a queue.\n\nIt shows the cost before it starts. Run again, it resumes, and pays for no call twice.",
		Example: `judgefit apply backlog.csv -o judged.csv
# At half the price; run it again to collect
judgefit apply backlog.jsonl -o judged.jsonl --batch --yes
# A queue's pending rows
judgefit apply "Support review" -o judged.xlsx`,
		Run: in.action(func(ctx context.Context, args []string) (output, error) {
			in.addCommonFlags(&req.Common, args)
			result, err := in.app.Apply(ctx, req)
			return output{result: result, resume: result.Command, text: func(p *printer) { printApply(p, result) }}, err
		}),
	}
	cmd.Flags().StringVarP(&req.Output, "output", "o", "", "the `FILE` to write: .csv, .jsonl or .xlsx")
	cmd.Flags().BoolVar(&req.Batch, "batch", false, "use the provider's batch service, and collect its results when run again")
	bindJudgeFlags(cmd, &req.Common)
	return cmd
}

// bindJudgeFlags defines the flags of the commands that put a fitted judge to work. Each overrides the run's own setting.
func bindJudgeFlags(cmd *cobra.Command, req *judging.Request) {
	settings.BindModels(cmd.Flags(), &req.Flags.Models)
	cmd.Flags().Lookup("model").Usage = "another model than the one that the judge was fitted with"
	settings.BindColumns(cmd.Flags(), &req.Flags.Options)
	settings.BindSome(cmd.Flags(), &req.Flags, "spelling")
	settings.BindQueue(cmd.Flags(), &req.Flags.Datadog)
}

func (in *invocation) addCommonFlags(req *judging.Request, sources []string) {
	req.Flags.Sources, req.Dir, req.Yes = sources, in.dir, in.yes
}

func printApply(p *printer, r *apply.Result) {
	if b := r.Batch; b != nil && b.Pending > 0 {
		p.printf("Submitted %s now. The batch service has %s in all, and has answered %d. No file is written yet.", phrase.Count(b.Submitted, "request"), phrase.Count(b.Pending, "request"), b.Stored)
		if b.Unsent > 0 {
			p.printf("The limits on calls or cost held back %s.", phrase.Count(b.Unsent, "row"))
		}
		p.suggest("A batch takes up to a day. To collect the results, run:", r.Command)
	}
	if r.Output != "" {
		p.line(strong, fmt.Sprintf("Judged %s into %s", phrase.Count(r.Rows, "unlabelled row"), r.Output))
		var unanswered, labelled string
		if r.Answered < r.Rows {
			unanswered = phrase.Causes(r.Unanswered) + "; see judge_error. The shares leave them out"
		}
		if r.Labelled > 0 {
			labelled = phrase.Count(r.Labelled, "row") + " that people have labelled"
		}
		p.fields(faint, field{"Judge", r.Judge}, field{"Unanswered", unanswered}, field{"Left out", labelled})
	}
	for _, shares := range r.Labels {
		printShares(p, shares)
	}
	printEnd(p, r.Warnings, spending(r.Calls))
}

func printShares(p *printer, s apply.Shares) {
	p.heading(oneLine(s.Label))
	var fields []field
	if s.Mean != nil {
		fields = append(fields, field{"Mean", phrase.Score(s.Mean)})
	}
	corrected := false
	for _, c := range s.Classes {
		text := fmt.Sprintf("%s observed (%s)", percent(c.Observed), phrase.Count(c.Rows, "row"))
		if c.Corrected != nil {
			text, corrected = text+"; corrected "+percentWithin(*c.Corrected, c.CorrectedCI), true
		}
		fields = append(fields, field{c.Class.String(), text})
	}
	p.fields(faint, fields...)
	switch {
	case s.Note == "":
		p.item(plain, "  ", "The correction undoes the errors that the fit measured on unseen rows, and assumes that it errs alike on these rows.")
	case corrected:
		p.item(caution, "  ", "There is no interval, because "+s.Note+".")
	default:
		p.item(plain, "  ", "Not corrected: "+s.Note+".")
	}
}

// printEnd closes a result with its warnings and what it cost.
func printEnd(p *printer, warnings []string, spent string) {
	if len(warnings) > 0 || spent != "" {
		p.blank()
	}
	p.warnings(warnings)
	if spent != "" {
		p.item(plain, "Spent: ", spent)
	}
}
