package app

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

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
		r.want("train", first.Rows.Train, 13)
		r.want("holdout", first.Rows.Holdout, 0)
		r.want("pending", first.Rows.Excluded["pending"], 6)
		r.want("score", first.Score.Deployable, 1)
		r.want("sampling", e.Get("target.sampling_percentage"), 10)
		r.want("backend", r.config().BackendUsed, r.backend)
		r.mentions(fmt.Sprint(r.recaps[0].Settings), "ours, created disabled", "support-bot", "10%", "follows_feedback: true")
		r.mentions(strings.Join(r.config().FidelityGap, "\n"), "measured as anthropic/simulated")
		r.mentions(r.read(run.MarkdownFile), "ours")
		r.shipsWhatWasMeasured(e, 13)

		calls, before, record := len(r.calls), len(r.fake.Requests()), r.config()
		second, err := r.fit("")
		r.published(second, err)
		r.want("calls after a second run", len(r.calls), calls)
		r.want("writes", len(r.fake.Writes()), 1)
		r.want("the record", r.config().Evaluator, record.Evaluator)
		for _, request := range r.fake.Requests()[before:] {
			if sent := fmt.Sprint(request.Path, request.Query, string(request.Body)); strings.Contains(sent, "trace_id") || strings.Contains(sent, "annotated-interactions/") {
				r.Errorf("the second run fetched content: %s", sent)
			}
		}
	})
}

func TestExperimentQueueWithoutTraffic(t *testing.T) {
	onEachBackend(t, datadogtest.ExperimentReview, func(r *rig) {
		result, err := r.fit("--ml-app " + datadogtest.ExperimentApp)
		e := r.published(result, err)
		r.want("rows", result.Rows.Train+result.Rows.Holdout, 89)
		r.want("split", result.SplitMode, "train_holdout")
		r.want("scope", e.Text("target.eval_scope"), "span")
		r.mentions(e.Prompt()[1].Content, "{{span_input}}", "{{span_output}}")
		r.mentions(strings.Join(result.Config.FidelityGap, "\n"), "The rows have no spans")
		r.mentions(strings.Join(result.Evaluator.Notes, "\n"), "cannot fire")
		r.mentions(r.read(run.MarkdownFile), "cannot fire")
		for _, call := range r.calls {
			if strings.Contains(call.User, datadogtest.ExpectedOutput) {
				r.Fatal("a model was shown the expected output")
			}
		}
	})
}

func TestExpiredContent(t *testing.T) {
	onEachBackend(t, datadogtest.ExperimentReview, func(r *rig) {
		r.fake.Set(datadogtest.Faults{ContentExpired: true})
		r.refused(problem.Gate, "can no longer be retrieved", "--content")(r.fit(""))
		r.nothingSpent()

		var lines strings.Builder
		for _, row := range r.queue.Rows {
			r.must(json.NewEncoder(&lines).Encode(map[string]any{"content_id": row.ContentID, "input": row.Experiment.Input, "output": row.Experiment.Output}))
		}
		result, err := r.fit("--content " + r.file("content.jsonl", lines.String()))
		r.published(result, err)
		r.want("routes", result.Config.Source.ContentRoutes, map[string]int{datadog.RouteSupplied: 89})
	})
}

func TestSessionQueue(t *testing.T) {
	onEachBackend(t, func() *datadogtest.Queue {
		q := datadogtest.SessionReview()
		q.Rows = q.Rows[:6]
		return q
	}, func(r *rig) {
		e := r.published(r.fit(""))
		r.want("scope", e.Text("target.eval_scope"), "session")
		r.shipsWhatWasMeasured(e, 6)
	})
}

func TestSiteThatRefusesWrites(t *testing.T) {
	onEachBackend(t, smallReview, func(r *rig) {
		r.fake.Set(datadogtest.Faults{Versioned: true})
		r.refused(problem.NotPublished, "only through its UI", "did not land", run.EvaluatorFile)(r.fit(""))
		r.want("the evaluator", r.fake.Evaluator("ours"), nil)
		r.mentions(r.read(run.EvaluatorFile), `"enabled": false`, "prompt_template", "output_schema")
		c := r.config()
		r.want("status", c.Status, run.NotCreated)
		r.want("finished", c.Finished(), true)
		r.want("evaluator", c.Evaluator, nil)
		r.mentions(c.Reason, "only through its UI")
		r.mentions(r.read(run.MarkdownFile), "only through its UI")

		calls := len(r.calls)
		r.fake.Set(datadogtest.Faults{})
		r.published(r.publish(""))
		r.want("calls", len(r.calls), calls)
		r.want("reason", r.config().Reason, "")
	})
}

