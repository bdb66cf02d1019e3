package fit

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
)

// start settles the judge that any edits start from, and has each row judged by its stand-in.
// That judge is the earlier one, or else the draft, or the plain question where the draft is measurably worse.
func (f *fitter) start(ctx context.Context, blank *judge.Prompt) error {
	began := time.Now()
	begin := f.draftAll
	if f.plan.keepsEarlier() {
		begin = f.keepEarlier
	}
	prompt, standIns, err := begin(ctx, blank)
	if err != nil {
		return err
	}
	var plain measure.Verdicts
	if !f.plan.NoPlain {
		if plain, err = f.plainOn(standIns); err != nil {
			return err
		}
	}
	var unseen, sample measure.Verdicts
	var g errgroup.Group
	g.Go(func() (err error) {
		unseen, err = f.models.Judge.Complete(ctx, "Cross-validating", standIns, f.plan.schedule())
		return err
	})
	g.Go(func() (err error) {
		sample, err = f.models.Judge.Complete(ctx, "", plain[:min(len(plain), plainSample)], nil)
		return err
	})
	if err := g.Wait(); err != nil {
		return err
	}
	v := f.version("v0", prompt, unseen)
	if !v.Scores.Measured() {
		return problem.New(problem.Failed, "the first draft could not be measured: %s", unseen.Blocker()).Try("%s", unseen.Remedy())
	}
	if err := f.compareWithPlain(ctx, unseen, sample, plain); err != nil {
		return err
	}
	if f.plan.keepsEarlier() && !f.plan.Earlier.Described {
		// The stand-ins lack the judge's edits, so only its own errors, on new rows, are left to mend.
		v = f.version(v.Name, prompt, unseen.Where(func(v measure.Verdict) bool { return !v.StandIn }))
	}
	first := &Attempt{Name: v.Name, Version: v, Change: f.plan.startInWords(), Decision: Baseline}
	if f.plainIsBetter() {
		v.Name, first.Name = "v0b", "v0b"
		first.discard(Outdone, "it was measurably worse than the plain question")
		f.record(first, began)
		if unseen, err = f.models.Judge.Complete(ctx, "Scoring the plain question", plain, f.plan.schedule()); err != nil {
			return err
		}
		v = f.version("v0", blank, unseen)
		first = &Attempt{Name: v.Name, Version: v, Change: "the plain question", Decision: Baseline}
		f.result.ShipsPlain = true
	}
	f.result.Start, f.result.Best, f.result.Unseen = v, v, unseen
	f.result.DescribesBest = f.plan.Earlier == nil || f.plan.Earlier.Described
	for _, scorer := range f.plan.Scorers() {
		f.result.MinDelta = append(f.result.MinDelta, scorer.MinDelta(0, 0))
	}
	if f.plan.Exhaustive {
		return f.scoreStart(ctx, first, began)
	}
	f.record(first, began)
	return nil
}

func (p Plan) startInWords() string {
	switch {
	case p.keepsEarlier():
		return "the current judge"
	case p.Earlier != nil:
		return "the current judge, revised for the labels as they are now"
	case p.Rubric != "":
		return "your rubric"
	}
	return "the first draft"
}

func (p Plan) keepsEarlier() bool { return p.Earlier != nil && !p.Earlier.Revise }

// keepEarlier gives the earlier judge and its stand-ins, in the form that this fit's model takes.
func (f *fitter) keepEarlier(_ context.Context, blank *judge.Prompt) (*judge.Prompt, measure.Verdicts, error) {
	was, now := f.plan.Earlier.Prompt.Definition, f.plan.Earlier.Prompt.Definition
	now.Form, now.Rubric.Notes = blank.Form, blank.Rubric.Notes
	prompt, err := judge.Compile(f.plan.keepFixed(now))
	if err != nil {
		return nil, nil, err
	}
	standIns, err := f.plan.Earlier.Pending.Edited(was, f.plan.ForStandIn().keepFixed(now))
	return prompt, standIns, err
}

