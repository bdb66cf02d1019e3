package datadog

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
)

const sampleSchema = `{"type":"object","properties":{"reasoning":{"type":"string"},"boolean_eval":{"type":"boolean"}},"required":["reasoning","boolean_eval"]}`

func sample(t testing.TB) Evaluator {
	var e Evaluator
	must(t, json.Unmarshal([]byte(`{"eval_name":"confidence",
	 "target":{"application_name":"support-bot","enabled":false,"eval_scope":"trace","filter":"env:prod","sampling_percentage":10},
	 "llm_provider":{"integration_provider":"anthropic","integration_account_id":"anthropic-account","model_name":"simulated"},
	 "llm_judge_config":{"inference_params":{"temperature":0,"max_tokens":1024},"parsing_type":"structured_output",
	  "prompt_template":[{"role":"system","content":"Judge."},{"role":"user","content":"<a>{{spans[0].name}}</a>"}],
	  "output_schema":`+sampleSchema+`,"assessment_criteria":{"pass_when":true}}}`), &e))
	return e
}

func TestEvaluatorReadsBackAsWritten(t *testing.T) {
	onEach(t, func(t *testing.T, backend string) {
		c, fake := connect(t, backend)
		fake.Set(faults{KeepKeyOrder: true})
		want := sample(t)
		if e, err := c.Evaluator(t.Context(), want.Name()); e != nil || err != nil {
			t.Fatalf("before the write: %v, %v", e, err)
		}
		must(t, c.PutEvaluator(t.Context(), want))
		got, err := c.Evaluator(t.Context(), want.Name())
		must(t, err)
		list, err := c.Evaluators(t.Context())
		must(t, err)
		if len(list) != 1 || asJSON(t, list[0]) != asJSON(t, got) {
			t.Errorf("the list is %v", list)
		}
		if schema := asJSON(t, got.Get(schemaPath)); !strings.Contains(schema, sampleSchema) {
			t.Errorf("the schema lost its order: %s", schema)
		}
		// Datadog wraps the schema, and fills in defaults.
		got.Set(schemaPath, want.Get(schemaPath))
		for _, path := range []string{"inference_params.top_p", "inference_params.presence_penalty", "inference_params.frequency_penalty",
			"assessment_criteria.pass_values", "assessment_criteria.min_threshold", "assessment_criteria.max_threshold"} {
			got.Set("llm_judge_config."+path, nil)
		}
		if a, b := asJSON(t, got.writable()), asJSON(t, want); a != b {
			t.Errorf("got  %s\nwant %s", a, b)
		}
	})
}

func TestUnknownFieldsSurviveARewrite(t *testing.T) {
	c, fake := connect(t, API)
	e := sample(t)
	e.Set("target.future", json.Number("9007199254740993"))
	fake.SetEvaluator(e.Name(), []byte(asJSON(t, e)))
	got, err := c.Evaluator(t.Context(), e.Name())
	must(t, err)
	got.Set("target.filter", nil)
	must(t, c.PutEvaluator(t.Context(), got))
	if stored := string(fake.Evaluator(e.Name())); !strings.Contains(stored, `"future":9007199254740993`) || strings.Contains(stored, "env:prod") {
		t.Errorf("stored %s", stored)
	}
}

func TestOnlyDisabledEvaluatorsAreSent(t *testing.T) {
	onEach(t, func(t *testing.T, backend string) {
		c, fake := connect(t, backend)
		for _, enabled := range []any{true, nil, "false", 0, new(true), json.RawMessage("true")} {
			e := sample(t)
			e.Set("target.enabled", enabled)
			says(t, c.PutEvaluator(t.Context(), e), "refusing to write")
		}
		e := sample(t)
		e.Set("eval_name", "../annotation-queues")
		says(t, c.PutEvaluator(t.Context(), e), "cannot name an evaluator")
		if writes := fake.Writes(); len(writes) > 0 {
			t.Errorf("sent %v", writes)
		}
	})
}

