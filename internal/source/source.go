// Package source reads files as annotated rows: spreadsheets, JSON, and the exports of
// other platforms. Start at Read, or at Stream for a file too large to hold.
//
// Every format is first brought to one grid of text cells (grid.go). A layout gives each
// column its role (layout.go, raters.go), each label gets its type from its spellings
// (labels.go), and lines become rows (rows.go). What cannot be read without a guess comes
// back as a question (doubts.go, propose.go), and what gives a label away is kept from the
// judge (leak.go, withhold.go).
package source

import (
	"encoding/json"
	"io"
	"iter"
	"maps"
	"slices"

	"github.com/judgefit/judgefit/internal/answers"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

// Options say how to read a source. The zero value finds the usual column names.
type Options struct {
	// Labels are the labels to read. With none, every plausible label is read.
	Labels []string `json:"labels,omitempty"`
	// Types overrides the type of a label by name. The key "" stands for every chosen label.
	Types map[string]label.Type `json:"types,omitempty"`
	// EmptyIsNone has Read take a blank multi-select cell as a rating with no option, and
	// not as a pending row. Stream, whose blank rows are there to be judged, ignores it.
	EmptyIsNone bool `json:"empty_is_none,omitempty"`

	IDColumn     string `json:"id_column,omitempty"`
	InputColumn  string `json:"input_column,omitempty"`
	OutputColumn string `json:"output_column,omitempty"`
	ReasonColumn string `json:"reason_column,omitempty"`
	// RaterColumn holds the reviewer's name. A comma-separated list of columns instead
	// says that each of them holds one reviewer's ratings.
	RaterColumn    string   `json:"rater_column,omitempty"`
	GroupColumn    string   `json:"group_column,omitempty"`
	ContextColumns []string `json:"context_columns,omitempty"`
	ExcludeColumns []string `json:"exclude_columns,omitempty"`

	Sheet string `json:"sheet,omitempty"`
	// Content is a file with the traces or text that the labels point to.
	Content string `json:"content,omitempty"`
	// Stdin is read for the path "-". A *bytes.Reader is not consumed, so it can be read again.
	Stdin io.Reader `json:"-"`
	// Aliases answers a SpellingError: it maps a spelling to the value meant, to itself
	// to keep it as it is, or to "" for a row that is not labelled.
	Aliases map[string]string `json:"aliases,omitempty"`

	// Browsing is set where the caller will read the source again once a label is chosen.
	// Until then, doubtful values of the several labels are named, and stop nothing.
	Browsing bool `json:"-"`
	// Summary is set where the rows are only to be counted. Those of a large file then
	// stand for one another, by trace.Row.Copies, so that memory stays small.
	Summary bool `json:"-"`
	// Labelling is set where the rows are to be labelled. Labels may then name one that the source does not have yet.
	Labelling bool `json:"-"`
	// Trusted names the columns that a fitted judge reads. They are never withheld as leaks:
	// a column that is empty on just the failing rows may be the very fault that was labelled.
	Trusted []string `json:"-"`

	// contentOnly is set for a file whose labels, if it has any, are of no interest.
	contentOnly bool
}

// Read reads files as one source. Lines with the same id and content become one row
// with several ratings, and a column that gives a label away is withheld. The answers in
// each file's labels file are ratings too.
func Read(paths []string, opts Options) (*trace.Dataset, error) {
	p, err := prepare(paths, opts, false)
	if err != nil {
		return nil, err
	}
	rows, lines, err := p.allRows()
	if err != nil {
		return nil, err
	}
	if err := p.addAnswers(rows); err != nil {
		return nil, err
	}
	p.settleBlanks(rows)
	p.withholdLeaks(rows[:len(lines)], lines)
	p.warnings = append(p.warnings, p.redactor.warnings(rows, p.summarizing())...)
	p.proposeRoles()
	return &trace.Dataset{
		Name: p.grid.name, Format: p.grid.format, Labels: p.schemas(), Rows: rows,
		Columns: append(p.columns(), p.grid.joined...), Skipped: p.grid.skipped, Warnings: p.warnings,
	}, nil
}

func (p *layout) allRows() ([]trace.Row, []line, error) {
	if p.summarizing() {
		return p.summarize()
	}
	return p.merge(func(line) bool { return true })
}

// Records is a source that has been checked from end to end, and is read again on demand.
type Records struct {
	Name    string
	Columns []trace.Column
	// Paths gives the keys that lead to each nested field of JSON, by its column's name.
	Paths map[string][]string

	layout *layout
	// repeated holds the keys of the rows that have several lines.
	repeated map[uint64]bool
	// rated holds the ratings of the labelled rows, for the lines that repeat them unlabelled.
	rated map[rowKey]map[string][]label.Rating
}

// Record is one line of a source.
type Record struct {
	Row trace.Row
	// Cells are the line's own, one for each of Records.Columns. Each is nil, a string, or
	// the json.RawMessage of a number, boolean, list or object.
	Cells []any
	// Key is shared by the lines of one row, in any file.
	Key uint64
	// Repeat marks a further line of an earlier row, such as another reviewer's. With neither
	// ids nor reviewers, equal lines are separate events, and none is a repeat.
	Repeat bool
}

// maxRemembered is the most labelled lines that Stream keeps in memory.
const maxRemembered = 50_000

// Stream reads files a line at a time; of a CSV, TSV or JSON Lines file it keeps only
// each row's Key. Unlike Read, it does not merge lines, so ids may repeat; it withholds no
// column; and the columns of labels, reasons, reviewers, ids and groups may be absent.
// A line that is labelled elsewhere in the source carries those ratings.
func Stream(paths []string, opts Options) (*Records, error) {
	p, err := prepare(paths, opts, true)
	if err != nil {
		return nil, err
	}
	r := &Records{Name: p.grid.name, Columns: p.columns(), Paths: p.grid.paths, layout: p}
	r.repeated, err = p.repeatedKeys()
	if err != nil {
		return nil, err
	}
	labelled := 0
	for _, l := range p.labels {
		labelled = max(labelled, l.filled)
	}
	remember := labelled > 0 && labelled <= maxRemembered
	if !remember && len(p.entries) == 0 {
		return r, nil
	}
	isAnswered := p.isAnswered()
	rows, lines, err := p.merge(func(ln line) bool { return remember && p.isRated(ln) || isAnswered(ln) })
	if err != nil {
		return nil, err
	}
	if err := p.addAnswers(rows); err != nil {
		return nil, err
	}
	r.rated = make(map[rowKey]map[string][]label.Rating, len(rows))
	for i, row := range rows {
		r.rated[p.key(lines[i])] = row.Ratings
	}
	return r, nil
}

// repeatedKeys sorts the keys, which takes a fraction of the memory of a set of them all.
func (p *layout) repeatedKeys() (map[uint64]bool, error) {
	if p.id == absent && p.rater == absent {
		return nil, nil
	}
	keys := make([]uint64, 0, p.grid.count)
	for ln, err := range p.grid.lines {
		if err != nil {
			return nil, err
		}
		keys = append(keys, p.key(ln).hash())
	}
	slices.Sort(keys)
	repeated := map[uint64]bool{}
	for i := 1; i < len(keys); i++ {
		if keys[i] == keys[i-1] {
			repeated[keys[i]] = true
		}
	}
	return repeated, nil
}

// All yields the lines in order. An error is the last item.
func (r *Records) All() iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		shown := r.layout.shown()
		seen := map[uint64]bool{}
		for ln, err := range r.layout.grid.lines {
			var record Record
			if err == nil {
				if r.layout.isFiller(ln) {
					continue
				}
				record, err = r.record(ln, shown)
			}
			if r.repeated[record.Key] {
				record.Repeat = seen[record.Key]
				seen[record.Key] = true
			}
			if !yield(record, err) || err != nil {
				return
			}
		}
	}
}

