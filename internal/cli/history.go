package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/judgefit/judgefit/internal/history"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/settings"
)

func historyCommand(in *invocation) *cobra.Command {
	return &cobra.Command{
		Use:     "history",
		Short:   "List the run folder's judges",
		Long:    "Lists every judge that was fitted or edited in the run folder, with its score, its model and where it was published. It calls no model.",
		Example: "judgefit history",
		Args:    noArgs,
		Run: in.action(func(context.Context, []string) (output, error) {
			result, err := in.app.History(in.dir)
			return whole(result, err, printHistory)
		}),
	}
}

func useCommand(in *invocation) *cobra.Command {
	return &cobra.Command{
		Use:     "use ID",
		Short:   "Make an earlier judge the current one",
		Long:    "Makes a judge from judgefit history the one that the other commands use. The present one stays in the history, and nothing changes in Datadog.",
		Example: "judgefit use 3f9a1c07",
		Run: in.action(func(_ context.Context, args []string) (output, error) {
			if len(args) != 1 {
				return output{}, problem.New(problem.Usage, "use takes the id of one judge").Try("%s lists them", settings.Command(in.dir, "history"))
			}
			j, err := in.app.Use(in.dir, args[0])
			return whole(j, err, func(p *printer, j *history.Judge) {
				p.printf("The current judge is %s, on %s. Its %s is %s. Nothing has changed in Datadog.", j.ID, j.Model, j.Metric.Title(), historyScore(*j))
			})
		}),
	}
}

func printHistory(p *printer, r *history.Result) {
	if len(r.Judges) == 0 {
		p.text(plain, "No fit has finished in this folder.")
		return
	}
	var lines [][]string
	for _, j := range r.Judges {
		id := j.ID
		if j.Current {
			id += " (current)"
		}
		var names []string
		for _, published := range j.Published {
			names = append(names, published.Name+" on "+published.MLApp)
		}
		lines = append(lines, []string{
			id, j.Date.Local().Format("2006-01-02 15:04"), j.Origin, j.Label, j.Metric.Title() + " " + historyScore(j), phrase.Int(j.Rows), j.Model, cmp.Or(strings.Join(names, ", "), "-"),
		})
	}
	p.table([]string{"Judge", "Date", "From", "Label", "Score", "Rows", "Model", "Published as"}, lines)
	if len(r.Judges) > 1 {
		p.blank()
		p.text(faint, "Each score is from that judge's own rows. To set two side by side, run judgefit compare SOURCE --run ID.")
	}
}

func historyScore(j history.Judge) string {
	switch {
	case j.Score == nil:
		return "not measured"
	case j.InSample:
		return phrase.Score(j.Score) + " (in-sample)"
	case j.ScoreCI == nil:
		return phrase.Score(j.Score)
	}
	return fmt.Sprintf("%.2f (%.2f to %.2f)", *j.Score, j.ScoreCI[0], j.ScoreCI[1])
}
