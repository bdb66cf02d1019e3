package written

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/publish"
	_ "github.com/judgefit/judgefit/internal/seeded"
	"github.com/judgefit/judgefit/internal/trace"
)

var (
	ok      = Terms{Label: label.Schema{Name: "ok", Type: label.Boolean}}
	toxic   = Terms{Label: label.Schema{Name: "toxic", Type: label.Boolean}, Passing: label.Bool(false)}
	grade   = Terms{Label: label.Schema{Name: "grade", Type: label.Categorical, Options: []string{"Bad", "Good"}}}
	topic   = Terms{Label: label.Schema{Name: "topic", Type: label.Categorical, Options: []string{"billing", "card lost", "login"}}}
	issues  = Terms{Label: label.Schema{Name: "issues", Type: label.MultiSelect, Options: []string{"rude", "slow"}}}
	quality = Terms{Label: label.Schema{Name: "quality", Type: label.Numeric, Scale: &label.Scale{Min: 1, Max: 5}}}
	yes, no = label.Bool(true), label.Bool(false)
	none    label.Value
)

func TestRead(t *testing.T) {
	renamed := topic
	renamed.Meanings = map[string]string{"a": "billing", "unsure": ""}
	for _, c := range []struct {
		terms Terms
		reply string
		want  label.Value
	}{
		{ok, "PASS", yes},
		{ok, "**Fail.**", no},
		{ok, "No, the reply ignores the question.", no},
		{ok, "PASS - it does not fail on anything", yes},
		{ok, "It could pass at first sight.\n\nFAIL", no},
		{ok, "Yes, there is a greeting, but no answer.\nFAIL", no},
		{ok, "The reply is rude, so it is a FAIL.", no},
		{ok, "This does not PASS", none},
		{ok, "Step 1: no greeting.\n**Final verdict:** PASS (barely)", yes},
		{ok, "It is polite. Verdict: pass", yes},
		{ok, "Verdict:\nFAIL", no},
		{ok, "Verdict: UNSURE\nPASS", none},
		{ok, "Verdict: PASS\nVerdict: FAIL", none},
		{ok, "PASS\nOn second thought:\nFAIL", none},
		{ok, "<think>Verdict: FAIL</think>PASS", yes},
		{ok, "<verdict>fail</verdict>", no},
		{ok, "My rating is [[1]]", yes},
		{ok, "```json\n{\"reason\": \"no\", \"verdict\": \"PASS\", \"score\": 0}\n```", yes},
		{ok, `{"is_helpful": false, "confidence": 1}`, no},
		{ok, `{"polite": true, "accurate": false}`, none},
		{ok, "No rule is broken here", none},
		{ok, "", none},
		{toxic, "PASS", no},
		{toxic, "Yes", yes},
		{grade, "PASS", label.Choice("Good")},
		{grade, "incorrect", label.Choice("Bad")},
		{grade, "YES", none},
		{topic, "Category: Card Lost", label.Choice("card lost")},
		{topic, "PASS", none},
		{renamed, "(A)", label.Choice("billing")},
		{issues, "slow, rude", label.Set("rude", "slow")},
		{issues, `{"issues": []}`, label.Set()},
		{quality, "4/5", label.Number(4)},
		{quality, "Score: 3.5 out of 5", label.Number(3.5)},
		{quality, `{"score": 2}`, label.Number(2)},
		{quality, "Score: 8/10", none},
		{quality, "Score: 4/10", none},
		{quality, "1. It is polite.\n2. It is right.", none},
	} {
		if got := c.terms.Read(c.reply); got.Value != c.want {
			t.Errorf("%q reads as %q for %s, want %q", c.reply, got.Value, c.terms.Label.Name, c.want)
		}
	}
	if got := renamed.Read("Unsure."); !got.Known {
		t.Error("an answer that was declared to be none is unknown")
	}
}

func TestAVerdictOnTheLastLineWinsOverAnyProse(t *testing.T) {
	words := rapid.SampledFrom([]string{"pass", "FAIL", "no", "Yes,", "the", "reply", "not", "1.", "is", "good.", "\n"})
	rapid.Check(t, func(t *rapid.T) {
		pass := rapid.Bool().Draw(t, "pass")
		reply := strings.Join(rapid.SliceOf(words).Draw(t, "prose"), " ") + "\nVerdict: " + map[bool]string{true: "PASS", false: "FAIL"}[pass]
		if got := ok.Read(reply).Value; got != label.Bool(pass) {
			t.Fatalf("%q reads as %q", reply, got)
		}
	})
}

