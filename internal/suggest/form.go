package suggest

import (
	"slices"

	"github.com/judgefit/judgefit/internal/backlog"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/rank"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/trace"
)

// form is the file that a person fills in: the rows as they are, why each was picked, and
// empty cells for the labels and the reason. It holds no verdict of the judge's.
type form struct {
	backlog *backlog.Backlog
	header  []string
	// because is the column of the reason for the pick, and blank marks the label columns.
	because int
	blank   map[int]bool
}

// newForm takes the columns of the source that a judge was fitted on, if any, and the names of the labels.
func newForm(b *backlog.Backlog, fitted judging.Columns, labels []string) form {
	columns := slices.Clone(b.Columns)
	add := func(c trace.Column) {
		if columns.Named(c.Name) < 0 {
			columns = append(columns, c)
		}
	}
	add(trace.Column{Name: source.SuggestedColumn})
	// A queue's rows are labelled in Datadog.
	if !b.Queue {
		// The fit reads this file beside its own, and joins their columns by name.
		for _, role := range []trace.Role{trace.RoleID, trace.RoleInput, trace.RoleOutput} {
			ours, theirs := columns.With(role), fitted.With(role)
			if ours >= 0 && theirs >= 0 && columns.Named(fitted[theirs].Name) < 0 {
				columns[ours].Name = fitted[theirs].Name
			}
		}
		for _, role := range []trace.Role{trace.RoleLabel, trace.RoleReason} {
			for _, column := range fitted {
				if column.Role == role {
					add(column)
				}
			}
		}
		if fitted.With(trace.RoleLabel) < 0 {
			for _, name := range labels {
				add(trace.Column{Name: name, Role: trace.RoleLabel})
			}
		}
		if columns.With(trace.RoleReason) < 0 {
			add(trace.Column{Name: "reason"})
		}
	}
	f := form{backlog: b, header: columns.Names(), because: columns.Named(source.SuggestedColumn), blank: map[int]bool{}}
	for i, column := range columns {
		f.blank[i] = column.Role == trace.RoleLabel
	}
	return f
}

func (f form) cells(record source.Record, because rank.Reason) []any {
	cells := make([]any, len(f.header))
	for i, cell := range f.backlog.Cells(record) {
		if !f.blank[i] {
			cells[i] = cell
		}
	}
	cells[f.because] = string(because)
	return cells
}
