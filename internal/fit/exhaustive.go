package fit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/writer"
)

// loop is the exhaustive loop: read the errors, change one thing, score it on every train row,
// and keep it if it helped there. Its scores come from the rows that its edits were written
// from, so they steer it and say nothing of quality.
type loop struct {
	fitter *fitter
	// tries counts the attempts on each bucket of the best version's errors.
	tries  map[bucketID]int
	streak streak
}

type bucketID struct{ label, bucket int }

func (f *fitter) loopExhaustively(ctx context.Context) (reason StopReason, err error) {
	l := &loop{fitter: f, tries: map[bucketID]int{}}
	for n := 1; reason == "" && err == nil; n++ {
		reason, err = l.iterate(ctx, n)
	}
	return reason, err
}

// iterate proposes, measures, decides and records, unless a stop rule forbids it.
func (l *loop) iterate(ctx context.Context, n int) (StopReason, error) {
	f, began := l.fitter, time.Now()
	if reason := l.stopBefore(n); reason != "" {
		return reason, nil
	}
	i, found, err := l.pickLabel(ctx, n)
	if err != nil || !found {
		return StopCeiling, err
	}
	candidates, err := l.propose(ctx, n, i)
	if err != nil {
		return "", err
	}
	var g errgroup.Group
	for _, a := range candidates {
		if a.Version != nil {
			g.Go(func() (err error) {
				a.Version, err = f.scoreOnEveryRow(ctx, fmt.Sprintf("Iteration %d: scoring %s", n, a.Name), a.Name, a.Version.Prompt)
				return err
			})
		}
	}
	if err := g.Wait(); err != nil {
		return "", err
	}
	winner := l.decide(candidates)
	for _, a := range candidates {
		f.record(a, began)
	}
	l.streak.count(candidates)
	if winner != nil {
		f.result.Best = winner.Version
		clear(l.tries)
	}
	return "", nil
}

func (f *fitter) scoreOnEveryRow(ctx context.Context, phase, name string, prompt *judge.Prompt) (*Version, error) {
	verdicts, err := f.models.Judge.Judge(ctx, phase, prompt, f.rows, measure.Exactly(f.plan.Passes))
	v := f.version(name, prompt, verdicts)
	v.Diagnoses = make([]*writer.Diagnosis, len(f.plan.Targets))
	return v, err
}

// pickLabel returns the label for iteration n to work on, with its errors read. Labels
// take turns, the one with most errors first, so that one hard label cannot use up
// the loop. It finds none when every remaining error has a reason, and a label that looks wrong.
func (l *loop) pickLabel(ctx context.Context, n int) (target int, found bool, err error) {
	f, best := l.fitter, l.fitter.result.Best
	wrong, turns := make([]measure.Verdicts, len(f.plan.Targets)), make([]int, len(f.plan.Targets))
	var open []int
	for i := range wrong {
		wrong[i] = f.plan.errors(best.Verdicts, i)
		if len(wrong[i]) > 0 {
			open = append(open, i)
		}
	}
	for _, a := range f.result.Attempts {
		turns[a.Label] += min(a.Number, 1)
	}
	slices.SortStableFunc(open, func(a, b int) int { return cmp.Or(turns[a]-turns[b], len(wrong[b])-len(wrong[a])) })
	for _, i := range open {
		if best.Diagnoses[i] == nil {
			f.phase("Iteration %d: reading the errors", n)
			d, err := f.diagnose(ctx, best.Prompt, best.Verdicts, i)
			if err != nil {
				return 0, false, err
			}
			best.Diagnoses[i] = &d
		}
		if slices.ContainsFunc(wrong[i], func(v measure.Verdict) bool { return !f.slips[i][v.Row.ID] || v.Row.Truth[i].Reason == "" }) {
			return i, true, nil
		}
	}
	return 0, false, nil
}

