package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/writer"
)

// Measurement is a judge, and the verdicts that say how good it is. None comes from a judge that had read its row.
type Measurement struct {
	Prompt *judge.Prompt
	// Final has the model. The rest of it is worked out from the verdicts.
	Final *Final
	// Holdout is the judge's own verdicts, and is empty with no holdout.
	Holdout measure.Verdicts
	// Unseen has a verdict on every labelled row: a stand-in's on a train row, and on a holdout
	// row that of the judge which they stand in for. That is this judge if Described is set, and else its draft.
	Unseen    measure.Verdicts
	Described bool
	// Repeated is a few of the verdicts with a second pass, where the others have one.
	Repeated measure.Verdicts
	// Read is a writer's reading of the errors on train rows, label by label. Only a fit has one.
	Read []writer.Diagnosis
}

// Scored are the verdicts of the run's score: the holdout's, or with none the cross-validated ones.
func (m *Measurement) Scored() measure.Verdicts {
	if len(m.Holdout) > 0 {
		return m.Holdout
	}
	return m.Unseen.Representative()
}

// OfJudge are all the verdicts that speak for the judge.
func (m *Measurement) OfJudge() measure.Verdicts {
	if m.Described {
		return m.Unseen.Representative()
	}
	return m.Holdout
}

// diagnosis groups the errors on a label, which is at index i. Those that no writer has read go by direction.
func (m *Measurement) diagnosis(l Label, i int) writer.Diagnosis {
	if m.Read == nil {
		return fit.ByDirection(l.Schema, l.Scorer, m.OfJudge(), i)
	}
	d := m.Read[i]
	d.Buckets = slices.Concat(d.Buckets, fit.ByDirection(l.Schema, l.Scorer, m.Holdout, i).Buckets)
	return d
}

// failureModes counts the rows of each bucket. Those of one name are one mode.
func failureModes(d writer.Diagnosis) (modes []FailureMode) {
	for _, bucket := range d.Buckets {
		if n := slices.IndexFunc(modes, func(m FailureMode) bool { return m.Name == bucket.Name }); n >= 0 {
			modes[n].Rows += len(bucket.Rows)
		} else {
			modes = append(modes, FailureMode{Name: bucket.Name, Pattern: bucket.Pattern, Rows: len(bucket.Rows)})
		}
	}
	return modes
}

// TypicalCall is the judge's request for a scored row of about the mean length.
func (m *Measurement) TypicalCall() model.Request {
	scored, tokens := m.Scored(), 0
	for _, v := range scored {
		payload, _ := m.Prompt.Render(v.Row.Content)
		tokens += model.Tokens(payload)
	}
	return m.Prompt.Request(strings.Repeat("word", tokens/len(scored)))
}

// JudgeHoldout logs an opening of the holdout, if there is one, and gives its rows fresh passes.
func (m *Measurement) JudgeHoldout(ctx context.Context, runner measure.Runner, f Folder, c *Config, holdout corpus.Holdout) (err error) {
	if len(holdout) == 0 {
		return nil
	}
	m.Final.Reused, err = f.OpenHoldout(c, Opening{Version: c.BestVersion, Judge: m.Prompt.Hash(), Model: m.Final.Model}, holdout)
	if err != nil {
		return err
	}
	m.Holdout, err = runner.In(measure.Final).Judge(ctx, "Measuring the judge on the holdout", m.Prompt, measure.Shuffled(holdout), measure.Exactly(c.Settings.Passes()))
	return err
}

// Finish refuses a measurement with too many unanswered rows, and estimates how often the judge flips.
func (m *Measurement) Finish(ctx context.Context, runner measure.Runner, c *Config) (err error) {
	scored := m.Scored()
	if !scored.Score(c.Scorers()).Measured() {
		return problem.New(problem.Failed, "the judge could not be measured: %s", scored.Blocker()).Try("%s", scored.Remedy())
	}
	if c.Settings.Runs > 0 || len(scored[0].Passes) > 1 {
		return nil
	}
	if len(m.Holdout) > 0 {
		runner.Series = measure.Final
	}
	m.Repeated, err = runner.Flips(ctx, scored)
	if errors.Is(err, model.ErrBudget) {
		m.Repeated = nil
		return nil
	}
	return err
}

// Remeasure measures a changed judge, or the same judge on another model, on the run's own rows.
// Each stand-in gets the same change. It writes nothing but the holdout log; see With and Record.
func (r *Finished) Remeasure(ctx context.Context, runner measure.Runner, prompt *judge.Prompt, final *Final) (*Measurement, error) {
	train, holdout, err := r.Sides()
	if err != nil {
		return nil, err
	}
	standIns, err := r.StandIns(train)
	m := &Measurement{Prompt: prompt, Final: final, Described: r.Config.UnseenDescribesJudge && len(standIns) == len(train)}
	switch {
	case err != nil:
		return nil, err
	case len(holdout) == 0 && !m.Described:
		return nil, problem.New(problem.Gate, "every row of this run has shaped its judge, so none can measure a changed one").Try("run the fit again, which cross-validates it")
	}
	if err := m.JudgeHoldout(ctx, runner, r.Folder, r.Config, holdout); err != nil {
		return nil, err
	}
	if m.Described {
		pending, err := standIns.Edited(r.Prompt.Definition, prompt.Definition)
		if err != nil {
			return nil, err
		}
		m.Unseen, err = runner.Complete(ctx, "Cross-validating", pending, measure.Exactly(max(r.Config.Settings.Runs, 1)))
		if err != nil {
			return nil, err
		}
		m.Unseen = append(m.Unseen, m.Holdout...)
	}
	return m, m.Finish(ctx, runner, r.Config)
}

