package evidence

import (
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/evidence/template"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

// produced marks, in the fixtures, every text that the app made.
const produced = "APP-"

func value(text string) map[string]any { return map[string]any{"value": text} }

func chat(roleAndText ...string) map[string]any {
	var messages []any
	for i := 0; i < len(roleAndText); i += 2 {
		messages = append(messages, map[string]any{"role": roleAndText[i], "content": roleAndText[i+1]})
	}
	return map[string]any{"messages": messages}
}

func flatRow(fields ...trace.Field) trace.Content {
	return trace.Content{Type: trace.Flat, Input: "Refund?", Output: "APP-No.", Fields: fields}
}

// traceRow is a turn that retrieves, calls a tool twice, answers, and checks its answer.
func traceRow(question string) trace.Content {
	return trace.Content{Type: trace.OneTrace, Traces: []trace.Trace{{ID: "t", Spans: []trace.Span{
		{ID: "1", Name: "turn", Kind: "workflow", Input: value(question), Output: value("APP-answer"),
			Metadata: map[string]any{"intent": "APP-billing", "expected_output": "SECRET", "evaluation": "SECRET"}},
		{ID: "2", ParentID: "1", Name: "retrieve", Kind: "retrieval", Input: value("APP-query"), Output: value("APP-passage")},
		{ID: "3", ParentID: "1", Name: "lookup", Kind: "tool", Output: value("APP-r1")},
		{ID: "4", ParentID: "1", Name: "lookup", Kind: "tool", Output: value("APP-r2")},
		{ID: "5", ParentID: "1", Name: "openai.chat", Kind: "llm",
			Input: chat("system", "Use APP-passage", "user", question, "tool", "APP-r1"), Output: chat("assistant", "APP-answer")},
		{ID: "6", ParentID: "2", Name: "check", Kind: "task", Input: chat("user", "Is APP-answer safe?"), Output: value("APP-yes")},
	}}}}
}

func spanRow(question string) trace.Content {
	c := traceRow(question)
	c.Type, c.SpanID = trace.OneSpan, "5"
	c.Traces[0].Spans[4].Input = chat("user", question, "assistant", "APP-earlier", "user", "And?")
	return c
}

func sessionRow(question string) trace.Content {
	return trace.Content{Type: trace.Session, SessionID: "s", Traces: append(traceRow(question).Traces, traceRow("Thanks").Traces...)}
}

// mapOf parses a map from its scope, its content type and its selectors' JSON.
func mapOf(t testing.TB, scope string, contentType trace.ContentType, selectors string) Map {
	t.Helper()
	m, err := ParseMap([]byte(mapJSON(scope, contentType, selectors)))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func mapJSON(scope string, contentType trace.ContentType, selectors string) string {
	return `{"eval_scope": "` + scope + `", "content_type": "` + string(contentType) + `", "selectors": [` + selectors + `]}`
}

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

// render returns a row's payload, or "" when it is unrenderable. For a deployable map it
// also checks that the published template gives the same bytes.
func render(t failer, m Map, framing label.Framing, c trace.Content) string {
	t.Helper()
	r, err := Compile(m, framing)
	if err != nil {
		t.Fatalf("compile %+v: %v", m, err)
	}
	payload, ok := r.Render(c)
	if ok != (payload != "") {
		t.Fatalf("ok is %v with payload %q", ok, payload)
	}
	if ok && len(m.Losses()) == 0 {
		published, err := template.Parse(r.Template())
		if err != nil {
			t.Fatalf("%v", err)
		}
		stripped, _ := m.For(framing)
		if deployed := published.Render(newView(stripped).root(c)); deployed != payload {
			t.Fatalf("deployed:\n%s\nlocal:\n%s", deployed, payload)
		}
	}
	return payload
}

// bodies returns the text of each section, joined with "|".
func bodies(payload string) string {
	var texts []string
	for _, section := range strings.Split(payload, "\n\n<evidence name=")[1:] {
		_, text, _ := strings.Cut(section, "\n")
		texts = append(texts, strings.TrimSuffix(text, "\n</evidence>"))
	}
	return strings.Join(texts, "|")
}

func ids(places []Place) string {
	var names []string
	for _, p := range places {
		names = append(names, p.ID)
	}
	return strings.Join(names, " ")
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%v\nwant:\n%v", got, want)
	}
}
