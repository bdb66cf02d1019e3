package datadog

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	dd "github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/providertest"
	"github.com/judgefit/judgefit/internal/problem"
)

func TestMain(m *testing.M) {
	datadogtest.RunAsPup()
	os.Exit(m.Run())
}

var request = model.Request{
	System: "Judge.", User: "<row>", SchemaName: "verdict", MaxTokens: 100,
	Schema: json.RawMessage(`{"type":"object","properties":{"reasoning":{"type":"string"},"boolean_eval":{"type":"boolean"}}}`),
}

func openOver(t *testing.T, fake *datadogtest.Server, backend, name string) (model.Provider, error) {
	client, err := dd.Open(t.Context(), dd.Config{Backend: backend, Getenv: fake.Getenv})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return Opener(func() (*dd.Client, error) { return client, nil })(t.Context(), model.Config{Name: name})
}

func start(t *testing.T, faults datadogtest.Faults) (*datadogtest.Server, model.Provider) {
	fake := datadogtest.New(t)
	fake.Set(faults)
	p, err := openOver(t, fake, dd.API, "datadog/openai/"+datadogtest.Model)
	if err != nil {
		t.Fatal(err)
	}
	return fake, p
}

func TestComplete(t *testing.T) {
	fake, p := start(t, datadogtest.Faults{})
	fake.AnswerWith(func(call datadogtest.Inference) string { return call.System + call.User + string(call.Schema) })
	reply := providertest.Complete(t, p, request)
	providertest.Equal(t, "text", reply.Text, "Judge.<row>"+string(request.Schema))
	providertest.Equal(t, "stop", reply.Stop, model.Done)
	providertest.Equal(t, "temperature", *reply.Temperature, 0)
	providertest.Equal(t, "output is counted", reply.Usage.Output > 0, true)
}

func TestRefusalsAreLearntOnce(t *testing.T) {
	fake, p := start(t, datadogtest.Faults{BrokenAccount: true, RefuseTemperature: true})
	for _, want := range []int{3, 1} {
		before := len(fake.Requests())
		providertest.Equal(t, "temperature", providertest.Complete(t, p, request).Temperature, nil)
		providertest.Equal(t, "calls", len(fake.Requests())-before, want)
	}
}

func TestFailures(t *testing.T) {
	for faults, want := range map[datadogtest.Faults]model.FailureKind{
		{RateLimited: 1, RateLimitReset: 7}: model.Overloaded,
		{Outages: 1}:                        model.Overloaded,
		{RejectKey: true}:                   model.Fatal,
		{NoWorkingAccount: true}:            model.Fatal,
	} {
		fake, p := start(t, datadogtest.Faults{NoWorkingAccount: faults.NoWorkingAccount})
		fake.Set(faults)
		failure := providertest.Fail(t, p, request)
		providertest.Equal(t, "kind of "+failure.Error(), failure.Kind, want)
		providertest.Equal(t, "seconds to wait", int(failure.Wait.Seconds()), faults.RateLimitReset)
	}
}

func TestErrorsUnderA200(t *testing.T) {
	said := func(message string) *dd.StatusError { return &dd.StatusError{Status: http.StatusOK, Message: message} }
	if stop := providerError(said("invalid_request_error: prompt is too long")).Stop(); stop != model.TooLong {
		t.Errorf("got %q", stop)
	}
	for message, want := range map[string]model.FailureKind{
		"rate_limit_error: slow down": model.Overloaded, "api_error: oops": model.Retry,
		"rate_limit_exceeded: add a card under billing": model.Overloaded, "RESOURCE_EXHAUSTED: try later": model.Overloaded,
		"insufficient_quota: pay up": model.Fatal, "invalid_request_error: no": model.Rejected,
	} {
		if got := failure(said(message), providerError(said(message)), dd.Account{}); got.Kind != want {
			t.Errorf("%s: got kind %d", message, got.Kind)
		}
	}
	for finish, want := range map[string]model.Stop{"end_turn": model.Done, "MAX_TOKENS": model.CutOff, "content_filter": model.Refused} {
		if got := reply(dd.Completion{Content: "{", FinishReason: finish}, dd.Inference{}); got.Stop != want {
			t.Errorf("%s: got %s", finish, got.Stop)
		}
	}
}

func TestOpenSaysWhatToChoose(t *testing.T) {
	fake := datadogtest.New(t)
	for name, want := range map[string]string{
		"datadog/openai":         "datadog/PROVIDER/ID",
		"datadog/acme/x":         "vertex-ai",
		"datadog/azure_openai/x": "no azure-openai account",
		"datadog/openai/locked":  datadogtest.SecondModel,
	} {
		_, err := openOver(t, fake, dd.API, name)
		if kind, hint := problem.Of(err); kind != problem.Usage || !strings.Contains(err.Error()+hint, want) {
			t.Errorf("%s: %v; %s", name, err, hint)
		}
	}
}

func TestOtherBackends(t *testing.T) {
	fake, name := datadogtest.New(t), "datadog/anthropic/"+datadogtest.Model
	if _, err := openOver(t, fake, dd.MCP, name); err == nil || !strings.Contains(err.Error(), "the mcp backend has no way") {
		t.Errorf("over mcp: %v", err)
	}
	fake.InstallPup(t.TempDir())
	p, err := openOver(t, fake, dd.Pup, name)
	if err != nil {
		t.Fatal(err)
	}
	if reply, err := p.Complete(t.Context(), request); err != nil || !strings.Contains(reply.Text, `"boolean_eval":true`) {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestRoomIsTheEvaluatorsUntilRefused(t *testing.T) {
	p := &provider{}
	if got := p.inference(request, p.current).MaxTokens; got != 8192 {
		t.Errorf("max_tokens is %d", got)
	}
	for _, message := range []string{
		"'max_tokens' is not supported; use 'max_completion_tokens'", "max_completion_tokens is too large",
		"Unknown parameter: 'response_format.json_schema.type'",
	} {
		if !p.adapt(p.current, providerError(&dd.StatusError{Status: http.StatusOK, Message: message})) {
			t.Errorf("nothing is learnt from %q", message)
		}
	}
	got := p.inference(request, p.current)
	providertest.Equal(t, "max_tokens", got.MaxTokens, 0)
	providertest.Equal(t, "max_completion_tokens", got.MaxCompletionTokens, 2148)
	providertest.Equal(t, "the schema is wrapped", strings.Contains(got.Schema, `"strict":true`), true)
}
