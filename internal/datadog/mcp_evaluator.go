package datadog

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
)

const writeTool = "create_or_update_llmobs_evaluator"

// sections says where each field of MCP's flat evaluator stands in the nested one.
var sections = map[string][]string{
	"target":       {"application_name", "enabled", "eval_scope", "filter", "root_spans_only", "sampling_percentage", "experiment_project_ids"},
	"llm_provider": {"integration_provider", "integration_account_id", "model_name", "bedrock", "vertex_ai"},
	"llm_judge_config": {
		"prompt_template", "parsing_type", "output_schema", "assessment_criteria", "context_query", "target_query",
		"user_specified_json_post_processing_function", "last_used_library_prompt_template_name", "modified_library_prompt_template",
	},
	"llm_judge_config.inference_params": {"temperature", "max_tokens", "top_p", "top_k", "frequency_penalty", "presence_penalty"},
}

var flatAliases = map[string]string{
	"name": "eval_name", "ml_app": "application_name",
	"provider": "integration_provider", "model": "model_name", "account": "integration_account_id", "account_id": "integration_account_id",
}

// nest reads an evaluator as the tools give it. A field that it does not know stays at the top.
func nest(flat map[string]json.RawMessage) (Evaluator, error) {
	for _, wrapper := range []string{"data", "attributes", "evaluator", "target", "llm_provider", "llm_judge_config", "inference_params"} {
		var inner map[string]json.RawMessage
		if json.Unmarshal(flat[wrapper], &inner) == nil {
			delete(flat, wrapper)
			maps.Copy(flat, inner)
		}
	}
	e := Evaluator{}
	for key, value := range flat {
		if alias := flatAliases[key]; alias != "" {
			key = alias
		}
		for section, keys := range sections {
			if slices.Contains(keys, key) {
				key = section + "." + key
			}
		}
		if key != "id" && key != "type" {
			e.Set(key, value)
		}
	}
	var decoded Evaluator
	err := recode(e, &decoded)
	return decoded, err
}

// flatten returns the arguments of a write, and the fields for which the tool has none.
func (t *mcpService) flatten(e Evaluator) (args object, lost []string) {
	args = object{}
	var walk func(prefix string, o object)
	walk = func(prefix string, o object) {
		for key, value := range o {
			switch path := prefix + key; {
			case sections[path] != nil:
				walk(path+".", asObject(value))
			case value != nil && t.tools[writeTool].Properties[key] != nil:
				args[key] = value
			case !isDefault(path, value):
				lost = append(lost, key)
			}
		}
	}
	walk("", object(e))
	slices.Sort(lost)
	return args, lost
}

// isDefault reports whether a field would be the same had it been left out.
func isDefault(path string, value any) bool {
	list, isList := value.([]any)
	return value == nil || value == "" || value == false && path != "target.enabled" || isList && len(list) == 0 ||
		path == "category" && value == "Custom"
}

func (t *mcpService) canWrite(e Evaluator) error {
	if _, offered := t.tools[writeTool]; !offered {
		return unsupported("write an evaluator with these credentials, which may lack mcp_write")
	}
	if _, lost := t.flatten(e); len(lost) > 0 {
		what := "carry this evaluator's " + strings.Join(lost, ", ")
		if strings.Contains(what, "post_processing") {
			what += ", the function that decides pass or fail for a joint or multi-select judge"
		}
		return unsupported(what)
	}
	return nil
}

func (t *mcpService) putEvaluator(ctx context.Context, e Evaluator) error {
	if err := t.canWrite(e); err != nil {
		return err
	}
	args, _ := t.flatten(e)
	args["enabled"] = false // whichever other section had a field of that name
	_, err := t.call(ctx, writeTool, args)
	return err
}

func (t *mcpService) listedEvaluators(ctx context.Context) ([]object, error) {
	return t.list(ctx, "list_llmobs_evals", object{}, "evaluators", "evals")
}

// evaluators reads each one, since the list has little more than names.
func (t *mcpService) evaluators(ctx context.Context) ([]Evaluator, error) {
	listed, err := t.listedEvaluators(ctx)
	if err != nil {
		return nil, err
	}
	var evaluators []Evaluator
	for _, summary := range listed {
		e, err := t.evaluator(ctx, summary.text("eval_name", "name"))
		if errors.Is(err, errNotFound) {
			continue // one of Datadog's own, or just deleted
		} else if err != nil {
			return nil, err
		}
		evaluators = append(evaluators, e)
	}
	return evaluators, nil
}

func (t *mcpService) evaluator(ctx context.Context, name string) (Evaluator, error) {
	text, err := t.call(ctx, "get_llmobs_evaluator", object{"eval_name": name})
	if err != nil {
		return nil, err
	}
	var flat map[string]json.RawMessage
	var e Evaluator
	if err = json.Unmarshal(text, &flat); err == nil {
		e, err = nest(flat)
	}
	if err != nil || e.Name() != name || e["truncated"] == true {
		return nil, failMCP("the MCP server's copy of evaluator %q is cut short, or in a form that judgefit cannot read", name)
	}
	if _, stated := e.Get("target.enabled").(bool); stated {
		return e, nil
	}
	// Whether it may be overwritten rests on this, so it is not guessed.
	listed, err := t.listedEvaluators(ctx)
	if err != nil {
		return nil, err
	}
	for _, summary := range listed {
		if enabled, stated := summary["enabled"].(bool); stated && summary.text("eval_name", "name") == name {
			e.Set("target.enabled", enabled)
			return e, nil
		}
	}
	return nil, failMCP("the MCP server does not say whether evaluator %q is enabled", name)
}
