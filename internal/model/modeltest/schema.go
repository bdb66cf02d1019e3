package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// schemaRules are a service's limits on structured output. Both services want closed objects.
type schemaRules struct {
	banned      []string
	allRequired bool
	notInEnum   string // characters
}

var (
	openAIRules    = schemaRules{banned: []string{"oneOf", "allOf", "not"}, allRequired: true, notInEnum: "\"\n"}
	anthropicRules = schemaRules{banned: []string{
		"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
		"minLength", "maxLength", "maxItems", "uniqueItems", "oneOf", "not",
	}}
)

func (r schemaRules) check(schema json.RawMessage) error {
	var root object
	if err := json.Unmarshal(schema, &root); err != nil || root["type"] != "object" {
		return errors.New("invalid schema: the root must be an object")
	}
	if err := r.checkNode(root); err != nil {
		return fmt.Errorf("invalid schema: %w", err)
	}
	return nil
}

func (r schemaRules) checkNode(node object) error {
	for _, word := range r.banned {
		if _, ok := node[word]; ok {
			return fmt.Errorf("%q is not supported", word)
		}
	}
	if values, ok := node["enum"]; ok {
		list, _ := values.([]any)
		if len(list) == 0 {
			return errors.New("an enum needs a value")
		}
		if strings.ContainsAny(fmt.Sprint(list...), r.notInEnum) {
			return fmt.Errorf("none of %q is allowed in an enum's values", r.notInEnum)
		}
	}
	if node["type"] == "object" && node["additionalProperties"] != false {
		return errors.New("additionalProperties must be false")
	}
	children, _ := node["anyOf"].([]any)
	children = append(children, node["items"])
	properties, _ := node["properties"].(object)
	required, _ := node["required"].([]any)
	for name, property := range properties {
		if r.allRequired && !slices.Contains(required, any(name)) {
			return fmt.Errorf("%q must be required", name)
		}
		children = append(children, property)
	}
	for _, child := range children {
		if child, ok := child.(object); ok {
			if err := r.checkNode(child); err != nil {
				return err
			}
		}
	}
	return nil
}
