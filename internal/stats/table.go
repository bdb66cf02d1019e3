package stats

import (
	"cmp"
	"maps"
	"slices"

	"github.com/judgefit/judgefit/internal/label"
	"gonum.org/v1/gonum/floats"
)

// table holds the margins and the diagonal of a confusion matrix, which is all that
// the class metrics need. It has a place for each class of the truth; any other
// prediction is an error on its row and nothing more. Counts need not be whole.
type table struct {
	classes                  []label.Value
	place                    map[label.Value]int
	support, predicted, hits []float64
	rows                     float64
	// perOption makes each option of a set a class, so that a row may count towards several.
	perOption bool
}

// newTable counts the truth, with classes in label order and nothing predicted yet.
func newTable(truth []label.Value) *table { return newTableBy(truth, false) }

func newTableBy(truth []label.Value, perOption bool) *table {
	t := &table{place: map[label.Value]int{}, rows: float64(len(truth)), perOption: perOption}
	for _, v := range truth {
		for _, class := range ClassesOf(v, perOption) {
			t.place[class]++
		}
	}
	t.classes = slices.SortedFunc(maps.Keys(t.place), label.Compare)
	t.support = make([]float64, len(t.classes))
	t.predicted = make([]float64, len(t.classes))
	t.hits = make([]float64, len(t.classes))
	for i, class := range t.classes {
		t.support[i], t.place[class] = float64(t.place[class]), i
	}
	return t
}

// add counts the answer to a row whose truth is already counted.
func (t *table) add(truth, pred label.Value, weight float64) {
	wanted := ClassesOf(truth, t.perOption)
	for _, class := range ClassesOf(pred, t.perOption) {
		if i, ok := t.place[class]; ok {
			t.predicted[i] += weight
			if slices.Contains(wanted, class) {
				t.hits[i] += weight
			}
		}
	}
}

// optionsBesides is the set of all the table's options that v lacks.
func (t *table) optionsBesides(v label.Value) label.Value {
	var options []string
	for _, class := range t.classes {
		options = append(options, class.Options()...)
	}
	taken := v.Options()
	return label.Set(slices.DeleteFunc(options, func(option string) bool { return slices.Contains(taken, option) })...)
}

// scale multiplies every count, which moves the intervals and not the scores.
func (t *table) scale(factor float64) {
	t.rows *= factor
	floats.Scale(factor, t.support)
	floats.Scale(factor, t.predicted)
	floats.Scale(factor, t.hits)
}

// ranked lists the classes' places, rarest first and then in label order.
func (t *table) ranked() []int {
	order := make([]int, len(t.classes))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(t.support[a], t.support[b]) })
	return order
}

// minority is the rarer of exactly two classes, and otherwise no value.
func (t *table) minority() label.Value {
	if len(t.classes) != 2 {
		return label.Value{}
	}
	return t.classes[t.ranked()[0]]
}

func (t *table) recall(i int) float64 { return t.hits[i] / t.support[i] }

func (t *table) fBeta(i int, beta float64) float64 {
	return (1 + beta*beta) * t.hits[i] / (beta*beta*t.support[i] + t.predicted[i])
}

func (t *table) f1(i int) float64 { return t.fBeta(i, 1) }

func (t *table) agreements() float64 { return t.sum(func(i int) float64 { return t.hits[i] }) }

// chance is the agreement that the two margins would reach if they were independent.
func (t *table) chance() float64 {
	return t.sum(func(i int) float64 { return t.support[i] * t.predicted[i] }) / (t.rows * t.rows)
}

func (t *table) sum(term func(i int) float64) (total float64) {
	for i := range t.classes {
		total += term(i)
	}
	return total
}

// focus finds the class that minority F1 or F-beta is about, and the beta to use.
// Neither is defined unless the truth has that class and another.
func (s Scorer) focus(t *table) (place int, beta float64, ok bool) {
	class, beta := cmp.Or(s.Minority, t.minority()), 1.0
	if s.Metric == FBetaMinority {
		class, beta = cmp.Or(s.CostlyClass, class), cmp.Or(s.Beta, 1)
	}
	place, ok = t.place[class]
	return place, beta, ok && len(t.classes) > 1
}

// classScore computes any metric that a table determines.
func (s Scorer) classScore(t *table) (float64, bool) {
	classes := float64(len(t.classes))
	switch s.Metric {
	case Accuracy:
		return t.agreements() / t.rows, true
	case BalancedAccuracy:
		return t.sum(t.recall) / classes, true
	case MacroF1:
		return t.sum(t.f1) / classes, true
	case WeightedF1:
		return t.sum(func(i int) float64 { return t.support[i] * t.f1(i) }) / t.rows, true
	case CohensKappa:
		if chance := t.chance(); chance < 1-epsilon {
			return (t.agreements()/t.rows - chance) / (1 - chance), true
		}
	case F1Minority, FBetaMinority:
		if i, beta, ok := s.focus(t); ok {
			return t.fBeta(i, beta), true
		}
	}
	return 0, false
}

// emptied returns a table of the same classes, with no rows.
func (t *table) emptied() *table {
	n := len(t.classes)
	return &table{
		classes: t.classes, place: t.place, perOption: t.perOption,
		support: make([]float64, n), predicted: make([]float64, n), hits: make([]float64, n),
	}
}
