package labelpage

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/evidence/template"
	"github.com/judgefit/judgefit/internal/trace"
)

// reading is a row's content, laid out for a person.
type reading struct {
	Sections []section `json:"sections"`
	// Traces holds the steps of each trace, parents before their children.
	Traces [][]spanView `json:"traces"`
}

// section is a titled text, or a chat.
type section struct {
	Title string `json:"title"`
	// Role is input, output or context.
	Role  trace.Role `json:"role"`
	Turns []turn     `json:"turns"`
}

// turn is a piece of text. Speaker is empty outside a chat, and Code is set for JSON.
type turn struct {
	Speaker string `json:"speaker"`
	Text    string `json:"text"`
	Code    bool   `json:"code"`
}

type spanView struct {
	Name     string    `json:"name"`
	Kind     string    `json:"kind"`
	Depth    int       `json:"depth"`
	Failed   bool      `json:"failed"`
	Reviewed bool      `json:"reviewed"`
	Sections []section `json:"sections"`
}

func readingOf(c trace.Content) (r reading) {
	input, output := turnsOf(c.Input), turnsOf(c.Output)
	if subject := c.Subject(); subject != nil && input == nil {
		for _, earlier := range c.Traces[:len(c.Traces)-1] {
			input = slices.Concat(input, spokenBy("user", earlier.Spans[0].Input), spokenBy("assistant", earlier.Spans[0].Output))
		}
		if input == nil {
			input = spokenBy("", subject.Input)
		} else {
			input = append(input, spokenBy("user", subject.Input)...)
		}
	}
	if subject := c.Subject(); subject != nil && output == nil {
		output = spokenBy("", subject.Output)
	}
	r.Sections = addSection(r.Sections, "Input", trace.RoleInput, input)
	for _, field := range c.Fields {
		r.Sections = addSection(r.Sections, field.Name, trace.RoleContext, turnsOf(field.Text))
	}
	r.Sections = addSection(r.Sections, "Output", trace.RoleOutput, output)
	for _, t := range c.Traces {
		r.Traces = append(r.Traces, spanTree(t.Spans, c.SpanID))
	}
	return r
}

func addSection(sections []section, title string, role trace.Role, turns []turn) []section {
	if len(turns) == 0 {
		return sections
	}
	return append(sections, section{title, role, turns})
}

// speaker starts a turn of a chat, which trace.Content holds as "role: text" lines.
var speaker = regexp.MustCompile(`(?m)^(system|developer|user|assistant|tool): `)

func turnsOf(text string) (turns []turn) {
	if text == "" {
		return nil
	}
	starts := speaker.FindAllStringSubmatchIndex(text, -1)
	if len(starts) == 0 || starts[0][0] != 0 {
		return []turn{newTurn("", text)}
	}
	for n, start := range starts {
		end := len(text)
		if n+1 < len(starts) {
			end = starts[n+1][0] - 1
		}
		turns = append(turns, newTurn(text[start[2]:start[3]], text[start[1]:end]))
	}
	return turns
}

// newTurn indents a JSON object or list, and leaves other text as it is.
func newTurn(speaker string, value any) turn {
	text, isText := value.(string)
	if !isText {
		text = template.JSON(value)
	}
	var indented bytes.Buffer
	if strings.IndexAny(text, "{[") == 0 && json.Indent(&indented, []byte(text), "", "  ") == nil {
		return turn{speaker, indented.String(), true}
	}
	return turn{Speaker: speaker, Text: text}
}

// spokenBy reads a span's input or output. A plain value goes to the given speaker.
func spokenBy(speaker string, side map[string]any) (turns []turn) {
	messages, _ := side["messages"].([]any)
	for _, key := range slices.Sorted(maps.Keys(side)) {
		switch documents, isList := side[key].([]any); {
		case side[key] == nil || side[key] == "":
		case key == "value" && len(messages) > 0: // Datadog repeats the messages there
		case key == "value":
			turns = append(turns, newTurn(speaker, side[key]))
		case key == "messages" && isList:
			for _, message := range messages {
				turns = append(turns, partTurns(message, "role", "content", "message")...)
			}
		case key == "documents" && isList:
			for _, document := range documents {
				turns = append(turns, partTurns(document, "name", "text", "document")...)
			}
		default:
			turns = append(turns, newTurn(key, side[key]))
		}
	}
	return turns
}

// partTurns shows a message or a document: its text under its name, and then whatever else it has, such as tool calls.
func partTurns(part any, nameKey, textKey, unnamed string) (turns []turn) {
	fields, isObject := part.(map[string]any)
	if !isObject {
		return []turn{newTurn(unnamed, part)}
	}
	name, _ := fields[nameKey].(string)
	name = cmp.Or(name, unnamed)
	if text := fields[textKey]; text != nil && text != "" {
		turns = append(turns, newTurn(name, text))
	}
	rest := maps.Clone(fields)
	maps.DeleteFunc(rest, func(key string, value any) bool { return key == nameKey || key == textKey || value == nil })
	if len(rest) > 0 {
		turns = append(turns, newTurn(name, rest))
	}
	return turns
}

// spanTree lists each span after its parent.
func spanTree(spans []trace.Span, reviewed string) (views []spanView) {
	trace.InTreeOrder(spans, func(i, depth int) {
		span := spans[i]
		view := spanView{Name: span.Name, Kind: span.Kind, Depth: depth, Failed: span.Status == "error", Reviewed: reviewed != "" && span.ID == reviewed}
		view.Sections = addSection(view.Sections, "Input", trace.RoleInput, spokenBy("", span.Input))
		view.Sections = addSection(view.Sections, "Output", trace.RoleOutput, spokenBy("", span.Output))
		if len(span.Metadata) > 0 {
			view.Sections = addSection(view.Sections, "Metadata", trace.RoleContext, []turn{newTurn("", span.Metadata)})
		}
		views = append(views, view)
	})
	return views
}

// excerpt is the start of the last thing that a row's first section says.
func excerpt(c trace.Content) string {
	sections := readingOf(c).Sections
	if len(sections) == 0 {
		return ""
	}
	turns := sections[0].Turns
	return fmt.Sprintf("%.120s", turns[len(turns)-1].Text)
}