func TestWritesThatDoNotLand(t *testing.T) {
	r := apiRig(t, smallReview())
	for phrase, faults := range map[string]datadogtest.Faults{
		"draft": {PendingDraft: true}, "not there when read back": {DropWrites: true}, "llm_observability_write": {NoWrite: true},
		"schema was refused": {RefuseBare: true, RefuseWrapped: true},
	} {
		r.fake.Set(faults)
		r.refused(problem.NotPublished, phrase)(r.fit(""))
		r.want("the evaluator", r.fake.Evaluator("ours"), nil)
	}
	r.fake.Set(datadogtest.Faults{Unlisted: true})
	r.refused(problem.NotPublished, "not in the organisation's list")(r.fit(""))
	for _, write := range r.fake.Writes() {
		if strings.Contains(string(write.Body), "discard") {
			t.Error("a write would discard a draft")
		}
	}
}

func TestOtherSchemaForm(t *testing.T) {
	onEachBackend(t, smallReview, func(r *rig) {
		r.fake.Set(datadogtest.Faults{RefuseBare: true})
		result, err := r.fit("")
		r.published(result, err)
		r.mentions(result.Evaluator.Notes[0], "wrapped")

		r.fake.Set(datadogtest.Faults{RefuseWrapped: true})
		result, err = r.publish("--model openai/simulated --eval-name second --yes")
		r.published(result, err)
		r.mentions(result.Evaluator.Notes[0], "bare")
		r.want("writes", len(r.fake.Writes()), 4)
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
		r.want("writes", len(r.fake.Writes()), 1)
		r.want("openings of the holdout", r.openings(), 1)
		r.mentions(result.Evaluator.Notes[0], "end of the reasoning")
		r.mentions(strings.Join(result.Config.FidelityGap, "\n"), "verdict before its reasoning")
	})
}

func TestNameTaken(t *testing.T) {
	onEachBackend(t, smallReview, func(r *rig) {
		r.fake.AddEvaluator("ours", true)
		result, err := r.fit("--replace")
		r.refused(problem.Usage, "never overwritten")(result, err)
		r.want("missing", missingFlags(err), []string{"--eval-name ours_2"})

		r.fake.AddEvaluator("ours", false)
		result, err = r.fit("")
		r.refused(problem.Usage, "taken by a disabled evaluator", "--replace --dir")(result, err)
		r.want("missing", missingFlags(err), []string{"--replace"})
		r.nothingSpent()

		e := r.published(r.fit("--replace"))
		r.want("their field", e.Get("target.root_spans_only"), true)
		r.want("provider", e.Text("llm_provider.integration_provider"), "anthropic")
		if strings.Contains(e.Text("llm_provider.integration_account_id"), "openai") {
			r.Error("another provider's account was kept")
		}
		copies, _ := filepath.Glob(filepath.Join(r.dir, run.ReplacedDir, "ours*"))
		r.want("copies", len(copies), 1)
		r.mentions(r.read(run.ReplacedDir+"/"+filepath.Base(copies[0])), "Decide whether the reply is polite.")
		// Leave to replace is not kept.
		r.refused(problem.Usage, "--replace")(r.publish("--sampling 50"))
	})
}

func TestAnotherRunNeedsReplace(t *testing.T) {
	r := apiRig(t, smallReview())
	r.published(r.fit(""))
	calls := len(r.calls)
	r.refused(problem.Usage, "--replace")(r.fit("--note new"))
	r.want("calls", len(r.calls), calls)
	r.mentions(r.published(r.fit("--note new --replace")).Prompt()[0].Content, "new")
}

func TestKilledBetweenWriteAndRecord(t *testing.T) {
	onEachBackend(t, smallReview, func(r *rig) {
		// The config at the start of publishing is what such a kill leaves.
		var left string
		r.OnEvent = func(e event.Event) {
			if strings.HasPrefix(e.Phase, "Publishing") && left == "" {
				left = r.read(run.ConfigFile)
			}
		}
		r.published(r.fit(""))
		whole := r.config()
		for _, again := range []func(string) (*fitting.Result, error){r.fit, r.publish} {
			r.must(os.WriteFile(filepath.Join(r.dir, run.ConfigFile), []byte(left), 0o600))
			r.want("the record that the kill left", r.config().Evaluator, nil)
			r.published(again(""))
			r.want("the record", r.config().Evaluator, whole.Evaluator)
		}
		r.want("writes", len(r.fake.Writes()), 1)
	})
}

func TestRerunInACheckoutBringsTheRowsBack(t *testing.T) {
	r := apiRig(t, smallReview())
	r.published(r.fit(""))
	for _, private := range []string{"corpus", "predictions", "errors", run.RepliesFile, run.ContentFile} {
		r.must(os.RemoveAll(filepath.Join(r.dir, private)))
	}
	r.published(r.publish(""))
	r.refused(problem.NotPublished, "has no rows")(r.publish("--model openai/simulated --eval-name second --yes"))
	r.published(r.fit(""))
	r.want("rows", strings.Count(r.read(run.RowsFile), "\n"), 4)
	r.want("writes", len(r.fake.Writes()), 1)
}

