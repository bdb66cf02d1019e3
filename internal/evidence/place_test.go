package evidence

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

func choose(t *testing.T, places []Place, names ...string) []Place {
	t.Helper()
	var chosen []Place
	for _, name := range names {
		i := slices.IndexFunc(places, func(p Place) bool { return p.ID == name })
		if i < 0 {
			t.Fatalf("no %q in %s", name, ids(places))
		}
		chosen = append(chosen, places[i])
	}
	return chosen
}

func TestPlaces(t *testing.T) {
	trees := []trace.Content{traceRow("A"), traceRow("B")}
	equal(t, ids(Places(trees, label.Grader)), "input metadata.intent retrieve.input.value retrieve.output.value lookup.name lookup.output.value "+
		"openai.chat.input.messages openai.chat.output.messages check.input.messages check.output.value output")
	equal(t, ids(Places(trees, label.Replicator)), "input")
	equal(t, ids(Places([]trace.Content{spanRow("A")}, label.Grader)), "input.messages output.messages")
	flat := flatRow(trace.Field{Name: "reference"}, trace.Field{Name: "Expected Output"}, trace.Field{Name: "input"})
	equal(t, ids(Places([]trace.Content{flat}, label.Grader)), "input column:input reference output")

	// A name that holds an id, or that a template cannot carry, gives way to the kind.
	for i, row := range trees {
		row.Traces[0].Spans[1].Name = "retrieve-" + string(rune('0'+i))
		row.Traces[0].Spans[4].Name = "chat completion"
	}
	places := Places(trees, label.Grader)
	equal(t, strings.Contains(ids(places), "retrieve-"), false)
	m := FromPlaces(trace.OneTrace, choose(t, places, "any_retrieval.output.value", "any_llm.output.messages"), "")
	equal(t, bodies(render(t, m, label.Grader, trees[1])), "APP-passage|APP-answer")
	equal(t, strings.Contains(Outline(trees[0], label.Grader, 0, places...), `"any_retrieval.output.value"`), true)
}

func TestScopeIsDerived(t *testing.T) {
	call := []string{"openai.chat.input.messages", "openai.chat.output.messages"}
	twice := traceRow("B")
	twice.Traces[0].Spans = append(twice.Traces[0].Spans, twice.Traces[0].Spans[4])
	for _, c := range []struct {
		rows   []trace.Content
		places []string
		want   string
	}{
		{[]trace.Content{traceRow("A"), traceRow("B")}, call, "span @name:openai.chat"},
		{[]trace.Content{traceRow("A"), twice}, call, "trace @parent_id:undefined"},
		{[]trace.Content{traceRow("A")}, []string{"input", call[1]}, "trace @parent_id:undefined"},
		{[]trace.Content{traceRow("A"), sessionRow("B")}, call, "session @parent_id:undefined"},
		{[]trace.Content{spanRow("A")}, []string{"output.messages"}, "span @meta.span.kind:llm @name:openai.chat"},
		{[]trace.Content{flatRow(), traceRow("A")}, []string{"input", "output"}, "trace @parent_id:undefined"},
	} {
		m := FromPlaces(c.rows[0].Type, choose(t, Places(c.rows, label.Grader), c.places...), "")
		equal(t, m.Scope+" "+m.Filter(), c.want)
		for _, row := range c.rows {
			equal(t, strings.Contains(render(t, m, label.Grader, row), produced), true)
		}
	}
}

func TestWithAndWithout(t *testing.T) {
	row := traceRow("Q")
	p := choose(t, Places([]trace.Content{row}, label.Grader), "openai.chat.output.messages", "input")
	call := FromPlaces(trace.OneTrace, p[:1], "")
	wide := call.With(p[1])
	equal(t, call.Scope+" "+wide.Scope, "span trace")
	equal(t, bodies(render(t, wide, label.Grader, row)), "APP-answer|Q")
	equal(t, len(wide.With(p[1]).Selectors), 2)
	equal(t, bodies(render(t, wide.Without(p[0]), label.Grader, row)), "Q")
	if _, err := Compile(call.Without(p[0]), label.Grader); err == nil {
		t.Error("an empty map compiles")
	}
	fixed, _ := call.WithScope(SpanScope, "")
	equal(t, fixed.With(p[1]).Has(p[1]), false)
}

func TestDefault(t *testing.T) {
	blankRoot := traceRow("Q")
	blankRoot.Traces[0].Spans[0].Input, blankRoot.Traces[0].Spans[0].Output = nil, nil
	blankRoot.Input, blankRoot.Output = "row in", "row out"
	experiment := flatRow()
	experiment.Type = trace.Experiment
	for want, row := range map[string]trace.Content{
		"Refund?|R|APP-No.":                flatRow(trace.Field{Name: "reference", Text: "R"}),
		"Refund?|APP-No.":                  experiment,
		"Q|APP-answer":                     traceRow("Q"),
		"Q\nThanks|APP-answer\nAPP-answer": sessionRow("Q"),
		"row in|row out":                   blankRoot,
		"":                                 {},
	} {
		equal(t, bodies(render(t, Default([]trace.Content{row}, label.Grader), label.Grader, row)), want)
	}
}

func TestOutline(t *testing.T) {
	row := traceRow("Q")
	row.Traces[0].Spans[1].Output = value(strings.Repeat("长", 9000))
	row.Traces[0].Spans[2].Output = value(strings.Repeat("x", 5000))
	outline := Outline(row, label.Grader, 2000)
	if n := utf8.RuneCountInString(outline); n > 2000 || n < 1900 {
		t.Errorf("it has %d characters:\n%s", n, outline)
	}
	if long, x := strings.Count(outline, "长"), strings.Count(outline, "x"); long < 100 || long != x {
		t.Errorf("the long pieces got %d and %d characters", long, x)
	}
	var spans []string
	for line := range strings.Lines(outline) {
		if before, after, ok := strings.Cut(line, `- span "`); ok {
			spans = append(spans, before+strings.Split(after, `"`)[0])
		}
	}
	equal(t, strings.Join(spans, ","), "turn,  retrieve,    check,  lookup,  lookup,  openai.chat")
	for _, p := range Places([]trace.Content{row}, label.Grader) {
		equal(t, strings.Contains(outline, `<evidence name="`+p.ID+`">`), true)
	}
	equal(t, utf8.RuneCountInString(Outline(row, label.Grader, 100)) <= 100, true)
	equal(t, Outline(row, label.Replicator, 0), "- span \"turn\" (workflow)\n<evidence name=\"input\">\nQ\n</evidence>")

	row.Traces[0].Spans[1].ParentID = "6" // a cycle
	equal(t, strings.Count(Outline(row, label.Grader, 0), "- span"), 6)
}
