package modeltest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/judgefit/judgefit/internal/model"
)

// Env returns the variables, as NAME=VALUE, that point a provider at the fake with that key.
// They also keep every cloud's library away from its metadata service and this machine's own logins.
func Env(provider, url, key string) []string {
	return map[string][]string{
		"openai":    {"OPENAI_API_KEY=" + key, "OPENAI_BASE_URL=" + url + "/v1"},
		"anthropic": {"ANTHROPIC_API_KEY=" + key, "ANTHROPIC_BASE_URL=" + url},
		"gemini":    {"GEMINI_API_KEY=" + key, "GOOGLE_GEMINI_BASE_URL=" + url},
		"azure":     {"AZURE_OPENAI_API_KEY=" + key, "AZURE_OPENAI_ENDPOINT=" + url, "AZURE_TOKEN_CREDENTIALS=AzureCLICredential"},
		"vertex":    {"GOOGLE_OAUTH_ACCESS_TOKEN=" + key, "GOOGLE_VERTEX_BASE_URL=" + url, "GOOGLE_CLOUD_PROJECT=demo", "GOOGLE_APPLICATION_CREDENTIALS=none"},
		"bedrock": {
			"AWS_BEARER_TOKEN_BEDROCK=" + key, "AWS_ENDPOINT_URL_BEDROCK_RUNTIME=" + url, "AWS_REGION=eu-west-1",
			"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE=none", "AWS_SHARED_CREDENTIALS_FILE=none", "AWS_PROFILE=",
			"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI=", "AWS_CONTAINER_CREDENTIALS_FULL_URI=", "AWS_WEB_IDENTITY_TOKEN_FILE=",
		},
	}[provider]
}

func (s *Server) routeClouds(mux *http.ServeMux) {
	const vertex = "POST /v1/projects/{project}/locations/{location}"
	for route, d := range map[string]dialect{
		"POST /openai/v1/chat/completions":             azure{openAI{reasoning: true}},
		"POST /v1beta/openai/chat/completions":         google{},
		vertex + "/endpoints/openapi/chat/completions": google{vertex: true},
	} {
		mux.Handle(route, s.guard(d, s.complete(d)))
	}
	mux.HandleFunc(vertex+"/publishers/anthropic/models/{call}", func(w http.ResponseWriter, r *http.Request) {
		id, ok := strings.CutSuffix(r.PathValue("call"), ":rawPredict")
		if !ok {
			http.NotFound(w, r)
			return
		}
		d := anthropic{vertexModel: id}
		s.guard(d, s.complete(d))(w, r)
	})
	mux.HandleFunc("POST /model/{id}/converse", func(w http.ResponseWriter, r *http.Request) {
		d := converse{r.PathValue("id")}
		body, _ := io.ReadAll(r.Body) // a short one fails the checks
		r.Body = io.NopCloser(bytes.NewReader(body))
		if signedWith(s.opts.Key, r, body) {
			s.complete(d)(w, r)
		} else {
			s.guard(d, s.complete(d))(w, r)
		}
	})
}

// azure's content filter answers with an error.
type azure struct{ openAI }

func (d azure) reply(req Received, reply model.Reply) (int, any) {
	if reply.Stop == model.Refused {
		return http.StatusBadRequest, openAIError("", "content_filter", "The response was filtered.")
	}
	return d.openAI.reply(req, reply)
}

// google puts its errors in an array, and a rate limit's delay in the error. It counts thinking only in the total.
type google struct {
	openAI
	vertex bool
}

func (d google) parse(body []byte) (Received, error) {
	req, err := d.openAI.parse(body)
	if err == nil && d.vertex && !strings.Contains(req.Model, "/") {
		err = errors.New("malformed publisher model; expected <publisher>/<model>")
	}
	return req, err
}

