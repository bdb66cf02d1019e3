package source

import (
	"cmp"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/source/platform"
	"github.com/judgefit/judgefit/internal/source/table"
	"github.com/judgefit/judgefit/internal/trace"
)

// The limits on a source that is held in memory.
const (
	maxLines = 2_000_000
	maxCells = 40_000_000
)

// grid is every file of a source under one set of columns. Columns of the same name
// are one column, whichever file they come from.
type grid struct {
	name, format string
	columns      []*column
	lines        iter.Seq2[line, error]
	count, files int
	decimalComma bool
	// declared names the labels of a platform's export.
	declared []string
	// contents is what the lines point to, when that comes from elsewhere.
	contents *platform.Index
	// joined lists the columns of a table given as --content that the judge reads, or may need.
	joined  []trace.Column
	skipped map[string]int
	// paths gives the keys that lead to each nested field, by its dotted name.
	paths map[string][]string

	// machineGraded is set for promptfoo's results, which hold its own grades.
	machineGraded bool
	// heads holds the first line of each table, and legends marks those that describe the columns.
	heads   map[table.Place]line
	legends map[table.Place]bool

	byName, byKey map[string]int
	whole         map[string]bool
}

// column is one column of a grid, with a tally of what it holds.
type column struct {
	name, key string
	// squashed is the key as squash writes it.
	squashed string
	tally
	// files counts the files that have the column, of which lastFile is the latest.
	files, lastFile int
}

// snakeName is the column's name in lower-case words, joined by underscores.
func (c *column) snakeName() string { return cmp.Or(strings.Join(nameWords(c.name), "_"), c.key) }

// line is one record, with its cells in the grid's order.
type line struct {
	place table.Place
	cells []string
	// kinds parallels cells, as far as it goes. The lines of a table share theirs.
	kinds []kind
	// total marks a spreadsheet's line of sums or of units, which is no row.
	total bool
}

// kind is what a cell was in its file.
type kind uint8

const (
	noCell   kind = iota // null, or a column that the file lacks
	textCell             // a string, or any cell of a table, blank or not
	jsonCell             // a number, boolean, list or object
)

func (l line) kind(i int) kind {
	if i == absent || i >= len(l.kinds) {
		return noCell
	}
	return l.kinds[i]
}

func (l *line) setKind(i int, k kind) {
	l.kinds = append(l.kinds, make([]kind, max(0, i+1-len(l.kinds)))...)
	l.kinds[i] = k
}

// absent is the index of a column that the source does not have.
const absent = -1

func (l line) cell(i int) string {
	if i == absent || i >= len(l.cells) {
		return ""
	}
	return l.cells[i]
}

func (l line) trimmed(i int) string { return strings.TrimSpace(l.cell(i)) }

// id is a cell without the ".0" that a data frame adds to whole numbers in a column with gaps.
func (l line) id(i int) string {
	cell := l.trimmed(i)
	if digits, ok := strings.CutSuffix(cell, ".0"); ok && strings.Trim(digits, "0123456789") == "" {
		return digits
	}
	return cell
}

// openGrid reads the files once, to learn their columns and what each holds. It
// returns the options that are left once a table of content has taken its own.
func openGrid(paths []string, opts Options, streaming bool) (*grid, Options, error) {
	if len(paths) == 0 {
		return nil, opts, problem.New(problem.Usage, "no file to read").Try("give the path of a CSV, TSV, XLSX, JSON or JSON Lines file")
	}
	g := &grid{byName: map[string]int{}, byKey: map[string]int{}, whole: wholeKeys(opts), skipped: map[string]int{}, paths: map[string][]string{},
		heads: map[table.Place]line{}, legends: map[table.Place]bool{}}
	var files []*table.File
	var names []string
	for i, path := range paths {
		if slices.Contains(paths[:i], path) {
			continue
		}
		f, err := openFile(path, opts)
		if err == nil && !streaming {
			err = f.CheckSize()
		}
		if err != nil {
			return nil, opts, err
		}
		files, names = append(files, f), append(names, filepath.Base(f.Name))
		g.decimalComma = g.decimalComma || f.DecimalComma
	}
	g.name, g.format = strings.Join(names, ", "), files[0].Format
	files, plainContent, err := g.importExports(files, opts)
	if err != nil {
		return nil, opts, err
	}
	g.lines, g.files = g.align(files), len(files)
	err = g.survey(!streaming, opts.Summary)
	if err == nil && g.findLegends() {
		g.lines = g.align(files)
		err = g.survey(!streaming, opts.Summary)
	}
	if err != nil || !plainContent {
		return g, opts, err
	}
	opts, err = g.joinTable(opts)
	return g, opts, err
}

