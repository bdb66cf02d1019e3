package datadog

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
)

// site is one of Datadog's regions. An organisation and its keys exist on exactly one.
type site struct {
	name   string
	uiHost string
	noMCP  bool
}

var sites = []site{
	{name: "datadoghq.com", uiHost: "app.datadoghq.com"},
	{name: "datadoghq.eu", uiHost: "app.datadoghq.eu"},
	{name: "us3.datadoghq.com", uiHost: "us3.datadoghq.com"},
	{name: "us5.datadoghq.com", uiHost: "us5.datadoghq.com"},
	{name: "ap1.datadoghq.com", uiHost: "ap1.datadoghq.com"},
	{name: "ap2.datadoghq.com", uiHost: "ap2.datadoghq.com"},
	{name: "uk1.datadoghq.com", uiHost: "uk1.datadoghq.com"},
	{name: "ddog-gov.com", uiHost: "app.ddog-gov.com", noMCP: true},
	{name: "us2.ddog-gov.com", uiHost: "us2.ddog-gov.com", noMCP: true},
	{name: "datad0g.com", uiHost: "dd.datad0g.com"},
}

// findSite reads DD_SITE, into which people also paste the address of the UI or the
// API. Only known sites pass, so that a typing mistake cannot send keys to a stranger.
func findSite(value string) (site, error) {
	host := strings.ToLower(cmp.Or(strings.TrimSpace(value), sites[0].name))
	host, _, _ = strings.Cut(strings.TrimPrefix(host, "https://"), "/")
	var names []string
	for _, s := range sites {
		if host == s.name || host == s.uiHost || host == "api."+s.name {
			return s, nil
		}
		names = append(names, s.name)
	}
	// The value is not quoted: it may be a key that was put in the wrong variable.
	return site{}, problem.New(problem.Usage, "%w: DD_SITE names none of Datadog's sites", ErrWrongSite).
		Try("set DD_SITE to one of %s", strings.Join(names, ", "))
}

func (s site) apiURL(getenv func(string) string) (string, error) {
	u, err := endpoint(getenv, "DD_API_URL", "https://api."+s.name)
	if err != nil {
		return "", err
	}
	u.RawQuery = ""
	return strings.TrimRight(u.String(), "/"), nil
}

func (s site) mcpURL(getenv func(string) string) (*url.URL, error) {
	if s.noMCP && getenv("DD_MCP_URL") == "" {
		return nil, errors.New(s.name + " has no MCP server")
	}
	u, err := endpoint(getenv, "DD_MCP_URL", "https://mcp."+s.name+"/api/unstable/mcp-server/mcp")
	if err != nil {
		return nil, err
	}
	if query := u.Query(); !query.Has("toolsets") {
		query.Set("toolsets", "llmobs")
		u.RawQuery = query.Encode()
	}
	return u, nil
}

func endpoint(getenv func(string) string, variable, otherwise string) (*url.URL, error) {
	u, err := url.Parse(cmp.Or(strings.TrimSpace(getenv(variable)), otherwise))
	if err != nil || u.Host == "" || u.User != nil || u.Scheme != "https" && u.Scheme != "http" {
		return nil, problem.New(problem.Usage, "%s is not an http or https address without a user name", variable).
			Try("unset %s to use %s", variable, otherwise)
	}
	u.Fragment = ""
	return u, nil
}

// credentials are a pair of keys, or a token.
type credentials struct{ apiKey, appKey, token string }

func readCredentials(getenv func(string) string) credentials {
	return credentials{
		apiKey: strings.TrimSpace(getenv("DD_API_KEY")),
		appKey: strings.TrimSpace(getenv("DD_APP_KEY")),
		token:  strings.TrimSpace(getenv("DD_ACCESS_TOKEN")),
	}
}

// header signs a request. The token wins, as it does in pup. REST and MCP spell the
// keys' headers differently.
func (c credentials) header(apiKeyName, appKeyName string) (http.Header, error) {
	const hint = "set DD_API_KEY and DD_APP_KEY, or DD_ACCESS_TOKEN; or use --backend pup after `pup auth login`"
	header := http.Header{"User-Agent": {"judgefit"}}
	switch {
	case strings.ContainsFunc(c.apiKey+c.appKey+c.token, unicode.IsControl):
		return nil, problem.New(problem.Usage, "a Datadog key or token has a line break in it").Try(hint)
	case c.token != "":
		header.Set("Authorization", "Bearer "+c.token)
	case c.apiKey != "" && c.appKey != "":
		header.Set(apiKeyName, c.apiKey)
		header.Set(appKeyName, c.appKey)
	case c.apiKey != "":
		return nil, problem.New(problem.Usage, "DD_API_KEY is set, but DD_APP_KEY is not").Try(hint)
	case c.appKey != "":
		return nil, problem.New(problem.Usage, "DD_APP_KEY is set, but DD_API_KEY is not").Try(hint)
	default:
		return nil, problem.New(problem.Usage, "there are no Datadog credentials").Try(hint)
	}
	return header, nil
}

// scrub makes words from outside fit for an error: one short line, without the keys
// that a server or a program may have echoed.
func (c credentials) scrub(text string) string {
	for _, secret := range []string{c.token, c.appKey, c.apiKey} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[hidden]")
		}
	}
	return phrase.Line(text)
}
