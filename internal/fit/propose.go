package fit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/writer"
)

// candidate is one proposed change on its way to a decision.
type candidate struct {
	Iteration
	// version is nil when the writer gave no change that the guards allow.
	version *Version
	// target is the label aimed at, bucket the bucket, and bucketOf each read error's bucket.
	target, bucket int
	bucketOf       map[string]int
	gain           float64
}

type bucketID struct{ target, bucket int }

// lesson is the line that later briefs carry. It has no count from a scoring that could
// have been stopped early, since such counts depend on timing.
func (c *candidate) lesson() string {
	outcome := string(c.Decision) + ": " + c.Why
	if c.Basis == Worse || c.Basis == Curtailed {
		outcome = "discarded: it broke more than it fixed"
	}
	if c.Change == "" {
		return fmt.Sprintf("For %q, no usable edit was made: %s.", c.Bucket, c.Why)
	}
	return fmt.Sprintf("For %q, %s → %s.", c.Bucket, c.Change, outcome)
}

// pickLabel returns the label for iteration n to work on, with its errors read. Labels
// take turns, the one with most errors first, so that one hard label cannot use up
// the loop. It finds none when every remaining error has a label that looks wrong.
func (c *climb) pickLabel(ctx context.Context, n int) (target int, found bool, err error) {
	wrong := make([]int, len(c.Targets))
	var open []int
	for i := range c.Targets {
		if wrong[i] = len(c.rows.errors(c.Best, i)); wrong[i] > 0 {
			open = append(open, i)
		}
	}
	slices.SortStableFunc(open, func(a, b int) int {
		if turns := len(c.attempts[a]) - len(c.attempts[b]); turns != 0 {
			return turns
		}
		return wrong[b] - wrong[a]
	})
	for _, i := range open {
		c.Observer.Progress(fmt.Sprintf("Iteration %d: reading the errors", n), 0, 0)
		if err := c.diagnose(ctx, i); err != nil {
			return 0, false, err
		}
		if !c.diagnoses[i].AtCeiling() {
			return i, true, nil
		}
	}
	return 0, false, nil
}

// diagnose reads the best version's errors on a label, once for each best version.
func (c *climb) diagnose(ctx context.Context, i int) error {
	if c.diagnoses[i] != nil {
		return nil
	}
	d, err := c.read(ctx, i)
	if err != nil {
		return err
	}
	c.diagnoses[i] = &d
	return c.Observer.Diagnosed(c.Best.Name, d)
}

func (c *climb) read(ctx context.Context, i int) (writer.Diagnosis, error) {
	task, mistakes := c.Targets[i].Task, c.mistakes(i)
	if len(mistakes) == 0 {
		return writer.ByDirection(task, nil), nil
	}
	d, err := c.Writer.Diagnose(ctx, task, c.Best.Prompt.Rubric.Criteria[i], mistakes)
	if errors.Is(err, model.ErrBudget) && c.StopReason != "" {
		return writer.ByDirection(task, mistakes), nil
	}
	if err == nil {
		c.guard.Scrub(d)
	}
	return d, err
}

// readRemaining reads the winner's errors for the report, before the holdout is opened.
func (c *climb) readRemaining(ctx context.Context) error {
	c.Observer.Progress("Reading the remaining errors", 0, 0)
	for i := range c.Targets {
		if err := c.diagnose(ctx, i); err != nil {
			return err
		}
		c.Remaining = append(c.Remaining, *c.diagnoses[i])
	}
	return nil
}

func (c *climb) example(prompt *judge.Prompt, r, i int) writer.Example {
	row := c.rows.rows[r]
	payload, _ := prompt.Render(row.Content)
	return writer.Example{ID: row.ID, Payload: payload, Truth: row.Truth[i].Value, Reason: row.Truth[i].Reason}
}

func (c *climb) examples(prompt *judge.Prompt, i int) []writer.Example {
	examples := make([]writer.Example, len(c.rows.columns[i].at))
	for n, r := range c.rows.columns[i].at {
		examples[n] = c.example(prompt, r, i)
	}
	return examples
}

func (c *climb) mistakes(i int) []writer.Mistake {
	var mistakes []writer.Mistake
	for _, r := range c.rows.errors(c.Best, i) {
		passes := c.Best.Passes[r]
		m := writer.Mistake{Example: c.example(c.Best.Prompt, r, i)}
		m.Answer, _ = vote(passes, i)
		m.Reasoning = passes[max(slices.IndexFunc(passes, func(p judge.Pass) bool { return p.Label(i) == m.Answer }), 0)].Reasoning
		mistakes = append(mistakes, m)
	}
	return mistakes
}

