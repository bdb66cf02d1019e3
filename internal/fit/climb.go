package fit

import (
	"cmp"
	"context"
	"time"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/measure"
)

const (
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
	var last *trial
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
		t := &trial{attempt: a, reading: reading, proving: proving}
		if err := f.try(ctx, t, last); err != nil {
			return "", err
		}
		last = t
		reading.attempts = append(reading.attempts, a)
		f.record(a, began)
		failed++
		if a.Decision == Kept {
			f.result.Best = a.Version
			failed = 0
		}
		if t.promising() {
			delete(f.tried, gist(a.Version.Prompt)) // the other half may bear it out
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
			if unread > most && len(f.mendable(other, i)) >= leastProof {
				reading, proving, label, most = candidate, other, i, unread
			}
		}
	}
	return reading, proving, label
}
