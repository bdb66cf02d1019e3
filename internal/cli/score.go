package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/score"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/stats"
)

func scoreCommand(in *invocation) *cobra.Command {
	var req score.Request
	cmd := &cobra.Command{
		Use:   "score --corpus FILE --pred FILE",
		Short: "Score a predictions file",
		Long:  "Scores a predictions file against human labels. Both are JSON Lines, as in a run folder. It calls no model.",
		Example: `judgefit score --corpus corpus/rows.jsonl --pred predictions/final.jsonl --split holdout
# Is v2 better than v0?
judgefit score --corpus corpus/rows.jsonl --pred predictions/v2.jsonl --baseline-pred predictions/v0.jsonl`,
		Args: noArgs,
		Run: in.action(func(ctx context.Context, _ []string) (output, error) {
			if req.Corpus == "" || req.Predictions == "" {
				return output{}, problem.New(problem.Usage, "score needs both --corpus and --pred").
					Try("a run folder has them as %s and predictions/%s.jsonl", run.RowsFile, run.FinalName)
			}
			result, err := score.Run(ctx, req)
			if err != nil {
				return output{result: result}, err
			}
			return output{result: result, text: func(p *printer) { printScore(p, result) }}, nil
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&req.Corpus, "corpus", "", "the `FILE` of rows with their human labels")
	flags.StringVar(&req.Predictions, "pred", "", "the `FILE` of predictions, one line a pass")
	flags.StringVar(&req.Baseline, "baseline-pred", "", "a second `FILE` of predictions, to compare with")
	flags.StringVar(&req.LabelField, "label-field", "", "one label of a joint judge, or a field other than label")
	flags.StringVar(&req.Split, "split", run.TrainSide, "the rows to score: train, holdout or all; a judge that was fitted on the train rows scores too high on them")
	flags.Var(&req.Scoring.Metrics, "metric", "the score to compute (default: the one that fit would propose)")
	settings.BindScoring(flags, &req.Scoring)
	return cmd
}

func printScore(p *printer, r *score.Result) {
	p.text(strong, fmt.Sprintf("%s on %s (%s)", phrase.Capital(r.Metric.Title()), phrase.Count(r.RowsScored, "row"), r.Split))
	printSummary(p, &r.Summary)
	if b := r.Baseline; b != nil {
		p.heading("Against the baseline")
		change := fmt.Sprintf("%+.2f (95%% interval %s): %d gained, %d lost, McNemar p = %.3f", b.Delta, phrase.Interval(&b.Interval), b.Gained, b.Lost, b.McNemarP)
		if b.Interval[0] <= 0 && b.Interval[1] >= 0 {
			change += ", so no measurable change"
		}
		p.fields(faint, field{"Its vote", phrase.Score(b.Headline)}, field{"Change", change})
	}
}

// printSummary shows a score with its doubts, the single-pass one first.
func printSummary(p *printer, s *stats.Summary) {
	fields := []field{{"One pass", estimate(s.Deployable, s.DeployableCI)}, {"Vote", estimate(s.Headline, s.HeadlineCI)}}
	if s.Constant != nil {
		fields = append(fields, field{"Constant", fmt.Sprintf("%s, for always answering %s", phrase.Score(s.Constant), s.ConstantAnswer.Short())})
	}
	if s.FlipRate != nil {
		fields = append(fields, field{"Flip rate", phrase.Score(s.FlipRate)})
	}
	if s.RowsUnanswered > 0 {
		fields = append(fields, field{"Unanswered", fmt.Sprintf("%s; taken as wrong, the score is %s", phrase.Count(s.RowsUnanswered, "row"), phrase.Score(s.WorstCase))})
	}
	p.fields(faint, fields...)
	if len(s.Classes) > 0 {
		p.heading("Recall by class")
		classes := make([]field, len(s.Classes))
		for i, c := range s.Classes {
			classes[i] = field{c.Class.String(), estimate(&c.Recall, &c.RecallCI) + " on " + phrase.Count(c.Support, "row")}
		}
		p.fields(faint, classes...)
	}
	p.warnings(s.Warnings)
}
