package app

import (
	"context"

	"github.com/judgefit/judgefit/internal/deploy"
	"github.com/judgefit/judgefit/internal/export"
	"github.com/judgefit/judgefit/internal/fitting"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/run"
)

// Publish makes a finished run's judge a disabled evaluator. The result is never nil.
func (a *App) Publish(ctx context.Context, req deploy.Request) (*fitting.Result, error) {
	result, err := withRun(ctx, a, req.Dir, req, republish)
	result.EvaluatorWanted = true
	if err != nil {
		result.Status, result.Reason = run.StatusOf(err)
		result.Evaluator = nil
	}
	return result, err
}

func republish(ctx context.Context, h *host.Host, r *run.Finished, req deploy.Request) (*fitting.Result, error) {
	spent, err := deploy.Republish(ctx, h, r, req)
	result := fitting.Summarize(r.Config, r.Folder.Path(""))
	result.Calls = spent
	return result, err
}

// Export writes a finished run's judge in another tool's form.
func (a *App) Export(ctx context.Context, req export.Request) (*export.Result, error) {
	return withRun(ctx, a, req.Dir, req, export.Run)
}
