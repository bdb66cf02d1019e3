package platform

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/judgefit/judgefit/internal/trace"
)

func isPhoenixAnnotation(o gjson.Result) bool {
	return has(o, "annotator_kind") && has(o, "annotation_name", "name")
}

func (im *Importer) phoenixAnnotation(a gjson.Result) {
	if isPhoenixSpan(a) {
		im.phoenixSpan(a) // the data frames of annotations and spans, joined
	}
	e := entry{
		target: text(a, "span_id", "context.span_id", "trace_id", "session_id"), label: text(a, "annotation_name", "name"),
		rater: text(a, "user_id"), reason: text(a, "result.explanation", "explanation"),
		value: get(a, "result.label", "label", "result.score", "score"),
	}
	switch {
	case text(a, "annotator_kind") != "HUMAN":
		im.skip(byModel, 1)
	case e.label == "note":
		im.note(e.target, e.rater, e.reason)
	default:
		im.rate(e)
	}
}

func isPhoenixSpan(o gjson.Result) bool {
	return has(o, "context.span_id") && has(o, "span_kind", "attributes", "start_time")
}

func (im *Importer) phoenixSpan(o gjson.Result) { im.spans = append(im.spans, phoenixSpan(o)) }

func phoenixSpan(o gjson.Result) span {
	a := attributes{"openinference.span.kind": get(o, "span_kind")}
	for key, value := range o.ForEach {
		if name, ok := strings.CutPrefix(key.Str, "attributes"); ok {
			a.add(strings.TrimPrefix(name, "."), value)
		}
	}
	return a.toSpan(trace.Span{
		ID: spanID(text(o, "context.span_id")), ParentID: spanID(text(o, "parent_id")), TraceID: spanID(text(o, "context.trace_id")),
		Name: text(o, "name"), Status: status(text(o, "status_code", "status.status_code") == "ERROR"), StartNS: nanoseconds(text(o, "start_time")),
	})
}
