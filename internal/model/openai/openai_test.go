package openai

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
	"github.com/judgefit/judgefit/internal/model/providertest"
	"github.com/judgefit/judgefit/internal/model/wire"
)

func openWith(t testing.TB, opener model.Opener, baseURL string, env ...string) model.Provider {
	p, err := opener(t.Context(), model.Config{Name: "openai/org/m", BaseURL: baseURL, Getenv: providertest.Env(env...)})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func open(t testing.TB, url string) model.Provider {
	return openWith(t, Open, url+"/v1", "JUDGEFIT_API_KEY", providertest.Key)
}

var complete = providertest.Complete

func TestProvider(t *testing.T) {
	providertest.Run(t, open)
	providertest.RunBatches(t, open)
}

func TestOpenAIKeyGoesOnlyWhereItsOwnerPointsIt(t *testing.T) {
	env := []string{"OPENAI_API_KEY", "secret", "OPENAI_ORG_ID", "secret", "OPENAI_CUSTOM_HEADERS", "X-Own: secret"}
	for i := 0; i < len(env); i += 2 {
		t.Setenv(env[i], env[i+1])
	}
	server := modeltest.Start(modeltest.Options{Answer: providertest.Echo})
	defer server.Close()
	complete(t, openWith(t, Open, server.URL+"/v1", env...), providertest.Request(1))
	complete(t, openWith(t, OpenOllama, server.URL, env...), providertest.Request(1))
	for _, got := range server.Requests() {
		for name, values := range got.Header {
			if name == "Authorization" || strings.Contains(values[0], "secret") {
				t.Errorf("%s: %s was sent", name, values[0])
			}
		}
		if got.Model != "org/m" {
			t.Errorf("the model is %q", got.Model)
		}
	}
	complete(t, openWith(t, Open, "", append(env, "OPENAI_BASE_URL", server.URL+"/v1")...), providertest.Request(1))
	if got := server.Requests()[2].Header.Get("Authorization"); got != "Bearer secret" {
		t.Errorf("OPENAI_BASE_URL got %q", got)
	}
}

func TestDefaultURLs(t *testing.T) {
	p := openWith(t, Open, "", "OPENAI_API_KEY", "k").(batching)
	params := p.params(providertest.Request(1), p.adapter.Options(providertest.Request(1)))
	providertest.Equal(t, "URL", p.traits.URL, "https://api.openai.com/v1")
	providertest.Equal(t, "temperature is sent", params.Temperature.Valid(), false)
	providertest.Equal(t, "max_tokens is sent", params.MaxTokens.Valid(), false)
	for host, want := range map[string]string{
		"": "http://127.0.0.1:11434/v1", "0.0.0.0": "http://127.0.0.1:11434/v1", ":9": "http://127.0.0.1:9/v1",
		"box": "http://box:11434/v1", "[::1]": "http://[::1]:11434/v1", "https://box/": "https://box/v1",
	} {
		if got := openWith(t, OpenOllama, "", "OLLAMA_HOST", host).(*provider).traits.URL; got != want {
			t.Errorf("OLLAMA_HOST=%s gives %s, want %s", host, got, want)
		}
	}
}

func TestRefusedParametersAreDroppedOnce(t *testing.T) {
	plain := providertest.Serve(t, modeltest.Options{})
	if got := complete(t, open(t, plain.URL), providertest.Request(1)).Temperature; got == nil || *got != 0 {
		t.Errorf("temperature is %v, want 0", got)
	}
	server := providertest.Serve(t, modeltest.Options{Reasoning: true})
	p := open(t, server.URL)
	for i := range 3 {
		if got := complete(t, p, providertest.Request(i)).Temperature; got != nil {
			t.Errorf("temperature %v was recorded and not sent", *got)
		}
	}
	if got := server.Stats().Invalid; got != 2 {
		t.Errorf("%d requests were refused, want 2", got)
	}
}

func TestRoomForThinkingGivesWayToASmallContext(t *testing.T) {
	var calls int
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Ratelimit-Remaining-Requests", "0")
		w.Header().Set("X-Ratelimit-Reset-Requests", "1.5s")
		if r.Method == http.MethodPost {
			calls++
		}
		if calls == 1 {
			http.Error(w, `{"object":"error","message":"This model's maximum context length is 4096 tokens. However, you requested 4500 tokens (104 in the messages, 4396 in the completion).","code":400}`, http.StatusBadRequest)
			return
		}
		_, _ = w.Write([]byte(`{"choices":[{"message":{"content":"ok"},"finish_reason":"stop"}]}`))
	}))
	defer server.Close()
	if got := complete(t, open(t, server.URL), providertest.Request(1)); got.Text != "ok" || got.Pause != 1500*time.Millisecond {
		t.Errorf("got %+v", got)
	}
}

