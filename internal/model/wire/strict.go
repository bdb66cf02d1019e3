package wire

import (
	"encoding/json"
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
	var root schemaNode
	_ = json.Unmarshal(schema, &root) // any other fault is for the service to name
	total := 0
	for _, choices := range root.enums() {
		text := strings.Join(choices, "")
		total += len(choices)
		if strings.Contains(text, `"`) || strings.ContainsFunc(text, unicode.IsControl) ||
			len(choices) > longList && utf8.RuneCountInString(text) > mostLongListLen {
			return false
		}
	}
	return total <= mostChoices
}

type schemaNode struct {
	Enum       []string
	Items      *schemaNode
	Properties map[string]*schemaNode
}

// enums lists the choices of the node, and of each one inside it. n may be nil.
func (n *schemaNode) enums() [][]string {
	if n == nil {
		return nil
	}
	all := append(n.Items.enums(), n.Enum)
	for _, property := range n.Properties {
		all = append(all, property.enums()...)
	}
	return all
}
