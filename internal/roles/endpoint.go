// Package roles opens the models that serve as judge and as writer, and puts them on one
// budget. Start at Open, then Budget.Start. Past here, the built-in word counter is one
// more model, which happens to be free.
package roles

import (
	"cmp"
	"context"
	"maps"

	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/catalog"
	datadogmodel "github.com/judgefit/judgefit/internal/model/datadog"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/wordcount"
)

// Endpoint is a model that has been opened, and has had no paid call.
type Endpoint struct {
	Name string
	// URL is where its requests go, and BaseURL the --base-url that sent them there, if any.
	URL, BaseURL string
	start        func(*Budget) (*Model, error)
	// handles is nil for a model that can judge any label.
	handles func(label.Schema) bool
}

// DefaultModel returns the named model or, with none, the one that this machine is set up for.
func DefaultModel(h *host.Host, m settings.Models) (string, error) {
	switch {
	case m.Model != "":
		return m.Model, nil
	case m.BaseURL != "":
		return "", problem.New(problem.Usage, "--base-url needs --model").Try("name the server's model, as in --model openai/ID")
	}
	return model.Default(h.Getenv, h.LookPath)
}

// Open opens the named model. baseURL may be empty.
func Open(ctx context.Context, h *host.Host, name, baseURL string) (Endpoint, error) {
	if name == settings.BuiltinModel {
		return Endpoint{Name: name, start: startCounter, handles: wordcount.Handles}, nil
	}
	providers := model.Providers{catalog.Datadog.Name: datadogmodel.Opener(func() (*datadog.Client, error) {
		return h.Datadog(ctx, "The model is called through Datadog. ")
	})}
	maps.Copy(providers, h.Providers)
	config := model.Config{Name: name, BaseURL: baseURL, Getenv: h.Getenv}
	provider, err := providers.Open(ctx, config)
	if err != nil {
		return Endpoint{}, err
	}
	e := Endpoint{Name: name, BaseURL: baseURL, start: func(b *Budget) (*Model, error) { return b.startClient(provider, config) }}
	if p, ok := provider.(interface{ Traits() model.Traits }); ok {
		e.URL = p.Traits().URL
	}
	return e, nil
}

// OpenPair opens a fit's judge and writer. With two providers, the base URL is the
// OpenAI-compatible one's, or else the judge's.
func OpenPair(ctx context.Context, h *host.Host, judgeName, writerName, baseURL string) (judge, writer Endpoint, err error) {
	writerName = cmp.Or(writerName, judgeName)
	if err := checkSameKind(judgeName, writerName, "leave out --writer-model"); err != nil {
		return judge, writer, err
	}
	owner := catalog.Of(judgeName)
	if catalog.Of(writerName).AnyServer {
		owner = catalog.Of(writerName)
	}
	open := func(name string) (Endpoint, error) {
		if catalog.Of(name) == owner {
			return Open(ctx, h, name, baseURL)
		}
		return Open(ctx, h, name, "")
	}
	judge, err = open(judgeName)
	if err != nil || writerName == judgeName {
		return judge, judge, err
	}
	writer, err = open(writerName)
	return judge, writer, err
}

// OpenBeside opens a further model for a fit's judge. It has the base URL if it is OpenAI-compatible, or of the judge's provider.
func OpenBeside(ctx context.Context, h *host.Host, name string, judge Endpoint, baseURL string) (Endpoint, error) {
	if err := checkSameKind(name, judge.Name, "leave out --model builtin; every report has its score"); err != nil {
		return Endpoint{}, err
	}
	switch provider := catalog.Of(name); {
	case provider == catalog.Of(judge.Name):
		baseURL = judge.BaseURL
	case !provider.AnyServer:
		baseURL = ""
	}
	return Open(ctx, h, name, baseURL)
}

// Reopen opens a finished run's own model at its own URL, unless the flags name others.
func Reopen(ctx context.Context, h *host.Host, measured *run.Final, flags settings.Models) (Endpoint, error) {
	name := cmp.Or(flags.Model, measured.Model)
	if err := cmp.Or(flags.Check(), checkSameKind(name, measured.Model, "fit again with --model "+name)); err != nil {
		return Endpoint{}, err
	}
	baseURL := flags.BaseURL
	sameServer := baseURL == "" && catalog.Of(name) == catalog.Of(measured.Model)
	if sameServer {
		baseURL = measured.BaseURL
	}
	e, err := Open(ctx, h, name, baseURL)
	if err != nil {
		return e, err
	}
	// A URL from the environment is not reused: a key must not follow a URL out of a file.
	if flags.Model == "" && sameServer && e.URL != measured.URL {
		return e, problem.New(problem.Usage, "the judge was fitted at %s, but the environment now points %s at %s", measured.URL, name, e.URL).
			Try("set the provider's base URL variable as it was, or confirm the new one with --model %s", name)
	}
	return e, nil
}

// CanJudge refuses labels of a type that the model cannot answer.
func (e Endpoint) CanJudge(labels []label.Schema) error {
	for _, schema := range labels {
		if e.handles != nil && !e.handles(schema) {
			return problem.New(problem.Usage, "the built-in judge handles boolean and single-choice labels, and %s is %s", schema.Name, schema.Type).
				Try("name a language model with --model")
		}
	}
	return nil
}

// Measured reports whether this is the model that a run's scores are about.
func (e Endpoint) Measured(final *run.Final) bool { return e.Name == final.Model && e.URL == final.URL }

// Final starts the record of a measurement on this model.
func (e Endpoint) Final() *run.Final {
	return &run.Final{Model: e.Name, URL: e.URL, BaseURL: e.BaseURL}
}

func checkSameKind(a, b, hint string) error {
	if (a == settings.BuiltinModel) != (b == settings.BuiltinModel) {
		return problem.New(problem.Usage, "the built-in judge and a language model cannot read each other's rubrics").Try("%s", hint)
	}
	return nil
}