func TestRefusalsAreToldApart(t *testing.T) {
	all := []error{ErrSchemaForm, ErrVersioned, ErrPendingDraft, ErrPermission}
	onEach(t, func(t *testing.T, backend string) {
		c, fake := connect(t, backend)
		for i, fault := range []faults{{RefuseBare: true}, {Versioned: true}, {PendingDraft: true}, {NoWrite: true}} {
			fake.Set(fault)
			err := c.PutEvaluator(t.Context(), sample(t))
			for j, kind := range all {
				if errors.Is(err, kind) != (i == j) {
					t.Errorf("want only %q, got %v", all[i], err)
				}
			}
		}
		fake.Set(faults{RefuseWrapped: true, Unlisted: true})
		must(t, c.PutEvaluator(t.Context(), sample(t)))
		if list, err := c.Evaluators(t.Context()); len(list) > 0 || err != nil {
			t.Errorf("an unlisted write gave the list %v, %v", list, err)
		}
	})
}

func TestTakenNames(t *testing.T) {
	onEach(t, func(t *testing.T, backend string) {
		c, fake := connect(t, backend)
		for name, enabled := range map[string]bool{"on": true, "off": false} {
			fake.AddEvaluator(name, enabled)
			e, err := c.Evaluator(t.Context(), name)
			must(t, err)
			equal(t, e.Enabled(), enabled)
			equal(t, e.Text("target.application_name"), datadogtest.MLApp)
			equal(t, len(e.Prompt()), 2)
		}
	})
}

func TestPromptReadsMessagesInParts(t *testing.T) {
	var e Evaluator
	must(t, json.Unmarshal([]byte(`{"llm_judge_config":{"prompt_template":[{"role":"user","contents":[{"value":{"text":"a"}},{"value":{"text":"b"}}]}]}}`), &e))
	if got := e.Prompt(); len(got) != 1 || got[0] != (Message{"user", "ab"}) {
		t.Errorf("got %v", got)
	}
}

func TestHasTraffic(t *testing.T) {
	onEach(t, func(t *testing.T, backend string) {
		c, _ := connect(t, backend, datadogtest.SupportReview())
		for app, want := range map[string]bool{datadogtest.MLApp: true, datadogtest.ExperimentApp: false, `a "b" & c=*`: false, "": false} {
			if got, err := c.HasTraffic(t.Context(), app); got != want || err != nil {
				t.Errorf("%q: %v, %v", app, got, err)
			}
		}
	})
}

func TestAccountsAndModels(t *testing.T) {
	onEach(t, func(t *testing.T, backend string) {
		c, _ := connect(t, backend)
		accounts, err := c.Accounts(t.Context(), "anthropic")
		if backend == MCP {
			if !errors.Is(err, ErrUnsupported) {
				t.Errorf("got %v", err)
			}
			return
		}
		must(t, err)
		models, err := c.Models(t.Context(), "anthropic", accounts[0].ID)
		must(t, err)
		equal(t, models, []Model{{datadogtest.Model, true, true}, {datadogtest.SecondModel, true, true}, {datadogtest.LockedModel, false, true}})
		for _, provider := range Providers() {
			_, err := c.Accounts(t.Context(), provider)
			must(t, err)
		}
	})
}

func TestVerdictsAreFresh(t *testing.T) {
	onEach(t, func(t *testing.T, backend string) {
		q := first(3, datadogtest.SupportReview())
		c, fake := connect(t, backend, q)
		ds := read(t, c, q.Name)
		if got, err := c.Verdicts(t.Context(), ds, ds.Rows[0], "ours"); len(got) > 0 || err != nil {
			t.Fatalf("before it ran: %v, %v", got, err)
		}
		said := map[string]*datadogtest.Verdict{
			q.Rows[0].ID: {Value: false, Assessment: "fail", Reasoning: "why"},
			q.Rows[1].ID: {Value: false, Status: "ERROR"},
		}
		fake.Evaluate(q, "ours", func(row *datadogtest.Row) *datadogtest.Verdict { return said[row.ID] })
		var all []Verdict
		for _, row := range ds.Rows {
			got, err := c.Verdicts(t.Context(), ds, row, "ours")
			must(t, err)
			all = append(all, got...)
		}
		if want := (Verdict{q.Rows[0].ContentID, q.Rows[0].Spans[0].ID, false, "fail", "why"}); len(all) != 1 || all[0] != want {
			t.Errorf("got %v", all)
		}
	})
}