func TestOursOnceEnabledIsLeftAlone(t *testing.T) {
	r := apiRig(t, smallReview())
	r.published(r.fit(""))
	r.fake.SetEvaluator("ours", []byte(strings.Replace(string(r.fake.Evaluator("ours")), `"enabled":false`, `"enabled":true`, 1)))
	result, err := r.fit("")
	r.must(err)
	r.want("enabled", result.Evaluator.Enabled, true)
	r.refused(problem.Usage, "never overwritten")(r.publish("--sampling 50 --replace"))
	r.want("writes", len(r.fake.Writes()), 1)
}

func TestRejectedKey(t *testing.T) {
	onEachBackend(t, smallReview, func(r *rig) {
		r.fake.Set(datadogtest.Faults{RejectKey: true})
		r.refused(problem.Failed, "rejected")(r.fit(""))
		r.nothingSpent()
	})
}

func TestFailedGatesWriteNothing(t *testing.T) {
	onEachBackend(t, smallReview, func(r *rig) {
		r.script = func(sentCall) *model.Reply {
			return &model.Reply{Stop: model.Done, Text: `{"reasoning": "Fine.", "boolean_eval": true, "confidence": 90}`}
		}
		r.refused(problem.Gate, "constant")(r.fit(""))
		r.refused(problem.Gate, "constant")(r.publish(""))
		r.mentions(r.read(run.MarkdownFile), "follows_feedback")
		r.refused(problem.Gate, "never published")(r.fit("--model builtin"))
		r.refused(problem.Gate, "never published")(r.publish(""))
		r.fake.Edit(func() { r.queue.Rows = r.queue.Rows[:2] })
		r.refused(problem.Gate, "cannot be fitted")(r.fit(""))
		r.want("writes", len(r.fake.Writes()), 0)
	})
}

func TestFallbackIsRecorded(t *testing.T) {
	t.Parallel()
	r := newRig(t, datadog.MCP, smallReview())
	r.fake.InstallPup(t.TempDir())
	r.OnEvent = func(e event.Event) {
		if strings.HasPrefix(e.Phase, "Publishing") {
			r.fake.Set(datadogtest.Faults{MCPDown: true})
		}
	}
	r.published(r.fit(""))
	r.want("backend used", r.config().BackendUsed, datadog.Pup)
	r.want("backend fallback", r.config().BackendFallback, true)
}

func TestModelThroughDatadog(t *testing.T) {
	onEachBackend(t, smallReview, func(r *rig) {
		r.fake.Set(datadogtest.Faults{BrokenAccount: true, RefuseTemperature: true})
		r.fake.Observe(func(x datadogtest.Exchange) {
			if byKey := x.Request.Header.Get("DD-API-KEY") != ""; strings.HasSuffix(x.Request.URL.Path, "/inference") && byKey != (r.backend == datadog.API) {
				r.Errorf("a model call did not go through %s", r.backend)
			}
		})
		result, err := r.fit("--model datadog/openai/simulated")
		if r.backend == datadog.MCP {
			r.refused(problem.Usage, "mcp backend has no way")(result, err)
			r.nothingSpent()
			return
		}
		e := r.published(result, err)
		r.want("provider", e["llm_provider"], map[string]any{"integration_provider": "openai", "integration_account_id": "openai-account", "model_name": "simulated"})
		r.want("temperature", e.Get("llm_judge_config.inference_params.temperature"), 1)
		if gaps := strings.Join(result.Config.FidelityGap, "\n"); strings.Contains(gaps, "measured as") {
			r.Errorf("the route is the same, yet: %s", gaps)
		}

		r.dir += "-file"
		result, err = r.fitOnly(r.file("rows.csv", fileRows(false)), fitFlags+"--model datadog/openai/simulated --backend "+r.backend)
		r.must(err)
		r.want("status", result.Status, run.Fitted)
		r.want("evaluator wanted", result.EvaluatorWanted, false)
		r.want("backend used", result.Config.BackendUsed, r.backend)
	})
}

func TestNoWorkingAccount(t *testing.T) {
	r := apiRig(t, smallReview())
	r.fake.Set(datadogtest.Faults{NoWorkingAccount: true})
	result, err := r.fit("")
	r.want("account", r.published(result, err).Get("llm_provider.integration_account_id"), nil)
	r.mentions(strings.Join(result.Evaluator.Notes, "\n"), "Pick one in Datadog")
}
