package fit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/writer"
)

// draft has the writer distil every label's criteria from the rows or, given flaws, those of
// the labels that have one. A rubric of the user's own needs no first draft. current is the
// judge to bring up to date, or nil.
func (f *fitter) draft(ctx context.Context, from, current *judge.Prompt, rows []corpus.Row, flaws []string) (prompt *judge.Prompt, warnings []string, err error) {
	d := from.Definition
	d.Rubric.Criteria = slices.Clone(d.Rubric.Criteria)
	guard := writer.NewGuard(rows, f.plan.tasks())
	warnings = make([]string, len(f.plan.Targets))
	var g errgroup.Group
	for i, target := range f.plan.Targets {
		task, flaw := target.Task, ""
		if current != nil {
			task.Current = &current.Rubric.Criteria[i]
			d.Rubric.Criteria[i] = *task.Current
		}
		if flaws != nil {
			flaw = flaws[i]
		}
		if flaw == "" && (flaws != nil || d.Rubric.Own != "") {
			continue
		}
		g.Go(func() error {
			criteria, err := f.guardedDraft(ctx, guard, task, examples(from, rows, i), flaw)
			if errors.Is(err, writer.ErrRefused) {
				criteria, err = f.draftFromAccepted(ctx, guard, task, from, rows, i, flaw)
			}
			if errors.Is(err, writer.ErrUseless) {
				warnings[i] = fmt.Sprintf("Nothing was drafted for %s, because %v.", task.Label.Name, err)
				return nil
			}
			d.Rubric.Criteria[i] = criteria
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return nil, nil, err
	}
	prompt, err = judge.Compile(f.plan.keepFixed(d))
	return prompt, slices.DeleteFunc(warnings, func(w string) bool { return w == "" }), err
}

// draftFromAccepted drafts again without the rows that a content filter refuses, which it
// finds by having them judged one by one.
func (f *fitter) draftFromAccepted(ctx context.Context, guard *writer.Guard, task writer.Task, from *judge.Prompt, rows []corpus.Row, i int, flaw string) (judge.Criteria, error) {
	verdicts, err := f.models.Judge.Judge(ctx, "", from, rows, nil)
	if err != nil {
		return judge.Criteria{}, err
	}
	accepted := verdicts.Where(func(v measure.Verdict) bool {
		return v.Passes[0].Failure != judge.Refused && v.Passes[0].Failure != judge.Unreachable
	})
	return f.guardedDraft(ctx, guard, task, examples(from, accepted.Rows(), i), flaw)
}

// guardedDraft tells the writer once what the guards refused, and then drops it.
func (f *fitter) guardedDraft(ctx context.Context, guard *writer.Guard, task writer.Task, examples []writer.Example, flaw string) (judge.Criteria, error) {
	if len(examples) == 0 {
		return task.Blank(), nil
	}
	draft, err := f.models.Writer.Draft(ctx, task, examples, flaw)
	if err != nil {
		return draft, err
	}
	clean, refusal := guard.Clean(draft, task.Blank())
	if refusal == "" {
		return clean, nil
	}
	if flaw != "" {
		refusal = flaw + ". Then " + refusal
	}
	draft, err = f.models.Writer.Draft(ctx, task, examples, refusal)
	if errors.Is(err, writer.ErrUseless) {
		return clean, nil
	}
	clean, _ = guard.Clean(draft, task.Blank())
	return clean, err
}
