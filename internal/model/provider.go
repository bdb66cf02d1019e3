package model

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"regexp"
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
	// FixedRoom is set where a reply may have no more room than the deployed judge will get.
	FixedRoom bool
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

// Env returns a variable of the environment, without the space that pasting leaves around it.
func (c Config) Env(name string) string { return strings.TrimSpace(c.Getenv(name)) }

// URL returns the base URL in the named variable, or else the usual one.
func (c Config) URL(variable, usual string) (*url.URL, error) {
	return ParseURL(variable, cmp.Or(c.Env(variable), usual))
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
		if _, err := ParseURL("--base-url", cfg.BaseURL); err != nil {
			return nil, err
		}
	}
	return open(ctx, cfg)
}

// secretQuery matches a parameter that is named like a credential, or is as long as one.
var secretQuery = regexp.MustCompile(`(?i)(key|token|secret|sig|code|pass|pwd|auth|credential)[^&=]*=|[^&=]{20}`)

// ParseURL refuses a base URL that cannot work, or that may hold a credential: a run's
// URL is stored and shown. For the same reason the error does not repeat it.
func ParseURL(setting, raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, problem.New(problem.Usage, "%s is not an http or https URL", setting).
			Try("write it like http://localhost:8000/v1")
	case u.User != nil || u.Fragment != "" || secretQuery.MatchString(u.RawQuery):
		return nil, problem.New(problem.Usage, "%s has a user name, a password or what may be a key in it", setting).
			Try("leave that out of the URL, and put the server's key in JUDGEFIT_API_KEY")
	}
	return u, nil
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
