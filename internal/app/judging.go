package app

import (
	"cmp"
	"context"
	"errors"

	"github.com/judgefit/judgefit/internal/apply"
	"github.com/judgefit/judgefit/internal/check"
	"github.com/judgefit/judgefit/internal/compare"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/suggest"
)

// Apply is apply.Run on the request's run folder.
func (a *App) Apply(ctx context.Context, req apply.Request) (*apply.Result, error) {
	return withRun(ctx, a, req.Common.Dir, req, apply.Run)
}

// Check is check.Run on the request's run folder.
func (a *App) Check(ctx context.Context, req check.Request) (*check.Result, error) {
	return withRun(ctx, a, req.Common.Dir, req, check.Run)
}

// Suggest is suggest.Run on the request's run folder, or suggest.BeforeFit if it has no judge.
func (a *App) Suggest(ctx context.Context, req suggest.Request) (*suggest.Result, error) {
	result, err := withRun(ctx, a, req.Common.Dir, req, suggest.Run)
	if !errors.Is(err, run.ErrNoJudge) {
		return result, err
	}
	folder, err := run.Open(cmp.Or(req.Common.Dir, run.DefaultDir))
	if err != nil {
		return result, err
	}
	defer folder.Close()
	h := a.host()
	defer h.Close()
	return suggest.BeforeFit(ctx, h, folder, req)
}

// Compare is compare.Run in the request's run folder, which it creates if need be.
func (a *App) Compare(ctx context.Context, req compare.Request) (*compare.Result, error) {
	if err := req.Check(); err != nil {
		return new(compare.Result), err
	}
	folder, err := run.Open(cmp.Or(req.Common.Dir, run.DefaultDir))
	if err != nil {
		return new(compare.Result), err
	}
	defer folder.Close()
	h := a.host()
	defer h.Close()
	return compare.Run(ctx, h, folder, req)
}

// withRun checks the request, and holds the finished run in dir for a use case. The result is never nil.
func withRun[Request interface{ Check() error }, Result any](
	ctx context.Context, a *App, dir string, req Request, useCase func(context.Context, *host.Host, *run.Finished, Request) (*Result, error),
) (*Result, error) {
	if err := req.Check(); err != nil {
		return new(Result), err
	}
	finished, err := run.Load(dir)
	if err != nil {
		return new(Result), err
	}
	defer finished.Close()
	h := a.host()
	defer h.Close()
	return useCase(ctx, h, finished, req)
}