func (r *Records) record(ln line, shown []int) (Record, error) {
	key := r.layout.key(ln)
	row, err := r.layout.row(ln, key)
	if err != nil {
		return Record{}, err
	}
	row.Ratings = maps.Clone(r.rated[key])
	if row.Ratings == nil {
		err = r.layout.rate(&row, ln, false)
	}
	cells := make([]any, len(shown))
	for i, c := range shown {
		switch ln.kind(c) {
		case textCell:
			cells[i] = ln.cell(c)
		case jsonCell:
			cells[i] = json.RawMessage(ln.cell(c))
		}
	}
	return Record{Row: row, Cells: cells, Key: key.hash()}, err
}

func prepare(paths []string, opts Options, streaming bool) (*layout, error) {
	paths = withoutLabelsFiles(paths)
	entries, err := answers.Read(paths)
	if err != nil {
		return nil, err
	}
	opts.Summary = opts.Summary && len(entries) == 0 // an answer needs its own row
	g, opts, err := openGrid(paths, opts, streaming)
	if err != nil {
		return nil, err
	}
	return newLayout(g, opts, entries, streaming)
}

// named lists every column that the options mention.
func (o Options) named() []string {
	return slices.Concat(o.Labels, o.ContextColumns, o.ExcludeColumns, splitList(o.RaterColumn, ","),
		[]string{o.IDColumn, o.InputColumn, o.OutputColumn, o.ReasonColumn, o.GroupColumn})
}
