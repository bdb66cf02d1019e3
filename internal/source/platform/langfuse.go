package platform

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/judgefit/judgefit/internal/trace"
)

func isLangfuseScore(o gjson.Result) bool {
	return slices.Contains([]string{"ANNOTATION", "API", "EVAL"}, text(o, "source")) && has(o, "name") &&
		has(o, "dataType", "data_type", "traceId", "subject")
}

func (im *Importer) langfuseScore(score gjson.Result) {
	e := entry{
		target: text(score, "subject.id", "observationId", "observation_id", "traceId", "trace_id", "sessionId", "session_id"),
		label:  text(score, "name"), rater: text(score, "authorUserId", "author_user_id"), reason: text(score, "comment"),
		// In older scores, value is a category's number, and 0 where it has none.
		value: get(score, "stringValue", "string_value", "value"),
	}
	switch source, typ := text(score, "source"), text(score, "dataType", "data_type"); {
	case source == "API":
		im.skip(byAPI, 1)
	case source != "ANNOTATION":
		im.skip(byModel, 1)
	case typ == "CORRECTION":
		im.skip(reference, 1)
	case typ == "TEXT":
		im.note(e.target, e.rater, e.value.String())
	case typ == "NUMERIC":
		e.value = get(score, "value")
		im.rate(e)
	default:
		im.rate(e)
	}
}

func isLangfuseTrace(o gjson.Result) bool {
	return has(o, "id") && (has(o, "htmlPath") || o.Get("observations").IsArray() && o.Get("scores").IsArray())
}

// langfuseTrace reads an older trace, whose own input and output stand above its observations.
func (im *Importer) langfuseTrace(t gjson.Result) {
	id := text(t, "id")
	im.spans = append(im.spans, span{session: text(t, "sessionId"), wholeTrace: true, Span: trace.Span{
		ID: "trace-" + id, TraceID: id, Name: text(t, "name"), Kind: "workflow", StartNS: nanoseconds(text(t, "timestamp")),
		Input: spanSide(get(t, "input")), Output: spanSide(get(t, "output")),
	}})
	// The list of traces holds only the ids of these.
	for _, observation := range list(t, "observations") {
		if observation.IsObject() {
			im.langfuseObservation(observation)
		}
	}
	for _, score := range list(t, "scores") {
		if score.IsObject() {
			im.langfuseScore(score)
		}
	}
}

func isLangfuseObservation(o gjson.Result) bool {
	return has(o, "traceId") && has(o, "type") && has(o, "startTime")
}

func (im *Importer) langfuseObservation(o gjson.Result) {
	im.spans = append(im.spans, span{session: text(o, "sessionId"), Span: trace.Span{
		ID: text(o, "id"), ParentID: text(o, "parentObservationId"), TraceID: text(o, "traceId"),
		Name: text(o, "name"), Kind: kind(text(o, "type")), Status: status(text(o, "level") == "ERROR"),
		StartNS: nanoseconds(text(o, "startTime")), Input: spanSide(get(o, "input")), Output: spanSide(get(o, "output")),
	}})
}
