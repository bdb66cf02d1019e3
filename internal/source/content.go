package source

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/source/platform"
	"github.com/judgefit/judgefit/internal/source/table"
	"github.com/judgefit/judgefit/internal/trace"
)

// ReadContent reads the file of --content, keyed by every id that a label may point to.
// It is an export of spans, or a table with a content_id or id column.
func ReadContent(path string) (map[string]trace.Content, error) {
	im := platform.NewImporter()
	isExport, err := addContent(im, path)
	if err != nil {
		return nil, err
	}
	if isExport {
		return im.Index().Contents, nil
	}
	contents, _, err := tableContent(path, Options{})
	return contents, err
}

func addContent(im *platform.Importer, path string) (isExport bool, err error) {
	f, err := openFile(path, Options{})
	if err != nil {
		return false, err
	}
	return im.Add(f, nil)
}

// tableContent also returns the table's columns that are context, or have a role proposed.
func tableContent(path string, opts Options) (map[string]trace.Content, []trace.Column, error) {
	opts.contentOnly = true
	p, err := prepare([]string{path}, opts, false)
	if err != nil {
		return nil, nil, err
	}
	if p.id == absent && p.contentID == absent {
		return nil, nil, problem.New(problem.Usage, "%s has no column to join the labels on", path).Try("give it a content_id or id column")
	}
	rows, lines, err := p.merge(p.hasContent)
	if err != nil {
		return nil, nil, err
	}
	contents := make(map[string]trace.Content, len(rows))
	for i := range rows {
		row := &rows[i]
		row.Content.SessionID = cmp.Or(lines[i].id(p.group), row.Content.SessionID)
		id := cmp.Or(row.ContentID, lines[i].id(p.id))
		if _, twice := contents[id]; twice && id != "" {
			return nil, nil, lines[i].place.Damaged("id %.60q has other content on an earlier line", id).Try("keep one line for each id")
		}
		contents[id] = row.Content
	}
	for i, row := range rows {
		if id := lines[i].id(p.id); contents[id].Type == "" {
			contents[id] = row.Content
		}
	}
	delete(contents, "")
	p.proposeRoles()
	return contents, slices.DeleteFunc(p.columns(), func(c trace.Column) bool { return c.Role != trace.RoleContext && c.Proposed == "" }), nil
}

// importExports replaces the files that other platforms wrote by one table of their
// labels, and indexes their spans. It reports whether --content is a table, still unread.
func (g *grid) importExports(files []*table.File, opts Options) (tables []*table.File, plainContent bool, err error) {
	im := platform.NewImporter()
	for _, f := range files {
		isExport, err := im.Add(f, opts.Labels)
		if err != nil {
			return nil, false, err
		}
		if !isExport {
			tables = append(tables, f)
		}
	}
	exported := len(tables) < len(files)
	if exported {
		g.format, g.skipped = im.Format, im.Skipped
	}
	if opts.Content != "" {
		isExport, err := addContent(im, opts.Content)
		if err != nil {
			return nil, false, err
		}
		plainContent = !isExport
	}
	index := im.Index()
	if len(index.Contents) > 0 || opts.Content != "" {
		g.contents = index
	}
	if !exported {
		return tables, plainContent, nil
	}
	if len(tables) == 0 || im.Labels != nil {
		g.declared = append([]string{}, im.Labels...)
	}
	return append(tables, im.Table(index, len(tables) == 0)), plainContent, nil
}

// joinTable reads a table given as --content. The options that name a column which the
// labels' file lacks are taken to mean that table's; it returns the others.
func (g *grid) joinTable(opts Options) (Options, error) {
	var theirs Options
	elsewhere := func(name string) bool { return name != "" && g.find(name) == absent }
	if elsewhere(opts.InputColumn) {
		theirs.InputColumn, opts.InputColumn = opts.InputColumn, ""
	}
	if elsewhere(opts.OutputColumn) {
		theirs.OutputColumn, opts.OutputColumn = opts.OutputColumn, ""
	}
	if elsewhere(opts.GroupColumn) {
		theirs.GroupColumn, opts.GroupColumn = opts.GroupColumn, ""
	}
	here := func(name string) bool { return !elsewhere(name) }
	theirs.ContextColumns = slices.DeleteFunc(slices.Clone(opts.ContextColumns), here)
	opts.ContextColumns = slices.DeleteFunc(slices.Clone(opts.ContextColumns), elsewhere)
	theirs.ExcludeColumns = slices.DeleteFunc(slices.Clone(opts.ExcludeColumns), here)
	opts.ExcludeColumns = slices.DeleteFunc(slices.Clone(opts.ExcludeColumns), elsewhere)
	contents, columns, err := tableContent(opts.Content, theirs)
	maps.Copy(g.contents.Contents, contents)
	g.joined = columns
	return opts, err
}

// errNoRows explains an empty source, which may be an export with no human label in it.
func (g *grid) errNoRows() error {
	if len(g.skipped) == 0 {
		return problem.New(problem.Failed, "%s has no rows", g.name).Try("a table needs a header line, and a line for each item below it")
	}
	return problem.New(problem.Gate, "%s holds no human label, only %s", g.name, strings.Join(slices.Sorted(maps.Keys(g.skipped)), "; ")).
		Try("export the annotations that people made in the tool's own interface")
}
