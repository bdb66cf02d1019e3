package export

import (
	"strings"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/wire"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/run"
)

// endpoint is where the measured model answers. It names the key's variable, and never holds a key.
type endpoint struct {
	// API is "openai" for Chat Completions, or "anthropic" for Messages.
	API         string `json:"api"`
	URL         string `json:"url"`
	Model       string `json:"model"`
	KeyVariable string `json:"key_variable"`
	// MaxTokens is set where the API demands a limit.
	MaxTokens int `json:"max_tokens,omitempty"`
	// Strict is set where OpenAI's strict mode takes the schema.
	Strict bool `json:"strict"`

	changes []string
}

// endpointOf keeps the server that was measured, so that items go nowhere the user has not
// chosen, and sends it no other key than judgefit would.
func endpointOf(final *run.Final, p *judge.Prompt) *endpoint {
	route, measuredBy := publish.RouteOf(final.Model), model.Config{Name: final.Model}.Provider()
	e := &endpoint{API: "openai", Model: route.Model, KeyVariable: "OPENAI_API_KEY", Strict: wire.Strict(p.Schema)}
	base, path := "https://api.openai.com/v1", "/chat/completions"
	switch {
	case route.Provider == "anthropic":
		e.API, e.KeyVariable, e.MaxTokens = "anthropic", "ANTHROPIC_API_KEY", p.MaxTokens()+wire.AnthropicThinking
		base, path = "https://api.anthropic.com", "/v1/messages"
	case measuredBy == "ollama" || route.Provider == "openai" && final.BaseURL != "":
		e.KeyVariable = "JUDGEFIT_API_KEY"
		e.changes = []string{"The length of the reply, and whether the model thinks, are left to the server. judgefit set a limit, and turned thinking off on llama-server."}
	case route.Provider == "openai":
		e.changes = []string{"The reply has no limit on its length. judgefit set one."}
	default:
		return nil
	}
	if measuredBy == "datadog" || measuredBy == "claude-cli" {
		e.changes = append(e.changes, "The judge was measured as "+final.Model+". The export calls that model at its provider's own API, where its defaults may differ.")
	} else {
		base = final.URL
	}
	e.URL = strings.TrimRight(base, "/") + path
	return e
}
