package evidence

import (
	"cmp"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
)

// WithScope applies the user's scope and search filter; an empty one changes nothing. It
// refuses, with problem.Gate, a scope that cannot reach the evidence. The filter's exact
// @name and @meta.span.kind terms are tested on rows too, and the rest is passed through.
func (m Map) WithScope(scope, filter string) (Map, error) {
	if scope != "" && !slices.Contains(scopes, scope) {
		return Map{}, problem.New(problem.Usage, "%q is not a scope", scope).Try("use span, trace or session")
	}
	if err := m.validate(); err != nil {
		return Map{}, err
	}
	asked, _ := splitQuery(filter)
	m.ScopeFixed = m.ScopeFixed || scope != "" || !asked.empty()
	scope = cmp.Or(scope, m.Scope)
	if scope != m.Scope {
		if why := m.outOfReach(scope); why != "" {
			return Map{}, unreachable(scope, why, m.Scope)
		}
	}
	out := m.rescoped(scope)
	out.Query = cmp.Or(strings.TrimSpace(filter), out.Query)
	if _, err := out.spanMatch(); err != nil {
		return Map{}, unreachable(scope, "the filter picks another span than the one that holds it", m.Scope)
	}
	if scope == SpanScope && m.Scope != SpanScope && !asked.empty() {
		// The filter moves the root's sections to a span that may hold messages and no
		// value. The aliases read either.
		for i, s := range out.Selectors {
			if s.Match.empty() && (s.Fields[0] == "input.value" || s.Fields[0] == "output.value") {
				out.Selectors[i].Fields = []string{strings.TrimSuffix(s.Fields[0], ".value")}
			}
		}
	}
	if err := out.validate(); err != nil {
		return Map{}, unreachable(scope, err.Error(), m.Scope)
	}
	return out, nil
}

func unreachable(scope, why, current string) error {
	return problem.New(problem.Gate, "%s scope cannot reach the evidence: %s", scope, why).
		Try("keep %s scope and narrow it with --filter, or accept weaker evidence by giving your own map with --evidence", current)
}

// outOfReach says why another scope cannot read what the map reads, if it cannot.
func (m Map) outOfReach(scope string) string {
	var matches []Match
	for _, s := range m.matchesSpelledOut(true) {
		if _, isColumn := m.column(s); !isColumn && !slices.Contains(matches, s.Match) {
			matches = append(matches, s.Match)
		}
	}
	switch {
	case m.ContentType == trace.Session && scope != SessionScope:
		return "the reviewers read whole conversations"
	case scope == SpanScope && len(matches) > 1:
		return "it lies in several spans"
	case m.ContentType == trace.OneSpan && scope != SpanScope && slices.Contains(matches, Match{}):
		return "the reviewed spans share no name or kind by which to find them in a trace"
	}
	return ""
}

// matchesSpelledOut returns the sections, each with the match that span scope gives it,
// so that one can be moved or dropped without changing what the others read.
func (m Map) matchesSpelledOut(withQuery bool) []Selector {
	sections := m.sections()
	if m.Scope != SpanScope || m.flat() {
		return sections
	}
	if !withQuery {
		m.Query = ""
	}
	match, _ := m.spanMatch()
	for i, s := range sections {
		if _, isColumn := m.column(s); !isColumn {
			sections[i].Match = match
		}
	}
	return sections
}

// rescoped returns the map at another scope, reading the same spans.
func (m Map) rescoped(scope string) Map {
	if scope == m.Scope {
		return m
	}
	sections := m.matchesSpelledOut(true)
	for i, s := range sections {
		sections[i].Placeholder = "" // it was a path from another root
		if m.aliased(s) && !m.flat() {
			sections[i].Fields = []string{s.Fields[0] + ".value", s.Fields[0] + ".messages[*].content"}
		}
	}
	if !m.flat() && (m.Scope == SpanScope || scope == SpanScope) {
		// A name or a kind picks the span at one scope and tests the root at another.
		_, others := splitQuery(m.Query)
		m.Query = strings.Join(others, " ")
	}
	m.Scope, m.Selectors, m.Verified = scope, sections, nil
	return m
}
