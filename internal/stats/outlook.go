package stats

import (
	"maps"
	"slices"
	"sort"

	"github.com/judgefit/judgefit/internal/label"
)

// usualRecall is how often a judge is taken to be right, before there is one to measure.
const usualRecall = 0.85

// Outlook foresees the interval that labels will give a judge, before one is fitted. It is
// that of balanced accuracy, so a rare class widens it. Numbers and sets count as one class.
type Outlook struct {
	shares *table
}

// NewOutlook takes the count of each label that a judge can be measured on.
func NewOutlook(counts map[label.Value]int) Outlook {
	classes := slices.Collect(maps.Keys(counts))
	if len(classes) < 2 || classes[0].Type() == label.Numeric || classes[0].Type() == label.MultiSelect {
		return Outlook{newTable([]label.Value{{}})}
	}
	t := newTable(classes)
	t.rows = 0
	for i, class := range t.classes {
		t.support[i] = float64(counts[class])
		t.rows += t.support[i]
	}
	return Outlook{t}
}

// HalfWidth is half the width of the interval on so many rows like these.
func (o Outlook) HalfWidth(rows int) float64 {
	t := o.shares
	limits := t.combine(0, func(int) float64 { return usualRecall }, func(class int) interval {
		n := float64(rows) * t.support[class] / t.rows
		return proportion(usualRecall*n, n)
	})
	return (limits[1] - limits[0]) / 2
}

// RowsFor is the fewest rows whose interval is within ±halfWidth.
func (o Outlook) RowsFor(halfWidth float64) int {
	const most = 1 << 24
	return sort.Search(most, func(rows int) bool { return o.HalfWidth(rows) <= halfWidth })
}
