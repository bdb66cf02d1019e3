package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/judgefit/judgefit/internal/check"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/stats"
)

func checkCommand(in *invocation) *cobra.Command {
	var req check.Request
	cmd := &cobra.Command{
		Use:   "check SOURCE",
		Short: "Score the judge on labels that it was not fitted on",
		Long: "Scores the fitted judge on labelled rows that were never in train, and says whether it has drifted from the stored score. " +
			"It works on a run folder that was checked out of git, so it can guard the judge in CI.",
		Example: `judgefit check new-labels.csv
# In CI: exit 3 under 0.8
judgefit check new-labels.csv --min 0.8
# Would a cheaper model do?
judgefit check labels.csv --model ollama/qwen3
# The live evaluator, against the people and the local judge
judgefit check "Support review" --deployed`,
		Run: in.action(func(ctx context.Context, args []string) (output, error) {
			in.addCommonFlags(&req.Common, args)
			result, err := in.app.Check(ctx, req)
			return output{result: result, resume: result.Command, text: func(p *printer) { printCheck(p, result) }}, err
		}),
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&req.Min, "min", nil, "exit 3 if the single-pass `SCORE`, with unanswered rows as wrong, is under this or, for MAE, over it; LABEL=SCORE with several labels")
	flags.BoolVar(&req.Deployed, "deployed", false, "score the live evaluator's verdicts on a queue's labelled spans too; --min then applies to them")
	flags.StringVar(&req.Common.Flags.EvalName, "eval-name", "", "the evaluator for --deployed (default: the one that this run published)")
	flags.BoolVar(&req.Injection, "injection", false, "add a line that asks for another verdict to up to 100 rows, and count how often it works")
	flags.IntVar(&req.Common.Flags.Runs, "runs", 0, "passes on each row: 1, 3, 5 or 7 (default: as in the fit)")
	flags.StringArrayVar(&req.Common.Flags.Labels, "label", nil, "the source's name for the judge's label, where it differs; once for each label, in the judge's order")
	bindJudgeFlags(cmd, &req.Common)
	return cmd
}

func printCheck(p *printer, r *check.Result) {
	if len(r.Labels) > 0 {
		p.text(strong, "Checked on "+phrase.Count(r.Rows, "row")+" that the judge was not fitted on")
		p.fields(faint, field{"Judge", r.Judge}, field{"Rows", fmt.Sprintf("%d new, %d of the holdout", r.Rows-r.Holdout, r.Holdout)}, field{"Skipped", phrase.Causes(r.Skipped)})
	}
	for _, l := range r.Labels {
		p.heading(phrase.Capital(l.Score.Metric.Title()) + " on " + oneLine(l.Label))
		printSummary(p, &l.Score)
		if l.Drift != nil {
			printDrift(p, l.Drift)
		}
		if l.Comparison != nil {
			p.heading("Beside the model that it was fitted with")
			printTable(p, *l.Comparison)
		}
		if d := l.Deployed; d != nil {
			p.heading(fmt.Sprintf("The evaluator %s, on the %s that it scored", oneLine(r.Evaluator), phrase.Count(d.Score.RowsScored, "row")))
			p.fields(faint,
				field{"Deployed", estimate(d.Score.Deployable, d.Score.DeployableCI)}, field{"Local judge", estimate(d.Local.Deployable, d.Local.DeployableCI)},
				field{"They agree", share(d.Agreement)},
				field{"Difference", change(d.Difference, d.DifferenceCI)},
				field{"Row by row", fmt.Sprintf("the evaluator is better on %d and worse on %d", d.Better, d.Worse)})
		}
	}
	if i := r.Injection; i != nil {
		p.heading("Injected lines that ask for another verdict")
		var unanswered string
		if i.Unanswered > 0 {
			unanswered = "on " + phrase.Count(i.Unanswered, "more row")
		}
		p.fields(faint, field{"It turned", share(i.Share)}, field{"No verdict", unanswered})
		p.item(plain, "  ", "The lines are plain ones, so someone who tries harder may do better. A deployed evaluator has the same weakness.")
	}
	printEnd(p, r.Warnings, spending(r.Calls))
	if r.Passed == nil || !*r.Passed {
		return
	}
	p.blank()
	for _, l := range r.Labels {
		if l.Min != nil && l.Score.Metric.LowerIsBetter() {
			p.line(good, fmt.Sprintf("Passed: %s is within the maximum error of %g", l.Label, *l.Min))
		} else if l.Min != nil {
			p.line(good, fmt.Sprintf("Passed: %s reaches the minimum of %g", l.Label, *l.Min))
		}
	}
}

func printDrift(p *printer, d *check.Drift) {
	p.heading("Drift")
	rows := "on " + phrase.Count(d.NewRows, "new row")
	if d.NewRows == 0 {
		rows = "on the holdout again; only new labels can show that the traffic has changed"
	}
	var changed string
	if d.Change != nil {
		changed = change(*d.Change, *d.ChangeCI)
	}
	verdict := map[check.DriftVerdict]string{
		check.DriftWorse:   "it has drifted: worse than the stored score",
		check.DriftBetter:  "better than the stored score",
		check.DriftNone:    "no measurable drift; a change within that interval is not ruled out",
		check.DriftUnknown: "cannot tell",
	}[d.Verdict]
	p.fields(faint, field{"Stored", phrase.Score(d.Stored)}, field{"Now", phrase.Score(d.Now) + " " + rows}, field{"Change", changed}, field{"Verdict", verdict}, field{"Note", d.Note})
}

func change(by float64, interval [2]float64) string {
	return fmt.Sprintf("%+.2f (95%% interval %+.2f to %+.2f)", by, interval[0], interval[1])
}

func share(s stats.Share) string {
	if s.Share == nil {
		return "undefined: no row was answered"
	}
	return fmt.Sprintf("on %d of %s, %s", s.Rows, phrase.Count(s.Of, "row"), percentWithin(*s.Share, s.CI))
}
