package evidence

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/evidence/template"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
)

const (
	maxSections = 1000
	exampleMap  = `{"eval_scope": "trace", "content_type": "trace", "selectors": [{"name": "passages", "match": {"kind": "retrieval"}, "fields": ["output.value"]}]}`
)

var (
	scopes = []string{SpanScope, TraceScope, SessionScope}
	// contentTypes run from the narrowest to the widest.
	contentTypes = []trace.ContentType{trace.Flat, trace.Experiment, trace.OneSpan, trace.OneTrace, trace.Session}
	kinds        = []string{"agent", "workflow", "llm", "tool", "task", "embedding", "retrieval"}
)

// ParseMap reads an evidence map, and refuses one that it could misread.
func ParseMap(data []byte) (Map, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	var m Map
	if err := decoder.Decode(&m); err != nil {
		return Map{}, explainJSON(data, err)
	}
	end := decoder.InputOffset()
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return Map{}, invalid("more follows the map, which ends on line %d", lineAt(data, end)).Try("keep one JSON object in the file")
	}
	if err := m.validate(); err != nil {
		return Map{}, err
	}
	return m, nil
}

func invalid(format string, args ...any) *problem.Error {
	return problem.New(problem.Usage, "evidence map: "+format, args...)
}

func lineAt(data []byte, offset int64) int {
	return 1 + bytes.Count(data[:min(max(int(offset), 0), len(data))], []byte("\n"))
}

func explainJSON(data []byte, err error) error {
	lineOf := func(text string) int { return lineAt(data, int64(bytes.Index(data, []byte(text)))) }
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return invalid("line %d: %w", lineAt(data, e.Offset), err).Try("save it as UTF-8 JSON, such as %s", exampleMap)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return invalid("line %d: %s cannot be a JSON %s", lineAt(data, e.Offset), strings.TrimSpace("the value "+e.Field), e.Value).
			Try("a map looks like %s", exampleMap)
	}
	if e, ok := errors.AsType[*problem.Error](err); ok {
		return e
	}
	if key, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return invalid("line %d: unknown key %s", lineOf(key), key).
			Try("a map has eval_scope, content_type, filter, selectors and rationale; a selector has name, match (kind, name), fields, take, max_chars and placeholder")
	}
	return invalid("the JSON is empty or ends early").Try("a map looks like %s", exampleMap)
}

func (m Map) validate() error {
	switch {
	case !slices.Contains(scopes, m.Scope):
		return invalid("eval_scope is %q", m.Scope).Try("use span, trace or session")
	case !slices.Contains(contentTypes, m.ContentType):
		return invalid("content_type is %q", m.ContentType).Try("use flat, experiment_trace, span, trace or session")
	case len(m.Selectors) == 0:
		return invalid("there are no selectors, so the judge would read nothing").Try("a map looks like %s", exampleMap)
	}
	count := 0
	for i, s := range m.Selectors {
		count += len(s.Fields)
		if count > maxSections {
			return invalid("there are more than %d fields", maxSections).Try("name only what the judge needs")
		}
		if err := m.checkSelector(s); err != nil {
			return invalid("selector %d (%q): %w", i+1, s.Name, err.Err).Try("%s", err.Hint)
		}
	}
	if _, err := m.spanMatch(); err != nil {
		return err
	}
	return m.checkOverlap()
}

func selectorProblem(format string, args ...any) *problem.Error {
	return problem.New(problem.Usage, format, args...)
}

