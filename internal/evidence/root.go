package evidence

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/judgefit/judgefit/internal/evidence/template"
	"github.com/judgefit/judgefit/internal/trace"
)

// view is what a map needs to turn rows into root objects.
type view struct {
	scope string
	// match picks the span at span scope, and tests the root span at the others.
	match Match
	// columns and paths are parallel: each column sits where its path points.
	columns []string
	paths   []template.Path
}

// newView takes a valid map.
func newView(m Map) view {
	v := view{scope: m.Scope}
	v.match, _ = m.spanMatch()
	paths := m.placeholders()
	for i, s := range m.sections() {
		if name, ok := m.column(s); ok {
			v.columns, v.paths = append(v.columns, name), append(v.paths, paths[i])
		}
	}
	return v
}

// root returns the object against which Datadog would render the map's template for this
// row, or nil when the evaluator would not run on it. A row without spans is one root
// span, and a column sits where its placeholder points.
func (v view) root(c trace.Content) map[string]any {
	var root map[string]any
	switch traces := v.traces(c); {
	case len(traces) == 0:
		return nil
	case v.scope == SpanScope:
		root = spanObject(&traces[0].Spans[0])
	case v.scope == TraceScope:
		root = map[string]any{"spans": spanObjects(traces[0].Spans)}
	default:
		objects := make([]any, len(traces))
		for i, t := range traces {
			objects[i] = map[string]any{"trace_id": t.ID, "root_span_id": t.Spans[0].ID, "spans": spanObjects(t.Spans)}
		}
		root = map[string]any{"session_id": c.SessionID, "traces": objects}
	}
	for i, column := range v.columns {
		text, _ := columnText(c, column)
		root = v.paths[i].Put(root, text)
	}
	return root
}

// traces returns what one call of the evaluator reads of the row: at span scope, one
// trace that holds only the spans that the filter picks, of which the first is read.
func (v view) traces(c trace.Content) []trace.Trace {
	traces := tracesOf(c)
	if !hasSpans(c) {
		return traces // there is nothing to test the filter on
	}
	if v.scope == SessionScope {
		if !slices.ContainsFunc(traces, func(t trace.Trace) bool { return v.match.picks(&t.Spans[0]) }) {
			return nil
		}
		return traces
	}
	last := traces[len(traces)-1:]
	spans := last[0].Spans
	switch {
	case v.scope == TraceScope && v.match.picks(&spans[0]):
		return last
	case v.scope == TraceScope:
		return nil
	case c.Type == trace.OneSpan || v.match.empty():
		spans = []trace.Span{*subject(c)}
	}
	spans = matching(spans, v.match)
	if len(spans) == 0 {
		return nil
	}
	return []trace.Trace{{Spans: spans}}
}

func matching(spans []trace.Span, match Match) []trace.Span {
	return slices.DeleteFunc(slices.Clone(spans), func(s trace.Span) bool { return !match.picks(&s) })
}

func hasSpans(c trace.Content) bool {
	return slices.ContainsFunc(c.Traces, func(t trace.Trace) bool { return len(t.Spans) > 0 })
}

// tracesOf returns the row's traces, none of them empty. A row without spans has one
// root span that holds its input and output.
func tracesOf(c trace.Content) []trace.Trace {
	if hasSpans(c) {
		return slices.DeleteFunc(slices.Clone(c.Traces), func(t trace.Trace) bool { return len(t.Spans) == 0 })
	}
	return []trace.Trace{{Spans: []trace.Span{{
		Input:  map[string]any{"value": c.Input},
		Output: map[string]any{"value": c.Output},
	}}}}
}

// subject is Content.Subject for every row, with or without spans.
func subject(c trace.Content) *trace.Span {
	c.Traces = tracesOf(c)
	return c.Subject()
}

func spanObjects(spans []trace.Span) []any {
	objects := make([]any, len(spans))
	for i := range spans {
		objects[i] = spanObject(&spans[i])
	}
	return objects
}

// spanObject returns a span as templates see it, which is not how the REST API sends it.
func spanObject(s *trace.Span) map[string]any {
	tags := make([]any, len(s.Tags))
	for i, tag := range s.Tags {
		tags[i] = tag
	}
	meta := filled(map[string]any{
		"input": s.Input, "output": s.Output, "metadata": s.Metadata, "tool_definitions": s.ToolDefinitions, "span": filled(map[string]any{"kind": s.Kind}),
	})
	object := filled(map[string]any{"name": s.Name, "span_id": s.ID, "trace_id": s.TraceID, "status": s.Status, "metrics": s.Metrics, "tags": tags})
	object["meta"], object["parent_id"] = meta, cmp.Or(s.ParentID, "undefined")
	return object
}

// filled drops an object's empty texts, lists and objects, which are all that it may hold.
func filled(object map[string]any) map[string]any {
	maps.DeleteFunc(object, func(_ string, value any) bool { return reflect.ValueOf(value).Len() == 0 })
	return object
}