// draftAll drafts the judge from all the rows, and at the same time a stand-in for each fold.
func (f *fitter) draftAll(ctx context.Context, blank *judge.Prompt) (prompt *judge.Prompt, standIns measure.Verdicts, err error) {
	f.phase("Drafting the rubric")
	var warnings []string
	var g errgroup.Group
	g.Go(func() (err error) {
		var current *judge.Prompt
		if f.plan.Earlier != nil {
			current = f.plan.Earlier.Prompt
		}
		prompt, warnings, err = f.draft(ctx, blank, current, f.rows, nil)
		return err
	})
	g.Go(func() (err error) {
		standIns, err = StandIns(f.rows, f.plan.Earlier, func(rest corpus.Train, current *judge.Prompt) (*judge.Prompt, error) {
			found, err := FindEvidence(ctx, f.plan, f.models.Writer, rest)
			if err != nil {
				return nil, err
			}
			forStandIn := &fitter{plan: f.plan.ForStandIn(), models: f.models}
			standIn, _, err := forStandIn.draft(ctx, found.Plain, current, rest, nil)
			return standIn, err
		})
		return err
	})
	err = g.Wait()
	f.result.Warnings = append(f.result.Warnings, warnings...)
	return prompt, standIns, err
}

// The plain question answers a sample of the rows, and up to mostPlain if that leaves the comparison open.
const (
	plainSample = 30
	mostPlain   = 300
)

// plainOn returns pending verdicts of the plain question, which is shown the same evidence as
// each row's stand-in. Rows that no score may rest on come last.
func (f *fitter) plainOn(standIns measure.Verdicts) (measure.Verdicts, error) {
	plain, err := standIns.Under(func(standIn *judge.Prompt) (*judge.Prompt, error) { return f.plan.PlainQuestion(standIn.Evidence) })
	if err != nil {
		return nil, err
	}
	// Only the search for the evidence lets a row shape the plain question.
	shaped := f.plan.SearchesEvidence(f.rows)
	for n := range plain {
		plain[n].StandIn = shaped
	}
	picked := plain.Where(func(v measure.Verdict) bool { return v.Row.Suggested })
	return append(plain.Where(func(v measure.Verdict) bool { return !v.Row.Suggested }), picked...), nil
}

// compareWithPlain sets the unseen verdicts against the plain question's on the sample and, if more rows could tell them apart, on more.
func (f *fitter) compareWithPlain(ctx context.Context, unseen, sample, pending measure.Verdicts) error {
	if len(sample) == 0 {
		return nil
	}
	f.result.Plain = sample
	f.result.AgainstPlain = f.plan.Compare(sample.Representative(), unseen, measure.Verdict.First)
	if !slices.ContainsFunc(f.result.AgainstPlain, undecided) {
		return nil
	}
	more, err := f.models.Judge.Complete(ctx, "Comparing with the plain question", pending[len(sample):min(len(pending), mostPlain)], nil)
	if errors.Is(err, model.ErrBudget) {
		return nil
	}
	f.result.Plain = slices.Concat(sample, more)
	f.result.AgainstPlain = f.plan.Compare(f.result.Plain.Representative(), unseen, measure.Verdict.First)
	return err
}

// undecided reports whether a difference is worth more rows: at least one standard error, and
// short of the 2.8 at which a first look may stop and still leave the second its 5% of false alarms.
func undecided(c measure.Comparison) bool {
	towardsZero := c.Difference - c.Interval[0]
	if c.Difference < 0 {
		towardsZero = c.Interval[1] - c.Difference
	}
	size, standardError := max(c.Difference, -c.Difference), towardsZero/1.96
	return size > 0 && size >= standardError && size < 2.8*standardError
}

// plainIsBetter reports whether a new draft should give way to the plain question. The
// exhaustive loop mends a weak draft instead, and what the user brought or kept is theirs.
func (f *fitter) plainIsBetter() bool {
	p, against := f.plan, f.result.AgainstPlain
	replaceable := !p.Exhaustive && p.Rubric == "" && p.Earlier == nil && p.MaxIterations > 0 &&
		!slices.ContainsFunc(p.Targets, func(t Target) bool { return !t.Task.Fixed.IsZero() })
	return replaceable && slices.ContainsFunc(against, measure.Comparison.Worse) && !slices.ContainsFunc(against, measure.Comparison.Better)
}
