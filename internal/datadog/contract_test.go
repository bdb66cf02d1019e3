package datadog

import (
	"bytes"
	"io"
	"os"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/legacy"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
)

// TestContract checks every request of the client, and every reply of the fake, against
// Datadog's OpenAPI file. Span rows are left out, since the file does not list their type.
func TestContract(t *testing.T) {
	path := os.Getenv("JUDGEFIT_OPENAPI")
	if path == "" {
		t.Skip("skipped: set JUDGEFIT_OPENAPI to the path of Datadog's OpenAPI file")
	}
	spec, err := openapi3.NewLoader().LoadFromFile(path)
	must(t, err)
	router, err := legacy.NewRouter(spec)
	must(t, err)
	options := &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, IncludeResponseStatus: true}

	queues := []*datadogtest.Queue{
		first(15, datadogtest.SupportReview()), first(2, datadogtest.SessionReview()),
		first(8, datadogtest.ExperimentReview()), first(3, datadogtest.FullReview()),
	}
	fake := datadogtest.New(t, append(queues, &datadogtest.Queue{ID: "bare", Name: "Bare"})...)
	var mu sync.Mutex
	operations := map[string]bool{}
	fake.Observe(func(x datadogtest.Exchange) {
		mu.Lock()
		defer mu.Unlock()
		route, parameters, err := router.FindRoute(x.Request)
		if err != nil {
			t.Errorf("%s %s: %v", x.Request.Method, x.Request.URL, err)
			return
		}
		operations[route.Method+" "+route.Path] = true
		for name := range x.Request.URL.Query() {
			if route.Operation.Parameters.GetByInAndName("query", name) == nil {
				t.Errorf("%s has no parameter %s", route.Path, name)
			}
		}
		request := &openapi3filter.RequestValidationInput{Request: x.Request, PathParams: parameters, Route: route, Options: options}
		if err := openapi3filter.ValidateRequest(t.Context(), request); err != nil {
			t.Errorf("request to %s: %.600v", route.Path, err)
		}
		if err := openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: request, Status: x.Status, Header: x.Header, Body: io.NopCloser(bytes.NewReader(x.Reply)), Options: options,
		}); err != nil {
			t.Errorf("reply of %s: %.600v", route.Path, err)
		}
	})

	ctx := t.Context()
	c := open(t, Config{Backend: API, Getenv: fake.Getenv})
	for _, fault := range []faults{{MaxPage: 5, RateLimited: 1}, {MaxPage: 5, NoInteractionContent: true, Timeouts: 1}} {
		fake.Set(fault)
		for _, q := range queues {
			fetch(t, c, q.Name, FetchOptions{})
		}
	}
	_, err = c.ReadQueue(ctx, "Bare")
	says(t, err, "no labels")
	_, err = c.HasTraffic(ctx, datadogtest.MLApp)
	must(t, err)

	fake.AddEvaluator("theirs", true)
	must(t, c.PutEvaluator(ctx, sample(t)))
	for _, name := range []string{"theirs", "absent"} {
		_, err = c.Evaluator(ctx, name)
		must(t, err)
	}
	_, err = c.Evaluators(ctx)
	must(t, err)
	fake.Set(faults{Versioned: true, BrokenAccount: true})
	says(t, c.PutEvaluator(ctx, sample(t)), "versioned")

	accounts, err := c.Accounts(ctx, "openai")
	must(t, err)
	_, err = c.Models(ctx, "openai", accounts[1].ID)
	must(t, err)
	call := Inference{Model: datadogtest.Model, Messages: []Message{{"user", "hi"}}, Temperature: new(0.0), MaxTokens: 9, Schema: sampleSchema}
	_, err = c.Infer(ctx, "openai", accounts[0], call)
	says(t, err, "authentication_error")
	_, err = c.Infer(ctx, "openai", accounts[1], call)
	must(t, err)

	equal(t, len(operations), 14) // all but the POST form of span search
}
