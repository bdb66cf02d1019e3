package app_test

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/judgefit/judgefit/internal/app/apptest"
	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/deploy"
	"github.com/judgefit/judgefit/internal/fitting"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

func TestMain(m *testing.M) {
	datadogtest.RunAsPup()
	os.Setenv("GORACE", "atexit_sleep_ms=0") // or each run of the fake pup lasts a second under -race
	os.Exit(m.Run())
}

// rig adds to the shared one what only the tests of publishing need.
type rig struct{ *apptest.Rig }

func newRig(t *testing.T, backend string, queue *datadogtest.Queue) *rig {
	return &rig{apptest.New(t, backend, queue)}
}

func onEachBackend(t *testing.T, queue func() *datadogtest.Queue, test func(*rig)) {
	t.Parallel()
	for _, backend := range []string{datadog.API, datadog.Pup, datadog.MCP} {
		t.Run(backend, func(t *testing.T) { test(newRig(t, backend, queue())) })
	}
}

// smallReview is the first rows of the support queue, of which one is false.
func smallReview() *datadogtest.Queue {
	q := datadogtest.SupportReview()
	q.Rows = q.Rows[:4]
	return q
}

const evalFlags = "--ml-app support-bot --eval-name ours --pass-when true "

// fit runs a fit of the queue with the usual flags, and then these.
func (r *rig) fit(flags string) (*fitting.Result, error) {
	return r.FitResult("--backend "+r.Backend+" "+apptest.FitFlags+evalFlags+flags, r.Queue.Name)
}

func (r *rig) publish(flags string) (*fitting.Result, error) {
	r.T.Helper()
	req := deploy.Request{Dir: r.Dir}
	fs := pflag.NewFlagSet("", pflag.ContinueOnError)
	settings.BindQueue(fs, &req.Datadog)
	settings.BindPublish(fs, &req.Datadog)
	settings.BindModels(fs, &req.Models)
	fs.BoolVar(&req.Yes, "yes", false, "")
	r.Must(fs.Parse(strings.Fields(flags)))
	return r.App.Publish(r.T.Context(), req)
}

// published checks a result that has an evaluator, and returns that as the fake holds it.
func (r *rig) published(result *fitting.Result, err error) datadog.Evaluator {
	r.T.Helper()
	r.Must(err)
	if result.Status != run.Published || result.Evaluator == nil || !result.EvaluatorWanted {
		r.T.Fatalf("not published: %+v", result)
	}
	var e datadog.Evaluator
	r.Must(json.Unmarshal(r.Fake.Evaluator(result.Evaluator.Name), &e))
	r.Want("enabled", e.Get("target.enabled"), false)
	r.Want("the record", result.Config.Evaluator, run.Evaluator{
		Name: e.Name(), URL: "https://app.datadoghq.com/llm/evaluations", MLApp: e.Text("target.application_name"), Scope: e.Text("target.eval_scope"),
		Listed: true, Deployable: result.Score.Deployable, Notes: result.Evaluator.Notes,
	})
	return e
}

// refused returns a check of a result that has no evaluator.
func (r *rig) refused(kind problem.Kind, phrases ...string) func(*fitting.Result, error) {
	return func(result *fitting.Result, err error) {
		r.T.Helper()
		got, hint := problem.Of(err)
		if err == nil || got != kind {
			r.T.Fatalf("got kind %d, want %d: %v", got, kind, err)
		}
		r.Mentions(err.Error()+"\n"+hint, phrases...)
		if result.Evaluator != nil || !result.EvaluatorWanted || result.Reason == "" || result.Status == run.Published {
			r.T.Errorf("the result does not say that an evaluator is missing: %+v", result)
		}
	}
}

// nothingSpent checks that no model was called and nothing written.
func (r *rig) nothingSpent() {
	r.T.Helper()
	r.Want("model calls", len(r.Calls)+r.requests("/inference"), 0)
	r.Want("writes", len(r.Fake.Writes()), 0)
}

func (r *rig) requests(part string) (n int) {
	for _, request := range r.Fake.Requests() {
		if strings.Contains(request.Path, part) {
			n++
		}
	}
	return n
}

func (r *rig) config() (c run.Config) {
	r.T.Helper()
	r.Must(json.Unmarshal([]byte(r.Read(run.ConfigFile)), &c))
	return c
}

func missingFlags(err error) (flags []string) {
	if missing, ok := errors.AsType[*ask.MissingError](err); ok {
		for _, q := range missing.Questions {
			flags = append(flags, strings.Join(q.Args(), " "))
		}
	}
	return flags
}
