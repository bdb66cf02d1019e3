package publish

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/judgefit/judgefit/internal/datadog"
)

// behaviour is the settings, besides the prompt and the schema, that decide what an evaluator scores and says.
var behaviour = []string{
	"eval_name", "target.application_name", "target.filter", "target.sampling_percentage",
	"llm_provider.integration_provider", "llm_provider.model_name",
	"llm_judge_config.parsing_type", "llm_judge_config.inference_params.temperature", functionPath,
	criteriaPath + ".pass_when", criteriaPath + ".pass_values", criteriaPath + ".min_threshold", criteriaPath + ".max_threshold",
}

// Same reports whether both exist, and judge the same traffic in the same way. Which
// account pays, the form of the schema and whether they are enabled do not count.
func Same(a, b datadog.Evaluator) bool { return a != nil && b != nil && len(differences(a, b)) == 0 }

func differences(a, b datadog.Evaluator) (paths []string) {
	differ := func(path string, x, y any) {
		if !reflect.DeepEqual(x, y) {
			paths = append(paths, path)
		}
	}
	for _, path := range behaviour {
		differ(path, plain(a.Get(path)), plain(b.Get(path)))
	}
	differ("target.eval_scope", scopeOf(a), scopeOf(b))
	differ("llm_judge_config.prompt_template", a.Prompt(), b.Prompt())
	x, _ := unwrap(a)
	y, _ := unwrap(b)
	differ(schemaPath, x, y)
	return paths
}

func scopeOf(e datadog.Evaluator) string { return cmp.Or(e.Text("target.eval_scope"), "span") }

// plain is v as JSON gives it back, with an empty text or list as nil.
func plain(v any) (out any) {
	if data := string(marshal(v)); data != `""` && data != "[]" {
		_ = json.Unmarshal([]byte(data), &out) // it was encoded just now
	}
	return out
}

// unwrap returns the bare output schema, and whether it was in its wrapper.
func unwrap(e datadog.Evaluator) (schema any, wrapped bool) {
	schema = plain(e.Get(schemaPath))
	if outer, _ := schema.(map[string]any); outer["schema"] != nil {
		return outer["schema"], true
	}
	return schema, false
}

// Over is Build for a name that holds theirs, which may be nil.
func (s Spec) Over(theirs datadog.Evaluator) datadog.Evaluator { return over(theirs, s.Build()) }

// over returns ours with every field of theirs that is not ours to change, since a write
// replaces the whole evaluator.
func over(theirs, ours datadog.Evaluator) datadog.Evaluator {
	if theirs == nil {
		return ours
	}
	merged := maps.Clone(theirs)
	for key, value := range merged {
		if section, ok := value.(map[string]any); ok {
			merged[key] = maps.Clone(section)
		}
	}
	owned := []string{
		"eval_name", "target.application_name", "target.enabled", "target.eval_scope", "target.filter", "target.sampling_percentage",
		"llm_judge_config.prompt_template", "llm_judge_config.parsing_type", "llm_judge_config.inference_params", schemaPath, criteriaPath, functionPath,
	}
	if scopeOf(ours) == "span" {
		// It would keep the evaluator from the span that the filter picks.
		owned = append(owned, "target.root_spans_only")
	}
	// An account and its region belong to one provider.
	if provider := "llm_provider.integration_provider"; theirs.Text(provider) != ours.Text(provider) {
		delete(merged, "llm_provider")
	}
	section, _ := ours["llm_provider"].(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(section)) {
		owned = append(owned, "llm_provider."+key)
	}
	for _, path := range owned {
		merged.Set(path, ours.Get(path))
	}
	return merged
}
