package written

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/trace"
)

func TestAsRubric(t *testing.T) {
	for prompt, want := range map[string]string{
		"Is it polite?\nQuestion: {{input}}\n**Reply:** {{ output }}\nAnswer PASS or FAIL.":           "Is it polite?",
		"Be strict.\n<reply>\n{{span_output}}\n</reply>\nThe rules:\n{house_rules}\nMind the tone.":   "Be strict.\nMind the tone.",
		"Does {{bot}} answer {{spans[0].meta.input.value}}? Respond with one word.":                   "Does the item's bot answer the item's input?",
		"Be strict. Return JSON only:\n{\n  \"verdict\": \"PASS or FAIL\",\n  \"reason\": \"why\"\n}": "Be strict.",
		"Answer FAIL if it is rude, else PASS.\nVerdict: <PASS or FAIL>":                              "Answer FAIL if it is rude, else PASS.\n\nIn this rubric, FAIL means false and PASS means true.",
	} {
		got, changes, err := AsRubric("p.txt", prompt, columns, &ok)
		if err != nil || got != want {
			t.Errorf("%q gives %q and %v, want %q", prompt, got, err, want)
		}
		if changes == nil {
			t.Errorf("%q was changed silently", prompt)
		}
	}
}

func TestAPlainRubricIsLeftAsItIs(t *testing.T) {
	for _, rubric := range []string{
		"A reply with a leftover such as {{first_name}} or {name} is a FAIL.",
		"Output that is not valid JSON fails.\n\n\nReply format matters when the user asks for one.",
		"Answer yes if it cites a source.\nExamples:\n{\"city\": \"Lima\"}",
	} {
		got, changes, err := AsRubric("r.txt", rubric, columns, &ok)
		if got != rubric || changes != nil || err != nil {
			t.Errorf("%q became %q, with %q and %v", rubric, got, changes, err)
		}
	}
}

func TestARubricThatCannotBeServed(t *testing.T) {
	withSpare := append(slices.Clone(columns), trace.Column{Name: "policy", Role: trace.RoleUnused})
	for prompt, want := range map[string]string{
		"Follow {{policy}}.":              "which the judge is not shown",
		"Is it like {{expected_output}}?": "no judge may read",
		"{{input}}\nAnswer YES or NO.":    "only placeholders and a reply format",
	} {
		if _, _, err := AsRubric("p.txt", prompt, withSpare, &ok); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v, want %q", prompt, err, want)
		}
	}
}
