package datadogtest

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	topicCue   = regexp.MustCompile(`Topic: (\w+)\.`)
	issuesCue  = regexp.MustCompile(`Issues: ([\w, ]+)\.`)
	qualityCue = regexp.MustCompile(`Quality: (\d) of 5\.`)
)

type jsonSchema struct {
	Description string                `json:"description"`
	Type        any                   `json:"type"`
	Properties  map[string]jsonSchema `json:"properties"`
	Items       *jsonSchema           `json:"items"`
	Enum        []any                 `json:"enum"`
	Const       any                   `json:"const"`
	AnyOf       []jsonSchema          `json:"anyOf"`
}

// Simulate is not a language model. It fills in the reply's schema: a verdict from the
// cues that the fixtures plant, if the prompt holds them, and anything else with fixed
// words. So a judge is right just when it is shown the right span.
func Simulate(call Inference) string {
	var schema jsonSchema
	if json.Unmarshal(call.Schema, &schema) != nil {
		return "This is a simulated reply."
	}
	_, judging := schema.Properties["confidence"]
	for _, key := range []string{"boolean_eval", "score_eval", "categorical_eval"} {
		_, typed := schema.Properties[key]
		judging = judging || typed
	}
	return string(marshal(simulation{call.User, judging}.fill("", schema)))
}

type simulation struct {
	prompt  string
	judging bool
}

func (s simulation) cue(pattern *regexp.Regexp) string {
	if match := pattern.FindStringSubmatch(s.prompt); match != nil {
		return match[1]
	}
	return ""
}

func (j jsonSchema) choices() []any {
	choices := slices.Clone(j.Enum)
	for _, option := range j.AnyOf {
		if option.Const != nil {
			choices = append(choices, option.Const)
		}
	}
	return choices
}

func (s simulation) fill(name string, schema jsonSchema) any {
	if choices := schema.choices(); len(choices) > 0 {
		return s.choose(choices)
	}
	switch schema.Type {
	case "object":
		filled := object{}
		for key, property := range schema.Properties {
			filled[key] = s.fill(key, property)
		}
		return filled
	case "array":
		return s.list(name, cmp.Or(schema.Items, &jsonSchema{}))
	case "boolean":
		return s.judging && !strings.Contains(s.prompt, CueBad)
	case "integer", "number":
		if name == "confidence" {
			return 90
		}
		quality, _ := strconv.Atoi(cmp.Or(s.cue(qualityCue), "3"))
		return quality
	}
	const reasoning = "Simulated: this follows the review tool's finding, where that is shown."
	if strings.Contains(schema.Description, "Confidence: NN%") {
		return reasoning + " Confidence: 90%"
	}
	if s.judging {
		return reasoning
	}
	return "Simulated: go by what the review tool found."
}

func (s simulation) list(name string, item *jsonSchema) []any {
	if !s.judging {
		return []any{s.fill(name, *item)}
	}
	issues := strings.Split(s.cue(issuesCue), ", ")
	return append([]any{}, slices.DeleteFunc(item.choices(), func(c any) bool { return !slices.Contains(issues, text(c)) })...)
}

func (s simulation) choose(choices []any) any {
	wishes := []string{CueSpan + ".output", "output"}
	if s.judging {
		wishes = []string{s.cue(topicCue), s.cue(qualityCue), "pass", "true"}
		if strings.Contains(s.prompt, CueBad) {
			wishes[2], wishes[3] = "fail", "false"
		}
	}
	for _, wish := range wishes {
		if i := slices.IndexFunc(choices, func(c any) bool { return wish != "" && strings.Contains(text(c), wish) }); i >= 0 {
			return choices[i]
		}
	}
	return choices[0]
}

func text(v any) string { return strings.Trim(string(marshal(v)), `"`) }
