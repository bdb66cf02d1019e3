package fit

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/writer"
)

// versionName is v3 for an iteration's first candidate, then v3b, v3c and so on.
func versionName(n, k int) string {
	if k == 0 {
		return fmt.Sprintf("v%d", n)
	}
	return fmt.Sprintf("v%d%c", n, 'a'+k)
}

// brief is what a writer is told to mend the failing rows: the shown judge, the readable
// rows that are right, and the earlier attempts on the label at index i.
func (f *fitter) brief(shown *judge.Prompt, readable, failing measure.Verdicts, earlier []*Attempt, i int) writer.Revision {
	right := readable.Labelled(i).Where(func(v measure.Verdict) bool { return !f.plan.wrong(v, i) })
	r := writer.Revision{
		Criteria: shown.Rubric.Criteria[i], Evidence: shown.Evidence, Places: f.places,
		Failing: mistakes(failing, i), Right: examples(shown, right.Rows(), i),
	}
	for _, a := range earlier {
		if a.Number == 0 || a.Label != i {
			continue
		}
		if a.Version == nil {
			r.Attempts = append(r.Attempts, "No edit was made: "+a.Why+".")
			continue
		}
		r.Attempts = append(r.Attempts, fmt.Sprintf("%s → %s: %s.", a.Change, a.Decision, a.Why))
	}
	return r
}

// revise gets a change to the shown judge past the guards, telling the writer once why one was
// refused. It returns the shown judge as changed, and gives the attempt its parent with the same
// change. With no change it returns nil, and the attempt says why.
func (f *fitter) revise(ctx context.Context, a *Attempt, shown *judge.Prompt, r writer.Revision) (*judge.Prompt, error) {
	a.Decision = NoChange
	for range 2 {
		change, err := f.models.Writer.Revise(ctx, f.plan.Targets[a.Label].Task, r)
		if errors.Is(err, writer.ErrUseless) {
			a.Why = err.Error()
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		a.slips = change.Slips
		if change.Action == "" {
			a.Why = "the writer found nothing general to change"
			return nil, nil
		}
		changed, parent, refusal := f.admit(a, shown, change)
		if refusal == "" {
			a.Version = &Version{Name: a.Name, Prompt: parent}
			a.Change, a.OfEvidence, a.Decision, a.Why = change.String(), change.OfEvidence, "", ""
			return changed, nil
		}
		// The record leaves the wording out: it may have been refused for quoting a row.
		a.Why = "the change was refused, because " + strings.Split(refusal, ";")[0]
		r.Refusal = fmt.Sprintf("You %s %q, and %s", change.Action, strings.Join(change.Texts, " "), refusal)
	}
	return nil, nil
}

// admit makes a change to the shown judge and to the attempt's parent, or says why the guards refuse it.
func (f *fitter) admit(a *Attempt, shown *judge.Prompt, change writer.Change) (changed, parent *judge.Prompt, refusal string) {
	d := shown.Definition
	if refusal := f.guard.Check(d.Rubric.Criteria[a.Label], change); refusal != "" {
		return nil, nil, refusal
	}
	d.Rubric, d.Evidence = d.Rubric.With(a.Label, change.Criteria.Keeping(change.Criteria.Fixed)), change.Evidence
	changed, err := judge.Compile(d)
	parent = changed
	if err == nil && shown != a.Parent.Prompt {
		parent, err = judge.Compile(a.Parent.Prompt.Edited(shown.Definition, d))
	}
	switch {
	case err != nil:
		return nil, nil, err.Error()
	case f.tried[gist(parent)]:
		return nil, nil, "it repeats an earlier attempt"
	}
	return changed, parent, ""
}

func (f *fitter) noteSlips(a *Attempt) {
	for _, id := range a.slips {
		f.slips[a.Label][id] = true
	}
}
