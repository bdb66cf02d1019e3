package fit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/writer"
)

// draft makes v0. A draft that is plainly broken is written once more with its flaw
// named, and the better of the two becomes v0.
func (l *loop) draft(ctx context.Context, plain *judge.Prompt) error {
	start := time.Now()
	first, err := l.writeDraft(ctx, plain, nil)
	if err != nil {
		return err
	}
	var other *Version
	if flaws := l.flaws(first); flaws != nil {
		other, err = l.writeDraft(ctx, first.Prompt, flaws)
		if err != nil && !errors.Is(err, model.ErrBudget) {
			return err
		}
		if other != nil && l.outdoes(other, first) {
			first, other = other, first
		}
	}
	if !first.Scores.Measured() {
		return problem.New(problem.Failed, "the first draft could not be measured: %s", first.Verdicts.Blocker()).Try("%s", first.Verdicts.Remedy())
	}
	for i, flaw := range l.flaws(first) {
		if flaw != "" {
			l.warn("Even after a second try, the draft for %s was weak: %s.", l.plan.Targets[i].Task.Label.Name, flaw)
		}
	}
	if other != nil && other.Prompt.Hash() != first.Prompt.Hash() {
		other.Name = "v0b"
		a := l.draftAttempt(other)
		a.discard(Outdone, "of two drafts, v0 was the better")
		l.record(a, start)
	}
	l.result.Draft, l.result.MinDelta = first, l.minDeltas(first)
	l.setBest(first)
	l.record(l.draftAttempt(first), start)
	return nil
}

func (l *loop) warn(format string, args ...any) {
	l.result.Warnings = append(l.result.Warnings, fmt.Sprintf(format, args...))
}

func (l *loop) draftAttempt(v *Version) *Attempt {
	l.tried[gist(v.Prompt)] = true
	return &Attempt{Name: v.Name, Version: v, Change: "the first draft", Decision: Baseline, scored: v.Verdicts}
}

// writeDraft drafts and scores every label's criteria or, given flaws, those that have one.
func (l *loop) writeDraft(ctx context.Context, from *judge.Prompt, flaws []string) (*Version, error) {
	l.phase("Drafting the rubric")
	d := from.Definition
	d.Rubric.Criteria = slices.Clone(d.Rubric.Criteria)
	useless := make([]error, len(l.plan.Targets))
	var g errgroup.Group
	for i := range l.plan.Targets {
		flaw := ""
		if flaws != nil {
			flaw = flaws[i]
		}
		if flaw == "" && (flaws != nil || d.Rubric.Own != "") {
			continue
		}
		g.Go(func() error {
			criteria, err := l.guardedDraft(ctx, from, i, flaw)
			if errors.Is(err, writer.ErrUseless) {
				useless[i] = err
				return nil
			}
			d.Rubric.Criteria[i] = criteria
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	for i, err := range useless {
		if err != nil && flaws == nil {
			l.warn("The first draft for %s was the question and the classes alone, because %v.", l.plan.Targets[i].Task.Label.Name, err)
		}
	}
	prompt, err := judge.Compile(d)
	if err != nil {
		return nil, err
	}
	v := &Version{Name: "v0", Prompt: prompt}
	if err := l.score(ctx, "Scoring the draft", v); err != nil {
		return nil, err
	}
	return v, nil
}

// guardedDraft tells the writer once what the guards refused, and then drops it.
func (l *loop) guardedDraft(ctx context.Context, prompt *judge.Prompt, i int, flaw string) (judge.Criteria, error) {
	task, examples := l.plan.Targets[i].Task, examples(prompt, l.rows, i)
	draft, err := l.models.Writer.Draft(ctx, task, examples, flaw)
	if err != nil {
		return draft, err
	}
	clean, refusal := l.guard.Clean(draft, task.Blank())
	if refusal == "" {
		return clean, nil
	}
	if flaw != "" {
		refusal = flaw + ". Then " + refusal
	}
	draft, err = l.models.Writer.Draft(ctx, task, examples, refusal)
	if errors.Is(err, writer.ErrUseless) {
		return clean, nil
	}
	clean, _ = l.guard.Clean(draft, task.Blank())
	return clean, err
}

// flaws names, for each label, what makes a draft not worth climbing from. It is nil for a sound draft.
func (l *loop) flaws(v *Version) []string {
	flaws := make([]string, len(l.plan.Targets))
	for i := range flaws {
		flaws[i] = l.flaw(v, i)
	}
	if !slices.ContainsFunc(flaws, func(flaw string) bool { return flaw != "" }) {
		return nil
	}
	return flaws
}

func (l *loop) flaw(v *Version, i int) string {
	if !v.Scores.Measured() {
		return "with it, " + v.Verdicts.Blocker()
	}
	scorer, labelled := l.plan.Targets[i].Scorer, v.Verdicts.Labelled(i)
	answered := labelled.Where(func(v measure.Verdict) bool { return !v.Vote(i).IsZero() })
	copies := !slices.ContainsFunc(answered, func(v measure.Verdict) bool { return v.Vote(i) != v.Row.Truth[i].App })
	constant, floor, _ := scorer.Constant(labelled.Column(i, measure.Verdict.Truth))
	switch {
	case len(slices.Compact(answered.Column(i, measure.Verdict.Vote))) == 1:
		return fmt.Sprintf("the judge answered %s on every row", answered[0].Vote(i))
	case l.plan.Framing == label.Corrector && copies && len(l.plan.errors(labelled, i)) > 0:
		return "the judge copied the application's own label on every row"
	case scorer.Gain(floor, l.plan.score(labelled, i, measure.Verdict.Vote)) <= 0:
		return fmt.Sprintf("the judge did no better than a constant answer (%s)", constant)
	}
	return ""
}

func (l *loop) outdoes(v, other *Version) bool {
	if !v.Scores.Measured() || !other.Scores.Measured() {
		return v.Scores.Measured()
	}
	gain := 0.0
	for i, c := range l.plan.compare(other.Verdicts, v.Verdicts) {
		gain += c.Gain / l.plan.Targets[i].Scorer.Unit()
	}
	return gain > 0
}

// minDeltas takes the noise of a score from the draft's first two passes.
func (l *loop) minDeltas(v *Version) []float64 {
	second := func(v measure.Verdict, i int) label.Value { return v.Passes[min(1, len(v.Passes)-1)].Label(i) }
	deltas := make([]float64, len(l.plan.Targets))
	for i, target := range l.plan.Targets {
		deltas[i] = target.Scorer.MinDelta(l.plan.score(v.Verdicts, i, measure.Verdict.First), l.plan.score(v.Verdicts, i, second))
	}
	return deltas
}
