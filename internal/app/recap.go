package app

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/trace"
)

func (j *job) recap() *Recap {
	s, c := j.settings, j.config
	r := &Recap{Warnings: c.Warnings, Row: j.typicalPayload()}
	r.Add("Source", c.Source.Name)
	if client := j.origin.client; client != nil {
		r.Add("Backend", client.Backend())
		r.Add("Project", cmp.Or(client.ProjectName(j.origin.Dataset), c.Source.ProjectID))
	}
	r.Add("Columns", describeColumns(c.Source.Columns))
	r.Add("Not human labels", phrase.Causes(c.Source.Skipped))
	for i, l := range c.Labels {
		r.Add("Label", fmt.Sprintf("%s (%s): %s", l.Schema.Name, l.Schema.Type, l.Balance))
		r.Add("Question", cmp.Or(j.loop.Targets[i].Task.Question, l.Schema.Description))
		r.Add("Metric", describeScorer(l))
	}
	r.Add("Left out", phrase.Causes(c.Rows.Excluded))
	r.Add("Framing", string(s.Framing))
	r.Add("Notes", strings.Join(s.Notes, "\n"))
	r.Add("Rubric", s.RubricFile)
	if c.InSample() {
		r.Add("Split", "none. "+phrase.Sentence(c.SplitWhy))
	} else {
		r.Add("Split", fmt.Sprintf("%d rows to fit on, %d held out for the final score", c.Rows.Train, c.Rows.Holdout))
	}
	r.Add("Evidence", strings.Join(j.start.Evidence.Describe(), "\n"))
	if c.Source.QueueID != "" {
		r.Add("Scope", strings.TrimSpace(j.start.Evidence.Scope+" "+j.start.Evidence.Filter()))
	}
	if c.Builtin() {
		r.Add("Judge", "the built-in word counter, which is not a language model")
	} else {
		r.Add("Judge", strings.TrimSpace(s.Model+" "+j.crew.model.BaseURL))
		r.Add("Writer", cmp.Or(s.WriterModel, s.Model))
	}
	r.Add("Loop", fmt.Sprintf("up to %s of %s, %s a vote",
		phrase.Count(s.MaxIterations, "iteration"), phrase.Count(s.Candidates, "change"), phrase.Count(s.Runs, "pass")))
	if j.publishing() && !c.Builtin() {
		j.recapEvaluator(r)
	}
	r.Add("Run folder", j.folder.Path(""))
	if !c.Builtin() {
		calls := j.forecast()
		r.Expected, r.Highest = j.spend(calls.Expected, 3), j.spend(calls.Highest, 7)
	}
	return r
}

// spend prices judge calls, and that many writer calls an iteration, within the limits.
func (j *job) spend(judgeCalls, writerCalls int) Spend {
	s, call := j.settings, j.typicalCall()
	// A writer's call carries about eight rows, and its reply is a few times a judge's.
	briefing := model.Request{System: call.System, User: strings.Repeat(call.User, 8), MaxTokens: 3 * call.MaxTokens}
	writerCalls = writerCalls*s.MaxIterations*s.Candidates + len(j.labels)*min(len(j.split.Train)/8+1, 30)
	if total := judgeCalls + writerCalls; s.MaxCalls > 0 && total > s.MaxCalls {
		writerCalls = writerCalls * s.MaxCalls / total
		judgeCalls = s.MaxCalls - writerCalls
	}
	spend := Spend{
		Calls:       judgeCalls + writerCalls,
		InputTokens: judgeCalls*model.Tokens(call.System+call.User) + writerCalls*model.Tokens(briefing.System+briefing.User),
	}
	if judging, writing := j.crew.judgeClient.Estimate(judgeCalls, call), j.crew.writerClient.Estimate(writerCalls, briefing); judging != nil && writing != nil {
		spend.Cost = new(*judging + *writing)
		if s.MaxCost > 0 {
			*spend.Cost = min(*spend.Cost, s.MaxCost)
		}
	}
	return spend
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

// recapEvaluator adds the evaluator's settings to a recap.
func (j *job) recapEvaluator(r *Recap) {
	r.Add("Evaluator", cmp.Or(j.evalName(), "named once the score is known")+", created disabled")
	r.Add("Application", j.settings.MLApp)
	r.Add("Sampling", fmt.Sprintf("%v%% of its traffic, once you enable it", cmp.Or(j.settings.Sampling, publish.DefaultSampling)))
	sides, _ := j.sides() // checked at intake
	for i, side := range sides {
		words := strings.Join(side.Words(), ", ")
		if side.IsZero() {
			words = "no passing side"
		}
		r.Add("Passes when", j.labels[i].Schema.Name+": "+words)
	}
}
