package wire

import (
	"errors"
	"net/http"
	"sync"

	"github.com/judgefit/judgefit/internal/model"
)

// Format is how a server is asked to hold a reply to its schema, from the strictest down.
type Format int

// The formats.
const (
	JSONSchema Format = iota
	JSONObject
	PlainText
)

// Options are the parts of a request that a server may turn down, and that we can do without.
// Each changes one way only, so adapting comes to an end.
type Options struct {
	NoTemperature bool
	// CompletionTokens names the limit max_completion_tokens.
	CompletionTokens bool
	// MarkCache marks the system message as the prefix to cache.
	MarkCache bool
	Format    Format
	// Thinking is the room that is added to a request's MaxTokens.
	Thinking int
}

// System returns the request's system message, with the schema in words where the server does not enforce it.
func (o Options) System(req model.Request) string {
	if req.Schema == nil || o.Format == JSONSchema {
		return req.System
	}
	return req.System + "\n\nReply with one JSON object, and nothing else, that follows this JSON Schema:\n" + string(req.Schema)
}

// Adapter learns which Options a server takes. It is safe for concurrent use.
type Adapter struct {
	usualThinking int

	mu      sync.Mutex
	learned Options
	// mostThinking is the most room that the server has not refused, or -1 before any refusal.
	mostThinking int
}

// NewAdapter starts from what the server is known to take.
func NewAdapter(known Options) *Adapter {
	return &Adapter{usualThinking: known.Thinking, learned: known, mostThinking: -1}
}

// Options returns those to try first for a request.
func (a *Adapter) Options(req model.Request) Options {
	a.mu.Lock()
	defer a.mu.Unlock()
	o := a.learned
	o.Thinking += req.ExtraRoom
	if a.mostThinking >= 0 {
		o.Thinking = min(o.Thinking, a.mostThinking)
	}
	return o
}

// Send repeats send for as long as the server turns down an option. Such refusals are not
// billed. It notes in the reply how the request was sent.
func (a *Adapter) Send(req model.Request, send func(Options) (model.Reply, error)) (model.Reply, error) {
	for o := a.Options(req); ; {
		reply, err := send(o)
		if refusal, ok := errors.AsType[*ServiceError](err); ok && a.adapt(&o, req, refusal) {
			continue
		}
		if !o.NoTemperature {
			reply.Temperature = new(0.0)
		}
		if o.Thinking != a.usualThinking {
			reply.MaxTokens = req.MaxTokens + o.Thinking
		}
		reply.SchemaInWords = req.Schema != nil && o.Format != JSONSchema
		return reply, err
	}
}

// adapt drops the option that was refused, and reports whether there was one. It is
// dropped for later requests too, unless the refusal was about this one's schema or length.
func (a *Adapter) adapt(o *Options, req model.Request, e *ServiceError) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	aboutOption := e.Stop() == "" && (e.Invalid() || e.Status == http.StatusNotImplemented)
	switch {
	case o.MarkCache && e.Mentions("prompt_cache", "prompt caching"):
		o.MarkCache, a.learned.MarkCache = false, false
	case aboutOption && !o.NoTemperature && e.Mentions("temperature"):
		o.NoTemperature, a.learned.NoTemperature = true, true
	case aboutOption && !o.CompletionTokens && e.Mentions("max_completion_tokens") && e.Mentions("unsupported", "not supported", "instead"):
		o.CompletionTokens, a.learned.CompletionTokens = true, true
	case aboutOption && req.Schema != nil && o.Format < PlainText && e.Mentions("response_format", "json_schema", "json_object", "structured output", "outputconfig", "output_config", "grammar", "schema is too complex"):
		o.Format++
		if !e.Mentions("invalid schema", "too large", "too complex") {
			a.learned.Format = max(a.learned.Format, o.Format)
		}
	case e.Invalid() && o.Thinking > 0 && e.Stop() != model.CutOff && e.Mentions("max_tokens", "max_completion_tokens", "maxtokens", "maxoutputtokens", "maximum tokens", "in the completion", "output tokens"):
		promptIsShort := model.Tokens(req.System+req.User) < min(o.Thinking, 4096)
		o.Thinking = o.Thinking / 2 / 512 * 512
		if (aboutOption || promptIsShort) && (a.mostThinking < 0 || o.Thinking < a.mostThinking) {
			a.mostThinking = o.Thinking
		}
	default:
		return false
	}
	return true
}
