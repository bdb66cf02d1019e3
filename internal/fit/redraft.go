package fit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/model"
)

// scoreStart gives the exhaustive loop its v0, scored on every row. A draft that is plainly
// broken is written once more with its flaw named, and the better of the two becomes v0.
func (f *fitter) scoreStart(ctx context.Context, first *Attempt, began time.Time) (err error) {
	const phase = "Scoring the draft"
	v, err := f.scoreOnEveryRow(ctx, phase, "v0", first.Version.Prompt)
	if err != nil {
		return err
	}
	other, err := f.redraft(ctx, phase, v)
	if err != nil && !errors.Is(err, model.ErrBudget) {
		return err
	}
	if err == nil && other != nil && other.Prompt.Hash() != v.Prompt.Hash() {
		if f.outdoes(other, v) {
			v, other = other, v
			f.result.DescribesBest = false
		}
		other.Name = "v0b"
		outdone := &Attempt{Name: other.Name, Version: other, Change: first.Change}
		outdone.discard(Outdone, "of two drafts, v0 was the better")
		f.record(outdone, began)
	}
	second := func(v measure.Verdict, i int) label.Value { return v.Passes[min(1, len(v.Passes)-1)].Label(i) }
	for i, target := range f.plan.Targets {
		if flaw := f.flaw(v, i); flaw != "" {
			f.warn("Even after a second try, the draft for %s was weak: %s.", target.Task.Label.Name, flaw)
		}
		f.result.MinDelta[i] = target.Scorer.MinDelta(f.plan.score(v.Verdicts, i, measure.Verdict.First), f.plan.score(v.Verdicts, i, second))
	}
	first.Version, f.result.Start, f.result.Best = v, v, v
	f.record(first, began)
	return nil
}

// redraft returns a second draft, scored, or nil if the first has no flaw.
func (f *fitter) redraft(ctx context.Context, phase string, v *Version) (*Version, error) {
	flaws := make([]string, len(f.plan.Targets))
	for i := range flaws {
		flaws[i] = f.flaw(v, i)
	}
	if slices.Max(flaws) == "" {
		return nil, nil
	}
	prompt, _, err := f.draft(ctx, v.Prompt, nil, f.rows, flaws)
	if err != nil {
		return nil, err
	}
	return f.scoreOnEveryRow(ctx, phase, v.Name, prompt)
}

// flaw names what makes a draft not worth climbing from on the label at index i, or is empty.
func (f *fitter) flaw(v *Version, i int) string {
	if !v.Scores.Measured() {
		return "with it, " + v.Verdicts.Blocker()
	}
	scorer, labelled := f.plan.Targets[i].Scorer, v.Verdicts.Labelled(i)
	answered := labelled.Where(func(v measure.Verdict) bool { return !v.Vote(i).IsZero() })
	copies := !slices.ContainsFunc(answered, func(v measure.Verdict) bool { return v.Vote(i) != v.Row.Truth[i].App })
	constant, floor, _ := scorer.Constant(labelled.Column(i, measure.Verdict.Truth))
	switch {
	case len(slices.Compact(answered.Column(i, measure.Verdict.Vote))) == 1:
		return fmt.Sprintf("the judge answered %s on every row", answered[0].Vote(i))
	case f.plan.Framing == label.Corrector && copies && len(f.plan.errors(labelled, i)) > 0:
		return "the judge copied the application's own label on every row"
	case scorer.Gain(floor, f.plan.score(labelled, i, measure.Verdict.Vote)) <= 0:
		return fmt.Sprintf("the judge did no better than a constant answer (%s)", constant)
	}
	return ""
}

func (f *fitter) outdoes(v, other *Version) bool {
	if !v.Scores.Measured() || !other.Scores.Measured() {
		return v.Scores.Measured()
	}
	gain := 0.0
	for i, c := range f.plan.Compare(other.Verdicts, v.Verdicts, measure.Verdict.Vote) {
		gain += c.Gain / f.plan.Targets[i].Scorer.Unit()
	}
	return gain > 0
}
