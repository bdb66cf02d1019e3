package openai

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"strings"
	"unicode/utf8"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/shared"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/wire"
)

// Complete sends the request again when the server turns down a parameter that we can do
// without. Such refusals are not billed, and each is remembered.
func (p *provider) Complete(ctx context.Context, req model.Request) (model.Reply, error) {
	thinking := p.traits.Thinking
	for {
		params := p.params(req, thinking)
		var res *http.Response
		completion, err := p.chat.New(ctx, params, option.WithResponseInto(&res)) //nolint:bodyclose // the SDK closes it
		if err == nil {
			return p.finish(req, params, completion, res.Header)
		}
		e, ok := errors.AsType[*wire.ServiceError](err)
		switch {
		case !ok || !e.Invalid():
			return p.http.Outcome(err)
		case e.Stop() == "" && params.Temperature.Valid() && e.Mentions("temperature"):
			p.noTemperature.Store(true)
		case e.Stop() == "" && params.MaxTokens.Valid() && e.Mentions("max_completion_tokens"):
			p.newTokenLimit.Store(true)
		case e.Stop() == "" && params.PromptCacheOptions.Mode != "" && e.Mentions("prompt_cache"):
			p.markCache.Store(false)
		case thinking > 0 && e.Stop() != model.CutOff && e.Mentions("max_tokens", "max_completion_tokens", "in the completion", "output tokens"):
			thinking = 0 // the room for thinking is more than this model, or its context, has to give
		default:
			return p.http.Outcome(err)
		}
	}
}

func (p *provider) params(req model.Request, thinking int) sdk.ChatCompletionNewParams {
	params := sdk.ChatCompletionNewParams{Model: p.id}
	switch {
	case req.System == "":
	case p.markCache.Load():
		// Left alone, the service caches up to the end of the row, and charges extra to write each one.
		params.PromptCacheOptions.Mode = "explicit"
		params.Messages = append(params.Messages, sdk.SystemMessage([]sdk.ChatCompletionContentPartTextParam{
			{Text: req.System, PromptCacheBreakpoint: sdk.NewChatCompletionContentPartTextPromptCacheBreakpointParam()},
		}))
	default:
		params.Messages = append(params.Messages, sdk.SystemMessage(req.System))
	}
	params.Messages = append(params.Messages, sdk.UserMessage(req.User))
	if req.Schema != nil {
		params.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: cmp.Or(req.SchemaName, "reply"), Strict: sdk.Bool(wire.Strict(req.Schema)), Schema: req.Schema},
		}
	}
	limit := sdk.Int(int64(req.MaxTokens + thinking))
	if p.newTokenLimit.Load() {
		params.MaxCompletionTokens = limit
	} else {
		params.MaxTokens = limit
	}
	if !p.noTemperature.Load() {
		params.Temperature = sdk.Float(0)
	}
	if p.stopThinking {
		// Newer builds of llama-server read the first, and older ones the second.
		params.ReasoningEffort = shared.ReasoningEffortNone
		params.SetExtraFields(map[string]any{"chat_template_kwargs": map[string]bool{"enable_thinking": false}})
	}
	return params
}

func (p *provider) finish(req model.Request, sent sdk.ChatCompletionNewParams, completion *sdk.ChatCompletion, h http.Header) (model.Reply, error) {
	reply, err := read(completion)
	if err != nil {
		return reply, err
	}
	if sent.Temperature.Valid() {
		reply.Temperature = new(sent.Temperature.Value)
	}
	if p.ollama && wasCut(req, int(completion.Usage.PromptTokens)) {
		reply.Stop, reply.Text = model.TooLong, ""
	}
	reply.Pause = wire.Pause(h, reply.Usage)
	return reply, nil
}

func read(completion *sdk.ChatCompletion) (model.Reply, error) {
	// Gateways report an upstream failure under HTTP 200 in both of these ways.
	if completion == nil || len(completion.Choices) == 0 || completion.Choices[0].FinishReason == "error" {
		return model.Reply{}, model.Failf(model.Retry, "the server's response holds no completion")
	}
	u, choice := completion.Usage, completion.Choices[0]
	cached := u.PromptTokensDetails
	reply := model.Reply{Usage: model.Usage{
		Input:  int(max(u.PromptTokens-cached.CachedTokens-cached.CacheWriteTokens, 0)),
		Output: int(u.CompletionTokens), CacheRead: int(cached.CachedTokens), CacheWrite: int(cached.CacheWriteTokens),
	}}
	switch {
	case choice.Message.Refusal != "" || choice.FinishReason == "content_filter":
		reply.Stop = model.Refused
	case choice.FinishReason == "length":
		reply.Stop = model.CutOff
	default:
		reply.Stop, reply.Text = model.Done, choice.Message.Content
	}
	return reply, nil
}

// wasCut reports whether Ollama silently dropped the front of a prompt, instructions and
// all. It leaves half of the context window, which is usually a power of two, so the signs
// are a count far below what the text must have, or a count of about that size and too low.
func wasCut(req model.Request, counted int) bool {
	const fitsAnyWindow = 1024
	text := strings.Join(strings.Fields(req.System+" "+req.User), " ") // a run of spaces is one token
	likely := model.Tokens(text)
	if counted == 0 || likely < fitsAnyWindow {
		return false
	}
	least := 0.6 * float64(utf8.RuneCountInString(text)) / 4
	offPowerOfTwo := math.Abs(float64(counted) - math.Exp2(math.Round(math.Log2(float64(counted)))))
	return float64(counted) < least || counted >= fitsAnyWindow && offPowerOfTwo <= 4 && counted < likely*3/4
}
