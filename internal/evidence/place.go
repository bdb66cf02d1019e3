package evidence

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/evidence/template"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

// Place is one piece of evidence that a map can hold and a template can express.
type Place struct {
	// ID is short, readable and unique in its list: "input" and "output" for the row's
	// own, "lookup.output.value" for spans of a name, "any_tool.output.value" for spans of
	// a kind, and its name for a column.
	ID string

	match       Match
	field       string
	contentType trace.ContentType
	own         bool // it is in the root span, or in the reviewed span of a span row
	column      string
	oneCall     bool // it is in a model call that every row makes exactly once
	rows        int  // how many rows have it
}

// TypeOf returns the content type of a map for these rows. Where they differ it is the
// widest, since a narrower row reads as a trace of one span or a session of one trace.
func TypeOf(contents []trace.Content) trace.ContentType {
	widest := trace.Flat
	for _, c := range contents {
		widest = wider(widest, c.Type)
		if hasSpans(c) && c.Type != trace.OneSpan {
			widest = wider(widest, trace.OneTrace)
		}
	}
	return widest
}

func wider(a, b trace.ContentType) trace.ContentType {
	if slices.Index(contentTypes, b) > slices.Index(contentTypes, a) {
		return b
	}
	return a
}

// spanCounts counts how span names and kinds recur across rows.
type spanCounts struct {
	rows, trees int
	present     map[Match]int // rows with such a span below the root
	oneCall     map[Match]int // rows whose only such span is a model call
}

func countSpans(contents []trace.Content) spanCounts {
	n := spanCounts{rows: len(contents), present: map[Match]int{}, oneCall: map[Match]int{}}
	for _, c := range contents {
		if !hasSpans(c) {
			continue
		}
		n.trees++
		spans, calls, below := map[Match]int{}, map[Match]int{}, map[Match]bool{}
		for _, t := range c.Traces {
			for i, span := range t.Spans {
				for _, match := range []Match{{Name: span.Name}, {Kind: span.Kind}} {
					spans[match]++
					below[match] = below[match] || i > 0
					if span.Kind == "llm" {
						calls[match]++
					}
				}
			}
		}
		for match, count := range spans {
			if below[match] {
				n.present[match]++
			}
			if count == 1 && calls[match] == 1 {
				n.oneCall[match]++
			}
		}
	}
	return n
}

// matchesFor returns the ways in which a span is offered. A name seen in one row only may
// hold an id, so it is not relied on. The kind is offered too where names vary by row, as
// those of an agent's tools do, since it also reaches names that these rows do not show.
func (n spanCounts) matchesFor(span *trace.Span) []Match {
	var matches []Match
	name, kind := Match{Name: span.Name}, Match{Kind: span.Kind}
	named := template.IsValue(span.Name) && n.present[name] >= min(2, n.trees)
	if named {
		matches = append(matches, name)
	}
	if template.IsValue(span.Kind) && (!named || n.present[name] < n.present[kind]) {
		matches = append(matches, kind)
	}
	return matches
}

// reviewedMatch returns the name and the kind that all reviewed spans share.
func reviewedMatch(contents []trace.Content) Match {
	var shared *Match
	for _, c := range contents {
		if !hasSpans(c) {
			continue
		}
		span := subject(c)
		if shared == nil {
			shared = &Match{Kind: span.Kind, Name: span.Name}
		}
		if span.Kind != shared.Kind || !template.IsValue(span.Kind) {
			shared.Kind = ""
		}
		if span.Name != shared.Name {
			shared.Name = ""
		}
	}
	return *cmp.Or(shared, &Match{})
}

// walk visits the spans of a row in order of time. Own marks each trace's root or, where
// only spans were reviewed, the reviewed one.
func walk(c trace.Content, contentType trace.ContentType, visit func(span *trace.Span, own bool)) {
	if contentType == trace.OneSpan {
		visit(subject(c), true)
		return
	}
	for _, t := range tracesOf(c) {
		for i := range t.Spans {
			visit(&t.Spans[i], i == 0)
		}
	}
}

// Places lists every place that these rows have and the framing allows: the row's own
// input, the columns, the other spans in order of time, and the row's own output.
func Places(contents []trace.Content, framing label.Framing) []Place {
	list := placeList{contentType: TypeOf(contents), index: map[Place]int{}, ids: map[string]bool{}}
	flat := Map{ContentType: list.contentType}.flat()
	n := countSpans(contents)
	var ownMatch Match
	if list.contentType == trace.OneSpan {
		ownMatch = reviewedMatch(contents)
	}
	for row, c := range contents {
		if flat {
			if c.Input != "" {
				list.add(row, Place{ID: "input", field: "input", own: true})
			}
			if c.Output != "" && framing != label.Replicator {
				list.add(row, Place{ID: "output", field: "output", own: true})
			}
		} else {
			walk(c, list.contentType, func(span *trace.Span, own bool) {
				for _, p := range piecesOf(span, own, framing) {
					if own {
						list.add(row, Place{ID: strings.TrimSuffix(p.id, ".value"), match: ownMatch, field: p.field, own: true})
						continue
					}
					for _, match := range n.matchesFor(span) {
						id := cmp.Or(match.Name, "any_"+match.Kind) + "." + p.id
						list.add(row, Place{ID: id, match: match, field: p.field, oneCall: n.oneCall[match] == n.rows})
					}
				}
			})
		}
		for _, column := range columnsOf(c, framing) {
			list.add(row, Place{column: column.Name})
		}
	}
	slices.SortStableFunc(list.places, func(a, b Place) int { return cmp.Compare(a.rank(), b.rank()) })
	return list.places
}

// placeList gathers places, each once and with an ID of its own.
type placeList struct {
	contentType trace.ContentType
	places      []Place
	lastRow     []int
	index       map[Place]int
	ids         map[string]bool
}

func (l *placeList) add(row int, p Place) {
	i, seen := l.index[p]
	if !seen {
		i = len(l.places)
		l.index[p] = i
		if p.column != "" {
			p.field = columnField(l.contentType, p.column)
			p.ID = p.field
		}
		for id, n := p.ID, 2; l.ids[p.ID]; n++ {
			p.ID = fmt.Sprintf("%s_%d", id, n)
		}
		l.ids[p.ID], p.contentType = true, l.contentType
		l.places, l.lastRow = append(l.places, p), append(l.lastRow, -1)
	}
	if l.lastRow[i] != row {
		l.lastRow[i] = row
		l.places[i].rows++
	}
}

// side returns "input" or "output" for a place on that side of a span or a row.
func (p Place) side() string {
	if p.column != "" {
		return p.column
	}
	side, _, _ := strings.Cut(p.field, ".")
	return side
}

func (p Place) rank() int {
	ofRow := p.own || p.column != ""
	switch {
	case ofRow && p.side() == "input":
		return 0
	case ofRow && p.side() == "output":
		return 3
	case ofRow:
		return 1
	}
	return 2
}

func (p Place) selector() Selector {
	return Selector{Name: cmp.Or(strings.TrimSpace(p.ID), "unnamed"), Match: p.match, Fields: []string{p.field}}
}