// propose asks for one change on each of the largest buckets that have had the fewest tries.
func (l *loop) propose(ctx context.Context, n, i int) ([]*Attempt, error) {
	f, best := l.fitter, l.fitter.result.Best
	f.phase("Iteration %d: writing a change", n)
	buckets := best.Diagnoses[i].Buckets
	candidates := make([]*Attempt, min(f.plan.Candidates, len(buckets)))
	taken := map[int]bool{}
	var g errgroup.Group
	for k := range candidates {
		b := l.nextBucket(i, taken)
		a := &Attempt{Number: n, Name: versionName(n, k), Parent: best, Label: i, Bucket: buckets[b].Name, bucket: b}
		candidates[k] = a
		failing := l.toMend(i, b)
		if len(failing) == 0 {
			a.Decision, a.Why = NoChange, "every label in the bucket looks like a slip"
			continue
		}
		brief := f.brief(best.Prompt, best.Verdicts, failing, f.result.Attempts, i)
		brief.Cause = strings.TrimSpace(buckets[b].Name + "\n" + buckets[b].Pattern)
		g.Go(func() error {
			_, err := f.revise(ctx, a, best.Prompt, brief)
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	for _, a := range candidates {
		f.noteSlips(a)
		if a.Version == nil {
			continue
		}
		key := gist(a.Version.Prompt)
		if f.tried[key] {
			a.Version, a.Decision, a.Why = nil, NoChange, "it repeats another candidate of this iteration"
		}
		f.tried[key] = true
	}
	return candidates, nil
}

// toMend lists a bucket's errors, less those whose label looks wrong: mending those would teach the judge a slip.
func (l *loop) toMend(i, b int) measure.Verdicts {
	f, inBucket := l.fitter, map[string]bool{}
	for _, note := range f.result.Best.Diagnoses[i].Buckets[b].Rows {
		inBucket[note.ID] = !f.slips[i][note.ID]
	}
	return f.result.Best.Verdicts.Where(func(v measure.Verdict) bool { return inBucket[v.Row.ID] })
}

// nextBucket weighs a bucket by its size, less for each failed try.
func (l *loop) nextBucket(i int, taken map[int]bool) int {
	pick, most := 0, -1.0
	for b := range l.fitter.result.Best.Diagnoses[i].Buckets {
		weight := float64(len(l.toMend(i, b))) / float64(1+2*l.tries[bucketID{i, b}])
		if !taken[b] && weight > most {
			pick, most = b, weight
		}
	}
	taken[pick] = true
	l.tries[bucketID{i, pick}]++
	return pick
}

// decide applies the keep rule to each candidate, and returns the best of those that pass.
func (l *loop) decide(candidates []*Attempt) (winner *Attempt) {
	for _, a := range candidates {
		if a.Version != nil {
			l.fitter.weigh(a, a.Parent.Verdicts)
		}
		if a.Decision == Kept && (winner == nil || a.Comparisons[a.Label].Gain > winner.Comparisons[a.Label].Gain) {
			winner = a
		}
	}
	for _, a := range candidates {
		if a == winner {
			l.qualify(a)
		} else if a.Decision == Kept {
			a.discard(Outdone, "it helped, but %s helped more", winner.Name)
		}
	}
	return winner
}

// qualify says how far a kept change's gain can be trusted.
func (l *loop) qualify(a *Attempt) {
	c := a.Comparisons[a.Label]
	if flipsFarMore(c, a.Label) {
		a.Why += "; its passes disagree far more often"
	} else if l.fitter.significant(a) {
		a.Basis = Significant
	}
	gained := map[string]bool{}
	for _, n := range c.Gained {
		gained[c.Before[n].Row.ID] = true
	}
	// On a large set only a sample of the errors is in any bucket.
	inBucket, elsewhere := 0, 0
	for b, bucket := range a.Parent.Diagnoses[a.Label].Buckets {
		for _, note := range bucket.Rows {
			if gained[note.ID] && b == a.bucket {
				inBucket++
			} else if gained[note.ID] {
				elsewhere++
			}
		}
	}
	a.LikelyLuck = inBucket == 0 || inBucket < elsewhere
	if a.LikelyLuck {
		a.Why += "; the gains lie outside the target bucket, so they are likely luck"
	} else {
		a.Why += "; the gains lie in the target bucket"
	}
}

// flipsFarMore compares the two versions over the passes that both made.
func flipsFarMore(c measure.Comparison, i int) bool {
	before, after := 0, 0
	for n := range c.Before {
		both := min(len(c.Before[n].Passes), len(c.After[n].Passes))
		if _, flipped := stats.Vote(judge.Answers(c.Before[n].Passes[:both], i)); flipped {
			before++
		}
		if _, flipped := stats.Vote(judge.Answers(c.After[n].Passes[:both], i)); flipped {
			after++
		}
	}
	return after >= 2*before && after >= before+3
}
