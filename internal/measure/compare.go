package measure

import (
	"slices"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/stats"
)

// Comparison sets two judges against each other on one label, row by row. An unanswered
// row counts as wrong, so that failing on hard rows never wins.
type Comparison struct {
	// Before and After are the two judges' verdicts on the labelled rows that both have, in the same order.
	Before, After Verdicts
	// Difference is After's score less Before's, and Gain the same with better as positive.
	Difference, Gain float64
	// Gained and Lost index the rows on which After does better and worse.
	Gained, Lost []int
	// P is the exact McNemar p-value of those two counts.
	P float64
	// Interval is the 95% interval of Difference.
	Interval [2]float64

	paired stats.Paired
}

// Paired is the comparison as it is stored, without its rows.
func (c Comparison) Paired() *stats.Paired { return &c.paired }

// Better reports whether After is measurably better.
func (c Comparison) Better() bool { return c.paired.Better() }

// Worse reports whether After is measurably worse.
func (c Comparison) Worse() bool { return c.paired.Worse() }

// Compare compares the answers that answer picks, Verdict.First or Verdict.Vote, on the label at index i.
func Compare(scorer stats.Scorer, i int, before, after Verdicts, answer Answer) Comparison {
	others := make(map[string]Verdict, len(after))
	for _, v := range after {
		others[v.Row.ID] = v
	}
	var c Comparison
	for _, v := range before.Labelled(i) {
		if other, shared := others[v.Row.ID]; shared {
			c.Before = append(c.Before, v)
			c.After = append(c.After, other)
		}
	}
	truth, was, now := c.Before.Column(i, Verdict.Truth), c.Before.Column(i, answer), c.After.Column(i, answer)
	moved := scorer.Compare(truth, was, now)
	c.Gained, c.Lost, c.P = moved.Gained, moved.Lost, moved.P
	var groups []string
	for _, v := range c.Before {
		groups = append(groups, v.Row.GroupOrID())
	}
	if slices.ContainsFunc(slices.Concat(c.Before, c.After), Verdict.inBothOrders) { // each row counts in both, as one group
		swapped := func(v Verdict, i int) label.Value { return answer(v.otherOrder(), i) }
		truth, groups = slices.Repeat(truth, 2), slices.Repeat(groups, 2)
		was, now = append(was, c.Before.Column(i, swapped)...), append(now, c.After.Column(i, swapped)...)
	}
	c.paired = scorer.Pair(truth, was, now, groups)
	c.paired.Rows, c.paired.Gained, c.paired.Lost, c.paired.P = len(c.Before), len(c.Gained), len(c.Lost), c.P
	c.Difference, c.Gain, c.Interval = c.paired.Difference, c.paired.Gain(), c.paired.Interval
	return c
}
