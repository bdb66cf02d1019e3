package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/suggest"
)

func suggestCommand(in *invocation) *cobra.Command {
	var req suggest.Request
	cmd := &cobra.Command{
		Use:   "suggest SOURCE -n N",
		Short: "Pick the rows that a person should label next",
		Long: "Ranks unlabelled rows by what a label would teach: likely members of rare classes, then rows that the judge is unsure of, without near duplicates. " +
			"The file that it writes holds no verdict. Fill it in, and give it to fit beside the earlier labels.\n\n" +
			"These rows are not a random sample, so they go to train: they improve the judge, and do not narrow its interval.",
		Example: `judgefit suggest backlog.csv -n 30 -o suggested.csv
# Once it is filled in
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
	flags.StringVarP(&req.Output, "output", "o", "", "the `FILE` for a person to fill in: .csv, .jsonl or .xlsx")
	flags.IntVar(&req.Pool, "pool", 0, "how many unlabelled rows the judge reads, at random (default: 20 for each pick, and at least 200)")
	bindJudgeFlags(cmd, &req.Common)
	return cmd
}

func printSuggest(p *printer, r *suggest.Result) {
	p.text(strong, fmt.Sprintf("%s to label next; the judge read %d of %s", phrase.Count(len(r.Rows), "row"), r.Read, phrase.Count(r.Unlabelled, "unlabelled row")))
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
		p.item(plain, "  ", "Those must be picked at random. Suggested rows go to train, where they improve the judge and not its interval.")
	}
	if len(r.Rows) > 0 {
		p.heading("Next")
		switch {
		case r.Queue:
			p.printf("Label these interactions in Datadog. The run folder remembers that they were suggested.")
		case r.Output != "":
			p.printf("Fill in the labels and reasons of %s, and keep its suggested_because column.", r.Output)
		default:
			p.printf("Add -o suggested.csv for a file to fill in. Only in that file does fit know these rows as suggested, and keep them out of the holdout.")
		}
		if r.Refit != "" {
			p.suggest("Then fit again:", r.Refit)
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
