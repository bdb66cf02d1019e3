package app

import (
	"cmp"

	"github.com/judgefit/judgefit/internal/report"
	"github.com/judgefit/judgefit/internal/run"
)

// ReportResult names the reports that were written.
type ReportResult struct {
	Markdown string `json:"markdown"`
	Page     string `json:"html"`
	// Fit is the result that the reports describe.
	Fit *FitResult `json:"fit"`
}

// Report writes a finished run's reports again. It calls no model.
func (a *App) Report(dir string) (*ReportResult, error) {
	folder, c, err := run.OpenFinished(cmp.Or(dir, run.DefaultDir))
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return &ReportResult{folder.Path(run.MarkdownFile), folder.Path(run.PageFile), Summarize(c, folder.Path(""))}, report.Write(folder, c)
}
