package app_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/app/apptest"
	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/deploy"
	"github.com/judgefit/judgefit/internal/fitting"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// greeting is the call that tries the provider's account before a write.
const greeting = 1

// probe is the call that finds out whether a model refuses a field named "reasoning".
const probe = 1

func TestAllMissingFlagsAtOnce(t *testing.T) {
	r := newRig(t, datadog.API, smallReview())
	r.Fake.AddEvaluator("follows_feedback_judge", true)
	result, err := r.FitResult("--model ollama/small", r.Queue.Name)
	r.refused(problem.Usage, "datadog/anthropic/simulated-large", "--no-publish")(result, err)
	flags := missingFlags(err)
	r.Want("missing", flags, []string{
		"--backend api", "--framing grader", "--metric balanced_accuracy", "--model datadog/openai/simulated",
		"--ml-app support-bot", "--pass-when true", "--eval-name follows_feedback_judge_2",
	})
	if strings.Contains(err.Error(), datadogtest.LockedModel) {
		t.Error("a model without access is offered")
	}
	r.nothingSpent()
	r.published(r.FitResult(strings.Join(flags, " "), r.Queue.Name))
}

func TestBadPublishingFlags(t *testing.T) {
	r := newRig(t, datadog.API, smallReview())
	for flags, phrase := range map[string]string{"--eval-name a/b": "cannot name", "--pass-when maybe": "true or false", "--scope turn": "not a scope"} {
		r.refused(problem.Usage, phrase)(r.fit(flags))
	}
	r.refused(problem.Usage, "--sampling")(r.App.Publish(t.Context(), deploy.Request{Datadog: settings.Datadog{Sampling: 101}}))
	r.refused(problem.Usage, "no model is configured", "datadog/openai/simulated")(r.fit("--model="))
	r.refused(problem.Usage, "no fitted judge")(r.publish(""))
	for _, text := range []string{"0", "-1", "100.5", "NaN", "ten"} {
		if (settings.Percentage{To: new(0.0)}).Set(text) == nil {
			t.Errorf("--sampling %s is accepted", text)
		}
	}
	r.nothingSpent()
}

func TestAtATerminal(t *testing.T) {
	r := newRig(t, datadog.API, smallReview())
	r.Fake.AddEvaluator("taken", false)
	p := &apptest.Person{Replies: map[string][]string{
		"be called":             {"taken", "mine"},
		"Replace the":           {"another name"},
		"Create this evaluator": {"sampling", "application", "filter", "model"},
		"Which sampling":        {"25%"},
		"Which application":     {"support-bot", "shop"},
		"Which filter":          {"env:prod"},
		"Which model":           {"datadog/openai/simulated-large"},
	}}
	r.App.Asker = p
	result, err := r.FitResult("--backend api "+apptest.FitFlags, r.Queue.Name)
	e := r.published(result, err)
	r.Want("name", e.Name(), "mine")
	r.Want("sampling_percentage", e.Get("target.sampling_percentage"), 25)
	r.Want("application_name", e.Text("target.application_name"), "shop")
	r.Want("model_name", e.Text("llm_provider.model_name"), "simulated-large")
	r.Mentions(e.Text("target.filter"), "env:prod")
	r.Want("the measured model", result.Config.Final.Model, "datadog/openai/simulated-large")
	at := func(title string) int {
		return slices.IndexFunc(p.Asked, func(q ask.Question) bool { return strings.Contains(q.Title, title) })
	}
	if !slices.IsSorted([]int{0, at("Which application"), at("count as a pass"), at("the recap"), at("be called"), at("Create this")}) {
		t.Errorf("the order of the questions: %v", p.Asked)
	}
	r.Mentions(p.Asked[at("be called")].Why, "1.00")
	r.Mentions(p.Asked[at("Create this")].Why, e.Prompt()[1].Content)

	// The command that the result gives finds the evaluator as it was corrected.
	r.App.Asker = nil
	_, flags, _ := strings.Cut(result.Command, "' ")
	flags, _, _ = strings.Cut(flags, " --dir")
	r.published(r.FitResult(flags, r.Queue.Name))
	r.Want("writes", len(r.Fake.Writes()), 1)
}

func TestDecliningKeepsTheFit(t *testing.T) {
	r := newRig(t, datadog.API, smallReview())
	r.App.Asker = &apptest.Person{Replies: map[string][]string{"Create this": {"stop"}}}
	result, _ := r.fit("")
	r.Want("status", result.Status, run.Stopped)
	r.Want("the recorded status", r.config().Status, run.Fitted)
	r.Want("writes", len(r.Fake.Writes()), 0)

	r.App.Asker = &apptest.Person{Replies: map[string][]string{"Which model": {"no evaluator"}}}
	result, err := r.fit("--model ollama/small")
	r.Must(err)
	r.Want("status", result.Status, run.Fitted)
	r.Want("evaluator wanted", result.EvaluatorWanted, false)
	r.Want("writes", len(r.Fake.Writes()), 0)
}

