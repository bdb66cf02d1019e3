// Package datadog is the provider of datadog/PROVIDER/ID: a model called through the
// organisation's own integration, so that a judge is fitted on the account and model
// that will run it, with no other key. Start at Opener.
package datadog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	dd "github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/wire"
	"github.com/judgefit/judgefit/internal/problem"
)

// leastThinking is room for a model that reasons before it replies. Datadog does not say which do.
const leastThinking = 2048

type provider struct {
	client      *dd.Client
	integration string
	id          string
	accounts    []dd.Account

	mu      sync.Mutex
	current setup
}

// setup is what has been learnt from refusals. Each field changes one way only, so
// adapting comes to an end.
type setup struct {
	account          int
	noTemperature    bool
	completionTokens bool
	wrapSchema       bool
	lessRoom         bool
}

// Opener returns the model.Opener of datadog/PROVIDER/ID. It calls connect for the
// run's own client, so that one backend serves the whole run.
func Opener(connect func() (*dd.Client, error)) model.Opener {
	return func(ctx context.Context, cfg model.Config) (model.Provider, error) { return open(ctx, cfg, connect) }
}

// open finds the accounts that may use the model.
func open(ctx context.Context, cfg model.Config, connect func() (*dd.Client, error)) (model.Provider, error) {
	name, id, _ := strings.Cut(cfg.ID(), "/")
	if id == "" {
		return nil, problem.New(problem.Usage, "%q does not name a provider and a model", cfg.Name).
			Try("write it as datadog/PROVIDER/ID; the providers are %s", strings.Join(dd.Providers(), ", "))
	}
	integration, err := dd.ProviderName(name)
	if err != nil {
		return nil, err
	}
	client, err := connect()
	if err != nil {
		return nil, err
	}
	if client.Backend() == dd.MCP {
		return nil, problem.New(problem.Usage, "the mcp backend has no way to call %s", cfg.Name).
			Try("use --backend api or pup, or a model of its own provider, as in --model anthropic/ID")
	}
	p := &provider{client: client, integration: integration, id: id}
	if err := p.findAccounts(ctx); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *provider) findAccounts(ctx context.Context) error {
	accounts, err := p.client.Accounts(ctx, p.integration)
	if err != nil {
		return fmt.Errorf("listing the %s accounts in Datadog: %w", p.integration, err)
	}
	if len(accounts) == 0 {
		return problem.New(problem.Usage, "the Datadog organisation has no %s account", p.integration).
			Try("connect one in the LLM Observability settings, or choose another provider")
	}
	var usable []string
	var failed error
	for _, account := range accounts {
		models, err := p.client.Models(ctx, p.integration, account.ID)
		if err != nil {
			failed = fmt.Errorf("listing the models of account %q: %w", account.Name, err)
		}
		for _, m := range models {
			if m.HasAccess && m.JSONSchema {
				usable = append(usable, m.ID)
			}
		}
		if slices.Contains(models, dd.Model{ID: p.id, HasAccess: true, JSONSchema: true}) {
			p.accounts = append(p.accounts, account)
		}
	}
	if len(p.accounts) > 0 {
		return nil
	}
	if failed != nil {
		return failed
	}
	slices.Sort(usable)
	return problem.New(problem.Usage, "no %s account in Datadog can use %q with structured output", p.integration, p.id).
		Try("the models that they can use: %q", slices.Compact(usable))
}

func (*provider) Traits() model.Traits {
	return model.Traits{Hosted: true, Thinking: dd.EvaluatorTokens, FixedRoom: true}
}

func (p *provider) Complete(ctx context.Context, req model.Request) (model.Reply, error) {
	for {
		p.mu.Lock()
		used := p.current
		p.mu.Unlock()
		call := p.inference(req, used)
		completion, err := p.client.Infer(ctx, p.integration, p.accounts[used.account], call)
		if err == nil {
			return reply(completion, call), nil
		}
		refused, ok := errors.AsType[*dd.StatusError](err)
		switch {
		case ctx.Err() != nil:
			return model.Reply{}, ctx.Err()
		case errors.Is(err, dd.ErrRejected), errors.Is(err, dd.ErrPermission), errors.Is(err, dd.ErrWrongSite):
			return model.Reply{}, &model.Failure{Kind: model.Fatal, Err: err}
		case !ok:
			return model.Reply{}, &model.Failure{Kind: model.Retry, Err: err}
		}
		said := providerError(refused)
		if stop := said.Stop(); stop != "" {
			return model.Reply{Stop: stop}, nil
		}
		if !p.adapt(used, said) {
			return model.Reply{}, failure(err, said, p.accounts[used.account])
		}
	}
}

