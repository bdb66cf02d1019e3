package app

import (
	"cmp"
	"context"
	"errors"
	"runtime"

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
	// url is where the judge's requests go.
	url string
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

// resolveModels fills in the default model, and checks that both models can be reached.
func (a *App) resolveModels(ctx context.Context, s *run.Settings) (all endpoints, err error) {
	if s.Model == "" {
		if s.BaseURL != "" {
			return nil, problem.New(problem.Usage, "--base-url needs --model").Try("name the server's model, as in --model openai/ID")
		}
		if s.Model, err = model.Default(a.Getenv, a.LookPath); err != nil {
			return nil, err
		}
	}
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
		e, err := a.openModel(ctx, *s, name)
		if err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	return all, nil
}

// openModel opens one of a run's models. With two providers, --base-url is the
// OpenAI-compatible one's, or else the judge's.
func (a *App) openModel(ctx context.Context, s run.Settings, name string) (endpoint, error) {
	config := model.Config{Name: name, Getenv: a.Getenv}
	owner := model.Config{Name: s.Model}.Provider()
	if (model.Config{Name: s.WriterModel}).Provider() == "openai" {
		owner = "openai"
	}
	if config.Provider() == owner {
		config.BaseURL = s.BaseURL
	}
	provider, err := a.Providers.Open(ctx, config)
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
	for _, e := range all {
		c.writerClient, err = model.NewClient(e.Provider, model.Options{Config: e.config, Replies: c.replies, Meter: c.meter, Concurrency: m.Concurrency})
		if err != nil {
			return nil, errors.Join(err, c.close())
		}
		c.judgeClient = cmp.Or(c.judgeClient, c.writerClient)
	}
	c.url = all[0].url()
	c.judge, c.writer = judge.Model{Caller: c.judgeClient.As(model.Judge)}, writer.Model{Caller: c.writerClient.As(model.Writer)}
	return c, nil
}

// hireJudge returns the crew of a command that follows a fit: the run's own model and
// URL unless the flags name others, with the flags' limits. It also gives the model's name.
func (a *App) hireJudge(ctx context.Context, folder run.Folder, c *run.Config, flags run.Models) (*crew, string, error) {
	if err := checkModels(flags); err != nil {
		return nil, "", err
	}
	s := run.Settings{Models: flags}
	s.Model, s.Prices = cmp.Or(flags.Model, c.Final.Model), append(c.Settings.Prices[:len(c.Settings.Prices):len(c.Settings.Prices)], flags.Prices...)
	if (s.Model == run.BuiltinModel) != c.Builtin() {
		return nil, "", problem.New(problem.Usage, "the built-in judge and a language model cannot read each other's rubrics").Try("fit again with --model %s", s.Model)
	}
	sameServer := flags.BaseURL == "" && model.Config{Name: s.Model}.Provider() == model.Config{Name: c.Final.Model}.Provider()
	if sameServer {
		s.BaseURL = c.Final.BaseURL
	}
	all, err := a.resolveModels(ctx, &s)
	if err != nil {
		return nil, "", err
	}
	// A URL from the environment is not reused: a key must not follow a URL out of a file.
	if flags.Model == "" && sameServer && len(all) > 0 && all[0].url() != c.Final.URL {
		return nil, "", problem.New(problem.Usage, "the judge was fitted at %s, but the environment now points %s at %s", c.Final.URL, s.Model, all[0].url()).
			Try("set the provider's base URL variable as it was, or confirm the new one with --model %s", s.Model)
	}
	hired, err := newCrew(folder, s.Models, all)
	return hired, s.Model, err
}