// propose asks for one change on each of the largest buckets that have had the fewest tries.
func (c *climb) propose(ctx context.Context, n, target int) ([]*candidate, error) {
	c.Observer.Progress(fmt.Sprintf("Iteration %d: writing a change", n), 0, 0)
	d := *c.diagnoses[target]
	bucketOf := map[string]int{}
	for b, bucket := range d.Buckets {
		for _, note := range bucket.Rows {
			bucketOf[note.ID] = b
		}
	}
	candidates := make([]*candidate, min(c.Candidates, len(d.Buckets)))
	taken := map[int]bool{}
	var g errgroup.Group
	for k := range candidates {
		b := c.nextBucket(target, taken)
		cand := &candidate{target: target, bucket: b, bucketOf: bucketOf, Iteration: Iteration{
			Number: n, Version: versionName(n, k), Parent: c.Best.Name, ParentHash: c.Best.Prompt.Hash(), Label: d.Label, Bucket: d.Buckets[b].Name,
		}}
		candidates[k] = cand
		g.Go(func() error { return c.revise(ctx, cand) })
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	for _, cand := range candidates {
		if cand.version == nil {
			continue
		}
		key := gist(cand.version.Prompt)
		if c.tried[key] {
			cand.version, cand.Hash, cand.Decision, cand.Why = nil, "", NoChange, "it repeats another candidate of this iteration"
		}
		c.tried[key] = true
	}
	return candidates, nil
}

// nextBucket weighs a bucket by its size, less for each failed try, and skips errors
// whose labels look wrong: mending those would teach the judge a slip.
func (c *climb) nextBucket(target int, taken map[int]bool) int {
	pick, most := 0, -1.0
	for b, bucket := range c.diagnoses[target].Buckets {
		size := 0.0
		for _, note := range bucket.Rows {
			if !note.Suspect {
				size++
			}
		}
		if weight := size / float64(1+2*c.attacks[bucketID{target, b}]); !taken[b] && weight > most {
			pick, most = b, weight
		}
	}
	taken[pick] = true
	c.attacks[bucketID{target, pick}]++
	return pick
}

// versionName is v3 for an iteration's first candidate, then v3b, v3c and so on.
func versionName(n, k int) string {
	if k == 0 {
		return fmt.Sprintf("v%d", n)
	}
	return fmt.Sprintf("v%d%c", n, 'a'+k)
}

// revise gets a change past the guards, telling the writer once why one was refused.
func (c *climb) revise(ctx context.Context, cand *candidate) error {
	best, i := c.Best.Prompt, cand.target
	r := writer.Revision{
		Criteria: best.Rubric.Criteria[i], Evidence: best.Evidence, Places: c.places, Diagnosis: *c.diagnoses[i], Target: cand.bucket,
		Attempts: c.attempts[i], Examples: func() []writer.Example { return c.examples(best, i) },
	}
	for range 2 {
		change, err := c.Writer.Revise(ctx, c.Targets[i].Task, r)
		if errors.Is(err, writer.ErrUseless) {
			cand.Decision, cand.Why = NoChange, err.Error()
			return nil
		} else if err != nil {
			return err
		}
		prompt, refusal := c.admit(change, i)
		if refusal == "" {
			cand.version = &Version{Name: cand.Version, Prompt: prompt}
			cand.Hash, cand.Change, cand.Changed, cand.Decision, cand.Why = prompt.Hash(), change.String(), "prompt", "", ""
			if change.OfEvidence {
				cand.Changed = "evidence"
			}
			return nil
		}
		// The record leaves the wording out: it may have been refused for quoting a row.
		cand.Decision, cand.Why = NoChange, "the change was refused, because "+strings.Split(refusal, ";")[0]
		r.Refusal = fmt.Sprintf("You %s %q, and %s", change.Action, change.Text, refusal)
	}
	return nil
}

// admit compiles a change, or says why the guards refuse it.
func (c *climb) admit(change writer.Change, i int) (*judge.Prompt, string) {
	d := c.Best.Prompt.Definition
	if refusal := c.guard.Check(d.Rubric.Criteria[i], change); refusal != "" {
		return nil, refusal
	}
	d.Rubric, d.Evidence = d.Rubric.With(i, change.Criteria), change.Evidence
	prompt, err := judge.Compile(d)
	switch {
	case err != nil:
		return nil, err.Error()
	case c.tried[gist(prompt)]:
		return nil, "it repeats an earlier attempt"
	}
	return prompt, ""
}

func gist(p *judge.Prompt) string { return writer.Gist(p.System + p.Template()) }
