package fit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
)

// measure scores an iteration's candidates side by side.
func (c *climb) measure(ctx context.Context, n int, candidates []*candidate) error {
	var g errgroup.Group
	for _, cand := range candidates {
		if cand.version == nil {
			continue
		}
		phase := fmt.Sprintf("Iteration %d: scoring %s", n, cand.Version)
		if earlier, ok := c.earlier(cand.Iteration); ok && earlier.Basis == Curtailed && !c.Exhaustive {
			cand.Bound, cand.RowsScored = earlier.Bound, earlier.RowsScored
			continue
		}
		g.Go(func() error {
			if c.Exhaustive {
				return c.scoreAll(ctx, phase, cand.version, c.rows, complete(c.Runs), 0)
			}
			return c.race(ctx, phase, cand)
		})
	}
	return g.Wait()
}

// race scores a candidate on the rows most likely to decide its fate first, and stops
// once it cannot match the best even with every other row right.
func (c *climb) race(ctx context.Context, phase string, cand *candidate) (err error) {
	v, b := cand.version, c.newBound(cand.target)
	order := c.order(cand.target)
	c.Observer.Progress(phase, 0, len(order))
	v.Rows, v.made = c.rows.rows, make([][]judge.Pass, len(order))
	v.Passes, err = scoring{
		judge: c.Judge, prompt: v.Prompt, rows: c.rows.rows, plan: screening(c.Runs, c.Best), order: order,
		window: func() int { return min(c.Width(), b.lookAhead()) },
		done: func(row int, passes []judge.Pass) bool {
			v.made[row] = passes
			answer, _ := vote(passes, cand.target)
			b.settle(row, answer)
			c.Observer.Progress(phase, b.settled, len(order))
			return b.settled == len(order) || b.settled%(1+len(order)/mostChecks) != 0 || !b.hopeless()
		},
	}.run(ctx)
	switch {
	case err != nil:
	case v.Passes == nil:
		cand.Bound, cand.RowsScored = &b.value, b.settled
	default:
		c.rows.summarize(v)
	}
	return err
}

// order puts the best version's errors first, since only they can gain. Then come the
// likeliest and dearest losses: fragile rows, the most often wrong first, then the rest,
// rarest class first. The order saves calls, and never changes a decision.
func (c *climb) order(target int) []int {
	const isError, isFragile, isSteady, isUnlabelled = 0, 1, 2, 3
	rows := c.rows.rows
	order, tier, support := make([]int, len(rows)), make([]int, len(rows)), map[label.Value]int{}
	for r, row := range rows {
		order[r], tier[r] = r, isSteady
		if truth := row.Truth[target].Value; truth.IsZero() {
			tier[r] = isUnlabelled
		} else if support[truth]++; c.slips[r] > 0 {
			tier[r] = isFragile
		}
	}
	for _, r := range c.rows.errors(c.Best, target) {
		tier[r] = isError
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(tier[a]-tier[b], c.slips[b]-c.slips[a], support[rows[a].Truth[target].Value]-support[rows[b].Truth[target].Value])
	})
	return order
}

// bound is the best score that a candidate can still reach on one label. It takes rows
// not yet scored as right, and unanswered rows too: then it holds in whatever order
// rows finish, and no verdict depends on timing.
type bound struct {
	column
	entry map[int]int // of a sheet row, in the column
	// hoped is the candidate's answers so far, and the truth elsewhere.
	hoped                []label.Value
	best, perfect, value float64
	exact                bool
	settled              int
	// errors counts the best version's.
	errors int
	// stale is set when hoped has changed since value was worked out.
	stale bool
}

func (c *climb) newBound(target int) *bound {
	col := c.rows.columns[target]
	b := &bound{column: col, entry: make(map[int]int, len(col.at)), hoped: slices.Clone(col.truth)}
	for n, r := range col.at {
		b.entry[r] = n
	}
	b.best, b.errors = col.score(c.rows.answers(c.Best, target)), len(c.rows.errors(c.Best, target))
	b.perfect, b.exact = col.score(col.truth), col.BoundIsExact(b.best)
	b.value = b.perfect
	return b
}

func (b *bound) settle(row int, answer label.Value) {
	b.settled++
	n, counts := b.entry[row]
	if !counts || answer.IsZero() || answer == b.truth[n] {
		return
	}
	b.hoped[n] = answer
	b.stale = true
}

// mostChecks bounds how often a large sheet is scored again, so that the work stays linear.
const mostChecks = 200

// epsilon absorbs rounding, so that equal scores reached by other sums tie.
const epsilon = 1e-12

func (b *bound) hopeless() bool {
	if b.stale && b.exact {
		b.value, b.stale = b.score(b.hoped), false
	}
	return b.Gain(b.best, b.value) < -epsilon
}

// lookAhead is how many rows may be in flight. Those in flight when the bound fails are
// wasted, so it reaches no further than the bound would last at its pace so far. A share
// of the rows survived is added, so that a near tie does not crawl.
func (b *bound) lookAhead() int {
	if !b.exact {
		return len(b.truth)
	}
	fallen, left := b.Gain(b.value, b.perfect), b.Gain(b.best, b.value)
	lasts := float64(max(b.errors-b.settled, 0)) // the best's own errors cannot make the bound fail
	if b.settled > 0 {
		lasts = max(lasts, min(left/max(fallen, epsilon)*float64(b.settled), float64(len(b.truth))))
	}
	return 4 + int(lasts) + b.settled/8
}
