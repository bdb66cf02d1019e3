package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/suggest"
)

func suggestCommand(in *invocation) *cobra.Command {
	var req suggest.Request
	cmd := &cobra.Command{
		Use:   "suggest SOURCE -n N",
		Short: "Pick the rows that a person should label next",
		Long: "Picks unlabelled rows for a person to label. Two in three are drawn at random, so that a judge can be measured on them. " +
			"The others are those that teach most: likely members of rare classes, then rows that the judge is unsure of. They are never measured on.\n\n" +
			"It works before a first fit, and then calls no model. The file that it writes holds no verdict.",
		Example: `judgefit suggest backlog.csv -n 30 -o suggested.csv
# Label them on a page, or in a spreadsheet; then fit
judgefit label suggested.csv
judgefit fit labels.csv suggested.csv
# The interactions of a queue to label first
judgefit suggest "Support review" -n 10`,
		Run: in.action(func(ctx context.Context, args []string) (output, error) {
			in.addCommonFlags(&req.Common, args)
			result, err := in.app.Suggest(ctx, req)
			out := output{result: result, resume: result.Command}
			if err == nil {
				out.text = func(p *printer) { printSuggest(p, result) }
			}
			return out, err
		}),
	}
	flags := cmd.Flags()
	flags.IntVarP(&req.Count, "count", "n", 20, "how many rows to pick")
	flags.Func("teach", "pick `N` of them because they teach, and the rest at random (default: a third)", func(text string) error {
		n, err := strconv.Atoi(text)
		req.Teach = &n
		return err
	})
	flags.StringArrayVar(&req.Common.Flags.Labels, "label", nil, "the label that the rows need, where that is not plain")
	flags.StringVarP(&req.Output, "output", "o", "", "the `FILE` for a person to fill in: .csv, .jsonl or .xlsx")
	flags.IntVar(&req.Pool, "pool", 0, "how many unlabelled rows the judge reads, at random (default: 20 for each row that teaches, and at least 200)")
	bindJudgeFlags(cmd, &req.Common)
	return cmd
}

func printSuggest(p *printer, r *suggest.Result) {
	from := ", of "
	if r.Read > 0 {
		from = fmt.Sprintf("; the judge read %d of ", r.Read)
	}
	p.text(strong, phrase.Count(len(r.Rows), "row")+" to label next"+from+phrase.Count(r.Unlabelled, "unlabelled row"))
	if r.Output == "" || r.Queue {
		fields := make([]field, len(r.Rows))
		for i, row := range r.Rows {
			fields[i] = field{row.ID, string(row.Because)}
		}
		p.fields(accent, fields...)
	} else {
		reasons := map[string]int{}
		for _, row := range r.Rows {
			reasons["because "+string(row.Because)]++
		}
		p.item(plain, "  ", phrase.Tally(reasons))
	}
	if skipped := phrase.Causes(r.Skipped); skipped != "" {
		p.printf("Passed over: %s.", skipped)
	}
	if len(r.Needed) > 0 {
		p.heading("More labels for a narrower interval")
		fields := make([]field, len(r.Needed))
		for i, n := range r.Needed {
			fields[i] = field{n.Label, fmt.Sprintf("%s for ±0.10, %s for ±0.05", aboutLabels(n.Tenth), aboutLabels(n.Twentieth))}
		}
		p.fields(faint, fields...)
		p.item(plain, "  ", "Only rows drawn at random count towards those. The others improve the judge, and not its interval.")
	}
	if len(r.Rows) > 0 {
		p.heading("Next")
		switch {
		case r.Queue:
			p.suggest("Label these interactions in Datadog. This page links to them:", r.Label)
		case r.Output != "":
			p.suggest("Label them by keyboard, or fill the file in and keep its suggested_because column:", r.Label)
		default:
			p.suggest("Add -o suggested.csv for a file of these rows, which tells fit how each was picked. Or let the page pick as you label:", r.Label)
		}
		if r.Refit != "" {
			p.suggest("Then fit:", r.Refit)
		}
	}
	printEnd(p, nil, spending(r.Calls))
}

func aboutLabels(labels int) string {
	if labels == 0 {
		return "none"
	}
	return "about " + phrase.Count(labels, "label")
}
