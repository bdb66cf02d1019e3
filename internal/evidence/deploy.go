package evidence

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/evidence/template"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
)

// losesMatch reports whether a template cannot keep both parts of the selector's match.
// At span scope the search filter keeps them.
func (m Map) losesMatch(s Selector) bool {
	return m.Scope != SpanScope && s.Match != s.Match.expressible()
}

// Losses says what of the map a Datadog template cannot express.
func (m Map) Losses() []string {
	var losses []string
	for _, s := range m.Selectors {
		if s.Take != TakeAll {
			losses = append(losses, fmt.Sprintf("%q takes the %s only; a template takes every match", s.Name, s.Take))
		}
		if s.MaxChars > 0 {
			losses = append(losses, fmt.Sprintf("%q is clipped at %d characters; a template cannot clip", s.Name, s.MaxChars))
		}
		if m.losesMatch(s) {
			losses = append(losses, fmt.Sprintf("%q matches by kind and name; a template tests one, and reads %s", s.Name, s.Match.expressible().describe()))
		}
	}
	return losses
}

// Deployable returns the map without its Losses.
func (m Map) Deployable() Map {
	m.Selectors = slices.Clone(m.Selectors)
	for i, s := range m.Selectors {
		if m.losesMatch(s) {
			s.Match = s.Match.expressible()
		}
		s.Take, s.MaxChars = TakeAll, 0
		m.Selectors[i] = s
	}
	return m
}

// Unplaced names the columns that have no placeholder yet. They render locally, but a
// deployed evaluator would find nothing in their sections.
func (m Map) Unplaced() []string {
	var names []string
	for _, s := range m.sections() {
		if name, ok := m.column(s); ok && s.Placeholder == "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// WithPlaceholders says where a deployed evaluator finds each column, as a path with or
// without its braces. The payload stays the same.
func (m Map) WithPlaceholders(paths map[string]string) (Map, error) {
	if len(paths) == 0 {
		return m, nil
	}
	sections := m.sections()
	for _, column := range slices.Sorted(maps.Keys(paths)) {
		path := strings.TrimSpace(paths[column])
		path = strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(path, "{{"), "}}"))
		if err := m.checkPlaceholder(path); err != nil {
			return Map{}, problem.New(problem.Usage, "placeholder for %q: %w", column, err.Err).Try("%s", err.Hint)
		}
		used := false
		for i, s := range sections {
			if name, ok := m.column(s); ok && name == column {
				sections[i].Placeholder, used = path, true
			}
		}
		if !used {
			return Map{}, problem.New(problem.Usage, "the judge reads no column %q", column).Try("the columns without a placeholder are %q", m.Unplaced())
		}
	}
	m.Selectors = sections
	if err := m.validate(); err != nil {
		return Map{}, err
	}
	return m, nil
}

// Verify records which of the map's placeholders have the form of one in the templates
// of existing evaluators. A template that we cannot read confirms nothing.
func (m Map) Verify(existingTemplates []string) Map {
	var known []template.Path
	for _, source := range existingTemplates {
		if t, err := template.Parse(source); err == nil {
			known = append(known, t.Placeholders()...)
		}
	}
	m.Verified = nil
	for _, path := range m.placeholders() {
		if slices.ContainsFunc(known, path.SameForm) && !slices.Contains(m.Verified, path.String()) {
			m.Verified = append(m.Verified, path.String())
		}
	}
	return m
}

