package evidence

import (
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
)

const userMessages = "input.messages[role:user].content"

// For checks the map and returns what a judge of this framing may read of it.
//
// A replicator keeps the columns and the request: the input of the root span, or of the
// reviewed span in a span row, and of its messages only the user's and the system's. The
// input of any later span can hold what the app produced on the way, even in a user
// message, and a template cannot tell when; so the request is read in its place.
func (m Map) For(framing label.Framing) (Map, error) {
	if err := m.validate(); err != nil {
		return Map{}, err
	}
	if framing != label.Replicator {
		return m, nil
	}
	if m.Scope == SpanScope && m.ContentType != trace.OneSpan && slices.ContainsFunc(m.Selectors, func(s Selector) bool { return !s.Match.empty() }) {
		return Map{}, invalid("a replicator reads only the request, and this map reads a span that the app may have reached later").
			Try(`leave out match to read the root span's input, or use another framing`)
	}
	var kept []Selector
	for _, s := range m.matchesSpelledOut(false) {
		if name, isColumn := m.column(s); isColumn {
			if reachesOutput(s.Placeholder) {
				return Map{}, invalid("the placeholder %q of %q can hold what the app produced, which a replicator never sees", s.Placeholder, s.Name).
					Try("point it at the app's input or at metadata, or use another framing")
			}
			if name != "output" {
				kept = append(kept, s)
			}
			continue
		}
		fields := m.requestFields(s)
		if m.Scope != SpanScope && !s.Match.empty() {
			s.Match, s.Take = Match{}, TakeAll
		}
		s.Fields = slices.DeleteFunc(fields, func(field string) bool {
			return slices.ContainsFunc(kept, func(k Selector) bool { return slices.Contains(k.Fields, field) })
		})
		if len(s.Fields) > 0 {
			kept = append(kept, s)
		}
	}
	if len(kept) == 0 {
		return Map{}, problem.New(problem.Usage, "the evidence map names only what the app produced, and a replicator sees none of that").
			Try("add the app's input to the map, or use the grader or corrector framing")
	}
	m.Selectors = kept
	return m, m.validate()
}

// requestFields returns the fields that a replicator reads in place of a section's own.
func (m Map) requestFields(s Selector) []string {
	field := s.Fields[0]
	rest, isInput := strings.CutPrefix(spanPath(field), "meta.input.")
	later := m.Scope != SpanScope && !s.Match.empty()
	chat := strings.HasPrefix(rest, "messages")
	switch {
	case !isInput:
		return nil
	case later && chat, m.aliased(s) && !m.flat():
		return []string{"input.value", userMessages}
	case later && rest == "value":
		return []string{"input.value"}
	case later:
		return nil
	case chat && !keepsToRequest(rest):
		return []string{userMessages}
	}
	return []string{field}
}

// keepsToRequest reports whether a path reads only the text of the user's or the system's
// messages. A whole user message will not do: it can carry the results of tools.
func keepsToRequest(path string) bool {
	return strings.HasSuffix(path, "messages[role:user].content") || strings.HasSuffix(path, "messages[role:system].content")
}

// reachesOutput reports whether a column's placeholder names an output, a later span's
// input, or messages that may be the app's.
func reachesOutput(placeholder string) bool {
	later := strings.Contains(placeholder, "spans") && !strings.Contains(placeholder, "spans[0].")
	return strings.Contains(placeholder, "meta.output") || later && strings.Contains(placeholder, "meta.input") ||
		strings.Contains(placeholder, ".messages") && !keepsToRequest(placeholder)
}
