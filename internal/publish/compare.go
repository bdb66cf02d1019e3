package publish

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/judgefit/judgefit/internal/datadog"
)

// Same reports whether both exist, and theirs judges the same traffic as ours in the same way.
// Which account pays, the form of the schema and whether they are enabled do not count.
func Same(theirs, ours datadog.Evaluator) bool {
	return theirs != nil && ours != nil && len(differences(theirs, ours)) == 0
}

// SameJudge reports whether both send the same messages and schema to the same model. The scope and the filter count, since they pick the span that is read.
func SameJudge(theirs, ours datadog.Evaluator) bool {
	return !slices.ContainsFunc(differences(theirs, ours), func(path string) bool {
		return slices.Contains([]string{promptPath, schemaPath, providerPath, modelPath, temperaturePath, scopePath, filterPath}, path)
	})
}

// differences lists the paths at which theirs behaves otherwise than ours.
func differences(theirs, ours datadog.Evaluator) (paths []string) {
	got, want := behaviour(theirs), behaviour(ours)
	for _, path := range slices.Sorted(maps.Keys(want)) {
		if !reflect.DeepEqual(got[path], want[path]) {
			paths = append(paths, path)
		}
	}
	stored, _ := bareSchema(theirs)
	sent, _ := bareSchema(ours)
	if !covers(plain(stored), plain(sent)) {
		paths = append(paths, schemaPath)
	}
	return paths
}

// behaviour holds, by path, the settings besides the schema that decide what an evaluator scores and says.
func behaviour(e datadog.Evaluator) map[string]any {
	paths := []string{"eval_name", "target.application_name", filterPath, "target.sampling_percentage", modelPath, parsingPath, temperaturePath}
	key := verdictKey(e)
	if key == "" {
		paths = append(paths, functionPath)
	}
	for _, criterion := range typedOutputs[key].criteria {
		paths = append(paths, criteriaPath+"."+criterion)
	}
	settings := map[string]any{scopePath: scopeOf(e), providerPath: providerOf(e), promptPath: e.Prompt()}
	for _, path := range paths {
		settings[path] = plain(e.Get(path))
	}
	if settings[temperaturePath] == nil {
		settings[temperaturePath] = providersTemperature
	}
	return settings
}

// covers reports whether stored has all that was sent. Datadog may add defaults to an object.
func covers(stored, sent any) bool {
	want, isObject := sent.(map[string]any)
	if !isObject {
		return reflect.DeepEqual(stored, sent)
	}
	got, _ := stored.(map[string]any)
	for key, value := range want {
		if !covers(got[key], value) {
			return false
		}
	}
	return true
}

func providerOf(e datadog.Evaluator) string { return datadog.Spellings(e.Text(providerPath))[0] }

func scopeOf(e datadog.Evaluator) string { return cmp.Or(e.Text(scopePath), "span") }

// plain is v as JSON gives it back, with an empty text or list as nil.
func plain(v any) (out any) {
	if data := string(marshal(v)); data != `""` && data != "[]" {
		_ = json.Unmarshal([]byte(data), &out) // it was encoded just now
	}
	return out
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
		"eval_name", "target.application_name", "target.enabled", scopePath, filterPath, "target.sampling_percentage",
		promptPath, parsingPath, "llm_judge_config.inference_params", schemaPath, criteriaPath, functionPath,
	}
	if scopeOf(ours) == "span" {
		// It would keep the evaluator from the span that the filter picks.
		owned = append(owned, "target.root_spans_only")
	}
	// An account and its region belong to one provider.
	if providerOf(theirs) != providerOf(ours) {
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