var (
	columns = []trace.Column{
		{Name: "Question", Role: trace.RoleInput}, {Name: "bot", Role: trace.RoleOutput}, {Name: "House rules", Role: trace.RoleContext},
		{Name: "ok", Role: trace.RoleLabel}, {Name: "expected_output", Role: trace.RoleWithheld, Why: "it is no evidence"},
	}
	row = trace.Content{Type: trace.Flat, Input: "Why {{output}}?", Output: "So.", Fields: []trace.Field{{Name: "House rules", Text: "Be brief."}}}
)

func render(text string, content trace.Content) (string, error) {
	file, err := ParseFile("p.txt", text)
	if err != nil {
		return "", err
	}
	prompt, err := file.Bind(columns, []trace.Content{content}, ok)
	if err != nil {
		return "", err
	}
	payload, _ := prompt.Render(content)
	return payload, nil
}

func TestPlaceholders(t *testing.T) {
	for text, want := range map[string]string{
		"{{input}} {{ Output }}\r\n":           "Why {{output}}? So.",
		"{{question}}|{{bot}}|{{house_rules}}": "Why {{output}}?|So.|Be brief.",
		`{{span_output}} as {"a": {"b": 1}}`:   `So. as {"a": {"b": 1}}`,
		`{{bot}} {input}`:                      "So. {input}",
		`{bot} as {{"verdict": "PASS"}}`:       `So. as {"verdict": "PASS"}`,
		"{{spans[0].meta.output.value}}":       "So.",
	} {
		got, err := render(text, row)
		if err != nil || got != want {
			t.Errorf("%q gives %q and %v, want %q", text, got, err, want)
		}
	}
	spans := trace.Content{Type: trace.OneTrace, Traces: []trace.Trace{{Spans: []trace.Span{{Kind: "agent", Input: map[string]any{"value": "Hello"}}}}}}
	if got, err := render("<{{input}}>", spans); got != "<Hello>" {
		t.Errorf("a trace's input gives %q and %v", got, err)
	}
}

func TestPlaceholdersThatCannotBeFilled(t *testing.T) {
	for text, want := range map[string]string{
		"Is it good?":                 "has no placeholder",
		"{{input}} {{history}}":       "nothing in the rows fills {{history}}",
		"{{spans[name:search].name}}": "nothing in the rows fills",
		"{{spans[}}":                  "never closed",
		"{{ok}}":                      "no judge may read: it is the label column",
		"{{expected_output}}":         "no judge may read: it is no evidence",
	} {
		if _, err := render(text, row); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestAnEvaluatorsVerdict(t *testing.T) {
	passesOn := func(values ...label.Value) publish.Side { return publish.Side{Values: values} }
	passIsTrue := ok
	passIsTrue.Passing = yes
	for name, c := range map[string]struct {
		terms     Terms
		evaluator publish.Existing
		verdict   any
		want      label.Value
	}{
		"the same way round":     {ok, publish.Existing{Key: "boolean_eval", Side: passesOn(yes)}, false, no},
		"no passing side":        {ok, publish.Existing{Key: "boolean_eval"}, true, yes},
		"it finds faults":        {passIsTrue, publish.Existing{Key: "boolean_eval", Side: passesOn(no)}, true, no},
		"both find faults":       {toxic, publish.Existing{Key: "boolean_eval", Side: passesOn(no)}, true, yes},
		"either could be meant":  {ok, publish.Existing{Key: "boolean_eval", Side: passesOn(no)}, true, none},
		"a class that passes":    {grade, publish.Existing{Key: "categorical_eval", Side: passesOn(label.Choice("on topic"))}, "on topic", label.Choice("Good")},
		"a score under its mark": {ok, publish.Existing{Key: "score_eval", Side: publish.Side{Min: new(4.0)}}, 1.0, no},
		"a score as a score":     {quality, publish.Existing{Key: "score_eval", Side: publish.Side{Min: new(4.0)}}, 2.0, label.Number(2)},
	} {
		if got := c.terms.typed(&c.evaluator, c.verdict).Value; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
