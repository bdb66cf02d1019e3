package fitting

import (
	"context"
	"reflect"
	"slices"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/intake"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/origin"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/trace"
)

// settle runs the intake on the settings of the folder's run, under the user's. If they do not
// fit the source, it is another task, and only the user's count.
func (c *command) settle(ctx context.Context) error {
	given, earlier := c.req.Settings, run.Peek(c.req.Dir)
	if earlier == nil || !given.Continues(earlier.Settings) {
		return c.settleWith(ctx, given, false)
	}
	inherited := given.Over(earlier.Settings)
	if !origin.IsQueue(given) && earlier.Source.QueueID != "" && !slices.Equal(given.Sources, earlier.Settings.Sources) {
		// A backend would turn the name of a missing file into a queue's.
		inherited.Backend = given.Backend
	}
	err := c.settleWith(ctx, inherited, true)
	kind, _ := problem.Of(err)
	if c.intake.Chosen != nil || kind != problem.Usage || slices.Contains(given.Sources, "-") {
		return err
	}
	// Of what was settled, only the way to Datadog still holds.
	c.host.Interview.Missing = slices.DeleteFunc(c.host.Interview.Missing, func(q ask.Question) bool { return q.Flag != "backend" })
	if c.host.Connected() != nil {
		given.Backend = c.host.Backend
	}
	return c.settleWith(ctx, given, false)
}

func (c *command) settleWith(ctx context.Context, s settings.Settings, refit bool) (err error) {
	c.host.Backend, c.host.ProjectID = s.Backend, s.ProjectID
	c.intake, err = intake.Settle(ctx, c.host, s, refit, c.openFolder)
	return err
}

// placeInHistory works out how the job stands to the folder's current run: whether it repeats
// that run or follows it, and what it starts from.
func (c *command) placeInHistory(j *job) (err error) {
	s := c.intake.Settings
	follows := j.current != nil && j.sameLabels(j.current)
	if follows && !s.Fresh && j.plan.Rubric == "" {
		j.plan = j.plan.WithRubric(j.current.Prompt.Rubric.Own)
	}
	if follows && !j.judge.Local() {
		j.plan = j.plan.WithFixed(j.current.Prompt.Rubric)
	}
	j.inputs = j.identity()
	j.id = j.inputs
	if j.current == nil {
		return nil
	}
	j.id = run.NextID(j.current.Config.ID, j.inputs)
	if !follows {
		return nil
	}
	j.previous, j.base = j.current, j.current
	was := j.current.Config
	j.repeats = was.Inputs == j.inputs && (!s.Fresh || was.StartedFrom == "")
	if j.repeats {
		j.base, _ = j.folder.Judge(was.StartedFrom) // with none, the job drafts anew
	}
	if j.base != nil && !s.Fresh && j.sameEvidence(j.base, c.intake.Source.Dataset.Columns) {
		j.plan.Earlier, err = j.earlier(s)
	}
	return err
}

// settled reports whether the job repeats a finished run to which fitting again could add nothing.
func (j *job) settled() bool {
	if !j.repeats || !j.folder.HasRows() {
		return false
	}
	was := j.current.Config
	mayGoOn := was.StopReason == fit.StopIterations && j.plan.MaxIterations > was.Settings.MaxIterations
	return !mayGoOn && was.StopReason != fit.StopBudget && !was.InSample()
}

// ownID is the id of the run whose evaluator is this job's own.
func (j *job) ownID() string {
	if j.repeats {
		return j.current.Config.ID
	}
	return j.id
}

// sameLabels reports whether a run's judge answers what this job's will.
func (j *job) sameLabels(r *run.Finished) bool {
	return r.Prompt.Framing == j.plan.Framing && slices.EqualFunc(r.Prompt.Labels, j.corpus.Labels, func(a, b label.Schema) bool {
		return a.Name == b.Name && a.Type == b.Type
	})
}

