package evidence

import (
	"regexp"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/trace"
)

const (
	rootTerm = "@parent_id:undefined"
	nameTerm = "@name:"
	kindTerm = "@meta.span.kind:"
)

var (
	// termPattern is one term of a search filter: a run without spaces, except where they
	// are quoted, escaped or in parentheses.
	termPattern = regexp.MustCompile(`(?s)(?:"(?:\\.|[^"\\])*"|\([^()]*\)|\\.|\S)+`)
	// exactValue is a value that stands for itself: quoted, or free of search operators.
	exactValue = regexp.MustCompile(`(?s)^(?:"((?:\\.|[^"\\])+)"|((?:\\.|[^\\"*?()\[\]{}<>])+))$`)
	escaped    = regexp.MustCompile(`(?s)\\(.)`)
	plainValue = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.]*$`)
)

// splitQuery separates the terms of a search filter that can be tested on a row, an exact
// name and an exact kind, from those that only Datadog can test. A filter with
// alternatives or nested groups is left whole to Datadog.
func splitQuery(query string) (match Match, others []string) {
	terms := termPattern.FindAllString(query, -1)
	if slices.ContainsFunc(terms, func(t string) bool {
		return t == "OR" || t == "NOT" || t[0] == '(' && strings.Count(t, "(") != strings.Count(t, ")")
	}) {
		return Match{}, []string{"(" + strings.TrimSpace(query) + ")"}
	}
	for _, term := range terms {
		name, kind := termValue(term, nameTerm), termValue(term, kindTerm)
		switch {
		case term == "AND":
		case name != "" && match.Name == "":
			match.Name = name
		case kind != "" && match.Kind == "":
			match.Kind = kind
		default:
			others = append(others, term)
		}
	}
	return match, others
}

func termValue(term, prefix string) string {
	value, ok := strings.CutPrefix(term, prefix)
	groups := exactValue.FindStringSubmatch(value)
	if !ok || groups == nil {
		return ""
	}
	return escaped.ReplaceAllString(groups[1]+groups[2], "$1")
}

func (m Match) terms() []string {
	var terms []string
	add := func(prefix, value string) {
		switch {
		case value == "":
		case plainValue.MatchString(value):
			terms = append(terms, prefix+value)
		default:
			terms = append(terms, prefix+`"`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value)+`"`)
		}
	}
	add(kindTerm, m.Kind)
	add(nameTerm, m.Name)
	return terms
}

// spanMatch returns what the filter asks of a span. At span scope that includes the
// selectors' matches, which must all be able to mean one span.
func (m Map) spanMatch() (Match, error) {
	match, _ := splitQuery(m.Query)
	if m.Scope != SpanScope {
		return match, nil
	}
	for _, s := range m.Selectors {
		var ok bool
		match, ok = match.and(s.Match)
		if !ok {
			return match, invalid("span scope reads one span, and selector %q matches another than the filter or the selectors before it", s.Name).
				Try(`use "eval_scope": "trace"`)
		}
	}
	return match, nil
}

// Filter returns the search filter to publish.
func (m Map) Filter() string {
	match, _ := m.spanMatch()
	_, others := splitQuery(m.Query)
	terms := match.terms()
	anySpan := m.Scope == SpanScope && m.ContentType == trace.OneSpan
	if match.empty() && !anySpan && !slices.Contains(others, rootTerm) && (m.Scope != SpanScope || !namesSpans(others)) {
		terms = append(terms, rootTerm)
	}
	return strings.Join(append(terms, others...), " ")
}

// namesSpans reports whether terms choose spans by name or kind in a way of their own,
// so that asking for root spans as well could leave none.
func namesSpans(terms []string) bool {
	return slices.ContainsFunc(terms, func(t string) bool {
		return t[0] != '-' && (strings.Contains(t, nameTerm) || strings.Contains(t, kindTerm))
	})
}
