// Package catalog describes each model provider once: how it is named, chosen, published
// and exported. It imports no SDK, so any package may read it. Start at Of.
package catalog

import (
	"slices"
	"strings"
)

// Provider describes the first part of a model's name.
type Provider struct {
	Name string
	// DefaultModel is the provider's current mid-priced model. It is used when no model is
	// named and the provider has its key or its program.
	DefaultModel string
	// KeyVariable holds the key, and Program is a command that stands in for one.
	KeyVariable, Program string
	// KeyAdvice says how to fill KeyVariable, for a provider whose users often have a login and no key.
	KeyAdvice string
	// InsteadOfBaseURL is the advice for a provider that takes no --base-url, and is empty for one that does.
	InsteadOfBaseURL string
	// AnyServer is set where --base-url is the usual way to say which server is meant.
	AnyServer bool
	// Datadog is the provider that serves these models in an evaluator, or empty if there is none.
	Datadog string
	// API is what an export speaks, and URL the service's public address, where it has just one.
	// With no API, an export calls the provider that ByDatadogName gives.
	API API
	URL string
}

// OwnKeyVariable holds the key of a server that the user names. No provider's key is sent there.
const OwnKeyVariable = "JUDGEFIT_API_KEY"

// The providers.
var (
	Anthropic = Provider{
		Name: "anthropic", DefaultModel: "claude-sonnet-5-5", KeyVariable: "ANTHROPIC_API_KEY",
		InsteadOfBaseURL: "use openai/ID for a compatible server, or set ANTHROPIC_BASE_URL for a gateway to Anthropic",
		Datadog:          "anthropic", API: Messages, URL: "https://api.anthropic.com",
	}
	OpenAI = Provider{
		Name: "openai", DefaultModel: "gpt-6.1-sol", KeyVariable: "OPENAI_API_KEY", AnyServer: true,
		Datadog: "openai", API: ChatCompletions, URL: "https://api.openai.com/v1",
	}
	Bedrock = Provider{
		Name: "bedrock", KeyVariable: "AWS_BEARER_TOKEN_BEDROCK", InsteadOfBaseURL: "set AWS_REGION, or AWS_ENDPOINT_URL_BEDROCK_RUNTIME for a private endpoint",
		Datadog: "amazon-bedrock", API: Converse,
		KeyAdvice: "Make a Bedrock API key for it in the AWS console.",
	}
	Vertex = Provider{
		Name: "vertex", KeyVariable: "GOOGLE_OAUTH_ACCESS_TOKEN", InsteadOfBaseURL: "set GOOGLE_CLOUD_LOCATION, or GOOGLE_VERTEX_BASE_URL for a private endpoint",
		Datadog: "vertex-ai", API: ChatCompletions,
		KeyAdvice: "Give it the token that gcloud auth print-access-token prints, which lasts an hour.",
	}
	Azure = Provider{
		Name: "azure", KeyVariable: "AZURE_OPENAI_API_KEY", InsteadOfBaseURL: "set AZURE_OPENAI_ENDPOINT instead",
		Datadog: "azure-openai", API: ChatCompletions,
		KeyAdvice: "Give it the resource's key, or a Microsoft Entra token.",
	}
	// Datadog reaches Gemini's models through Vertex AI.
	Gemini = Provider{
		Name: "gemini", KeyVariable: "GEMINI_API_KEY", InsteadOfBaseURL: "set GOOGLE_GEMINI_BASE_URL for a gateway to Gemini",
		Datadog: Vertex.Datadog, API: ChatCompletions,
	}
	Ollama    = Provider{Name: "ollama", KeyVariable: OwnKeyVariable, API: ChatCompletions}
	ClaudeCLI = Provider{
		Name: "claude-cli", DefaultModel: Anthropic.DefaultModel, Program: "claude",
		InsteadOfBaseURL: "use openai/ID for a compatible server",
		Datadog:          Anthropic.Datadog,
	}
	// Datadog's models are named datadog/PROVIDER/ID, with PROVIDER as Datadog spells it.
	Datadog = Provider{Name: "datadog", InsteadOfBaseURL: "set DD_SITE or DD_API_URL instead"}
)

// All lists the providers, in the order in which a default model is looked for.
var All = []Provider{Anthropic, OpenAI, Bedrock, Vertex, Azure, Gemini, Ollama, ClaudeCLI, Datadog}

// Of returns the provider of a model named PROVIDER/ID, or the zero Provider.
func Of(model string) Provider {
	name, _, _ := strings.Cut(model, "/")
	return find(func(p Provider) bool { return p.Name == name })
}

// ByDatadogName returns the provider whose own API serves the models that an evaluator
// reaches under that name, or the zero Provider.
func ByDatadogName(name string) Provider {
	return find(func(p Provider) bool { return name != "" && p.Datadog == name && p.API != "" })
}

func find(matches func(Provider) bool) Provider {
	if i := slices.IndexFunc(All, matches); i >= 0 {
		return All[i]
	}
	return Provider{}
}

// InDatadog returns the provider and the ID by which Datadog knows a model. For a model
// behind Datadog, the provider is spelled as the user spelled it.
func InDatadog(model string) (provider, id string) {
	_, id, _ = strings.Cut(model, "/")
	if Of(model) == Datadog {
		provider, id, _ = strings.Cut(id, "/")
		return provider, id
	}
	if Of(model) == Vertex {
		id = strings.TrimPrefix(id, "google/")
	}
	return Of(model).Datadog, id
}

// IsClaude reports whether a model is one of Anthropic's, by whatever route.
func IsClaude(model string) bool { return strings.Contains(strings.ToLower(model), "claude") }

// Prefixes returns each provider's name with its slash.
func Prefixes() []string {
	prefixes := make([]string, len(All))
	for i, p := range All {
		prefixes[i] = p.Name + "/"
	}
	return prefixes
}
