// Package evidence decides what of a row the judge reads, and renders it.
//
// A Map names the evidence. Compile turns it into a Renderer, whose payload is the
// judge's whole user message and whose Template gives the same bytes in Datadog.
// Places, Outline and FromPlaces let a model choose a map from a list; Default is the
// map when none is asked; ParseMap reads the user's own.
package evidence

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/trace"
)

// The scopes: what one call of a deployed evaluator reads.
const (
	SpanScope    = "span"
	TraceScope   = "trace"
	SessionScope = "session"
)

// Map says where a row's evidence is. Its methods never change the receiver.
type Map struct {
	Scope       string            `json:"eval_scope"`
	ContentType trace.ContentType `json:"content_type"`
	// Query is the user's part of the search filter; Filter gives the whole. At span
	// scope it picks the span, and at the other scopes it tests the root span.
	Query string `json:"filter,omitempty"`
	// ScopeFixed is set once the user has chosen the scope, so that With keeps it.
	ScopeFixed bool       `json:"scope_fixed,omitempty"`
	Selectors  []Selector `json:"selectors"`
	Rationale  string     `json:"rationale,omitempty"`
	// Verified lists the placeholders whose form an existing evaluator confirms.
	Verified []string `json:"template_variables_verified,omitempty"`
}

// Selector is one titled section of the evidence, or one for each of its fields.
type Selector struct {
	Name string `json:"name"`
	// Match picks spans. With none, the selector reads the root span, each trace's root
	// in a session, or the evaluated span at span scope.
	Match Match `json:"match,omitzero"`
	// Fields are "input", "output", paths in a span such as "input.messages", or names
	// of columns. "column:NAME" is a column whatever NAME looks like.
	Fields   []string `json:"fields"`
	Take     Take     `json:"take,omitempty"`
	MaxChars int      `json:"max_chars,omitempty"`
	// Placeholder is where a deployed evaluator finds the selector's one column.
	Placeholder string `json:"placeholder,omitempty"`
}

// Match picks the spans that have its kind and its name. An empty part picks any.
type Match struct {
	Kind string `json:"kind,omitempty"`
	Name string `json:"name,omitempty"`
}

func (m Match) empty() bool { return m == Match{} }

func (m Match) picks(s *trace.Span) bool {
	return (m.Kind == "" || m.Kind == s.Kind) && (m.Name == "" || m.Name == s.Name)
}

// and returns the match that asks for both, and false when no span can satisfy it.
func (m Match) and(other Match) (Match, bool) {
	both := Match{Kind: cmp.Or(m.Kind, other.Kind), Name: cmp.Or(m.Name, other.Name)}
	return both, both == Match{Kind: cmp.Or(other.Kind, m.Kind), Name: cmp.Or(other.Name, m.Name)}
}

// Take keeps the first N matches, or is one of the constants. Where a selector reads
// one span only, it counts the items of a list, such as messages.
type Take int

// The takes that have a word in JSON.
const (
	TakeAll   Take = 0
	TakeFirst Take = 1
	TakeLast  Take = -1
)

var takeWords = map[Take]string{TakeAll: "all", TakeFirst: "first", TakeLast: "last"}

func (t Take) String() string {
	if word, ok := takeWords[t]; ok {
		return word
	}
	return fmt.Sprintf("first %d", int(t))
}

// MarshalJSON writes a word where there is one, else the number.
func (t Take) MarshalJSON() ([]byte, error) {
	if word, ok := takeWords[t]; ok {
		return json.Marshal(word)
	}
	return json.Marshal(int(t))
}

// UnmarshalJSON reads "all", "first", "last" or a number from 1.
func (t *Take) UnmarshalJSON(data []byte) error {
	text := strings.Trim(string(data), `"`)
	for take, word := range takeWords {
		if text == word || text == "null" && take == TakeAll {
			*t = take
			return nil
		}
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return invalid("%.50q is not a take", text).Try(`take is "all", "first", "last" or a number from 1`)
	}
	*t = Take(n)
	return nil
}

func take[T any](t Take, items []T) []T {
	switch {
	case t == TakeLast && len(items) > 0:
		return items[len(items)-1:]
	case t > 0:
		return items[:min(int(t), len(items))]
	}
	return items
}

// sections returns one selector for each field, named as its section is titled. The
// map renders the same with these in place of its own.
func (m Map) sections() []Selector {
	var out []Selector
	for _, s := range m.Selectors {
		for _, field := range s.Fields {
			one := s
			one.Fields = []string{field}
			if len(s.Fields) > 1 {
				one.Name += ": " + field
			}
			if _, ok := m.column(one); !ok {
				one.Placeholder = ""
			}
			out = append(out, one)
		}
	}
	return out
}

// flat reports whether the map is for rows without a span tree.
func (m Map) flat() bool { return m.ContentType == trace.Flat || m.ContentType == trace.Experiment }
