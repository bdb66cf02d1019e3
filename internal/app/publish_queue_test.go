package app_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/app/apptest"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/event"
	"github.com/judgefit/judgefit/internal/fitting"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
)

func TestQueueToEvaluatorAndAgain(t *testing.T) {
	onEachBackend(t, datadogtest.SupportReview, func(r *rig) {
		first, err := r.fit("")
		e := r.published(first, err)
		r.Want("train", first.Rows.Train, 13)
		r.Want("holdout", first.Rows.Holdout, 0)
		r.Want("pending", first.Rows.Excluded["pending"], 6)
		r.Want("score", first.Score.Deployable, 1)
		r.Want("sampling", e.Get("target.sampling_percentage"), 10)
		r.Want("backend", r.config().BackendUsed, r.Backend)
		r.Mentions(fmt.Sprint(r.Recaps[0].Settings), "ours, created disabled", "support-bot", "10%", "follows_feedback: true")
		r.Mentions(strings.Join(r.config().FidelityGap, "\n"), "measured as anthropic/simulated")
		r.Mentions(r.Read(run.MarkdownFile), "ours")
		r.shipsWhatWasMeasured(e, 13)

		calls, before, record := len(r.Calls), len(r.Fake.Requests()), r.config()
		second, err := r.fit("")
		r.published(second, err)
		r.Want("calls after a second run", len(r.Calls), calls)
		r.Want("writes", len(r.Fake.Writes()), 1)
		r.Want("the record", r.config().Evaluator, record.Evaluator)
		for _, request := range r.Fake.Requests()[before:] {
			if sent := fmt.Sprint(request.Path, request.Query, string(request.Body)); strings.Contains(sent, "trace_id") || strings.Contains(sent, "annotated-interactions/") {
				r.T.Errorf("the second run fetched content: %s", sent)
			}
		}
	})
}

func TestExperimentQueueWithoutTraffic(t *testing.T) {
	onEachBackend(t, datadogtest.ExperimentReview, func(r *rig) {
		result, err := r.fit("--ml-app " + datadogtest.ExperimentApp)
		e := r.published(result, err)
		r.Want("rows", result.Rows.Train+result.Rows.Holdout, 89)
		r.Want("split", result.SplitMode, "train_holdout")
		r.Want("scope", e.Text("target.eval_scope"), "span")
		r.Mentions(e.Prompt()[1].Content, "{{span_input}}", "{{span_output}}")
		r.Mentions(strings.Join(result.Config.FidelityGap, "\n"), "The rows have no spans")
		r.Mentions(strings.Join(result.Evaluator.Notes, "\n"), "cannot fire")
		r.Mentions(r.Read(run.MarkdownFile), "cannot fire")
		for _, call := range r.Calls {
			if strings.Contains(call.Request.User, datadogtest.ExpectedOutput) {
				r.T.Fatal("a model was shown the expected output")
			}
		}
	})
}

func TestExpiredContent(t *testing.T) {
	onEachBackend(t, datadogtest.ExperimentReview, func(r *rig) {
		r.Fake.Set(datadogtest.Faults{ContentExpired: true})
		r.refused(problem.Gate, "can no longer be retrieved", "--content")(r.fit(""))
		r.nothingSpent()

		var lines strings.Builder
		for _, row := range r.Queue.Rows {
			r.Must(json.NewEncoder(&lines).Encode(map[string]any{"content_id": row.ContentID, "input": row.Experiment.Input, "output": row.Experiment.Output}))
		}
		result, err := r.fit("--content " + r.File("content.jsonl", lines.String()))
		r.published(result, err)
		r.Want("routes", result.Config.Source.ContentRoutes, map[string]int{datadog.RouteSupplied: 89})
	})
}

func TestSessionQueue(t *testing.T) {
	onEachBackend(t, func() *datadogtest.Queue {
		q := datadogtest.SessionReview()
		q.Rows = q.Rows[:6]
		return q
	}, func(r *rig) {
		e := r.published(r.fit(""))
		r.Want("scope", e.Text("target.eval_scope"), "session")
		r.shipsWhatWasMeasured(e, 6)
	})
}

func TestSiteThatRefusesWrites(t *testing.T) {
	onEachBackend(t, smallReview, func(r *rig) {
		r.Fake.Set(datadogtest.Faults{Versioned: true})
		r.refused(problem.NotPublished, "only through its UI", "did not land", run.EvaluatorFile)(r.fit(""))
		r.Want("the evaluator", r.Fake.Evaluator("ours"), nil)
		r.Mentions(r.Read(run.EvaluatorFile), `"enabled": false`, "prompt_template", "output_schema")
		c := r.config()
		r.Want("status", c.Status, run.NotCreated)
		r.Want("finished", c.Finished(), true)
		r.Want("evaluator", c.Evaluator, nil)
		r.Mentions(c.Reason, "only through its UI")
		r.Mentions(r.Read(run.MarkdownFile), "only through its UI")

		calls := len(r.Calls)
		r.Fake.Set(datadogtest.Faults{})
		r.published(r.publish(""))
		r.Want("calls", len(r.Calls), calls)
		r.Want("reason", r.config().Reason, "")
	})
}

