package model

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/model/catalog"
	"github.com/judgefit/judgefit/internal/problem"
)

// Provider makes one attempt at a request, with no retry and no time limit of its own.
// A refusal, a cut-off or an overflow is a Reply. An error is a *Failure; any other is
// taken as a Retry. It is safe for concurrent use.
type Provider interface {
	Complete(ctx context.Context, req Request) (Reply, error)
}

// Traits is what a Client needs to know to drive a provider well. A provider gives its
// own with a method Traits() Traits; the zero value suits an unknown server.
type Traits struct {
	// URL is where requests really go, which the environment may have decided.
	URL string
	// Slots is the most calls that the provider serves at once, or 0 if it must be found out.
	Slots int
	// Hosted services refuse the calls that they have no room for. Other servers may queue
	// them or be very slow, so they are steered by latency too, and given more time.
	Hosted bool
	// CachePrefix is the fewest tokens of System that a shared prefix cache takes, or 0 with no such cache.
	CachePrefix int
	// Thinking is the most tokens that the provider adds to Request.MaxTokens.
	Thinking int
}

// Config names a model and says how to reach it.
type Config struct {
	// Name is PROVIDER/ID. The ID may hold more slashes.
	Name string
	// BaseURL is the user's --base-url, or empty.
	BaseURL string
	Getenv  func(string) string
}

// Provider returns the part of the name before the first slash.
func (c Config) Provider() string {
	provider, _, _ := strings.Cut(c.Name, "/")
	return provider
}

// ID returns the provider's own name for the model.
func (c Config) ID() string {
	_, id, _ := strings.Cut(c.Name, "/")
	return id
}

// Opener checks a Config and returns its provider. It makes no paid call.
type Opener func(ctx context.Context, cfg Config) (Provider, error)

// Providers maps the first part of a model's name to its Opener. Only main fills it, so
// that no other package has to compile the SDKs.
type Providers map[string]Opener

// Open returns the provider of the named model.
func (p Providers) Open(ctx context.Context, cfg Config) (Provider, error) {
	open, ok := p[cfg.Provider()]
	if !ok || cfg.ID() == "" {
		return nil, problem.New(problem.Usage, "%q is not a model's name", cfg.Name).
			Try("write it as PROVIDER/ID, such as %s/%s; the providers are %s",
				catalog.Anthropic.Name, catalog.Anthropic.DefaultModel, strings.Join(slices.Sorted(maps.Keys(p)), ", "))
	}
	if cfg.BaseURL != "" {
		if advice := catalog.Of(cfg.Name).InsteadOfBaseURL; advice != "" {
			return nil, problem.New(problem.Usage, "--base-url does not apply to %s", cfg.Name).Try("%s", advice)
		}
		if err := CheckURL("--base-url", cfg.BaseURL); err != nil {
			return nil, err
		}
	}
	return open(ctx, cfg)
}

// CheckURL refuses a base URL that cannot work, or that may hold a credential: a run's
// URL is stored and shown. For the same reason the error does not repeat it.
func CheckURL(setting, raw string) error {
	u, err := url.Parse(raw)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return problem.New(problem.Usage, "%s is not an http or https URL", setting).
			Try("write it like http://localhost:8000/v1")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return problem.New(problem.Usage, "%s has a user name, a password or a query in it", setting).
			Try("give the plain URL, and put the server's key in JUDGEFIT_API_KEY")
	}
	return nil
}

// Default names the model to use when none was given. lookPath is exec.LookPath.
// With none to be had, it returns a usage problem that says how to configure one.
func Default(getenv func(string) string, lookPath func(string) (string, error)) (string, error) {
	for _, p := range catalog.All {
		ready := p.KeyVariable != "" && strings.TrimSpace(getenv(p.KeyVariable)) != ""
		if p.Program != "" {
			_, err := lookPath(p.Program)
			ready = err == nil
		}
		if ready && p.DefaultModel != "" {
			return p.Name + "/" + p.DefaultModel, nil
		}
	}
	return "", problem.New(problem.Usage, "no model is configured").
		Try("set ANTHROPIC_API_KEY or OPENAI_API_KEY, or install the claude command; for a local model, " +
			"pass --model ollama/ID, or --model openai/ID with --base-url URL; --model builtin counts words and needs none")
}
