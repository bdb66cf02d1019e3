package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/judgefit/judgefit/internal/model"
)

const statusOverloaded = 529 // Anthropic's own

// ServiceError is an unsuccessful response. It may hold a key: show it only through Client.Failure.
type ServiceError struct {
	Status  int
	Message string
	// Codes are the error's type, code and parameter, whichever were given.
	Codes []string
	Wait  time.Duration
}

// ParseError reads an error body in any of the forms that servers use: an object under
// "error", a string there, a flat object, or Gemini's array around one of these.
func ParseError(status int, body []byte) *ServiceError {
	var top any
	_ = json.Unmarshal(body, &top) // a body that is not JSON is the message itself
	if list, ok := top.([]any); ok && len(list) > 0 {
		top = list[0]
	}
	fields, _ := top.(map[string]any)
	if inner, ok := fields["error"].(map[string]any); ok {
		fields = inner
	}
	details, _ := fields["details"].(map[string]any)
	text := func(v any) string { s, _ := v.(string); return s }
	return &ServiceError{
		Status:  status,
		Message: cmp.Or(text(fields["message"]), text(fields["error"]), string(bytes.TrimSpace(body)), http.StatusText(status)),
		Codes:   []string{text(fields["type"]), text(fields["code"]), text(fields["param"]), text(details["error_code"])},
	}
}

func (e *ServiceError) Error() string { return fmt.Sprintf("HTTP %d: %s", e.Status, e.Message) }

// NotFound reports whether err is a service's 404.
func NotFound(err error) bool {
	e, ok := errors.AsType[*ServiceError](err)
	return ok && e.Status == http.StatusNotFound
}

// Mentions reports whether the message or a code holds one of the lower-case phrases.
func (e *ServiceError) Mentions(phrases ...string) bool {
	all := strings.ToLower(e.Message + " " + strings.Join(e.Codes, " "))
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(all, p) })
}

// Invalid reports whether the service found fault with the request's content.
func (e *ServiceError) Invalid() bool {
	return e.Status == http.StatusBadRequest || e.Status == http.StatusUnprocessableEntity
}

// Stop says how the reply ended, if this error is a service's way of answering the request, and is otherwise empty.
func (e *ServiceError) Stop() model.Stop {
	switch {
	case e.Status == http.StatusRequestEntityTooLarge,
		e.Status == http.StatusTooManyRequests && e.Mentions("request too large"): // larger than a whole minute's tokens
		return model.TooLong
	case !e.Invalid():
		return ""
	case e.Mentions("context_length_exceeded", "exceed_context_size", "context length", "context size", "context window",
		"context limit", "prompt is too long", "string_above_max_length", "exceeds the maximum number of tokens"):
		return model.TooLong
	case e.Mentions("content_filter", "content_policy_violation", "invalid_prompt", "content filtering policy"):
		return model.Refused
	case e.Mentions("output limit was reached"):
		return model.CutOff
	}
	return ""
}

// outOfMoney recognises the errors that look like a rate limit or a bad request, and never clear.
func (e *ServiceError) outOfMoney() bool {
	return e.Status == http.StatusPaymentRequired || e.Status < http.StatusInternalServerError &&
		e.Mentions("insufficient_quota", "credit_balance", "credit balance", "spend_limit", "spend limit", "usage limit", "billing_")
}

func (e *ServiceError) failure(text, keyName string) *model.Failure {
	fail := func(kind model.FailureKind) *model.Failure {
		f := model.Failf(kind, "%s", text)
		f.Wait = e.Wait
		return f
	}
	switch status := e.Status; {
	case e.outOfMoney():
		return fail(model.Fatal).Try("add credit or raise the account's spending limit, then run the same command; it resumes where it stopped")
	case status == http.StatusForbidden && strings.HasPrefix(e.Message, "<"):
		// A gateway's page, not the API's word on the key: firewalls block single rows for their text.
		return fail(model.Rejected).Try("check that no proxy or firewall blocks the model's server")
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fail(model.Fatal).Try("check %s, then run the same command; it resumes where it stopped", keyName)
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		return fail(model.Fatal).Try("check the model's name, and the base URL if you gave one (for openai/ID it usually ends in /v1)")
	case status < http.StatusBadRequest:
		return model.Failf(model.Fatal, "the server answered with a redirect (HTTP %d)", status).
			Try("give the URL that it leads to, if you trust it; keys and rows never follow a redirect")
	case status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable || status == statusOverloaded:
		return fail(model.Overloaded)
	case status == http.StatusRequestTimeout || status == http.StatusConflict || status >= http.StatusInternalServerError:
		return fail(model.Retry)
	}
	return fail(model.Rejected).Try("check that the model and its server take structured output with a JSON schema")
}
