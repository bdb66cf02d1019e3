package datadog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	searchTool = "search_llmobs_spans"
	// detailBatch keeps a result of span details from being cut short.
	detailBatch = 20
	// fieldTokens is more than the 250 KB of a field that an evaluator is shown.
	fieldTokens = 100_000
)

// hasTraffic goes by a query, since the tool's own ml_app argument lets other applications in.
func (t *mcpService) hasTraffic(ctx context.Context, mlApp string) (bool, error) {
	spans, _, err := t.page(ctx, searchTool, object{"query": searchTerm("ml_app", mlApp), "from": trafficWindow, "to": "now", "limit": 1}, "spans")
	if errors.Is(err, errNotFound) {
		return false, nil
	}
	return len(spans) > 0, err
}

// searchSpans takes three steps, because a search gives only a preview of each span: find
// the spans, get their details, and get each field of their content.
func (t *mcpService) searchSpans(ctx context.Context, filter spanFilter) ([]event, error) {
	args := object{"from": contentWindow, "to": "now", "limit": listPage, "root_spans_only": false}
	if t.tools[searchTool].Properties[filter.field] != nil {
		args[filter.field] = filter.id
	} else {
		args["query"] = searchTerm(filter.field, filter.id)
	}
	found, err := t.list(ctx, searchTool, args, "spans")
	if err != nil {
		return nil, err
	}
	byTraceID := map[string][]object{}
	for _, span := range found {
		for _, preview := range []string{"input", "output", "meta"} {
			delete(span, preview)
		}
		byTraceID[span.text("trace_id")] = append(byTraceID[span.text("trace_id")], span)
	}
	var events []event
	for _, traceID := range slices.Sorted(maps.Keys(byTraceID)) {
		spans, err := t.addDetails(ctx, traceID, byTraceID[traceID], filter.field != bySpan)
		for _, span := range spans {
			if err == nil && !filter.verdictsOnly {
				err = t.addContent(ctx, span)
			}
			events = append(events, event{span})
		}
		if errors.Is(err, errNotFound) {
			return nil, failMCP("the MCP server finds trace %s, and then has no content for it", traceID)
		} else if err != nil {
			return nil, err
		}
	}
	return events, nil
}

func inTrace(traceID string, args object) object {
	args["trace_id"], args["from"], args["to"] = traceID, contentWindow, "now"
	return args
}

// addDetails completes the spans, and with descend adds any child that the search left out.
func (t *mcpService) addDetails(ctx context.Context, traceID string, spans []object, descend bool) ([]object, error) {
	byID := map[string]object{}
	for _, span := range spans {
		byID[span.text("span_id")] = span
	}
	for done := 0; done < len(spans); {
		var ids []string
		for _, span := range spans[done:min(done+detailBatch, len(spans))] {
			ids = append(ids, span.text("span_id"))
		}
		done += len(ids)
		details, err := t.list(ctx, "get_llmobs_span_details", inTrace(traceID, object{"span_ids": ids}), "spans")
		if err != nil {
			return nil, err
		}
		for _, detail := range details {
			id := detail.text("span_id")
			if byID[id] == nil {
				continue
			}
			delete(detail, "input")
			delete(detail, "output")
			maps.Copy(byID[id], detail)
			for _, item := range detail.list("children_ids") {
				child := fmt.Sprint(item)
				if byID[child] == nil && descend {
					byID[child] = object{"span_id": child, "trace_id": traceID}
					spans = append(spans, byID[child])
				}
				if byID[child] != nil {
					byID[child]["parent_id"] = id
				}
			}
		}
	}
	for _, span := range spans {
		if span["start_ns"] == nil {
			span["start_ns"] = fmt.Sprint(span.integer("start_ms") * int64(time.Millisecond))
		}
	}
	return spans, nil
}

// addContent asks for the fields that the span is said to have, or for all if nothing is said.
func (t *mcpService) addContent(ctx context.Context, span object) error {
	content := object{}
	for _, field := range []string{"input", "output", "messages", "documents", "metadata"} {
		info := span.child("content_info")
		if info != nil && !slices.ContainsFunc(slices.Collect(maps.Keys(info)), func(key string) bool { return strings.Contains(key, field) }) {
			continue
		}
		args := object{"span_id": span.text("span_id"), "field": field, "max_tokens": fieldTokens}
		result, err := t.result(ctx, "get_llmobs_span_content", inTrace(span.text("trace_id"), args))
		if errors.Is(err, errNotFound) && info[field] == nil {
			continue
		} else if err != nil {
			return err
		}
		if content[field], err = wholeField(result, field, info[field] != nil); err != nil {
			return err
		}
	}
	placeContent(span, content)
	return nil
}

// wholeField reads a field's content, which must be there if the span's details promised it.
func wholeField(result object, field string, promised bool) (any, error) {
	value := result.value("content", field, "value", "data")
	// A token is at least a byte, so a count above the size betrays a cut.
	tokens := result.integer("total_tokens_approx")
	if promised && value == nil || tokens > fieldTokens || tokens > int64(len(asText(value)))+8 {
		return nil, failMCP("the MCP server did not give the whole %s of a span", field)
	}
	return value, nil
}

// placeContent puts the tool's fields where a REST span has them.
func placeContent(span, content object) {
	input, output := object{}, object{}
	maps.Copy(input, spanIO(content["input"]))
	maps.Copy(output, spanIO(content["output"]))
	// One list holds the conversation and, at its end, the model's reply.
	if messages := content.list("messages.messages", "messages"); len(messages) > 0 && input["messages"] == nil && output["messages"] == nil {
		if last := len(messages) - 1; asObject(messages[last]).text("role") == "assistant" {
			messages, output["messages"] = messages[:last], messages[last:]
		}
		input["messages"] = messages
	}
	if documents := content.list("documents.documents", "documents"); len(documents) > 0 {
		if span.text("span_kind") == "embedding" {
			input["documents"] = documents
		} else {
			output["documents"] = documents
		}
	}
	span["input"], span["output"], span["metadata"] = input, output, content["metadata"]
}
