package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/stats"
)

// aboutMetric tells someone who is not a statistician what each metric rewards.
var aboutMetric = map[stats.Metric]string{
	stats.Accuracy:         "the share of rows that are right",
	stats.BalancedAccuracy: "the share right in each class, averaged, so a rare class counts in full",
	stats.F1Minority:       "finding the rarer class without false alarms",
	stats.FBetaMinority:    "finding the costly class, where a miss is worse than a false alarm",
	stats.MacroF1:          "finding each class without false alarms, every class alike",
	stats.WeightedF1:       "as macro_f1, but common classes count for more",
	stats.CohensKappa:      "agreement with the reviewers beyond chance",
	stats.MeanCredit:       "part credit for answers that are partly right",
	stats.MAE:              "the average distance from the reviewers' score; lower is better",
	stats.Spearman:         "ranking rows in the reviewers' order; higher is better",
}

// chooseMetrics fixes each label's scorer.
func (j *job) chooseMetrics(ctx context.Context) error {
	s := &j.settings
	for i, schema := range j.corpus.Labels {
		truth := j.corpus.Truths(i)
		proposal, why := stats.Propose(schema, truth)
		name := s.Metrics.Last(schema.Name, j.chosen)
		if name == "" {
			var err error
			if name, err = j.askMetric(ctx, schema, truth, proposal, why); err != nil {
				return err
			}
			s.Metrics = s.Metrics.With(schema.Name, j.chosen, name)
		}
		scorer, err := newScorer(*s, name, schema, truth, len(j.chosen) > 1)
		if err != nil {
			return err
		}
		if scorer.Metric != proposal {
			why = "It was your choice: " + aboutMetric[scorer.Metric]
		}
		j.labels = append(j.labels, run.Label{Schema: schema, Scorer: scorer, MetricReason: phrase.Sentence(why), Passing: j.passing(schema, truth)})
	}
	return nil
}

// passing lists the values that reviewers assessed as pass, if a passing side can hold those and no other.
func (j *job) passing(schema label.Schema, truth []label.Value) []label.Value {
	values := corpus.PassingValues(j.origin.Dataset, schema)
	side := publish.SideOf(schema, values)
	if slices.ContainsFunc(truth, func(v label.Value) bool { return side.Passes(v) && !slices.Contains(values, v) }) {
		return nil
	}
	return values
}

func (j *job) askMetric(ctx context.Context, schema label.Schema, truth []label.Value, proposal stats.Metric, why string) (string, error) {
	s := &j.settings
	if err := j.askCost(ctx, schema, truth); err != nil {
		return "", err
	}
	if s.Beta > 0 && len(j.chosen) == 1 {
		proposal, why = stats.FBetaMinority, "one kind of error costs more than the other"
	}
	q := Question{
		Flag: "metric", Prefix: j.prefix(schema), Title: fmt.Sprintf("How should the judge be scored on %q?", schema.Name),
		Proposal: []string{string(proposal)}, Why: phrase.Sentence(why),
	}
	for _, metric := range stats.Metrics {
		if _, err := newScorer(*s, string(metric), schema, truth, true); err == nil && (metric != stats.MeanCredit || proposal == metric || s.GroupsFile != "") {
			q.Choices = append(q.Choices, Choice{string(metric), aboutMetric[metric]})
		}
	}
	name, err := j.askOne(ctx, q)
	if err != nil || name != string(stats.MeanCredit) || s.Match != "" || s.GroupsFile != "" || schema.Type != label.MultiSelect {
		return name, err
	}
	s.Match, err = j.askOne(ctx, Question{
		Flag: "match", Optional: true, Title: "What should a partly right answer earn?", Proposal: []string{string(stats.MatchJaccard)},
		Why:     "To credit near misses by your own taxonomy, give it with --groups.",
		Choices: []Choice{{string(stats.MatchJaccard), "the share of options in common"}, {string(stats.MatchExact), "nothing"}},
	})
	return name, err
}

// askCost asks whether the two kinds of error of a lone two-class label cost the same.
func (j *job) askCost(ctx context.Context, schema label.Schema, truth []label.Value) error {
	s := &j.settings
	classes := slices.Compact(slices.SortedFunc(slices.Values(truth), label.Compare))
	if len(j.chosen) > 1 || len(classes) != 2 || schema.Type == label.Numeric || schema.Type == label.MultiSelect || s.Beta > 0 || s.CostlyClass != "" {
		return nil
	}
	const same = "they cost the same"
	q := Question{
		Optional: true, Title: "Do the two kinds of error cost the same?", Proposal: []string{same},
		Why: "If one is worse, the judge is fitted to avoid it, and makes more of the other.", Choices: []Choice{{Value: same}},
	}
	for _, class := range classes {
		q.Choices = append(q.Choices, Choice{Value: fmt.Sprintf("missing a row that is %s is worse", class)})
	}
	answer, err := j.askOne(ctx, q)
	if i := slices.Index(choiceValues(q.Choices), answer); i > 0 {
		s.Beta, s.CostlyClass = 2, classes[i-1].String()
	}
	return err
}

// newScorer builds the named metric. With shared set, the other flags serve several
// labels, and each takes those that apply to it.
func newScorer(s settings.Settings, name string, schema label.Schema, truth []label.Value, shared bool) (stats.Scorer, error) {
	metric, err := stats.ParseMetric(name)
	if err != nil {
		return stats.Scorer{}, err
	}
	choice := stats.Choice{Metric: metric, Beta: s.Beta, Match: stats.Match(s.Match), PrecisionFloor: s.PrecisionFloor, CostlyClass: s.CostlyClass}
	if s.GroupsFile != "" {
		data, err := settings.ReadFile("--groups", s.GroupsFile)
		if err != nil {
			return stats.Scorer{}, err
		}
		if choice.Groups, err = stats.ParseGroups(data); err != nil {
			return stats.Scorer{}, fmt.Errorf("%s: %w", s.GroupsFile, err)
		}
	}
	if shared {
		if metric != stats.FBetaMinority {
			choice.Beta = 0
		}
		if metric != stats.MeanCredit {
			choice.Match, choice.Groups = "", nil
		}
		if _, err := schema.Parse(s.CostlyClass); schema.Type == label.Numeric || s.CostlyClass != "" && err != nil {
			choice.CostlyClass, choice.PrecisionFloor = "", 0
		}
		if metric != stats.FBetaMinority && choice.PrecisionFloor == 0 {
			choice.CostlyClass = ""
		}
	}
	return stats.NewScorer(schema, truth, choice)
}
