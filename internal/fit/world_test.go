package fit

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/trace"
	"github.com/judgefit/judgefit/internal/writer"
)

// world is a judge and a writer that do as a test says. Row n is false when n is a
// multiple of 4. The judge is right but for what its rules say, as in "break 1 2; fix 4;
// mute 5", where a later word on a row overrides an earlier one.
type world struct {
	rows, width int
	// drafts are the writer's first draft and its second, and changes its edits, in order.
	drafts, changes []string
	suspect         bool
	// memorises has the writer add a rule for exactly the rows that it is given.
	memorises bool
	// budget, if set, is the judge calls that are left.
	budget int
	// noise, if set, turns a pass's answer.
	noise func(system string, row, pass int) bool

	mu       sync.Mutex
	calls    int
	redrafts int
	briefs   []writer.Revision
}

var rowNumber = regexp.MustCompile(`item(\d+)`)

func (w *world) Judge(_ context.Context, p *judge.Prompt, payload string, pass int) (judge.Pass, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls++
	if w.budget > 0 && w.calls > w.budget {
		return judge.Pass{}, model.ErrBudget
	}
	n := rowNumber.FindStringSubmatch(payload)[1]
	row, _ := strconv.Atoi(n)
	var result judge.Pass
	for _, schema := range p.Labels {
		state := "fix"
		for _, criteria := range p.Rubric.Criteria {
			for order := range strings.SplitSeq(strings.Join(criteria.Rules, ";"), ";") {
				words := strings.Fields(order)
				if slices.Contains(words, n) && (len(p.Labels) == 1 || slices.Contains(words, schema.Name)) {
					state = words[0]
				}
			}
		}
		if state == "mute" {
			return judge.Pass{Failure: judge.Refused}, nil
		}
		wrong := (state == "break") != (w.noise != nil && w.noise(p.System, row, pass))
		result.Labels = append(result.Labels, label.Bool((row%4 != 0) != wrong))
	}
	return result, nil
}

func (w *world) Draft(_ context.Context, task writer.Task, examples []writer.Example, flaw string) (judge.Criteria, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := task.Blank()
	if task.Current != nil {
		c = task.Current.Clone()
	}
	draft := w.drafts[0]
	if flaw != "" {
		draft = w.drafts[len(w.drafts)-1]
		w.redrafts++
	}
	if task.Label.Name != "second" { // its rules would come last, and override every change to the first label
		c.Rules = append(c.Rules, draft)
	}
	if w.memorises {
		c.Rules = append(c.Rules, memorised(examples))
	}
	return c, nil
}

// memorised is a rule that makes the judge right on just these rows.
func memorised(examples []writer.Example) string {
	rule := "fix"
	for _, e := range examples {
		rule += " " + e.ID
	}
	return rule
}

func (w *world) Diagnose(_ context.Context, task writer.Task, _ judge.Criteria, mistakes []writer.Mistake) (writer.Diagnosis, error) {
	d := writer.ByDirection(task, mistakes)
	for _, bucket := range d.Buckets {
		for i := range bucket.Rows {
			bucket.Rows[i].Suspect = w.suspect
		}
	}
	return d, nil
}

func (w *world) Revise(_ context.Context, _ writer.Task, r writer.Revision) (writer.Change, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.briefs = append(w.briefs, r)
	var text string
	switch {
	case len(w.briefs) <= len(w.changes):
		text = w.changes[len(w.briefs)-1]
	case w.memorises:
		read := slices.Clone(r.Right)
		for _, mistake := range r.Failing {
			read = append(read, mistake.Example)
		}
		text = memorised(read)
	default:
		return writer.Change{}, nil
	}
	c := writer.Change{Criteria: r.Criteria.Clone(), Evidence: r.Evidence, Action: "added a rule", Texts: []string{text}}
	c.Criteria.Rules = append(c.Criteria.Rules, text)
	return c, nil
}

func (*world) FindEvidence(context.Context, writer.Task, corpus.Train, int) (writer.Finding, error) {
	return writer.Finding{}, nil
}

func (w *world) plan(names ...string) (*Plan, corpus.Train) {
	if names == nil {
		names = []string{"ok"}
	}
	l := &Plan{Framing: label.Grader, MaxIterations: 10, Passes: 1, Candidates: 1}
	train := make(corpus.Train, max(w.rows, 40))
	for n := range train {
		train[n] = corpus.Row{
			ID: fmt.Sprint(n), Content: trace.Content{Type: trace.Flat, Input: fmt.Sprint("item", n), Output: "a b c d e f g h"},
			Truth: slices.Repeat([]corpus.Truth{{Value: label.Bool(n%4 != 0), Reason: "so"}}, len(names)),
		}
	}
	for _, name := range names {
		schema := label.Schema{Name: name, Type: label.Boolean}
		l.Targets = append(l.Targets, Target{writer.Task{Label: schema}, stats.Scorer{Metric: stats.BalancedAccuracy, Minority: label.Bool(false)}})
	}
	return l, train
}

func (w *world) exhaustivePlan(names ...string) (*Plan, corpus.Train) {
	plan, train := w.plan(names...)
	plan.Exhaustive, plan.Passes, plan.NoPlain = true, 3, true
	return plan, train
}

func (w *world) models() Models {
	return Models{Judge: measure.Runner{Model: w, Width: func() int { return max(w.width, 1) }}, Writer: w}
}

func (w *world) fit(t *testing.T, plan *Plan, train corpus.Train) *Result {
	t.Helper()
	o, err := Fit(t.Context(), *plan, w.models(), train, func(*Attempt) {})
	if err != nil {
		t.Fatal(err)
	}
	return o
}

// path gives each attempt's basis or, with none, its decision.
func path(o *Result) string {
	var steps []string
	for _, it := range o.Attempts {
		steps = append(steps, string(it.Decision))
		if it.Basis != "" {
			steps[len(steps)-1] = string(it.Basis)
		}
	}
	return strings.Join(steps, " ") + " → " + o.Best.Name + " " + string(o.StopReason)
}
