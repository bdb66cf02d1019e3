package openai

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"strings"
	"unicode/utf8"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/shared"
	"github.com/tidwall/gjson"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/wire"
)

func (p *provider) Complete(ctx context.Context, req model.Request) (model.Reply, error) {
	return p.http.Outcome(p.adapter.Send(req, func(o wire.Options) (model.Reply, error) {
		// The reply is read as it came, since servers stray from the SDK's types.
		var body []byte
		var res *http.Response
		if err := p.api.Post(ctx, "chat/completions", p.params(req, o), &body, option.WithResponseInto(&res)); err != nil {
			return model.Reply{}, err
		}
		reply, err := read(body)
		if p.ollama && wasCut(req, reply.Usage.Prompt()) {
			reply.Stop, reply.Text = model.TooLong, ""
		}
		reply.Pause = wire.Pause(res.Header, reply.Usage)
		return reply, err
	}))
}

func (p *provider) params(req model.Request, o wire.Options) sdk.ChatCompletionNewParams {
	params := sdk.ChatCompletionNewParams{Model: p.id}
	system := o.System(req)
	switch {
	case system == "":
	case o.MarkCache:
		// Left alone, the service caches up to the end of the row, and charges extra to write each one.
		params.PromptCacheOptions.Mode = "explicit"
		params.Messages = append(params.Messages, sdk.SystemMessage([]sdk.ChatCompletionContentPartTextParam{
			{Text: system, PromptCacheBreakpoint: sdk.NewChatCompletionContentPartTextPromptCacheBreakpointParam()},
		}))
	default:
		params.Messages = append(params.Messages, sdk.SystemMessage(system))
	}
	params.Messages = append(params.Messages, sdk.UserMessage(req.User))
	switch {
	case req.Schema == nil:
	case o.Format == wire.JSONSchema:
		params.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: cmp.Or(req.SchemaName, "reply"), Strict: sdk.Bool(wire.Strict(req.Schema)), Schema: req.Schema},
		}
	case o.Format == wire.JSONObject:
		params.ResponseFormat.OfJSONObject = &shared.ResponseFormatJSONObjectParam{}
	}
	limit := sdk.Int(int64(req.MaxTokens + o.Thinking))
	if o.CompletionTokens {
		params.MaxCompletionTokens = limit
	} else {
		params.MaxTokens = limit
	}
	if !o.NoTemperature {
		params.Temperature = sdk.Float(0)
	}
	if p.stopThinking {
		// Newer builds of llama-server read the first, and older ones the second.
		params.ReasoningEffort = shared.ReasoningEffortNone
		params.SetExtraFields(map[string]any{"chat_template_kwargs": map[string]bool{"enable_thinking": false}})
	}
	return params
}

func read(body []byte) (model.Reply, error) {
	choice := gjson.GetBytes(body, "choices.0")
	finish, message := choice.Get("finish_reason").Str, choice.Get("message")
	if !gjson.ValidBytes(body) || !choice.IsObject() || finish == "error" {
		return model.Reply{}, model.Failf(model.Retry, "the server's response holds no completion")
	}
	if message.Get("refusal").Str != "" {
		finish = "refusal"
	}
	reply := wire.Reply(finish, answer(message), usage(gjson.GetBytes(body, "usage")))
	if reply.Stop == model.Done {
		reply.Usage.Output = cmp.Or(reply.Usage.Output, model.Tokens(message.Raw)) // with any thinking that it shows
	}
	return reply, nil
}

func usage(u gjson.Result) model.Usage {
	count := func(path string) int { return int(max(u.Get(path).Int(), 0)) }
	prompt, read, written := count("prompt_tokens"), count("prompt_tokens_details.cached_tokens"), count("prompt_tokens_details.cache_write_tokens")
	return model.Usage{
		Input: max(prompt-read-written, 0), CacheRead: read, CacheWrite: written,
		Output: max(count("completion_tokens"), count("total_tokens")-prompt), // Gemini's thinking is billed, and only in the total
	}
}

// answer returns a message's text. When there is none, some servers have filed the reply as
// thinking or as a tool's call. That counts only if it is one JSON object, and so not a draft among thoughts.
func answer(message gjson.Result) string {
	content := message.Get("content")
	text := content.Str
	for _, part := range content.Get(`#(type=="text")#.text`).Array() {
		text += part.Str
	}
	if strings.TrimSpace(text) != "" {
		return text
	}
	for _, field := range []string{"reasoning_content", "reasoning", "tool_calls.0.function.arguments"} {
		other := message.Get(field).Str
		if gjson.Valid(other) && gjson.Parse(other).IsObject() {
			return other
		}
	}
	return text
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
