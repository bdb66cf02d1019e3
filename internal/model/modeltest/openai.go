package modeltest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/model"
)

const chatPath = "/v1/chat/completions"

type openAI struct {
	reasoning, llama, noUsage bool
	formats                   *[]string // a pointer, so that dialects can be compared
}

func (s *Server) routeOpenAI(mux *http.ServeMux) {
	d := openAI{s.opts.Reasoning, s.opts.Llama, s.opts.NoUsage, &s.opts.Formats}
	mux.Handle("POST "+chatPath, s.guard(d, s.complete(d)))
	mux.Handle("POST /v1/files", s.serveJSON(d, func(r *http.Request) (object, error) {
		id, err := s.upload(r)
		return object{"id": id, "object": "file", "purpose": "batch"}, err
	}))
	mux.Handle("POST /v1/batches", s.serveJSON(d, func(r *http.Request) (object, error) {
		b, err := s.createOpenAIBatch(d, r)
		return d.describe(b), err
	}))
	mux.Handle("GET /v1/batches", s.serveBatchList(d, d.describe))
	mux.Handle("GET /v1/batches/{id}", s.withBatch(d, func(w http.ResponseWriter, b batch) {
		writeJSON(w, http.StatusOK, d.describe(b))
	}))
	mux.Handle("GET /v1/files/{file}/content", s.guard(d, func(w http.ResponseWriter, r *http.Request) {
		for _, b := range s.listBatches(d) {
			if results := d.results(b)[r.PathValue("file")]; b.ended && results != nil {
				_, _ = w.Write(results)
				return
			}
		}
		http.NotFound(w, r)
	}))
	if s.opts.Llama {
		mux.Handle("GET /props", s.guard(d, func(w http.ResponseWriter, _ *http.Request) {
			writeJSON(w, http.StatusOK, object{"total_slots": max(s.opts.Slots, 1)})
		}))
	}
}

func (d openAI) parse(body []byte) (Received, error) {
	var in struct {
		Model    string
		Messages []struct{ Role, Content string }
		Format   *struct {
			Type   string
			Schema struct {
				Name   string
				Strict bool
				Schema json.RawMessage
			} `json:"json_schema"`
		} `json:"response_format"`
		Temperature         *float64
		MaxTokens           int    `json:"max_tokens"`
		MaxCompletionTokens int    `json:"max_completion_tokens"`
		ReasoningEffort     string `json:"reasoning_effort"`
		TemplateArgs        object `json:"chat_template_kwargs"`
	}
	switch err := decodeStrictly(body, &in); {
	case err != nil:
		return Received{}, err
	case in.Model == "" || len(in.Messages) == 0:
		return Received{}, errors.New("model and messages are required")
	case in.TemplateArgs != nil && !d.llama:
		return Received{}, errors.New("unknown parameter: 'chat_template_kwargs'")
	case d.reasoning && in.MaxTokens != 0:
		return Received{}, errors.New("unsupported parameter: 'max_tokens'; use 'max_completion_tokens' instead")
	case d.reasoning && in.Temperature != nil:
		return Received{}, errors.New("unsupported value: 'temperature' does not support 0 with this model")
	}
	req := Received{Model: in.Model, Temperature: in.Temperature}
	req.MaxTokens = cmp.Or(in.MaxCompletionTokens, in.MaxTokens)
	for _, m := range in.Messages {
		switch m.Role {
		case "system", "developer":
			req.System += m.Content
		case "user":
			req.User += m.Content
		default:
			return Received{}, fmt.Errorf("unexpected role %q", m.Role)
		}
	}
	if in.Format != nil && d.formats != nil && len(*d.formats) > 0 && !slices.Contains(*d.formats, in.Format.Type) {
		return req, errors.New("this response_format type is unavailable now")
	}
	if in.Format == nil || in.Format.Type == "json_object" {
		// Like a model, the fake goes by the schema that the prompt shows.
		if _, shown, ok := strings.Cut(req.System, "JSON Schema:\n"); ok {
			req.Schema = json.RawMessage(shown)
		}
		return req, nil
	}
	req.Schema, req.SchemaName = in.Format.Schema.Schema, in.Format.Schema.Name
	if in.Format.Type != "json_schema" || !plainName.MatchString(req.SchemaName) {
		return Received{}, errors.New("response_format must be a json_schema with a name")
	}
	if !in.Format.Schema.Strict {
		return req, nil
	}
	if err := openAIRules.check(req.Schema); err != nil {
		return req, fmt.Errorf("invalid schema for response_format: %w", err)
	}
	return req, nil
}

