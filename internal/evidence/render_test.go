package evidence

import (
	"reflect"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/judgefit/judgefit/internal/label"
	_ "github.com/judgefit/judgefit/internal/seeded"
	"github.com/judgefit/judgefit/internal/trace"
)

func TestFlatPayloadAndTemplate(t *testing.T) {
	row := flatRow(trace.Field{Name: "参考 \"a\".{{b}}", Text: " <b>{{span_input}}</b>\r\n"})
	m := Default([]trace.Content{row}, label.Grader)
	const form = Preamble + "\n\n<evidence name=\"input\">\nIN\n</evidence>\n\n" +
		"<evidence name=\"参考 &#34;a&#34;.&#123;&#123;b&#125;&#125;\">\nCOLUMN\n</evidence>\n\n<evidence name=\"output\">\nOUT\n</evidence>"
	equal(t, render(t, m, label.Grader, row), strings.NewReplacer("IN", row.Input, "COLUMN", row.Fields[0].Text, "OUT", row.Output).Replace(form))
	r, _ := Compile(m, label.Grader)
	equal(t, r.Template(), strings.NewReplacer("IN", "{{span_input}}", "COLUMN", "{{meta.metadata.judgefit_column_2}}", "OUT", "{{span_output}}").Replace(form))
	equal(t, m.Filter(), "@parent_id:undefined")
}

func TestWhatSelectorsRead(t *testing.T) {
	withColumn := traceRow("Q")
	withColumn.Fields = []trace.Field{{Name: "policy", Text: "P"}, {Name: "status", Text: "S"}}
	for _, c := range []struct {
		name, scope string
		row         trace.Content
		selector    string
		want        string
		losses      int
	}{
		{"root", TraceScope, traceRow("Q"), `"fields": ["input.value", "output"]`, "Q|APP-answer", 0},
		{"name", TraceScope, traceRow("Q"), `"match": {"name": "lookup"}, "fields": ["output.value"]`, "APP-r1\nAPP-r2", 0},
		{"dotted name", TraceScope, traceRow("Q"), `"match": {"name": "openai.chat"}, "fields": ["meta.input.messages[role:user].content"]`, "Q", 0},
		{"kind", TraceScope, traceRow("Q"), `"match": {"kind": "llm"}, "fields": ["output.messages"]`, `[{"content":"APP-answer","role":"assistant"}]`, 0},
		{"nothing", TraceScope, traceRow("Q"), `"match": {"kind": "agent"}, "fields": ["output.value"]`, "", 0},
		{"columns beside spans", TraceScope, withColumn, `"fields": ["policy", "column:status", "input.value"]`, "P|S|Q", 0},
		{"each root", SessionScope, sessionRow("Q"), `"fields": ["input.value"]`, "Q\nThanks", 0},
		{"one call", SpanScope, traceRow("Q"), `"match": {"kind": "llm", "name": "openai.chat"}, "fields": ["output"]`, "APP-answer", 0},
		{"first of several", SpanScope, traceRow("Q"), `"match": {"name": "lookup"}, "fields": ["output"]`, "APP-r1", 0},
		{"reviewed span", SpanScope, spanRow("Q"), `"fields": ["input"]`, "Q\nAPP-earlier\nAnd?", 0},
		{"reviewed span only", SpanScope, spanRow("Q"), `"match": {"name": "lookup"}, "fields": ["output"]`, "", 0},
		{"last", TraceScope, traceRow("Q"), `"match": {"kind": "tool"}, "fields": ["output.value"], "take": "last"`, "APP-r2", 1},
		{"last at span scope", SpanScope, traceRow("Q"), `"match": {"kind": "tool"}, "fields": ["output"], "take": "last"`, "APP-r2", 1},
		{"number", SessionScope, sessionRow("Q"), `"match": {"kind": "tool"}, "fields": ["output.value"], "take": 3`, "APP-r1\nAPP-r2\nAPP-r1", 1},
		{"first turn", SessionScope, sessionRow("Q"), `"fields": ["input.value"], "take": "first"`, "Q", 1},
		{"last message", SpanScope, spanRow("Q"), `"fields": ["input.messages[*].content"], "take": "last"`, "And?", 1},
		{"kind with name", TraceScope, traceRow("Q"), `"match": {"kind": "llm", "name": "lookup"}, "fields": ["output.value"]`, "", 1},
		{"clip", TraceScope, traceRow("退款政策是什么"), `"fields": ["input.value"], "max_chars": 2`, "退款[… 5 more characters clipped]", 1},
		{"no clip", TraceScope, traceRow("退款"), `"fields": ["input.value"], "max_chars": 2`, "退款", 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := mapOf(t, c.scope, c.row.Type, `{"name": "s", `+c.selector+`}`)
			equal(t, bodies(render(t, m, label.Grader, c.row)), c.want)
			equal(t, len(m.Deployable().Losses()), 0)
			equal(t, len(m.Losses()), c.losses)
			render(t, m.Deployable(), label.Grader, c.row)
			local, _ := Compile(m, label.Grader)
			deployable, _ := Compile(m.Deployable(), label.Grader)
			equal(t, local.Template(), deployable.Template())
		})
	}
}

