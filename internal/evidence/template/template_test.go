package template

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

const spansJSON = `{"L":{"name":"answer","metrics":{"input_tokens":12},"meta":{"span":{"kind":"llm"},
   "input":{"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"Hi"},{"role":"user","content":"Refund?"}]},
   "output":{"messages":[{"role":"assistant","content":"No."}]},
   "metadata":{"ids":[1,2],"none":[],"mixed":["a",{"b":1}],"flag":true,"nil":null,"raw":"a<b {{name}}","obj":{"z":1,"a":2}}}},
 "W":{"name":"run","meta":{"span":{"kind":"workflow"},"input":{"value":"Q"},"output":{"value":"A"}}},
 "K1":{"name":"lookup","meta":{"span":{"kind":"tool"},"input":{"parameters":{"id":7}},"output":{"value":"r1"}}},
 "K2":{"name":"lookup","meta":{"span":{"kind":"tool"},"input":{"parameters":{"id":8}},"output":{"value":"r2"}}}}`

// roots returns four spans, the trace T and the session S.
func roots(t testing.TB) map[string]any {
	t.Helper()
	var r map[string]any
	decoder := json.NewDecoder(strings.NewReader(spansJSON))
	decoder.UseNumber()
	if err := decoder.Decode(&r); err != nil {
		t.Fatal(err)
	}
	r["T"] = map[string]any{"spans": []any{r["W"], r["K1"], r["L"], r["K2"]}}
	r["S"] = map[string]any{"session_id": "s1", "traces": []any{
		map[string]any{"trace_id": "t1", "spans": []any{r["W"], r["L"]}},
		map[string]any{"trace_id": "t2", "spans": []any{r["K1"]}},
	}}
	return r
}

const parseError = "(parse error)"

func TestRender(t *testing.T) {
	r := roots(t)
	for _, c := range []struct{ root, source, want string }{
		// Decided by Datadog's documentation.
		{"L", "{{name}}", "answer"},
		{"W", "in={{meta.input.value}} out={{meta.output.value}}", "in=Q out=A"},
		{"W", "{{span_input}}/{{span_output}}", "Q/A"},
		{"L", "{{span_input}}", "Be brief.\nHi\nRefund?"},
		{"L", "{{span_output}}", "No."},
		{"L", "{{meta.input.messages[1].content}}", "Hi"},
		{"L", "{{meta.input.messages[3].content}}", ""},
		{"L", "{{meta.input.messages[0,1].content}}", "Be brief.\nHi"},
		{"L", "{{meta.input.messages[1,99].content}}", "Hi\nRefund?"},
		{"L", "{{meta.input.messages[*].role}}", "system\nuser\nuser"},
		{"L", "{{meta.input.messages.role}}", "system\nuser\nuser"},
		{"L", "{{meta.input.messages[role:user].content}}", "Hi\nRefund?"},
		{"L", "{{meta.input.messages[-1].content}}", parseError},
		{"L", "<{{meta.nope.deeper}}>", "<>"},
		{"L", "{{meta.metadata.none}}", ""},
		{"L", "{{meta.metadata.ids}}", "[1,2]"},
		{"L", "{{meta.metadata.mixed}}", "[\"a\",{\"b\":1}]"},
		{"K1", "{{meta.input.parameters}}", "{\"id\":7}"},
		{"T", "{{spans[0].meta.input.value}}", "Q"},
		{"T", "{{spans[*].name}}", "run\nlookup\nanswer\nlookup"},
		{"T", "{{spans[name:lookup].meta.output.value}}", "r1\nr2"},
		{"T", "{{spans[meta.span.kind:llm].meta.input.messages[*].content}}", "Be brief.\nHi\nRefund?"},
		{"T", "{{spans[meta.span.kind:agent].name}}", ""},
		{"T", "{{spans[meta.span.kind:tool].meta.input.parameters}}", "[{\"id\":7},{\"id\":8}]"},
		{"S", "{{session_id}} {{traces[*].trace_id}}", "s1 t1\nt2"},
		{"S", "{{traces[1].spans[0].name}}", "lookup"},
		{"S", "{{traces[*].spans[*].name}}", "run\nanswer\nlookup"},
		// Inferred where the documentation is silent.
		{"L", "{{metrics.input_tokens}} {{meta.metadata.flag}}", "12 true"},
		{"L", "{{meta.metadata.nil}}", ""},
		{"L", "{{meta.metadata.raw}}", "a<b {{name}}"},
		{"L", "{{meta.metadata.obj}}", "{\"a\":2,\"z\":1}"},
		{"L", "{{meta.input.messages[5,9].content}}", ""},
		{"T", "{{spans[*].meta.output.value}}", "A\nr1\nr2"},
		{"T", "{{spans[meta.span.kind:llm].meta.input.messages[0].content}}", "Be brief."},
		{"T", "{{spans[meta.span.name:lookup].meta.output.value}}", ""},
		{"T", "{{span_input}}", ""},
		{"S", "{{spans[0].name}}", ""},
		// Our own choices.
		{"W", "{{ name }} }} {", "run }} {"},
		{"K1", "{{meta.input}}", `{"parameters":{"id":7}}`},
		{"W", "{{*}}", `{"meta":{"input":{"value":"Q"},"output":{"value":"A"},"span":{"kind":"workflow"}},"name":"run"}`},
		{"T", "{{spans[metrics.input_tokens:12].name}}", "answer"},
		{"T", "{{spans[name:answer].meta.output.messages}}", `[{"content":"No.","role":"assistant"}]`},
		{"W", "{{name[0]}}{{name.x}}", ""},
		{"W", "{{name", parseError},
		{"W", "{{}}", parseError},
		{"W", "{{a..b}}", parseError},
		{"T", "{{spans[0][1]}}", parseError},
		{"T", "{{spans[name:two words]}}", parseError},
		{"T", "{{spans[0}}", parseError},
		{"W", "{{" + strings.Repeat("a.", maxSteps) + "a}}", parseError},
	} {
		got := parseError
		if tmpl, err := Parse(c.source); err == nil {
			got = tmpl.Render(r[c.root])
		}
		if got != c.want {
			t.Errorf("%s on %s = %q, want %q", c.source, c.root, got, c.want)
		}
	}
}

