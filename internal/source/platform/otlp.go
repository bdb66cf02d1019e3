package platform

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/judgefit/judgefit/internal/source/table"
	"github.com/judgefit/judgefit/internal/trace"
)

func isOTLP(o gjson.Result) bool { return has(o, "resourceSpans", "resource_spans") }

func (im *Importer) otlp(o gjson.Result) {
	for _, resource := range list(o, "resourceSpans", "resource_spans") {
		service := otlpAttributes(get(resource, "resource")).text("service.name")
		for _, scope := range list(resource, "scopeSpans", "scope_spans") {
			for _, item := range list(scope, "spans") {
				a := otlpAttributes(item)
				for _, event := range list(item, "events") {
					a.addEvent(event)
				}
				code := text(item, "status.code")
				im.spans = append(im.spans, a.toSpan(trace.Span{
					ID: spanID(text(item, "spanId", "span_id")), ParentID: spanID(text(item, "parentSpanId", "parent_span_id")),
					TraceID: spanID(text(item, "traceId", "trace_id")), Name: text(item, "name"), MLApp: service,
					Status: status(code == "2" || code == "STATUS_CODE_ERROR"), StartNS: nanoseconds(text(item, "startTimeUnixNano", "start_time_unix_nano")),
				}))
			}
		}
	}
}

func otlpAttributes(owner gjson.Result) attributes {
	a := attributes{}
	for _, pair := range list(owner, "attributes") {
		a[text(pair, "key")] = gjson.Parse(plainJSON(pair.Get("value")))
	}
	return a
}

// plainJSON rewrites OTLP's tagged value as ordinary JSON.
func plainJSON(value gjson.Result) string {
	var parts []string
	switch {
	case has(value, "arrayValue", "array_value"):
		for _, item := range list(value, "arrayValue.values", "array_value.values") {
			parts = append(parts, plainJSON(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case has(value, "kvlistValue", "kvlist_value"):
		for _, pair := range list(value, "kvlistValue.values", "kvlist_value.values") {
			parts = append(parts, quote(text(pair, "key"))+":"+plainJSON(pair.Get("value")))
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	return cmp.Or(value.Get("@values.0").Raw, "null")
}

// attributes are a span's, under the dotted names of the OpenTelemetry GenAI and
// OpenInference conventions. Only known ones are read, so an evaluation that was recorded
// among them never reaches a judge.
type attributes map[string]gjson.Result

// add flattens a value, since Phoenix nests what OTLP numbers.
func (a attributes) add(name string, value gjson.Result) {
	if name == "" || strings.HasSuffix(name, "_messages") || strings.HasSuffix(name, ".documents") || slices.Contains([]string{"gen_ai", "llm", "session"}, name) {
		value = unquoted(value)
	}
	if value.Type == gjson.Null {
		return
	}
	a[name] = value
	if value.Type == gjson.JSON {
		for key, inner := range value.ForEach {
			a.add(strings.TrimPrefix(name+"."+key.String(), "."), inner)
		}
	}
}

// addEvent reads the events in which older instrumentations record messages.
func (a attributes) addEvent(event gjson.Result) {
	own := otlpAttributes(event)
	name := text(event, "name")
	role, isMessage := strings.CutSuffix(strings.TrimPrefix(name, "gen_ai."), ".message")
	prefix := "gen_ai.prompt."
	if name == "gen_ai.choice" {
		prefix, role, isMessage = "gen_ai.completion.", "assistant", true
	}
	if isMessage {
		prefix += strconv.Itoa(len(a)) // later than every message so far
		a[prefix+".role"] = gjson.Parse(quote(role))
		a[prefix+".content"] = gjson.Parse(quote(cmp.Or(text(own["message"], "content"), own.text("content", "message"))))
	} else if strings.HasPrefix(name, "gen_ai.") {
		maps.Copy(a, own)
	}
}

func (a attributes) first(names ...string) gjson.Result {
	for _, name := range names {
		if a[name].Type != gjson.Null {
			return a[name]
		}
	}
	return gjson.Result{}
}

func (a attributes) text(names ...string) string { return table.Text(a.first(names...)) }

// numbered returns the attributes under prefix.0, prefix.1 and so on, in order of number.
func (a attributes) numbered(prefix string) []attributes {
	items := map[int]attributes{}
	for name, value := range a {
		if rest, ok := strings.CutPrefix(name, prefix+"."); ok {
			number, field, _ := strings.Cut(rest, ".")
			if n, err := strconv.Atoi(number); err == nil {
				if items[n] == nil {
					items[n] = attributes{}
				}
				items[n][field] = value
			}
		}
	}
	var ordered []attributes
	for _, n := range slices.Sorted(maps.Keys(items)) {
		ordered = append(ordered, items[n])
	}
	return ordered
}

func (a attributes) messages(prefixes ...string) (messages []message) {
	for _, prefix := range prefixes {
		for _, m := range a.numbered(prefix) {
			parts := []string{m.text("message.content", "content")}
			for _, part := range m.numbered("message.contents") {
				parts = append(parts, part.text("message_content.text"))
				if part.text("message_content.type") == "image" {
					parts = append(parts, trace.ImageMark)
				}
			}
			for _, call := range m.numbered("message.tool_calls") {
				parts = append(parts, call.text("tool_call.function.name")+"("+call.text("tool_call.function.arguments")+")")
			}
			parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
			messages = append(messages, message{m.text("message.role", "role"), strings.Join(parts, "\n")})
		}
	}
	return messages
}

// toSpan fills in a span's kind, input and output.
func (a attributes) toSpan(s trace.Span) span {
	s.Kind = kind(a.text("openinference.span.kind", "gen_ai.operation.name"))
	if model := a.text("gen_ai.response.model", "gen_ai.request.model", "llm.model_name"); model != "" {
		s.Metadata = map[string]any{"model_name": model}
		if a.text("openinference.span.kind", "gen_ai.operation.name") == "" {
			s.Kind = "llm"
		}
	}
	var system []message
	if instructions := partTexts(unquoted(a.first("gen_ai.system_instructions"))); instructions != nil {
		system = []message{{"system", strings.Join(instructions, "\n")}}
	}
	s.Input = withMessages(
		spanSide(a.first("input.value", "gen_ai.tool.call.arguments", "gen_ai.retrieval.query.text", "gen_ai.prompt")),
		slices.Concat(system, chat(unquoted(a.first("gen_ai.input.messages"))), a.messages("llm.input_messages", "gen_ai.prompt")))
	s.Output = withMessages(
		spanSide(a.first("output.value", "gen_ai.tool.call.result", "gen_ai.retrieval.documents", "gen_ai.completion")),
		slices.Concat(chat(unquoted(a.first("gen_ai.output.messages"))), a.messages("llm.output_messages", "gen_ai.completion")))
	var documents []any
	var passages []string
	for _, d := range a.numbered("retrieval.documents") {
		passages = append(passages, d.text("document.content"))
		documents = append(documents, map[string]any{"id": d.text("document.id"), "text": d.text("document.content")})
	}
	if documents != nil {
		if s.Output == nil {
			s.Output = map[string]any{"value": strings.Join(passages, "\n\n")}
		}
		s.Output["documents"] = documents
	}
	return span{Span: s, session: a.text("gen_ai.conversation.id", "session.id")}
}
