// Package backlog reads the rows of a source that still want a label. Start at Open.
package backlog

import (
	"cmp"
	"context"
	"iter"
	"strings"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/origin"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/trace"
)

// Backlog is the wanted rows of a source. It can be gone through many times, and a file
// is not held in memory.
type Backlog struct {
	Name  string
	Queue bool
	// Columns are the id and the source's own.
	Columns judging.Columns
	// Paths gives the keys that lead to each nested field of a JSON source.
	Paths map[string][]string
	// Labelled counts the other rows, once Rows has been gone through.
	Labelled int

	options source.Options
	records iter.Seq2[source.Record, error]
	wanted  func(trace.Row) bool
	// fields gives each column's field in a record, or rowID for an id that the source lacks.
	fields []int
}

const (
	rowID           = -1
	contentIDColumn = "content_id"
)

// Open reads the session's source.
func Open(ctx context.Context, s *judging.Session, wanted func(trace.Row) bool) (*Backlog, error) {
	if origin.IsQueue(s.Reading) {
		return openQueue(ctx, s, wanted)
	}
	s.Host.Events.Phase("Reading " + strings.Join(s.Reading.Sources, ", "))
	options := s.Reading.Options
	options.Stdin = s.Host.Stdin
	records, err := source.Stream(s.Reading.Sources, options)
	if err != nil {
		return nil, err
	}
	b := &Backlog{Name: records.Name, Paths: records.Paths, options: options, records: records.All(), wanted: wanted}
	own := judging.Columns(records.Columns)
	if own.With(trace.RoleID) < 0 {
		name := cmp.Or(options.IDColumn, "id")
		for own.Named(name) >= 0 {
			name = "row_" + name
		}
		b.addColumn(trace.Column{Name: name, Role: trace.RoleID}, rowID)
	}
	for i, column := range own {
		b.addColumn(column, i)
	}
	return b, nil
}

func openQueue(ctx context.Context, s *judging.Session, wanted func(trace.Row) bool) (*Backlog, error) {
	src, err := s.ReadSource(ctx)
	if err != nil {
		return nil, err
	}
	b := &Backlog{Name: src.Dataset.Name, Queue: true, wanted: wanted}
	b.addColumn(trace.Column{Name: "id", Role: trace.RoleID}, rowID)
	b.addColumn(trace.Column{Name: contentIDColumn}, 0)
	b.records = func(yield func(source.Record, error) bool) {
		for _, row := range src.Dataset.Rows {
			if !yield(source.Record{Row: row, Cells: []any{row.ContentID}}, nil) {
				return
			}
		}
	}
	return b, src.Fetch(ctx, s.Host.Events, s.Folder, wanted)
}

func (b *Backlog) addColumn(column trace.Column, field int) {
	b.Columns = append(b.Columns, column)
	b.fields = append(b.fields, field)
}

// DropColumns leaves out the columns that drop picks.
func (b *Backlog) DropColumns(drop func(name string) bool) {
	columns, fields := b.Columns, b.fields
	b.Columns, b.fields = nil, nil
	for i, column := range columns {
		if !drop(column.Name) {
			b.addColumn(column, fields[i])
		}
	}
}

// Rows yields the wanted rows in order, each once. An error is the last item.
func (b *Backlog) Rows(ctx context.Context) iter.Seq2[source.Record, error] {
	return func(yield func(source.Record, error) bool) {
		b.Labelled = 0
		for record, err := range b.records {
			err = cmp.Or(err, ctx.Err())
			if err == nil && record.Repeat {
				continue
			}
			if err == nil && !b.wanted(record.Row) {
				b.Labelled++
			} else if !yield(record, err) || err != nil {
				return
			}
		}
	}
}

// Cells gives a record's cell for each of the columns.
func (b *Backlog) Cells(record source.Record) []any {
	cells := make([]any, len(b.fields))
	for i, field := range b.fields {
		if field == rowID {
			cells[i] = record.Row.ID
		} else {
			cells[i] = record.Cells[field]
		}
	}
	return cells
}

// Payload is a row as the judge gets it, or "" when the judge has nothing to read in it.
func Payload(prompt *judge.Prompt, row trace.Row) string {
	if row.Missing != "" {
		return ""
	}
	payload, _ := prompt.Render(row.Content)
	return payload
}
