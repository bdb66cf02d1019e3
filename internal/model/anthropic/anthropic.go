// Package anthropic is the provider of anthropic/ID: the Messages API and its batches.
package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/tidwall/gjson"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/catalog"
	"github.com/judgefit/judgefit/internal/model/wire"
	"github.com/judgefit/judgefit/internal/problem"
)

// cachePrefix is the smallest prefix that the current models cache.
const cachePrefix = 512

type provider struct {
	id       string
	traits   model.Traits
	http     *wire.Client
	messages sdk.MessageService
	adapter  *wire.Adapter
}

// Open is the model.Opener of anthropic/ID.
func Open(_ context.Context, cfg model.Config) (model.Provider, error) {
	base, err := cfg.URL("ANTHROPIC_BASE_URL", catalog.Anthropic.URL)
	if err != nil {
		return nil, err
	}
	keyName := catalog.Anthropic.KeyVariable
	key := cmp.Or(cfg.Env(keyName), cfg.Env("ANTHROPIC_AUTH_TOKEN"))
	if key == "" {
		return nil, problem.New(problem.Usage, "%s needs a key", cfg.Name).Try("set %s, or choose another model with --model", keyName)
	}
	client := wire.NewClient(keyName, key)
	// A key that can act on several workspaces has to name one.
	if workspace := cfg.Env("ANTHROPIC_WORKSPACE_ID"); workspace != "" {
		client.Header.Set("Anthropic-Workspace-Id", workspace)
	}
	p := newProvider(cfg.ID(), base, client)
	p.traits.Hosted = strings.TrimRight(base.String(), "/") == catalog.Anthropic.URL
	return batching{p}, nil
}

// OnVertex returns the provider of a Claude model on Vertex AI. base ends in publishers/anthropic/models.
func OnVertex(id string, base *url.URL, client *wire.Client) model.Provider {
	return newProvider(id, base, client,
		option.WithJSONDel("model"), option.WithJSONSet("anthropic_version", wire.AnthropicVersion),
		option.WithMiddleware(func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
			req.URL = base.JoinPath(id + ":rawPredict")
			req.URL.Path, req.URL.RawQuery = "/"+strings.TrimPrefix(req.URL.Path, "/"), ""
			req.Header.Del("Anthropic-Version")
			return next(req)
		}))
}

func newProvider(id string, base *url.URL, client *wire.Client, more ...option.RequestOption) *provider {
	client.Query = base.RawQuery // the SDK drops it
	// Unlike the SDK's client, a service on its own searches neither the environment nor the disk for credentials.
	messages := sdk.NewMessageService(append(more,
		option.WithHTTPClient(client),
		option.WithBaseURL(base.String()),
		option.WithMaxRetries(0),
		option.WithoutOpenTelemetry(),
		// The caller sets the real limit. Without one here, the SDK refuses a large MaxTokens.
		option.WithRequestTimeout(time.Hour),
	)...)
	traits := model.Traits{URL: base.String(), Hosted: true, CachePrefix: cachePrefix, Thinking: wire.AnthropicThinking}
	adapter := wire.NewAdapter(wire.Options{NoTemperature: true, Thinking: traits.Thinking})
	return &provider{id: id, traits: traits, http: client, messages: messages, adapter: adapter}
}

func (p *provider) Traits() model.Traits { return p.traits }

func (p *provider) Complete(ctx context.Context, req model.Request) (model.Reply, error) {
	return p.http.Outcome(p.adapter.Send(req, func(o wire.Options) (model.Reply, error) {
		var res *http.Response
		message, err := p.messages.New(ctx, p.params(req, o), option.WithResponseInto(&res)) //nolint:bodyclose // the SDK closes it
		if err != nil {
			return model.Reply{}, err
		}
		reply, err := read(message)
		reply.Pause = wire.Pause(res.Header, reply.Usage)
		return reply, err
	}))
}

// params sets no temperature, which this version of the API rejects, and leaves thinking
// and effort at the model's defaults, which are what a deployed evaluator gets.
func (p *provider) params(req model.Request, o wire.Options) sdk.MessageNewParams {
	params := sdk.MessageNewParams{
		Model:     p.id,
		MaxTokens: int64(req.MaxTokens + o.Thinking),
		Messages:  []sdk.MessageParam{sdk.NewUserMessage(sdk.NewTextBlock(req.User))},
	}
	if system := o.System(req); system != "" {
		params.System = []sdk.TextBlockParam{{Text: system, CacheControl: sdk.NewCacheControlEphemeralParam()}}
	}
	if req.Schema != nil && o.Format == wire.JSONSchema {
		// The SDK wants a map, which it sorts. Raw values keep the order of the properties.
		params.OutputConfig.Format.Schema = map[string]any{}
		for name, value := range gjson.ParseBytes(req.Schema).Map() {
			params.OutputConfig.Format.Schema[name] = json.RawMessage(value.Raw)
		}
	}
	return params
}

func read(message *sdk.Message) (model.Reply, error) {
	if message == nil || message.StopReason == "" {
		return model.Reply{}, model.Failf(model.Retry, "the server's response is not a finished message")
	}
	u := message.Usage
	reply := model.Reply{Usage: model.Usage{
		Input: int(u.InputTokens), Output: int(u.OutputTokens),
		CacheRead: int(u.CacheReadInputTokens), CacheWrite: int(u.CacheCreationInputTokens),
	}}
	switch message.StopReason {
	case sdk.StopReasonEndTurn, sdk.StopReasonStopSequence:
		reply.Stop = model.Done
		for _, block := range message.Content {
			if block.Type == "text" {
				reply.Text += block.Text
			}
		}
	case sdk.StopReasonRefusal:
		reply.Stop = model.Refused
		if message.StopDetails.Category == sdk.RefusalStopDetailsCategoryReasoningExtraction {
			reply.Stop = model.FieldRefused
		}
	case sdk.StopReasonModelContextWindowExceeded:
		reply.Stop = model.TooLong
	default:
		reply.Stop = model.CutOff
	}
	return reply, nil
}
