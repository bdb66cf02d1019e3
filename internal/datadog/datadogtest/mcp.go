package datadogtest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const writeTool = "create_or_update_llmobs_evaluator"

// Datadog publishes the tools' names and most arguments, but not the shapes of their
// results. Those here are one plausible reading, and no evidence of the real ones.

func (s *Server) serveMCP(w http.ResponseWriter, r *http.Request, faults Faults) {
	switch {
	case faults.MCPDown:
		http.Error(w, "no healthy upstream", http.StatusServiceUnavailable)
	case r.URL.Query().Get("toolsets") != "llmobs":
		s.violation("the MCP server is asked without toolsets=llmobs").write(w)
	case s.admit(w, r, "DD_API_KEY", "DD_APPLICATION_KEY"):
		s.mcp.ServeHTTP(w, r)
	}
}

type arguments fields

func (a arguments) text(key string) string {
	var text string
	if json.Unmarshal(a[key], &text) != nil {
		return string(a[key])
	}
	return text
}

func (s *Server) mcpHandler() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "datadogtest", Version: "1"}, &mcp.ServerOptions{PageSize: 5})
	add := func(name, required, optional string, handle func(arguments) reply) {
		properties := object{}
		for key := range strings.FieldsSeq(required + " " + optional) {
			properties[key] = object{}
		}
		tool := &mcp.Tool{Name: name, InputSchema: object{"type": "object", "properties": properties, "required": strings.Fields(required)}}
		server.AddTool(tool, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.requests = append(s.requests, Request{Method: "MCP", Path: name, Body: req.Params.Arguments})
			args := arguments(fieldsOf(req.Params.Arguments))
			for key := range args {
				if properties[key] == nil {
					return toolResult(s.violation("%s has no argument %q", name, key)), nil
				}
			}
			for key := range strings.FieldsSeq(required) {
				if args[key] == nil {
					return toolResult(s.violation("%s needs the argument %q", name, key)), nil
				}
			}
			return toolResult(handle(args)), nil
		})
	}
	add("list_llmobs_annotation_queues", "", "cursor", s.toolQueues)
	add("get_llmobs_annotation_label_schema", "queue_id", "", s.toolInQueue("queue_id", func(q *Queue) object { return object{"label_schemas": q.Labels} }))
	add("get_llmobs_annotated_interactions", "annotation_queue_id", "only_annotated only_pending", s.toolInQueue("annotation_queue_id", func(q *Queue) object {
		return object{"interactions": q.wireRows(), "total_interactions": len(q.Rows)}
	}))
	add("search_llmobs_spans", "", "query trace_id ml_app root_spans_only from to limit cursor", s.toolSearch)
	add("get_llmobs_span_details", "trace_id span_ids", "from to", s.toolDetails)
	add("get_llmobs_span_content", "trace_id span_id field", "max_tokens from to", s.toolContent)
	add("list_llmobs_experiments", "project_id", "", s.toolExperiments)
	add("list_llmobs_experiment_events", "experiment_id", "limit offset", s.toolEvents)
	add("get_llmobs_experiment_event", "experiment_id event_id", "", s.toolEvent)
	add("list_llmobs_evals", "", "cursor", s.toolEvaluators)
	add("get_llmobs_evaluator", "eval_name", "", s.toolEvaluator)
	add(writeTool, "eval_name application_name enabled integration_provider model_name prompt_template parsing_type output_schema telemetry",
		"integration_account_id temperature max_tokens eval_scope filter root_spans_only sampling_percentage assessment_criteria", s.toolWrite)
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
}

func toolResult(r reply) *mcp.CallToolResult {
	if r.body == nil {
		r.body = object{"status": "saved"}
	}
	return &mcp.CallToolResult{IsError: r.status != http.StatusOK, Content: []mcp.Content{&mcp.TextContent{Text: string(marshal(r.body))}}}
}

func toolPage(key string, items []object, next string) reply {
	return ok(object{key: items, "next_cursor": next, "truncated": next != ""})
}

func (s *Server) toolQueues(a arguments) reply {
	queues := []object{}
	for _, q := range s.queues {
		attributes := q.attributes()
		attributes["id"] = q.ID
		queues = append(queues, attributes)
	}
	page, next := paginate(s, queues, "", a.text("cursor"), 50)
	return toolPage("queues", page, next)
}

func (s *Server) toolInQueue(key string, result func(*Queue) object) func(arguments) reply {
	return func(a arguments) reply {
		if q := s.queue(a.text(key)); q != nil {
			return ok(result(q))
		}
		return refuse(http.StatusNotFound, "queue not found")
	}
}

func (s *Server) toolSearch(a arguments) reply {
	if s.faults.ContentDown {
		return contentDown
	}
	spans := s.find(search{traceID: a.text("trace_id"), query: a.text("query"), from: cmp.Or(a.text("from"), "now-1h")})
	page, next := paginate(s, spans, a.text("limit"), a.text("cursor"), 10)
	found := []object{}
	for _, span := range page {
		found = append(found, object{
			"span_id": span.ID, "trace_id": span.TraceID, "name": span.Name, "span_kind": span.Kind, "ml_app": span.MLApp,
			"start_ms": span.StartNS / int64(time.Millisecond),
			"input":    object{"preview": fmt.Sprintf("%.20s", span.Input["value"])}, "output": object{"preview": fmt.Sprintf("%.20s", span.Output["value"])},
		})
	}
	return toolPage("spans", found, next)
}

