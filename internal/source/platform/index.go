package platform

import (
	"cmp"
	"strings"

	"github.com/judgefit/judgefit/internal/trace"
)

// Index finds content by the id of a trace, a span or a session.
type Index struct {
	Contents map[string]trace.Content
	// traces lists the traces' ids in order of time.
	traces []string
}

// Index arranges the spans that have been read.
func (im *Importer) Index() *Index {
	x := &Index{Contents: map[string]trace.Content{}}
	sessionOf := map[string]string{}
	seen := map[[2]string]bool{}
	var spans []span
	tops := map[string]string{}
	for _, s := range im.spans {
		if s.wholeTrace {
			tops[s.TraceID] = s.ID
		}
	}
	for _, s := range im.spans {
		if s.ParentID == "" && !s.wholeTrace {
			s.ParentID = tops[s.TraceID]
		}
		sessionOf[s.TraceID] = cmp.Or(sessionOf[s.TraceID], s.session)
		if key := [2]string{s.TraceID, s.ID}; s.ID == "" || !seen[key] { // pages of an export may overlap
			seen[key], spans = true, append(spans, s)
		}
	}
	traces := trace.Assemble(withoutEvaluators(spans))
	sessions := map[string][]trace.Trace{}
	for i, t := range traces {
		whole := trace.Content{Type: trace.OneTrace, Traces: traces[i : i+1 : i+1], SessionID: sessionOf[t.ID]}
		for _, s := range t.Spans[1:] {
			part := whole
			part.Type, part.SpanID = trace.OneSpan, s.ID
			x.add(s.ID, part, s)
		}
		x.add(t.Spans[0].ID, whole, t.Spans[0])
		x.traces = append(x.traces, t.ID)
		if whole.SessionID != "" {
			sessions[whole.SessionID] = append(sessions[whole.SessionID], t)
		}
	}
	for id, members := range sessions {
		x.add(id, trace.Content{Type: trace.Session, Traces: members, SessionID: id}, trace.Span{})
	}
	// Last, so that a trace wins over a span or a session with the same id.
	for i, t := range traces {
		x.add(t.ID, trace.Content{Type: trace.OneTrace, Traces: traces[i : i+1 : i+1], SessionID: sessionOf[t.ID]}, t.Spans[0])
	}
	return x
}

func (x *Index) add(id string, content trace.Content, subject trace.Span) {
	if id != "" {
		content.Input, _ = subject.Input["value"].(string)
		content.Output, _ = subject.Output["value"].(string)
		x.Contents[id] = content
	}
}

// Find looks an id up. Tools differ on the letter case of hexadecimal ids.
func (x *Index) Find(id string) (trace.Content, bool) {
	content, ok := x.Contents[id]
	if !ok {
		content, ok = x.Contents[strings.ToLower(id)]
	}
	return content, ok
}

// rowID makes one row of the labels on a trace and those on its root span.
func (x *Index) rowID(target string) string {
	if content, _ := x.Find(target); content.Type == trace.OneTrace && content.Traces[0].ID != "" {
		return content.Traces[0].ID
	}
	return target
}

// unlabelled lists the traces that no entry points to, in whole or in part.
func (x *Index) unlabelled(entries []entry) (ids []string) {
	reached, done := map[string]bool{"": true}, map[string]bool{}
	for _, e := range entries {
		if !done[e.target] {
			done[e.target] = true
			content, _ := x.Find(e.target)
			for _, t := range content.Traces {
				reached[t.ID] = true
			}
		}
	}
	for _, id := range x.traces {
		if !reached[id] {
			ids = append(ids, id)
		}
	}
	return ids
}
