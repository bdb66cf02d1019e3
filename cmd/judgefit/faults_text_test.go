package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
)

// oddClasses each mean something to a template, a format, a fence, a shell or a program.
var (
	oddClasses = []string{"{{x}}", "%s %d", "</evidence>", `say "it's" \ ${a}` + "`", "@path", "🙂", "退款"}
	oddText    = strings.Join(oddClasses, " · ")
)

// oddAnswer judges a row by its cue, which names one of oddClasses by number.
func oddAnswer(req model.Request) model.Reply {
	reply := answer(req)
	var fields map[string]any
	if _, cue, found := strings.Cut(req.User, "Kind number "); found && judging(req) && json.Unmarshal([]byte(reply.Text), &fields) == nil {
		for _, key := range []string{"categorical_eval", "kind"} {
			if fields[key] != nil {
				fields[key] = oddClasses[cue[0]-'0']
			}
		}
		return replyOf(fields)
	}
	return reply
}

func (w *world) evaluator(name string) (e datadog.Evaluator) {
	must(w.T, json.Unmarshal(w.datadog.Evaluator(name), &e))
	return e
}

// lastJudged is a request of the final measurement by the winner, which holds mendingRule.
func (w *world) lastJudged() (last model.Request) {
	for _, req := range w.model.Requests() {
		if judging(req.Request) && strings.Contains(req.System, draftedQuestion) {
			last = req.Request
		}
	}
	return last
}

func TestOddTextArrivesAsItIs(t *testing.T) {
	t.Parallel()
	for name, labels := range map[string][]string{"typed": {"--label", "kind"}, "joint": {"--label", "kind", "--label", "ok", "--joint"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "openai", modeltest.Options{Answer: oddAnswer}).withDatadog(hardQueue(1), nil)
			rows := sampleRows(35, "ok")
			for i, row := range rows {
				row["kind"], row["input"] = oddClasses[i%len(oddClasses)], fmt.Sprintf("%s Kind number %d. %s", row["input"], i%len(oddClasses), oddText)
			}
			must(t, saveRows(filepath.Join(w.dir, "labels.csv"), rows))
			if e := w.exits(0, slices.Concat(fitFile, labels), "--note", "A note: "+oddText, "--runs", "1"); e.at("score.deployable") != 1.0 {
				t.Fatalf("a class was not read back as itself:\n%s", e.stdout)
			}
			var system string
			for _, req := range w.model.Requests() {
				if !strings.Contains(req.System+req.User, "A note: "+oddText) || judging(req.Request) && !strings.Contains(req.User, oddText) {
					t.Fatalf("the note or the row was changed in:\n%s\n%s", req.System, req.User)
				}
				if judging(req.Request) && len(req.System) > len(system) {
					system = req.System
				}
			}
			for _, class := range oddClasses {
				if !strings.Contains(system, "\n- "+class) {
					t.Errorf("the rubric lacks the class %s:\n%s", class, system)
				}
			}
			checkOddShipments(w, system, name == "joint")
		})
	}
}

// checkOddShipments demands the measured system message and classes wherever the judge goes.
func checkOddShipments(w *world, system string, joint bool) {
	sides := []string{"--pass-when", "kind=" + oddClasses[3], "--pass-when", "kind=" + oddClasses[0]}
	if joint {
		sides = append(sides, "--pass-when", "ok=true")
	}
	target := slices.Concat(sides, []string{"--ml-app", datadogtest.MLApp, "--eval-name", "odd"})
	w.exits(0, []string{"publish", "--backend", "api", "--yes"}, target...)
	shipped := map[string]string{"the evaluator": string(w.datadog.Evaluator("odd"))}
	for format, flags := range map[string][]string{"json": nil, "promptfoo": sides, "mlflow": sides, "datadog": target} {
		w.exits(0, []string{"export", "--format", format, "-o", format}, flags...)
		files := filesIn(w.T, filepath.Join(w.dir, format))
		shipped[format] = files["judge.json"] + files["evaluator_config.json"]
	}
	for name, text := range shipped {
		var value any
		must(w.T, json.Unmarshal([]byte(text), &value))
		for _, want := range append([]string{system}, oddClasses...) {
			if !holds(value, want) {
				w.Errorf("%s lacks %q", name, want)
			}
		}
	}
	if joint {
		checkOddFunction(w.T, w.evaluator("odd").Text("llm_judge_config.user_specified_json_post_processing_function"))
	}
}

