package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
	"github.com/judgefit/judgefit/internal/model/providertest"
	"github.com/tidwall/gjson"
)

var quickFit = []string{"--max-iterations", "1", "--runs", "1"}

func TestEachProviderFitsAndExports(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"bedrock/eu.anthropic.claude-sonnet-5-5", "vertex/claude-sonnet-5-5", "vertex/gemini-3.5-flash", "azure/mine", "gemini/gemini-3.5-flash", "openai/no-schema"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, model.Config{Name: name}.Provider(), modeltest.Options{Answer: answer, Formats: []string{"text"}})
			w.modelName = name
			w.exits(0, fitFile, quickFit...)
			w.exits(0, []string{"export", "--format", "promptfoo", "-o", "out", "--pass-when", "true"})
			node, err := exec.LookPath("node")
			if err != nil {
				t.Skip("node is needed to run the exported judge")
			}
			cmd := exec.CommandContext(t.Context(), node, "--input-type=module", "-e",
				`import judge from './out/judge.mjs'; for (const text of process.argv.slice(1)) console.log((await judge(text, {vars: {input: 'Help'}})).pass)`,
				datadogtest.CueGood, datadogtest.CueBad)
			cmd.Dir, cmd.Env = w.dir, w.env
			out, _ := cmd.CombinedOutput() // a failure shows in it
			providertest.Equal(t, "the export's verdicts", string(out), "true\nfalse\n")
		})
	}
}

func TestEachCloudPublishesToItsProvider(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"bedrock/eu." + datadogtest.Model: "bedrock", "vertex/" + datadogtest.Model: "vertex", "gemini/" + datadogtest.Model: "vertex",
		"azure/" + datadogtest.AzureDeployment: "azure",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, model.Config{Name: name}.Provider(), modeltest.Options{Answer: answer}).withDatadog(hardQueue(12), nil)
			w.datadog.Set(datadogtest.Faults{Clouds: true})
			w.modelName, w.env = name, append(w.env, "GOOGLE_CLOUD_LOCATION=europe-west4")
			w.exits(0, fitQueue, quickFit...)
			e := w.evaluator("follows")
			if got := e.Text("llm_provider.integration_provider"); !strings.Contains(got, want) {
				t.Errorf("the provider is %q, want %s", got, want)
			}
			providertest.Equal(t, "model", e.Text("llm_provider.model_name"), datadogtest.Model)
		})
	}
}

func TestTheRefusedFieldCostsOneCall(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "anthropic", modeltest.Options{Answer: answer})
	w.modelName = "anthropic/claude-sonnet-5-5"
	w.exits(0, fitFile, quickFit...)
	refused := 0
	for _, req := range w.model.Requests() {
		if modeltest.RefusesField(req.Model, req.Schema) {
			refused++
		}
	}
	providertest.Equal(t, "refused calls", refused, 1)
	providertest.Equal(t, "the judge asks for evidence", w.config().Judge.Form.EvidenceField, true)
}

func TestTheRefusedFieldIsFoundThroughDatadog(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "openai", modeltest.Options{}).withDatadog(hardQueue(12), nil)
	w.datadog.Set(datadogtest.Faults{Clouds: true})
	w.modelName = "datadog/anthropic/" + datadogtest.Claude
	w.exits(0, fitQueue, quickFit...)
	providertest.Equal(t, "the evaluator asks for evidence", strings.Contains(replyOf(w.evaluator("follows")).Text, `"evidence":`), true)
}

func TestAContentFilterCostsOnlyItsRows(t *testing.T) {
	t.Parallel()
	for _, fault := range []modeltest.Fault{modeltest.Filtered, modeltest.Refusal} {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			// The filter reads every request, the writer's too.
			w := newWorld(t, "openai", modeltest.Options{Answer: answer, Fault: func(_ int, req model.Request) modeltest.Fault {
				for _, row := range ticket.FindAllString(req.User, -1) {
					if row == "ticket-r11" || row == "ticket-r22" || row == "ticket-r33" {
						return fault
					}
				}
				return ""
			}})
			w.exits(0, fitFile)
			c := w.config()
			providertest.Equal(t, "rows unanswered", c.Labels[0].Unseen.RowsUnanswered, 3)
			providertest.Equal(t, "the writer's change is in the judge", strings.Contains(replyOf(c.Judge).Text, mendingRule), true)
		})
	}
}

func TestOddServersGiveTheSameJudge(t *testing.T) {
	t.Parallel()
	fit := func(t *testing.T, server modeltest.Options) string {
		server.Answer = answer
		w := newWorld(t, "openai", server)
		w.env = append(w.env, "OPENAI_BASE_URL="+strings.TrimSuffix(w.model.URL+"/v1?"+server.Query, "?"))
		score := w.exits(0, fitFile, quickFit...).at("score")
		return replyOf([]any{score, w.config().Judge}).Text
	}
	want := fit(t, modeltest.Options{})
	for name, server := range map[string]modeltest.Options{
		"long thinking": {Thinks: 9000}, "no schema": {Formats: []string{"json_object"}}, "plain text": {Formats: []string{"text"}},
		"a query": {Query: "api-version=2025-04-01"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			providertest.Equal(t, "the score and the judge", fit(t, server), want)
		})
	}
}

func TestUnreadableRepliesStopEarlyAndAreAskedAgain(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	w := newWorld(t, "openai", modeltest.Options{Answer: func(req model.Request) model.Reply {
		if judging(req) && !mended.Load() {
			return model.Reply{Text: "Sure!\x1b[2J I can help."}
		}
		return answer(req)
	}})
	w.fails(w.finish(w.command(fitFile, "--concurrency", "4")), `the last was "Sure!\x1b[2J I can help."`)
	if calls := len(w.model.Requests()); calls > 40 {
		t.Errorf("it stopped after %d calls", calls)
	}
	mended.Store(true)
	w.exits(0, fitFile)
	providertest.Equal(t, "rows unanswered", w.config().Labels[0].Unseen.RowsUnanswered, 0)
}

func TestTheReplyLimitThatWasMeasuredShips(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		server      modeltest.Options
		least, most int64
	}{
		"a long thinker":           {modeltest.Options{Thinks: 12_000}, 12_000, 40_000},
		"a model with a low limit": {modeltest.Options{MostTokens: 6000}, 1000, 6000},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.server.Answer = answer
			w := newWorld(t, "anthropic", c.server)
			w.exits(0, fitFile, quickFit...)
			for format, place := range map[string][2]string{
				"json":    {"judge.json", "endpoint.max_tokens"},
				"datadog": {"evaluator_config.json", "data.attributes.llm_judge_config.inference_params.max_tokens"},
			} {
				args := []string{"export", "--format", format, "-o", format, "--pass-when", "true"}
				if format == "datadog" {
					args = append(args, "--ml-app", "shop", "--eval-name", "ok")
				}
				w.exits(0, args)
				data, err := os.ReadFile(filepath.Join(w.dir, format, place[0]))
				if limit := gjson.GetBytes(data, place[1]).Int(); limit < c.least || limit > c.most {
					t.Errorf("the %s export's limit is %d (%v), want %d to %d", format, limit, err, c.least, c.most)
				}
			}
		})
	}
}