func TestLlamaServerIsGivenItsSlots(t *testing.T) {
	server := providertest.Serve(t, modeltest.Options{Llama: true, Slots: 3, Queue: true, Latency: 2 * time.Millisecond})
	providertest.CallAll(t, providertest.NewClient(t, open(t, server.URL)), 60)
	if got := server.Stats().Peak; got > 3 {
		t.Errorf("%d requests at once", got)
	}
}

func TestOllamaCutIsNotAnAnswer(t *testing.T) {
	english := func(tokens int) string { return strings.Repeat("the cat sat. ", tokens*4/13) }
	for name, c := range map[string]struct {
		text    string
		counted int
		want    model.Stop
	}{
		"whole":                {english(3000), 2700, model.Done},
		"whole, by chance 2^n": {english(2200), 2048, model.Done},
		"padded":               {english(1500) + strings.Repeat(" ", 20_000), 1600, model.Done},
		"Russian":              {strings.Repeat("кот сидел. ", 500), 1800, model.Done},
		"no count":             {english(3000), 0, model.Done},
		"just over":            {english(4200), 2050, model.TooLong},
		"dense and just over":  {english(3000), 2050, model.TooLong},
		"Chinese":              {strings.Repeat("猫坐着。", 1800), 2050, model.TooLong},
		"far over":             {english(30_000), 3000, model.TooLong},
	} {
		server := providertest.Serve(t, modeltest.Options{Answer: func(model.Request) model.Reply {
			return model.Reply{Text: "yes", Usage: model.Usage{Input: c.counted, Output: 1}}
		}})
		p := openWith(t, OpenOllama, server.URL, "JUDGEFIT_API_KEY", providertest.Key)
		if got := complete(t, p, model.Request{User: c.text, MaxTokens: 10}); got.Stop != c.want {
			t.Errorf("%s: got %s, want %s", name, got.Stop, c.want)
		}
	}
}

// BenchmarkCall is the whole path of a call. It includes the fake server's own work.
func BenchmarkCall(b *testing.B) {
	server := providertest.Serve(b, modeltest.Options{Forget: true, Answer: func(model.Request) model.Reply {
		return model.Reply{Text: `{"reasoning":"The answer names the right card and says what to do next.","label":true}`}
	}})
	judge, req := providertest.NewClient(b, open(b, server.URL)).As(model.Judge), providertest.Request(1)
	req.System, req.User = strings.Repeat("A rule of the rubric. ", 150), strings.Repeat("Some text of a row. ", 50)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if _, err := judge.Call(b.Context(), req, i); err != nil {
			b.Fatal(err)
		}
	}
}

func TestClassWithAQuotationMarkIsAsked(t *testing.T) {
	p, req := open(t, providertest.Serve(t, modeltest.Options{}).URL).(batching), providertest.Request(1)
	if !p.params(req, wire.Options{}).ResponseFormat.OfJSONSchema.JSONSchema.Strict.Value {
		t.Error("a plain schema is not strict")
	}
	req.Schema = []byte(strings.Replace(string(req.Schema), `"boolean"`, `"string","enum":["27\" screen"]`, 1))
	if got := complete(t, p, req); got.Stop != model.Done {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyTheSystemMessageIsCached(t *testing.T) {
	for id, want := range map[string]bool{"gpt-6.1-sol": true, "gpt-5.6": true, "gpt-5.4-mini": false, "gpt-4.1": false} {
		p, err := Open(t.Context(), model.Config{Name: "openai/" + id, Getenv: providertest.Env("OPENAI_API_KEY", "k")})
		if err != nil {
			t.Fatal(err)
		}
		line, err := p.(batching).BatchLine("key", model.Request{System: "Judge.", User: "row"})
		for _, part := range []string{`"prompt_cache_options":{"mode":"explicit"}`, `"text":"Judge.","prompt_cache_breakpoint":{"mode":"explicit"}`} {
			if err != nil || strings.Contains(string(line), part) != want {
				t.Errorf("%s: %v, %s", id, err, line)
			}
		}
	}
}

func TestRefusedCacheMarkIsDropped(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "prompt_cache") {
			http.Error(w, `{"error":{"message":"not supported on this model","param":"prompt_cache_options"}}`, http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"choices":[{"message":{"content":"ok"},"finish_reason":"stop"}]}`))
	}))
	defer server.Close()
	p := open(t, server.URL).(batching)
	p.adapter = wire.NewAdapter(wire.Options{MarkCache: true})
	if got := complete(t, p, model.Request{System: "Judge.", User: "row"}); got.Text != "ok" || p.adapter.Options(model.Request{}).MarkCache {
		t.Errorf("got %+v", got)
	}
}
