package evidence

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
)

func TestMapSurvivesItsJSON(t *testing.T) {
	const source = `{"eval_scope":"trace","content_type":"trace","filter":"env:prod","selectors":[` +
		`{"name":"a","match":{"kind":"tool"},"fields":["output.value"],"take":"last","max_chars":9},` +
		`{"name":"b","fields":["policy"],"take":2,"placeholder":"spans[0].meta.metadata.policy"}],` +
		`"rationale":"r","template_variables_verified":["x"]}`
	m, err := ParseMap([]byte("\ufeff" + source + "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	written, _ := json.Marshal(m)
	equal(t, string(written), source)
	equal(t, strings.Join(m.Describe(), "\n"), "a: output.value of every tool span, the last only, up to 9 characters\n"+
		`b: the column "policy", the first 2 only, deployed as {{spans[0].meta.metadata.policy}}`)
}

func TestParseMapRefuses(t *testing.T) {
	tree := func(selector string) string {
		return mapJSON(TraceScope, trace.OneTrace, `{"name": "s", `+selector+`}`)
	}
	for source, want := range map[string]string{
		"":                                                          "empty",
		"{\n\"eval_scope\": trace}":                                 "line 2",
		"{\n\n\"scope\": 1}":                                        `line 3: unknown key "scope"`,
		"[]":                                                        "cannot be a JSON array",
		tree(`"fields": "input"`):                                   "selectors.fields cannot be a JSON string",
		tree(`"fields": ["input"]`) + "{}":                          "more follows",
		mapJSON("turn", trace.Flat, ""):                             `eval_scope is "turn"`,
		mapJSON(SpanScope, "csv", ""):                               `content_type is "csv"`,
		mapJSON(SpanScope, trace.Flat, ""):                          "no selectors",
		tree(`"fields": []`):                                        `selector 1 ("s"): it has no fields`,
		tree(`"fields": ["input"], "take": 0`):                      `"0" is not a take`,
		tree(`"fields": ["inptu.value"]`):                           `"inptu.value" is not one piece`,
		tree(`"fields": ["*"]`):                                     "not one piece",
		tree(`"fields": ["meta"]`):                                  "not one piece",
		tree(`"fields": ["metadata"]`):                              "not one piece",
		tree(`"fields": ["spans"]`):                                 "not one piece",
		tree(`"fields": ["evaluation"]`):                            "verdict",
		tree(`"fields": ["meta.expected_output"]`):                  "verdict",
		tree(`"fields": ["metadata.Expected_Output.x"]`):            "verdict",
		tree(`"fields": ["input.value}}{{*"]`):                      "cannot carry",
		tree(`"fields": ["input"], "max_chars": -1`):                "negative",
		tree(`"fields": ["input"], "match": {"name": "a b"}`):       `cannot carry the span name "a b"`,
		tree(`"fields": ["input"], "match": {"kind": "x]"}`):        "not a span kind",
		tree(`"fields": ["input"], "placeholder": "spans[0].name"`): "stands for one column",
		mapJSON(SpanScope, trace.Flat, `{"name": "s", "fields": ["input"], "match": {"kind": "llm"}}`): "no spans to match",
		mapJSON(SpanScope, trace.OneTrace, `{"name": "a", "fields": ["input"], "match": {"name": "a"}},
			{"name": "b", "fields": ["input"], "match": {"name": "b"}}`): "span scope reads one span",
	} {
		_, err := ParseMap([]byte(source))
		if kind, hint := problem.Of(err); err == nil || !strings.Contains(err.Error(), want) || kind != problem.Usage || hint == "" {
			t.Errorf("%s\ngot %v (hint %q), want %q", source, err, hint, want)
		}
	}
}

func TestPlaceholdersLeaveThePayloadAlone(t *testing.T) {
	row := flatRow(trace.Field{Name: "context", Text: "C"}, trace.Field{Name: "参考 x", Text: "R"})
	m := mapOf(t, SpanScope, trace.Flat, `{"name": "row", "fields": ["input", "context", "参考 x", "output"]}`)
	before := render(t, m, label.Grader, row)
	equal(t, strings.Join(m.Unplaced(), ","), "context,参考 x")
	for _, path := range []string{"{{ meta.metadata.context }}", "meta.input.documents[*].text", "meta.input.messages[role:system].content"} {
		placed, err := m.WithPlaceholders(map[string]string{"context": path})
		if err != nil {
			t.Fatal(err)
		}
		equal(t, render(t, placed, label.Grader, row), before)
		equal(t, strings.Join(placed.Unplaced(), ","), "参考 x")
		r, _ := Compile(placed, label.Grader)
		equal(t, strings.Contains(r.Template(), "{{"+strings.Trim(path, "{ }")+"}}"), true)
	}
	for _, paths := range []map[string]string{
		{"context": ""}, {"context": "*"}, {"context": "span_input"}, {"context": "meta.input.value"}, {"context": "meta.expected_output"},
		{"context": "spans[0].meta.metadata.c"}, {"context": "meta.metadata.a}} {{*"}, {"absent": "meta.metadata.c"},
		{"context": "meta.metadata.c", "参考 x": "meta.metadata.c.d"},
	} {
		if _, err := m.WithPlaceholders(paths); err == nil {
			t.Errorf("%q was accepted", paths)
		}
	}
	equal(t, len(m.Unplaced()), 2)
}

func TestWithScope(t *testing.T) {
	root := Default([]trace.Content{traceRow("Q")}, label.Grader)
	call := mapOf(t, SpanScope, trace.OneTrace, `{"name": "a", "match": {"name": "openai.chat"}, "fields": ["output.messages[*].content"]}`)
	several := mapOf(t, TraceScope, trace.OneTrace, `{"name": "a", "fields": ["input.value"]}, {"name": "b", "match": {"kind": "tool"}, "fields": ["output.value"]}`)
	flat := Default([]trace.Content{flatRow()}, label.Grader)
	const gate = "(gate)"
	for _, c := range []struct {
		m                   Map
		row                 trace.Content
		scope, filter       string
		wantFilter, payload string
	}{
		{root, traceRow("Q"), "", "", "@parent_id:undefined", "Q|APP-answer"},
		{root, traceRow("Q"), SpanScope, "env:prod", "@parent_id:undefined env:prod", "Q|APP-answer"},
		{root, traceRow("Q"), SpanScope, `env:prod AND @name:"retrieve"`, "@name:retrieve env:prod", "APP-query|APP-passage"},
		{root, traceRow("Q"), SpanScope, "@meta.span.kind:llm", "@meta.span.kind:llm", "Use APP-passage\nQ\nAPP-r1|APP-answer"},
		{root, traceRow("Q"), "", `@name:other\ turn`, `@name:"other turn"`, ""},
		{root, traceRow("Q"), "", "@name:a OR @name:b", "@parent_id:undefined (@name:a OR @name:b)", "Q|APP-answer"},
		{root, traceRow("Q"), "", "-@name:a @name:tu*", "@parent_id:undefined -@name:a @name:tu*", "Q|APP-answer"},
		{root, traceRow("Q"), SessionScope, "", "@parent_id:undefined", "Q|APP-answer"},
		{call, traceRow("Q"), "", "env:prod", "@name:openai.chat env:prod", "APP-answer"},
		{call, traceRow("Q"), TraceScope, "", "@parent_id:undefined", "APP-answer"},
		{flat, flatRow(), "", "@name:answer", "@name:answer", "Refund?|APP-No."},
		{flat, flatRow(), TraceScope, "", "@parent_id:undefined", "Refund?|APP-No."},
		{call, traceRow("Q"), "", "@name:lookup", gate, ""},
		{several, traceRow("Q"), SpanScope, "", gate, ""},
		{Default([]trace.Content{sessionRow("Q")}, label.Grader), sessionRow("Q"), TraceScope, "", gate, ""},
	} {
		t.Run(c.scope+" "+c.filter, func(t *testing.T) {
			before, _ := json.Marshal(c.m)
			m, err := c.m.WithScope(c.scope, c.filter)
			after, _ := json.Marshal(c.m)
			equal(t, string(after), string(before))
			if kind, _ := problem.Of(err); kind == problem.Gate {
				equal(t, gate, c.wantFilter)
				return
			}
			equal(t, err, nil)
			equal(t, m.Filter(), c.wantFilter)
			equal(t, bodies(render(t, m, label.Grader, c.row)), c.payload)
		})
	}
	_, err := root.WithScope("turn", "")
	kind, _ := problem.Of(err)
	equal(t, kind, problem.Usage)
}

func TestGaps(t *testing.T) {
	flat := Default([]trace.Content{flatRow(trace.Field{Name: "reference", Text: "R"})}, label.Grader)
	span := Default([]trace.Content{spanRow("Q")}, label.Grader)
	root := Default([]trace.Content{traceRow("Q")}, label.Grader)
	has := func(m Map, text string) bool { return strings.Contains(strings.Join(m.Gaps(), "\n"), text) }
	for text, m := range map[string]Map{"have no spans": flat, `"reference" has no placeholder`: flat, "once per matching span": span, "key order": span} {
		if !has(m, text) || has(root, text) {
			t.Errorf("%q in %q and %q", text, m.Gaps(), root.Gaps())
		}
	}
}

func TestVerify(t *testing.T) {
	m := mapOf(t, TraceScope, trace.OneTrace, `{"name": "a", "fields": ["input.value"]},
		{"name": "b", "match": {"name": "lookup"}, "fields": ["output.value"]}, {"name": "c", "match": {"kind": "tool"}, "fields": ["output.value"]}`)
	got := m.Verify([]string{"{{broken", "x {{ spans[name:other].meta.output.value }} {{span_input}}"}).Verified
	if want := []string{"spans[name:lookup].meta.output.value"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzParseMap(f *testing.F) {
	f.Add(exampleMap, "env:prod")
	f.Add(mapJSON(SpanScope, trace.Flat, `{"name": "s", "fields": ["input", "c"], "take": 1, "placeholder": "meta.metadata.c"}`), `@name:"a b" (x OR y)`)
	f.Fuzz(func(t *testing.T, source, filter string) {
		m, err := ParseMap([]byte(source))
		if err != nil {
			return
		}
		if scoped, err := m.WithScope(SpanScope, filter); err == nil {
			m = scoped
		}
		if len(m.Gaps()) == 0 || len(m.Describe()) != len(m.Selectors) {
			t.Fatalf("%+v is not described", m)
		}
		for _, row := range []trace.Content{{}, flatRow(), traceRow("Q"), sessionRow("Q")} {
			if payload := render(t, m, label.Grader, row) + render(t, m.Deployable(), label.Grader, row); strings.Contains(payload, "SECRET") {
				t.Fatalf("%+v leaks: %s", m, payload)
			}
		}
	})
}
