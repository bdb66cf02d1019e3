package intake

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/trace"
)

func (in *intake) chooseLabels(ctx context.Context) (err error) {
	s := &in.settings
	if len(s.Labels) == 0 {
		if s.Labels, err = in.askLabels(ctx); err != nil {
			return err
		}
		// What a column is, a leak for one, depends on which labels are chosen.
		if in.source.Queue == nil && len(in.source.Dataset.Labels) > 1 {
			if err := in.readFiles(ctx); err != nil {
				return err
			}
		}
	}
	if in.chosen, err = in.source.PickLabels(s.Labels); err != nil {
		return err
	}
	if err := in.askEmpty(ctx); err != nil {
		return err
	}
	if err := cmp.Or(s.Questions.Check("--question", in.chosen), s.Metrics.Check("--metric", in.chosen), s.Scales.Check("--scale", in.chosen)); err != nil {
		return err
	}
	if err := setScales(in.source.Dataset, in.chosen, s.Scales); err != nil {
		return err
	}
	for _, schema := range in.chosen {
		if balance := in.survey(schema); balance.Gate != "" {
			return in.gateProblem(balance)
		}
	}
	if len(in.chosen) == 1 {
		s.Joint, s.PerLabel = false, false
	}
	if len(in.chosen) == 1 || s.Joint || s.PerLabel {
		return nil
	}
	mode, err := in.host.Interview.One(ctx, jointQuestion())
	s.Joint, s.PerLabel = mode == joint, mode == perLabel
	return err
}

func (in *intake) gateProblem(balances ...corpus.Balance) error {
	var causes []string
	advice := "label more rows, above all of the answers that are missing"
	for _, b := range balances {
		if b.Excluded[corpus.Contested] > 0 {
			advice = "add --disputed majority, or settle the disputed rows and label more"
		}
		causes = append(causes, fmt.Sprintf("%s cannot be fitted: %s (%s)", b.Name, b.Gate, b))
	}
	return problem.New(problem.Gate, "%s", strings.Join(causes, "; ")).Try("%s: %s opens a page for that", advice, in.labelCommand())
}

func (in *intake) askLabels(ctx context.Context) ([]string, error) {
	all := in.source.Targets()
	var usable, refused []corpus.Balance
	ranks := map[string]int{}
	for _, schema := range all {
		ranks[schema.Name] = source.LabelRank(schema)
		if balance := in.survey(schema); balance.Gate == "" {
			usable = append(usable, balance)
		} else {
			refused = append(refused, balance)
		}
	}
	switch {
	case len(all) == 0:
		return nil, in.noLabel()
	case len(usable) == 0:
		return nil, in.gateProblem(refused...)
	case len(all) == 1:
		return label.Names(all), nil
	}
	return in.host.Interview.Ask(ctx, labelsQuestion(usable, ranks))
}

// labelCommand opens the source on the labelling page.
func (in *intake) labelCommand() string {
	s := settings.Defaults()
	s.Sources, s.Options, s.Backend = in.settings.Sources, in.settings.Options, in.host.Backend
	if slices.Contains(s.Sources, "-") {
		s.Sources = []string{"FILE"}
	}
	s.Labels = s.Labels[:min(len(s.Labels), 1)]
	return settings.CommandWith("label", s, "")
}

func (in *intake) noLabel() error {
	ds := in.source.Dataset
	if ds.QueueID != "" {
		return problem.New(problem.Gate, "the queue %q has no boolean, categorical or numeric label", ds.Name).Try("add one to its schema, and have some rows labelled")
	}
	var columns []string
	for _, column := range ds.Columns {
		columns = append(columns, column.Name)
	}
	return problem.New(problem.Usage, "no column of %s looks like a label", ds.Name).
		Try("if one is, name it with --label; the columns are %s. Or run %s to label the rows now", strings.Join(columns, ", "), in.labelCommand())
}

// setScales gives the chosen numeric labels, and the source's, the scales that the user states.
func setScales(ds *trace.Dataset, chosen []label.Schema, scales settings.ByLabel) error {
	if len(scales) > 0 && !slices.ContainsFunc(chosen, func(s label.Schema) bool { return s.Type == label.Numeric }) {
		return problem.New(problem.Usage, "--scale needs a numeric label").Try("leave it out, or add --type numeric")
	}
	for i, schema := range chosen {
		text := scales.Last(schema.Name, chosen)
		if text == "" || schema.Type != label.Numeric {
			continue
		}
		from, to, _ := strings.Cut(text, "..")
		low, lowErr := strconv.ParseFloat(from, 64)
		high, highErr := strconv.ParseFloat(to, 64)
		if lowErr != nil || highErr != nil || !(low < high) || math.IsInf(high-low, 0) {
			return problem.New(problem.Usage, "--scale is %q", text).Try("give its two ends, as in --scale 1..5")
		}
		whole := schema.Scale != nil && schema.Scale.Integer && low == math.Trunc(low) && high == math.Trunc(high)
		chosen[i].Scale = &label.Scale{Min: low, Max: high, Integer: whole}
		ds.Labels[slices.Index(label.Names(ds.Labels), schema.Name)] = chosen[i]
		for _, row := range ds.Rows {
			for _, rating := range row.Ratings[schema.Name] {
				if n := rating.Value.Float(); !rating.Value.IsZero() && (n < low || n > high) {
					return problem.New(problem.Usage, "the row %s has %s %s, which is outside --scale %s", row.ID, schema.Name, rating.Value, text).
						Try("widen the scale, or mend that rating")
				}
			}
		}
	}
	return nil
}
