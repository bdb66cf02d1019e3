package platform

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/judgefit/judgefit/internal/source/table"
	"github.com/judgefit/judgefit/internal/trace"
)

// span is a span with what is needed to file it.
type span struct {
	trace.Span
	session string
	// wholeTrace marks a record of the trace itself, which is the parent of its parentless spans.
	wholeTrace bool
}

// evaluator is the kind of a span in which another judge gave its verdict.
const evaluator = "evaluator"

// kinds maps each tool's kinds of span to ours. Any other is a task.
var kinds = map[string]string{
	"agent": "agent", "invoke_agent": "agent", "create_agent": "agent",
	"workflow": "workflow", "chain": "workflow", "invoke_workflow": "workflow",
	"llm": "llm", "generation": "llm", "chat_model": "llm", "chat": "llm", "text_completion": "llm", "generate_content": "llm",
	"tool": "tool", "execute_tool": "tool",
	"embedding": "embedding", "embeddings": "embedding",
	"retrieval": "retrieval", "retriever": "retrieval", "reranker": "retrieval",
	evaluator: evaluator,
}

func kind(name string) string { return cmp.Or(kinds[strings.ToLower(name)], "task") }

// Spans reads a cell that holds a JSON list of spans.
func Spans(cell string) ([]trace.Span, bool) {
	items := table.Literal(cell)
	if !items.IsArray() {
		return nil, false
	}
	var spans []span
	for _, item := range items.Array() {
		if !item.IsObject() {
			return nil, false
		}
		spans = append(spans, anySpan(item))
	}
	return withoutEvaluators(spans), true
}

func anySpan(item gjson.Result) span {
	switch {
	case has(item, "attributes.mlflow.spanType"):
		return mlflowSpan(item)
	case isPhoenixSpan(item):
		return phoenixSpan(item)
	}
	return plainSpan(item)
}

func isDatadogSpan(o gjson.Result) bool {
	return has(o, "span_id", "attributes.span_id") && has(o, "start_ns", "attributes.start_ns")
}

func (im *Importer) datadogSpan(o gjson.Result) {
	if !has(o, "span_id") {
		o = get(o, "attributes")
	}
	im.spans = append(im.spans, plainSpan(o))
}

func status(failed bool) string {
	if failed {
		return "error"
	}
	return "ok"
}

// plainSpan reads our own form of a span, which is also Datadog's.
func plainSpan(item gjson.Result) span {
	s := span{session: text(item, "session_id"), Span: trace.Span{
		ID: text(item, "span_id", "id"), ParentID: text(item, "parent_id"), TraceID: text(item, "trace_id"),
		Name: text(item, "name"), Kind: kind(text(item, "kind", "span_kind", "meta.span.kind", "meta.kind")),
		MLApp: text(item, "ml_app"), Status: text(item, "status"), StartNS: nanoseconds(text(item, "start_ns")),
		Tags:  decoded[[]string](get(item, "tags")),
		Input: plainSide(get(item, "input", "meta.input")), Output: plainSide(get(item, "output", "meta.output")),
		Metadata:        decoded[map[string]any](get(item, "metadata", "meta.metadata")),
		Metrics:         decoded[map[string]any](get(item, "metrics")),
		ToolDefinitions: decoded[[]any](get(item, "tool_definitions", "meta.tool_definitions")),
	}}
	if s.ParentID == "undefined" {
		s.ParentID = ""
	}
	return s
}

func plainSide(value gjson.Result) map[string]any {
	if value.IsObject() && has(value, "value", "messages", "documents", "parameters") {
		return decoded[map[string]any](value)
	}
	return spanSide(value)
}

// spanSide makes a span's input or output of a free-form value.
func spanSide(value gjson.Result) map[string]any {
	raw := table.Text(value)
	if inner := table.Structure(value.Str); inner.Exists() {
		raw = table.Text(inner)
	}
	value = unquoted(value)
	if raw == "" || raw == "{}" {
		return nil
	}
	messages := chat(value)
	if messages == nil {
		// A request or a reply in the chat completion form.
		messages = chat(get(value, "messages"))
		if messages == nil && value.IsObject() {
			messages = chat(value.Get("choices.#.message"))
		}
		return withMessages(map[string]any{"value": raw}, messages)
	}
	return withMessages(nil, messages)
}

func withMessages(side map[string]any, messages []message) map[string]any {
	if messages == nil {
		return side
	}
	turns := make([]any, len(messages))
	for i, m := range messages {
		turns[i] = map[string]any{"role": m.role, "content": m.text}
	}
	if side == nil {
		side = map[string]any{"value": transcript(messages)}
		if len(messages) == 1 {
			side["value"] = messages[0].text
		}
	}
	side["messages"] = turns
	return side
}

// withoutEvaluators drops the spans of other judges, and all that ran under them.
func withoutEvaluators(spans []span) []trace.Span {
	type id struct{ trace, span string }
	children := map[id][]int{}
	var queue []int
	for i, s := range spans {
		if s.ParentID != "" {
			children[id{s.TraceID, s.ParentID}] = append(children[id{s.TraceID, s.ParentID}], i)
		}
		if s.Kind == evaluator {
			queue = append(queue, i)
		}
	}
	dropped := make([]bool, len(spans))
	for ; len(queue) > 0; queue = queue[1:] {
		parent := id{spans[queue[0]].TraceID, spans[queue[0]].ID}
		dropped[queue[0]], queue = true, append(queue, children[parent]...)
		delete(children, parent)
	}
	var kept []trace.Span
	for i, s := range spans {
		if !dropped[i] {
			kept = append(kept, s.Span)
		}
	}
	return kept
}