func TestReplicatorNeverReadsWhatTheAppProduced(t *testing.T) {
	fields := []string{"input", "output", "input.value", "meta.output.value", "input.messages", "input.messages[*].content",
		"input.messages[role:user].content", "input.messages[role:system].content", "input.messages[role:tool].content",
		"output.messages", "metadata.intent", "column:output"}
	matches := []Match{{}, {Kind: "llm"}, {Name: "check"}, {Name: "retrieve"}, {Name: "turn"}, {Kind: "task", Name: "check"}}
	rows := []trace.Content{flatRow(), traceRow("Q"), spanRow("Q"), sessionRow("Q")}
	rendered := 0
	for _, field := range fields {
		for _, match := range matches {
			for _, scope := range scopes {
				for _, contentType := range contentTypes {
					for _, query := range []string{"", "@name:check"} {
						for _, take := range []Take{TakeAll, TakeLast} {
							m := Map{Scope: scope, ContentType: contentType, Query: query, Selectors: []Selector{{Name: "s", Match: match, Fields: []string{field}, Take: take}}}
							if _, err := Compile(m, label.Replicator); err != nil {
								continue
							}
							for _, row := range rows {
								payload := render(t, m, label.Replicator, row)
								if strings.Contains(payload, produced) {
									t.Fatalf("%+v on a %s row:\n%s", m, row.Type, payload)
								}
								rendered += min(len(payload), 1)
							}
						}
					}
				}
			}
		}
	}
	if rendered < 100 {
		t.Errorf("only %d payloads were rendered", rendered)
	}
}

func TestReplicatorKeepsTheRequest(t *testing.T) {
	m := mapOf(t, TraceScope, trace.OneTrace, `{"name": "request", "match": {"name": "turn"}, "fields": ["input.value"]},
		{"name": "passages", "match": {"kind": "retrieval"}, "fields": ["input.value", "output.value"]}`)
	r, err := Compile(m, label.Replicator)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, r.Template(), Preamble+"\n\n<evidence name=\"request\">\n{{spans[0].meta.input.value}}\n</evidence>")

	span := Default([]trace.Content{spanRow("Q")}, label.Replicator)
	equal(t, bodies(render(t, span, label.Replicator, spanRow("Q"))), "Q\nAnd?")

	for selectors, want := range map[string]string{
		`{"name": "a", "fields": ["output.value"]}`:                                                   "only what the app produced",
		`{"name": "a", "fields": ["notes"], "placeholder": "spans[name:retrieve].meta.output.value"}`: "never sees",
	} {
		_, err = Compile(mapOf(t, TraceScope, trace.OneTrace, selectors), label.Replicator)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", selectors, err)
		}
	}
}

