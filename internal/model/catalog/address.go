package catalog

import (
	"net/url"
	"strings"
)

// API is a wire format.
type API string

// The wire formats.
const (
	ChatCompletions API = "openai"
	Messages        API = "anthropic"
	// VertexMessages is Messages with the model in the URL, and the version in the body.
	VertexMessages API = "anthropic-vertex"
	Converse       API = "bedrock"
)

// Speaks returns the wire format of a model named PROVIDER/ID, and its ID in that format.
func Speaks(model string) (api API, id string) {
	provider := Of(model)
	_, id, _ = strings.Cut(model, "/")
	switch {
	case provider != Vertex || strings.Contains(id, "/"):
		return provider.API, id
	case strings.HasPrefix(id, "claude"):
		return VertexMessages, id
	}
	return provider.API, "google/" + id
}

// URL returns where a request for the model goes, given the provider's base URL. It keeps the base's query.
func (a API) URL(base, id string) string {
	base, query, hasQuery := strings.Cut(base, "?")
	full := strings.TrimRight(base, "/") + map[API]string{
		ChatCompletions: "/chat/completions",
		Messages:        "/v1/messages",
		VertexMessages:  "/" + url.PathEscape(id) + ":rawPredict",
		Converse:        "/model/" + url.QueryEscape(id) + "/converse", // AWS escapes the colon too
	}[a]
	if hasQuery {
		full += "?" + query
	}
	return full
}
