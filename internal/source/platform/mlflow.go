package platform

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/judgefit/judgefit/internal/trace"
)

// isMLflowTrace also matches a row of search_traces' data frame, whose trace column is
// the trace as JSON text.
func isMLflowTrace(o gjson.Result) bool {
	return has(o, "info.trace_id", "info.request_id", "trace.info.trace_id")
}

func (im *Importer) mlflowTrace(t gjson.Result) {
	if !has(t, "info") {
		t = unquoted(get(t, "trace"))
	}
	info := get(t, "info")
	id := text(info, "trace_id", "request_id")
	session := text(info, "trace_metadata.mlflow.trace.session")
	im.addItem(id, gjson.Result{})
	for _, item := range list(t, "data.spans") {
		s := mlflowSpan(item)
		s.TraceID, s.session = id, session
		im.spans = append(im.spans, s)
	}
	for _, a := range list(info, "assessments") {
		switch {
		case get(a, "valid").Type == gjson.False:
			im.skip(overridden, 1)
		case has(a, "expectation"):
			im.expected[id] = cmp.Or(im.expected[id], text(a, "expectation.value", "expectation.serialized_value.value"))
			im.skip(reference, 1)
		case text(a, "source.source_type") != "HUMAN":
			im.skip(byModel, 1)
		default:
			im.rate(entry{
				target: cmp.Or(spanID(text(a, "span_id")), id), label: text(a, "assessment_name", "name"),
				rater: text(a, "source.source_id"), reason: text(a, "rationale"), value: get(a, "feedback.value"),
			})
		}
	}
}

func mlflowSpan(item gjson.Result) span {
	// Each attribute is JSON text inside a string.
	attribute := func(name string) gjson.Result {
		value := get(item, "attributes.mlflow."+name)
		if value.Type == gjson.String && strings.HasPrefix(value.Str, `"`) || value.Str == "null" {
			return gjson.Parse(value.Str)
		}
		return value
	}
	return span{Span: trace.Span{
		ID: spanID(text(item, "span_id", "context.span_id")), ParentID: spanID(text(item, "parent_span_id", "parent_id")),
		Name: text(item, "name"), Kind: kind(attribute("spanType").String()),
		Status:  status(strings.HasSuffix(text(item, "status.code", "status_code"), "ERROR")),
		StartNS: nanoseconds(text(item, "start_time_unix_nano", "start_time")),
		Input:   spanSide(attribute("spanInputs")), Output: spanSide(attribute("spanOutputs")),
	}}
}

// spanID returns an OpenTelemetry id in lower-case hexadecimal. Protobuf's JSON writes
// the same 8 or 16 bytes in base64.
func spanID(id string) string {
	if raw, err := base64.StdEncoding.DecodeString(id); err == nil && strings.HasSuffix(id, "=") {
		return hex.EncodeToString(raw)
	}
	return strings.TrimPrefix(strings.ToLower(id), "0x")
}
