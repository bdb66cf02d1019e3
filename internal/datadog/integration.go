package datadog

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/problem"
)

// The providers that serve a model in a region.
const (
	Bedrock = "amazon-bedrock"
	Vertex  = "vertex-ai"
)

// providers are spelled one way in the OpenAPI file's evaluator, and another in paths and in Datadog's SDK.
var providers = []struct{ name, path string }{
	{"openai", "openai"},
	{"anthropic", "anthropic"},
	{Bedrock, "amazon_bedrock"},
	{"azure-openai", "azure_openai"},
	{Vertex, "vertex_ai"},
	{"llm-proxy", "llmproxy"},
}

// Providers lists the model providers, spelled as in an evaluator's integration_provider.
func Providers() []string {
	names := make([]string, len(providers))
	for i, p := range providers {
		names[i] = p.name
	}
	return names
}

// ProviderName takes either of Datadog's spellings of a provider, and returns an evaluator's.
func ProviderName(provider string) (string, error) {
	name, _, err := spellings(provider)
	return name, err
}

// Spellings lists the ways in which an evaluator may have to name a provider.
func Spellings(provider string) []string {
	name, path, err := spellings(provider)
	if err != nil {
		return []string{provider}
	}
	return slices.Compact([]string{name, path})
}

func spellings(provider string) (name, path string, err error) {
	for _, p := range providers {
		if provider == p.name || provider == p.path {
			return p.name, p.path, nil
		}
	}
	return "", "", problem.New(problem.Usage, "%q is not a model provider in Datadog", provider).
		Try("use one of %s", strings.Join(Providers(), ", "))
}

// Account is the organisation's connection to a model provider.
type Account struct {
	// ID is the value of an evaluator's integration_account_id.
	ID   string `json:"id"`
	Name string `json:"account_name"`
	// Region, Azure and Vertex say where the account's models run, for those providers.
	Region string         `json:"account_region"`
	Azure  map[string]any `json:"azure_openai_metadata"`
	Vertex VertexPlace    `json:"vertex_ai_metadata"`
}

// VertexPlace is where in Google Cloud a model is called.
type VertexPlace struct {
	Project  string `json:"project,omitempty"`
	Location string `json:"location,omitempty"`
	// Projects are all that an account may use.
	Projects []string `json:"project_ids,omitempty"`
}

// Model is a model that an account knows.
type Model struct {
	ID        string `json:"model_id"`
	HasAccess bool   `json:"has_access"`
	// JSONSchema says that the model supports structured output.
	JSONSchema bool `json:"json_schema"`
}

// Inference is one call to a model.
type Inference struct {
	Model       string    `json:"model_id"`
	Messages    []Message `json:"messages"`
	Temperature *float64  `json:"temperature,omitempty"`
	MaxTokens   int       `json:"max_tokens,omitempty"`
	// MaxCompletionTokens is for the models that refuse MaxTokens.
	MaxCompletionTokens int `json:"max_completion_tokens,omitempty"`
	// Schema is a JSON schema, as text.
	Schema string `json:"json_schema,omitempty"`
}

// Completion is a model's reply.
type Completion struct {
	Content      string `json:"content"`
	FinishReason string `json:"finish_reason"`
	InputTokens  int    `json:"input_tokens"`
	OutputTokens int    `json:"output_tokens"`
}

// Accounts lists the organisation's accounts with a provider, each completed by Locate. On mcp it is ErrUnsupported.
func (c *Client) Accounts(ctx context.Context, provider string) ([]Account, error) {
	accounts, err := listIntegration[Account](ctx, c, provider, "/accounts")
	name, _ := ProviderName(provider)
	if err != nil || len(accounts) == 0 || name != Bedrock && name != Vertex {
		return accounts, err
	}
	evaluators, err := c.Evaluators(ctx)
	for i, account := range accounts {
		accounts[i] = c.Locate(name, account, evaluators)
	}
	return accounts, err
}

// Locate gives an account the region that it lacks: that of an evaluator which uses it, or
// else the one in its cloud's usual variables.
func (c *Client) Locate(provider string, account Account, evaluators []Evaluator) Account {
	var user Evaluator
	for _, e := range evaluators {
		if account.ID != "" && e.Text("llm_provider.integration_account_id") == account.ID {
			user = e
		}
	}
	getenv := c.config.Getenv
	switch provider {
	case Bedrock:
		account.Region = cmp.Or(account.Region, user.Text("llm_provider.bedrock.region"), getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION"))
	case Vertex:
		v := &account.Vertex
		if v.Project == "" && len(v.Projects) == 1 {
			v.Project = v.Projects[0]
		}
		v.Project = cmp.Or(v.Project, user.Text("llm_provider.vertex_ai.project"), getenv("GOOGLE_CLOUD_PROJECT"))
		v.Location = cmp.Or(v.Location, user.Text("llm_provider.vertex_ai.location"), getenv("GOOGLE_CLOUD_LOCATION"))
	}
	return account
}

// Models lists the models of an account. On mcp it is ErrUnsupported.
func (c *Client) Models(ctx context.Context, provider, accountID string) ([]Model, error) {
	return listIntegration[Model](ctx, c, provider, segment(accountID)+"/models")
}

func listIntegration[T any](ctx context.Context, c *Client, provider, suffix string) ([]T, error) {
	r, path, err := c.integration(provider)
	if err != nil {
		return nil, err
	}
	var items []T
	err = r.pacer.retry(ctx, func() error { return r.attempt(ctx, http.MethodGet, path+suffix, nil, &items) })
	return items, err
}

// Infer makes one attempt at a model call; repeating it is left to the caller, who
// pays. A provider's error inside a successful reply is a *StatusError with status 200.
func (c *Client) Infer(ctx context.Context, provider string, account Account, call Inference) (Completion, error) {
	r, path, err := c.integration(provider)
	if err != nil {
		return Completion{}, err
	}
	request := struct {
		Inference
		Azure   map[string]any `json:"azure_openai_metadata,omitempty"`
		Vertex  VertexPlace    `json:"vertex_ai_metadata,omitzero"`
		Bedrock map[string]any `json:"bedrock_metadata,omitempty"`
	}{Inference: call, Azure: account.Azure, Vertex: account.Vertex}
	if strings.HasSuffix(path, "bedrock") && account.Region != "" {
		request.Bedrock = map[string]any{"region": account.Region}
	}
	body, err := encode(request)
	if err != nil {
		return Completion{}, err
	}
	var reply struct {
		Response Completion `json:"response"`
		Error    object     `json:"error_response"`
	}
	if err := r.attempt(ctx, http.MethodPost, path+segment(account.ID)+"/inference", body, &reply); err != nil {
		return Completion{}, err
	}
	if said := strings.Trim(reply.Error.text("type")+": "+reply.Error.text("message"), ": "); said != "" {
		return Completion{}, &StatusError{Status: http.StatusOK, Message: r.keys.scrub(said)}
	}
	return reply.Response, nil
}

func (c *Client) integration(provider string) (*rest, string, error) {
	_, path, err := spellings(provider)
	if err != nil {
		return nil, "", err
	}
	r, ok := c.current().service.(*rest)
	if !ok {
		return nil, "", unsupported("list or call the organisation's models")
	}
	return r, v1 + "/integrations/" + path, nil
}

func unsupported(what string) error {
	return problem.New(problem.Usage, "%w: it has no way to %s", ErrUnsupported, what).Try("use --backend api or --backend pup")
}
