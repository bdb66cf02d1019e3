package export

import (
	"cmp"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/model/catalog"
	"github.com/judgefit/judgefit/internal/model/wire"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/run"
)

// endpoint is where the measured model answers. It names the key's variable, and never holds a key.
type endpoint struct {
	API         catalog.API `json:"api"`
	URL         string      `json:"url"`
	Model       string      `json:"model"`
	KeyVariable string      `json:"key_variable"`
	// MaxTokens is set where the API demands a limit.
	MaxTokens int `json:"max_tokens,omitempty"`
	// Strict is set where OpenAI's strict mode takes the schema.
	Strict bool `json:"strict"`
	// SchemaInWords is set where the server takes no schema.
	SchemaInWords bool `json:"schema_in_words,omitempty"`

	changes []string
}

// endpointOf keeps the server that was measured, so that items go nowhere the user has not
// chosen, and sends it no other key than judgefit would.
func endpointOf(final *run.Final, p *judge.Prompt) *endpoint {
	route, provider := publish.RouteOf(final.Model), catalog.Of(final.Model)
	base, indirect := final.URL, provider.API == ""
	api, id := catalog.Speaks(final.Model)
	if indirect {
		provider = catalog.ByDatadogName(route.Provider)
		api, id, base = provider.API, route.Model, provider.URL
	}
	if base == "" {
		return nil
	}
	e := &endpoint{API: api, URL: api.URL(base, id), Model: id, KeyVariable: provider.KeyVariable, Strict: wire.Strict(p.Schema), SchemaInWords: final.SchemaInWords}
	switch {
	case api != catalog.ChatCompletions:
		e.MaxTokens = cmp.Or(final.MaxTokens, p.MaxTokens()+wire.AnthropicThinking)
	case provider.KeyVariable == catalog.OwnKeyVariable || final.BaseURL != "":
		e.KeyVariable = catalog.OwnKeyVariable
		e.changes = []string{"The length of the reply, and whether the model thinks, are left to the server. judgefit set a limit, and turned thinking off on llama-server."}
	default:
		e.changes = []string{"The reply has no limit on its length. judgefit set one."}
	}
	if final.SchemaInWords {
		e.changes = append(e.changes, "The measured server took no JSON schema, so the system message holds it.")
	}
	if indirect {
		e.changes = append(e.changes, "The judge was measured as "+final.Model+". The export calls that model at its provider's own API, where its defaults may differ.")
	}
	if provider.KeyAdvice != "" {
		e.changes = append(e.changes, "The export cannot use your cloud login. "+provider.KeyAdvice)
	}
	return e
}
