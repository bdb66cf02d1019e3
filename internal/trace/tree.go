package trace

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Assemble groups spans by trace id, puts each trace's root first and its other spans
// in order of start, and orders the traces by the start of their roots. Spans that
// start together keep their order.
func Assemble(spans []Span) []Trace {
	spans = slices.Clone(spans)
	slices.SortStableFunc(spans, func(a, b Span) int {
		return cmp.Or(cmp.Compare(min(len(a.ParentID), 1), min(len(b.ParentID), 1)), cmp.Compare(a.StartNS, b.StartNS))
	})
	var traces []Trace
	place := map[string]int{}
	for _, span := range spans {
		i, seen := place[span.TraceID]
		if !seen {
			i = len(traces)
			place[span.TraceID] = i
			traces = append(traces, Trace{ID: span.TraceID})
		}
		traces[i].Spans = append(traces[i].Spans, span)
	}
	return traces
}

// Subject returns the span that stands for the row: the reviewed span of a OneSpan
// row, else the root of the last trace. It is nil for a row without spans.
func (c Content) Subject() *Span {
	if len(c.Traces) == 0 {
		return nil
	}
	spans := c.Traces[len(c.Traces)-1].Spans
	if len(spans) == 0 {
		return nil
	}
	if i := slices.IndexFunc(spans, func(s Span) bool { return s.ID == c.SpanID }); c.SpanID != "" && i >= 0 {
		return &spans[i]
	}
	return &spans[0]
}

// Swapped returns the content with the texts of two fields in each other's place.
func (c Content) Swapped(names [2]string) Content {
	c.Fields = slices.Clone(c.Fields)
	for i, field := range c.Fields {
		if side := slices.Index(names[:], field.Name); side >= 0 {
			c.Fields[i].Name = names[1-side]
		}
	}
	return c
}

// AppOutput returns what the app finally produced for the row.
func (c Content) AppOutput() string {
	span := c.Subject()
	if c.Output != "" || span == nil {
		return c.Output
	}
	if value, ok := span.Output["value"].(string); ok && value != "" {
		return value
	}
	messages, _ := span.Output["messages"].([]any)
	var lines []string
	for _, m := range messages {
		message, _ := m.(map[string]any)
		if text, ok := message["content"].(string); ok {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, "\n")
}

// The marks that stand in a row's text for what a judge cannot be shown.
const (
	ImageMark      = "[image]"
	AttachmentMark = "[attachment]"
)

// attachmentMark also matches a part of a message that is named by its own type, such as [image_url].
var attachmentMark = regexp.MustCompile(`\[(attachment|blob|(\w+_)?(image|audio)(_\w+)?)\]`)

// HasAttachment reports whether the row held a picture, a sound or a file.
func (c Content) HasAttachment() (found bool) {
	c.EachText(func(text string) { found = found || strings.Contains(text, "]") && attachmentMark.MatchString(text) })
	return found
}

// WithoutReply returns the content with no turn of the app's at the end of its input.
func (c Content) WithoutReply() Content {
	c.Input, c.Request = cmp.Or(c.Request, c.Input), ""
	c.Traces = slices.Clone(c.Traces)
	for n, t := range c.Traces {
		c.Traces[n].Spans = slices.Clone(t.Spans)
		for i, span := range t.Spans {
			if span.Request != "" {
				input := maps.Clone(span.Input)
				input["value"] = span.Request
				c.Traces[n].Spans[i].Input = input
			}
		}
	}
	return c
}

// EachText calls visit with every piece of free text in c.
func (c Content) EachText(visit func(string)) {
	visit(c.Input)
	visit(c.Output)
	for _, field := range c.Fields {
		visit(field.Text)
	}
	for _, t := range c.Traces {
		for _, span := range t.Spans {
			eachString([]any{span.Input, span.Output, span.Metadata, span.ToolDefinitions}, visit)
		}
	}
}

func eachString(value any, visit func(string)) {
	switch v := value.(type) {
	case string:
		visit(v)
	case []any:
		for _, item := range v {
			eachString(item, visit)
		}
	case map[string]any:
		for _, item := range v {
			eachString(item, visit)
		}
	}
}

// InTreeOrder visits each span once, parents before their children. A span whose parent
// is missing, or lies on a cycle, starts a tree of its own.
func InTreeOrder(spans []Span, visit func(i, depth int)) {
	children := map[string][]int{}
	for i, span := range spans {
		if span.ParentID != "" {
			children[span.ParentID] = append(children[span.ParentID], i)
		}
	}
	seen := make([]bool, len(spans))
	var descend func(i, depth int)
	descend = func(i, depth int) {
		if seen[i] {
			return
		}
		seen[i] = true
		visit(i, depth)
		below := children[spans[i].ID]
		delete(children, spans[i].ID)
		for _, child := range below {
			descend(child, depth+1)
		}
	}
	for i := range spans {
		descend(i, 0)
	}
}
