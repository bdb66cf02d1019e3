// Package openai is the provider of openai/ID and ollama/ID: the Chat Completions API,
// at OpenAI or at any server that speaks it, and OpenAI's batches.
package openai

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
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
	// api has its options and no services: the SDK's constructor would read the
	// environment, and send OPENAI_API_KEY to whatever server it is given.
	api  sdk.Client
	chat sdk.ChatCompletionService

	ollama       bool
	stopThinking bool
	// These are set by what the server is, or else learned from its first refusal.
	noTemperature, newTokenLimit, markCache atomic.Bool
}

// takesCacheMarks matches gpt-5.6 and later. Earlier models find a shared prefix by themselves.
var takesCacheMarks = regexp.MustCompile(`^gpt-(5\.[6-9]|[6-9])`)

// Open is the model.Opener of openai/ID.
func Open(ctx context.Context, cfg model.Config) (model.Provider, error) {
	base, keyName := cfg.BaseURL, catalog.OwnKeyVariable
	if base == "" {
		base, keyName = cmp.Or(cfg.Getenv("OPENAI_BASE_URL"), catalog.OpenAI.URL), catalog.OpenAI.KeyVariable
	}
	p, server, err := newProvider(cfg, "OPENAI_BASE_URL", base, keyName)
	if err != nil {
		return nil, err
	}
	if base == catalog.OpenAI.URL && strings.TrimSpace(cfg.Getenv(keyName)) == "" {
		return nil, problem.New(problem.Usage, "%s needs a key", cfg.Name).
			Try("set %s, or give another server's address with --base-url", keyName)
	}
	switch host := server.Hostname(); {
	case host == "api.openai.com" || strings.HasSuffix(host, ".api.openai.com") || strings.HasSuffix(host, ".openai.azure.com"):
		p.traits.Hosted, p.traits.Thinking, p.traits.CachePrefix = true, hostedThinking, cachePrefix
		p.noTemperature.Store(true)
		p.newTokenLimit.Store(true)
		p.markCache.Store(takesCacheMarks.MatchString(p.id))
	case server.Port() == ollamaPort:
		p.ollama, p.traits.Slots = true, ollamaSlots
	default:
		p.probeLlama(ctx)
	}
	return batching{p}, nil
}

// OpenOllama is the model.Opener of ollama/ID.
func OpenOllama(_ context.Context, cfg model.Config) (model.Provider, error) {
	base := strings.TrimRight(cmp.Or(cfg.BaseURL, ollamaURL(cfg.Getenv("OLLAMA_HOST"))), "/")
	p, _, err := newProvider(cfg, "OLLAMA_HOST", strings.TrimSuffix(base, "/v1")+"/v1", catalog.OwnKeyVariable)
	if err != nil {
		return nil, err
	}
	p.ollama, p.traits.Slots = true, ollamaSlots
	return p, nil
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

func newProvider(cfg model.Config, setting, base, keyName string) (*provider, *url.URL, error) {
	if err := model.CheckURL(setting, base); err != nil {
		return nil, nil, err
	}
	key := strings.TrimSpace(cfg.Getenv(keyName))
	client := wire.NewClient(keyName, key)
	opts := []option.RequestOption{option.WithHTTPClient(client), option.WithBaseURL(base), option.WithMaxRetries(0)}
	if key != "" {
		opts = append(opts, option.WithAPIKey(key))
	}
	if keyName != catalog.OwnKeyVariable {
		if org := cfg.Getenv("OPENAI_ORG_ID"); org != "" {
			opts = append(opts, option.WithOrganization(org))
		}
		if project := cfg.Getenv("OPENAI_PROJECT_ID"); project != "" {
			opts = append(opts, option.WithProject(project))
		}
	}
	server, err := url.Parse(base)
	return &provider{
		id: cfg.ID(), http: client, api: sdk.Client{Options: opts}, chat: sdk.NewChatCompletionService(opts...),
		traits: model.Traits{URL: base, Thinking: otherThinking},
	}, server, err
}

var thinkingTemplate = regexp.MustCompile(`(?i)think|reasoning`)

// probeLlama asks the server whether it is llama-server, and if so suits the provider to it.
// Any other server fails the request, and has its limit found by trial.
func (p *provider) probeLlama(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var props struct {
		Slots    int    `json:"total_slots"`
		Template string `json:"chat_template"`
	}
	root := strings.TrimSuffix(strings.TrimRight(p.traits.URL, "/"), "/v1")
	if err := p.api.Get(ctx, "props", nil, &props, option.WithBaseURL(root)); err != nil || props.Slots < 1 {
		return
	}
	p.traits.Slots = props.Slots
	// On a small machine thinking takes minutes a row, and so does a model that rambles into room kept for it.
	p.stopThinking = thinkingTemplate.MatchString(props.Template)
	if !p.stopThinking {
		p.traits.Thinking = 0
	}
}

func (p *provider) Traits() model.Traits { return p.traits }
