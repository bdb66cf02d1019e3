package fit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/writer"
)

const (
	// leastMended is the fewest rows that can prove an edit: with none broken, chance gives as many once in 16 times.
	leastMended = 4
	// provenP is the two-sided p-value of that, which every kept edit must reach.
	provenP = 0.125
	// leastGain is the share of the metric's scale that a kept edit must add.
	leastGain = 0.01
	// leastPattern is the fewest errors in which a writer could see a pattern.
	leastPattern = 2
	// mostClimbed bounds the rows of a climb. Half of them can prove a gain of about two points.
	mostClimbed = 600
)

// half is one of the two parts that a climb deals its rows into. A writer reads one half's
// errors, and its edit is tested on the other's rows, of which it has read nothing: not even a
// rubric that was written from them.
type half struct {
	// verdicts come from each row's stand-in, with the kept edits that were written from the other half.
	verdicts measure.Verdicts
	// rules is the plain judge with the kept edits that were written from this half.
	rules *judge.Prompt
	// attempts are the edits that were written from this half.
	attempts []*Attempt
	// read holds the errors that a writer has been sent at.
	read map[labelledRow]bool
}

type labelledRow struct {
	label int
	id    string
}

// climb tries edits while there are errors enough for one to prove itself.
func (f *fitter) climb(ctx context.Context) (StopReason, error) {
	halves, err := f.halves()
	if err != nil {
		return "", err
	}
	failed := 0
	for n := 1; ; n++ {
		reading, proving, i := f.nextTarget(halves)
		switch {
		case f.plan.perfect(f.result.Best.Verdicts):
			return StopPerfect, nil
		case reading == nil && failed == 0:
			return StopFewErrors, nil
		case reading == nil || failed == len(halves)*len(f.plan.Targets):
			return StopUnproven, nil
		case n > f.plan.MaxIterations:
			return StopIterations, nil
		}
		began := time.Now()
		a := &Attempt{Number: n, Name: versionName(n, 0), Parent: f.result.Best, Label: i}
		if err := f.tryEdit(ctx, a, reading, proving); err != nil {
			return "", err
		}
		reading.attempts = append(reading.attempts, a)
		f.record(a, began)
		failed++
		if a.Decision == Kept {
			f.result.Best = a.Version
			failed = 0
		}
	}
}

// halves deals the rows so that each half has its share of the errors, and of each class.
func (f *fitter) halves() ([]*half, error) {
	verdicts := f.result.Start.Verdicts
	verdicts = verdicts[:min(len(verdicts), mostClimbed)]
	errorsOf := map[string]int{}
	for i := range f.plan.Targets {
		for _, v := range f.plan.errors(verdicts, i) {
			errorsOf[v.Row.ID]++
		}
	}
	blank, err := f.plan.blank(f.result.Start.Prompt.Evidence)
	halves := []*half{{rules: blank, read: map[labelledRow]bool{}}, {rules: blank, read: map[labelledRow]bool{}}}
	partOf := deal(verdicts.Rows(), len(halves), nil, func(a, b corpus.Row) int { return cmp.Or(errorsOf[b.ID]-errorsOf[a.ID], byTruth(a, b)) })
	for n, v := range verdicts {
		h := halves[partOf[n]]
		h.verdicts = append(h.verdicts, v)
	}
	return halves, err
}

// mendable lists a half's wrong answers on the label at index i, less those whose label looks like a slip.
func (f *fitter) mendable(h *half, i int) measure.Verdicts {
	return f.plan.errors(h.verdicts, i).Where(func(v measure.Verdict) bool { return !v.Vote(i).IsZero() && !f.slips[i][v.Row.ID] })
}

func (f *fitter) unread(h *half, i int) measure.Verdicts {
	return f.mendable(h, i).Where(func(v measure.Verdict) bool { return !h.read[labelledRow{i, v.Row.ID}] })
}

// nextTarget picks the half and label with the most unread errors, of those whose other half
// has errors enough to prove an edit. With none, the halves are nil.
func (f *fitter) nextTarget(halves []*half) (reading, proving *half, label int) {
	most := leastPattern - 1
	for h, candidate := range halves {
		other := halves[1-h]
		for i := range f.plan.Targets {
			unread := len(f.unread(candidate, i))
			if unread > most && len(f.mendable(other, i)) >= leastMended {
				reading, proving, label, most = candidate, other, i, unread
			}
		}
	}
	return reading, proving, label
}

// tryEdit has an edit written from one half's errors, and decides it on the other half.
func (f *fitter) tryEdit(ctx context.Context, a *Attempt, reading, proving *half) error {
	f.phase("Iteration %d: writing a change", a.Number)
	i := a.Label
	failing := f.unread(reading, i)
	failing = failing[:min(len(failing), writer.MostFailing)]
	for _, v := range failing {
		reading.read[labelledRow{i, v.Row.ID}] = true
	}
	brief := f.brief(reading.rules, reading.verdicts, failing, reading.attempts, i)
	brief.Hidden = true
	rules, err := f.revise(ctx, a, reading.rules, brief)
	f.noteSlips(a)
	if rules == nil {
		return err
	}
	pending, err := proving.verdicts.Edited(reading.rules.Definition, rules.Definition)
	if err != nil {
		return err
	}
	if err := f.prove(ctx, a, proving, pending); err != nil {
		return err
	}
	if a.Decision == Kept {
		reading.rules, proving.verdicts = rules, a.Version.Verdicts
	}
	return nil
}

// prove runs an edit on a half's errors, since only those can gain, and on its other rows
// only if it mends enough of them.
func (f *fitter) prove(ctx context.Context, a *Attempt, proving *half, pending measure.Verdicts) error {
	i, phase := a.Label, fmt.Sprintf("Iteration %d: testing %s on rows that its writer has not read", a.Number, a.Name)
	losses := map[string]float64{}
	for _, v := range f.mendable(proving, i) {
		losses[v.Row.ID] = f.plan.loss(v, i)
	}
	wasWrong := func(v measure.Verdict) bool { return losses[v.Row.ID] > 0 }
	onErrors, err := f.models.Judge.Complete(ctx, phase, pending.Where(wasWrong), f.plan.schedule())
	if err != nil {
		return err
	}
	// A number, or a set, drifts a little under any edit. Half of the error must go.
	mended := onErrors.Where(func(v measure.Verdict) bool { return f.plan.loss(v, i) <= losses[v.Row.ID]/2 })
	if len(mended) < leastMended {
		a.RowsScored = len(onErrors)
		a.discard(Unproven, "it mended %d of %d errors on rows that its writer had not read, which chance could do", len(mended), len(onErrors))
		return nil
	}
	onRest, err := f.models.Judge.Complete(ctx, phase, pending.Where(func(v measure.Verdict) bool { return !wasWrong(v) }), f.plan.schedule())
	if err != nil {
		return err
	}
	a.Version = f.version(a.Name, a.Version.Prompt, slices.Concat(onErrors, onRest))
	f.weigh(a, proving.verdicts)
	if a.Decision != Kept {
		return nil
	}
	c := a.Comparisons[i]
	switch {
	case c.P > provenP+rounding || c.Gain < leastGain*f.plan.Targets[i].Scorer.Unit():
		a.discard(Unproven, "it scored better, but by no more than chance could: %s", a.Why)
	case f.significant(a):
		a.Basis = Significant
	}
	a.Why += fmt.Sprintf(", of %d rows that its writer had not read", a.RowsScored)
	return nil
}
