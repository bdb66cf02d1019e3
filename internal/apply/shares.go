package apply

import (
	"cmp"
	"maps"
	"slices"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
)

// Shares is how the answered rows fall on one label.
type Shares struct {
	Label string `json:"name"`
	// Classes is empty for a number, which has a Mean. A multi-select label has one for each option.
	Classes []ClassShare `json:"classes,omitempty"`
	Mean    *float64     `json:"mean,omitempty"`
	// Note says why the shares are not corrected, or why the correction has no interval.
	Note string `json:"note,omitempty"`
}

// ClassShare is one class's rows and its share of those answered.
type ClassShare struct {
	Class       label.Value `json:"class"`
	Rows        int         `json:"rows"`
	Observed    float64     `json:"observed"`
	Corrected   *float64    `json:"corrected"`
	CorrectedCI *[2]float64 `json:"corrected_ci_95"`
}

// shareTally counts verdicts, in memory that does not grow with them.
type shareTally struct {
	labels  []label.Schema
	classes []map[label.Value]int
	sums    []float64
	rows    int
}

func newShareTally(labels []label.Schema) *shareTally {
	t := &shareTally{labels: labels, sums: make([]float64, len(labels))}
	for _, schema := range labels {
		counts := map[label.Value]int{}
		for _, class := range schema.Classes() {
			counts[class] = 0
		}
		t.classes = append(t.classes, counts)
	}
	return t
}

func (t *shareTally) add(pass judge.Pass) {
	t.rows++
	for i, value := range pass.Labels {
		if value.Type() == label.Numeric {
			t.sums[i] += value.Float()
			continue
		}
		for _, class := range stats.ClassesOf(value, true) {
			t.classes[i][class]++
		}
	}
}

// shares corrects each two-class label for the judge's errors on unseen rows, unless obstacle says why not.
func (t *shareTally) shares(c *run.Config, obstacle string) (all []Shares) {
	if t.rows == 0 {
		return nil
	}
	for i, schema := range t.labels {
		s, counts := Shares{Label: schema.Name, Note: obstacle}, t.classes[i]
		if schema.Type == label.Numeric {
			s.Mean = new(t.sums[i] / float64(t.rows))
		}
		if len(counts) != 2 || schema.Type == label.MultiSelect {
			s.Note = "only a two-class label can be corrected for the judge's errors"
		}
		correct := s.Note == ""
		for _, class := range slices.SortedFunc(maps.Keys(counts), func(a, b label.Value) int { return cmp.Or(counts[b]-counts[a], label.Compare(a, b)) }) {
			share := ClassShare{Class: class, Rows: counts[class], Observed: float64(counts[class]) / float64(t.rows)}
			if correct {
				errs, _ := c.Labels[i].Leading().Errors(class) // without them, Prevalence says what is missing
				rate := stats.Prevalence(errs, share.Rows, t.rows)
				share.Corrected, share.CorrectedCI, s.Note = rate.Corrected, rate.CorrectedCI, rate.Warning
			}
			s.Classes = append(s.Classes, share)
		}
		all = append(all, s)
	}
	return all
}

// whyUncorrected is empty when the run's error rates hold for these verdicts.
func (l *labeller) whyUncorrected() string {
	r := l.result
	switch {
	case l.session.Run.Config.InSample():
		return "its score is in-sample, so the judge's errors on new rows are not known; fit again to measure them"
	case !l.session.Measured():
		return "the judge's errors were measured with another model or server"
	case 5*(r.Rows-r.Answered) > r.Rows:
		return "over a fifth of the rows are unanswered, so the rest may not stand for them"
	}
	return ""
}
