package export

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/run"
	_ "github.com/judgefit/judgefit/internal/seeded"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/trace"
)

type fataler interface{ Fatal(...any) }

var flatRow = trace.Content{Type: trace.Flat, Input: "in", Output: "out"}

// fitted is a finished run whose labels each pass on their first class.
func fitted(t fataler, m evidence.Map, note string, labels ...label.Schema) (publish.Spec, *run.Config) {
	d := judge.Definition{Labels: labels, Framing: label.Grader, Evidence: m, Rubric: judge.Rubric{Notes: []string{note}}}
	c := &run.Config{Final: &run.Final{Model: "openai/m", URL: "http://models.test/v1"}}
	spec := publish.Spec{Route: publish.RouteOf(c.Final.Model)}
	for _, schema := range labels {
		criteria := judge.Blank(schema, "")
		criteria.Rules = []string{note}
		d.Rubric.Criteria = append(d.Rubric.Criteria, criteria)
		c.Labels = append(c.Labels, run.Label{Schema: schema, Score: &stats.Summary{}})
		spec.Sides = append(spec.Sides, publish.SideOf(schema, schema.Classes()[:1]))
	}
	var err error
	if spec.Prompt, err = judge.Compile(d); err != nil {
		t.Fatal(err)
	}
	return spec, c
}

func defaultMap(c trace.Content) evidence.Map {
	return evidence.Default([]trace.Content{c}, label.Grader)
}

