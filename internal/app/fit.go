package app

import (
	"context"

	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/fitting"
	"github.com/judgefit/judgefit/internal/intake"
	"github.com/judgefit/judgefit/internal/report"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// Fit takes a source to a measured judge. The result is never nil.
func (a *App) Fit(ctx context.Context, req fitting.Request) (*fitting.Result, error) {
	h := a.host()
	defer h.Close()
	return fitting.Run(ctx, h, req)
}

// Demo fits the bundled example. The result is never nil.
func (a *App) Demo(ctx context.Context, req fitting.Request) (*fitting.Result, error) {
	h := a.host()
	defer h.Close()
	return fitting.Demo(ctx, h, req)
}

// Inspect reads a source and proposes a fit.
func (a *App) Inspect(ctx context.Context, s settings.Settings) (*intake.Inspection, error) {
	h := a.host()
	defer h.Close()
	return intake.Inspect(ctx, h, s)
}

// Queues lists the organisation's annotation queues.
func (a *App) Queues(ctx context.Context, backend string) ([]datadog.QueueSummary, error) {
	h := a.host()
	defer h.Close()
	h.Backend = backend
	client, err := h.Datadog(ctx, "")
	if err != nil {
		return nil, err
	}
	return client.Queues(ctx)
}

// ReportResult names the reports that were written.
type ReportResult struct {
	Markdown string `json:"markdown"`
	Page     string `json:"html"`
	// Fit is the result that the reports describe.
	Fit *fitting.Result `json:"fit"`
}

// Report writes a finished run's reports again. It calls no model.
func (a *App) Report(dir string) (*ReportResult, error) {
	r, err := run.Load(dir)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	result := &ReportResult{r.Folder.Path(run.MarkdownFile), r.Folder.Path(run.PageFile), fitting.Summarize(r.Config, r.Folder.Path(""))}
	return result, report.Write(r.Folder, r.Config)
}
