package judge

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
)

// Field is one property of a reply object. The writer's replies use it too.
type Field struct {
	Key string
	// Type is string, boolean, integer, number or array.
	Type        string
	Description string
	// Enum limits a string, or an array's items.
	Enum []string
	// Items are the fields of each object in an array. With none, the array holds strings.
	Items []Field
}

// Schema writes fields as the JSON schema that every provider accepts: one closed
// object, all fields required, no bounds. Models fill fields in this order, which a
// Go map would lose.
func Schema(fields []Field) []byte {
	type property struct {
		Type        string          `json:"type"`
		Description string          `json:"description,omitempty"`
		Enum        []string        `json:"enum,omitempty"`
		Items       json.RawMessage `json:"items,omitempty"`
	}
	keys, properties := make([]string, len(fields)), make([][]byte, len(fields))
	for i, f := range fields {
		p := property{Type: f.Type, Description: f.Description, Enum: f.Enum}
		if f.Items != nil {
			p.Items = Schema(f.Items)
		} else if f.Type == "array" {
			p.Enum, p.Items = nil, []byte(compact(property{Type: "string", Enum: f.Enum}))
		}
		keys[i], properties[i] = f.Key, fmt.Appendf(nil, "%s:%s", compact(f.Key), compact(p))
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":%s,"additionalProperties":false}`,
		bytes.Join(properties, []byte(",")), compact(keys))
}

// compact is the JSON of a value made of strings, which cannot fail to encode.
func compact(v any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v)
	return strings.TrimSuffix(b.String(), "\n")
}

// Quote writes a name as the system message does.
func Quote(name string) string { return compact(name) }

var notInKey = regexp.MustCompile(`[^a-zA-Z0-9_-]+`)

// Keys makes property keys from users' text. Some providers take only short ASCII keys.
type Keys map[string]bool

// New returns a key that resembles name and that k has not given before.
func (k Keys) New(name string) string {
	base := strings.Trim(notInKey.ReplaceAllString(name, "_"), "_")
	base = base[:min(len(base), 56)]
	if base == "" {
		base = "label"
	}
	key := base
	for n := 2; k[strings.ToLower(key)]; n++ {
		key = fmt.Sprintf("%s_%d", base, n)
	}
	k[strings.ToLower(key)] = true
	return key
}

const confidenceKey = "confidence"

// typedKeys are the keys that Datadog's typed outputs demand. A single-label judge
// always uses them, so that a judge fitted on a file can ship as it was measured.
var typedKeys = map[label.Type]string{
	label.Boolean:     "boolean_eval",
	label.Categorical: "categorical_eval",
	label.Numeric:     "score_eval",
}

// Typed reports whether the reply fits one of Datadog's typed outputs. Any other
// judge ships as free JSON.
func (d Definition) Typed() bool {
	return len(d.Labels) == 1 && typedKeys[d.Labels[0].Type] != "" && !d.Form.EvidenceField
}

// FormFor is the form in which a new judge of these labels starts. Datadog's typed outputs
// take no key but the verdict and the reasoning, and any judge may be published some day.
func FormFor(labels []label.Schema) Form {
	return Form{InlineConfidence: Definition{Labels: labels}.Typed()}
}

// ReasonKey is the key of the reply's explanation.
func (d Definition) ReasonKey() string {
	if d.Form.EvidenceField {
		return "evidence"
	}
	return "reasoning"
}

// LabelKey is the key under which the reply holds the label at index i.
func (p *Prompt) LabelKey(i int) string { return p.Fields[1+i].Key }

// SchemaName is the name under which the schema is sent.
func (p *Prompt) SchemaName() string {
	if p.Typed() {
		return p.LabelKey(0)
	}
	return "json_eval"
}

const confidenceScale = "an integer from 0 to 100, where 100 means that the evidence settles it and 50 that it is truly ambiguous"

// fields lists the explanation, each label and the confidence. The explanation comes
// first so that the verdict can rest on it.
func (d Definition) fields() []Field {
	reason := Field{Key: d.ReasonKey(), Type: "string", Description: "one or two sentences that cite the deciding evidence"}
	if d.Form.InlineConfidence {
		reason.Description += `, ending in "Confidence: NN%", NN being ` + confidenceScale
	}
	fields := []Field{reason}
	keys := Keys{"reasoning": true, "evidence": true, confidenceKey: true}
	for _, schema := range d.Labels {
		f := labelField(schema)
		f.Key = typedKeys[schema.Type]
		if f.Key == "" || len(d.Labels) > 1 {
			f.Key = keys.New(schema.Name)
		}
		fields = append(fields, f)
	}
	if !d.Form.InlineConfidence {
		fields = append(fields, Field{Key: confidenceKey, Type: "integer", Description: confidenceScale})
	}
	return fields
}

func labelField(s label.Schema) Field {
	about := "the label " + compact(s.Name) + ": "
	switch s.Type {
	case label.Boolean:
		return Field{Type: "boolean", Description: about + "true or false"}
	case label.Categorical:
		return Field{Type: "string", Enum: s.Options, Description: about + "exactly one of its classes, spelled as listed"}
	case label.MultiSelect:
		return Field{Type: "array", Enum: s.Options, Description: about + "a list of every option that applies, spelled as listed"}
	}
	f, noun := Field{Type: "number"}, "a number"
	if s.Scale != nil {
		if s.Scale.Integer {
			f.Type, noun = "integer", "an integer"
		}
		noun += fmt.Sprintf(" from %s to %s", label.Number(s.Scale.Min), label.Number(s.Scale.Max))
	}
	f.Description = about + noun
	return f
}
