package report

import (
	"io"

	"github.com/judgefit/judgefit/internal/run"
)

// Write writes both reports into the folder. It works from the folder's files, so a
// report is the same whenever it is written.
func Write(folder run.Folder, c *run.Config) error {
	r, err := folder.Load(c)
	if err != nil {
		return err
	}
	if err := folder.Write(run.MarkdownFile, func(w io.Writer) error { return Markdown(w, r) }); err != nil {
		return err
	}
	return folder.Write(run.PageFile, func(w io.Writer) error { return Page(w, r) })
}
