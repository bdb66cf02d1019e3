package wire

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/judgefit/judgefit/internal/model"
)

const statusOverloaded = 529 // Anthropic's own

const checkLogin = "check %s, then run the same command; it resumes where it stopped"

// ServiceError is an unsuccessful response. It may hold a key: show it only through Client.Failure.
type ServiceError struct {
	Status  int
	Message string
	// Codes are the error's type, code and parameter, whichever were given.
	Codes []string
	Wait  time.Duration
}

// errorIn finds the error in a body, in any of the places where servers put one: at the top,
// in Gemini's array, or in a gateway's choice.
func errorIn(body []byte) gjson.Result {
	for _, found := range gjson.GetManyBytes(body, "error", "0.error", "choices.0.error") {
		if found.Str != "" || len(found.Map()) > 0 {
			return found
		}
	}
	return gjson.Result{}
}

// ParseError reads an error body: an object or a string under "error", a flat object, or
// plain text. One that came under a successful status gets the status that it should have had.
func ParseError(status int, body []byte) *ServiceError {
	cause := errorIn(body)
	if !cause.Exists() && gjson.ValidBytes(body) {
		cause = gjson.ParseBytes(body)
	}
	e := &ServiceError{
		Status:  status,
		Message: cmp.Or(cause.Get("message").Str, cause.Str, string(bytes.TrimSpace(body)), http.StatusText(status)),
		Wait:    DelayIn(string(body)),
	}
	for _, field := range []string{"type", "code", "param", "status", "details.error_code", "innererror.code"} {
		e.Codes = append(e.Codes, cause.Get(field).Str)
	}
	if status < http.StatusMultipleChoices {
		e.Status = int(cause.Get("code").Int())
		if e.Status < http.StatusBadRequest || e.Status > 599 {
			e.Status = e.LikelyStatus()
		}
	}
	return e
}

// LikelyStatus tells from an error's words what status it had, before a gateway passed it on under a 200.
func (e *ServiceError) LikelyStatus() int {
	switch {
	// First, because a rate limit's advice may speak of billing or of the key.
	case e.Mentions("rate_limit", "rate limit", "ratelimit", "throttl", "overloaded", "too many requests", "resource_exhausted", "resource exhausted"):
		return http.StatusTooManyRequests
	case e.Mentions("authentication", "api key", "api_key", "unauthorized", "permission", "accessdenied", "access denied",
		"not_found", "insufficient_quota", "credit balance", "billing"):
		return http.StatusUnauthorized
	case e.Mentions("timeout", "timed out", "server_error", "api_error", "internal", "unavailable"):
		return http.StatusInternalServerError
	}
	return http.StatusBadRequest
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
	case e.filtered():
		return model.Refused
	case !e.Invalid():
		return ""
	case e.Mentions("context_length_exceeded", "exceed_context_size", "context length", "context size", "context window",
		"context limit", "prompt is too long", "input is too long", "too many input tokens", "string_above_max_length", "exceeds the maximum number of tokens"):
		return model.TooLong
	case e.Mentions("output limit was reached"):
		return model.CutOff
	}
	return ""
}

// filtered recognises a content filter, to which proxies give a status of their own choosing.
func (e *ServiceError) filtered() bool {
	return e.Status == http.StatusUnavailableForLegalReasons || e.Status != http.StatusTooManyRequests && e.Mentions(
		"content_filter", "content filter", "content_policy", "contentpolicy", "content policy", "content management policy", "responsibleaipolicy",
		"invalid_prompt", "content_blocked", "prohibited_content", "was flagged", "data_inspection_failed", "sensitive_words", "content exists risk")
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
	case status == http.StatusForbidden && (strings.HasPrefix(e.Message, "<") || !e.Mentions("key", "token", "auth", "permission", "access", "credential", "signature")):
		// Not the API's word on the key: firewalls and proxies block single rows for their text.
		return fail(model.Rejected).Try("check %s, and that no proxy or firewall blocks the model's server", keyName)
	case status == http.StatusUnauthorized || status == http.StatusForbidden || e.Invalid() && e.Mentions("api key not valid", "valid api key"):
		return fail(model.Fatal).Try(checkLogin, keyName)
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
	return fail(model.Rejected).Try("check the model's name, and that its server takes such a request")
}
