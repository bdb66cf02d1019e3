package openai

import (
	"cmp"
	"context"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/catalog"
	"github.com/judgefit/judgefit/internal/model/wire"
	"github.com/judgefit/judgefit/internal/problem"
)

// OpenGemini is the model.Opener of gemini/ID.
func OpenGemini(_ context.Context, cfg model.Config) (model.Provider, error) {
	root, err := cfg.URL("GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com")
	if err != nil {
		return nil, err
	}
	keyName := catalog.Gemini.KeyVariable
	key := cmp.Or(cfg.Env(keyName), cfg.Env("GOOGLE_API_KEY"))
	if key == "" {
		return nil, problem.New(problem.Usage, "%s needs a key", cfg.Name).Try("set %s, or use vertex/%s with your Google Cloud login", keyName, cfg.ID())
	}
	return Hosted(cfg.ID(), root.JoinPath("v1beta/openai"), wire.NewClient(keyName, key), wire.Options{NoTemperature: true}), nil
}
