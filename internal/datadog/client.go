// Package datadog is the client for Datadog LLM Observability, and annotation queues
// as a source. Start at Open. ReadQueue and FetchContent make a queue into a Dataset;
// Evaluator and PutEvaluator serve publishing; Infer calls a model of the organisation.
//
// The client is written by hand because the generated one silently drops the labels of
// a real reply. It has no call that writes to a queue or that enables an evaluator.
package datadog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/judgefit/judgefit/internal/problem"
)

// The backends.
const (
	API = "api" // REST, with keys or a token from the environment
	Pup = "pup" // REST, through Datadog's pup program and its login
	MCP = "mcp" // Datadog's MCP server
)

// Config says how to reach Datadog.
type Config struct {
	Backend string
	// Getenv reads the DD_ variables, and the PATH on which pup is found.
	Getenv func(string) string
	// Notify hears what the user should know at once: a fallback, or a long wait for a
	// rate limit. It may be nil, and may be called from any goroutine.
	Notify func(string)
	// ProjectID stands in for a queue's own project, and decides between queues of one name.
	ProjectID string
	// Timeout bounds one attempt at a request whose context has no deadline. 0 means two minutes.
	Timeout time.Duration
}

// service is what a backend can do. A thing that is absent is errNotFound, a thing that
// the backend has no way to do is ErrUnsupported, and a reply is whole or it is an error.
type service interface {
	queues(ctx context.Context) ([]queue, error)
	labelSchemas(ctx context.Context, queueID string) ([]labelSchema, error)
	interactions(ctx context.Context, queueID string) ([]interaction, error)
	projectName(ctx context.Context, id string) (string, error)

	interactionEvents(ctx context.Context, queueID, rowID string) ([]event, error)
	// experimentEvents returns the event that stands for each of the traces that it finds.
	experimentEvents(ctx context.Context, projectID string, traceIDs map[string]bool) (map[string]event, error)
	searchSpans(ctx context.Context, filter spanFilter) ([]event, error)
	hasTraffic(ctx context.Context, mlApp string) (bool, error)

	evaluators(ctx context.Context) ([]Evaluator, error)
	evaluator(ctx context.Context, name string) (Evaluator, error)
	canWrite(e Evaluator) error
	putEvaluator(ctx context.Context, e Evaluator) error

	close() error
}

// Client is a connection to one organisation. It is safe for concurrent use.
type Client struct {
	config Config

	mu          sync.Mutex
	link        link
	fallbackErr error                // why pup could not take over, so that it is tried once
	touched     map[string]time.Time // by row id: when it was last labelled, else queued
	projects    map[string]string    // names by id
}

// link is the backend that serves at the moment.
type link struct {
	backend string
	service service
	site    site
}

// Open connects, and checks the credentials with one real call.
func Open(ctx context.Context, config Config) (*Client, error) {
	if config.Notify == nil {
		config.Notify = func(string) {}
	}
	config.Timeout = cmp.Or(config.Timeout, usualTimeout)
	c := &Client{config: config, touched: map[string]time.Time{}, projects: map[string]string{}}
	var err error
	switch config.Backend {
	case API:
		c.link, err = openAPI(ctx, config)
	case Pup:
		c.link, err = openPup(ctx, config)
	case MCP:
		if c.link, err = openMCP(ctx, config); err != nil && ctx.Err() == nil {
			c.link.backend = MCP
			_, err = c.fallBack(ctx, err)
		}
	default:
		err = problem.New(problem.Usage, "%q is not a Datadog backend", config.Backend).Try("use --backend api, pup or mcp")
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Backend names the backend that serves now, which is Pup after a fallback.
func (c *Client) Backend() string { return c.current().backend }

// FellBack reports whether MCP failed and pup took over.
func (c *Client) FellBack() bool { return c.Backend() != c.config.Backend }

// EvaluationsURL is the page of the site that lists the evaluators.
func (c *Client) EvaluationsURL() string {
	return "https://" + c.current().site.uiHost + "/llm/evaluations"
}

// Close releases the connection.
func (c *Client) Close() error { return c.current().service.close() }

func (c *Client) current() link {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.link
}

// withFallback runs one operation on the backend, and again on pup if the MCP server failed.
// The other backends never fall back, since the record names the one that was chosen.
func withFallback[T any](ctx context.Context, c *Client, operation func(service) (T, error)) (T, error) {
	result, err := operation(c.current().service)
	if _, failed := errors.AsType[mcpFailure](err); !failed || ctx.Err() != nil {
		return result, err
	}
	next, err := c.fallBack(ctx, err)
	if err != nil {
		return result, err
	}
	return operation(next)
}

func (c *Client) fallBack(ctx context.Context, cause error) (service, error) {
	next, switched, err := c.switchToPup(ctx)
	if err != nil {
		kind, hint := problem.Of(cause)
		if hint == "" {
			hint = "use --backend api, or install pup and run `pup auth login`"
		}
		return nil, problem.New(kind, "%w; pup could not take over: %s", cause, err.Error()).Try("%s", hint)
	}
	if switched {
		c.config.Notify(fmt.Sprintf("The mcp backend failed (%v). Falling back to pup.", cause))
	}
	return next, nil
}

func (c *Client) switchToPup(ctx context.Context) (next service, switched bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.link.backend == Pup || c.fallbackErr != nil {
		return c.link.service, false, c.fallbackErr
	}
	pup, err := openPup(ctx, c.config)
	if err == nil && c.link.service != nil && pup.site != c.link.site {
		err = fmt.Errorf("it is signed in to %s, and this run reads %s", pup.site.name, c.link.site.name)
	}
	if err != nil {
		if ctx.Err() == nil {
			c.fallbackErr = err
		}
		return nil, false, err
	}
	if c.link.service != nil {
		go c.link.service.close() // it waits for calls in flight, and the server has failed anyway
	}
	c.link = pup
	return pup.service, true, nil
}
