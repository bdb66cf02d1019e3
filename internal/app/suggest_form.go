package app

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/judgefit/judgefit/internal/rank"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/trace"
)

// suggestedFile lists the interactions that were picked from a queue, which has no column to mark them in.
const suggestedFile = "suggested.json"

// form is the file that a person fills in: the rows as they are, why each was picked, and
// empty cells for the labels and the reason. It holds no verdict of the judge's.
type form struct {
	backlog *backlog
	header  []string
	// because is the column of the reason for the pick, and blank marks the label columns.
	because int
	blank   map[int]bool
}

func (s *suggesting) newForm() form {
	columns, fitted := slices.Clone(s.backlog.columns), s.config.Source.Columns
	add := func(c trace.Column) {
		if columnNamed(columns, c.Name) < 0 {
			columns = append(columns, c)
		}
	}
	add(trace.Column{Name: source.SuggestedColumn})
	// A queue's rows are labelled in Datadog.
	if !s.result.Queue {
		// The fit reads this file beside its own, and joins their columns by name.
		for _, role := range []trace.Role{trace.RoleID, trace.RoleInput, trace.RoleOutput} {
			if ours, theirs := columnWith(columns, role), columnWith(fitted, role); ours >= 0 && theirs >= 0 && columnNamed(columns, fitted[theirs].Name) < 0 {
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
		if columnWith(fitted, trace.RoleLabel) < 0 {
			for _, schema := range s.prompt.Labels {
				add(trace.Column{Name: schema.Name, Role: trace.RoleLabel})
			}
		}
		if columnWith(columns, trace.RoleReason) < 0 {
			add(trace.Column{Name: "reason"})
		}
	}
	f := form{backlog: s.backlog, header: headerOf(columns), because: columnNamed(columns, source.SuggestedColumn), blank: map[int]bool{}}
	for i, column := range columns {
		f.blank[i] = column.Role == trace.RoleLabel
	}
	return f
}

func (f form) cells(record source.Record, because rank.Reason) []any {
	cells := make([]any, len(f.header))
	for i, cell := range f.backlog.cells(record) {
		if !f.blank[i] {
			cells[i] = cell
		}
	}
	cells[f.because] = string(because)
	return cells
}

// deliver writes the picks down, where a later fit will know them as picked.
func (s *suggesting) deliver(req SuggestRequest, f form, pool []*pooled, picks []rank.Pick) error {
	r := s.result
	if len(picks) == 0 {
		return nil
	}
	if s.target != nil {
		err := s.target.Write(f.header, f.backlog.paths, func(put func([]any) error) error {
			for _, pick := range picks {
				if err := put(f.cells(pool[pick.Index].Record, pick.Reason)); err != nil {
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
		row := pool[pick.Index].Row
		r.Rows = append(r.Rows, Suggestion{row.ID, row.ContentID, pick.Reason})
	}
	if refit := s.config.Settings; r.Queue == (s.config.Source.QueueID != "") && (r.Queue || r.Output != "") && !refit.PerLabel {
		if !r.Queue && !slices.Contains(refit.Sources, r.Output) {
			refit.Sources = append(slices.Clip(refit.Sources), r.Output)
		}
		r.Refit = settings.FitCommand(refit, req.Dir)
	}
	if !r.Queue {
		return nil
	}
	ids, err := readSuggested(s.folder, suggestedFile)
	if err != nil {
		return err
	}
	for _, row := range r.Rows {
		ids = append(ids, row.ID)
	}
	slices.Sort(ids)
	return s.folder.WriteJSON(suggestedFile, slices.Compact(ids))
}

// readSuggested gives no ids where nothing has been suggested yet.
func readSuggested(folder run.Folder, name string) (ids []string, err error) {
	if err = folder.ReadJSON(name, &ids); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return ids, err
}

// markSuggested sets Suggested on the rows of a queue that suggest has picked, from this
// folder or from that of one label's judge inside it.
func markSuggested(folder run.Folder, ds *trace.Dataset) error {
	inner, _ := fs.Glob(os.DirFS(folder.Path("")), "*/"+suggestedFile) // the pattern is well formed
	picked := map[string]bool{}
	for _, name := range append(inner, suggestedFile) {
		ids, err := readSuggested(folder, name)
		if err != nil {
			return err
		}
		for _, id := range ids {
			picked[id] = true
		}
	}
	for i := range ds.Rows {
		ds.Rows[i].Suggested = ds.Rows[i].Suggested || picked[ds.Rows[i].ID]
	}
	return nil
}
