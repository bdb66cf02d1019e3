package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
)

// headline says what the judge does and what it costs, to a reader who knows no metric.
func headline(c *run.Config) string {
	record := labelsOf(c)[0].record()
	if isJoint(c) {
		record = fmt.Sprintf("Gets every label right on %s of rows.", percent(c.Final.JointMatch))
	}
	return joined(record, runningCost(c.Final.CostPerThousand))
}

func runningCost(perThousand *float64) string {
	switch {
	case perThousand == nil || *perThousand == 0:
		return ""
	case *perThousand < 0.01:
		return "Under $0.01 for 1,000 rows."
	case *perThousand < 10:
		return fmt.Sprintf("About $%.2f for 1,000 rows.", *perThousand)
	}
	return fmt.Sprintf("About $%s for 1,000 rows.", phrase.Int(int(math.Round(*perThousand))))
}

// record counts what the judge got right and wrong, in the label's own terms.
func (l fitted) record() string {
	s := l.lead
	right := fmt.Sprintf("%s of %s", phrase.Int(rowsRight(s)), phrase.Count(s.RowsScored, "row"))
	sought, other, twoSided := l.sides()
	switch {
	case !s.Measured:
		return "Leaves too many rows unanswered to be measured."
	case l.Schema.Type == label.Numeric:
		return l.numericRecord(right)
	case twoSided:
		return l.catches(sought, other)
	case l.Schema.Type == label.MultiSelect && (l.Scorer.PartialCredit() || l.Scorer.PerOption):
		found, chosen := 0, 0
		for _, option := range s.Classes {
			if option.Class != label.Set() {
				found += hits(option)
				chosen += option.Support
			}
		}
		return fmt.Sprintf("Finds %s of the %s that reviewers chose, and gets %s exactly right.", phrase.Int(found), phrase.Count(chosen, "option"), right)
	}
	return fmt.Sprintf("Gives the reviewers' answer on %s.", right)
}

// rowsRight reads the confusion matrix where a run folder is too old to have the count.
func rowsRight(s *stats.Summary) int {
	right := 0
	for _, c := range s.Confusion {
		if c.Truth == c.Pred {
			right += c.Rows
		}
	}
	return cmp.Or(s.RowsRight, right)
}

// hits counts the rows of a class that a single call gets right.
func hits(c stats.Class) int {
	return int(math.Round(*cmp.Or(c.DeployableRecall, &c.Recall) * float64(c.Support)))
}

// sides returns, for a label with two answers, the class that the judge is there to catch
// and the other. That is the costly class, or else the failing one, or else the rarer.
func (l fitted) sides() (sought, other stats.Class, ok bool) {
	classes := l.lead.Classes
	if len(classes) != 2 || len(l.Schema.Classes()) != 2 || l.Schema.Type == label.MultiSelect || l.Schema.Pair != nil {
		return sought, other, false
	}
	if cmp.Or(l.Scorer.CostlyClass, l.failing(), l.Scorer.Minority) == classes[1].Class {
		return classes[1], classes[0], true
	}
	return classes[0], classes[1], true
}

// failing is the one of two answers that reviewers count as a failure, where the labels say.
func (l fitted) failing() label.Value {
	if l.Schema.TrueIsPass {
		return label.Bool(false)
	}
	failing := slices.DeleteFunc(l.Schema.Classes(), func(v label.Value) bool { return slices.Contains(l.Passing, v) })
	if len(failing) != 1 {
		return label.Value{}
	}
	return failing[0]
}

func (l fitted) catches(sought, other stats.Class) string {
	alarms := "no false alarm"
	if n := other.Support - hits(other); n > 0 {
		alarms = phrase.Count(n, "false alarm")
	}
	if sought.Class == l.failing() {
		return fmt.Sprintf("Catches %s of %s, with %s in %s.",
			phrase.Int(hits(sought)), phrase.Count(sought.Support, "failing row"), alarms, phrase.Count(other.Support, "passing one"))
	}
	return fmt.Sprintf("Catches %s of %s where %s is %s, with %s in the other %s.",
		phrase.Int(hits(sought)), phrase.Count(sought.Support, "row"), l.Schema.Name, answer(sought.Class), alarms, phrase.Int(other.Support))
}

func (l fitted) numericRecord(right string) string {
	s := l.lead
	figure := fmt.Sprintf("Orders rows with a rank correlation of %s to the reviewers' order", phrase.Score(s.Deployable))
	if s.Metric == stats.MAE {
		figure = fmt.Sprintf("Is off by %s on average", phrase.Score(s.Deployable))
		if scale := l.Schema.Scale; scale != nil {
			figure += fmt.Sprintf(" on a scale of %s to %s", answer(label.Number(scale.Min)), answer(label.Number(scale.Max)))
		}
	}
	if s.NearMiss == 0 {
		return figure + "."
	}
	return fmt.Sprintf("%s, and comes %s the reviewers on %s.", figure, nearness(s.NearMiss), right)
}

// nearness says how close a number must come to count as right; see stats.Scorer.IsError.
func nearness(nearMiss float64) string {
	if nearMiss == 1 {
		return "less than a point from"
	}
	return "within " + answer(label.Number(nearMiss)) + " of"
}
