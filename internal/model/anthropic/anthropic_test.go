package anthropic

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
	"github.com/judgefit/judgefit/internal/model/providertest"
	"github.com/judgefit/judgefit/internal/problem"
)

func open(t testing.TB, url string) model.Provider {
	p, err := Open(t.Context(), model.Config{Name: "anthropic/m", Getenv: providertest.Env("ANTHROPIC_API_KEY", providertest.Key+"\n", "ANTHROPIC_BASE_URL", url)})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestProvider(t *testing.T) {
	providertest.Run(t, open)
	providertest.RunBatches(t, open)
}

func TestRefusedFieldIsToldApart(t *testing.T) {
	server := providertest.Serve(t, modeltest.Options{Answer: func(model.Request) model.Reply { return model.Reply{Stop: model.FieldRefused} }})
	if reply, err := open(t, server.URL).Complete(t.Context(), providertest.Request(1)); err != nil || reply.Stop != model.FieldRefused {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestLongReplyWithNoSystemOrSchema(t *testing.T) {
	server := providertest.Serve(t, modeltest.Options{})
	if _, err := open(t, server.URL).Complete(t.Context(), model.Request{User: "hello", MaxTokens: 30_000}); err != nil {
		t.Fatal(err)
	}
	if got := server.Requests()[0].MaxTokens; got != 30_000+8192 {
		t.Errorf("max_tokens is %d", got)
	}
}

func TestSchemaBoundsAreRejected(t *testing.T) {
	req := providertest.Request(1)
	req.Schema = []byte(strings.Replace(string(req.Schema), `"boolean"`, `"integer","minimum":0`, 1))
	_, err := open(t, providertest.Serve(t, modeltest.Options{}).URL).Complete(t.Context(), req)
	if err == nil || !strings.Contains(err.Error(), "minimum") {
		t.Errorf("got %v", err)
	}
}

func TestOpen(t *testing.T) {
	if traits := open(t, "").(batching).Traits(); traits.URL != "https://api.anthropic.com" || !traits.Hosted {
		t.Errorf("the default is %+v", traits)
	}
	for _, cfg := range []model.Config{
		{Name: "anthropic/m", Getenv: providertest.Env()},
		{Name: "anthropic/m", BaseURL: "http://localhost", Getenv: providertest.Env("ANTHROPIC_API_KEY", "k")},
	} {
		_, err := model.Providers{"anthropic": Open}.Open(t.Context(), cfg)
		if kind, hint := problem.Of(err); kind != problem.Usage || hint == "" {
			t.Errorf("got %v", err)
		}
	}
}

func TestSchemaTooLargeToCompileIsLeftToThePrompt(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "output_config") {
			http.Error(w, `{"type":"error","error":{"type":"invalid_request_error","message":"The compiled grammar is too large."}}`, http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"stop_reason":"end_turn","content":[{"type":"text","text":"{}"}]}`))
	}))
	defer server.Close()
	if reply, err := open(t, server.URL).Complete(t.Context(), providertest.Request(1)); err != nil || reply.Text != "{}" {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestWorkspaceIsNamed(t *testing.T) {
	server := providertest.Serve(t, modeltest.Options{})
	env := providertest.Env("ANTHROPIC_API_KEY", providertest.Key, "ANTHROPIC_BASE_URL", server.URL, "ANTHROPIC_WORKSPACE_ID", "wrkspc_1")
	p, err := Open(t.Context(), model.Config{Name: "anthropic/m", Getenv: env})
	if err == nil {
		_, err = p.Complete(t.Context(), providertest.Request(1))
	}
	if err != nil {
		t.Fatal(err)
	}
	if got := server.Requests()[0].Header.Get("anthropic-workspace-id"); got != "wrkspc_1" {
		t.Errorf("got %q", got)
	}
}