func (s *Server) toolTrace(a arguments) []*Span {
	return s.find(search{traceID: a.text("trace_id"), from: cmp.Or(a.text("from"), "now-1d")})
}

func contentFields(span *Span) fields {
	var messages, documents []json.RawMessage
	for _, side := range []object{span.Input, span.Output} {
		var lists struct{ Messages, Documents []json.RawMessage }
		_ = json.Unmarshal(marshal(side), &lists) // a side that has neither adds nothing
		messages, documents = append(messages, lists.Messages...), append(documents, lists.Documents...)
	}
	content := fields{}
	for field, v := range (object{"input": span.Input["value"], "output": span.Output["value"], "messages": messages, "documents": documents, "metadata": span.Metadata}) {
		if data := marshal(v); string(data) != "null" {
			content[field] = data
		}
	}
	return content
}

func (s *Server) toolDetails(a arguments) reply {
	var ids []string
	if json.Unmarshal(a["span_ids"], &ids) != nil {
		return s.violation("span_ids is not a list of strings")
	}
	spans, details := s.toolTrace(a), []object{}
	if len(spans) == 0 {
		return reply{http.StatusNotFound, object{"detail": "no spans found for trace " + a.text("trace_id")}}
	}
	for _, span := range spans {
		if !slices.Contains(ids, span.ID) {
			continue
		}
		children, info := []string{}, object{}
		for _, child := range spans {
			if child.ParentID == span.ID {
				children = append(children, child.ID)
			}
		}
		for field, data := range contentFields(span) {
			info[field] = object{"chars": len(data)}
		}
		details = append(details, object{
			"span_id": span.ID, "parent_id": span.ParentID, "name": span.Name, "span_kind": span.Kind, "status": span.Status, "tags": span.Tags,
			"children_ids": children, "evaluations": span.Evaluation, "content_info": info,
		})
	}
	return ok(object{"spans": details})
}

func (s *Server) toolContent(a arguments) reply {
	for _, span := range s.toolTrace(a) {
		if span.ID != a.text("span_id") {
			continue
		}
		data := contentFields(span)[a.text("field")]
		if data == nil {
			break
		}
		result := object{"content": data, "total_tokens_approx": len(data) / 4}
		if s.faults.MCPTruncates {
			result["content"], result["truncated"] = string(data[:len(data)/2]), true
		}
		return ok(result)
	}
	return refuse(http.StatusNotFound, "field not found")
}

func (s *Server) toolExperiments(a arguments) reply {
	experiments := []object{}
	for _, id := range s.experimentIDs(a.text("project_id")) {
		experiments = append(experiments, object{"id": id})
	}
	return ok(object{"experiments": experiments})
}

func (s *Server) toolEvents(a arguments) reply {
	if s.faults.ContentDown {
		return contentDown
	}
	rows, _ := paginate(s, s.experimentRows(a.text("experiment_id")), a.text("limit"), a.text("offset"), 20)
	events := []object{}
	for _, row := range rows {
		events = append(events, object{"id": row.Experiment.SpanID, "status": "ok"})
	}
	return ok(object{"events": events})
}

func (s *Server) toolEvent(a arguments) reply {
	for _, row := range s.experimentRows(a.text("experiment_id")) {
		if row.Experiment.SpanID == a.text("event_id") {
			return ok(row.experimentEvent())
		}
	}
	return refuse(http.StatusNotFound, "event not found")
}

func (s *Server) toolEvaluators(a arguments) reply {
	list := []object{}
	for _, name := range s.listedEvaluators() {
		target := fieldsOf(s.asRead(name)["target"])
		list = append(list, object{"eval_name": name, "ml_app": target["application_name"], "enabled": target["enabled"]})
	}
	page, next := paginate(s, list, "", a.text("cursor"), 50)
	return toolPage("evaluators", page, next)
}

// move takes the keys that from has into a new object.
func move(from fields, keys string) fields {
	to := fields{}
	for key := range strings.FieldsSeq(keys) {
		if from[key] != nil {
			to[key] = from[key]
			delete(from, key)
		}
	}
	return to
}

func (s *Server) toolEvaluator(a arguments) reply {
	name := a.text("eval_name")
	if s.evaluators[name] == nil {
		return refuse(http.StatusNotFound, "custom evaluator %q not found", name)
	}
	flat := s.asRead(name)
	for _, section := range []string{"target", "llm_judge_config", "inference_params"} {
		maps.Copy(flat, fieldsOf(flat[section]))
		delete(flat, section)
	}
	provider := fieldsOf(flat["llm_provider"])
	maps.Copy(provider, move(flat, "temperature"))
	flat["id"], flat["llm_provider"] = marshal(""), marshal(provider)
	return ok(flat)
}

func (s *Server) toolWrite(a arguments) reply {
	if fieldsOf(a["telemetry"])["intent"] == nil {
		return s.violation("a write through MCP needs telemetry.intent")
	}
	judge := move(a, knownFields["llm_judge_config"])
	judge["inference_params"] = marshal(move(a, "temperature max_tokens"))
	return s.write(a.text("eval_name"), marshal(object{
		"eval_name": a["eval_name"], "llm_judge_config": judge,
		"target": move(a, knownFields["target"]), "llm_provider": move(a, knownFields["llm_provider"]),
	}))
}
