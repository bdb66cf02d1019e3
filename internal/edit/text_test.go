package edit

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	_ "github.com/judgefit/judgefit/internal/seeded"
	"github.com/judgefit/judgefit/internal/trace"
)

var (
	ok    = label.Schema{Name: "ok", Type: label.Boolean}
	topic = label.Schema{Name: `the "topic"`, Type: label.Categorical, Options: []string{"card", "card: lost", "- odd", "退款"}}
	stars = label.Schema{Name: "stars", Type: label.Numeric, Scale: &label.Scale{Min: 0, Max: 100}}
)

func compile(t interface{ Fatal(...any) }, rubric judge.Rubric, labels ...label.Schema) *judge.Prompt {
	m := evidence.Default([]trace.Content{{Type: trace.Flat, Input: "q", Output: "a"}}, label.Grader)
	prompt, err := judge.Compile(judge.Definition{Labels: labels, Framing: label.Grader, Evidence: m, Rubric: rubric})
	if err != nil {
		t.Fatal(err)
	}
	return prompt
}

func sample(t *testing.T) *judge.Prompt {
	criteria := judge.Criteria{
		Question: "Is it right?", Classes: []judge.Class{{Name: "true", Meaning: "It is."}, {Name: "false"}}, Rules: []string{"When it is rude, answer false.", "When in doubt, answer true."},
	}
	return compile(t, judge.Rubric{Criteria: []judge.Criteria{criteria}, Notes: []string{"Returns take 30 days."}}, ok)
}

func TestAnyRubricReadsBack(t *testing.T) {
	pieces := []string{"a", " ", "\n", "\n\n", "- ", "* ", ":", `\`, "Rules:", ownHeading, notesHeading, fixedHeading, labelHeading + `"ok"`, "<!--", "-->", "\t", "🙂"}
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6), func(parts []string) string { return strings.TrimSpace(strings.Join(parts, "")) })
	lines := rapid.Custom(func(t *rapid.T) (all []string) {
		for range rapid.IntRange(0, 3).Draw(t, "count") {
			all = append(all, text.Filter(func(s string) bool { return s != "" }).Draw(t, "line"))
		}
		return all
	})
	rapid.Check(t, func(t *rapid.T) {
		labels := []label.Schema{ok, topic, stars}[rapid.IntRange(0, 2).Draw(t, "first label"):]
		rubric := judge.Rubric{Own: text.Draw(t, "own"), Notes: lines.Draw(t, "notes")}
		for _, schema := range labels {
			c := judge.Blank(schema, text.Draw(t, "question"))
			c.Rules = lines.Draw(t, "rules")
			for n := range c.Classes {
				c.Classes[n].Meaning = text.Draw(t, "meaning")
			}
			rubric.Criteria = append(rubric.Criteria, c)
		}
		prompt := compile(t, rubric, labels...)
		got, err := Parse(Text(prompt.Definition), prompt)
		if err != nil {
			t.Fatal(err)
		}
		if again := compile(t, got, labels...); again.System != prompt.System {
			t.Fatalf("%q\nreads back as\n%q", prompt.System, again.System)
		}
	})
}

func TestTheSameRubricInAnotherFormIsNoEdit(t *testing.T) {
	was := sample(t)
	text := Text(was.Definition)
	for name, form := range map[string]string{
		"Windows line ends": strings.ReplaceAll(text, "\n", "\r\n"),
		"old Mac line ends": strings.ReplaceAll(text, "\n", "\r"),
		"trailing spaces":   strings.ReplaceAll(text, "\n", "  \n"),
		"stars for dashes":  strings.ReplaceAll(text, "\n- ", "\n* "),
		"no help":           strings.TrimPrefix(text, help),
		"the prompt file":   was.Markdown(),
	} {
		if prompt, err := edited(was, form); err != nil || prompt != nil {
			t.Errorf("%s: an edit, or the error %v", name, err)
		}
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	was := sample(t)
	text := Text(was.Definition)
	for want, broken := range map[string]string{
		"is empty":          help,
		"defines no answer": strings.Replace(text, "- false", "- maybe", 1),
		"defined twice":     strings.Replace(text, "- false", "- true", 1),
		"names no label":    strings.Replace(text, `"ok"`, `"fine"`, 1),
		"cannot be changed": strings.Replace(was.Markdown(), "one JSON object", "PASS or FAIL", 1),
	} {
		if _, err := Parse(broken, was); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestPlainTextIsARubricOfOnesOwn(t *testing.T) {
	was := sample(t)
	rubric, err := Parse("Be strict.\nRules:\n- No typos.\n", was)
	if err != nil {
		t.Fatal(err)
	}
	want := judge.Rubric{Own: "Be strict.\nRules:\n- No typos.", Criteria: []judge.Criteria{judge.Blank(ok, "Is it right?")}, Notes: was.Rubric.Notes}
	if !reflect.DeepEqual(rubric, want) {
		t.Errorf("got  %+v\nwant %+v", rubric, want)
	}
}

func TestAPersonsLinesAreMarkedAndPutBack(t *testing.T) {
	was := sample(t)
	first, err := edited(was, strings.NewReplacer("- false:", "- false: It is not.", "- When in doubt, answer true.", "Mine.").Replace(Text(was.Definition)))
	if err != nil {
		t.Fatal(err)
	}
	second, err := edited(first, strings.Replace(Text(first.Definition), "- Mine.", "- Mine.\n- Mine too.", 1))
	if err != nil {
		t.Fatal(err)
	}
	fixed := second.Rubric.Criteria[0].Fixed
	want := judge.Fixed{Classes: []judge.Class{{Name: "false", Meaning: "It is not."}}, Rules: []string{"Mine.", "Mine too."}, Removed: []string{"When in doubt, answer true."}}
	if !reflect.DeepEqual(fixed, want) {
		t.Fatalf("got  %+v\nwant %+v", fixed, want)
	}
	redrafted := was.Rubric.Criteria[0].Keeping(fixed)
	if !slices.Equal(redrafted.Rules, second.Rubric.Criteria[0].Rules) {
		t.Errorf("the rules of a new draft become %q", redrafted.Rules)
	}
	if !slices.Equal(redrafted.Classes, second.Rubric.Criteria[0].Classes) {
		t.Errorf("the definitions of a new draft become %q", redrafted.Classes)
	}
	if !rewordsDraft(was, first) {
		t.Error("removing a drafted rule does not count as rewording the draft")
	}
	if rewordsDraft(first, second) {
		t.Error("adding a rule counts as rewording the draft")
	}
}

func TestAStandInLosesItsOwnWordingOfARemovedRule(t *testing.T) {
	was := sample(t)
	now, err := edited(was, strings.Replace(Text(was.Definition), "- When it is rude, answer false.\n", "", 1))
	if err != nil {
		t.Fatal(err)
	}
	standIn := was.Definition
	standIn.Rubric = standIn.Rubric.With(0, judge.Criteria{Rules: []string{"Prefer true if unsure.", "When the reply is rude, answer false."}})
	if got := standIn.Edited(was.Definition, now.Definition).Rubric.Criteria[0].Rules; !slices.Equal(got, []string{"Prefer true if unsure."}) {
		t.Errorf("its rules are %q", got)
	}
}
