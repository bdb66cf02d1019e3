package labelpage

import (
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/rank"
	"github.com/judgefit/judgefit/internal/stats"
)

// The half-widths that the progress bar aims for, in turn.
const (
	usefulInterval = 0.10
	narrowInterval = 0.05
)

// Progress is how far a label is from an interval worth having.
type Progress struct {
	// Labelled counts the rows with a label, and Measurable those that were not picked to teach.
	Labelled   int `json:"labelled"`
	Measurable int `json:"measurable"`
	// Classes counts the labelled rows of a boolean or single-choice label.
	Classes map[string]int `json:"classes,omitempty"`
	// HalfWidth is the interval that a judge may expect. It is 0 until the labels vary.
	HalfWidth float64 `json:"half_width,omitempty"`
	// Goal is how many measurable rows would give the interval Aim.
	Aim  float64 `json:"aim"`
	Goal int     `json:"goal"`
	// More is how many answers that takes, with the picks among them. It is 0 when no row is left.
	More int `json:"more"`
}

// tally is a kind of labelled row.
type tally struct {
	value    label.Value
	teaching bool
}

// progress takes how many rows are left to label.
func (sh *sheet) progress(left int) Progress {
	p := Progress{Classes: map[string]int{}, Aim: usefulInterval}
	measurable := map[label.Value]int{}
	for kind, rows := range sh.tallies {
		if kind.value.IsZero() || rows == 0 {
			continue
		}
		p.Labelled += rows
		if sh.schema.Type == label.Boolean || sh.schema.Type == label.Categorical {
			p.Classes[kind.value.String()] += rows
		}
		if !kind.teaching {
			measurable[kind.value] = rows
			p.Measurable += rows
		}
	}
	outlook := stats.NewOutlook(measurable)
	if len(measurable) > 1 {
		p.HalfWidth = outlook.HalfWidth(p.Measurable)
		if p.HalfWidth <= usefulInterval {
			p.Aim = narrowInterval
		}
		p.Goal = outlook.RowsFor(p.Aim)
	} else {
		p.Goal = max(outlook.RowsFor(p.Aim), 2*p.Measurable)
	}
	if left > 0 {
		p.More = max(p.Goal-p.Measurable, 0)
	}
	if left >= leastToTeach {
		p.More += max(p.More-max(rank.LeastToLearn-p.Labelled, 0), 0) / (rank.TeachEvery - 1)
	}
	return p
}