func (p *provider) inference(req model.Request, s setup) dd.Inference {
	call := dd.Inference{Model: p.id, Schema: string(req.Schema), MaxTokens: req.MaxTokens + leastThinking}
	if !s.lessRoom {
		call.MaxTokens = max(call.MaxTokens, dd.EvaluatorTokens)
	}
	if req.System != "" {
		call.Messages = append(call.Messages, dd.Message{Role: "system", Content: req.System})
	}
	call.Messages = append(call.Messages, dd.Message{Role: "user", Content: req.User})
	if !s.noTemperature {
		call.Temperature = new(0.0)
	}
	if s.completionTokens {
		call.MaxTokens, call.MaxCompletionTokens = 0, call.MaxTokens
	}
	if s.wrapSchema && call.Schema != "" {
		name, _ := json.Marshal(req.SchemaName) // a string always encodes
		call.Schema = fmt.Sprintf(`{"name":%s,"strict":%t,"schema":%s}`, name, wire.Strict(req.Schema), req.Schema)
	}
	return call
}

// adapt changes the setup that was refused, and reports whether there is a new one to try.
func (p *provider) adapt(used setup, said *wire.ServiceError) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case accountBroken(said):
		p.current.account = max(p.current.account, min(used.account+1, len(p.accounts)-1))
	case !said.Invalid():
		return false
	case said.Mentions("temperature"):
		p.current.noTemperature = true
	case !used.completionTokens && said.Mentions("max_completion_tokens"):
		p.current.completionTokens = true
	case said.Mentions("max_tokens", "max_completion_tokens", "maximum tokens", "maxoutputtokens"):
		p.current.lessRoom = true
	case said.Mentions("json_schema.", "output schema"):
		p.current.wrapSchema = true
	}
	return p.current != used
}

// providerError gives a provider's error, which Datadog passes on as words under a 200,
// the status that it had.
func providerError(e *dd.StatusError) *wire.ServiceError {
	said := &wire.ServiceError{Status: e.Status, Message: e.Message, Wait: cmp.Or(e.RetryAfter, wire.DelayIn(e.Message))}
	if e.Status == http.StatusOK {
		said.Status = said.LikelyStatus()
	}
	return said
}

func accountBroken(said *wire.ServiceError) bool {
	return said.Status == http.StatusUnauthorized || said.Status == http.StatusNotFound
}

func failure(err error, said *wire.ServiceError, account dd.Account) *model.Failure {
	// Datadog may pass on the provider's words about its own key.
	text := wire.Scrub(err.Error(), "")
	switch {
	case accountBroken(said):
		return model.Failf(model.Fatal, "the account %q cannot be used: %s", account.Name, text).
			Try("repair the account in Datadog's LLM Observability settings, or choose another model")
	case said.Status == http.StatusTooManyRequests || said.Status == http.StatusServiceUnavailable:
		f := model.Failf(model.Overloaded, "%s", text)
		f.Wait = said.Wait
		return f
	case said.Status >= http.StatusInternalServerError || said.Status == http.StatusRequestTimeout:
		return model.Failf(model.Retry, "%s", text)
	}
	return model.Failf(model.Rejected, "%s", text).Try("check that the model takes structured output, or choose another")
}

func reply(c dd.Completion, sent dd.Inference) model.Reply {
	r := wire.Reply(c.FinishReason, c.Content, model.Usage{Input: c.InputTokens, Output: c.OutputTokens})
	r.Temperature = sent.Temperature
	if limit := max(sent.MaxTokens, sent.MaxCompletionTokens); limit < dd.EvaluatorTokens {
		r.MaxTokens = limit
	}
	return r
}
