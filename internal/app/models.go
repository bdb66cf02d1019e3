package app

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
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
func (a *App) defaultModel(m *run.Models) (err error) {
	switch {
	case m.Model != "":
		return nil
	case m.BaseURL != "":
		return problem.New(problem.Usage, "--base-url needs --model").Try("name the server's model, as in --model openai/ID")
	}
	m.Model, err = model.Default(a.Getenv, a.LookPath)
	return err
}

func throughDatadog(name string) bool { return model.Config{Name: name}.Provider() == "datadog" }

// resolveModels checks that both models can be reached. backend is the run's, if it has one.
func (a *App) resolveModels(ctx context.Context, s run.Settings, backend string) (all endpoints, err error) {
	writerModel := cmp.Or(s.WriterModel, s.Model)
	if (s.Model == run.BuiltinModel) != (writerModel == run.BuiltinModel) {
		return nil, problem.New(problem.Usage, "the built-in judge and a language model cannot read each other's rubrics").Try("leave out --writer-model")
	}
	if s.Model == run.BuiltinModel {
		return nil, nil
	}
	wanted := []string{s.Model}
	if writerModel != s.Model {
		wanted = append(wanted, writerModel)
	}
	for _, name := range wanted {
		e, err := a.openModel(ctx, s, name, backend)
		if err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	return all, nil
}

// openModel opens one of a run's models. With two providers, --base-url is the
// OpenAI-compatible one's, or else the judge's.
func (a *App) openModel(ctx context.Context, s run.Settings, name string, backend string) (endpoint, error) {
	config := model.Config{Name: name, Getenv: a.Getenv}
	owner := model.Config{Name: s.Model}.Provider()
	if (model.Config{Name: s.WriterModel}).Provider() == "openai" {
		owner = "openai"
	}
	if config.Provider() == owner {
		config.BaseURL = s.BaseURL
	}
	if throughDatadog(name) && backend == datadog.MCP {
		return endpoint{}, problem.New(problem.Usage, "the mcp backend has no way to call %s", name).Try("use --backend api or pup, or a model of its own provider, as in --model anthropic/ID")
	}
	viaPup := throughDatadog(name) && backend == datadog.Pup
	if viaPup {
		// The provider takes the API whenever it sees a key, and one backend serves the whole run.
		config.Getenv = func(name string) string {
			if slices.Contains([]string{"DD_API_KEY", "DD_APP_KEY", "DD_ACCESS_TOKEN"}, name) {
				return ""
			}
			return a.Getenv(name)
		}
	}
	provider, err := a.Providers.Open(ctx, config)
	if viaPup && errors.Is(err, datadog.ErrNoCredentials) {
		err = problem.New(problem.Usage, "calling %s through pup needs pup's own login", name).Try("run `pup auth login`, or use --backend api")
	}
	return endpoint{provider, config}, err
}

// newCrew puts the endpoints to work over a folder's stored replies.
func newCrew(folder run.Folder, m run.Models, all endpoints) (*crew, error) {
	prices, err := model.ParsePrices(m.Prices)
	if err != nil {
		return nil, err
	}
	c := &crew{meter: model.NewMeter(model.Limits{MaxCalls: m.MaxCalls, MaxCost: m.MaxCost}, prices)}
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

// hireJudge returns the crew of a command that follows a fit: the run's own model and
// URL unless the flags name others, with the flags' limits. It also gives the model's name.
func (a *App) hireJudge(ctx context.Context, folder run.Folder, c *run.Config, flags run.Models) (hired *crew, name string, err error) {
	m, all, err := a.openJudge(ctx, c, flags, c.BackendUsed)
	if err != nil {
		return nil, "", err
	}
	hired, err = newCrew(folder, m, all)
	return hired, m.Model, err
}

// openJudge opens a finished run's model, or the one that the flags name.
func (a *App) openJudge(ctx context.Context, c *run.Config, flags run.Models, backend string) (m run.Models, all endpoints, err error) {
	if err := checkModels(flags); err != nil {
		return m, nil, err
	}
	m = flags
	m.Model, m.Prices = cmp.Or(flags.Model, c.Final.Model), slices.Concat(c.Settings.Prices, flags.Prices)
	if (m.Model == run.BuiltinModel) != c.Builtin() {
		return m, nil, problem.New(problem.Usage, "the built-in judge and a language model cannot read each other's rubrics").Try("fit again with --model %s", m.Model)
	}
	sameServer := flags.BaseURL == "" && model.Config{Name: m.Model}.Provider() == model.Config{Name: c.Final.Model}.Provider()
	if sameServer {
		m.BaseURL = c.Final.BaseURL
	}
	if all, err = a.resolveModels(ctx, run.Settings{Models: m}, backend); err != nil {
		return m, nil, err
	}
	// A URL from the environment is not reused: a key must not follow a URL out of a file.
	if flags.Model == "" && sameServer && len(all) > 0 && all[0].url() != c.Final.URL {
		return m, nil, problem.New(problem.Usage, "the judge was fitted at %s, but the environment now points %s at %s", c.Final.URL, m.Model, all[0].url()).
			Try("set the provider's base URL variable as it was, or confirm the new one with --model %s", m.Model)
	}
	return m, all, nil
}
