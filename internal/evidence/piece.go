package evidence

import (
	"maps"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/evidence/template"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

// piece is one text of a span or a row that can be offered as evidence.
type piece struct {
	id    string // the end of its Place's ID
	field string
	text  string
}

// Input messages are read as JSON, the one form that keeps who said what. Output
// messages all come from the model, so their plain text loses nothing.
var (
	spanPieces = []piece{
		{id: "input.value", field: "input.value"},
		{id: "input.messages", field: "input.messages"},
		{id: "input.documents", field: "input.documents[*].text"},
		{id: "input.parameters", field: "input.parameters"},
		{id: "tool_definitions", field: "tool_definitions"},
		{id: "output.value", field: "output.value"},
		{id: "output.messages", field: "output.messages[*].content"},
		{id: "output.tool_calls", field: "output.messages[*].tool_calls"},
		{id: "output.documents", field: "output.documents[*].text"},
	}
	requestPieces = []piece{spanPieces[0], {id: "input.user_messages", field: userMessages}, spanPieces[2], spanPieces[3]}
)

// piecesOf returns what a span holds. A replicator gets only the request, and nothing of
// a span that is not the row's own: see Map.For.
func piecesOf(span *trace.Span, own bool, framing label.Framing) []piece {
	candidates := requestPieces
	switch {
	case framing != label.Replicator:
		candidates = slices.Clone(spanPieces)
		if span.Kind == "tool" && !own {
			candidates = slices.Insert(candidates, 0, piece{id: "name", field: "name"})
		}
		if span.Status != "" && span.Status != "ok" {
			candidates = append(candidates, piece{id: "status", field: "status"})
		}
		for _, key := range slices.Sorted(maps.Keys(span.Metadata)) {
			if _, isText := span.Metadata[key].(string); isText && template.IsKey(key) && !givesAnswer(key) {
				candidates = append(candidates, piece{id: "metadata." + key, field: "metadata." + key})
			}
		}
	case !own:
		return nil
	}
	object := spanObject(span)
	var pieces []piece
	for _, p := range candidates {
		path, err := template.ParsePath(spanPath(p.field))
		if err != nil {
			continue
		}
		p.text = path.Text(object)
		if strings.TrimSpace(p.text) != "" {
			pieces = append(pieces, p)
		}
	}
	return pieces
}

// columnsOf returns the row's columns. The input and output of a row with spans count as
// columns when its own span does not hold them.
func columnsOf(c trace.Content, framing label.Framing) []trace.Field {
	columns := c.Fields
	if hasSpans(c) {
		span := subject(c)
		if c.Input != "" && !holds(span.Input, c.Input) {
			columns = slices.Concat([]trace.Field{{Name: "input", Text: c.Input}}, columns)
		}
		if c.Output != "" && !holds(span.Output, c.Output) {
			columns = slices.Concat(columns, []trace.Field{{Name: "output", Text: c.Output}})
		}
	}
	return slices.DeleteFunc(slices.Clone(columns), func(f trace.Field) bool {
		return f.Name == "" || givesAnswer(f.Name) || framing == label.Replicator && f.Name == "output"
	})
}

// holds reports whether a span's input or output has the row's text. A chat counts, since
// a row words the same chat as lines.
func holds(side map[string]any, text string) bool {
	messages, _ := side["messages"].([]any)
	return len(messages) > 0 || strings.Contains(template.Format(side["value"]), strings.TrimSpace(text))
}