func TestWritesThatDoNotLand(t *testing.T) {
	r := newRig(t, datadog.API, smallReview())
	for phrase, faults := range map[string]datadogtest.Faults{
		"draft": {PendingDraft: true}, "not there when read back": {DropWrites: true}, "llm_observability_write": {NoWrite: true},
		"schema was refused": {RefuseBare: true, RefuseWrapped: true},
	} {
		r.Fake.Set(faults)
		r.refused(problem.NotPublished, phrase)(r.fit(""))
		r.Want("the evaluator", r.Fake.Evaluator("ours"), nil)
	}
	r.Fake.Set(datadogtest.Faults{Unlisted: true})
	r.refused(problem.NotPublished, "not in the organisation's list")(r.fit(""))
	for _, write := range r.Fake.Writes() {
		if strings.Contains(string(write.Body), "discard") {
			t.Error("a write would discard a draft")
		}
	}
}

func TestOtherSchemaForm(t *testing.T) {
	onEachBackend(t, smallReview, func(r *rig) {
		r.Fake.Set(datadogtest.Faults{RefuseBare: true})
		result, err := r.fit("")
		r.published(result, err)
		r.Mentions(result.Evaluator.Notes[0], "wrapped")

		r.Fake.Set(datadogtest.Faults{RefuseWrapped: true})
		result, err = r.publish("--model openai/simulated --eval-name second --yes")
		r.published(result, err)
		r.Mentions(result.Evaluator.Notes[0], "bare")
		r.Want("writes", len(r.Fake.Writes()), 4)
	})
}

func TestAQueueIsMeasuredOnceAndWrittenOnce(t *testing.T) {
	onEachBackend(t, func() *datadogtest.Queue {
		q := datadogtest.ExperimentReview()
		q.Rows = q.Rows[:42]
		return q
	}, func(r *rig) {
		result, err := r.fit("")
		r.published(result, err)
		r.Want("writes", len(r.Fake.Writes()), 1)
		r.Want("openings of the holdout", r.Openings(), 1)
		r.Mentions(result.Evaluator.Notes[0], "end of the reasoning")
		r.Mentions(strings.Join(result.Config.FidelityGap, "\n"), "verdict before its reasoning")
	})
}

func TestNameTaken(t *testing.T) {
	onEachBackend(t, smallReview, func(r *rig) {
		r.Fake.AddEvaluator("ours", true)
		result, err := r.fit("--replace")
		r.refused(problem.Usage, "never overwritten")(result, err)
		r.Want("missing", missingFlags(err), []string{"--eval-name ours_2"})

		r.Fake.AddEvaluator("ours", false)
		result, err = r.fit("")
		r.refused(problem.Usage, "taken by a disabled evaluator", "--replace --dir")(result, err)
		r.Want("missing", missingFlags(err), []string{"--replace"})
		r.nothingSpent()

		e := r.published(r.fit("--replace"))
		r.Want("their field", e.Get("target.root_spans_only"), true)
		r.Want("provider", e.Text("llm_provider.integration_provider"), "anthropic")
		if strings.Contains(e.Text("llm_provider.integration_account_id"), "openai") {
			r.T.Error("another provider's account was kept")
		}
		copies, _ := filepath.Glob(filepath.Join(r.Dir, run.ReplacedDir, "ours*"))
		r.Want("copies", len(copies), 1)
		r.Mentions(r.Read(run.ReplacedDir+"/"+filepath.Base(copies[0])), "Decide whether the reply is polite.")
		// Leave to replace is not kept.
		r.refused(problem.Usage, "--replace")(r.publish("--sampling 50"))
	})
}

func TestAnotherRunNeedsReplace(t *testing.T) {
	r := newRig(t, datadog.API, smallReview())
	r.published(r.fit(""))
	calls := len(r.Calls)
	r.refused(problem.Usage, "--replace")(r.fit("--note new"))
	r.Want("calls", len(r.Calls), calls)
	r.Mentions(r.published(r.fit("--note new --replace")).Prompt()[0].Content, "new")
}

func TestKilledBetweenWriteAndRecord(t *testing.T) {
	onEachBackend(t, smallReview, func(r *rig) {
		// The config at the start of publishing is what such a kill leaves.
		var left string
		r.App.OnEvent = func(e event.Event) {
			if strings.HasPrefix(e.Phase, "Publishing") && left == "" {
				left = r.Read(run.ConfigFile)
			}
		}
		r.published(r.fit(""))
		whole := r.config()
		for _, again := range []func(string) (*fitting.Result, error){r.fit, r.publish} {
			r.Must(os.WriteFile(filepath.Join(r.Dir, run.ConfigFile), []byte(left), 0o600))
			r.Want("the record that the kill left", r.config().Evaluator, nil)
			r.published(again(""))
			r.Want("the record", r.config().Evaluator, whole.Evaluator)
		}
		r.Want("writes", len(r.Fake.Writes()), 1)
	})
}

