// Package model is the one way to a language model. A Provider makes a single
// attempt; a Client adds stored replies, retries, rate control and the budget, and
// is the Caller that the judge and the writer use. Start with Providers.Open, NewMeter
// and NewClient.
package model

import (
	"context"
	"encoding/json"
	"errors"
	"time"
)

// Request is everything that is sent for one reply.
type Request struct {
	// System is the same for many requests, and comes first so that providers can cache it.
	System string
	User   string
	// Schema is a portable JSON schema, whose order of properties is kept on the wire.
	Schema     json.RawMessage
	SchemaName string
	// MaxTokens is room for the visible reply. A provider whose models think adds to it.
	MaxTokens int
	// ExtraRoom is more room for thinking. The Client sets it, for a model that has needed it.
	ExtraRoom int
}

// Stop says how a reply ended. Only Done has text worth reading.
type Stop string

// The ways in which a reply ends.
const (
	Done         Stop = "done"
	Refused      Stop = "refused"
	FieldRefused Stop = "field_refused" // the model will not fill a field named "reasoning"
	CutOff       Stop = "cut_off"
	TooLong      Stop = "too_long"    // the request does not fit the model's context
	Unreachable  Stop = "unreachable" // this request failed on every attempt while others succeed; never stored
)

// Reply is a model's answer to one Request.
type Reply struct {
	Text  string `json:"text,omitempty"`
	Stop  Stop   `json:"stop"`
	Usage Usage  `json:"usage"`
	// Temperature is what was sent, and nil when none was.
	Temperature *float64 `json:"temperature,omitempty"`
	// MaxTokens is the limit on the reply, where the model needed or took another than the usual one, and else 0.
	MaxTokens int `json:"max_tokens,omitempty"`
	// SchemaInWords is set where the server enforces no schema, so that the system message held it.
	SchemaInWords bool `json:"schema_in_words,omitempty"`
	// Seconds is how long the provider took. It is 0 for a batch's reply.
	Seconds float64 `json:"seconds,omitempty"`
	// Pause is how long the provider's rate headers ask every call to wait. It passes
	// from a Provider to the Client, and is zero in what a Caller returns.
	Pause time.Duration `json:"-"`
}

// Usage counts tokens. Input leaves out the cached ones.
type Usage struct {
	Input      int `json:"input"`
	Output     int `json:"output"`
	CacheRead  int `json:"cache_read,omitempty"`
	CacheWrite int `json:"cache_write,omitempty"`
}

// Prompt counts all the tokens that were sent.
func (u Usage) Prompt() int { return u.Input + u.CacheRead + u.CacheWrite }

// Caller gets replies. Equal requests with the same sample number get the same reply
// and are paid for once; another number asks afresh.
//
// Call returns an error only when further calls are pointless: a rejected key, a spent
// quota, a model that is down, ErrBudget or a cancelled context. Trouble with this one
// request is reported in Reply.Stop. It is safe for concurrent use.
type Caller interface {
	Call(ctx context.Context, req Request, sample int) (Reply, error)
}

// ErrBudget is returned for a call that would pass the limit on calls or cost.
var ErrBudget = errors.New("the budget is spent")