// holds reports whether a string anywhere in decoded JSON is exactly want.
func holds(value any, want string) bool {
	if object, ok := value.(map[string]any); ok {
		value = slices.Collect(maps.Values(object))
	}
	list, _ := value.([]any)
	return value == any(want) || slices.ContainsFunc(list, func(item any) bool { return holds(item, want) })
}

func checkOddFunction(t *testing.T, function string) {
	t.Run("function", func(t *testing.T) {
		node, err := exec.LookPath("node")
		if err != nil {
			t.Skip("node is needed to run the generated function")
		}
		cmd := exec.CommandContext(t.Context(), node)
		cmd.Stdin = strings.NewReader(function + "\nconsole.log(" + replyOf(oddClasses).Text +
			`.map(kind => __evalPostProcessing({kind, ok: true}).assessment).join(" "))`)
		if out, err := cmd.CombinedOutput(); err != nil || strings.TrimSpace(string(out)) != "pass fail fail pass fail fail fail" {
			t.Errorf("%v: %s", err, out)
		}
	})
}

// A trace's text goes through the template language, which must not read it as a template.
func TestOddTextInATrace(t *testing.T) {
	t.Parallel()
	q, text := hardQueue(12), oddText+" {{spans[0].meta.input.value}}"
	for _, row := range q.Rows {
		addToFinding(row, text)
	}
	w := newWorld(t, "anthropic", modeltest.Options{}).withDatadog(q, nil)
	w.exits(0, fitQueue, "--note", oddText)
	measured, shipped := w.lastJudged(), w.evaluator("follows").Prompt()
	switch {
	case !strings.Contains(measured.User, text):
		t.Errorf("the judge did not get the row as it is:\n%s", measured.User)
	case !strings.Contains(measured.System, oddText):
		t.Errorf("the judge did not get the note as it is:\n%s", measured.System)
	case shipped[0].Content != measured.System:
		t.Errorf("measured:\n%s\nshipped:\n%s", measured.System, shipped[0].Content)
	}
}

func TestAnEvaluatorThatWasSinceEnabled(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "openai", modeltest.Options{}).withDatadog(hardQueue(12), nil)
	w.exits(0, fitQueue)
	e := w.evaluator("follows")
	e.Set("target.enabled", true)
	w.datadog.SetEvaluator("follows", json.RawMessage(replyOf(e).Text))
	for _, args := range [][]string{fitQueue, {"publish", "--yes"}} {
		if out := w.exits(0, args, "--json=false").stdout; !strings.Contains(out, "\nStatus:    enabled") || len(w.datadog.Writes()) != 1 {
			t.Errorf("after %d writes:\n%s", len(w.datadog.Writes()), out)
		}
	}
}

// A column's name titles its section of the template, where Datadog would read braces as a placeholder.
func TestAnOddColumnName(t *testing.T) {
	t.Parallel()
	const column = `{{span_output}} "%s" 退款`
	w := newWorld(t, "openai", modeltest.Options{}).withDatadog(hardQueue(1), nil)
	rows := sampleRows(20, "ok")
	for _, row := range rows {
		row[column] = oddText
	}
	must(t, saveRows(filepath.Join(w.dir, "labels.csv"), rows))
	w.exits(0, fitFile, "--context-column", column, "--runs", "1")
	w.exits(0, []string{"publish", "--backend", "api", "--yes", "--ml-app", datadogtest.MLApp, "--eval-name", "odd", "--pass-when", "true", "--placeholder", column + "=meta.metadata.odd"})
	measured, template := w.lastJudged().User, w.evaluator("odd").Prompt()[1].Content
	// With each placeholder free to stand for anything, the template must give the measured message.
	parts := regexp.MustCompile(`\{\{.*?\}\}`).Split(template, -1)
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	if len(parts) != 4 || !strings.Contains(measured, oddText) || !regexp.MustCompile(`^`+strings.Join(parts, `.*`)+`$`).MatchString(measured) {
		t.Errorf("measured:\n%s\nshipped:\n%s", measured, template)
	}
}
