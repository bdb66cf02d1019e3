package measure

import (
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
}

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
	// An undefined score is a constant judge's, 0.
	from, _ := scorer.Score(truth, was)
	to, _ := scorer.Score(truth, now)
	c.Gain = scorer.Gain(from, to)
	if c.Gain != 0 {
		c.Difference = to - from
	}
	moved := scorer.Compare(truth, was, now)
	c.Gained, c.Lost, c.P = moved.Gained, moved.Lost, moved.P
	return c
}