func (m Map) checkSelector(s Selector) *problem.Error {
	match := s.Match.expressible()
	switch {
	case strings.TrimSpace(s.Name) == "":
		return selectorProblem("it has no name").Try(`give it the title of its section, such as "request"`)
	case len(s.Fields) == 0:
		return selectorProblem("it has no fields").Try(`name what to read, such as ["output.value"]`)
	case s.MaxChars < 0 || s.Take < TakeLast:
		return selectorProblem("max_chars or take is negative").Try("use a number from 1, or leave it out")
	case m.flat() && !s.Match.empty():
		return selectorProblem("%s rows have no spans to match", m.ContentType).Try(`leave out match, or set content_type to "trace"`)
	case s.Match.Kind != "" && !template.IsValue(s.Match.Kind):
		return selectorProblem("%q is not a span kind", s.Match.Kind).Try("the kinds are %s", strings.Join(kinds, ", "))
	case m.Scope != SpanScope && match.Name != "" && !template.IsValue(match.Name):
		return selectorProblem("a template cannot carry the span name %q", match.Name).
			Try("match by kind, or use span scope: a name in a template has no spaces, quotes, brackets, braces, colons, commas or stars")
	}
	columns := 0
	for _, field := range s.Fields {
		name, isColumn := m.column(Selector{Match: s.Match, Fields: []string{field}})
		switch {
		case isColumn && givesAnswer(name):
			return leakProblem(field)
		case isColumn && (name == "" || !s.Match.empty()):
			return selectorProblem("%q is not a field of a span", field).Try("name a column in a selector without match")
		case isColumn:
			columns++
		default:
			if err := checkPiece(field, spanPath(field), nil); err != nil {
				return err
			}
		}
	}
	if s.Placeholder == "" {
		return nil
	}
	if columns != 1 {
		return selectorProblem("a placeholder stands for one column, and this selector has %d", columns).Try("give each column a selector of its own")
	}
	return m.checkPlaceholder(s.Placeholder)
}

func leakProblem(field string) *problem.Error {
	return selectorProblem("%q would show the judge an answer or another evaluator's verdict", field).Try("leave it out")
}

// checkPiece refuses a path that does not lead, through the keys in via, to a piece of a span.
func checkPiece(written, source string, via []string) *problem.Error {
	if givesAnswer(written) {
		return leakProblem(written)
	}
	path, err := template.ParsePath(source)
	if err != nil {
		return selectorProblem("a template cannot carry %q: %w", written, err).Try(`write a path such as "input.messages[role:user].content"; a column is "column:NAME"`)
	}
	keys := path.Keys()
	if slices.ContainsFunc(keys, givesAnswer) {
		return leakProblem(written)
	}
	if len(keys) < len(via) || !slices.Equal(keys[:len(via)], via) || !isPiece(keys[len(via):]) {
		return selectorProblem("%q is not one piece of a span", written).
			Try(`name a piece such as input.value, output.messages or metadata.KEY; a column is "column:NAME"`)
	}
	return nil
}

func (m Map) checkPlaceholder(source string) *problem.Error {
	via := map[string][]string{TraceScope: {"spans"}, SessionScope: {"traces", "spans"}}[m.Scope]
	hint := "at " + m.Scope + " scope a placeholder looks like " + strings.Join(append(slices.Clone(via), "meta.metadata.context"), "[0].")
	if err := checkPiece(source, source, via); err != nil {
		return err.Try("%s", hint)
	}
	if path, err := template.ParsePath(source); err != nil || !path.CanPut() {
		return selectorProblem("the placeholder %q does not name one text", source).Try("%s", hint)
	}
	return nil
}

// checkOverlap refuses a column whose placeholder another section reads too: deployed,
// both would show the same text, which is not what was measured.
func (m Map) checkOverlap() error {
	sections, paths := m.sections(), m.placeholders()
	for i, s := range sections {
		if m.aliased(s) {
			side := "meta." + s.Fields[0]
			if m.flat() {
				side += ".value"
			}
			paths[i], _ = template.ParsePath(side)
		}
	}
	for i, s := range sections {
		if s.Placeholder == "" {
			continue
		}
		for j, other := range sections {
			if other.Fields[0] != s.Fields[0] && paths[i].Overlaps(paths[j]) {
				return invalid("the placeholder %q of %q is also read by %q", s.Placeholder, s.Name, other.Name).Try("give the column a place of its own")
			}
		}
	}
	return nil
}
