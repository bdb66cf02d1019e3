package evidence

import (
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/evidence/template"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

const (
	columnPrefix = "column:"
	// standIn is where a column sits in the root span until the user gives it a place.
	standIn = "meta.metadata.judgefit_column_"
)

var (
	// metaKeys sit under "meta" in a template's span, and topKeys at its top.
	metaKeys = []string{"input", "output", "metadata", "tool_definitions"}
	topKeys  = []string{"name", "status", "tags", "metrics"}
)

// givesAnswer reports whether a key or a column holds a verdict or the expected answer.
func givesAnswer(name string) bool {
	name = strings.NewReplacer("_", "", " ", "", "-", "").Replace(label.Fold(name))
	return name == "evaluation" || name == "evaluations" || name == "expectedoutput"
}

// column returns the name of the column that a section reads, if it reads one.
func (m Map) column(s Selector) (string, bool) {
	field := s.Fields[0]
	if name, ok := strings.CutPrefix(field, columnPrefix); ok {
		return name, true
	}
	if m.flat() {
		return field, !slices.Contains([]string{"input", "output", "input.value", "output.value"}, field)
	}
	// In a tree, a dotted field is a path even when it is misspelt, so that it is refused
	// and not taken for an empty column.
	reserved := slices.Concat(metaKeys, topKeys, []string{"*", "meta", "spans", "traces"})
	return field, s.Match.empty() && !strings.ContainsAny(field, ".[") && !slices.Contains(reserved, field)
}

// columnField returns the field that names a column in a map of this content type.
func columnField(contentType trace.ContentType, name string) string {
	if got, ok := (Map{ContentType: contentType}).column(Selector{Fields: []string{name}}); ok && got == name {
		return name
	}
	return columnPrefix + name
}

// columnText returns a column of the row. A row with spans has its own input and output
// as columns too, since they need not be any span's.
func columnText(c trace.Content, name string) (string, bool) {
	for _, f := range c.Fields {
		if f.Name == name {
			return f.Text, true
		}
	}
	switch name {
	case "input":
		return c.Input, c.Input != ""
	case "output":
		return c.Output, c.Output != ""
	}
	return "", false
}

// spanPath returns a field's path within a template's span.
func spanPath(field string) string {
	field = strings.TrimPrefix(field, "meta.")
	if field == "input" || field == "output" {
		field += ".value"
	}
	if head, _, _ := strings.Cut(strings.ReplaceAll(field, "[", "."), "."); slices.Contains(metaKeys, head) {
		return "meta." + field
	}
	return field
}

// aliased reports whether a section is read through span_input or span_output.
func (m Map) aliased(s Selector) bool {
	return m.Scope == SpanScope && (s.Fields[0] == "input" || s.Fields[0] == "output")
}

// pathInSpan returns what a section reads of each span that it picks.
func (m Map) pathInSpan(s Selector) string {
	if m.aliased(s) {
		return "span_" + s.Fields[0]
	}
	return spanPath(s.Fields[0])
}

// Readable returns a template, or text that quotes one, with each column's name in place
// of its stand-in path. It is for people to read, and no longer renders.
func (m Map) Readable(text string) string {
	var pairs []string
	for i, s := range m.Selectors {
		if name, ok := m.column(s); ok && s.Placeholder == "" {
			pairs = append(pairs, "{{"+m.placeholder(i, s)+"}}", "{{"+name+"}}")
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// placeholder returns the template path of the i-th section.
func (m Map) placeholder(i int, s Selector) string {
	if _, ok := m.column(s); ok {
		if s.Placeholder != "" {
			return s.Placeholder
		}
		root := map[string]string{TraceScope: "spans[0].", SessionScope: "traces[0].spans[0]."}[m.Scope]
		return fmt.Sprint(root, standIn, i+1)
	}
	spans := "spans[0]."
	switch match := s.Match.expressible(); {
	case m.Scope == SpanScope:
		spans = ""
	case match.Name != "":
		spans = "spans[name:" + match.Name + "]."
	case match.Kind != "":
		spans = "spans[meta.span.kind:" + match.Kind + "]."
	}
	if m.Scope == SessionScope {
		spans = "traces[*]." + spans
	}
	return spans + m.pathInSpan(s)
}

// placeholders returns each section's path. The map must be valid; a path that does not
// parse is left out.
func (m Map) placeholders() []template.Path {
	var paths []template.Path
	for i, s := range m.sections() {
		if path, err := template.ParsePath(m.placeholder(i, s)); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// expressible returns the one equality that a template can keep of the match.
func (m Match) expressible() Match {
	if m.Kind != "" && !template.IsValue(m.Name) {
		return Match{Kind: m.Kind}
	}
	return Match{Name: m.Name}
}

// isPiece reports whether keys name a piece of a span, and not a span, all its metadata
// or something that a span does not have.
func isPiece(keys []string) bool {
	if len(keys) > 1 && keys[0] == "meta" {
		return slices.Contains(metaKeys, keys[1]) && (len(keys) > 2 || keys[1] == "tool_definitions")
	}
	return len(keys) > 0 && slices.Contains(topKeys, keys[0])
}
