package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/judgefit/judgefit/internal/label"
)

// Score applies the metric to parallel slices, and reports whether it is defined.
// A zero prediction counts as a damaging wrong answer, so that failing on hard rows
// never pays.
func (s Scorer) Score(truth, pred []label.Value) (float64, bool) {
	if len(truth) == 0 {
		return 0, false
	}
	switch s.Metric {
	case Spearman:
		return spearman(truth, pred)
	case MAE:
		return stat.Mean(s.losses(truth, pred), nil), true
	case MeanCredit:
		return 1 - stat.Mean(s.losses(truth, pred), nil), true
	}
	t := newTableBy(truth, s.PerOption)
	for i, p := range s.withWrongAnswers(t, truth, pred) {
		t.add(truth[i], p, 1)
	}
	return s.classScore(t)
}

// withWrongAnswers returns pred with a wrong class in place of each missing answer.
func (s Scorer) withWrongAnswers(t *table, truth, pred []label.Value) []label.Value {
	wrongAnswers := s.wrongAnswers(t)
	filled := slices.Clone(pred)
	for i, p := range pred {
		switch {
		case !p.IsZero():
		case t.perOption:
			filled[i] = t.optionsBesides(truth[i])
		case truth[i] == wrongAnswers[0]:
			filled[i] = wrongAnswers[1]
		default:
			filled[i] = wrongAnswers[0]
		}
	}
	return filled
}

// wrongAnswers returns the wrong answer that replaces a missing one, and a second for rows
// on which the first would be right. Leaving the row blank would spare some class a
// false positive, and so score above an honest mistake.
func (s Scorer) wrongAnswers(t *table) (classes [2]label.Value) {
	order := t.ranked() // a false positive costs a rare class the most
	if s.Metric == CohensKappa {
		slices.Reverse(order) // a common class raises chance agreement the most
	}
	if i, _, ok := s.focus(t); ok && s.Metric.TradesErrors() {
		order = slices.Insert(slices.DeleteFunc(order, func(j int) bool { return j == i }), 0, i)
	}
	for i := range min(2, len(order)) {
		classes[i] = t.classes[order[i]]
	}
	return classes
}

// Loss is one row's error, 0 when it is right: the absolute error of a number, else
// the credit not earned. No answer has the worst loss on the scale.
func (s Scorer) Loss(truth, pred label.Value) float64 {
	switch {
	case truth.Type() != label.Numeric:
		return 1 - s.credit(truth, pred)
	case pred.IsZero():
		return cmp.Or(s.Range, 1)
	}
	return math.Abs(truth.Float() - pred.Float())
}

// IsError reports whether an answer is wrong enough to learn from or to show. A number is
// not when it lies within a tenth of the scale, unless that is a whole point of a scale
// of ten points or fewer.
func (s Scorer) IsError(truth, pred label.Value) bool {
	loss := s.Loss(truth, pred)
	if truth.Type() != label.Numeric {
		return loss > epsilon
	}
	return loss > s.NearMiss()+epsilon || s.NearMiss() <= 1 && loss >= 1
}

// NearMiss is how far a number may lie from the truth before it is an error.
func (s Scorer) NearMiss() float64 { return s.Range / 10 }

func (s Scorer) losses(truth, pred []label.Value) []float64 {
	s = s.withRange(truth, pred)
	losses := make([]float64, len(truth))
	for i := range truth {
		losses[i] = s.Loss(truth[i], pred[i])
	}
	return losses
}

// withRange widens Range to span the data. A judge's answers lie on the scale, but those
// of a predictions file need not.
func (s Scorer) withRange(values ...[]label.Value) Scorer {
	if s.Metric.numeric() {
		s.Range = max(s.Range, spread(slices.Concat(values...)))
	}
	return s
}

// Constant returns the best answer that ignores the row, and its score. The score is
// undefined for Spearman, since a constant has no order.
func (s Scorer) Constant(truth []label.Value) (label.Value, float64, bool) {
	if len(truth) == 0 {
		return label.Value{}, 0, false
	}
	scoreOf := func(answer label.Value) (float64, bool) {
		return s.Score(truth, slices.Repeat([]label.Value{answer}, len(truth)))
	}
	if s.Metric.numeric() {
		answer := label.Number(median(numbers(truth)))
		score, ok := scoreOf(answer)
		return answer, score, ok
	}
	if s.PerOption { // adding an option never lowers another's F1, so only these two can be best
		every, none := newTableBy(truth, true).optionsBesides(label.Set()), label.Set()
		withEvery, _ := scoreOf(every)
		withNone, _ := scoreOf(none)
		if withNone > withEvery {
			return none, withNone, true
		}
		return every, withEvery, true
	}
	t := newTable(truth)
	options := make([][]string, len(t.classes))
	for i, class := range t.classes {
		options[i] = class.Options()
	}
	always := func(i int) (float64, bool) {
		switch {
		case s.PartialCredit():
			return t.sum(func(j int) float64 { return t.support[j] * s.overlap(options[j], options[i]) }) / t.rows, true
		case s.Metric == MeanCredit:
			return t.support[i] / t.rows, true
		}
		clear(t.predicted)
		clear(t.hits)
		t.predicted[i], t.hits[i] = t.rows, t.support[i]
		return s.classScore(t)
	}
	var answer label.Value
	var best float64
	for _, i := range slices.Backward(t.ranked()) { // a tie goes to the commonest class
		if score, ok := always(i); ok && (answer.IsZero() || s.Gain(best, score) > 0) {
			answer, best = t.classes[i], score
		}
	}
	return answer, best, !answer.IsZero()
}

// Precision is the share of the rows predicted as class that have it. As in Score, an
// unanswered row of another class counts against it. It is undefined when the class is
// never predicted.
func Precision(truth, pred []label.Value, class label.Value) (float64, bool) {
	var hits, predicted, unanswered float64
	for i, p := range pred {
		switch {
		case p == class:
			predicted++
			if truth[i] == class {
				hits++
			}
		case p.IsZero() && truth[i] != class:
			unanswered++
		}
	}
	if predicted == 0 {
		return 0, false
	}
	return hits / (predicted + unanswered), true
}
