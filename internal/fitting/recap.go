package fitting

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/trace"
)

// recap puts all that a job is about to do into words.
func (c *command) recap(j *job) *ask.Recap {
	s, config := c.settings(), j.config
	r := &ask.Recap{Warnings: config.Warnings, Row: j.typicalPayload()}
	r.Add("Source", config.Source.Name)
	if client := c.host.Connected(); client != nil {
		r.Add("Backend", client.Backend())
		r.Add("Project", cmp.Or(client.ProjectName(c.intake.Source.Dataset), config.Source.ProjectID))
	}
	r.Add("Columns", describeColumns(config.Source.Columns))
	r.Add("Not human labels", phrase.Causes(config.Source.Skipped))
	for i, l := range config.Labels {
		task := j.plan.Targets[i].Task
		r.Add("Label", fmt.Sprintf("%s (%s): %s", l.Schema.Name, l.Schema.Type, l.Balance))
		if pair := l.Schema.Pair; pair != nil {
			r.Add("Compares", fmt.Sprintf("%s prefers %s, and %s prefers %s; each pair is judged in both orders", pair.Answers[0], pair.Columns[0], pair.Answers[1], pair.Columns[1]))
		}
		r.Add("Question", cmp.Or(task.Question, l.Schema.Description))
		r.Add("Metric", task.Metric)
	}
	r.Add("Left out", phrase.Causes(config.Rows.Excluded))
	r.Add("Framing", string(s.Framing))
	r.Add("Notes", strings.Join(s.Notes, "\n"))
	r.Add("Rubric", s.RubricFile)
	if j.evaluator != nil {
		r.Add("Rubric", "the prompt of the evaluator "+j.evaluator.Name+", which is also run as it is written, on "+j.evaluator.Model.Endpoint.Name)
	}
	r.Add("Starts from", j.startInWords())
	if config.Rows.Holdout == 0 {
		r.Add("Split", "none. "+phrase.Sentence(config.SplitWhy))
	} else {
		r.Add("Split", fmt.Sprintf("%d rows to fit on, %d held out for the final score", config.Rows.Train, config.Rows.Holdout))
	}
	r.Add("Evidence", strings.Join(j.plain.Evidence.Describe(), "\n"))
	if config.Source.QueueID != "" {
		r.Add("Scope", strings.TrimSpace(j.plain.Evidence.Scope+" "+j.plain.Evidence.Filter()))
	}
	if j.judge.Local() {
		r.Add("Judge", "the built-in word counter, which is not a language model")
	} else {
		r.Add("Judge", strings.TrimSpace(s.Model+" "+j.judge.Endpoint.BaseURL))
		r.Add("Also measured on", strings.Join(s.OtherModels, ", "))
		r.Add("Writer", j.writer.Endpoint.Name)
	}
	if !j.judge.Local() && !j.settled() {
		calls := j.forecast()
		r.Expected, r.Highest = j.spend(s, calls.Expected), j.spend(s, calls.Highest)
	}
	r.Add("Loop", loopInWords(j.plan))
	if c.publishes(j) {
		c.publisher.Recap(r, s, j.labels)
	}
	r.Add("Run folder", j.folder.Path(""))
	return r
}

func loopInWords(p fit.Plan) string {
	switch {
	case p.MaxIterations == 0:
		return "none: the judge is only measured"
	case p.Exhaustive:
		return fmt.Sprintf("up to %s of %s, %s a vote", phrase.Count(p.MaxIterations, "iteration"), phrase.Count(p.Candidates, "change"), phrase.Count(p.Passes, "pass"))
	}
	return fmt.Sprintf("up to %s, while there are errors enough to prove one", phrase.Count(p.MaxIterations, "edit"))
}

// startInWords says what a refit starts from. It is empty for a folder's first fit.
func (j *job) startInWords() string {
	switch {
	case j.settled():
		return "the finished run " + j.current.Config.ShortID() + ", which has these rows and settings, so nothing is fitted again; --fresh drafts anew"
	case j.previous == nil:
		return ""
	case j.plan.Earlier == nil && j.plan.Rubric != "":
		return "your rubric, in place of the current judge, " + j.previous.Config.ShortID() + ", unless that proves better"
	case j.plan.Earlier == nil:
		return "a new draft, in place of the current judge, " + j.previous.Config.ShortID() + ", unless that proves better"
	case j.plan.Earlier.Revise:
		return "the judge of run " + j.base.Config.ShortID() + ", which the writer brings up to date"
	}
	return "the judge of run " + j.base.Config.ShortID() + ", as it is; its stored replies are free"
}

func describeColumns(columns []trace.Column) string {
	var parts []string
	for _, column := range columns {
		part := column.Name + ": " + string(column.Role)
		if column.Why != "" {
			part += " (" + column.Why + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}
