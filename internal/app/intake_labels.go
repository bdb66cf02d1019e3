package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
)

// targets lists the labels that a judge can be fitted to: all but text.
func targets(ds *trace.Dataset) []label.Schema {
	return slices.DeleteFunc(slices.Clone(ds.Labels), func(s label.Schema) bool { return s.Type == label.Text })
}

func (in *intake) chooseLabels(ctx context.Context) (err error) {
	s := &in.settings
	if len(s.Labels) == 0 {
		if s.Labels, err = in.askLabels(ctx); err != nil {
			return err
		}
		// What a column is, a leak for one, depends on which labels are chosen.
		if in.origin.client == nil && len(in.origin.Labels) > len(s.Labels) && !slices.Contains(s.Sources, "-") {
			if in.origin.Dataset, err = in.readFiles(ctx, &in.interview, s); err != nil {
				return err
			}
		}
	}
	if in.chosen, err = pickLabels(in.origin.Dataset, s.Labels); err != nil {
		return err
	}
	if err := cmp.Or(s.Questions.Check("--question", in.chosen), s.Metrics.Check("--metric", in.chosen), s.Scales.Check("--scale", in.chosen)); err != nil {
		return err
	}
	if err := setScales(in.origin.Dataset, in.chosen, s.Scales); err != nil {
		return err
	}
	for _, schema := range in.chosen {
		balance := in.survey(schema)
		if balance.Gate != "" {
			return gateProblem(balance)
		}
	}
	if len(in.chosen) == 1 {
		s.Joint, s.PerLabel = false, false
	}
	if len(in.chosen) == 1 || s.Joint || s.PerLabel {
		return nil
	}
	mode, err := in.askOne(ctx, Question{
		Title: "One judge for all of these labels, or one each?", Proposal: []string{"joint"},
		Why: "A joint judge reads each row once, so it costs one call where separate judges cost one each.",
		Choices: []Choice{
			{"joint", "one call and one evaluator for all the labels"},
			{"per-label", "a separate fit and evaluator for each label"},
		},
	})
	s.Joint, s.PerLabel = mode == "joint", mode == "per-label"
	return err
}

func gateProblem(balances ...corpus.Balance) error {
	var causes []string
	for _, b := range balances {
		causes = append(causes, fmt.Sprintf("%s cannot be fitted: %s (%s)", b.Name, b.Gate, b))
	}
	return problem.New(problem.Gate, "%s", strings.Join(causes, "; ")).Try("label more rows, above all of the answers that are missing, and run this again")
}

func (in *intake) askLabels(ctx context.Context) ([]string, error) {
	ds := in.origin.Dataset
	all := targets(ds)
	if len(all) == 0 {
		return nil, noLabel(ds)
	}
	q := Question{Flag: "label", Title: "Which labels should the judge learn?", Why: "It has the most usable rows.", Many: true}
	var refused []corpus.Balance
	most := 0
	for _, schema := range all {
		balance := in.survey(schema)
		if balance.Gate != "" {
			refused = append(refused, balance)
			continue
		}
		q.Choices = append(q.Choices, Choice{schema.Name, balance.String()})
		if balance.Usable > most {
			q.Proposal, most = []string{schema.Name}, balance.Usable
		}
	}
	switch {
	case len(q.Choices) == 0:
		return nil, gateProblem(refused...)
	case len(all) == 1:
		return q.Proposal, nil
	}
	q.Why += " The labels that can be fitted are " + strings.Join(choiceValues(q.Choices), ", ") + "."
	return in.ask(ctx, q)
}

func noLabel(ds *trace.Dataset) error {
	if ds.QueueID != "" {
		return problem.New(problem.Gate, "the queue %q has no boolean, categorical or numeric label", ds.Name).Try("add one to its schema, and have some rows labelled")
	}
	return problem.New(problem.Usage, "no column of %s looks like a label", ds.Name).Try("name it with --label; the columns are %s", strings.Join(judging.Columns(ds.Columns).Names(), ", "))
}

// pickLabels finds the named labels, in any letter case.
func pickLabels(ds *trace.Dataset, wanted []string) ([]label.Schema, error) {
	var picked []label.Schema
	for _, name := range wanted {
		i := slices.IndexFunc(ds.Labels, func(s label.Schema) bool { return label.Fold(s.Name) == label.Fold(name) })
		switch {
		case i < 0:
			return nil, problem.New(problem.Usage, "%s has no label %q", ds.Name, name).Try("its labels are %s", strings.Join(names(targets(ds)), ", "))
		case ds.Labels[i].Type == label.Text:
			return nil, problem.New(problem.Usage, "%s is free text, which a judge cannot be scored on", name).Try("pick another label or, if its values are classes, add --type categorical")
		case !slices.Contains(names(picked), ds.Labels[i].Name):
			picked = append(picked, ds.Labels[i])
		}
	}
	return picked, nil
}
