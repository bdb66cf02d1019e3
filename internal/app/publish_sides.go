package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// passingSides returns each label's side: the one that passWhen gives, else the one that
// the reviewers' assessments drew, else none. all holds every label that passWhen may name.
func passingSides(labels []run.Label, passWhen settings.ByLabel, all []label.Schema) (sides []publish.Side, err error) {
	sides = make([]publish.Side, len(labels))
	for i, l := range labels {
		sides[i] = publish.SideOf(l.Schema, l.Passing)
		if words := passWhen.For(l.Schema.Name, all); words != nil {
			if sides[i], err = publish.ParseSide(l.Schema, words); err != nil {
				return nil, err
			}
		}
	}
	return sides, nil
}

func (j *job) sides() ([]publish.Side, error) {
	return passingSides(j.labels, j.settings.PassWhen, j.chosen)
}

// askSides asks which answers pass, where the labels do not say.
func (j *job) askSides(ctx context.Context) error {
	for _, l := range j.labels {
		if len(l.Passing) > 0 || j.settings.PassWhen.For(l.Schema.Name, j.chosen) != nil {
			continue
		}
		q := sideQuestion(l.Schema)
		q.Prefix = j.prefix(l.Schema)
		words, err := j.ask(ctx, q)
		if err != nil {
			return err
		}
		if len(words) == 0 {
			words = []string{""}
		}
		j.setSide(l.Schema, words)
	}
	_, err := j.sides()
	return err
}

func sideQuestion(schema label.Schema) Question {
	q := Question{
		Flag: "pass-when", Title: fmt.Sprintf("Which answers to %q count as a pass?", schema.Name), Proposal: []string{publish.NoSide},
		Why: "The reviewers' labels do not say. With " + publish.NoSide + ", the evaluator records the answer without a pass or a fail.",
	}
	none := Choice{publish.NoSide, "no answer is a pass or a fail"}
	for _, class := range schema.Classes() {
		q.Choices = append(q.Choices, Choice{Value: class.Options()[0]})
	}
	switch schema.Type {
	case label.Numeric:
		q.Why += " Otherwise give >=N or <=N."
		q.Check = func(text string) error {
			_, err := publish.ParseSide(schema, []string{text})
			return err
		}
		return q
	case label.Boolean:
		q.Proposal = []string{"true"}
		q.Why += " If true marks a fault, give false."
	case label.MultiSelect:
		q.Why += " A row passes when it has no option but those chosen."
		q.Many, q.Choices = true, append(q.Choices, Choice{publish.NothingChosen, "a row passes only when no option applies"})
	default:
		q.Many = true
	}
	if !slices.ContainsFunc(schema.Options, func(option string) bool { return label.Fold(option) == publish.NoSide }) {
		q.Choices = append(q.Choices, none)
	} else {
		q.Why = "The reviewers' labels do not say."
	}
	return q
}

func (in *intake) setSide(schema label.Schema, words []string) {
	for _, word := range words {
		in.settings.PassWhen = in.settings.PassWhen.With(schema.Name, in.chosen, word)
	}
}
