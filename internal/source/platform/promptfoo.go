package platform

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/judgefit/judgefit/internal/source/table"
)

// PromptfooGrades are the fields of a promptfoo result that its own assertions fill.
var PromptfooGrades = []string{"success", "score", "failurereason", "namedscores"}

// PromptfooRow rewrites one of promptfoo's results as a plain row: the prompt and the reply
// as text, and the rating that a person gave in its viewer as human_rating. It reports
// false for any other object.
func PromptfooRow(result gjson.Result) (gjson.Result, bool) {
	if !strings.Contains(result.Raw, `"gradingResult"`) || !result.Get("gradingResult").Exists() || !has(result, "vars", "testCase") {
		return result, false
	}
	var fields []string
	put := func(name string, value gjson.Result) {
		if value.Exists() {
			fields = append(fields, quote(name)+":"+value.Raw)
		}
	}
	for key, value := range result.ForEach {
		switch {
		case key.Str == "prompt" && has(value, "raw"):
			put("prompt", get(value, "raw"))
		case key.Str == "response" && value.IsObject():
			put("response", get(value, "output"))
		case key.Str == "testCase" && !has(result, "vars"):
			put("vars", get(value, "vars"))
		case key.Str == "gradingResult":
			for _, grade := range append(list(value, "componentResults"), value) {
				if text(grade, "assertion.type") == "human" {
					put("human_rating", gjson.Parse(quote(map[bool]string{true: "pass", false: "fail"}[get(grade, "pass").Bool()])))
					break
				}
			}
			put("comment", get(value, "comment"))
		case key.Str != "testCase" && table.Key(key.Str) != "provider":
			put(key.Str, value)
		}
	}
	return gjson.Parse("{" + strings.Join(fields, ",") + "}"), true
}
