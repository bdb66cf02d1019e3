package fit

import (
	"slices"

	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/writer"
)

// Plan is everything that the user has decided about one judge. Nothing changes it.
type Plan struct {
	// Targets are parallel to each row's Truth.
	Targets []Target
	Framing label.Framing
	Notes   []string
	// Rubric is the user's own, which then is the draft.
	Rubric string
	Form   judge.Form

	// Evidence is the user's own map, or nil to have one found.
	Evidence      *evidence.Map
	Scope, Filter string
	// Deployable limits the map to what a Datadog template can express.
	Deployable bool

	// Earlier is the judge to start from, or nil to have one drafted.
	Earlier *Earlier
	// NoPlain leaves out the plain question, for a judge that cannot read one.
	NoPlain bool

	MaxIterations int
	// Runs is the odd number of passes that the user wants on each row, or 0. Passes is how
	// many the judge makes on the holdout, and on each row in the exhaustive loop.
	Runs, Passes int
	// Exhaustive takes the exhaustive loop in place of the climb, and Candidates is how many changes each of its iterations tries.
	Exhaustive bool
	Candidates int
}

// WithRubric returns the plan with that rubric as the user's own.
func (p Plan) WithRubric(rubric string) Plan {
	p.Rubric, p.Targets = rubric, slices.Clone(p.Targets)
	for i := range p.Targets {
		p.Targets[i].Task.Own = rubric
	}
	return p
}

// WithFixed returns the plan with the lines that a person has written into a rubric of the same labels.
func (p Plan) WithFixed(rubric judge.Rubric) Plan {
	p.Targets = slices.Clone(p.Targets)
	for i := range p.Targets {
		p.Targets[i].Task.Fixed = rubric.Criteria[i].Fixed
	}
	return p
}

// HasReworded reports whether a person has reworded a drafted line.
func (p Plan) HasReworded() bool {
	return slices.ContainsFunc(p.Targets, func(t Target) bool { return len(t.Task.Fixed.Reworded) > 0 })
}

// ForStandIn returns the plan without such lines, which were first written from a stand-in's own rows.
func (p Plan) ForStandIn() Plan {
	p.Targets = slices.Clone(p.Targets)
	for i, target := range p.Targets {
		p.Targets[i].Task.Fixed = target.Task.Fixed.Unborrowed()
	}
	return p
}

func (p Plan) keepFixed(d judge.Definition) judge.Definition {
	for i, target := range p.Targets {
		d.Rubric = d.Rubric.With(i, d.Rubric.Criteria[i].Keeping(target.Task.Fixed))
	}
	return d
}

// schedule is for the stand-ins, which vote only if the user asks.
func (p Plan) schedule() measure.Schedule { return measure.Exactly(max(p.Runs, 1)) }

// Target is one label to fit, and how it is scored.
type Target struct {
	Task   writer.Task
	Scorer stats.Scorer
}

// Scorers lists each label's scorer.
func (p Plan) Scorers() []stats.Scorer {
	scorers := make([]stats.Scorer, len(p.Targets))
	for i, target := range p.Targets {
		scorers[i] = target.Scorer
	}
	return scorers
}

func (p Plan) tasks() []writer.Task {
	tasks := make([]writer.Task, len(p.Targets))
	for i, target := range p.Targets {
		tasks[i] = target.Task
	}
	return tasks
}

// PlainQuestion is what the user would ask without fitting: the question, the names of the classes and the notes.
func (p Plan) PlainQuestion(m evidence.Map) (*judge.Prompt, error) {
	p.Rubric = ""
	return p.blank(m)
}

// blank is the judge before anything is learnt: the plain question, and the user's own rubric.
func (p Plan) blank(m evidence.Map) (*judge.Prompt, error) {
	d := judge.Definition{Framing: p.Framing, Rubric: judge.Rubric{Own: p.Rubric, Notes: p.Notes}, Evidence: m, Form: p.Form}
	for _, target := range p.Targets {
		d.Labels = append(d.Labels, target.Task.Label)
		d.Rubric.Criteria = append(d.Rubric.Criteria, target.Task.Blank())
	}
	return judge.Compile(d)
}