// sameEvidence reports whether the job's judge is to be shown what a run's was, and by the same kind of model.
func (j *job) sameEvidence(r *run.Finished, columns []trace.Column) bool {
	shown := func(all []trace.Column) (names []string) {
		for _, column := range all {
			if slices.Contains([]trace.Role{trace.RoleInput, trace.RoleOutput, trace.RoleContext, trace.RoleSpans}, column.Role) {
				names = append(names, string(column.Role)+" "+column.Name)
			}
		}
		return slices.Sorted(slices.Values(names))
	}
	p, was := j.plan, r.Config.Settings
	return slices.Equal(shown(columns), shown(r.Config.Source.Columns)) && r.Config.Builtin() == j.judge.Local() &&
		p.Rubric == r.Prompt.Rubric.Own && p.Scope == was.Scope && p.Filter == was.Filter &&
		(p.Evidence == nil || reflect.DeepEqual(p.Evidence.Selectors, r.Prompt.Evidence.Selectors))
}

// reviseShare is the share of new or corrected train rows from which the rubric is worth revising.
const reviseShare = 0.2

// earlier is the base run's judge as a fit's start. It is nil if some train row has shaped that judge
// and has no stand-in, or if no row could say how good the result is.
func (j *job) earlier(s settings.Settings) (*fit.Earlier, error) {
	previous, rows := j.base, fit.Renderable(j.base.Prompt, j.train)
	pending, err := previous.StandIns(rows)
	described := previous.Config.UnseenDescribesJudge
	if err != nil || pending == nil || len(pending) < len(rows) || !described && len(j.split.Holdout) == 0 {
		return nil, err
	}
	stored, err := storedRows(previous)
	if err != nil {
		return nil, err
	}
	changed := pending.Where(func(v measure.Verdict) bool {
		was, known := stored[corpus.Identity(v.Row.Content, j.plan.Framing)]
		corrected := known && !slices.EqualFunc(was.Truth, v.Row.Truth, func(a, b corpus.Truth) bool { return a.Value == b.Value })
		return !v.StandIn || corrected
	})
	otherTask := !reflect.DeepEqual(previous.Prompt.Labels, j.corpus.Labels) || !slices.Equal(s.Questions.GetSlice(), previous.Config.Settings.Questions.GetSlice())
	revise := otherTask || float64(len(changed)) >= reviseShare*float64(len(pending))
	return &fit.Earlier{Prompt: previous.Prompt, Pending: pending, Described: described, Revise: revise}, nil
}

// storedRows gives a run's rows by their identity. A folder checked out of git has none.
func storedRows(r *run.Finished) (map[string]run.Row, error) {
	stored, err := r.Folder.Load(r.Config)
	if err != nil {
		return nil, err
	}
	rows := map[string]run.Row{}
	for _, row := range stored.Rows {
		rows[corpus.Identity(row.Content, r.Prompt.Framing)] = row
	}
	return rows, nil
}

// previousVerdicts are the previous judge's on this job's rows, where they did not shape it.
// A judge on another model is not run again: only its stored verdicts count.
func (j *job) previousVerdicts(ctx context.Context) (measure.Verdicts, error) {
	previous, described := j.previous, j.previous.Config.UnseenDescribesJudge
	if !j.judge.Endpoint.Measured(previous.Config.Final) {
		stored, err := storedRows(previous)
		var verdicts measure.Verdicts
		for _, row := range j.corpus.Rows {
			if was := stored[corpus.Identity(row.Content, j.plan.Framing)]; was.Passes != nil && (was.Holdout || described) {
				verdicts = append(verdicts, measure.Verdict{Row: row, Passes: was.Passes})
			}
		}
		return verdicts, err
	}
	const phase = "Scoring the previous judge"
	pending, err := previous.StandIns(j.split.Train)
	if err != nil {
		return nil, err
	}
	onTrain, err := j.judge.Runner.Complete(ctx, phase, pending.Where(func(v measure.Verdict) bool { return described || !v.StandIn }), nil)
	if err != nil {
		return nil, err
	}
	onHoldout, err := j.judge.Runner.In(measure.Final).Judge(ctx, phase, previous.Prompt, j.split.Holdout, nil)
	return slices.Concat(onTrain, onHoldout), err
}
