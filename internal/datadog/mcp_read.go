package datadog

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
)

// listPage is small because long results are cut short.
const listPage = 50

// result runs a tool, and refuses a result that is not whole.
func (t *mcpService) result(ctx context.Context, name string, args object) (object, error) {
	o, err := t.payload(ctx, name, args)
	if err == nil && truncated(o) {
		return nil, failMCP("the result of the MCP tool %s is cut short", name)
	}
	return o, err
}

// page runs a tool that lists. A list that is truncated and has a cursor is whole as far as it goes.
func (t *mcpService) page(ctx context.Context, name string, args object, keys ...string) (list []object, next string, err error) {
	o, err := t.payload(ctx, name, args)
	if err != nil {
		return nil, "", err
	}
	next = o.text("next_cursor", "meta.after")
	if truncated(o) && next == "" {
		return nil, "", failMCP("the result of the MCP tool %s is cut short", name)
	}
	list, err = items(name, o, keys...)
	return list, next, err
}

func truncated(o object) bool { return o["truncated"] == true || o["is_truncated"] == true }

// payload runs a tool, and returns its result without the JSON:API wrapping that it may have.
func (t *mcpService) payload(ctx context.Context, name string, args object) (object, error) {
	text, err := t.call(ctx, name, args)
	if err != nil {
		return nil, err
	}
	var v any
	if !json.Valid(text) || decode(text, &v) != nil {
		return nil, failMCP("the result of the MCP tool %s is cut short, or is not JSON", name)
	}
	o := unwrap(v)
	if o == nil {
		o = object{"data": v}
	}
	return o, nil
}

func unwrap(v any) object {
	o := maps.Clone(asObject(v))
	for _, key := range []string{"data", "attributes"} {
		if inner := asObject(o[key]); inner != nil {
			delete(o, key)
			maps.Copy(o, inner)
		}
	}
	return o
}

// items finds a result's list: under one of the likely keys, or as its only list. A
// shape that is not understood must not pass for an empty list.
func items(name string, result object, keys ...string) ([]object, error) {
	list, found := result.value(append(keys, "data")...).([]any)
	if !found {
		lists, others := 0, 0
		for key, v := range result {
			if l, ok := v.([]any); ok {
				list = l
				lists++
			} else if _, isText := v.(string); isText && key != "id" && key != "type" && key != "next_cursor" || asObject(v) != nil && key != "meta" {
				others++
			}
		}
		if lists > 1 || lists == 0 && others > 0 {
			return nil, failMCP("the result of the MCP tool %s has no list that judgefit can read", name)
		}
	}
	objects := make([]object, len(list))
	for i, item := range list {
		objects[i] = unwrap(item)
	}
	return objects, nil
}

// list runs a tool that lists, to its last page.
func (t *mcpService) list(ctx context.Context, name string, args object, keys ...string) ([]object, error) {
	var all []object
	err := follow(func(cursor string) (string, error) {
		if cursor != "" {
			args["cursor"] = cursor
		}
		page, next, err := t.page(ctx, name, args, keys...)
		all = append(all, page...)
		return next, err
	})
	return all, err
}

func listAs[T any](ctx context.Context, t *mcpService, name string, args object, keys ...string) ([]T, error) {
	objects, err := t.list(ctx, name, args, keys...)
	if err != nil {
		return nil, err
	}
	var list []T
	if recode(objects, &list) != nil {
		return nil, failMCP("the result of the MCP tool %s is in a form that judgefit cannot read", name)
	}
	return list, nil
}

func (t *mcpService) queues(ctx context.Context) ([]queue, error) {
	return listAs[queue](ctx, t, "list_llmobs_annotation_queues", object{}, "queues", "annotation_queues")
}

func (t *mcpService) labelSchemas(ctx context.Context, queueID string) ([]labelSchema, error) {
	const name = "get_llmobs_annotation_label_schema"
	return listAs[labelSchema](ctx, t, name, object{t.argument(name, "queue"): queueID}, "label_schemas", "annotation_schema.label_schemas")
}

func (t *mcpService) interactions(ctx context.Context, queueID string) ([]interaction, error) {
	const name = "get_llmobs_annotated_interactions"
	return listAs[interaction](ctx, t, name, object{t.argument(name, "queue"): queueID}, "annotated_interactions", "interactions")
}

func (t *mcpService) projectName(context.Context, string) (string, error) { return "", ErrUnsupported }

func (t *mcpService) interactionEvents(context.Context, string, string) ([]event, error) {
	return nil, ErrUnsupported
}

func (t *mcpService) experimentEvents(ctx context.Context, projectID string, traceIDs map[string]bool) (map[string]event, error) {
	const name = "list_llmobs_experiments"
	experiments, err := t.list(ctx, name, object{t.argument(name, "project"): projectID}, "experiments")
	if err != nil {
		return nil, err
	}
	scan := newExperimentScan(traceIDs)
	for _, experiment := range experiments {
		if err := t.scanExperiment(ctx, experiment.text("id", "experiment_id"), scan); err != nil && !errors.Is(err, errNotFound) {
			return nil, err
		}
	}
	return scan.found, nil
}

// scanExperiment reads each event that may be wanted, since the list holds summaries.
func (t *mcpService) scanExperiment(ctx context.Context, id string, scan *experimentScan) error {
	seen := map[string]bool{}
	for offset := 0; !scan.done(); {
		page, err := t.list(ctx, "list_llmobs_experiment_events", object{"experiment_id": id, "limit": listPage, "offset": offset}, "events", "spans")
		if err != nil || len(page) == 0 {
			return err
		}
		offset += len(page)
		for _, summary := range page {
			eventID, traceID := summary.text("id", "event_id", "span_id"), summary.text("trace_id")
			if seen[eventID] {
				return failMCP("the MCP server lists an experiment's events over and over")
			}
			seen[eventID] = true
			if scan.done() || traceID != "" && !scan.open[traceID] {
				continue
			}
			whole, err := t.result(ctx, "get_llmobs_experiment_event", object{"experiment_id": id, "event_id": eventID})
			if errors.Is(err, errNotFound) {
				continue
			} else if err != nil {
				return err
			}
			maps.Copy(whole, whole.child("event"))
			if whole["trace_id"] == nil {
				whole["trace_id"] = traceID
			}
			scan.add(event{whole})
		}
	}
	return nil
}