func TestUsersTextArrivesAsItIsAndIsNeverSource(t *testing.T) {
	pieces := []string{"{{x}}", "{% raw %}", "{#", "%s", `"`, `"""`, `\`, "@path", "file://", "🙂", "退款", "\n", "a", "spans", ": "}
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 4), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		note, class, column, cell := text.Draw(t, "note"), text.Draw(t, "class"), text.Draw(t, "column"), text.Draw(t, "cell")
		if strings.TrimSpace(column) == "" {
			t.Skip()
		}
		row := trace.Content{Type: trace.Flat, Input: "in" + cell, Output: "out", Fields: []trace.Field{{Name: column, Text: "field" + cell}}}
		spec, c := fitted(t, defaultMap(row), note, label.Schema{Name: "topic", Type: label.Categorical, Options: []string{class, "other"}})
		b, err := Build(rapid.SampledFrom([]string{Promptfoo, MLflow, JSON}).Draw(t, "format"), spec, c)
		if err != nil {
			t.Fatal(err)
		}
		var j portable
		if err := json.Unmarshal(b.files[judgeFile], &j); err != nil {
			t.Fatal(err)
		}
		values, user := map[string]string{"input": row.Input, "output": row.Output, column: row.Fields[0].Text}, ""
		for _, p := range j.User {
			user += p.Text + values[p.Variable]
		}
		if want, _ := spec.Prompt.Render(row); user != want {
			t.Fatalf("the user message is %q, want %q", user, want)
		}
		if j.System != spec.Prompt.System {
			t.Fatalf("the system message is %q, want %q", j.System, spec.Prompt.System)
		}
		if got := j.Labels[0].Passing.Values[0]; got != label.Choice(class) {
			t.Fatalf("the passing class is %q, want %q", got, class)
		}
		for name, data := range b.files {
			if fixed, _ := programs.ReadFile("files/" + name); name != judgeFile && string(fixed) != string(data) {
				t.Fatalf("%s depends on the judge", name)
			}
		}
	})
}

func TestSpansBecomeVariablesToSupply(t *testing.T) {
	m := evidence.Map{Scope: evidence.TraceScope, ContentType: trace.OneTrace, Selectors: []evidence.Selector{
		{Name: "request", Fields: []string{"input.value"}},
		{Name: "input", Match: evidence.Match{Kind: "retrieval"}, Fields: []string{"output.value"}},
		{Name: "look up", Match: evidence.Match{Name: "lookup"}, Fields: []string{"input.value", "output.value"}},
	}}
	spec, c := fitted(t, m, "", label.Schema{Name: "ok", Type: label.Boolean})
	b, err := Build(MLflow, spec, c)
	if err != nil {
		t.Fatal(err)
	}
	want := []Variable{
		{"input", "input.value of the root span"}, {"input_2", "output.value of every retrieval span"},
		{"look_up_input_value", `input.value of every span named "lookup"`}, {"look_up_output_value", `output.value of every span named "lookup"`},
	}
	if !slices.Equal(b.Variables, want) || !strings.Contains(strings.Join(b.Changes, "\n"), "You supply input_2, look_up_input_value") {
		t.Errorf("got %+v", b.Notes)
	}
}

func TestEndpointKeepsTheMeasuredServerAndItsKey(t *testing.T) {
	spec, _ := fitted(t, defaultMap(flatRow), "", label.Schema{Name: "ok", Type: label.Boolean})
	for final, want := range map[*run.Final]string{
		{Model: "openai/a/b", URL: "http://own.test/v1/", BaseURL: "http://own.test/v1/"}: "a/b http://own.test/v1/chat/completions JUDGEFIT_API_KEY",
		{Model: "openai/m", URL: "https://gateway.test/v1"}:                               "m https://gateway.test/v1/chat/completions OPENAI_API_KEY",
		{Model: "ollama/m", URL: "http://own.test/v1"}:                                    "m http://own.test/v1/chat/completions JUDGEFIT_API_KEY",
		{Model: "anthropic/m", URL: "https://gateway.test"}:                               "m https://gateway.test/v1/messages ANTHROPIC_API_KEY",
		{Model: "claude-cli/m"}:                                                           "m https://api.anthropic.com/v1/messages ANTHROPIC_API_KEY",
		{Model: "datadog/openai/m", URL: "https://datadog.test"}:                          "m https://api.openai.com/v1/chat/completions OPENAI_API_KEY",
	} {
		if e := endpointOf(final, spec.Prompt); e == nil || e.Model+" "+e.URL+" "+e.KeyVariable != want {
			t.Errorf("%s: got %+v, want %s", final.Model, e, want)
		}
	}
}

func TestDatadogExportSaysWhatDatadogMayRefuse(t *testing.T) {
	spec, c := fitted(t, defaultMap(flatRow), "", label.Schema{Name: "ok", Type: label.Boolean})
	spec.Route = publish.RouteOf("datadog/amazon-bedrock/m")
	b, err := Build(Datadog, spec, c)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"names no region", "has a confidence field"} {
		if !strings.Contains(strings.Join(b.Changes, "\n"), want) {
			t.Errorf("%q is not among %q", want, b.Changes)
		}
	}
}

func TestRefusesByName(t *testing.T) {
	for _, c := range []struct{ format, model, name, want string }{
		{Promptfoo, "openai/m", "7", `cannot carry the label "7"`},
		{MLflow, "openai/m", "judgefit.passes", `cannot carry the label "judgefit.passes"`},
		{MLflow, "datadog/amazon-bedrock/m", "b", "measured as datadog/amazon-bedrock/m"},
		{Datadog, "ollama/m", "b", "no provider that serves ollama/m"},
	} {
		spec, config := fitted(t, defaultMap(flatRow), "", label.Schema{Name: "a", Type: label.Boolean}, label.Schema{Name: c.name, Type: label.Boolean})
		spec.Route, config.Final.Model = publish.RouteOf(c.model), c.model
		if _, err := Build(c.format, spec, config); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.format, err, c.want)
		}
		if _, err := Build(JSON, spec, config); err != nil {
			t.Errorf("plain JSON carries any judge, but: %v", err)
		}
	}
}

func TestWriteReplacesOnlyItsOwnFiles(t *testing.T) {
	dir := t.TempDir()
	write := func(files map[string]string) error {
		b := &Bundle{files: map[string][]byte{}}
		for name, text := range files {
			b.files[name] = []byte(text)
		}
		_, err := b.Write(dir)
		return err
	}
	put := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, files := range []map[string]string{{"a": "1\n", "b": "1\n"}, {"a": "2\n"}, {"a": "3\n", "b": "3\n"}} {
		if err := write(files); err != nil {
			t.Fatal(err)
		}
	}
	put("a", "3\r\n")
	if err := write(map[string]string{"a": "3\n"}); err != nil {
		t.Errorf("a checkout with Windows line ends is no edit, but: %v", err)
	}

	put("b", "edited")
	put("theirs", "theirs")
	foreign := []string{"b", "theirs"}
	if os.Symlink("a", filepath.Join(dir, "link")) == nil {
		foreign = append(foreign, "link")
	}
	for _, name := range foreign {
		if err := write(map[string]string{"a": "4\n", name: "3\n"}); err == nil || !strings.Contains(err.Error(), name+" is not a file that judgefit exported") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	left := map[string]string{}
	for _, name := range []string{"a", "b", "theirs"} {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		left[name] = string(data)
	}
	if !maps.Equal(left, map[string]string{"a": "3\n", "b": "edited", "theirs": "theirs"}) {
		t.Errorf("a refused export left %q", left)
	}
}

func TestStrictModeIsAskedForOnlyWhereItTakesTheClasses(t *testing.T) {
	for class, want := range map[string]bool{"billing": true, `so-called "billing"`: false} {
		spec, c := fitted(t, defaultMap(flatRow), "", label.Schema{Name: "topic", Type: label.Categorical, Options: []string{class, "other"}})
		c.Final.Model = "openai/m"
		if got := endpointOf(c.Final, spec.Prompt).Strict; got != want {
			t.Errorf("%s: strict is %t", class, got)
		}
	}
}

func TestACorrectorThatIsWorseThanTheAppIsNoEvaluator(t *testing.T) {
	spec, c := fitted(t, defaultMap(flatRow), "note", label.Schema{Name: "ok", Type: label.Boolean})
	c.Judge = &spec.Prompt.Definition
	c.Labels[0].Score.BeatsConstant = true
	c.Labels[0].AgainstApp = &stats.Paired{Metric: stats.Accuracy, Before: 0.9, After: 0.7, Difference: -0.2}
	for _, format := range Formats {
		result, err := Run(t.Context(), &host.Host{Interview: &ask.Interview{}}, &run.Finished{Config: c, Prompt: spec.Prompt}, Request{Format: format, Output: t.TempDir()})
		said := fmt.Sprint(err)
		if format == JSON && err == nil {
			said = fmt.Sprint(result.Warnings)
		}
		if !strings.Contains(said, "worse than the application's own label") {
			t.Errorf("%s: got %s", format, said)
		}
	}
}
