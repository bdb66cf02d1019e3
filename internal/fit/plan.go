package fit

import (
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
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

	MaxIterations int
	// Runs is the odd number of passes that a vote has.
	Runs int
	// Candidates is how many changes an iteration tries.
	Candidates int
	// Exhaustive makes every pass on every row.
	Exhaustive bool
}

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

// plain is the judge before anything is learnt: the questions and the names of the classes.
func (p Plan) plain(m evidence.Map) (*judge.Prompt, error) {
	d := judge.Definition{Framing: p.Framing, Rubric: judge.Rubric{Own: p.Rubric, Notes: p.Notes}, Evidence: m, Form: p.Form}
	for _, target := range p.Targets {
		d.Labels = append(d.Labels, target.Task.Label)
		d.Rubric.Criteria = append(d.Rubric.Criteria, target.Task.Blank())
	}
	return judge.Compile(d)
}

// Calls is the number of judge calls that a fit makes, not counting second tries at
// unreadable replies.
type Calls struct {
	Expected, Highest int
	// Draft and Final are the parts that scoring the draft and the final measurement need.
	Draft, Final int
}

// Forecast gives the judge's calls for a fit of train rows that ends on final rows. The
// expected figure rests on the shares that the simulation under bench measures.
func (p Plan) Forecast(train, final int) Calls {
	c := Calls{Final: final * (p.Runs + 1)}
	tries := p.MaxIterations * p.Candidates
	c.Highest = train*p.Runs*(tries+2) + c.Final
	draft, each := float64(p.Runs/2+1)*1.03, 0.7+0.08*float64(p.Runs-1)
	if p.Exhaustive {
		draft, each = float64(p.Runs), float64(p.Runs)
	}
	c.Draft = int(float64(train) * draft)
	c.Expected = c.Draft + int(float64(train)*0.85*each*float64(tries)) + c.Final
	return c
}
