package source

import (
	"cmp"

	"github.com/judgefit/judgefit/internal/source/table"
	"github.com/judgefit/judgefit/internal/trace"
)

// ReadContent reads a file of content, keyed by the ids that labels may point to.
func ReadContent(path string) (map[string]trace.Content, error) {
	data, err := Read([]string{path}, Options{})
	if err != nil {
		return nil, err
	}
	contents := map[string]trace.Content{}
	for _, row := range data.Rows {
		contents[cmp.Or(row.ContentID, row.ID)] = row.Content
	}
	return contents, nil
}

func (g *grid) importExports(files []*table.File, opts Options) (_ []*table.File, err error) {
	if opts.Content != "" {
		g.contents, err = ReadContent(opts.Content)
	}
	return files, err
}
