package datadogtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

var evaluatorName = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)

var (
	specSpellings = []string{"amazon-bedrock", "azure-openai", "vertex-ai", "llm-proxy"}
	sdkSpellings  = []string{"amazon_bedrock", "azure_openai", "vertex_ai", "llmproxy"}
)

// fields is a JSON object whose values keep their bytes, and so their order.
type fields = map[string]json.RawMessage

func fieldsOf(data json.RawMessage) fields {
	f := fields{}
	_ = json.Unmarshal(data, &f) // anything else has no fields
	if f == nil {
		return fields{}
	}
	return f
}

// configuration is what the fake checks of an evaluator.
type configuration struct {
	Name   string `json:"eval_name"`
	Target struct {
		App      string   `json:"application_name"`
		Enabled  *bool    `json:"enabled"`
		Filter   string   `json:"filter"`
		Scope    string   `json:"eval_scope"`
		Sampling *float64 `json:"sampling_percentage"`
	} `json:"target"`
	Provider struct {
		Name    string                             `json:"integration_provider"`
		Model   string                             `json:"model_name"`
		Bedrock struct{ Region string }            `json:"bedrock"`
		Vertex  struct{ Project, Location string } `json:"vertex_ai"`
	} `json:"llm_provider"`
	Judge struct {
		Params  object                           `json:"inference_params"`
		Parsing string                           `json:"parsing_type"`
		Prompt  []struct{ Role, Content string } `json:"prompt_template"`
		Schema  fields                           `json:"output_schema"`
	} `json:"llm_judge_config"`
}

func (c configuration) bareSchema() (schema fields, wrapped bool) {
	if inner := c.Judge.Schema["schema"]; inner != nil {
		return fieldsOf(inner), true
	}
	return c.Judge.Schema, false
}

func (c configuration) message(role string) (text string) {
	for _, m := range c.Judge.Prompt {
		if m.Role == role {
			text += m.Content
		}
	}
	return text
}

// The service ignores a field that it does not know, so a misplaced one would be lost
// in silence. The fake takes one only if the evaluator already had it.
var knownFields = map[string]string{
	"":             "eval_name category target llm_provider llm_judge_config",
	"target":       "application_name enabled eval_scope experiment_project_ids filter root_spans_only sampling_percentage",
	"llm_provider": "integration_provider integration_account_id model_name bedrock vertex_ai",
	"llm_judge_config": "assessment_criteria context_query inference_params last_used_library_prompt_template_name " +
		"modified_library_prompt_template output_schema parsing_type prompt_template target_query user_specified_json_post_processing_function",
}

// AddEvaluator takes a name with someone else's evaluator, at trace scope on MLApp.
func (s *Server) AddEvaluator(name string, enabled bool) {
	s.SetEvaluator(name, marshal(object{
		"eval_name": name, "category": "Custom",
		"target": object{
			"application_name": MLApp, "enabled": enabled, "eval_scope": "trace", "filter": "env:prod",
			"sampling_percentage": 25, "root_spans_only": true,
		},
		"llm_provider": object{"integration_provider": "openai", "integration_account_id": accountID("openai"), "model_name": Model},
		"llm_judge_config": object{
			"inference_params": object{"temperature": 0, "max_tokens": 512}, "parsing_type": "structured_output",
			"prompt_template": []object{
				{"role": "system", "content": "Decide whether the reply is polite."},
				{"role": "user", "content": "{{spans[0].meta.input.value}}\n{{spans[meta.span.kind:llm].meta.output.messages[*].content}}"},
			},
			"output_schema": object{
				"type": "object", "additionalProperties": false, "required": []string{"boolean_eval"},
				"properties": object{"boolean_eval": object{"type": "boolean"}},
			},
			"assessment_criteria": object{"pass_when": true},
		},
	}))
}

// SetEvaluator stores an evaluator's attributes unchecked, as the UI would.
func (s *Server) SetEvaluator(name string, attributes json.RawMessage) {
	s.Edit(func() { s.evaluators[name] = attributes })
}

// Evaluator returns an evaluator's attributes as they were written, or nil.
func (s *Server) Evaluator(name string) json.RawMessage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.evaluators[name]
}

// asRead is an evaluator as a read returns it: stamped, with defaults filled in, and with its schema wrapped and sorted.
func (s *Server) asRead(name string) fields {
	e := fieldsOf(s.evaluators[name])
	e["eval_name"], e["created_at"], e["updated_at"] = marshal(name), marshal(longAgo), marshal(longAgo)
	e["created_by"] = marshal(object{"email": "owner@example.com"})
	judge := fieldsOf(e["llm_judge_config"])
	judge["inference_params"] = withDefaults(judge["inference_params"], object{"top_p": 1, "presence_penalty": 0, "frequency_penalty": 0})
	if judge["assessment_criteria"] != nil {
		judge["assessment_criteria"] = withDefaults(judge["assessment_criteria"], object{"pass_when": false, "pass_values": []string{}, "min_threshold": nil, "max_threshold": nil})
	}
	if schema := fieldsOf(judge["output_schema"]); schema["properties"] != nil {
		judge["output_schema"] = marshal(object{"name": cmp.Or(typedKey(schema), "json_eval"), "strict": true, "schema": judge["output_schema"]})
	}
	var sorted object
	if !s.faults.KeepKeyOrder && json.Unmarshal(judge["output_schema"], &sorted) == nil {
		judge["output_schema"] = marshal(sorted)
	}
	e["llm_judge_config"] = marshal(judge)
	return e
}

func withDefaults(given json.RawMessage, defaults object) json.RawMessage {
	for key, value := range fieldsOf(given) {
		defaults[key] = value
	}
	return marshal(defaults)
}

