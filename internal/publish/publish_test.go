package publish

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	_ "github.com/judgefit/judgefit/internal/seeded"
	"github.com/judgefit/judgefit/internal/trace"
)

var (
	awkward = []string{`say "hi"`, `it's \`, "{{x}}", "100%s", "two\nlines", "a\u2028b", "🙂", "退款", "</script>", "`${x}`", "a, b", "JUDGE", "__proto__", ">=3"}

	good   = label.Schema{Name: "good", Type: label.Boolean}
	topic  = label.Schema{Name: `the "topic" {{x}} 题`, Type: label.Categorical, Options: awkward}
	issues = label.Schema{Name: "issues", Type: label.MultiSelect, Options: awkward}
	stars  = label.Schema{Name: "stars", Type: label.Numeric, Scale: &label.Scale{Min: 1, Max: 5, Integer: true}}
	fault  = label.Schema{Name: "fault", Type: label.Categorical, Options: []string{"None", "rude", "wrong"}}
)

func specOf(t *testing.T, sides []Side, labels ...label.Schema) Spec {
	t.Helper()
	d := judge.Definition{Labels: labels, Form: judge.FormFor(labels), Framing: label.Grader, Evidence: evidence.Default([]trace.Content{{Type: trace.Flat, Input: "q", Output: "a"}}, label.Grader)}
	for _, schema := range labels {
		d.Rubric.Criteria = append(d.Rubric.Criteria, judge.Blank(schema, "Is it so?"))
	}
	prompt, err := judge.Compile(d)
	if err != nil {
		t.Fatal(err)
	}
	return Spec{Name: "ours", MLApp: "shop", Prompt: prompt, Sides: sides, Route: RouteOf("anthropic/m")}
}

func TestParseSide(t *testing.T) {
	for _, c := range []struct {
		schema      label.Schema
		words, want string
	}{
		{good, "No", "false"}, {good, "NONE", "none"}, {good, "true|false", "both answers"}, {good, ">=1", "does not fit"},
		{fault, "none", "None"}, {fault, "", "none"}, {fault, "Wrong, rude", "rude|wrong"}, {fault, "rud", "does not fit"},
		{topic, "a, b|>=3", ">=3|a, b"},
		{issues, "[]", "[]"}, {issues, "退款|🙂", "退款|🙂"}, {issues, "none", "none"},
		{stars, ">= 3.5", ">=3.5"}, {stars, ">=2,<=4", ">=2|<=4"}, {stars, "4|5", ">=4"}, {stars, "1", "<=1"}, {stars, "3", ">=3|<=3"},
		{stars, "1|5", "gaps"}, {stars, ">=6", "no score"}, {stars, ">=4|<=2", "no score"}, {stars, ">3", "does not fit"}, {stars, ">=NaN", "does not fit"}, {stars, "2|>=4", "mixes"},
	} {
		side, err := ParseSide(c.schema, strings.Split(c.words, "|"))
		if got := strings.Join(side.Words(), "|"); err == nil && got != c.want || err != nil && (len(c.want) < 4 || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s %q: got %q, %v; want %q", c.schema.Name, c.words, got, err, c.want)
		}
	}
}

func answers(schema label.Schema) *rapid.Generator[label.Value] {
	switch schema.Type {
	case label.Numeric:
		return rapid.Map(rapid.IntRange(1, 5), func(n int) label.Value { return label.Number(float64(n)) })
	case label.MultiSelect:
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(schema.Options), 0, 2), func(options []string) label.Value { return label.Set(options...) })
	}
	return rapid.SampledFrom(schema.Classes())
}

func TestWordsGiveTheSideBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		schema := rapid.SampledFrom([]label.Schema{topic, issues, stars}).Draw(t, "schema")
		passing := rapid.SliceOfN(answers(schema), 0, 3).Draw(t, "passing")
		side := SideOf(schema, passing)
		if slices.ContainsFunc(passing, func(v label.Value) bool { return !side.Passes(v) }) {
			t.Fatalf("%v leaves out one of %v", side.Words(), passing)
		}
		if again, err := ParseSide(schema, side.Words()); err != nil || !reflect.DeepEqual(again, side) {
			t.Fatalf("%q reads back as %q, %v", side.Words(), again.Words(), err)
		}
	})
}

func TestPostProcessingUnderNode(t *testing.T) {
	node, err := exec.LookPath("node")
	if err != nil {
		t.Skip("skipped: node is not on the PATH, so the generated function is not run")
	}
	type outcome struct{ Assessment, Value, Reasoning string }
	labels := []label.Schema{good, topic, issues, stars}
	var script strings.Builder
	var want []outcome
	add := func(sides []Side, values ...label.Value) {
		spec := specOf(t, sides, labels...)
		source := spec.Build().Text(functionPath)
		if strings.Contains(source, "{{") || strings.ContainsFunc(source, func(r rune) bool { return r > '~' }) {
			t.Fatalf("a class is not escaped in:\n%s", source)
		}
		reply, expected := map[string]any{"reasoning": "Because.", "confidence": 80}, outcome{"pass", "", "Because. Confidence: 80%"}
		for i, v := range values {
			reply[spec.Prompt.LabelKey(i)] = v
			if !sides[i].IsZero() && !sides[i].Passes(v) {
				expected.Assessment = "fail"
			}
		}
		expected.Value = topic.Name + ": " + values[1].String() + ";"
		want = append(want, expected)
		fmt.Fprintf(&script, "(function () {\n%s\nout.push(__evalPostProcessing(%s));\n})();\n", source, marshal(reply))
	}
	yes, three := label.Bool(true), label.Number(3)
	for i, class := range awkward {
		other := awkward[(i+1)%len(awkward)]
		sides := []Side{{}, SideOf(topic, []label.Value{label.Choice(class)}), SideOf(issues, []label.Value{label.Set(class)}), {}}
		add(sides, yes, label.Choice(class), label.Set(class), three)
		add(sides, yes, label.Choice(other), label.Set(), three)
		add(sides, yes, label.Choice(class), label.Set(class, other), three)
	}
	sides := []Side{{Values: []label.Value{label.Bool(false)}}, {}, {Values: []label.Value{label.Set()}}, {Min: new(2.0), Max: new(3.0)}}
	for n := range 20 {
		add(sides, label.Bool(n%2 == 0), label.Choice("🙂"), label.Set(awkward[:n/2%2]...), label.Number(float64(1+n/4)))
	}
	cmd := exec.CommandContext(t.Context(), node)
	cmd.Stdin = strings.NewReader("var out = [];\n" + script.String() + specOf(t, sides, labels...).Build().Text(functionPath) +
		`try { out.push(__evalPostProcessing({reasoning: "No verdict."})); } catch (e) {} console.log(JSON.stringify(out));`)
	printed, err := cmd.CombinedOutput()
	var got []outcome
	if err := errors.Join(err, json.Unmarshal(printed, &got)); err != nil {
		t.Fatalf("%v:\n%.2000s", err, printed)
	}
	if len(got) != len(want) {
		t.Fatalf("%d outcomes, want %d, and none for a reply without a verdict", len(got), len(want))
	}
	for i, w := range want {
		if g := got[i]; g.Assessment != w.Assessment || g.Reasoning != w.Reasoning || !strings.Contains(g.Value, w.Value) {
			t.Errorf("case %d: got %q, want %q", i, g, w)
		}
	}
}

func TestSchemaKeepsItsOrderAndItsClasses(t *testing.T) {
	spec := specOf(t, []Side{SideOf(topic, topic.Classes()[:2])}, topic)
	body, err := spec.Build().Body()
	var sent struct {
		Data struct{ Attributes datadog.Evaluator }
	}
	if err := errors.Join(err, json.Unmarshal(body, &sent)); err != nil {
		t.Fatal(err)
	}
	if paths := differences(sent.Data.Attributes, spec.Build()); paths != nil {
		t.Fatalf("JSON changes %q", paths)
	}
	schema := fmt.Sprintf("%s", sent.Data.Attributes.Get(schemaPath))
	if at := []int{0, strings.Index(schema, `"reasoning":`), strings.Index(schema, `"categorical_eval":`)}; !slices.IsSorted(at) {
		t.Errorf("the order is lost: %s", schema)
	}
	var parsed struct {
		Properties map[string]struct{ AnyOf []struct{ Const string } }
	}
	if err := json.Unmarshal([]byte(schema), &parsed); err != nil {
		t.Fatal(err)
	}
	for i, class := range awkward {
		if got := parsed.Properties["categorical_eval"].AnyOf[i].Const; got != class {
			t.Errorf("%q became %q", class, got)
		}
	}
}

func TestNoPassingSideGivesNoAssessment(t *testing.T) {
	for _, schema := range []label.Schema{good, issues} {
		spec := specOf(t, []Side{{}}, schema)
		e := spec.Build()
		for _, path := range []string{criteriaPath, functionPath} {
			if e.Get(path) != nil {
				t.Errorf("%s has %s", schema.Name, path)
			}
		}
		if notes := spec.Notes(e); !strings.Contains(notes[1], "no passing side") {
			t.Errorf("the notes on %s do not say that it has no passing side: %q", schema.Name, notes)
		}
	}
}

func TestRouteOf(t *testing.T) {
	for name, want := range map[string]string{
		"anthropic/a": "anthropic a false", "claude-cli/a": "anthropic a false", "openai/org/b": "openai org/b true",
		"datadog/azure_openai/c": "azure-openai c true", "datadog/amazon-bedrock/d": "amazon-bedrock d false", "ollama/e": " e false",
	} {
		if r := RouteOf(name); fmt.Sprint(r.Provider, " ", r.Model, " ", r.wraps()) != want {
			t.Errorf("%s: got %+v, want %s", name, r, want)
		}
	}
}

func TestOverKeepsWhatIsNotOurs(t *testing.T) {
	const stored = `{"eval_name": "ours", "category": "Quality", "novel": {"id": 9007199254740993},
		"target": {"application_name": "old", "enabled": false, "filter": "env:dev", "root_spans_only": true, "experiment_project_ids": ["p"]},
		"llm_provider": {"integration_provider": "anthropic", "integration_account_id": "acc", "model_name": "old"},
		"llm_judge_config": {"inference_params": {"top_p": 0.5, "temperature": 1}, "assessment_criteria": {"min_threshold": 2}, "context_query": "q",
			"user_specified_json_post_processing_function": "old"}}`
	var theirs datadog.Evaluator
	if err := json.Unmarshal([]byte(stored), &theirs); err != nil {
		t.Fatal(err)
	}
	before, spec := string(marshal(theirs)), specOf(t, []Side{{}}, good)
	merged := spec.Over(theirs)
	for path, want := range map[string]string{
		"category": `"Quality"`, "novel.id": "9007199254740993", "target.experiment_project_ids": `["p"]`, accountPath: `"acc"`, "llm_judge_config.context_query": `"q"`,
		"llm_judge_config.inference_params": `{"max_tokens":8192,"temperature":1}`, "target.root_spans_only": "null", criteriaPath: "null", functionPath: "null",
	} {
		if got := string(marshal(merged.Get(path))); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
	if paths := differences(merged, spec.Build()); paths != nil {
		t.Errorf("the merge differs from ours in %q", paths)
	}
	if Same(theirs, merged) {
		t.Error("the merge counts as the same as theirs")
	}
	if after := string(marshal(theirs)); after != before {
		t.Errorf("the merge changed theirs to %s", after)
	}
}
