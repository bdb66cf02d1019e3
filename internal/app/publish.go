package app

import (
	"context"

	"github.com/judgefit/judgefit/internal/deploy"
	"github.com/judgefit/judgefit/internal/export"
	"github.com/judgefit/judgefit/internal/fitting"
	"github.com/judgefit/judgefit/internal/run"
)

// Publish makes a finished run's judge a disabled evaluator. The result is never nil.
func (a *App) Publish(ctx context.Context, req deploy.Request) (*fitting.Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	result, err := a.publish(ctx, req)
	result.EvaluatorWanted = true
	if err != nil {
		result.Status, result.Reason = run.StatusOf(err)
		result.Evaluator = nil
	}
	return result, err
}

func (a *App) publish(ctx context.Context, req deploy.Request) (*fitting.Result, error) {
	if err := req.Check(); err != nil {
		return &fitting.Result{}, err
	}
	r, err := run.Load(req.Dir)
	if err != nil {
		return &fitting.Result{}, err
	}
	defer r.Close()
	h := a.host()
	defer h.Close()
	spent, err := deploy.Republish(ctx, h, r, req)
	result := fitting.Summarize(r.Config, r.Folder.Path(""))
	result.Calls = spent
	return result, err
}

// Export writes a finished run's judge in another tool's form.
func (a *App) Export(ctx context.Context, req export.Request) (*export.Result, error) {
	if err := req.Check(); err != nil {
		return nil, err
	}
	r, err := run.Load(req.Dir)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return export.Run(ctx, a.host().Interview, r, req)
}
