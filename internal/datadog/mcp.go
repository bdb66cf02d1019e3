package datadog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"
)

// mcpFailure is a fault of the MCP server that pup would not share: it is down, lacks a
// tool, or gave a result that is cut short or in a shape that cannot be read.
type mcpFailure struct{ error }

func (f mcpFailure) Unwrap() error { return f.error }

func failMCP(format string, args ...any) error { return mcpFailure{fmt.Errorf(format, args...)} }

// mcpService is the service over Datadog's MCP server. No schema of its tools is published,
// so their arguments are learnt from the server, and their results are read loosely.
type mcpService struct {
	session *mcp.ClientSession
	tools   map[string]tool
	site    site
	keys    credentials
	pacer   *pacer
	limiter *rate.Limiter
	http    *http.Transport
}

type tool struct {
	Properties map[string]any `json:"properties"`
}

// optionalArguments are the arguments that can be left out for a tool that does not take them.
var optionalArguments = []string{"limit", "max_tokens", "root_spans_only", "telemetry", "to"}

func openMCP(ctx context.Context, config Config) (link, error) {
	s, err := findSite(config.Getenv("DD_SITE"))
	if err != nil {
		return link{}, err
	}
	address, err := s.mcpURL(config.Getenv)
	if err != nil {
		return link{}, err
	}
	t := &mcpService{site: s, keys: readCredentials(config.Getenv), pacer: newPacer(config), http: newTransport()}
	header, err := t.keys.header("DD_API_KEY", "DD_APPLICATION_KEY")
	if err != nil {
		return link{}, err
	}
	// Datadog asks for at most 50 calls in 10 seconds. A server on this machine is not theirs.
	t.limiter = rate.NewLimiter(4.5, 5)
	if ip, _ := netip.ParseAddr(address.Hostname()); ip.IsLoopback() {
		t.limiter.SetLimit(rate.Inf)
	}
	transport := &mcp.StreamableClientTransport{
		Endpoint: address.String(), HTTPClient: noRedirects(signer{t.http, header, t.keys}, config.Timeout), DisableStandaloneSSE: true,
	}
	err = t.pacer.retry(ctx, func() error { return t.cause(t.connect(ctx, transport)) })
	if err == nil {
		_, err = t.queues(ctx)
	}
	if err != nil {
		t.close()
		return link{}, explain(err, s, "mcp_read and llm_observability_read", false)
	}
	return link{MCP, t, s}, nil
}

func (t *mcpService) connect(ctx context.Context, transport mcp.Transport) error {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "judgefit", Version: "1"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return err
	}
	t.tools = map[string]tool{}
	for offered, err := range session.Tools(ctx, nil) {
		var schema tool
		if err == nil {
			err = recode(offered.InputSchema, &schema)
		}
		if err != nil {
			session.Close()
			return err
		}
		t.tools[offered.Name] = schema
	}
	t.session = session
	return nil
}

func (t *mcpService) close() error {
	defer t.http.CloseIdleConnections()
	if t.session != nil {
		_ = t.session.Close() // a server that cannot hear the goodbye changes nothing for the user
	}
	return nil
}

// signer adds the credentials. It also makes errors of the statuses that are worth
// repeating or naming, of which the SDK would keep only a sentence.
type signer struct {
	next   http.RoundTripper
	header http.Header
	keys   credentials
}

func (s signer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	maps.Copy(req.Header, s.header)
	resp, err := s.next.RoundTrip(req)
	if err != nil {
		return nil, outage{"cannot reach the MCP server: " + s.keys.scrub(err.Error())}
	}
	if status := resp.StatusCode; status/100 == 3 || status >= 500 ||
		status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusTooManyRequests {
		defer resp.Body.Close()
		return nil, refusal(resp, s.keys)
	}
	return resp, nil
}