func (d google) reply(req Received, reply model.Reply) (int, any) {
	status, body := d.openAI.reply(req, reply)
	if status != http.StatusOK {
		return d.fail(BadRequest, "The input token count exceeds the maximum number of tokens allowed 1048576.")
	}
	body.(object)["usage"].(object)["completion_tokens"] = 1
	return status, body
}

func (google) fail(fault Fault, message string) (int, any) {
	status, name := http.StatusBadRequest, "INVALID_ARGUMENT"
	switch fault {
	case RateLimit:
		status, name, message = http.StatusTooManyRequests, "RESOURCE_EXHAUSTED", "Check your plan and billing details. "+message
	case Quota:
		status, name = http.StatusForbidden, "PERMISSION_DENIED"
	case Revoked:
		message = "API key not valid. " + message
	case ServerError:
		status, name = http.StatusInternalServerError, "INTERNAL"
	}
	return status, []object{{"error": object{"code": status, "status": name, "message": message}}}
}

// converse is Bedrock's API, for the model that the path names.
type converse struct{ id string }

func (d converse) parse(body []byte) (Received, error) {
	var in struct {
		System []struct {
			Text       string
			CachePoint *struct{ Type string }
		}
		Messages []struct {
			Role    string
			Content []struct{ Text string }
		}
		InferenceConfig struct {
			MaxTokens   int
			Temperature *float64
		}
		OutputConfig *struct {
			TextFormat struct {
				Type      string
				Structure struct{ JSONSchema struct{ Name, Schema string } }
			}
		}
	}
	if err := decodeStrictly(body, &in); err != nil {
		return Received{}, err
	}
	if len(in.Messages) != 1 || in.Messages[0].Role != "user" || len(in.Messages[0].Content) != 1 {
		return Received{}, errors.New("a conversation must start with a user message")
	}
	req := Received{Model: d.id, Temperature: in.InferenceConfig.Temperature}
	req.User, req.MaxTokens = in.Messages[0].Content[0].Text, in.InferenceConfig.MaxTokens
	if req.Temperature != nil && thinkingClaude.MatchString(d.id) {
		return req, errors.New("the model returned the following errors: `temperature` is deprecated for this model")
	}
	for _, block := range in.System {
		if block.CachePoint != nil && !strings.Contains(d.id, "claude") {
			return req, errors.New("your request did not allow prompt caching")
		}
		req.System += block.Text
	}
	if in.OutputConfig == nil {
		return req, nil
	}
	format := in.OutputConfig.TextFormat
	if format.Type != "json_schema" {
		return req, fmt.Errorf("%q is not a type of text format", format.Type)
	}
	req.Schema, req.SchemaName = json.RawMessage(format.Structure.JSONSchema.Schema), format.Structure.JSONSchema.Name
	return req, anthropicRules.check(req.Schema)
}

func (d converse) reply(_ Received, reply model.Reply) (int, any) {
	if reply.Stop == model.TooLong {
		return d.fail(BadRequest, "Input is too long for requested model.")
	}
	stops := map[model.Stop]string{model.Done: "end_turn", model.CutOff: "max_tokens"}
	content := []object{{"reasoningContent": object{"reasoningText": object{"text": "Let me see."}}}, {"text": reply.Text}}
	u := reply.Usage
	return http.StatusOK, object{
		"output": object{"message": object{"role": "assistant", "content": content}}, "stopReason": cmp.Or(stops[reply.Stop], "content_filtered"),
		"usage": object{"inputTokens": u.Input, "outputTokens": u.Output, "cacheReadInputTokens": u.CacheRead, "cacheWriteInputTokens": u.CacheWrite},
	}
}

func (converse) fail(fault Fault, message string) (int, any) {
	status := http.StatusBadRequest
	switch fault {
	case RateLimit:
		status, message = http.StatusTooManyRequests, "Too many tokens, please wait. "+message
	case Quota, Revoked:
		status, message = http.StatusForbidden, "The security token included in the request is invalid. "+message
	case ServerError:
		status = http.StatusInternalServerError
	}
	return status, object{"message": message}
}
