package fit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/wordcount"
	"github.com/judgefit/judgefit/internal/writer"
)

// Blank is the judge before anything is learnt: the questions and the names of the classes.
func (l *Loop) Blank() (*judge.Prompt, error) {
	d := l.Start
	d.Rubric.Criteria = nil
	for _, target := range l.Targets {
		d.Rubric.Criteria = append(d.Rubric.Criteria, target.Task.Blank())
	}
	return judge.Compile(d)
}

// draft makes v0. A draft that is plainly broken is written once more with its flaw
// named, and the better of the two becomes v0.
func (c *climb) draft(ctx context.Context) error {
	start := time.Now()
	base, err := c.Blank()
	if err != nil {
		return err
	}
	first, err := c.writeDraft(ctx, base, nil)
	if err != nil {
		return err
	}
	var other *Version
	if flaws := c.flaws(first); flaws != nil {
		other, err = c.writeDraft(ctx, first.Prompt, flaws)
		if err != nil && !errors.Is(err, model.ErrBudget) {
			return err
		}
		if other != nil && c.outdoes(other, first) {
			first, other = other, first
		}
	}
	if !first.Measured() {
		return problem.New(problem.Failed, "the first draft could not be measured: %s", first.Blocker()).Try("%s", first.Remedy())
	}
	for i, flaw := range c.flaws(first) {
		if flaw != "" {
			c.Warnings = append(c.Warnings, fmt.Sprintf("Even after a second try, the draft for %s was weak: %s.", c.Targets[i].Task.Label.Name, flaw))
		}
	}
	if other != nil && other.Prompt.Hash() != first.Prompt.Hash() {
		other.Name = "v0b"
		it := c.draftRecord(other)
		it.discard(Outdone, "of two drafts, v0 was the better")
		if err := c.record(it, other, start); err != nil {
			return err
		}
	}
	c.First = first
	c.crown(first)
	c.MinDelta = c.minDeltas(first)
	return c.record(c.draftRecord(first), first, start)
}

// Remedy is the next step for the commonest cause of a version's unanswered rows.
func (v *Version) Remedy() string {
	failures := v.Failures()
	most := func(f judge.Failure) bool {
		for _, n := range failures {
			if n > failures[f] {
				return false
			}
		}
		return true
	}
	switch {
	case most(judge.TooLong):
		return "use a model with a larger context, or clip the evidence with max_chars in a map given by --evidence"
	case most(judge.Unreachable):
		return "check the model's server and run the same command again; the replies so far are kept"
	}
	return "try another model with --model; it must be able to follow a JSON schema"
}

func (c *climb) draftRecord(v *Version) Iteration {
	c.tried[gist(v.Prompt)] = true
	it := Iteration{
		Version: v.Name, Hash: v.Prompt.Hash(), Label: c.Targets[0].Task.Label.Name, Change: "the first draft", Decision: Baseline,
		Headline: v.Scores[0].Headline, FlipRate: v.Scores[0].FlipRate, RowsScored: len(v.Passes),
	}
	if len(c.Targets) > 1 {
		for i, target := range c.Targets {
			it.Labels = append(it.Labels, LabelChange{Label: target.Task.Label.Name, Headline: v.Scores[i].Headline})
		}
	}
	return it
}

