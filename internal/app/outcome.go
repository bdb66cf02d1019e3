package app

import (
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/wordcount"
	"github.com/judgefit/judgefit/internal/writer"
)

// recordOutcome puts the end of the climb into the config.
func (j *job) recordOutcome(o *fit.Outcome) {
	c := j.config
	c.BestVersion, c.BestHeadline, c.StopReason = o.Best.Name, o.Best.Scores[0].Headline, o.StopReason
	c.BestIteration = o.Iterations[slices.IndexFunc(o.Iterations, func(it fit.Iteration) bool { return it.Version == o.Best.Name })].Number
	c.Warnings = append(c.Warnings, o.Warnings...)
	for i := range c.Labels {
		l := &c.Labels[i]
		l.MinDelta, l.Train, l.TrainErrors = o.MinDelta[i], &o.Best.Scores[i], o.Remaining[i].Errors
		for _, bucket := range o.Remaining[i].Buckets {
			l.FailureModes = append(l.FailureModes, run.FailureMode{Name: bucket.Name, Pattern: bucket.Pattern, Rows: len(bucket.Rows)})
			for _, note := range bucket.Rows {
				if note.Suspect {
					l.Suspect = append(l.Suspect, note.ID)
				}
			}
		}
		if wordcount.Handles(l.Schema) && !c.Builtin() {
			l.WordCount = j.wordCountScore(o.Best.Prompt, i)
		}
	}
}

// wordCountScore is the baseline on the rows of the final measurement: learnt from
// train where there is a holdout, and cross-validated where there is none.
func (j *job) wordCountScore(prompt *judge.Prompt, i int) *stats.Summary {
	examples := func(rows []corpus.Row) (all []writer.Example, payloads, groups []string) {
		for _, row := range rows {
			if truth := row.Truth[i].Value; !truth.IsZero() {
				payload, _ := prompt.Render(row.Content)
				all, payloads, groups = append(all, writer.Example{Payload: payload, Truth: truth}), append(payloads, payload), append(groups, row.Group)
			}
		}
		return all, payloads, groups
	}
	scored, payloads, groups := examples(j.finalRows())
	var answers []label.Value
	if j.config.InSample() {
		answers = wordcount.CrossValidate(scored, groups)
	} else {
		train, _, _ := examples(j.split.Train)
		answers = wordcount.Predict(train, payloads)
	}
	observations := make([]stats.Observation, len(scored))
	for n, e := range scored {
		observations[n] = stats.Observation{Truth: e.Truth, Group: groups[n], Passes: []stats.Answer{{Value: answers[n]}}}
	}
	return new(j.labels[i].Scorer.Summarize(observations))
}

// recordFinal makes m the run's final measurement, and its judge the run's judge.
func recordFinal(folder run.Folder, c *run.Config, final *run.Final, m *fit.Measurement) error {
	if err := folder.SavePasses(c, run.FinalName, m.Version); err != nil {
		return err
	}
	final.JointMatch, final.Unanswered, final.ConfidenceIssues = m.JointMatch, m.Failures(), map[string]int{}
	for _, passes := range m.Passes {
		for _, pass := range passes {
			if pass.ConfidenceIssue != "" {
				final.ConfidenceIssues[pass.ConfidenceIssue]++
			}
			if pass.Failure == "" {
				final.Temperature = pass.Temperature
			}
		}
	}
	for i := range c.Labels {
		l := &c.Labels[i]
		l.Score, l.Improvement = &m.Scores[i], nil
		if m.Against != nil {
			l.Improvement = &m.Against[i]
		}
		if m.Prompt.Framing == label.Corrector {
			l.PassFail = passFailScore(m.Version, i)
		}
	}
	c.Judge, c.Final = &m.Prompt.Definition, final
	return nil
}

// passFailScore scores a corrector as a grader: a row passes when the app's label is the right one.
func passFailScore(v *fit.Version, i int) *stats.Summary {
	var observations []stats.Observation
	for r, row := range v.Rows {
		truth := row.Truth[i]
		if truth.Value.IsZero() {
			continue
		}
		o := stats.Observation{Truth: label.Bool(truth.Value == truth.App), Group: row.Group}
		for _, pass := range v.Passes[r] {
			answer := stats.Answer{Confidence: pass.Confidence}
			if pass.Failure == "" {
				answer.Value = label.Bool(pass.Label(i) == truth.App)
			}
			o.Passes = append(o.Passes, answer)
		}
		observations = append(observations, o)
	}
	return new(stats.Scorer{Metric: stats.BalancedAccuracy}.Summarize(observations))
}
