package datadog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/trace"
)

// event is a span or an experiment's event as it arrives. Only the REST span's shape is
// specified, so each field is also looked for under meta, where the SDK puts it.
type event struct{ object }

func (e event) traceID() string { return e.text("trace_id") }
func (e event) spanID() string  { return e.text("span_id") }

func (e event) parentID() string {
	if id := e.text("parent_id"); id != "undefined" && id != "0" {
		return id
	}
	return ""
}

func (e event) sessionID() string { return cmp.Or(e.text("session_id"), e.tag("session_id")) }
func (e event) mlApp() string     { return cmp.Or(e.text("ml_app"), e.tag("ml_app")) }
func (e event) input() any        { return e.value("input", "meta.input") }
func (e event) output() any       { return e.value("output", "meta.output") }

func (e event) expectedOutput() string {
	return asText(e.value("expected_output", "meta.expected_output", "metadata.expected_output", "meta.metadata.expected_output"))
}

func (e event) tags() []string {
	var tags []string
	for _, item := range e.list("tags") {
		if tag, ok := item.(string); ok {
			tags = append(tags, tag)
		}
	}
	return tags
}

func (e event) tag(key string) string {
	for _, tag := range e.tags() {
		if value, ok := strings.CutPrefix(tag, key+":"); ok {
			return value
		}
	}
	return ""
}

// span copies what a judge may see. Other evaluators' verdicts and the expected output
// would give the answer away, and stay behind.
func (e event) span() trace.Span {
	return trace.Span{
		ID: e.spanID(), ParentID: e.parentID(), TraceID: e.traceID(),
		Name: e.text("name"), Kind: e.text("span_kind", "meta.span.kind", "kind"),
		MLApp: e.mlApp(), Status: e.text("status"), StartNS: e.integer("start_ns"), Tags: e.tags(),
		Input: spanIO(e.input()), Output: spanIO(e.output()),
		Metadata:        withoutAnswer(e.child("metadata", "meta.metadata")),
		Metrics:         withoutAnswer(e.child("metrics")),
		ToolDefinitions: e.list("tool_definitions", "meta.tool_definitions"),
	}
}

func withoutAnswer(o object) map[string]any {
	o = maps.Clone(o)
	delete(o, "expected_output")
	if len(o) == 0 {
		return nil
	}
	return o
}

// spanIO reads a span's input or output. Anything but the usual wrapping is its value.
func spanIO(v any) map[string]any {
	o := asObject(v)
	if v == nil || o != nil && (len(o) == 0 || slices.ContainsFunc(ioKeys, func(key string) bool { _, has := o[key]; return has })) {
		return withoutAnswer(o)
	}
	return map[string]any{"value": asText(v)}
}

var ioKeys = []string{"value", "messages", "documents", "parameters", "prompt"}

// asText writes an experiment's value, which is any JSON, as a judge reads it.
func asText(v any) string {
	switch x := v.(type) {
	case nil:
		return ""
	case string:
		return x
	case []any:
		if chat, ok := chatText(x); ok {
			return chat
		}
	case map[string]any:
		if inner := object(x).value("value", "messages"); len(x) == 1 && inner != nil {
			return asText(inner)
		}
		x = withoutAnswer(x)
		if x == nil {
			return ""
		}
		v = x
	}
	data, _ := encode(v) // it was decoded from JSON
	return string(data)
}

// chatText declines messages that hold more than a role and text, such as tool calls.
func chatText(messages []any) (string, bool) {
	lines := make([]string, len(messages))
	for i, item := range messages {
		m := asObject(item)
		content, isText := m["content"].(string)
		if len(m) != 2 || !isText || m.text("role") == "" {
			return "", false
		}
		lines[i] = m.text("role") + ": " + content
	}
	return strings.Join(lines, "\n"), len(lines) > 0
}

// experimentScan keeps, for each wanted trace, the event that holds the experiment's
// input and output: the root, or failing that the first.
type experimentScan struct {
	open  map[string]bool
	found map[string]event
}

func newExperimentScan(traceIDs map[string]bool) *experimentScan {
	return &experimentScan{open: maps.Clone(traceIDs), found: map[string]event{}}
}

func (s *experimentScan) add(e event) {
	id := e.traceID()
	if _, have := s.found[id]; !s.open[id] || have && e.parentID() != "" {
		return
	}
	s.found[id] = e
	if e.parentID() == "" {
		delete(s.open, id)
	}
}

func (s *experimentScan) done() bool { return len(s.open) == 0 }
