// Package template implements the prompt template language of Datadog's managed
// evaluators over decoded JSON. Start at Parse and Template.Render.
//
// A template is fixed text with placeholders such as {{spans[name:lookup].meta.output.value}}.
// The language has no escapes, functions or conditions, and inserted text is never read
// again. Forms that Datadog does not document, such as two selectors on one key, are
// parse errors here, so that nothing is measured that might deploy differently.
package template

import (
	"fmt"
	"slices"
	"strings"
)

// Template is a parsed template. It is safe for concurrent use.
type Template struct {
	source string
	fixed  []string // the text before each placeholder, and after the last
	paths  []Path
}

// Parse reads a template.
func Parse(source string) (*Template, error) {
	t := &Template{source: source}
	for rest := source; ; {
		fixed, opened, found := strings.Cut(rest, "{{")
		t.fixed = append(t.fixed, fixed)
		if !found {
			return t, nil
		}
		inner, after, closed := strings.Cut(opened, "}}")
		path, err := ParsePath(inner)
		if !closed {
			err = errUnclosed
		}
		if err != nil {
			line := 1 + strings.Count(source[:len(source)-len(opened)], "\n")
			return nil, fmt.Errorf("template line %d: %w", line, err)
		}
		t.paths, rest = append(t.paths, path), after
	}
}

// String returns the text that was parsed.
func (t *Template) String() string { return t.source }

// Placeholders lists the placeholders in order of appearance, repeats included.
func (t *Template) Placeholders() []Path { return slices.Clone(t.paths) }

// Render fills the template from root: a span, {spans} or {session_id, traces}.
func (t *Template) Render(root any) string {
	return t.Expand(func(_ int, p Path) string { return p.Text(root) })
}

// Expand replaces the i-th placeholder with what fill returns for it.
func (t *Template) Expand(fill func(i int, p Path) string) string {
	pieces := make([]string, 0, 16)
	for i, p := range t.paths {
		pieces = append(pieces, t.fixed[i], fill(i, p))
	}
	return strings.Join(append(pieces, t.fixed[len(t.paths)]), "")
}