// Whatever names and texts rows have, any choice of their places compiles, finds them, and
// deploys as it renders.
func TestEveryPlaceDeploysAsItRenders(t *testing.T) {
	name := rapid.OneOf(rapid.StringN(1, 6, -1), rapid.SampledFrom([]string{
		"input", "output", "input.value", "column:x", "name", "metadata", "any_tool", "*", "a b", "x].y", "}}{{*}}", "检索", "a\nb", "evaluation",
	}))
	rapid.Check(t, func(t *rapid.T) {
		shapes := []func(string) trace.Content{func(string) trace.Content { return flatRow() }, traceRow, spanRow, sessionRow}
		var rows []trace.Content
		for range rapid.IntRange(1, 3).Draw(t, "rows") {
			row := rapid.SampledFrom(shapes).Draw(t, "shape")("Q" + rapid.String().Draw(t, "question"))
			row.Fields = []trace.Field{{Name: name.Draw(t, "column"), Text: "{{name}}"}}
			if len(row.Traces) > 0 {
				row.Traces[0].Spans[rapid.IntRange(0, 5).Draw(t, "span")].Name = name.Draw(t, "name")
			}
			rows = append(rows, row)
		}
		framing := rapid.SampledFrom([]label.Framing{label.Grader, label.Replicator}).Draw(t, "framing")
		places := Places(rows, framing)
		chosen := rapid.SliceOfNDistinct(rapid.SampledFrom(places), 1, 4, func(p Place) string { return p.ID }).Draw(t, "places")
		extra := rapid.SampledFrom(places).Draw(t, "extra")
		m := FromPlaces(rows[0].Type, chosen, "").With(extra)
		for _, p := range append(chosen, extra) {
			if !m.Has(p) || m.Without(p).Has(p) {
				t.Fatalf("%+v and %q", m, p.ID)
			}
		}
		for _, m := range []Map{m, Default(rows, framing)} {
			all := ""
			for _, row := range rows {
				all += render(t, m, framing, row) + Outline(row, framing, 0, places...)
			}
			leaks := strings.Contains(all, "SECRET") || framing == label.Replicator && strings.Contains(all, produced)
			if leaks || !strings.Contains(all, Preamble) || len(m.Losses()) > 0 {
				t.Fatalf("%+v gives:\n%s", m, all)
			}
		}
	})
}

func TestRenderingIsConcurrentAndLeavesTheRowAlone(t *testing.T) {
	build := func() trace.Content {
		row := traceRow("Q")
		row.Fields = []trace.Field{{Name: "policy", Text: "P"}}
		return row
	}
	row := build()
	r, err := Compile(Default([]trace.Content{row}, label.Grader), label.Grader)
	if err != nil {
		t.Fatal(err)
	}
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			payload, _ := r.Render(row)
			equal(t, bodies(payload), "Q|P|APP-answer")
		})
	}
	wg.Wait()
	equal(t, reflect.DeepEqual(row, build()), true)
}

func TestMissing(t *testing.T) {
	flat := Default([]trace.Content{flatRow(trace.Field{Name: "reference", Text: "R"})}, label.Grader)
	equal(t, strings.Join(flat.Missing(trace.Content{Input: "Q"}), " "), "reference output")
	equal(t, len(flat.Missing(flatRow(trace.Field{Name: "reference"}))), 0)
	tree := mapOf(t, TraceScope, trace.OneTrace, `{"name": "a", "fields": ["input.value"]}, {"name": "b", "match": {"kind": "tool"}, "fields": ["output.value"]}`)
	equal(t, strings.Join(tree.Missing(flatRow()), " "), "spans")
	equal(t, len(tree.Missing(traceRow("Q"))), 0)
}

func BenchmarkRender(b *testing.B) {
	for name, row := range map[string]trace.Content{"flat": flatRow(), "column": flatRow(trace.Field{Name: "reference", Text: "R"}), "trace": traceRow("Q")} {
		r, err := Compile(Default([]trace.Content{row}, label.Grader), label.Grader)
		if err != nil {
			b.Fatal(err)
		}
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				r.Render(row)
			}
		})
	}
}