// fileRows is a CSV file of 60 rows, with or without a context column.
func fileRows(context bool) string {
	var b strings.Builder
	b.WriteString("id,input,output,good" + map[bool]string{true: ",context"}[context] + "\n")
	for n := range 60 {
		cue := map[bool]string{true: datadogtest.CueGood, false: datadogtest.CueBad}[n%3 > 0]
		fmt.Fprintf(&b, "r%d,Where is order %d?,It left on day %d. %s,%t", n, n, n, cue, n%3 > 0)
		if context {
			fmt.Fprintf(&b, ",Order %d is a kettle.", n)
		}
		b.WriteString("\n")
	}
	return b.String()
}

func TestPublishAFile(t *testing.T) {
	onEachBackend(t, smallReview, func(r *rig) {
		_, err := r.FitResult(apptest.FitFlags, r.File("rows.csv", fileRows(true)))
		r.Must(err)
		r.Want("requests of a file's fit", len(r.Fake.Requests()), 0)
		calls := len(r.Calls)

		result, err := r.publish("--backend " + r.Backend)
		r.refused(problem.Usage, "judgefit publish --backend "+r.Backend)(result, err)
		r.Want("missing", missingFlags(err), []string{"--placeholder context=meta.metadata.context", "--pass-when true", "--ml-app APPLICATION", "--eval-name good_judge"})
		r.Want("status", r.config().Status, run.Fitted)

		result, err = r.publish("--backend " + r.Backend + " --placeholder context=meta.metadata.docs --pass-when false --ml-app shop --eval-name ours --filter env:prod")
		e := r.published(result, err)
		r.Mentions(e.Prompt()[1].Content, "{{meta.metadata.docs}}")
		r.Mentions(e.Text("target.filter"), "env:prod")
		r.Want("criteria", e.Get("llm_judge_config.assessment_criteria"), map[string]any{"pass_when": false})
		r.Mentions(strings.Join(result.Config.FidelityGap, "\n"), "meta.metadata.docs")
		// The judge reads the same bytes as before, so there is nothing to measure.
		r.published(r.publish(""))
		r.Want("calls", len(r.Calls), calls)
		r.Want("openings", r.Openings(), 1)
		r.Want("writes", len(r.Fake.Writes()), 1)
	})
}

func TestAnotherModelIsMeasuredAndGated(t *testing.T) {
	r := newRig(t, datadog.API, smallReview())
	_, err := r.FitResult(apptest.FitFlags+"--model ollama/small", r.File("rows.csv", fileRows(false)))
	r.Must(err)
	flags := "--backend api " + evalFlags
	_, err = r.publish(flags)
	r.Want("missing", missingFlags(err), []string{"--model datadog/openai/simulated", "--yes"})

	fitted := r.config()
	r.Script = func(call apptest.Call) *model.Reply {
		if call.Model != "openai/simulated" {
			return nil
		}
		return &model.Reply{Stop: model.Done, Text: `{"reasoning": "Fine.", "boolean_eval": true, "confidence": 90}`}
	}
	r.refused(problem.Gate, "would ship", "constant")(r.publish(flags + "--model openai/simulated --yes"))
	r.Want("final", r.config().Final, fitted.Final)
	r.Want("labels", r.config().Labels, fitted.Labels)
	stopped, err := r.publish(flags + "--model anthropic/simulated-large --max-calls 3 --yes")
	r.refused(problem.NotPublished, "--max-calls")(stopped, err)
	r.Want("writes", len(r.Fake.Writes()), 0)

	result, err := r.publish(flags + "--model anthropic/simulated-large --yes")
	e := r.published(result, err)
	r.Want("parameters", e.Get("llm_judge_config.inference_params"), map[string]any{"max_tokens": 8192, "temperature": 1})
	r.Want("model", result.Config.Final.Model, "anthropic/simulated-large")
	r.Want("reused", result.Config.Final.Reused, 2)
	r.Want("calls over both tries", stopped.Calls.Judge+result.Calls.Judge, probe+result.Rows.Train+result.Rows.Holdout+greeting)
	copies, _ := filepath.Glob(filepath.Join(r.Dir, run.ReplacedDir, "config*"))
	r.Want("copies of the config", len(copies), 1)
}

func TestLossyMapShipsAsMeasured(t *testing.T) {
	r := newRig(t, datadog.API, smallReview())
	r.Fake.AddEvaluator("theirs", true)
	flags := "--evidence " + r.File("map.json", `{"eval_scope": "trace", "content_type": "trace", "selectors": [
		{"name": "request", "fields": ["input.value"], "max_chars": 20},
		{"name": "tools", "match": {"kind": "tool"}, "fields": ["output.value"]}]}`)
	_, err := r.fit(flags + " --no-publish")
	r.Must(err)
	r.refused(problem.Usage, "--yes")(r.publish(""))
	result, err := r.publish("--yes")
	r.shipsWhatWasMeasured(r.published(result, err), 4)
	r.Want("losses", result.Config.Judge.Evidence.Losses(), nil)
	r.Mentions(r.Read(run.EvidenceFile), "template_variables_verified", "spans[0].meta.input.value")

	// A fit that is bound for Datadog starts from that form.
	r.Dir, r.Calls = r.Dir+"-2", nil
	result, err = r.fit(flags + " --eval-name second")
	r.shipsWhatWasMeasured(r.published(result, err), 4)
	r.Mentions(strings.Join(result.Warnings, "\n"), "cannot express")
}

