// Package openai is the provider of openai/ID, gemini/ID and ollama/ID: the Chat Completions API,
// at OpenAI or at any server that speaks it, and OpenAI's batches.
package openai

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"regexp"
	"strings"
	"time"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/catalog"
	"github.com/judgefit/judgefit/internal/model/wire"
	"github.com/judgefit/judgefit/internal/problem"
)

const (
	ollamaPort = "11434"

	// Reasoning counts against the output limit.
	hostedThinking = 8192
	otherThinking  = 4096
	cachePrefix    = 1024

	// Ollama serves one request at a time unless told otherwise; a second keeps it busy.
	ollamaSlots  = 2
	probeTimeout = 2 * time.Second
)

type provider struct {
	id     string
	traits model.Traits
	http   *wire.Client
	// api is put together by hand: the SDK's constructor would read the
	// environment, and send OPENAI_API_KEY to whatever server it is given.
	api     sdk.Client
	adapter *wire.Adapter

	ollama       bool
	stopThinking bool
}

// takesCacheMarks matches gpt-5.6 and later. Earlier models find a shared prefix by themselves.
var takesCacheMarks = regexp.MustCompile(`^gpt-(5\.[6-9]|[6-9])`)

// Open is the model.Opener of openai/ID.
func Open(ctx context.Context, cfg model.Config) (model.Provider, error) {
	setting, raw, keyName := "--base-url", cfg.BaseURL, catalog.OwnKeyVariable
	if raw == "" {
		setting, keyName = "OPENAI_BASE_URL", catalog.OpenAI.KeyVariable
		raw = cmp.Or(cfg.Env(setting), catalog.OpenAI.URL)
	}
	base, err := model.ParseURL(setting, raw)
	if err != nil {
		return nil, err
	}
	key := cfg.Env(keyName)
	if raw == catalog.OpenAI.URL && key == "" {
		return nil, problem.New(problem.Usage, "%s needs a key", cfg.Name).
			Try("set %s, or give another server's address with --base-url", keyName)
	}
	client := wire.NewClient(keyName, key)
	for variable, header := range map[string]string{"OPENAI_ORG_ID": "OpenAI-Organization", "OPENAI_PROJECT_ID": "OpenAI-Project"} {
		if cfg.BaseURL == "" && cfg.Env(variable) != "" {
			client.Header.Set(header, cfg.Env(variable))
		}
	}
	if key != "" && strings.Contains(base.Path, "/openai/deployments/") {
		client.Header.Set("Api-Key", key) // Azure's dated API takes a key in no other header
	}
	host := base.Hostname()
	if host == "api.openai.com" || strings.HasSuffix(host, ".api.openai.com") || strings.HasSuffix(host, ".openai.azure.com") {
		known := wire.Options{NoTemperature: true, CompletionTokens: true, MarkCache: takesCacheMarks.MatchString(cfg.ID())}
		return batching{Hosted(cfg.ID(), base, client, known).(*provider)}, nil
	}
	p := newProvider(cfg.ID(), base, client)
	if base.Port() == ollamaPort {
		p.ollama, p.traits.Slots = true, ollamaSlots
	} else {
		p.probeLlama(ctx, base)
	}
	return batching{p}, nil
}

// OpenOllama is the model.Opener of ollama/ID.
func OpenOllama(_ context.Context, cfg model.Config) (model.Provider, error) {
	base, err := model.ParseURL("OLLAMA_HOST", cmp.Or(cfg.BaseURL, ollamaURL(cfg.Getenv("OLLAMA_HOST"))))
	if err != nil {
		return nil, err
	}
	p := newProvider(cfg.ID(), root(base).JoinPath("v1"), wire.NewClient(catalog.OwnKeyVariable, cfg.Env(catalog.OwnKeyVariable)))
	p.ollama, p.traits.Slots = true, ollamaSlots
	return p, nil
}

// Hosted returns the provider of a cloud's Chat Completions endpoint, given what it is known to take.
func Hosted(id string, base *url.URL, client *wire.Client, known wire.Options) model.Provider {
	p := newProvider(id, base, client)
	known.Thinking = hostedThinking
	p.adapter = wire.NewAdapter(known)
	p.traits.Hosted, p.traits.Thinking, p.traits.CachePrefix = true, hostedThinking, cachePrefix
	return p
}

// root returns a server's address without its /v1.
func root(base *url.URL) *url.URL {
	root := *base
	root.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/v1")
	return &root
}

// ollamaURL reads OLLAMA_HOST, in which the scheme, the host and the port are each optional.
func ollamaURL(setting string) string {
	if strings.Contains(setting, "://") {
		return setting
	}
	host, port, err := net.SplitHostPort(setting)
	if err != nil {
		host, port = strings.Trim(setting, "[]"), ollamaPort
	}
	if host == "" || host == "0.0.0.0" {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

func newProvider(id string, base *url.URL, client *wire.Client) *provider {
	client.Query = base.RawQuery // the SDK drops it
	opts := []option.RequestOption{option.WithHTTPClient(client), option.WithBaseURL(base.String()), option.WithMaxRetries(0)}
	return &provider{
		id: id, http: client, adapter: wire.NewAdapter(wire.Options{Thinking: otherThinking}),
		api:    sdk.Client{Options: opts, Files: sdk.NewFileService(opts...), Batches: sdk.NewBatchService(opts...)},
		traits: model.Traits{URL: base.String(), Thinking: otherThinking},
	}
}

var thinkingTemplate = regexp.MustCompile(`(?i)think|reasoning`)

// probeLlama asks the server whether it is llama-server, and if so suits the provider to it.
// Any other server fails the request, and has its limit found by trial.
func (p *provider) probeLlama(ctx context.Context, base *url.URL) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var props struct {
		Slots    int    `json:"total_slots"`
		Template string `json:"chat_template"`
	}
	if err := p.api.Get(ctx, "props", nil, &props, option.WithBaseURL(root(base).String())); err != nil || props.Slots < 1 {
		return
	}
	p.traits.Slots = props.Slots
	// On a small machine thinking takes minutes a row, and so does a model that rambles into room kept for it.
	p.stopThinking = thinkingTemplate.MatchString(props.Template)
	if !p.stopThinking {
		p.traits.Thinking, p.adapter = 0, wire.NewAdapter(wire.Options{})
	}
}

func (p *provider) Traits() model.Traits { return p.traits }
