package app

import (
	"context"

	"github.com/judgefit/judgefit/internal/edit"
	"github.com/judgefit/judgefit/internal/history"
	"github.com/judgefit/judgefit/internal/run"
)

// Edit is edit.Run on the request's run folder. The result is never nil.
func (a *App) Edit(ctx context.Context, req edit.Request) (*edit.Result, error) {
	loaded, err := run.LoadUnchecked(req.Dir)
	if err != nil {
		return new(edit.Result), err
	}
	defer loaded.Close()
	h := a.host()
	defer h.Close()
	return edit.Run(ctx, h, loaded, req)
}

// History lists the judges of a run folder.
func (a *App) History(dir string) (*history.Result, error) {
	folder, err := run.OpenExisting(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return history.List(folder)
}

// Use makes one of a run folder's judges the current one.
func (a *App) Use(dir, id string) (*history.Judge, error) {
	folder, err := run.OpenExisting(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return history.Use(folder, id)
}