func TestRerunInACheckoutBringsTheRowsBack(t *testing.T) {
	r := newRig(t, datadog.API, smallReview())
	r.published(r.fit(""))
	for _, private := range []string{"corpus", "predictions", "errors", run.RepliesFile, run.ContentFile} {
		r.Must(os.RemoveAll(filepath.Join(r.Dir, private)))
	}
	r.published(r.publish(""))
	r.refused(problem.NotPublished, "has no rows")(r.publish("--model openai/simulated --eval-name second --yes"))
	r.published(r.fit(""))
	r.Want("rows", strings.Count(r.Read(run.RowsFile), "\n"), 4)
	r.Want("writes", len(r.Fake.Writes()), 1)
}

func TestOursOnceEnabledIsLeftAlone(t *testing.T) {
	r := newRig(t, datadog.API, smallReview())
	r.published(r.fit(""))
	r.Fake.SetEvaluator("ours", []byte(strings.Replace(string(r.Fake.Evaluator("ours")), `"enabled":false`, `"enabled":true`, 1)))
	result, err := r.fit("")
	r.Must(err)
	r.Want("enabled", result.Evaluator.Enabled, true)
	r.refused(problem.Usage, "never overwritten")(r.publish("--sampling 50 --replace"))
	r.Want("writes", len(r.Fake.Writes()), 1)
}

func TestRejectedKey(t *testing.T) {
	onEachBackend(t, smallReview, func(r *rig) {
		r.Fake.Set(datadogtest.Faults{RejectKey: true})
		r.refused(problem.Failed, "rejected")(r.fit(""))
		r.nothingSpent()
	})
}

func TestFailedGatesWriteNothing(t *testing.T) {
	onEachBackend(t, smallReview, func(r *rig) {
		r.Script = func(apptest.Call) *model.Reply {
			return &model.Reply{Stop: model.Done, Text: `{"reasoning": "Fine.", "boolean_eval": true, "confidence": 90}`}
		}
		r.refused(problem.Gate, "constant")(r.fit(""))
		r.refused(problem.Gate, "constant")(r.publish(""))
		r.Mentions(r.Read(run.MarkdownFile), "follows_feedback")
		r.refused(problem.Gate, "never published")(r.fit("--model builtin"))
		r.refused(problem.Gate, "never published")(r.publish(""))
		r.Fake.Edit(func() { r.Queue.Rows = r.Queue.Rows[:2] })
		r.refused(problem.Gate, "cannot be fitted")(r.fit(""))
		r.Want("writes", len(r.Fake.Writes()), 0)
	})
}

func TestFallbackIsRecorded(t *testing.T) {
	r := newRig(t, datadog.MCP, smallReview())
	r.Fake.InstallPup(t.TempDir())
	r.App.OnEvent = func(e event.Event) {
		if strings.HasPrefix(e.Phase, "Publishing") {
			r.Fake.Set(datadogtest.Faults{MCPDown: true})
		}
	}
	r.published(r.fit(""))
	r.Want("backend used", r.config().BackendUsed, datadog.Pup)
	r.Want("backend fallback", r.config().BackendFallback, true)
}

func TestModelThroughDatadog(t *testing.T) {
	onEachBackend(t, smallReview, func(r *rig) {
		r.Fake.Set(datadogtest.Faults{BrokenAccount: true, RefuseTemperature: true})
		r.Fake.Observe(func(x datadogtest.Exchange) {
			if byKey := x.Request.Header.Get("DD-API-KEY") != ""; strings.HasSuffix(x.Request.URL.Path, "/inference") && byKey != (r.Backend == datadog.API) {
				r.T.Errorf("a model call did not go through %s", r.Backend)
			}
		})
		result, err := r.fit("--model datadog/openai/simulated")
		if r.Backend == datadog.MCP {
			r.refused(problem.Usage, "mcp backend has no way")(result, err)
			r.nothingSpent()
			return
		}
		e := r.published(result, err)
		r.Want("provider", e["llm_provider"], map[string]any{"integration_provider": "openai", "integration_account_id": "openai-account", "model_name": "simulated"})
		r.Want("temperature", e.Get("llm_judge_config.inference_params.temperature"), 1)
		if gaps := strings.Join(result.Config.FidelityGap, "\n"); strings.Contains(gaps, "measured as") {
			r.T.Errorf("the route is the same, yet: %s", gaps)
		}

		r.Dir += "-file"
		result, err = r.FitResult(apptest.FitFlags+"--model datadog/openai/simulated --backend "+r.Backend, r.File("rows.csv", fileRows(false)))
		r.Must(err)
		r.Want("status", result.Status, run.Fitted)
		r.Want("evaluator wanted", result.EvaluatorWanted, false)
		r.Want("backend used", result.Config.BackendUsed, r.Backend)
	})
}

func TestNoWorkingAccount(t *testing.T) {
	r := newRig(t, datadog.API, smallReview())
	r.Fake.Set(datadogtest.Faults{NoWorkingAccount: true})
	result, err := r.fit("")
	r.Want("account", r.published(result, err).Get("llm_provider.integration_account_id"), nil)
	r.Mentions(strings.Join(result.Evaluator.Notes, "\n"), "Pick one in Datadog")
}
