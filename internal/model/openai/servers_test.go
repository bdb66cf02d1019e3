package openai

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
	"github.com/judgefit/judgefit/internal/model/providertest"
)

// answering returns the provider of a server that gives one response to everything.
func answering(t *testing.T, status int, body string) model.Provider {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return open(t, server.URL)
}

func TestGemini(t *testing.T) {
	open := providertest.At(OpenGemini, "gemini/gemini-2.5-flash")
	providertest.Run(t, open)
	providertest.Equal(t, "URL", providertest.URL(open(t, "")), "https://generativelanguage.googleapis.com/v1beta/openai")
	providertest.Refuses(t, OpenGemini, "gemini/m", "needs a key", "GEMINI_API_KEY=", "GOOGLE_API_KEY=")
}

func TestWhereTheAnswerIs(t *testing.T) {
	const answer, quoted = `{"a":1}`, `"{\"a\":1}"`
	for message, want := range map[string]string{
		`"content":"","reasoning_content":` + quoted:                                        answer,
		`"content":null,"reasoning":` + quoted:                                              answer,
		`"tool_calls":[{"function":{"arguments":` + quoted + `}}]`:                          answer,
		`"content":` + quoted + `,"reasoning_content":"{\"a\":2}"`:                          answer,
		`"content":[{"type":"thinking","text":"hm"},{"type":"text","text":` + quoted + `}]`: answer,
		`"content":"","reasoning_content":"Perhaps {\"a\":2}, or not"`:                      "",
	} {
		p := answering(t, http.StatusOK, `{"choices":[{"finish_reason":"stop","message":{`+message+`}}],"error":null}`)
		providertest.Equal(t, message, complete(t, p, providertest.Request(1)).Text, want)
	}
}

func TestErrorUnderHTTP200IsQuoted(t *testing.T) {
	for body, want := range map[string]model.FailureKind{
		`{"error":{"message":"the words","code":502}}`:                                       model.Retry,
		`{"error":{"message":"the words","code":402}}`:                                       model.Fatal,
		`{"error":{"message":"the words","type":"rate_limit_error"}}`:                        model.Overloaded,
		`{"error":"the words"}`:                                                              model.Rejected,
		`{"choices":[{"finish_reason":"error","error":{"message":"the words","code":500}}]}`: model.Retry,
	} {
		failure := providertest.Fail(t, answering(t, http.StatusOK, body), providertest.Request(1))
		providertest.Equal(t, "kind of "+body, failure.Kind, want)
		providertest.Equal(t, "the words are in "+failure.Error(), strings.HasSuffix(failure.Error(), ": the words"), true)
	}
}

func TestAProxysFilterRefusesOneRow(t *testing.T) {
	for body, status := range map[string]int{
		`{"error":{"message":"litellm.ContentPolicyViolationError: no","code":"400"}}`:    400,
		`{"error":{"message":"This model requires moderation. Your input was flagged"}}`:  403,
		`{"error":{"message":"no","code":"sensitive_words_detected"}}`:                    500,
		`{"error":{"message":"no","innererror":{"code":"ResponsibleAIPolicyViolation"}}}`: 400,
		`{"error":{"message":"no","code":"data_inspection_failed"}}`:                      200,
	} {
		providertest.Equal(t, body, complete(t, answering(t, status, body), providertest.Request(1)).Stop, model.Refused)
	}
	unknown := answering(t, http.StatusForbidden, `{"error":{"message":"Blocked by rule 7","code":"dlp_7"}}`)
	providertest.Equal(t, "a code that we have never met", providertest.Fail(t, unknown, providertest.Request(1)).Kind, model.Rejected)
}

func TestDelayInA429sBody(t *testing.T) {
	for body, want := range map[string]time.Duration{
		`[{"error":{"message":"Quota","details":[{"retryDelay": "23s"}]}}]`: 23 * time.Second,
		`{"error":{"message":"Please try again in 1m2.5s. Visit"}}`:         62500 * time.Millisecond,
		`{"error":{"message":"Please try again in 20ms."}}`:                 20 * time.Millisecond,
		`{"error":{"message":"Please retry after 7 seconds."}}`:             7 * time.Second,
		`{"error":{"message":"Try again in 2 minutes"}}`:                    2 * time.Minute,
		`{"error":{"message":"Try again in a while"}}`:                      0,
	} {
		providertest.Equal(t, body, providertest.Fail(t, answering(t, http.StatusTooManyRequests, body), providertest.Request(1)).Wait, want)
	}
}

func TestRefusalsAreLearned(t *testing.T) {
	for name, c := range map[string]struct {
		server  modeltest.Options
		refused int
	}{
		"no json_schema":  {modeltest.Options{Formats: []string{"json_object"}}, 1},
		"only plain text": {modeltest.Options{Formats: []string{"text"}}, 2},
		"a low limit":     {modeltest.Options{MostTokens: 2048}, 2},
	} {
		server := providertest.Serve(t, c.server)
		p := open(t, server.URL)
		for i := range 5 {
			complete(t, p, providertest.Request(i))
		}
		providertest.Equal(t, name+": refused requests", server.Stats().Invalid, c.refused)
		providertest.Equal(t, name+": schema shown to the model", string(server.Requests()[4].Schema), string(providertest.Request(4).Schema))
	}
}

func TestOneBadSchemaLeavesTheOthersEnforced(t *testing.T) {
	server := providertest.Serve(t, modeltest.Options{})
	p, bad := open(t, server.URL), providertest.Request(1)
	bad.Schema = []byte(`{"type":"object"}`)
	complete(t, p, bad)
	complete(t, p, providertest.Request(2))
	providertest.Equal(t, "the later request's schema", server.Requests()[1].SchemaName, "verdict")
}

func TestQueryOfTheURLIsSent(t *testing.T) {
	server := providertest.Serve(t, modeltest.Options{Query: "api-version=2025-04-01-preview"})
	complete(t, openWith(t, Open, server.URL+"/v1?api-version=2025-04-01-preview", "JUDGEFIT_API_KEY", providertest.Key), providertest.Request(1))
	providertest.Equal(t, "without it", providertest.Fail(t, open(t, server.URL), providertest.Request(1)).Kind, model.Fatal)
}
