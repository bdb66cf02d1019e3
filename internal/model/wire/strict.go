package wire

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// OpenAI's limits on the choices of a strict schema.
const (
	mostChoices     = 1000
	longList        = 250
	mostLongListLen = 15_000
)

// Strict reports whether OpenAI's strict mode takes the choices of a portable schema.
// They are users' class names, and it refuses one with a quotation mark or a line break.
// Without strict mode the model is still shown the schema, and every reply is checked here.
func Strict(schema []byte) bool {
	var root struct {
		Properties map[string]struct {
			Enum  []string
			Items struct{ Enum []string }
		}
	}
	_ = json.Unmarshal(schema, &root) // any other fault is for the service to name
	total := 0
	for _, property := range root.Properties {
		choices := slices.Concat(property.Enum, property.Items.Enum)
		text := strings.Join(choices, "")
		total += len(choices)
		if strings.Contains(text, `"`) || strings.ContainsFunc(text, unicode.IsControl) ||
			len(choices) > longList && utf8.RuneCountInString(text) > mostLongListLen {
			return false
		}
	}
	return total <= mostChoices
}
