package fit

import (
	"context"
	"fmt"
	"slices"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/writer"
)

const (
	// leastProof is the fewest rows that can prove an edit: with none broken, chance fixes as many once in 16 times.
	leastProof = 4
	// provenP is the two-sided p-value of that, which the first kept edit must reach.
	provenP = 0.125
	// leastMended is the fewest mended errors that are worth the calls for a half's other rows.
	leastMended = 2
	// leastGain is the share of the metric's scale that a kept edit must add.
	leastGain = 0.01
)

// trial is an edit that is written from one half, and tested on the other.
type trial struct {
	attempt          *Attempt
	reading, proving *half
	// rules and verdicts are what the two halves' become if the edit is kept.
	rules    *judge.Prompt
	verdicts measure.Verdicts
}

// promising reports whether the edit helped, on too few rows to prove it. t may be nil.
func (t *trial) promising() bool { return t != nil && t.attempt.Basis == Unproven && t.verdicts != nil }

func (t *trial) adopt() { t.reading.rules, t.proving.verdicts = t.rules, t.verdicts }

// try has the edit written, and decides it. Two edits in a row that each help the other's
// half, but too little to prove it, are decided once more as one. last may be nil.
func (f *fitter) try(ctx context.Context, t, last *trial) (err error) {
	a := t.attempt
	t.rules, err = f.write(ctx, a, t.reading)
	if t.rules == nil {
		return err
	}
	t.verdicts, err = f.test(ctx, t)
	if t.verdicts == nil {
		return err
	}
	a.Version = f.version(a.Name, a.Version.Prompt, t.verdicts)
	f.prove(a, t.proving.verdicts)
	if a.Decision == Kept {
		t.adopt()
	} else if t.promising() && last.promising() && last.proving == t.reading && last.attempt.Label == a.Label {
		return f.proveTogether(t, last)
	}
	return nil
}

// write sends the writer at a half's unread errors, and returns that half's rules with its edit, or nil.
func (f *fitter) write(ctx context.Context, a *Attempt, reading *half) (*judge.Prompt, error) {
	f.phase("Iteration %d: writing a change", a.Number)
	failing := f.unread(reading, a.Label)
	failing = failing[:min(len(failing), writer.MostFailing)]
	for _, v := range failing {
		reading.read[labelledRow{a.Label, v.Row.ID}] = true
	}
	brief := f.brief(reading.rules, reading.verdicts, failing, reading.attempts, a.Label)
	brief.Hidden = true
	rules, err := f.revise(ctx, a, reading.rules, brief)
	f.noteSlips(a)
	return rules, err
}

// test runs an edit on the proving half's errors, since only those can gain, and on its other
// rows if it mends enough of them. If it does not, it is discarded, and there are no verdicts.
func (f *fitter) test(ctx context.Context, t *trial) (measure.Verdicts, error) {
	a, i := t.attempt, t.attempt.Label
	phase := fmt.Sprintf("Iteration %d: testing %s on rows that its writer has not read", a.Number, a.Name)
	pending, err := t.proving.verdicts.Edited(t.reading.rules.Definition, t.rules.Definition)
	if err != nil {
		return nil, err
	}
	losses := map[string]float64{}
	for _, v := range f.mendable(t.proving, i) {
		losses[v.Row.ID] = f.plan.loss(v, i)
	}
	wasWrong := func(v measure.Verdict) bool { return losses[v.Row.ID] > 0 }
	onErrors, err := f.models.Judge.Complete(ctx, phase, pending.Where(wasWrong), f.plan.schedule())
	if err != nil {
		return nil, err
	}
	// A number, or a set, drifts a little under any edit. Half of the error must go.
	mended := onErrors.Where(func(v measure.Verdict) bool { return f.plan.loss(v, i) <= losses[v.Row.ID]/2 })
	if len(mended) < leastMended {
		a.RowsScored = len(onErrors)
		a.discard(Unproven, "it mended %d of %d errors on rows that its writer had not read, which chance could do", len(mended), len(onErrors))
		return nil, nil
	}
	onRest, err := f.models.Judge.Complete(ctx, phase, pending.Where(func(v measure.Verdict) bool { return !wasWrong(v) }), f.plan.schedule())
	if err != nil {
		return nil, err
	}
	return slices.Concat(onErrors, onRest), nil
}

// prove applies the keep rule, and demands a gain that chance would seldom give.
func (f *fitter) prove(a *Attempt, before measure.Verdicts) {
	f.weigh(a, before)
	if a.Decision != Kept {
		return
	}
	c := a.Comparisons[a.Label]
	// Chance must be ruled out for the first edit. After it, this writer's rules are known to carry over.
	chance := c.P > provenP+rounding && f.result.Best == f.result.Start
	switch {
	case chance || c.Gain < leastGain*f.plan.Targets[a.Label].Scorer.Unit():
		a.discard(Unproven, "it scored better, but by no more than chance could: %s", a.Why)
	case f.significant(a):
		a.Basis = Significant
	}
	a.Why += fmt.Sprintf(", of %d rows that its writer had not read", a.RowsScored)
}

// proveTogether keeps both edits, as the later attempt, if their two tests prove what neither did.
func (f *fitter) proveTogether(t, last *trial) error {
	both := *t.attempt
	prompt, err := judge.Compile(both.Version.Prompt.Edited(last.reading.rules.Definition, last.rules.Definition))
	if err != nil {
		return err
	}
	both.Version = f.version(both.Name, prompt, slices.Concat(t.verdicts, last.verdicts))
	f.prove(&both, slices.Concat(t.proving.verdicts, last.proving.verdicts))
	if both.Decision == Kept {
		both.Why = "together with " + last.attempt.Name + ", " + both.Why
		*t.attempt = both
		t.adopt()
		last.adopt()
	}
	return nil
}
