package evidence

import (
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

// FromPlaces builds the map that reads these places in this order, and derives its scope:
// session for conversations, span for rows that are no more than a span and for evidence
// in one model call that each row makes once, and trace for the rest.
func FromPlaces(contentType trace.ContentType, places []Place, rationale string) Map {
	m := Map{Scope: SpanScope, ContentType: wider(trace.Flat, contentType), Rationale: rationale}
	var spans []Place
	for i, p := range places {
		m.ContentType = wider(m.ContentType, p.contentType)
		if slices.Contains(places[:i], p) {
			continue
		}
		m.Selectors = append(m.Selectors, p.selector())
		if p.column == "" {
			spans = append(spans, p)
		}
	}
	oneCall := len(spans) > 0 && !slices.ContainsFunc(spans, func(p Place) bool { return !p.oneCall || p.match != spans[0].match })
	switch {
	case m.ContentType == trace.Session:
		m.Scope = SessionScope
	case m.ContentType == trace.OneTrace && !oneCall:
		m.Scope = TraceScope
	}
	return m
}

// Default returns the map for when no model is asked: the row's own input, every column,
// and its own output. Where root spans lack a side, the row's column of that name stands
// in, or else that side of the other spans.
func Default(contents []trace.Content, framing label.Framing) Map {
	places := Places(contents, framing)
	where := func(keep func(Place) bool) []Place {
		return slices.DeleteFunc(slices.Clone(places), func(p Place) bool { return !keep(p) })
	}
	side := func(name string) []Place {
		own := where(func(p Place) bool { return p.own && p.side() == name })
		// A span's value repeats its messages, so it is dropped when every row has those.
		if slices.ContainsFunc(own, func(p Place) bool { return strings.HasSuffix(p.ID, "messages") && p.rows == len(contents) }) {
			own = slices.DeleteFunc(own, func(p Place) bool { return p.field == name+".value" })
		}
		inEveryRow := slices.ContainsFunc(own, func(p Place) bool { return p.rows == len(contents) })
		if !inEveryRow || (Map{ContentType: own[0].contentType}).flat() {
			own = append(own, where(func(p Place) bool { return p.column == name })...)
		}
		if len(own) > 0 {
			return own
		}
		return where(func(p Place) bool { return p.side() == name })
	}
	columns := where(func(p Place) bool { return p.column != "" && p.column != "input" && p.column != "output" })
	chosen := slices.Concat(side("input"), columns, side("output"))
	if len(chosen) == 0 {
		chosen = []Place{{ID: "input", field: "input", own: true}} // every row will prove unrenderable
	}
	rationale := "The row's input, its further columns and its output."
	if framing == label.Replicator {
		rationale = "The row's input and its further columns."
	}
	return FromPlaces(TypeOf(contents), chosen, rationale)
}

// reads reports whether a section, with its match spelled out, reads the place.
func (m Map) reads(s Selector, p Place) bool {
	if name, isColumn := m.column(s); isColumn || p.column != "" {
		return isColumn && name == p.column
	}
	sameSpan := s.Match == p.match || s.Match.expressible() == p.match || p.own && m.ContentType == trace.OneSpan
	return sameSpan && spanPath(s.Fields[0]) == spanPath(p.field)
}

// Has reports whether the map reads the place.
func (m Map) Has(p Place) bool {
	return slices.ContainsFunc(m.matchesSpelledOut(true), func(s Selector) bool { return m.reads(s, p) })
}

// With returns the map with the place added as its last section, at trace scope if span
// scope no longer reaches everything. If the user has fixed a scope that cannot reach
// the place, the map comes back unchanged, and Has says so.
func (m Map) With(p Place) Map {
	if m.Has(p) {
		return m
	}
	out, added := m, p.selector()
	match, _ := m.spanMatch()
	switch {
	case p.column != "":
		added.Fields = []string{columnField(m.ContentType, p.column)}
	case m.Scope != SpanScope:
	case p.own && (m.flat() || m.ContentType == trace.OneSpan):
		added.Match = Match{}
	case match == p.match || match.expressible() == p.match:
	case m.ScopeFixed:
		return m
	default:
		// Only the search filter of span scope can test a kind and a name together.
		out = m.rescoped(TraceScope)
		if len(m.Losses()) == 0 {
			out = out.Deployable()
		}
	}
	out.Selectors = append(slices.Clone(out.Selectors), added)
	if out.validate() != nil {
		return m
	}
	return out
}

// Without returns the map with the place removed. Compile refuses a map left empty.
func (m Map) Without(p Place) Map {
	if !m.Has(p) {
		return m
	}
	spelled := m.matchesSpelledOut(true)
	var kept []Selector
	for i, s := range m.matchesSpelledOut(false) {
		if !m.reads(spelled[i], p) {
			kept = append(kept, s)
		}
	}
	m.Selectors = kept
	return m
}
