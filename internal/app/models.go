package app

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"

	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/catalog"
	datadogmodel "github.com/judgefit/judgefit/internal/model/datadog"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/store"
	"github.com/judgefit/judgefit/internal/wordcount"
	"github.com/judgefit/judgefit/internal/writer"
)

// crew is the judge and the writer of one run, on one budget.
type crew struct {
	judge  judge.Judge
	writer writer.Writer
	meter  *model.Meter
	// The rest is nil for the built-in judge.
	judgeClient, writerClient *model.Client
	replies                   *store.Log
	// model is the judge's, and url where its requests go.
	model model.Config
	url   string
}

func (c *crew) close() error {
	if c == nil || c.replies == nil {
		return nil
	}
	return c.replies.Close()
}

// width is how many judge calls are taken at once.
func (c *crew) width() int {
	if c.judgeClient == nil {
		return runtime.GOMAXPROCS(0)
	}
	return c.judgeClient.Width()
}

// endpoint is a provider that has been opened, and has made no paid call.
type endpoint struct {
	model.Provider
	config model.Config
}

func (e endpoint) url() string {
	if p, ok := e.Provider.(interface{ Traits() model.Traits }); ok {
		return p.Traits().URL
	}
	return ""
}

// endpoints holds the judge's, then the writer's if that is another. It is empty for the built-in judge.
type endpoints []endpoint

// defaultModel fills in the model, if none was named.
func (a *App) defaultModel(m *settings.Models) (err error) {
	switch {
	case m.Model != "":
		return nil
	case m.BaseURL != "":
		return problem.New(problem.Usage, "--base-url needs --model").Try("name the server's model, as in --model openai/ID")
	}
	m.Model, err = model.Default(a.Getenv, a.LookPath)
	return err
}

func throughDatadog(name string) bool { return catalog.Of(name) == catalog.Datadog }

// connector gives the command's connection to Datadog. It is called only for a model behind Datadog.
type connector func() (*datadog.Client, error)

// resolveModels checks that both models can be reached.
func (a *App) resolveModels(ctx context.Context, s settings.Settings, connect connector) (all endpoints, err error) {
	writerModel := cmp.Or(s.WriterModel, s.Model)
	if (s.Model == settings.BuiltinModel) != (writerModel == settings.BuiltinModel) {
		return nil, problem.New(problem.Usage, "the built-in judge and a language model cannot read each other's rubrics").Try("leave out --writer-model")
	}
	if s.Model == settings.BuiltinModel {
		return nil, nil
	}
	wanted := []string{s.Model}
	if writerModel != s.Model {
		wanted = append(wanted, writerModel)
	}
	for _, name := range wanted {
		e, err := a.openModel(ctx, s, name, connect)
		if err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	return all, nil
}

// openModel opens one of a run's models. With two providers, --base-url is the
// OpenAI-compatible one's, or else the judge's.
func (a *App) openModel(ctx context.Context, s settings.Settings, name string, connect connector) (endpoint, error) {
	config := model.Config{Name: name, Getenv: a.Getenv}
	owner := catalog.Of(s.Model)
	if writer := catalog.Of(s.WriterModel); writer.AnyServer {
		owner = writer
	}
	if catalog.Of(name) == owner {
		config.BaseURL = s.BaseURL
	}
	providers := model.Providers{catalog.Datadog.Name: datadogmodel.Opener(connect)}
	maps.Copy(providers, a.Providers)
	provider, err := providers.Open(ctx, config)
	return endpoint{provider, config}, err
}

// newBudget returns a crew with its limits, and nobody in it yet.
func newBudget(m settings.Models) (*crew, error) {
	prices, err := model.ParsePrices(m.Prices)
	return &crew{meter: model.NewMeter(model.Limits{MaxCalls: m.MaxCalls, MaxCost: m.MaxCost}, prices)}, err
}

// newCrew puts the endpoints to work over a folder's stored replies.
func newCrew(folder run.Folder, m settings.Models, all endpoints) (*crew, error) {
	c, err := newBudget(m)
	if err != nil {
		return nil, err
	}
	if len(all) == 0 {
		c.judge, c.writer = &wordcount.Judge{}, wordcount.Writer{}
		return c, nil
	}
	if c.replies, err = folder.OpenLog(run.RepliesFile); err != nil {
		return nil, err
	}
	// The writer shares the judge's client unless it has a model of its own.
	err = c.setJudge(all[0], m.Concurrency)
	if c.writerClient = c.judgeClient; err == nil && len(all) > 1 {
		c.writerClient, err = c.newClient(all[1], m.Concurrency)
	}
	if err != nil {
		return nil, errors.Join(err, c.close())
	}
	c.writer = writer.Model{Caller: c.writerClient.As(model.Writer)}
	return c, nil
}

func (c *crew) newClient(e endpoint, concurrency int) (*model.Client, error) {
	return model.NewClient(e.Provider, model.Options{Config: e.config, Replies: c.replies, Meter: c.meter, Concurrency: concurrency})
}

func (c *crew) setJudge(e endpoint, concurrency int) error {
	client, err := c.newClient(e, concurrency)
	if err == nil {
		c.judgeClient, c.judge, c.model, c.url = client, judge.Model{Caller: client.As(model.Judge)}, e.config, e.url()
	}
	return err
}

// openJudge opens a finished run's own model at its own URL, unless the flags name others.
// The settings that it returns have the flags' limits.
func (a *App) openJudge(ctx context.Context, c *run.Config, flags settings.Models, connect connector) (m settings.Models, all endpoints, err error) {
	if err := flags.Check(); err != nil {
		return m, nil, err
	}
	m = flags
	m.Model, m.Prices = cmp.Or(flags.Model, c.Final.Model), slices.Concat(c.Settings.Prices, flags.Prices)
	if (m.Model == settings.BuiltinModel) != c.Builtin() {
		return m, nil, problem.New(problem.Usage, "the built-in judge and a language model cannot read each other's rubrics").Try("fit again with --model %s", m.Model)
	}
	sameServer := flags.BaseURL == "" && model.Config{Name: m.Model}.Provider() == model.Config{Name: c.Final.Model}.Provider()
	if sameServer {
		m.BaseURL = c.Final.BaseURL
	}
	if all, err = a.resolveModels(ctx, settings.Settings{Models: m}, connect); err != nil {
		return m, nil, err
	}
	// A URL from the environment is not reused: a key must not follow a URL out of a file.
	if flags.Model == "" && sameServer && len(all) > 0 && all[0].url() != c.Final.URL {
		return m, nil, problem.New(problem.Usage, "the judge was fitted at %s, but the environment now points %s at %s", c.Final.URL, m.Model, all[0].url()).
			Try("set the provider's base URL variable as it was, or confirm the new one with --model %s", m.Model)
	}
	return m, all, nil
}

// spent is what this process has paid for through a crew, which may have failed to be hired.
func (c *crew) spent() model.Totals {
	if c == nil {
		return model.Totals{}
	}
	return c.meter.Process()
}
