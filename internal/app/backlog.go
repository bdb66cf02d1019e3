package app

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/outfile"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/source/table"
	"github.com/judgefit/judgefit/internal/trace"
)

// backlog is the unlabelled rows of a source. It can be gone through many times, and a
// file is not held in memory.
type backlog struct {
	name    string
	records iter.Seq2[source.Record, error]
	wanted  func(trace.Row) bool
	// labelled counts the other rows, once rows has been gone through.
	labelled int
	// columns are the id and the source's own, less an earlier judge's; from gives each
	// one's field in a record, or -1 for an id that the source lacks.
	columns []trace.Column
	from    []int
	// paths gives the keys that lead to each nested field of a JSON source.
	paths map[string][]string
}

// openBacklog reads the source. A row is wanted if it lacks a rating on some label or,
// with wholly set, on all of them.
func (u *use) openBacklog(ctx context.Context, wholly bool) (*backlog, error) {
	s, labels := &u.settings, u.prompt.Labels
	b := &backlog{wanted: func(row trace.Row) bool {
		if wholly {
			return !ratedOn(labels)(row)
		}
		return slices.ContainsFunc(labels, func(l label.Schema) bool { return len(row.Ratings[l.Name]) == 0 })
	}}
	if isQueue(*s) {
		return b, u.queueBacklog(ctx, b)
	}
	u.emit(Event{Phase: "Reading " + strings.Join(s.Sources, ", ")})
	opts := s.Options
	opts.Stdin = u.Stdin
	records, err := source.Stream(s.Sources, opts)
	if err != nil {
		return nil, err
	}
	b.name, b.records, b.paths = records.Name, records.All(), records.Paths
	if columnWith(records.Columns, trace.RoleID) < 0 {
		name := cmp.Or(s.IDColumn, "id")
		for columnNamed(records.Columns, name) >= 0 {
			name = "row_" + name
		}
		b.columns, b.from = []trace.Column{{Name: name, Role: trace.RoleID}}, []int{-1}
	}
	for i, column := range records.Columns {
		if !source.IsPrediction(table.Key(column.Name)) {
			b.columns, b.from = append(b.columns, column), append(b.from, i)
		}
	}
	return b, nil
}

func (u *use) queueBacklog(ctx context.Context, b *backlog) error {
	if err := u.readSource(ctx); err != nil {
		return err
	}
	b.name, b.columns, b.from = u.origin.Name, []trace.Column{{Name: "id", Role: trace.RoleID}, {Name: "content_id"}}, []int{-1, 0}
	b.records = func(yield func(source.Record, error) bool) {
		for _, row := range u.origin.Rows {
			if !yield(source.Record{Row: row, Cells: []any{row.ContentID}}, nil) {
				return
			}
		}
	}
	return u.fetch(ctx, u.origin, u.settings.Content, u.folder, b.wanted)
}

func columnWith(columns []trace.Column, role trace.Role) int {
	return slices.IndexFunc(columns, func(c trace.Column) bool { return c.Role == role })
}

func columnNamed(columns []trace.Column, name string) int {
	return slices.IndexFunc(columns, func(c trace.Column) bool { return table.Key(c.Name) == table.Key(name) })
}

func headerOf(columns []trace.Column) []string {
	header := make([]string, len(columns))
	for i, column := range columns {
		header[i] = column.Name
	}
	return header
}

// rows yields the wanted rows in order. An error is the last item.
func (b *backlog) rows(ctx context.Context) iter.Seq2[source.Record, error] {
	return func(yield func(source.Record, error) bool) {
		b.labelled = 0
		for record, err := range b.records {
			if err = cmp.Or(err, ctx.Err()); err == nil && !b.wanted(record.Row) {
				b.labelled++
			} else if !yield(record, err) || err != nil {
				return
			}
		}
	}
}

// cells gives a record's cell for each of the columns.
func (b *backlog) cells(record source.Record) []any {
	cells := make([]any, len(b.from))
	for i, field := range b.from {
		if cells[i] = record.Row.ID; field >= 0 {
			cells[i] = record.Cells[field]
		}
	}
	return cells
}

// claim checks the output path, before the source is read.
func (u *use) claim(path string) (*outfile.Target, error) {
	return outfile.Claim(path, append([]string{u.settings.Content}, u.settings.Sources...), u.folder.Store)
}

// render gives a row's payload, or "" when the judge has nothing to read in it.
func (u *use) render(row trace.Row) string {
	if row.Missing != "" {
		return ""
	}
	payload, _ := u.prompt.Render(row.Content)
	return payload
}

// lack finds what the judge reads and no row has. One row without a field is ordinary; a
// whole source without it would be judged blind, and the verdicts would look the same.
type lack struct {
	fields []string
	begun  bool
}

func (l *lack) see(prompt *judge.Prompt, content trace.Content) {
	if l.begun && len(l.fields) == 0 {
		return
	}
	missing := prompt.Evidence.Missing(content)
	if l.begun {
		missing = slices.DeleteFunc(missing, func(name string) bool { return !slices.Contains(l.fields, name) })
	}
	l.fields, l.begun = missing, true
}

// check lets a context column pass that is there and happens to be empty.
func (l *lack) check(name string, columns []trace.Column) error {
	fields := slices.DeleteFunc(l.fields, func(field string) bool {
		i := columnNamed(columns, field)
		return i >= 0 && columns[i].Role == trace.RoleContext
	})
	if len(fields) == 0 {
		return nil
	}
	hint := "name the columns with --input-column, --output-column and --context-column, or give the traces with --content"
	if len(columns) > 0 {
		hint += "; it has " + strings.Join(headerOf(columns), ", ")
	}
	return problem.New(problem.Usage, "%s lacks what the judge reads: %s", name, strings.Join(fields, ", ")).Try("%s", hint)
}
