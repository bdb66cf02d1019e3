package intake

import (
	"context"
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
)

// chooseMetrics fixes each label's scorer.
func (in *intake) chooseMetrics(ctx context.Context, c *corpus.Corpus) (labels []run.Label, err error) {
	s := &in.settings
	for i, schema := range c.Labels {
		truth := c.Truths(i)
		proposal, why := stats.Propose(schema, truth)
		name := s.Metrics.Last(schema.Name, in.chosen)
		if name == "" {
			if name, err = in.askMetric(ctx, schema, truth, proposal, why); err != nil {
				return nil, err
			}
			s.Metrics = s.Metrics.With(schema.Name, in.chosen, name)
		}
		scorer, err := s.Scorer(name, schema, truth, len(in.chosen) > 1)
		if err != nil {
			return nil, err
		}
		if scorer.Metric != proposal {
			why = "It was your choice: " + aboutMetric[scorer.Metric]
		}
		labels = append(labels, run.Label{Schema: schema, Scorer: scorer, MetricReason: phrase.Sentence(why), Passing: in.passing(schema, truth)})
	}
	return labels, nil
}

// passing lists the values that reviewers assessed as pass, if a passing side can hold those and no other.
func (in *intake) passing(schema label.Schema, truth []label.Value) []label.Value {
	values := corpus.PassingValues(in.source.Dataset, schema)
	side := publish.SideOf(schema, values)
	if slices.ContainsFunc(truth, func(v label.Value) bool { return side.Passes(v) && !slices.Contains(values, v) }) {
		return nil
	}
	return values
}

func (in *intake) askMetric(ctx context.Context, schema label.Schema, truth []label.Value, proposal stats.Metric, why string) (string, error) {
	s := &in.settings
	if err := in.askCost(ctx, schema, truth); err != nil {
		return "", err
	}
	if s.Beta > 0 && len(in.chosen) == 1 {
		proposal, why = stats.FBetaMinority, "one kind of error costs more than the other"
	}
	var offered []stats.Metric
	for _, metric := range stats.Metrics {
		_, err := s.Scorer(string(metric), schema, truth, true)
		if err == nil && (metric != stats.MeanCredit || proposal == metric || s.GroupsFile != "") {
			offered = append(offered, metric)
		}
	}
	name, err := in.host.Interview.One(ctx, metricQuestion(schema, in.chosen, offered, proposal, why))
	if err != nil || name != string(stats.MeanCredit) || s.Match != "" || s.GroupsFile != "" || schema.Type != label.MultiSelect {
		return name, err
	}
	s.Match, err = in.host.Interview.One(ctx, matchQuestion())
	return name, err
}

// askCost asks whether the two kinds of error of a lone two-class label cost the same.
func (in *intake) askCost(ctx context.Context, schema label.Schema, truth []label.Value) error {
	s := &in.settings
	classes := slices.Compact(slices.SortedFunc(slices.Values(truth), label.Compare))
	if len(in.chosen) > 1 || len(classes) != 2 || schema.Type == label.Numeric || schema.Type == label.MultiSelect || s.Beta > 0 || s.CostlyClass != "" {
		return nil
	}
	q := costQuestion(classes)
	answer, err := in.host.Interview.One(ctx, q)
	if i := slices.Index(q.Values(), answer); i > 0 {
		s.Beta, s.CostlyClass = 2, classes[i-1].String()
	}
	return err
}