// writeDraft drafts and scores every label's criteria or, given flaws, those that have one.
func (c *climb) writeDraft(ctx context.Context, from *judge.Prompt, flaws []string) (*Version, error) {
	c.Observer.Progress("Drafting the rubric", 0, 0)
	d := from.Definition
	d.Rubric.Criteria = slices.Clone(d.Rubric.Criteria)
	useless := make([]error, len(c.Targets))
	var g errgroup.Group
	for i := range c.Targets {
		flaw := ""
		if flaws != nil {
			flaw = flaws[i]
		}
		if flaw == "" && (flaws != nil || d.Rubric.Own != "") {
			continue
		}
		g.Go(func() error {
			criteria, err := c.guardedDraft(ctx, from, i, flaw)
			if errors.Is(err, writer.ErrUseless) {
				useless[i] = err
				return nil
			}
			d.Rubric.Criteria[i] = c.fillDefinitions(criteria, from, i)
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	for i, err := range useless {
		if err != nil && flaws == nil {
			c.Warnings = append(c.Warnings, fmt.Sprintf("The first draft for %s was the question and the classes alone, because %v.", c.Targets[i].Task.Label.Name, err))
		}
	}
	prompt, err := judge.Compile(d)
	if err != nil {
		return nil, err
	}
	p := shortCircuit(c.Runs, len(c.Targets))
	if c.Exhaustive {
		p = complete(c.Runs)
	}
	v := &Version{Name: "v0", Prompt: prompt}
	if err := c.scoreAll(ctx, "Scoring the draft", v, c.rows, p, 0); err != nil {
		return nil, err
	}
	return v, nil
}

// guardedDraft tells the writer once what the guards refused, and then drops it.
func (c *climb) guardedDraft(ctx context.Context, prompt *judge.Prompt, i int, flaw string) (judge.Criteria, error) {
	task, examples := c.Targets[i].Task, c.examples(prompt, i)
	draft, err := c.Writer.Draft(ctx, task, examples, flaw)
	if err != nil {
		return draft, err
	}
	clean, refusal := c.guard.Clean(draft, task.Blank())
	if refusal == "" {
		return clean, nil
	}
	if flaw != "" {
		refusal = flaw + ". Then " + refusal
	}
	if draft, err = c.Writer.Draft(ctx, task, examples, refusal); errors.Is(err, writer.ErrUseless) {
		return clean, nil
	}
	clean, _ = c.guard.Clean(draft, task.Blank())
	return clean, err
}

// fillDefinitions gives each class of a choice that the writer left undefined the words
// that set its rows apart. A small model often cannot say more than a class's name.
func (c *climb) fillDefinitions(criteria judge.Criteria, prompt *judge.Prompt, i int) judge.Criteria {
	_, counts := c.Writer.(wordcount.Writer)
	undefined := func(class judge.Class) bool { return class.Meaning == "" }
	if counts || c.Targets[i].Task.Label.Type != label.Categorical || !slices.ContainsFunc(criteria.Classes, undefined) {
		return criteria
	}
	telling := wordcount.Telling(c.examples(prompt, i), 6)
	for n, class := range criteria.Classes {
		if words := telling[class.Name]; undefined(class) && len(words) > 0 {
			criteria.Classes[n].Meaning = "typical words are " + strings.Join(words, ", ")
		}
	}
	return criteria
}

// flaws names, for each label, what makes a draft not worth climbing from. It is nil for a sound draft.
func (c *climb) flaws(v *Version) []string {
	flaws := make([]string, len(c.Targets))
	for i := range flaws {
		flaws[i] = c.flaw(v, i)
	}
	if !slices.ContainsFunc(flaws, func(flaw string) bool { return flaw != "" }) {
		return nil
	}
	return flaws
}

func (c *climb) flaw(v *Version, i int) string {
	if !v.Measured() {
		return "with it, " + v.Blocker()
	}
	col, answers := c.rows.columns[i], c.rows.answers(v, i)
	given, copies := map[label.Value]bool{}, c.Start.Framing == label.Corrector
	var last label.Value
	for n, answer := range answers {
		if !answer.IsZero() {
			given[answer], last = true, answer
			copies = copies && answer == c.rows.rows[col.at[n]].Truth[i].App
		}
	}
	constant, floor, _ := col.Constant(col.truth)
	switch {
	case len(given) == 1:
		return fmt.Sprintf("the judge answered %s on every row", last)
	case copies && len(c.rows.errors(v, i)) > 0:
		return "the judge copied the application's own label on every row"
	case col.Gain(floor, col.score(answers)) <= epsilon:
		return fmt.Sprintf("the judge did no better than a constant answer (%s)", constant)
	}
	return ""
}

func (c *climb) outdoes(v, other *Version) bool {
	if !v.Measured() || !other.Measured() {
		return v.Measured()
	}
	gain := 0.0
	for i, col := range c.rows.columns {
		gain += col.Gain(col.score(c.rows.answers(other, i)), col.score(c.rows.answers(v, i))) / col.Unit()
	}
	return gain > epsilon
}

// minDeltas takes the noise of a score from the draft's first two passes, which every row has.
func (c *climb) minDeltas(v *Version) []float64 {
	deltas := make([]float64, len(c.Targets))
	for i, col := range c.rows.columns {
		deltas[i] = col.MinDelta(col.score(c.rows.pass(v, i, 0)), col.score(c.rows.pass(v, i, min(1, c.Runs-1))))
	}
	return deltas
}