// With returns a copy of the run that has the measurement's judge and scores, in memory. It keeps
// only what is true of the task and its rows, and nothing that was about another measurement.
func (r *Finished) With(m *Measurement) *Finished {
	c, final, scored := *r.Config, *m.Final, m.Scored()
	c.Judge, c.Final, c.Labels = &m.Prompt.Definition, &final, slices.Clone(c.Labels)
	c.UnseenDescribesJudge, c.ScoreBasis = m.Described, OnHoldout
	c.Evaluator, c.FidelityGap = nil, nil
	if len(m.Holdout) == 0 {
		c.ScoreBasis = CrossValidated
	}
	final.describe(scored, len(c.Labels))
	scores, unseen, repeated := scored.Score(c.Scorers()), m.Unseen.Representative().Score(c.Scorers()), m.Repeated.Score(c.Scorers())
	for i := range c.Labels {
		l := &c.Labels[i]
		*l = Label{
			Schema: l.Schema, Balance: l.Balance, Scorer: l.Scorer, MetricReason: l.MetricReason, NotMeasured: l.NotMeasured,
			Passing: l.Passing, MinDelta: l.MinDelta, WordCount: l.WordCount, Suspect: l.Suspect,
			Score: &scores[i], FailureModes: failureModes(m.diagnosis(*l, i)),
		}
		if m.Repeated != nil {
			l.Score.FlipRate, final.RowsRepeated = repeated[i].FlipRate, len(m.Repeated)
		}
		if unseen[i].Measured {
			l.Unseen = &unseen[i]
			l.Unseen.FlipRate = l.Score.FlipRate
		}
		// On thousands of labels, the luck of the stand-ins' fits leaves the holdout's interval the narrower.
		l.UnseenLeads = m.Described && l.Unseen != nil && width(l.Unseen) <= width(l.Score)
		if m.Prompt.Framing == label.Corrector {
			l.PassFail = new(m.OfJudge().PassFail(i))
			l.AgainstApp = measure.Compare(l.Scorer, i, m.OfJudge().OfApp(), m.OfJudge(), measure.Verdict.First).Paired()
		}
	}
	return &Finished{Folder: r.Folder, Config: &c, Prompt: m.Prompt}
}

// width is that of a score's interval. An undefined score has all of its scale.
func width(s *stats.Summary) float64 {
	if s.DeployableCI == nil {
		return 2 * s.Unit
	}
	return s.DeployableCI[1] - s.DeployableCI[0]
}

func (f *Final) describe(scored measure.Verdicts, labels int) {
	f.Unanswered, f.ConfidenceIssues = scored.Failures(), map[string]int{}
	if labels > 1 {
		f.JointMatch = scored.JointMatch()
	}
	for _, v := range scored {
		for _, pass := range v.Passes {
			if pass.ConfidenceIssue != "" {
				f.ConfidenceIssues[pass.ConfidenceIssue]++
			}
			if pass.Failure == "" {
				f.Temperature = pass.Temperature
				f.MaxTokens = max(f.MaxTokens, pass.MaxTokens)
				f.SchemaInWords = f.SchemaInWords || pass.SchemaInWords
			}
		}
	}
}

// Record writes the predictions, errors and stand-ins of the measurement that r was made With, and leaves config.json to Save.
func (r *Finished) Record(m *Measurement) error {
	c := r.Config
	scores, unseen := make(measure.Scores, len(c.Labels)), m.Unseen.Representative().Score(c.Scorers())
	diagnoses := make([]writer.Diagnosis, len(c.Labels))
	for i, l := range c.Labels {
		scores[i], diagnoses[i] = *l.Score, m.diagnosis(l, i)
	}
	if err := r.Folder.SaveDiagnoses(c.BestVersion, diagnoses); err != nil {
		return err
	}
	if err := r.Folder.SaveVerdicts(c, FinalName, m.Scored(), scores); err != nil || m.Unseen == nil {
		return err
	}
	if err := r.Folder.SaveVerdicts(c, UnseenName, m.Unseen, unseen); err != nil {
		return err
	}
	return r.Folder.saveStandIns(m.Unseen)
}

// Gate refuses a judge that a constant answer would match, and a corrector that does worse than the labels it corrects.
func Gate(labels []Label) error {
	var causes []string
	for _, l := range labels {
		s := l.Leading()
		if !s.BeatsConstant {
			cause := "on " + l.Schema.Name + " the judge does not beat a constant answer"
			if s.Deployable != nil && s.Constant != nil {
				cause += fmt.Sprintf(" (%s %.2f, against %.2f for always answering %s)", s.Metric.Title(), *s.Deployable, *s.Constant, s.ConstantAnswer.Short())
			}
			if s.RowsUnanswered+s.PassesUnanswered > 0 {
				cause += ", with unanswered rows taken as wrong"
			}
			causes = append(causes, cause)
		} else if app := l.AgainstApp; app != nil && app.Gain() < 0 {
			causes = append(causes, fmt.Sprintf("on %s the judge does worse than the application's own label (%s %.2f, against %.2f)", l.Schema.Name, s.Metric.Title(), app.After, app.Before))
		}
	}
	if causes == nil {
		return nil
	}
	return problem.New(problem.Gate, "%s", strings.Join(causes, "; ")).
		Try("read where it goes wrong in %s; a stronger --model, a --note with what the reviewers know, or more labels from judgefit label may help", MarkdownFile)
}
