package wire

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/judgefit/judgefit/internal/model"
	_ "github.com/judgefit/judgefit/internal/seeded"
)

func TestOutcome(t *testing.T) {
	for _, c := range []struct {
		status  int
		body    string
		stop    model.Stop
		kind    model.FailureKind
		message string
	}{
		{status: 400, body: `{"error":{"code":400,"type":"exceed_context_size_error","message":"x"}}`, stop: model.TooLong},
		{status: 400, body: `{"error":{"code":"content_filter","message":"x"}}`, stop: model.Refused},
		{status: 413, body: `<html>`, stop: model.TooLong},
		{status: 429, body: `{"error":{"message":"Request too large for gpt on tokens per min"}}`, stop: model.TooLong},
		{status: 404, body: `{"error":"model 'x' not found"}`, kind: model.Fatal, message: "HTTP 404: model 'x' not found"},
		{status: 400, body: `[{"error":{"message":"Unknown name seed"}}]`, kind: model.Rejected, message: "HTTP 400: Unknown name seed"},
		{status: 400, body: `{"error":{"message":"You have reached your specified API usage limits."}}`, kind: model.Fatal},
		{status: 429, body: `{"error":{"code":"project_spend_limit_exceeded"}}`, kind: model.Fatal},
		{status: 429, body: `{"error":{"message":"Rate limit reached. See /account/billing to add a card."}}`, kind: model.Overloaded},
		{status: 401, body: `{"error":{"message":"Incorrect key: sk-proj-****abcd."}}`, kind: model.Fatal, message: "HTTP 401: Incorrect key: [key]"},
		{status: 403, body: `<html>blocked`, kind: model.Rejected},
		{status: 502, body: "bad\r\n\x1b[2Jgateway", kind: model.Retry, message: "HTTP 502: bad [2Jgateway"},
		{status: 529, kind: model.Overloaded},
	} {
		reply, err := NewClient("KEY", "").Outcome(model.Reply{}, ParseError(c.status, []byte(c.body)))
		f, _ := errors.AsType[*model.Failure](err)
		switch {
		case reply.Stop != c.stop:
			t.Errorf("%d %s: the stop is %q, want %q", c.status, c.body, reply.Stop, c.stop)
		case c.stop != "":
		case f.Kind != c.kind:
			t.Errorf("%d %s: the kind is %d, want %d", c.status, c.body, f.Kind, c.kind)
		case c.message != "" && f.Error() != c.message:
			t.Errorf("%d %s: the message is %q, want %q", c.status, c.body, f, c.message)
		}
	}
}

func TestNoBodyGetsTheKeyThrough(t *testing.T) {
	const key = "k3y/with+odd=chars"
	rapid.Check(t, func(t *rapid.T) {
		body := rapid.SampledFrom([]string{"", `{"error":"`, `[{"error":{"message":"`}).Draw(t, "start") +
			rapid.StringN(0, 450, -1).Draw(t, "before") + key + rapid.SampledFrom([]string{"", `"}`, `"}}]`}).Draw(t, "end")
		err := NewClient("KEY", key).Failure(ParseError(rapid.IntRange(300, 599).Draw(t, "status"), []byte(body)))
		for ; err != nil; err = errors.Unwrap(err) {
			if strings.Contains(err.Error(), key[:8]) {
				t.Fatalf("the key is in %q", err)
			}
		}
	})
}

func TestWaits(t *testing.T) {
	now := time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)
	for want, headers := range map[time.Duration][]string{
		0:                      {"Retry-After", "soon", "X-Ratelimit-Remaining-Tokens", "-1", "X-Ratelimit-Reset-Tokens", "9s"},
		250 * time.Millisecond: {"Retry-After", "1", "Retry-After-Ms", "250"},
		2 * time.Second:        {"Retry-After", "2"},
		3 * time.Second:        {"Retry-After", "Sat, 02 Jan 2027 09:00:03 GMT", "Date", "Sat, 02 Jan 2027 09:00:00 GMT"},
		4 * time.Second:        {"Anthropic-Ratelimit-Requests-Remaining", "0", "Anthropic-Ratelimit-Requests-Reset", "2027-01-02T03:04:09Z"},
		time.Minute:            {"X-Ratelimit-Remaining-Requests", "0", "X-Ratelimit-Reset-Requests", "6m0s"},
	} {
		h := http.Header{}
		for i := 0; i < len(headers); i += 2 {
			h.Set(headers[i], headers[i+1])
		}
		if got := retryAfter(h, now); got != want {
			t.Errorf("%v: got %s, want %s", headers, got, want)
		}
	}
	h := http.Header{"X-Ratelimit-Remaining-Tokens": {"500"}, "X-Ratelimit-Reset-Tokens": {"2s"}}
	if small, large := Pause(h, model.Usage{Input: 400}), Pause(h, model.Usage{Input: 600}); small != 0 || large != 2*time.Second {
		t.Errorf("with 500 tokens left, paused %s after 400 and %s after 600", small, large)
	}
}
