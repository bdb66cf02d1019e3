package fitting

import (
	"context"
	"errors"
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/wordcount"
)

// outcome is a fit, its judge's measurement, and the verdicts of the judges that it is compared with.
type outcome struct {
	fitted   *fit.Result
	measured *run.Measurement
	// start is v0's verdicts on the holdout, where v0 is not the winner.
	start, plain, previous measure.Verdicts
	// fittedOn is the rows that have shaped the judge.
	fittedOn *corpus.Assignment
}

// measure opens the holdout, once the winner is fixed, and runs the baselines. Those that
// decide nothing are left out when the limits do not reach to them.
func (j *job) measure(ctx context.Context, fitted *fit.Result) (o *outcome, err error) {
	m := &run.Measurement{Prompt: fitted.Best.Prompt, Final: j.judge.Endpoint.Final(), Unseen: fitted.Unseen, Described: fitted.DescribesBest, Read: fitted.Remaining}
	if j.plan.HasReworded() && len(j.split.Holdout) > 0 {
		m.Described = false // the stand-ins lack those lines
	}
	o = &outcome{fitted: fitted, measured: m, plain: fitted.Plain, fittedOn: &corpus.Assignment{}}
	if j.plan.Earlier != nil {
		if o.fittedOn, err = j.base.FittedOn(); err != nil {
			return nil, err
		}
	}
	err = m.JudgeHoldout(ctx, j.judge.Runner, j.folder, j.config, j.split.Holdout)
	if err == nil && len(m.Holdout) == 0 && !m.Described {
		m.Unseen, err = j.crossValidateFit(ctx)
		m.Described = true
	}
	if err != nil {
		return nil, err
	}
	o.fittedOn.AddTrain(m.Unseen.Where(func(v measure.Verdict) bool { return v.StandIn }).Rows(), j.plan.Framing)
	if j.previous != nil {
		if o.previous, err = j.previousVerdicts(ctx); err != nil {
			return nil, err
		}
	}
	if err := m.Finish(ctx, j.judge.Runner, j.config); err != nil {
		return nil, err
	}
	if err := j.runBaselines(ctx, o); err != nil && !errors.Is(err, model.ErrBudget) {
		return nil, err
	}
	if m.Described || fitted.Best == fitted.Start {
		m.Unseen = slices.Concat(m.Unseen, m.Holdout)
	} else {
		m.Unseen = slices.Concat(m.Unseen, o.start)
	}
	return o, nil
}

// crossValidateFit makes the whole fit again without each fold, edits included. That is the only
// honest score of an edited judge where there is no holdout.
func (j *job) crossValidateFit(ctx context.Context) (measure.Verdicts, error) {
	const phase = "Cross-validating the whole fit"
	j.budget.Progress(phase, 0, 0)
	quiet := j.models()
	quiet.Judge.Progress = nil
	pending, err := fit.StandIns(measure.Shuffled(j.split.Train), nil, func(rest corpus.Train, _ *judge.Prompt) (*judge.Prompt, error) {
		// An earlier judge has read rows of every fold.
		plan := j.plan.ForStandIn()
		plan.Earlier = nil
		fitted, err := fit.Fit(ctx, plan, quiet, rest, func(*fit.Attempt) {})
		if err != nil {
			return nil, err
		}
		return fitted.Best.Prompt, nil
	})
	if err != nil {
		return nil, err
	}
	return j.judge.Runner.Complete(ctx, phase, pending, measure.Exactly(j.plan.Passes))
}

// runBaselines runs v0 and the plain question on the holdout, where only that speaks for the winner.
func (j *job) runBaselines(ctx context.Context, o *outcome) (err error) {
	if o.measured.Described {
		return nil
	}
	const phase = "Measuring the baselines on the holdout"
	rows := o.measured.Holdout.Rows()
	if o.fitted.Best != o.fitted.Start {
		if o.start, err = j.judge.Runner.In(measure.Final).Judge(ctx, phase, o.fitted.Start.Prompt, rows, nil); err != nil {
			return err
		}
	}
	if j.plan.NoPlain {
		return nil
	}
	plain, err := j.plan.PlainQuestion(o.fitted.Start.Prompt.Evidence)
	if err != nil {
		return err
	}
	o.plain, err = j.judge.Runner.In(measure.Final).Judge(ctx, phase, plain, rows, nil)
	return err
}

// score returns the run with its judge, its scores and its comparisons, in memory.
func (j *job) score(o *outcome) *run.Finished {
	m := o.measured
	finished := (&run.Finished{Folder: j.folder, Config: j.config}).With(m)
	c, ours := finished.Config, m.OfJudge()
	if !j.judge.Local() {
		c.Final.CostPerThousand = j.judge.Calls.Estimate(1000, m.TypicalCall())
	}
	for i := range c.Labels {
		l := &c.Labels[i]
		against := func(baseline measure.Verdicts) *stats.Paired {
			comparison := measure.Compare(l.Scorer, i, baseline, ours, measure.Verdict.First)
			if !l.Scorer.Summarize(comparison.Before.Observations(i)).Measured {
				return nil
			}
			return comparison.Paired()
		}
		l.AgainstPlain, l.AgainstPrevious, l.AgainstDraft = against(o.plain), against(o.previous), against(o.start)
		if o.fitted.ShipsPlain {
			l.AgainstPlain = o.fitted.AgainstPlain[i].Paired()
		}
		if draft := l.AgainstDraft; draft != nil {
			l.Improvement = &run.Improvement{First: &draft.Before, Gained: draft.Gained, Lost: draft.Lost, McNemarP: draft.P}
		}
		l.TrainErrors = o.fitted.Remaining[i].Errors
		if j.plan.Exhaustive {
			l.Train = &o.fitted.Best.Scores[i]
		}
		if wordcount.Handles(l.Schema) && !j.judge.Local() {
			onTrain, onHoldout := wordcount.Baseline(m.Prompt, j.split.Train, j.split.Holdout, i)
			counted := &run.Measurement{Holdout: onHoldout, Unseen: onTrain}
			l.WordCount = &counted.Scored().Score(c.Scorers())[i]
			l.AgainstWordCount = against(slices.Concat(onTrain, onHoldout))
		}
	}
	return finished
}