// Gaps lists how the deployed form of the map can still read something other than what
// was measured.
func (m Map) Gaps() []string {
	var gaps []string
	add := func(applies bool, format string, args ...any) {
		if applies {
			gaps = append(gaps, fmt.Sprintf(format, args...))
		}
	}
	var objects []string
	severalSpans := false
	for _, s := range m.sections() {
		name, isColumn := m.column(s)
		add(isColumn && s.Placeholder == "", "The column %q has no placeholder, so a deployed evaluator would find its section empty.", name)
		add(isColumn && s.Placeholder != "", "The column %q was measured from the file; deployed, it is whatever {{%s}} holds.", name, s.Placeholder)
		if !isColumn && !endsInText(spanPath(s.Fields[0])) {
			objects = append(objects, s.Name)
		}
		severalSpans = severalSpans || m.Scope != SpanScope && !s.Match.empty()
	}
	match, _ := m.spanMatch()
	_, others := splitQuery(m.Query)
	others = slices.DeleteFunc(others, func(term string) bool { return term == rootTerm })
	add(m.flat(), "The rows have no spans. Deployed, their input and output are those of a live span (%s), which may be worded or wrapped differently.", m.Filter())
	add(m.Scope == SpanScope && !m.flat() && !match.empty(), "The evaluator fires once per matching span, so a trace with several gets several verdicts; one span a row was measured.")
	add(m.Scope == SpanScope && m.ContentType == trace.OneSpan && match.empty(), "The filter names no span, so the evaluator fires once per matching span of any kind.")
	add(len(others) > 0, "Only Datadog can test %q in the filter; the labelled rows were not narrowed by it.", strings.Join(others, " "))
	add(len(objects) > 0, "%q may render as JSON, whose key order, escaping and extra keys Datadog does not document.", objects)
	add(severalSpans, "Several matching spans are read in order of start; Datadog does not document its order.")
	add(m.Scope == TraceScope, "Datadog reads a trace after 3 quiet minutes, and leaves out later spans.")
	add(m.Scope == SessionScope, "Datadog reads a session after 30 quiet minutes, and at most 10,000 spans of it.")
	add(m.Scope == SessionScope && m.ContentType != trace.Session, "The evaluator reads whole sessions, and the measured rows were not sessions.")
	return append(gaps, "Datadog cuts each field at 250 KB, taken here as 250,000 bytes, and judges a row with no evidence, which is left out here.")
}

func endsInText(path string) bool {
	last := path[strings.LastIndex(path, ".")+1:]
	return slices.Contains([]string{"value", "content", "text", "role", "name", "status", "tags"}, last)
}

// Describe returns one line for each selector, for people.
func (m Map) Describe() []string {
	lines := make([]string, len(m.Selectors))
	for i, s := range m.Selectors {
		lines[i] = attribute(s.Name) + ": " + m.describe(s)
	}
	return lines
}

// describe says what a selector reads.
func (m Map) describe(s Selector) string {
	spanMatch, _ := m.spanMatch()
	fields, ofSpan := make([]string, len(s.Fields)), false
	for j, field := range s.Fields {
		fields[j] = field
		if name, isColumn := m.column(Selector{Match: s.Match, Fields: []string{field}}); isColumn {
			fields[j] = fmt.Sprintf("the column %q", name)
		} else {
			ofSpan = true
		}
	}
	line := strings.Join(fields, ", ")
	switch {
	case !ofSpan:
	case m.flat():
		line += " of the row"
	case m.Scope == SpanScope && !spanMatch.empty():
		line += " of " + strings.Replace(spanMatch.describe(), "every", "the", 1)
	case !s.Match.empty():
		line += " of " + s.Match.describe()
	case m.Scope == SessionScope:
		line += " of each trace's root span"
	case m.Scope == SpanScope && m.ContentType == trace.OneSpan:
		line += " of the reviewed span"
	default:
		line += " of the root span"
	}
	if s.Take != TakeAll {
		line += fmt.Sprintf(", the %s only", s.Take)
	}
	if s.MaxChars > 0 {
		line += fmt.Sprintf(", up to %d characters", s.MaxChars)
	}
	if s.Placeholder != "" {
		line += ", deployed as {{" + s.Placeholder + "}}"
	}
	return line
}

func (m Match) describe() string {
	text := strings.TrimSpace("every "+attribute(m.Kind)) + " span"
	if m.Name != "" {
		text += fmt.Sprintf(" named %q", m.Name)
	}
	return text
}
