// Package trace holds what was reviewed: spans, the content of a row, and rows with
// their ratings. Every source, file or queue, ends in a Dataset.
package trace

// ContentType says what shape a row's content has.
type ContentType string

// The content types. Flat and Experiment rows have no span tree.
const (
	Flat       ContentType = "flat"
	Experiment ContentType = "experiment_trace"
	OneSpan    ContentType = "span"
	OneTrace   ContentType = "trace"
	Session    ContentType = "session"
)

// Content is everything of a row that a judge may be shown. It has no place for a
// label, a reason, a reviewer, an expected output or another evaluator's verdict.
type Content struct {
	Type ContentType `json:"type"`
	// Input and Output are the text of a row without spans. A row with spans may have
	// them too. Structured values are compact JSON, and chats are "role: text" lines.
	Input  string `json:"input,omitempty"`
	Output string `json:"output,omitempty"`
	// Request is set where Input is a chat that ends with the app's reply. It is the chat
	// without that reply, and stands for Input before a judge that must not see the output.
	Request string `json:"request,omitempty"`
	// Fields are the further columns that were chosen for the judge.
	Fields []Field `json:"fields,omitempty"`
	// Traces holds one trace, or a session's traces in order of time.
	Traces    []Trace `json:"traces,omitempty"`
	SessionID string  `json:"session_id,omitempty"`
	// SpanID names the span that was reviewed, in a OneSpan row.
	SpanID string `json:"span_id,omitempty"`
}

// Field is a named piece of text.
type Field struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Trace is the spans of one request: the root first, then the rest by start time.
type Trace struct {
	ID    string `json:"trace_id,omitempty"`
	Spans []Span `json:"spans"`
}

// Span is one step of a trace. Free-form values are decoded JSON with numbers kept
// as json.Number, so that 64-bit integers survive.
type Span struct {
	ID string `json:"span_id,omitempty"`
	// ParentID is empty on a root span.
	ParentID string `json:"parent_id,omitempty"`
	TraceID  string `json:"trace_id,omitempty"`
	Name     string `json:"name"`
	// Kind is agent, workflow, llm, tool, task, embedding or retrieval.
	Kind    string   `json:"kind"`
	MLApp   string   `json:"ml_app,omitempty"`
	Status  string   `json:"status,omitempty"`
	StartNS int64    `json:"start_ns,omitempty"`
	Tags    []string `json:"tags,omitempty"`
	// Input and Output have the keys value, messages (objects with role and content),
	// documents and parameters, as far as the span has them.
	Input           map[string]any `json:"input,omitempty"`
	Output          map[string]any `json:"output,omitempty"`
	Metadata        map[string]any `json:"metadata,omitempty"`
	Metrics         map[string]any `json:"metrics,omitempty"`
	ToolDefinitions []any          `json:"tool_definitions,omitempty"`
	// Request is to the value of Input what Content.Request is to Content.Input.
	Request string `json:"request,omitempty"`
}
