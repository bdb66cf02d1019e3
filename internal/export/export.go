// Package export writes a fitted judge in the forms that other tools load. Start at Run.
//
// promptfoo's llm-rubric and MLflow's make_judge each put their own template language,
// wrapper or reply schema between a rubric and the model, and a measured score would not
// carry over. So both get a small fixed program instead, which sends the request that
// judge.json describes. Users' text is only ever in that file, and is never source.
package export

import (
	"bytes"
	"embed"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/run"
)

// The formats.
const (
	Datadog   = "datadog"
	Promptfoo = "promptfoo"
	MLflow    = "mlflow"
	JSON      = "json"
)

// Formats lists the values of --format.
var Formats = []string{Datadog, Promptfoo, MLflow, JSON}

const judgeFile = "judge.json"

//go:embed files/judge.mjs files/promptfooconfig.yaml files/judge_scorer.py
var programs embed.FS

// Bundle is an export that has not been written yet.
type Bundle struct {
	Notes
	files map[string][]byte
	// judge is what judge.json holds, and nil for Datadog.
	judge *portable
}

// Notes is what the user has to know of an export.
type Notes struct {
	// Variables are the texts to supply for each item. Datadog finds its own.
	Variables []Variable `json:"variables,omitempty"`
	// Changes lists how the exported judge differs from the one that was measured.
	Changes []string `json:"changes"`
	Use     string   `json:"use"`
}

// Build puts a finished run's judge into one of Formats, or says what the target cannot carry.
func Build(format string, spec publish.Spec, c *run.Config) (*Bundle, error) {
	if format == Datadog {
		return forDatadog(spec)
	}
	j, err := newPortable(spec, c)
	if err != nil {
		return nil, err
	}
	b := &Bundle{Notes: Notes{Variables: j.Variables, Changes: j.changes}, files: map[string][]byte{}, judge: j}
	switch format {
	case Promptfoo:
		err = b.forPromptfoo(j)
	case MLflow:
		err = b.forMLflow(j)
	default:
		b.Changes = append(b.Changes, "The messages and the schema are those that were measured. Sending them, reading the reply and trying an unreadable one again are up to your code.")
		b.Use = "Send system and the joined parts of user, with schema as the structured output."
	}
	if err == nil {
		b.files[judgeFile], err = indented(j)
	}
	return b, err
}

func forDatadog(spec publish.Spec) (*Bundle, error) {
	if spec.Route.Provider == "" {
		return nil, problem.New(problem.Usage, "Datadog has no provider that serves %s", spec.Route.Measured).
			Try("run judgefit publish, which offers your organisation's models and measures the one that you pick")
	}
	body, err := spec.Build().Body()
	if err == nil {
		body, err = indented(json.RawMessage(body))
	}
	changes := append(spec.Gaps(), "Datadog was not asked, so the configuration names no provider account, and neither the model nor the name is known to be available.")
	if spec.Route.CheckPlace() != nil {
		changes = append(changes, "It names no region, which this provider needs. Pick one in Datadog.")
	}
	if spec.HasTypedConfidence() {
		changes = append(changes, "Its typed output has a confidence field, which Datadog is known to refuse. judgefit publish can measure the judge without it.")
	}
	return &Bundle{files: map[string][]byte{run.EvaluatorFile: body}, Notes: Notes{
		Changes: changes,
		Use: "Create the evaluator in Datadog from this configuration; it is disabled. A write replaces any evaluator of the same name, " +
			"which judgefit publish guards against.",
	}}, err
}

var arrayIndex = regexp.MustCompile(`^(0|[1-9][0-9]*)$`)

func (b *Bundle) forPromptfoo(j *portable) error {
	if !slices.ContainsFunc(j.Labels, func(l answer) bool { return l.Passing != nil }) {
		return problem.New(problem.Usage, "a promptfoo test passes or fails, and nothing says which answers to %q pass", j.Labels[0].Name).
			Try("give --pass-when with each passing class, or with '>=N' or '<=N' for a score; write LABEL=SIDE for one of several labels")
	}
	for _, l := range j.Labels {
		if arrayIndex.MatchString(l.Key) {
			return problem.New(problem.Usage, "promptfoo cannot carry the label %q: JavaScript would move its key, %s, ahead of the reasoning", l.Name, l.Key).
				Try("put a letter from a to z in the label's name and fit again, or use --format mlflow")
		}
	}
	b.Use = "Put your cases in tests.yaml beside promptfooconfig.yaml and run promptfoo eval there, or copy its assertion into your own configuration."
	return b.addPrograms(j, []string{"judge.mjs", "promptfooconfig.yaml"},
		"A test passes when every label with a passing side is on it, and scores 1 or 0. An item that gets no verdict is an error, and never passes.",
		"promptfoo edits a test's variables before any assertion sees them: it drops a final line break, fills in {{name}}, loads a value that starts with file:// and makes a test of each item in a list.",
		"The assertion calls the model itself, so promptfoo's cache and token counts leave it out.")
}

func (b *Bundle) forMLflow(j *portable) error {
	taken := map[string]bool{"judgefit_passes": true}
	for _, l := range j.Labels {
		feedback := strings.ReplaceAll(l.Name, ".", "_") // as the scorer names it
		if taken[feedback] {
			return problem.New(problem.Usage, "MLflow cannot carry the label %q: another feedback is already named %s", l.Name, feedback).Try("rename the label and fit again")
		}
		taken[feedback] = true
	}
	b.Use = "Import JudgefitScorer from judge_scorer.py, and pass JudgefitScorer() in the scorers of mlflow.genai.evaluate."
	return b.addPrograms(j, []string{"judge_scorer.py"},
		"Each label is one feedback, with the confidence in its metadata. An item that gets no verdict has an error and no value.",
		"It is a scorer in code, because make_judge would wrap the rubric in its own prompt and schema. It runs where your Python runs, and cannot be registered with a tracking server.")
}

// addPrograms adds the files that call the model, and what they change.
func (b *Bundle) addPrograms(j *portable, names []string, changes ...string) (err error) {
	if j.Endpoint == nil {
		return problem.New(problem.Usage, "the judge was measured as %s, and only Datadog knows that model's address", j.Model).
			Try("use --format json and your own client, or fit again with the provider's own --model, such as bedrock/ID")
	}
	b.Changes = slices.Concat([]string{"The model gets the messages, the schema and the temperature that were measured."}, j.Endpoint.changes, b.Changes, changes, []string{
		"A reply counts only if it is the schema's JSON object, bare or in a code fence. judgefit also reads one inside prose, or with a class in another letter case.",
	})
	b.Use += " It calls " + j.Endpoint.URL + ", with the key in " + j.Endpoint.KeyVariable + "."
	for _, name := range names {
		if b.files[name], err = programs.ReadFile("files/" + name); err != nil {
			return err
		}
	}
	return nil
}

func indented(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(v)
	return out.Bytes(), err
}
