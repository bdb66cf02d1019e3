package stats

import (
	"gonum.org/v1/gonum/mathext"

	"github.com/judgefit/judgefit/internal/label"
)

// Comparison is two versions set against each other row by row.
type Comparison struct {
	// Gained and Lost are the indexes of the rows whose loss fell and rose.
	Gained []int `json:"gained"`
	Lost   []int `json:"lost"`
	// P is the exact McNemar p-value of those two counts.
	P float64 `json:"mcnemar_p"`
}

// Compare finds the rows on which after does better or worse than before. A row that
// before answers and after does not is lost, even if that answer was wrong.
func (s Scorer) Compare(truth, before, after []label.Value) Comparison {
	s = s.withRange(truth, before, after)
	var c Comparison
	for i := range truth {
		if before[i] == after[i] {
			continue
		}
		switch fall := s.Loss(truth[i], before[i]) - s.Loss(truth[i], after[i]); {
		case after[i].IsZero() || fall < -epsilon:
			c.Lost = append(c.Lost, i)
		case fall > epsilon:
			c.Gained = append(c.Gained, i)
		}
	}
	c.P = McNemar(len(c.Gained), len(c.Lost))
	return c
}

// McNemar is the exact two-sided p-value of b changes one way and c the other, if both
// ways are equally likely.
func McNemar(b, c int) float64 {
	fewer, more := float64(min(b, c)), float64(max(b, c))
	if more-fewer <= 1 {
		return 1
	}
	return min(1, 2*mathext.RegIncBeta(more, fewer+1, 0.5)) // the binomial distribution function at fewer
}

// Collapsed lists the classes whose recall falls to zero, or by over a quarter of its
// value and at least two rows. A numeric label has no classes.
func (s Scorer) Collapsed(truth, before, after []label.Value) []label.Value {
	if s.Metric.numeric() {
		return nil
	}
	was := sample{truth: truth, passes: [][]label.Value{before}}.table(s.CountsOptions())
	now := sample{truth: truth, passes: [][]label.Value{after}}.table(s.CountsOptions())
	var collapsed []label.Value
	for i, class := range was.classes {
		if fall := was.hits[i] - now.hits[i]; fall > 0 && now.hits[i] == 0 || fall >= 2 && fall > was.hits[i]/4 {
			collapsed = append(collapsed, class)
		}
	}
	return collapsed
}

// ClassesOf lists the classes that a value counts towards: itself or, for a set counted
// per option, each of its options. The empty set is always a class of its own.
func ClassesOf(v label.Value, perOption bool) (classes []label.Value) {
	if !perOption || v.Type() != label.MultiSelect || v == label.Set() {
		return []label.Value{v}
	}
	for _, option := range v.Options() {
		classes = append(classes, label.Set(option))
	}
	return classes
}
