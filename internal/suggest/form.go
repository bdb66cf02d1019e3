package suggest

import (
	"slices"

	"github.com/judgefit/judgefit/internal/backlog"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/rank"
	"github.com/judgefit/judgefit/internal/settings"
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

func (s *picker) newForm() form {
	columns, fitted := slices.Clone(s.backlog.Columns), judging.Columns(s.config.Source.Columns)
	add := func(c trace.Column) {
		if columns.Named(c.Name) < 0 {
			columns = append(columns, c)
		}
	}
	add(trace.Column{Name: source.SuggestedColumn})
	// A queue's rows are labelled in Datadog.
	if !s.result.Queue {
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
			for _, schema := range s.prompt.Labels {
				add(trace.Column{Name: schema.Name, Role: trace.RoleLabel})
			}
		}
		if columns.With(trace.RoleReason) < 0 {
			add(trace.Column{Name: "reason"})
		}
	}
	f := form{backlog: s.backlog, header: columns.Names(), because: columns.Named(source.SuggestedColumn), blank: map[int]bool{}}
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

// deliver writes the picks down, where a later fit will know them as picked.
func (s *picker) deliver(req Request, f form, pool []*pooled, picks []rank.Pick) error {
	r := s.result
	if len(picks) == 0 {
		return nil
	}
	if s.target != nil {
		err := s.target.Write(f.header, f.backlog.Paths, func(put func([]any) error) error {
			for _, pick := range picks {
				if err := put(f.cells(pool[pick.Index].record, pick.Reason)); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		r.Output = req.Output
	}
	for _, pick := range picks {
		row := pool[pick.Index].record.Row
		r.Rows = append(r.Rows, Suggestion{row.ID, row.ContentID, pick.Reason})
	}
	refit := s.config.Settings
	if r.Queue == (s.config.Source.QueueID != "") && (r.Queue || r.Output != "") && !refit.PerLabel {
		if !r.Queue && !slices.Contains(refit.Sources, r.Output) {
			refit.Sources = append(slices.Clip(refit.Sources), r.Output)
		}
		r.Refit = settings.FitCommand(refit, req.Common.Dir)
	}
	if !r.Queue {
		return nil
	}
	var ids []string
	for _, row := range r.Rows {
		ids = append(ids, row.ID)
	}
	return s.session.Run.Folder.AddSuggested(ids)
}
