package app

import (
	"context"

	"github.com/judgefit/judgefit/internal/labelling"
)

// Label serves the labelling page until ctx ends or the reviewer finishes. It calls ready once the page is up.
func (a *App) Label(ctx context.Context, req labelling.Request, ready func(url string)) (*labelling.Result, error) {
	h := a.host()
	defer h.Close()
	return labelling.Run(ctx, h, req, ready)
}
