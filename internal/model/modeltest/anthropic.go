package modeltest

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/judgefit/judgefit/internal/model"
)

// anthropic is the Messages API. On Vertex AI the path names the model.
type anthropic struct{ vertexModel string }

var thinkingClaude = regexp.MustCompile(`claude-(fable-5|opus-5|sonnet-5-5|haiku-5-5)`)

// RefusesField reports whether the model is one that refuses a reply field named "reasoning", and the schema has one.
func RefusesField(id string, schema []byte) bool {
	return thinkingClaude.MatchString(id) && bytes.Contains(schema, []byte(`"reasoning":`))
}

func (s *Server) routeAnthropic(mux *http.ServeMux) {
	d := anthropic{}
	mux.Handle("POST /v1/messages", s.guard(d, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Anthropic-Version") == "" {
			s.invalid(w, d, errors.New("anthropic-version: header is required"))
			return
		}
		s.complete(d)(w, r)
	}))
	mux.Handle("POST /v1/messages/batches", s.serveJSON(d, func(r *http.Request) (object, error) {
		b, err := s.createAnthropicBatch(r)
		return d.describe(b), err
	}))
	mux.Handle("GET /v1/messages/batches", s.serveBatchList(d, d.describe))
	mux.Handle("GET /v1/messages/batches/{id}", s.withBatch(d, func(w http.ResponseWriter, b batch) {
		writeJSON(w, http.StatusOK, d.describe(b))
	}))
	mux.Handle("GET /v1/messages/batches/{id}/results", s.withBatch(d, func(w http.ResponseWriter, b batch) {
		if !b.ended {
			s.invalid(w, d, errors.New("the batch has not ended"))
			return
		}
		for _, item := range b.items {
			result := object{"type": "errored", "error": item.body}
			switch item.status {
			case 0:
				result = object{"type": "expired"}
			case http.StatusOK:
				result = object{"type": "succeeded", "message": item.body}
			}
			_ = json.NewEncoder(w).Encode(object{"custom_id": item.id, "result": result})
		}
	}))
}

type textBlocks []struct {
	Type, Text   string
	CacheControl *struct{ Type string } `json:"cache_control"`
}

func (blocks textBlocks) text() (string, error) {
	var all strings.Builder
	for _, block := range blocks {
		if block.Type != "text" || strings.TrimSpace(block.Text) == "" {
			return "", errors.New("text content blocks must contain text")
		}
		all.WriteString(block.Text)
	}
	return all.String(), nil
}

// parse has no field for temperature, top_p, top_k, thinking or tools, and so rejects them.
func (d anthropic) parse(body []byte) (Received, error) {
	var in struct {
		Model     string
		Version   string `json:"anthropic_version"`
		MaxTokens int    `json:"max_tokens"`
		System    textBlocks
		Messages  []struct {
			Role    string
			Content textBlocks
		}
		Output struct {
			Effort string
			Format *struct {
				Type   string
				Schema json.RawMessage
			}
		} `json:"output_config"`
	}
	if err := decodeStrictly(body, &in); err != nil {
		return Received{}, err
	}
	if (d.vertexModel != "") != (in.Version != "") || d.vertexModel != "" && in.Model != "" {
		return Received{}, errors.New("anthropic_version takes the place of model on Vertex AI, and only there")
	}
	in.Model += d.vertexModel
	if in.Model == "" || in.MaxTokens < 1 || len(in.Messages) != 1 || in.Messages[0].Role != "user" {
		return Received{}, errors.New("model, max_tokens and one user message are required")
	}
	system, systemErr := in.System.text()
	user, userErr := in.Messages[0].Content.text()
	req := Received{Model: in.Model, Request: model.Request{System: system, User: user, MaxTokens: in.MaxTokens}}
	if err := errors.Join(systemErr, userErr); err != nil || in.Output.Format == nil {
		return req, err
	}
	if in.Output.Format.Type != "json_schema" {
		return Received{}, errors.New("output_config.format.type must be json_schema")
	}
	req.Schema = in.Output.Format.Schema
	return req, anthropicRules.check(req.Schema)
}

func (d anthropic) reply(req Received, reply model.Reply) (int, any) {
	out := object{
		"id": "msg_1", "type": "message", "role": "assistant", "model": req.Model, "stop_reason": "end_turn",
		"content": []object{{"type": "thinking", "thinking": "Let me see.", "signature": "s"}, {"type": "text", "text": reply.Text}},
		"usage":   anthropicUsage(reply.Usage),
	}
	switch reply.Stop {
	case model.TooLong:
		return d.fail(BadRequest, "prompt is too long: 1000001 tokens > 1000000 maximum")
	case model.Refused:
		out["stop_reason"], out["stop_details"] = "refusal", object{"type": "refusal", "category": "general_harms"}
	case model.FieldRefused:
		out["stop_reason"], out["stop_details"] = "refusal", object{"type": "refusal", "category": "reasoning_extraction"}
	case model.CutOff:
		out["stop_reason"] = "max_tokens"
	}
	return http.StatusOK, out
}

func anthropicUsage(u model.Usage) object {
	return object{
		"input_tokens": u.Input, "output_tokens": u.Output,
		"cache_read_input_tokens": u.CacheRead, "cache_creation_input_tokens": u.CacheWrite,
	}
}

func (anthropic) fail(fault Fault, message string) (int, any) {
	status, cause := http.StatusBadRequest, object{"type": "invalid_request_error", "message": message}
	switch fault {
	case RateLimit:
		status, cause["type"] = http.StatusTooManyRequests, "rate_limit_error"
	case Quota:
		status, cause["type"] = http.StatusTooManyRequests, "rate_limit_error"
		cause["details"] = object{"error_code": "enforced_spend_limit_reached"}
	case Revoked:
		status, cause["type"] = http.StatusUnauthorized, "authentication_error"
	case ServerError:
		status, cause["type"] = 529, "overloaded_error"
	}
	return status, object{"type": "error", "error": cause}
}

func (s *Server) createAnthropicBatch(r *http.Request) (batch, error) {
	var in struct {
		Requests []struct {
			ID     string `json:"custom_id"`
			Params json.RawMessage
		}
	}
	if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
		return batch{}, err
	}
	var ids []string
	var bodies [][]byte
	for _, request := range in.Requests {
		ids, bodies = append(ids, request.ID), append(bodies, request.Params)
	}
	return s.runBatch(anthropic{}, ids, bodies, nil)
}

func (anthropic) describe(b batch) object {
	status, counts := "in_progress", map[string]int{"processing": len(b.items)}
	if b.ended {
		status, counts = "ended", map[string]int{}
		for _, item := range b.items {
			switch item.status {
			case 0:
				counts["expired"]++
			case http.StatusOK:
				counts["succeeded"]++
			default:
				counts["errored"]++
			}
		}
	}
	return object{
		"id": b.id, "type": "message_batch", "created_at": b.created.Format(time.RFC3339Nano),
		"processing_status": status, "request_counts": counts,
	}
}