// cause takes the signer's error out of the SDK's wrapping, and scrubs any other.
func (t *mcpService) cause(err error) error {
	if e, ok := errors.AsType[*StatusError](err); ok {
		return e
	}
	if e, ok := errors.AsType[outage](err); ok {
		return e
	}
	if err != nil {
		return errors.New("the MCP server: " + t.keys.scrub(err.Error()))
	}
	return nil
}

// argument finds what a tool calls its id of something, such as a queue.
func (t *mcpService) argument(name, thing string) string {
	properties := t.tools[name].Properties
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if properties[thing+"_id"] == nil && mentions(key, thing) && strings.HasSuffix(strings.ToLower(key), "id") {
			return key
		}
	}
	return thing + "_id"
}

// call runs a tool, and returns the text of its result.
func (t *mcpService) call(ctx context.Context, name string, args object) ([]byte, error) {
	schema, offered := t.tools[name]
	if !offered {
		return nil, failMCP("the MCP server does not offer the tool %s", name)
	}
	sent := map[string]any{"telemetry": object{"intent": "Fit an evaluator to the labels of an annotation queue."}}
	maps.Copy(sent, args)
	for key := range sent {
		if schema.Properties[key] == nil {
			if !slices.Contains(optionalArguments, key) {
				return nil, failMCP("the MCP tool %s has no argument %s", name, key)
			}
			delete(sent, key)
		}
	}
	var text []byte
	var fromTool bool
	err := t.pacer.retry(ctx, func() error {
		if err := t.limiter.Wait(ctx); err != nil {
			return err
		}
		result, err := t.session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: sent})
		fromTool = err == nil
		if err != nil {
			return t.cause(err)
		}
		text = resultText(result)
		if result.IsError {
			return t.toolError(text)
		}
		return nil
	})
	if err == nil || ctx.Err() != nil {
		return text, ctx.Err()
	}
	permission := "mcp_read and llm_observability_read"
	if name == writeTool {
		permission = "mcp_write and llm_observability_write"
	}
	err = explain(err, t.site, permission, fromTool)
	// An answer about the thing that was asked for would be the same through pup.
	if fromTool && !Temporary(err) && (name == writeTool || errors.Is(err, errNotFound) || errors.Is(err, ErrPermission)) {
		return nil, err
	}
	return nil, mcpFailure{err}
}

// resultText prefers the text, in which numbers are whole and keys are in order.
func resultText(result *mcp.CallToolResult) []byte {
	var text []byte
	for _, content := range result.Content {
		if block, ok := content.(*mcp.TextContent); ok {
			if json.Valid([]byte(block.Text)) {
				return []byte(block.Text)
			}
			text = append(text, block.Text...)
		}
	}
	if result.StructuredContent != nil && !result.IsError {
		text, _ = encode(result.StructuredContent) // it was decoded from JSON
	}
	return text
}

// toolStatuses give a tool's error, which is only words, the status that it stands for.
// The order matters: an outage that mentions something "not found" is still an outage.
var toolStatuses = []struct {
	words  *regexp.Regexp
	status int
}{
	{regexp.MustCompile(`(?i)\b(rate.limit|too many requests)`), http.StatusTooManyRequests},
	{regexp.MustCompile(`(?i)\b((http|status|code):? 5\d\d|internal (server )?error|unavailable|timed out|deadline exceeded|upstream)\b`), http.StatusInternalServerError},
	{regexp.MustCompile(`(?i)\b(forbidden|permission)`), http.StatusForbidden},
	{regexp.MustCompile(`(?i)\b(not found|no spans found|does not exist)\b`), http.StatusNotFound},
}

func (t *mcpService) toolError(text []byte) *StatusError {
	e := &StatusError{Status: http.StatusBadRequest, Message: errorText(text)}
	if e.Message == "" {
		e.Message = string(text)
	}
	e.Message = t.keys.scrub(e.Message)
	for _, known := range toolStatuses {
		if known.words.MatchString(e.Message) {
			e.Status = known.status
			break
		}
	}
	return e
}
