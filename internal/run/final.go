package run

import (
	"fmt"
	"strings"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/problem"
)

// RecordFinal makes the prompt the run's judge, and the verdicts its final measurement, of
// which final has the model. It writes their predictions, and leaves config.json to Save.
func (r *Finished) RecordFinal(prompt *judge.Prompt, final *Final, verdicts measure.Verdicts) error {
	r.SetFinal(prompt, final, verdicts)
	return r.Folder.SaveVerdicts(r.Config, FinalName, verdicts, verdicts.Score(r.Config.Scorers()))
}

// SetFinal is RecordFinal in memory only.
func (r *Finished) SetFinal(prompt *judge.Prompt, final *Final, verdicts measure.Verdicts) {
	c := r.Config
	scores := verdicts.Score(c.Scorers())
	final.Unanswered, final.ConfidenceIssues = verdicts.Failures(), map[string]int{}
	if len(c.Labels) > 1 {
		final.JointMatch = verdicts.JointMatch()
	}
	for _, v := range verdicts {
		for _, pass := range v.Passes {
			if pass.ConfidenceIssue != "" {
				final.ConfidenceIssues[pass.ConfidenceIssue]++
			}
			if pass.Failure == "" {
				final.Temperature = pass.Temperature
			}
		}
	}
	for i := range c.Labels {
		c.Labels[i].Score = &scores[i]
		if prompt.Framing == label.Corrector {
			c.Labels[i].PassFail = new(verdicts.PassFail(i))
		}
	}
	r.Prompt, c.Judge, c.Final = prompt, &prompt.Definition, final
}

// Gate refuses a judge that a constant answer would match.
func Gate(labels []Label) error {
	var causes []string
	for _, l := range labels {
		s := l.Score
		if s.BeatsConstant {
			continue
		}
		cause := "on " + l.Schema.Name + " the judge does not beat a constant answer"
		if s.Deployable != nil && s.Constant != nil {
			cause += fmt.Sprintf(" (%s %.2f, against %.2f for always answering %s)", s.Metric.Title(), *s.Deployable, *s.Constant, s.ConstantAnswer.Short())
		}
		causes = append(causes, cause)
	}
	if causes == nil {
		return nil
	}
	return problem.New(problem.Gate, "%s", strings.Join(causes, "; ")).
		Try("read where it goes wrong in %s; a stronger --model, a --note with what the reviewers know, or more labels from judgefit label may help", MarkdownFile)
}
