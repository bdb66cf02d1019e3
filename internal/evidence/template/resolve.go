package template

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// fieldLimit is the number of bytes of one string that reach a judge. Datadog documents
// "250 KB"; the smaller reading is used, so that no text is measured that might not ship.
const fieldLimit = 250_000

// aliases are the short names for a span's input and output. They need a span as the
// root, so at trace and session scope they find nothing.
var aliases = map[string]struct{ llm, other Path }{
	"span_input":  {mustPath("meta.input.messages[*].content"), mustPath("meta.input.value")},
	"span_output": {mustPath("meta.output.messages[*].content"), mustPath("meta.output.value")},
}

var isLLM = mustPath("spans[meta.span.kind:llm]").steps[0]

func mustPath(source string) Path {
	p, err := ParsePath(source)
	if err != nil {
		panic(err)
	}
	return p
}

// Text returns what the placeholder becomes.
func (p Path) Text(root any) string { return Format(p.Resolve(root)) }

// Resolve returns the value that the path names in root, or nil. A path that fans out
// gives one flat list of everything that it reaches.
func (p Path) Resolve(root any) any {
	if alias, ok := aliases[p.source]; ok {
		if isLLM.picks(0, root) {
			return alias.llm.Resolve(root)
		}
		return alias.other.Resolve(root)
	}
	return resolve(root, p.steps)
}

func resolve(node any, steps []step) any {
	if len(steps) == 0 {
		return node
	}
	s, rest := steps[0], steps[1:]
	if items, ok := node.([]any); ok {
		return gather(items, step{}, steps)
	}
	object, _ := node.(map[string]any)
	if s.selector == none {
		return resolve(object[s.key], rest)
	}
	items, _ := object[s.key].([]any)
	if s.selector != index {
		return gather(items, s, rest)
	}
	if s.from >= len(items) {
		return nil
	}
	return resolve(items[s.from], rest)
}

// gather resolves steps in each item that by picks. An item without the path adds nothing.
func gather(items []any, by step, steps []step) []any {
	var found []any
	for i, item := range items {
		if !by.picks(i, item) {
			continue
		}
		switch value := resolve(item, steps).(type) {
		case nil:
		case []any:
			found = append(found, value...)
		default:
			found = append(found, value)
		}
	}
	return found
}

// picks reports whether the step's selector takes the i-th item of an array.
func (s step) picks(i int, item any) bool {
	switch s.selector {
	case none:
		return true
	case filter:
		return Format(resolve(item, s.field)) == s.value
	}
	return s.from <= i && i <= s.to
}

// Format turns a resolved value into text. A string stands as it is, a list of strings
// is joined with newlines, nothing is the empty string, and the rest is compact JSON
// with sorted keys. Every string is cut at fieldLimit.
func Format(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return cut(v)
	case []any:
		lines := make([]string, 0, len(v))
		for _, item := range v {
			if line, ok := item.(string); ok {
				lines = append(lines, cut(line))
			}
		}
		if len(lines) == len(v) {
			return strings.Join(lines, "\n")
		}
	}
	return JSON(cutAll(value))
}

// JSON writes a decoded value compactly, with sorted keys and its text unescaped.
func JSON(value any) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value) // decoded JSON always encodes; this is for NaN and its like
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func cut(text string) string {
	if len(text) <= fieldLimit {
		return text
	}
	return strings.ToValidUTF8(text[:fieldLimit], "") // the last character may be cut in two
}

// cutAll returns a copy of value with every string in it cut.
func cutAll(value any) any {
	switch v := value.(type) {
	case string:
		return cut(v)
	case []any:
		items := slices.Clone(v)
		for i, item := range v {
			items[i] = cutAll(item)
		}
		return items
	case map[string]any:
		object := maps.Clone(v)
		for key, item := range v {
			object[key] = cutAll(item)
		}
		return object
	}
	return value
}
