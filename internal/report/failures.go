package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
)

// FailureModes says where the judge still goes wrong, a line for each way, commonest first.
// Where no cause was read, it counts the errors. It is empty only when there were none.
func FailureModes(c *run.Config) []string {
	var all []string
	for _, l := range labelsOf(c) {
		for _, mode := range l.modes(modesInBrief) {
			text := fmt.Sprintf("%s (%s)", mode.Name, phrase.Count(mode.Rows, "row"))
			if mode.Pattern != "" {
				text += ": " + mode.Pattern
			}
			all = append(all, l.named(text))
		}
		if count := l.errorCount(); len(l.FailureModes) == 0 && count != "" {
			all = append(all, l.named(count))
		}
	}
	return each(all, line)
}

// The most failure modes that a terminal lists, and that a report does.
const (
	modesInBrief = 5
	modesInFull  = 10
)

// modes lists the failure modes, largest first, with those past the limit as one.
func (l fitted) modes(limit int) []run.FailureMode {
	modes := slices.Clone(l.FailureModes)
	// A cause says more than a mere direction, which has no pattern.
	slices.SortStableFunc(modes, func(a, b run.FailureMode) int {
		return cmp.Or(min(len(b.Pattern), 1)-min(len(a.Pattern), 1), b.Rows-a.Rows)
	})
	if len(modes) <= limit+1 {
		return modes
	}
	rest := run.FailureMode{Name: otherModes}
	for _, mode := range modes[limit:] {
		rest.Rows += mode.Rows
	}
	return append(modes[:limit], rest)
}

const otherModes = "other errors"

// failures are the ways in which the judge goes wrong on one label.
type failures []failure

type failure struct {
	Name, Pattern, Rows string
	// Share is the mode's size against the largest, in percent.
	Share int
	// Browsable is set when the page has its rows.
	Browsable bool
}

func failureSection(r *run.Run) section {
	return section{"failures", "Where it still goes wrong", "Failures", perLabel(r.Config, func(l fitted) []block {
		var f failures
		modes, largest := l.modes(modesInFull), 1
		for _, mode := range modes {
			largest = max(largest, mode.Rows)
		}
		for _, mode := range modes {
			f = append(f, failure{
				Name: modeName(mode.Name), Pattern: mode.Pattern, Rows: phrase.Count(mode.Rows, "row"), Share: 100 * mode.Rows / largest,
				Browsable: len(r.Rows) > 0 && len(r.Errors) > 0 && mode.Name != otherModes,
			})
		}
		text := joined(cmp.Or(l.errorCount(), "It made no error on "+l.rowsOf(l.lead, l.lead.RowsScored)+"."), l.weakestClass())
		switch {
		case f == nil:
		case l.Unseen == nil && l.Train != nil: // format 1
			text += " These are its errors on the rows that it was fitted on:"
		case l.Unseen != l.lead && l.run.Rows.Holdout > 0 && l.TrainErrors > 0:
			text += " These are its errors there, and those on train rows that it had not read:"
		}
		return append([]block{paragraph(text), f}, l.suspects(r)...)
	})}
}

// mistakes are the cells of the confusion matrix that are errors, largest first.
func (l fitted) mistakes() []stats.Cell {
	cells := slices.DeleteFunc(slices.Clone(l.lead.Confusion), func(c stats.Cell) bool { return !l.Scorer.IsError(c.Truth, c.Pred) })
	slices.SortStableFunc(cells, func(a, b stats.Cell) int { return cmp.Compare(b.Rows, a.Rows) })
	return cells
}

// errorCount says how often the judge errs, and which way most often. It is empty when it never does.
func (l fitted) errorCount() string {
	s, cells := l.lead, l.mistakes()
	wrong := s.RowsScored - rowsRight(s)
	if wrong == 0 && len(cells) == 0 {
		return ""
	}
	differs := "differs from"
	if l.Schema.Type == label.Numeric {
		if s.NearMiss == 0 { // format 1 did not count the near misses
			return l.record()
		}
		differs = "is not " + nearness(s.NearMiss)
	}
	text := fmt.Sprintf("It %s the reviewers on %s of %s", differs, phrase.Int(wrong), l.rowsOf(s, s.RowsScored))
	switch {
	case len(cells) == 1:
		return fmt.Sprintf("%s, saying %s where they said %s.", text, answer(cells[0].Pred), answer(cells[0].Truth))
	case len(cells) > 1 && cells[0].Rows > cells[1].Rows:
		return fmt.Sprintf("%s, most often saying %s where they said %s (%s).", text, answer(cells[0].Pred), answer(cells[0].Truth), phrase.Count(cells[0].Rows, "row"))
	}
	return text + "."
}

// weakestClass names what an average over many classes hides, among those with enough rows to tell.
func (l fitted) weakestClass() string {
	classes := measurable(l.lead.Classes)
	if len(classes) < 2 || l.Schema.Type == label.Boolean {
		return ""
	}
	c := slices.MinFunc(classes, func(a, b stats.Class) int { return cmp.Compare(a.Recall, b.Recall) })
	if hits(c) == c.Support {
		return ""
	}
	return fmt.Sprintf("It is weakest on %s, finding %s of %s.", c.Class, phrase.Int(hits(c)), phrase.Count(c.Support, "row"))
}

// suspects lists the labels that look wrong, if any do.
func (l fitted) suspects(r *run.Run) []block {
	var blocks []block
	if len(l.Suspect) > 0 {
		blocks = []block{paragraph(fmt.Sprintf("On %s the label looks like a slip. No label was changed: every score takes them as true.", phrase.Count(len(l.Suspect), "row")))}
		if len(r.Rows) > 0 {
			blocks = append(blocks, suspects(l.index))
		} else {
			blocks = append(blocks, list(l.Suspect))
		}
	}
	if n := l.Balance.ExpectedDisagrees; n > 0 {
		blocks = append(blocks, paragraph(fmt.Sprintf("The data set's expected output differs from the reviewers on %s.", phrase.Count(n, "row"))))
	}
	if blocks == nil {
		return nil
	}
	return append([]block{heading("Labels that look wrong")}, blocks...)
}