func (d openAI) reply(req Received, reply model.Reply) (int, any) {
	message, finish := object{"role": "assistant", "content": reply.Text, "refusal": nil}, "stop"
	switch reply.Stop {
	case model.TooLong:
		return http.StatusBadRequest, openAIError("invalid_request_error", "context_length_exceeded", "the input exceeds the model's limit")
	case model.Refused, model.FieldRefused:
		message["content"], message["refusal"] = nil, "I cannot help with that."
	case model.CutOff:
		finish = "length"
	}
	u := reply.Usage
	prompt := u.Input + u.CacheRead + u.CacheWrite
	body := object{
		"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": req.Model,
		"choices": []object{{"index": 0, "message": message, "finish_reason": finish}},
		"usage": object{
			"prompt_tokens": prompt, "completion_tokens": u.Output, "total_tokens": prompt + u.Output,
			"prompt_tokens_details": object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
		},
	}
	if d.noUsage {
		delete(body, "usage")
	}
	return http.StatusOK, body
}

func (openAI) fail(fault Fault, message string) (int, any) {
	switch fault {
	case RateLimit:
		return http.StatusTooManyRequests, openAIError("requests", "rate_limit_exceeded", message)
	case Quota:
		return http.StatusTooManyRequests, openAIError("insufficient_quota", "credit_balance_exhausted", message)
	case Revoked:
		return http.StatusUnauthorized, openAIError("invalid_request_error", "invalid_api_key", message)
	case ServerError:
		return http.StatusInternalServerError, openAIError("server_error", "", message)
	}
	return http.StatusBadRequest, openAIError("invalid_request_error", "", message)
}

func openAIError(kind, code, message string) object {
	return object{"error": object{"type": kind, "code": code, "message": message, "param": nil}}
}

func (s *Server) upload(r *http.Request) (id string, err error) {
	file, header, err := r.FormFile("file")
	if err != nil {
		return "", err
	}
	defer file.Close()
	if r.FormValue("purpose") != "batch" || !strings.HasSuffix(header.Filename, ".jsonl") {
		return "", errors.New("a batch's input is a .jsonl file with the purpose batch")
	}
	data, err := io.ReadAll(file)
	s.locked(func() {
		id = fmt.Sprintf("file-%d", len(s.files))
		s.files[id] = data
	})
	return id, err
}

func (s *Server) createOpenAIBatch(d openAI, r *http.Request) (batch, error) {
	var in struct {
		File     string `json:"input_file_id"`
		Window   string `json:"completion_window"`
		Endpoint string
		Metadata map[string]string
	}
	if err := json.NewDecoder(r.Body).Decode(&in); err != nil || in.Endpoint != chatPath || in.Window != "24h" {
		return batch{}, errors.New("endpoint or completion_window is wrong")
	}
	var input []byte
	s.locked(func() { input = s.files[in.File] })
	var ids []string
	var bodies [][]byte
	for text := range bytes.Lines(input) {
		var line struct {
			ID          string `json:"custom_id"`
			Method, URL string
			Body        json.RawMessage
		}
		if err := decodeStrictly(text, &line); err != nil || line.Method != http.MethodPost || line.URL != in.Endpoint {
			return batch{}, fmt.Errorf("line %d is not a request to the batch's endpoint", len(ids)+1)
		}
		ids, bodies = append(ids, line.ID), append(bodies, line.Body)
	}
	return s.runBatch(d, ids, bodies, in.Metadata)
}

func (d openAI) describe(b batch) object {
	out := object{"id": b.id, "object": "batch", "status": "in_progress", "created_at": b.created.Unix(), "metadata": b.metadata}
	if !b.ended {
		return out
	}
	out["status"] = "completed"
	for _, item := range b.items {
		if item.status == 0 {
			out["status"] = "expired"
		}
		field, file := d.resultFile(b, item)
		out[field] = file
	}
	return out
}

func (openAI) resultFile(b batch, item batchItem) (field, file string) {
	if item.status == http.StatusOK {
		return "output_file_id", "file-output-" + b.id
	}
	return "error_file_id", "file-errors-" + b.id
}

// results returns a batch's result files by id.
func (d openAI) results(b batch) map[string][]byte {
	files := map[string][]byte{}
	for _, item := range b.items {
		line := object{"custom_id": item.id, "response": object{"status_code": item.status, "body": item.body}, "error": nil}
		if item.status == 0 {
			line["response"], line["error"] = nil, object{"code": "batch_expired", "message": "the completion window ended first"}
		}
		text, _ := json.Marshal(line) // maps of plain values cannot fail
		_, file := d.resultFile(b, item)
		files[file] = append(append(files[file], text...), '\n')
	}
	return files
}