func TestAnotherScopeOrFilterIsMeasured(t *testing.T) {
	r := newRig(t, datadog.API, smallReview())
	_, err := r.fit("--no-publish --evidence " + r.File("map.json", `{"eval_scope": "trace", "content_type": "trace", "selectors": [
		{"name": "tools", "match": {"kind": "tool"}, "fields": ["output.value"]}]}`))
	r.Must(err)
	r.refused(problem.Gate, "would ship", "constant")(r.publish("--scope span --filter @name:log_ticket --yes"))
	r.Want("writes", len(r.Fake.Writes()), 0)

	result, err := r.publish("--scope span --filter @name:review_reply --yes")
	r.shipsWhatWasMeasured(r.published(result, err), 4)
	r.Want("scope", result.Evaluator.Scope, "span")
	r.Want("judge", result.Calls.Judge, 4+greeting)
}

func TestRefusedReasoningShipsAsFreeJSON(t *testing.T) {
	r := newRig(t, datadog.API, smallReview())
	r.Script = func(call apptest.Call) *model.Reply {
		if strings.Contains(string(call.Request.Schema), `"reasoning"`) {
			return &model.Reply{Stop: model.FieldRefused}
		}
		return nil
	}
	r.Fake.Set(datadogtest.Faults{Clouds: true})
	flags := "--model anthropic/" + datadogtest.Claude
	e := r.published(r.fit(flags))
	r.Want("parsing", e.Text("llm_judge_config.parsing_type"), "json")
	r.Mentions(e.Text("llm_judge_config.user_specified_json_post_processing_function"), `"reason": "evidence"`)
	r.shipsWhatWasMeasured(e, 4)
	r.published(r.fit(flags))
	r.Want("writes", len(r.Fake.Writes()), 1)
}

func fullReview() *datadogtest.Queue {
	q := datadogtest.FullReview()
	q.Rows = q.Rows[:10]
	return q
}

func (r *rig) fitLabels(flags string) (*fitting.Result, error) {
	return r.FitResult("--backend "+r.Backend+" --framing grader --max-iterations 1 --runs 1 --ml-app support-bot --eval-name ours "+flags, r.Queue.Name)
}

func TestJointJudge(t *testing.T) {
	onEachBackend(t, fullReview, func(r *rig) {
		flags := "--joint --label follows_feedback --label topic --label quality --metric accuracy --metric quality=mae "
		_, err := r.fitLabels(flags)
		// The assessments settle follows_feedback.
		r.Want("missing", missingFlags(err), []string{"--pass-when topic=none", "--pass-when quality=none"})
		result, err := r.fitLabels(flags + "--pass-when topic=none --pass-when quality=>=3")
		if r.Backend == datadog.MCP {
			r.refused(problem.Usage, "post_processing", "--backend api")(result, err)
			r.nothingSpent()
			return
		}
		e := r.published(result, err)
		r.Mentions(e.Text("llm_judge_config.user_specified_json_post_processing_function"), `"min": 3`, `"true"`)
		r.shipsWhatWasMeasured(e, 10)
	})
}

func TestOneJudgeEach(t *testing.T) {
	onEachBackend(t, fullReview, func(r *rig) {
		flags := "--per-label --label follows_feedback --label topic --metric accuracy --pass-when topic=billing,account "
		r.Fake.AddEvaluator("ours_topic", true)
		r.refused(problem.Usage, "ours_topic is taken")(r.fitLabels(flags))
		r.nothingSpent()

		result, err := r.fitLabels(flags + "--eval-name each")
		r.Must(err)
		r.Want("status", result.Status, run.Published)
		r.Want("the first", r.published(result.Runs[0], nil).Name(), "each_follows_feedback")
		topic := r.published(result.Runs[1], nil)
		r.Want("name", topic.Name(), "each_topic")
		r.Want("pass_values", topic.Get("llm_judge_config.assessment_criteria.pass_values"), []string{"account", "billing"})

		r.Dir = result.Runs[1].Dir
		r.Want("published again", r.published(r.publish("")).Name(), "each_topic")
		r.Want("writes", len(r.Fake.Writes()), 2)
	})
}

func TestGraderOfAnAssessedChoicePassesOnPass(t *testing.T) {
	q := fullReview()
	q.Labels[1].HasAssessment = true
	for _, row := range q.Rows {
		for _, a := range row.Annotations {
			a.Values[1].Value, a.Values[1].Assessment = []string{map[string]string{"pass": "billing", "fail": "account"}[a.Values[0].Assessment]}, a.Values[0].Assessment
		}
	}
	r := newRig(t, datadog.API, q)
	e := r.published(r.fitLabels("--label topic --metric accuracy"))
	r.Want("criteria", e.Get("llm_judge_config.assessment_criteria"), map[string]any{"pass_when": true})
}