func TestParseErrorNamesTheLine(t *testing.T) {
	_, err := Parse("{{a}}\n\n{{b[-1]}}")
	if err == nil || !strings.Contains(err.Error(), `line 3: placeholder "b[-1]"`) {
		t.Errorf("got %v", err)
	}
}

func TestEachFieldIsCut(t *testing.T) {
	long := strings.Repeat("界", fieldLimit) // 3 bytes each, so the limit falls inside one
	kept := long[:fieldLimit-fieldLimit%3]
	root := map[string]any{"text": long, "list": []any{long, long}, "object": map[string]any{"k": long}}
	for source, want := range map[string]string{"text": kept, "list": kept + "\n" + kept, "object": `{"k":"` + kept + `"}`} {
		if got := mustPath(source).Text(root); got != want || !utf8.ValidString(got) {
			t.Errorf("%s has %d bytes, want %d", source, len(got), len(want))
		}
	}
	if root["list"].([]any)[0] != long || root["object"].(map[string]any)["k"] != long {
		t.Error("the root was changed")
	}
}

func TestPlaceholders(t *testing.T) {
	tmpl, err := Parse("{{a}} and {{ spans[name:x.y].b }} and {{a}}")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, p := range tmpl.Placeholders() {
		got = append(got, p.String())
	}
	if want := []string{"a", "spans[name:x.y].b", "a"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOverlaps(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"a.b", "a"}: true, {"a.b", "a.c"}: false, {"a[*].b", "a[3].b"}: true, {"a[0,2]", "a[2]"}: true,
		{"a[0]", "a[1]"}: false, {"a[k:x].b", "a[k:x].b"}: true, {"a[k:x].b", "a[k:y].b"}: false,
	} {
		if got := mustPath(pair[0]).Overlaps(mustPath(pair[1])); got != want {
			t.Errorf("%q: got %v", pair, got)
		}
	}
}

func TestPut(t *testing.T) {
	r := roots(t)
	for source, root := range map[string]string{
		"meta.metadata.new": "L", "meta.input.messages[role:user].content": "L", "meta.input.messages.content": "L",
		"meta.input.documents[*].text": "W", "spans[name:lookup].meta.output.value": "T", "spans[9].name": "T",
		"traces[*].spans[name:absent].meta.output.value": "S",
	} {
		path := mustPath(source)
		if got := path.Text(path.Put(r[root].(map[string]any), "text")); !path.CanPut() || got != "text" {
			t.Errorf("%s = %q", source, got)
		}
	}
	if !reflect.DeepEqual(r, roots(t)) {
		t.Error("a root was changed")
	}
	for _, source := range []string{"*", "span_input", "spans[name:a]", "spans[name:a].name", "a[99999999]"} {
		if mustPath(source).CanPut() {
			t.Errorf("%s can be put", source)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{
		"plain", "{{*}}", "{{span_input}}", "a{{spans[meta.span.kind:llm].meta.input.messages[0,1].content}}b{{name}}",
		"{{traces[*].spans[2].name}}", "{{{a}}}", "{{a[", "{{a[2147483647,1]}}",
	} {
		f.Add(seed)
	}
	r := roots(f)
	f.Fuzz(func(t *testing.T, source string) {
		tmpl, err := Parse(source)
		if err != nil {
			if !strings.Contains(source, "{{") {
				t.Fatalf("plain text was refused: %v", err)
			}
			return
		}
		written := tmpl.Expand(func(_ int, p Path) string { return "{{" + p.String() + "}}" })
		again, err := Parse(written)
		if err != nil {
			t.Fatalf("%q does not parse back: %v", written, err)
		}
		for name, root := range r {
			got := tmpl.Render(root)
			if got != again.Render(root) || len(tmpl.Placeholders()) == 0 && got != source {
				t.Fatalf("on %s, %q renders as %q", name, source, got)
			}
		}
		for _, p := range tmpl.Placeholders() {
			if p.CanPut() && p.Text(p.Put(map[string]any{}, "{{name}}")) != "{{name}}" {
				t.Fatalf("%s does not give back what was put", p)
			}
		}
	})
}