func openFile(path string, opts Options) (*table.File, error) {
	return table.Open(path, table.Options{Sheet: opts.Sheet, Stdin: opts.Stdin, Expected: expectedKeys(opts), IsRecord: platform.IsRecord})
}

// survey tallies every column. With hold, it applies the limits and keeps the lines, so that
// no file is read twice; for a summary it keeps only those of a small source.
func (g *grid) survey(hold, summary bool) error {
	var held []line
	cells := 0
	g.count = 0
	for _, c := range g.columns {
		c.tally = tally{}
	}
	for ln, err := range g.lines {
		if err != nil {
			return err
		}
		g.count++
		for i, cell := range ln.cells {
			if !ln.total {
				g.columns[i].add(cell, ln.place, 1)
			}
		}
		if !hold {
			continue
		}
		cells += len(ln.cells)
		if g.count > maxLines || cells > maxCells {
			return ln.place.Damaged("over the limit of %d lines or %d cells", maxLines, maxCells).Try("keep the labelled rows in a file of their own")
		}
		if !summary || g.count <= maxWhole {
			held = append(held, ln)
		}
	}
	if g.count == 0 {
		return g.errNoRows()
	}
	if len(held) == g.count {
		g.lines = func(yield func(line, error) bool) {
			for _, ln := range held {
				if !yield(ln, nil) {
					return
				}
			}
		}
	}
	return nil
}

func (g *grid) align(files []*table.File) iter.Seq2[line, error] {
	return func(yield func(line, error) bool) {
		for n, f := range files {
			var a aligner
			for record, err := range f.Records {
				var ln line
				if err == nil {
					ln, err = a.line(g, f, record)
				}
				for i, k := range ln.kinds {
					if c := g.columns[i]; k != noCell && c.lastFile <= n {
						c.files, c.lastFile = c.files+1, n+1
					}
				}
				if !yield(ln, err) || err != nil {
					return
				}
			}
		}
	}
}

// aligner puts the records of one file under the grid's columns.
type aligner struct {
	// places maps the file's header to the grid's columns.
	places []int
	kinds  []kind
	// guarded is set for a CSV file that we wrote, whose formula-like cells got an apostrophe.
	guarded bool
}

func (a *aligner) line(g *grid, f *table.File, record table.Record) (line, error) {
	ln := line{place: record.Place, cells: make([]string, len(g.columns))}
	if record.JSON != "" {
		ln.kinds = make([]kind, len(ln.cells))
		object, isPromptfoo := platform.PromptfooRow(gjson.Parse(record.JSON))
		g.machineGraded = g.machineGraded || isPromptfoo
		err := g.flatten(&ln, "", nil, object)
		return ln, err
	}
	isHead := a.places == nil
	if isHead {
		a.guarded = f.Format == "csv" && slices.ContainsFunc(f.Header, func(name string) bool {
			return IsPrediction(table.Key(name)) || slices.Contains(suggestedNames, table.Key(name))
		})
		for _, name := range f.Header {
			i, err := g.index(a.unguard(name), ln.place)
			if err != nil {
				return ln, err
			}
			a.places = append(a.places, i)
			ln.setKind(i, textCell)
		}
		ln.cells, a.kinds = make([]string, len(g.columns)), ln.kinds
	}
	ln.kinds = a.kinds
	for i, cell := range record.Cells {
		// A data frame may write its index twice, which is harmless.
		cell = a.unguard(cell)
		if earlier := ln.trimmed(a.places[i]); earlier == "" {
			ln.cells[a.places[i]] = cell
		} else if text := strings.TrimSpace(cell); text != "" && text != earlier {
			return ln, ln.place.Damaged("two columns are named %.60q, and they differ here", f.Header[i]).Try("give each column its own name in a header line")
		}
	}
	ln.total = isTotal(ln.cells) || isHead && g.legends[ln.place]
	if isHead {
		g.heads[ln.place] = ln
	}
	return ln, nil
}

