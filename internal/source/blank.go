package source

import (
	"slices"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

// blankMeansNone reports whether a blank cell of a slot can be someone's "none of these".
// In a reviewer's own column, or in an export, it is a row that they did not get to.
func (p *layout) blankMeansNone(l *labelReader, s slot, ln line) bool {
	if !p.opts.EmptyIsNone || p.streaming || l.Type != label.MultiSelect || p.grid.declared != nil || s.rater != "" {
		return false
	}
	unsigned := ln.kind(p.rater) != noCell && ln.trimmed(p.rater) == ""
	return ln.kind(s.value) == textCell && ln.trimmed(s.value) == "" && !unsigned
}

// settleBlanks takes back each "none" that rests on a blank cell with no reviewer's name,
// where another line labels the row: it was pending, and has been labelled since.
func (p *layout) settleBlanks(rows []trace.Row) {
	if !p.opts.EmptyIsNone {
		return
	}
	blank := func(r label.Rating) bool { return r.Value.IsZero() && r.Assessment == "" }
	for _, l := range p.labels {
		if l.Type == label.Categorical {
			p.warn("%q has one class in each cell, so --empty-is-none leaves its blank cells pending; if a row may have none, add --type multi_select", l.Name)
		}
		if l.Type != label.MultiSelect {
			continue
		}
		none := 0
		for _, row := range rows {
			ratings := row.Ratings[l.Name]
			if slices.ContainsFunc(ratings, func(r label.Rating) bool { return !blank(r) }) {
				row.Ratings[l.Name] = slices.DeleteFunc(ratings, func(r label.Rating) bool { return blank(r) && r.Rater == "" })
			} else if len(ratings) > 0 {
				none++
			}
		}
		if none > 0 {
			p.warn(`%q is blank on %d of the rows, which --empty-is-none reads as "none of these"; keep rows that nobody has reviewed in another file`, l.Name, none)
		}
	}
}
