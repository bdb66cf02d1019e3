package fit

import (
	"cmp"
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

type bucketID struct{ label, bucket int }

// earlier lists the changes that were aimed at the label at index i.
func (l *loop) earlier(i int) []*Attempt {
	return slices.DeleteFunc(slices.Clone(l.result.Attempts), func(a *Attempt) bool { return a.Number == 0 || a.Label != i })
}

// lesson is the line that later briefs carry.
func (a *Attempt) lesson() string {
	outcome := string(a.Decision) + ": " + a.Why
	if a.Basis == Worse || a.Basis == Curtailed {
		outcome = "discarded: it broke more than it fixed"
	}
	if a.Change == "" {
		return fmt.Sprintf("For %q, no usable edit was made: %s.", a.Bucket, a.Why)
	}
	return fmt.Sprintf("For %q, %s → %s.", a.Bucket, a.Change, outcome)
}

// pickLabel returns the label for iteration n to work on, with its errors read. Labels
// take turns, the one with most errors first, so that one hard label cannot use up
// the loop. It finds none when every remaining error has a label that looks wrong.
func (l *loop) pickLabel(ctx context.Context, n int) (target int, found bool, err error) {
	wrong := make([]int, len(l.plan.Targets))
	var open []int
	for i := range wrong {
		wrong[i] = len(l.plan.errors(l.result.Best.Verdicts, i))
		if wrong[i] > 0 {
			open = append(open, i)
		}
	}
	slices.SortStableFunc(open, func(a, b int) int { return cmp.Or(len(l.earlier(a))-len(l.earlier(b)), wrong[b]-wrong[a]) })
	for _, i := range open {
		l.phase(fmt.Sprintf("Iteration %d: reading the errors", n))
		if err := l.diagnose(ctx, i); err != nil {
			return 0, false, err
		}
		if !l.result.Best.Diagnoses[i].AtCeiling() {
			return i, true, nil
		}
	}
	return 0, false, nil
}

// diagnose reads the best version's errors on a label, unless they have been read.
func (l *loop) diagnose(ctx context.Context, i int) error {
	best, task := l.result.Best, l.plan.Targets[i].Task
	if best.Diagnoses[i] != nil {
		return nil
	}
	wrong := mistakes(best.Prompt, l.plan.errors(best.Verdicts, i), i)
	if len(wrong) == 0 {
		best.Diagnoses[i] = new(writer.ByDirection(task, nil))
		return nil
	}
	d, err := l.models.Writer.Diagnose(ctx, task, best.Prompt.Rubric.Criteria[i], wrong)
	if errors.Is(err, model.ErrBudget) && l.result.StopReason != "" {
		d = writer.ByDirection(task, wrong)
	} else if err != nil {
		return err
	}
	l.guard.Scrub(d)
	best.Diagnoses[i] = &d
	return nil
}

// readRemaining reads the winner's errors for the report, before the holdout is opened.
func (l *loop) readRemaining(ctx context.Context) error {
	l.phase("Reading the remaining errors")
	for i := range l.plan.Targets {
		if err := l.diagnose(ctx, i); err != nil {
			return err
		}
	}
	return nil
}

// propose asks for one change on each of the largest buckets that have had the fewest tries.
func (l *loop) propose(ctx context.Context, n, i int) ([]*Attempt, error) {
	l.phase(fmt.Sprintf("Iteration %d: writing a change", n))
	buckets := l.result.Best.Diagnoses[i].Buckets
	candidates := make([]*Attempt, min(l.plan.Candidates, len(buckets)))
	taken := map[int]bool{}
	var g errgroup.Group
	for k := range candidates {
		b := l.nextBucket(i, taken)
		candidates[k] = &Attempt{Number: n, Name: versionName(n, k), Parent: l.result.Best, Label: i, Bucket: buckets[b].Name, bucket: b}
		g.Go(func() error { return l.revise(ctx, candidates[k]) })
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	for _, a := range candidates {
		if a.Version == nil {
			continue
		}
		key := gist(a.Version.Prompt)
		if l.tried[key] {
			a.Version, a.Decision, a.Why = nil, NoChange, "it repeats another candidate of this iteration"
		}
		l.tried[key] = true
	}
	return candidates, nil
}

// nextBucket weighs a bucket by its size, less for each failed try, and skips errors
// whose labels look wrong: mending those would teach the judge a slip.
func (l *loop) nextBucket(i int, taken map[int]bool) int {
	pick, most := 0, -1.0
	for b, bucket := range l.result.Best.Diagnoses[i].Buckets {
		size := 0.0
		for _, note := range bucket.Rows {
			if !note.Suspect {
				size++
			}
		}
		weight := size / float64(1+2*l.tries[bucketID{i, b}])
		if !taken[b] && weight > most {
			pick, most = b, weight
		}
	}
	taken[pick] = true
	l.tries[bucketID{i, pick}]++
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
func (l *loop) revise(ctx context.Context, a *Attempt) error {
	best, i := a.Parent.Prompt, a.Label
	r := writer.Revision{
		Criteria: best.Rubric.Criteria[i], Evidence: best.Evidence, Places: l.places, Diagnosis: *a.Parent.Diagnoses[i], Target: a.bucket,
		Examples: func() []writer.Example { return examples(best, l.rows, i) },
	}
	for _, earlier := range l.earlier(i) {
		r.Attempts = append(r.Attempts, earlier.lesson())
		if earlier.Version != nil {
			r.Tried = append(r.Tried, earlier.Version.Prompt.Rubric.Criteria[i])
		}
	}
	for range 2 {
		change, err := l.models.Writer.Revise(ctx, l.plan.Targets[i].Task, r)
		if errors.Is(err, writer.ErrUseless) {
			a.Decision, a.Why = NoChange, err.Error()
			return nil
		} else if err != nil {
			return err
		}
		prompt, refusal := l.admit(change, i)
		if refusal == "" {
			a.Version = &Version{Name: a.Name, Prompt: prompt}
			a.Change, a.OfEvidence, a.Decision, a.Why = change.String(), change.OfEvidence, "", ""
			return nil
		}
		// The record leaves the wording out: it may have been refused for quoting a row.
		a.Decision, a.Why = NoChange, "the change was refused, because "+strings.Split(refusal, ";")[0]
		r.Refusal = fmt.Sprintf("You %s %q, and %s", change.Action, change.Text, refusal)
	}
	return nil
}

// admit compiles a change, or says why the guards refuse it.
func (l *loop) admit(change writer.Change, i int) (*judge.Prompt, string) {
	d := l.result.Best.Prompt.Definition
	if refusal := l.guard.Check(d.Rubric.Criteria[i], change); refusal != "" {
		return nil, refusal
	}
	d.Rubric, d.Evidence = d.Rubric.With(i, change.Criteria), change.Evidence
	prompt, err := judge.Compile(d)
	switch {
	case err != nil:
		return nil, err.Error()
	case l.tried[gist(prompt)]:
		return nil, "it repeats an earlier attempt"
	}
	return prompt, ""
}

func gist(p *judge.Prompt) string { return writer.Gist(p.System + p.Template()) }
