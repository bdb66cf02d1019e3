package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/stats"
)

// measure scores an iteration's candidates side by side.
func (l *loop) measure(ctx context.Context, n int, candidates []*Attempt) error {
	var g errgroup.Group
	for _, a := range candidates {
		if a.Version == nil {
			continue
		}
		phase := fmt.Sprintf("Iteration %d: scoring %s", n, a.Name)
		g.Go(func() error {
			if !l.plan.Exhaustive {
				return l.race(ctx, phase, a)
			}
			err := l.score(ctx, phase, a.Version)
			a.scored = a.Version.Verdicts
			return err
		})
	}
	return g.Wait()
}

// score runs a version on every row.
func (l *loop) score(ctx context.Context, phase string, v *Version) (err error) {
	schedule := l.untilSettled
	if l.plan.Exhaustive {
		schedule = measure.Exactly(l.plan.Runs)
	}
	v.Verdicts, err = l.models.Judge.Judge(ctx, phase, v.Prompt, l.rows, schedule)
	v.Scores = v.Verdicts.Score(l.plan.Scorers())
	return err
}

// untilSettled is the schedule that stops once no further pass could change the vote.
func (l *loop) untilSettled(made []judge.Pass) int {
	need := 0
	for i := range l.plan.Targets {
		need = max(need, stats.PassesNeeded(judge.Answers(made, i), l.plan.Runs))
	}
	return need
}

// screening is the schedule that accepts a first pass which agrees with the best version, and votes otherwise.
func (l *loop) screening(best measure.Verdict) measure.Schedule {
	return func(made []judge.Pass) int {
		if len(made) == 0 {
			return 1
		}
		for i := range l.plan.Targets {
			if made[0].Failure != "" || made[0].Label(i) != best.Vote(i) {
				return l.untilSettled(made)
			}
		}
		return 0
	}
}

var errHopeless = errors.New("the candidate cannot match the best")

// race scores a candidate on the rows most likely to decide its fate first, and stops
// once it cannot match the best even with every other row right.
func (l *loop) race(ctx context.Context, phase string, a *Attempt) error {
	b, runner := l.newBound(a.Label), l.models.Judge
	runner.Ahead = b.lookAhead
	tasks := func(yield func(measure.Task[corpus.Row], error) bool) {
		for _, best := range l.order(a.Label) {
			if !yield(measure.NewTask(a.Version.Prompt, best.Row, l.screening(best)), nil) {
				return
			}
		}
	}
	err := measure.Stream(ctx, runner, phase, len(l.rows), tasks, func(t measure.Task[corpus.Row]) error {
		v := measure.Verdict{Row: t.Item, Passes: t.Passes}
		a.scored = append(a.scored, v)
		b.settle(v.Row.ID, v.Vote(a.Label))
		if b.settled < len(l.rows) && b.settled%(1+len(l.rows)/mostChecks) == 0 && b.hopeless() {
			return errHopeless
		}
		return nil
	})
	switch {
	case errors.Is(err, errHopeless):
		a.Bound = &b.value
	case err != nil:
		return err
	default:
		a.Version.Verdicts, a.Version.Scores = a.scored, a.scored.Score(l.plan.Scorers())
	}
	return nil
}

func (l *loop) countMisses(verdicts measure.Verdicts) {
	for i := range l.plan.Targets {
		for _, v := range verdicts.Labelled(i) {
			if slices.ContainsFunc(v.Passes, func(p judge.Pass) bool { return p.Label(i) != v.Truth(i) }) {
				l.misses[v.Row.ID]++
			}
		}
	}
}

// order puts the best version's errors first, since only they can gain. Then come the
// likeliest and dearest losses: the most often missed, then the rarest class.
// The order saves calls, and never changes a decision.
func (l *loop) order(i int) measure.Verdicts {
	const isError, isRight, isUnlabelled = 0, 1, 2
	order, support := slices.Clone(l.result.Best.Verdicts), map[label.Value]int{}
	tier := map[string]int{}
	for _, v := range order {
		support[v.Truth(i)]++
		tier[v.Row.ID] = isRight
		if v.Truth(i).IsZero() {
			tier[v.Row.ID] = isUnlabelled
		}
	}
	for _, v := range l.plan.errors(order, i) {
		tier[v.Row.ID] = isError
	}
	slices.SortStableFunc(order, func(a, b measure.Verdict) int {
		return cmp.Or(tier[a.Row.ID]-tier[b.Row.ID], l.misses[b.Row.ID]-l.misses[a.Row.ID], support[a.Truth(i)]-support[b.Truth(i)])
	})
	return order
}

// bound is the best score that a candidate can still reach on one label. It takes rows
// not yet scored as right, and unanswered rows too.
type bound struct {
	scorer stats.Scorer
	index  map[string]int
	// optimistic is the candidate's answers so far, and the truth elsewhere.
	truth, optimistic    []label.Value
	best, perfect, value float64
	settled, bestErrors  int
}

func (l *loop) newBound(i int) *bound {
	best := l.result.Best.Verdicts.Labelled(i)
	b := &bound{
		scorer: l.plan.Targets[i].Scorer, index: map[string]int{}, truth: best.Column(i, measure.Verdict.Truth),
		best: l.plan.score(best, i, measure.Verdict.Vote), perfect: l.plan.score(best, i, measure.Verdict.Truth), bestErrors: len(l.plan.errors(best, i)),
	}
	b.optimistic, b.value = slices.Clone(b.truth), b.perfect
	for n, v := range best {
		b.index[v.Row.ID] = n
	}
	return b
}

func (b *bound) settle(id string, answer label.Value) {
	b.settled++
	if n, counts := b.index[id]; counts && !answer.IsZero() {
		b.optimistic[n] = answer
	}
}

// mostChecks bounds how often a large set is scored again, so that the work stays linear.
const mostChecks = 200

func (b *bound) hopeless() bool {
	if b.scorer.BoundIsExact(b.best) {
		b.value, _ = b.scorer.Score(b.truth, b.optimistic)
	}
	return b.scorer.Gain(b.best, b.value) < 0
}

// lookAhead is how many rows may be in flight. Those in flight when the bound fails are
// wasted, so it reaches no further than the bound would last at its pace so far. A share
// of the rows survived is added, so that a near tie does not crawl.
func (b *bound) lookAhead() int {
	if !b.scorer.BoundIsExact(b.best) {
		return len(b.truth)
	}
	fallen, left := b.scorer.Gain(b.value, b.perfect), b.scorer.Gain(b.best, b.value)
	lasts := float64(max(b.bestErrors-b.settled, 0)) // the best's own errors cannot make the bound fail
	if b.settled > 0 {
		lasts = max(lasts, min(left/max(fallen, 1e-12)*float64(b.settled), float64(len(b.truth))))
	}
	return 4 + int(lasts) + b.settled/8
}