// strayProperty reports whether a typed output has a key besides its verdict and the reasoning.
func strayProperty(schema fields) bool {
	properties := fieldsOf(schema["properties"])
	delete(properties, typedKey(schema))
	delete(properties, "reasoning")
	return len(properties) > 0
}

func typedKey(schema fields) string {
	for _, key := range []string{"boolean_eval", "score_eval", "categorical_eval"} {
		if fieldsOf(schema["properties"])[key] != nil {
			return key
		}
	}
	return ""
}

func (s *Server) listedEvaluators() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.evaluators)), func(name string) bool { return s.unlisted[name] })
}

func (s *Server) listEvaluators(*http.Request) reply {
	data := []object{}
	for _, name := range s.listedEvaluators() {
		data = append(data, resource("evaluator_config", name, s.asRead(name)))
	}
	return ok(object{"data": data})
}

func (s *Server) getEvaluator(r *http.Request) reply {
	name := r.PathValue("name")
	if s.evaluators[name] == nil {
		return refuse(http.StatusNotFound, "custom evaluator %q not found", name)
	}
	return ok(object{"data": resource("evaluator_config", name, s.asRead(name))})
}

func (s *Server) putEvaluator(r *http.Request) reply {
	var body struct {
		Data struct {
			ID, Type   string
			Attributes json.RawMessage
		}
	}
	name := r.PathValue("name")
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil || body.Data.Type != "evaluator_config" || cmp.Or(body.Data.ID, name) != name {
		return s.violation("the write of %q is not an evaluator_config of that id", name)
	}
	return s.write(name, body.Data.Attributes)
}

// write replaces an evaluator, for REST and MCP alike.
func (s *Server) write(name string, attributes json.RawMessage) reply {
	var c, old configuration
	if err := json.Unmarshal(attributes, &c); err != nil {
		return s.violation("evaluator %q: %v", name, err)
	}
	_ = json.Unmarshal(s.evaluators[name], &old) // there may be none
	if fault := cmp.Or(c.fault(name), strayField(attributes, s.evaluators[name])); fault != "" {
		return s.violation("evaluator %q: %s", name, fault)
	}
	if old.Target.Enabled != nil && *old.Target.Enabled {
		return s.violation("evaluator %q is enabled, and was overwritten", name)
	}
	schema, wrapped := c.bareSchema()
	typed := c.Judge.Parsing == "structured_output"
	switch {
	case s.faults.NoWrite:
		return refuse(http.StatusForbidden, "Failed permission authorization checks")
	case s.faults.Versioned:
		return refuse(http.StatusBadRequest, "custom evaluator %q is versioned and can only be edited from the LLM Observability UI", name)
	case s.faults.PendingDraft:
		return refuse(http.StatusBadRequest, "custom evaluator %q has a pending draft; pass discard_draft_id to overwrite it", name)
	case c.Judge.Params["temperature"] == nil:
		return refuse(http.StatusBadRequest, "llm_judge_config.inference_params: temperature is required")
	case s.faults.SpecSpelling && slices.Contains(sdkSpellings, c.Provider.Name), !s.faults.SpecSpelling && slices.Contains(specSpellings, c.Provider.Name):
		return refuse(http.StatusBadRequest, "llm_provider.integration_provider: invalid value %q", c.Provider.Name)
	case strings.HasSuffix(c.Provider.Name, "bedrock") && c.Provider.Bedrock.Region == "",
		strings.HasPrefix(c.Provider.Name, "vertex") && (c.Provider.Vertex.Project == "" || c.Provider.Vertex.Location == ""):
		return refuse(http.StatusBadRequest, "llm_provider: the region, or the project and the location, is required")
	case wrapped && s.faults.RefuseWrapped, !wrapped && s.faults.RefuseBare, schema["properties"] == nil, typed && typedKey(schema) == "",
		typed && !s.faults.TakeConfidence && strayProperty(schema):
		return refuse(http.StatusBadRequest, "llm_judge_config.output_schema: invalid BYOP output schema")
	}
	if !s.faults.DropWrites {
		s.evaluators[name], s.unlisted[name] = bytes.Clone(attributes), s.faults.Unlisted
	}
	return ok(nil)
}

func (c configuration) fault(name string) string {
	switch {
	case c.Target.Enabled == nil || *c.Target.Enabled:
		return "target.enabled is not false"
	case !evaluatorName.MatchString(name) || cmp.Or(c.Name, name) != name:
		return "the name is not valid, or differs from eval_name"
	case c.Target.App == "":
		return "target.application_name is missing"
	case !slices.Contains([]string{"", "span", "trace", "session"}, c.Target.Scope):
		return "unknown eval_scope " + c.Target.Scope
	case c.Target.Sampling != nil && (*c.Target.Sampling <= 0 || *c.Target.Sampling > 100):
		return "sampling_percentage is not above 0 and at most 100"
	case !slices.Contains(slices.Concat([]string{"", "openai", "anthropic"}, specSpellings, sdkSpellings), c.Provider.Name):
		return "unknown integration_provider " + c.Provider.Name
	case c.Judge.Params == nil || len(c.Judge.Prompt) == 0:
		return "inference_params or prompt_template is missing"
	case c.Judge.Parsing != "structured_output" && c.Judge.Parsing != "json":
		return "unexpected parsing_type " + c.Judge.Parsing
	}
	return ""
}

func strayField(attributes, old json.RawMessage) string {
	for section, known := range knownFields {
		sent, had := fieldsOf(attributes), fieldsOf(old)
		if section != "" {
			sent, had = fieldsOf(sent[section]), fieldsOf(had[section])
		}
		for key := range sent {
			if had[key] == nil && !slices.Contains(strings.Fields(known), key) {
				return "unknown field " + strings.TrimPrefix(section+"."+key, ".")
			}
		}
	}
	return ""
}
