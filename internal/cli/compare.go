package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/judgefit/judgefit/internal/compare"
	"github.com/judgefit/judgefit/internal/fitting"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/report"
	"github.com/judgefit/judgefit/internal/settings"
)

func compareCommand(in *invocation) *cobra.Command {
	var req compare.Request
	cmd := &cobra.Command{
		Use:   "compare SOURCE",
		Short: "Score prompts, evaluators, models and earlier judges on the same labels",
		Long: "Scores the current judge and the contenders that you name on the same labelled rows, and says which differences are real. " +
			"It needs no earlier fit. A prompt or an evaluator is run as it is written.\n\nRows that shaped any contender are skipped.",
		Example: `# How good is the prompt that you have?
judgefit compare labels.csv --prompt judge.txt
# Would a cheaper model do?
judgefit compare labels.csv --model ollama/qwen3
# The fitted judge against the evaluator in Datadog
judgefit compare "Support review" --evaluator helpfulness`,
		Run: in.action(func(ctx context.Context, args []string) (output, error) {
			in.addCommonFlags(&req.Common, args)
			result, err := in.app.Compare(ctx, req)
			return output{result: result, resume: result.Command, text: func(p *printer) { printCompare(p, result) }}, err
		}),
	}
	req.Bind(cmd.Flags())
	return cmd
}

func printCompare(p *printer, r *compare.Result) {
	if r.Page != "" {
		p.text(strong, fmt.Sprintf("%s on %s, from %s that shaped no contender", phrase.Capital(r.Metric.Title()), oneLine(r.Label), phrase.Count(r.Rows, "row")))
		p.fields(faint, field{"Skipped", phrase.Causes(r.Skipped)})
		p.blank()
		printTable(p, r.Table)
	}
	printEnd(p, r.Warnings, spending(r.Calls))
	if r.Page != "" {
		p.line(plain, "Page: "+r.Page)
	}
}

// printComparisons shows those that a fit was asked for, and how to take the model that it proposes.
func printComparisons(p *printer, r *fitting.Result) {
	for _, c := range report.Comparisons(r.Config) {
		p.heading(c.Title)
		printTable(p, c.Table)
	}
	if tables := r.Config.ModelTables(); tables != nil {
		p.blank()
		p.text(accent, report.Proposal(tables))
	}
	if r.Proposed != nil && r.Proposed.RunID != r.Config.ShortID() {
		p.suggest("To make it the current judge, at no further cost:", settings.Command(filepath.Clean(r.Dir), "use", r.Proposed.RunID))
	}
	p.warnings(r.Unfinished)
}

// printTable shows judges side by side, and says how they stand.
func printTable(p *printer, t measure.Table) {
	head, lines := report.ComparisonCells(t)
	p.table(head, lines)
	p.text(faint, "  "+report.ComparisonKey(t))
	for _, finding := range report.Findings(t) {
		p.blank()
		p.text(plain, finding)
	}
}
