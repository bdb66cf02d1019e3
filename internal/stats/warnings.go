package stats

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// LabelsNeeded estimates how many more scored rows would narrow the deployable interval
// to ±halfWidth, as a share of the metric's scale. It is 0 when the interval is already
// that narrow, and undefined when there is no score. It assumes rows like those scored,
// and a width that falls with the square root of their number. Where only a share of new
// labels joins the holdout, divide by that share.
func LabelsNeeded(sum Summary, halfWidth float64) (int, bool) {
	if sum.DeployableCI == nil || halfWidth <= 0 {
		return 0, false
	}
	excess := sum.halfWidth() / halfWidth
	if excess <= 1 {
		return 0, true
	}
	return max(1, int(math.Ceil(sum.rowsWorth(excess*excess)))-sum.RowsScored), true
}

func (sum Summary) halfWidth() float64 {
	return (sum.DeployableCI[1] - sum.DeployableCI[0]) / 2 / cmp.Or(sum.Unit, 1)
}

// FloorWarning names the classes that have too few rows, given each one's count.
func FloorWarning(classes map[string]int) string {
	const shown = 5
	var names []string
	missing := 0
	for _, class := range slices.Sorted(maps.Keys(classes)) {
		names = append(names, fmt.Sprintf("%s (%d)", class, classes[class]))
		missing += ClassFloor - classes[class]
	}
	if len(names) > shown {
		names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
	}
	return fmt.Sprintf("recall is an anecdote for a class with under %d rows: %s; it takes at least %d more of their rows to measure it",
		ClassFloor, strings.Join(names, ", "), missing)
}

func (sum *Summary) warn() {
	add := func(format string, args ...any) { sum.Warnings = append(sum.Warnings, fmt.Sprintf(format, args...)) }
	rows := sum.RowsScored + sum.RowsUnanswered
	switch {
	case rows == 0:
		add("not measured: there are no rows to score")
		return
	case !sum.Measured:
		add("not measured: the judge gave no answer on %d of %d rows, which is over a fifth", sum.RowsUnanswered, rows)
		return
	case sum.Deployable == nil:
		add("%s is undefined on these rows: the labels or the answers do not vary enough", sum.Metric.Title())
	case sum.BeatsConstant && !sum.ClearsConstant:
		add("the score beats the best constant answer, but its interval does not rule out a tie")
	}
	if sum.WorstCase != nil && sum.RowsUnanswered > 0 {
		add("the score leaves out %d of %d rows that got no answer; with every missing answer taken as wrong it is %.2f", sum.RowsUnanswered, rows, *sum.WorstCase)
	} else if sum.WorstCase != nil && sum.PassesUnanswered > 0 {
		add("the score leaves out %d of %d passes that gave no answer; with those taken as wrong it is %.2f", sum.PassesUnanswered, rows*sum.Passes, *sum.WorstCase)
	}
	const wanted = 0.10
	if more, _ := LabelsNeeded(*sum, wanted); more > 0 {
		add("the interval is wide (±%.2f); scoring about %d more labelled rows would narrow it to ±%.2f (see judgefit label)", sum.halfWidth()*sum.Unit, more, wanted*sum.Unit)
	}
	if len(sum.ClassesBelowFloor) > 0 {
		add("%s", FloorWarning(sum.ClassesBelowFloor))
	}
	if sum.Groups < sum.RowsScored {
		add("the %d rows fall into %d groups of related rows, so the interval is as wide as for %d", sum.RowsScored, sum.Groups, sum.Groups)
	}
	if c := sum.Calibration; c.MeanWhenRight != nil && c.MeanWhenWrong != nil && !c.Separates {
		add("confidence does not measurably separate right answers from wrong ones (mean %.0f against %.0f)", *c.MeanWhenRight, *c.MeanWhenWrong)
	}
}