func (a *aligner) unguard(cell string) string {
	if a.guarded {
		return table.Unguard(cell)
	}
	return cell
}

// maxFlattened is how many levels of nested objects become columns.
const maxFlattened = 4

// flatten puts an object's fields in a line, nested ones under dotted names. within
// holds the keys that lead to the object.
func (g *grid) flatten(ln *line, prefix string, within []string, object gjson.Result) (err error) {
	object.ForEach(func(key, value gjson.Result) bool {
		name := prefix + key.Str
		if value.IsObject() && strings.Count(prefix, ".") < maxFlattened && !g.staysWhole(table.Key(name), value) {
			err = g.flatten(ln, name+".", append(slices.Clip(within), key.Str), value)
		} else {
			err = g.put(ln, name, value)
			if within != nil && g.paths[name] == nil {
				g.paths[name] = append(slices.Clip(within), key.Str)
			}
		}
		return err == nil
	})
	return err
}

func (g *grid) staysWhole(key string, object gjson.Result) bool {
	return g.whole[key] || isRowField(key) && g.whole[leaf(key)] || platform.Answer(object.Raw) != object.Raw
}

func (g *grid) put(ln *line, name string, value gjson.Result) error {
	i, err := g.index(name, ln.place)
	text := table.Text(value)
	switch {
	case err != nil || value.Type == gjson.Null || text == "" && ln.cell(i) != "":
		return err
	case len(text) > table.MaxCell:
		return ln.place.Damaged("field %.60q is over the limit of %d MB", name, table.MaxCell>>20)
	case ln.cell(i) != "" && ln.cell(i) != text:
		return ln.place.Damaged("field %.60q is given twice, with different values", name).Try("give each field its own name")
	}
	ln.cells = append(ln.cells, make([]string, max(0, i+1-len(ln.cells)))...)
	ln.cells[i] = text
	if value.Type == gjson.String {
		ln.setKind(i, textCell)
	} else {
		ln.setKind(i, jsonCell)
	}
	return nil
}

// index returns the place of the named column, which it adds if it is new.
func (g *grid) index(name string, at table.Place) (int, error) {
	if i, ok := g.byName[name]; ok {
		return i, nil
	}
	name, key := strings.Clone(name), table.Key(name)
	i, ok := g.byKey[key]
	if !ok {
		i = len(g.columns)
		if i == table.MaxColumns {
			return 0, at.Damaged("over the limit of %d columns", table.MaxColumns).Try(`write one object for each row (in pandas: orient="records")`)
		}
		g.columns = append(g.columns, &column{name: strings.TrimSpace(name), key: key, squashed: squash(key)})
	}
	g.byName[name], g.byKey[key] = i, i
	return i, nil
}

// find returns the column of that name, however its words are joined, or failing that the
// only nested field of that name.
func (g *grid) find(name string) int {
	if i, ok := g.byKey[table.Key(name)]; ok {
		return i
	}
	key := squash(name)
	if i := slices.IndexFunc(g.columns, func(c *column) bool { return c.squashed == key }); i >= 0 {
		return i
	}
	found := absent
	for i, c := range g.columns {
		if leaf(c.squashed) == key && !strings.Contains(c.key, "._") {
			if found != absent {
				return absent
			}
			found = i
		}
	}
	return found
}
