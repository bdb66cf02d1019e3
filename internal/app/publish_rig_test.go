package app

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/spf13/pflag"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/deploy"
	"github.com/judgefit/judgefit/internal/event"
	"github.com/judgefit/judgefit/internal/fitting"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

func TestMain(m *testing.M) {
	datadogtest.RunAsPup()
	os.Setenv("GORACE", "atexit_sleep_ms=0") // or each run of the fake pup lasts a second under -race
	os.Exit(m.Run())
}

// rig is an App with a scripted model and a fake Datadog, which itself fails the test on
// a write to a queue and on an evaluator that is not disabled.
type rig struct {
	*testing.T
	*App
	fake         *datadogtest.Server
	queue        *datadogtest.Queue
	backend, dir string

	mu      sync.Mutex
	calls   []sentCall
	notices []string
	recaps  []*ask.Recap
	// script, if set, may answer a judge's call in place of the simulation.
	script func(sentCall) *model.Reply
}

type sentCall struct {
	model.Request
	Model string
}

func (c sentCall) judging() bool { return strings.HasSuffix(c.SchemaName, "_eval") }

type rigModel struct {
	*rig
	name string
}

func (m rigModel) Complete(_ context.Context, req model.Request) (model.Reply, error) {
	call := sentCall{req, m.name}
	m.mu.Lock()
	m.calls = append(m.calls, call)
	m.mu.Unlock()
	if m.script != nil && call.judging() {
		if reply := m.script(call); reply != nil {
			return *reply, nil
		}
	}
	reply := model.Reply{Stop: model.Done, Text: datadogtest.Simulate(datadogtest.Inference{System: req.System, User: req.User, Schema: req.Schema})}
	if !strings.HasSuffix(m.name, datadogtest.SecondModel) {
		reply.Temperature = new(0.0)
	}
	return reply, nil
}

func newRig(t *testing.T, backend string, queue *datadogtest.Queue) *rig {
	r := &rig{T: t, fake: datadogtest.New(t, queue), queue: queue, backend: backend, dir: filepath.Join(t.TempDir(), "run")}
	if backend == datadog.Pup {
		r.fake.InstallPup(t.TempDir())
	}
	open := func(_ context.Context, config model.Config) (model.Provider, error) {
		return rigModel{r, config.Name}, nil
	}
	r.App = &App{
		Providers: model.Providers{"anthropic": open, "openai": open, "ollama": open},
		Getenv:    r.fake.Getenv,
		LookPath:  func(string) (string, error) { return "", os.ErrNotExist },
		OnEvent: func(e event.Event) {
			if e.Notice != "" {
				r.notices = append(r.notices, e.Notice)
			} else if e.Recap != nil {
				r.recaps = append(r.recaps, e.Recap)
			}
		},
	}
	return r
}

func onEachBackend(t *testing.T, queue func() *datadogtest.Queue, test func(*rig)) {
	t.Parallel()
	for _, backend := range []string{datadog.API, datadog.Pup, datadog.MCP} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			test(newRig(t, backend, queue()))
		})
	}
}

// smallReview is the first rows of the support queue, of which one is false.
func smallReview() *datadogtest.Queue {
	q := datadogtest.SupportReview()
	q.Rows = q.Rows[:4]
	return q
}

func apiRig(t *testing.T, queue *datadogtest.Queue) *rig {
	t.Parallel()
	return newRig(t, datadog.API, queue)
}

const (
	fitFlags  = "--framing grader --metric balanced_accuracy --max-iterations 1 --runs 1 "
	evalFlags = "--ml-app support-bot --eval-name ours --pass-when true "
)

// fit runs a fit of the queue with the usual flags, and then these.
func (r *rig) fit(flags string) (*fitting.Result, error) {
	return r.fitOnly(r.queue.Name, "--backend "+r.backend+" "+fitFlags+evalFlags+flags)
}

func (r *rig) fitOnly(source, flags string) (*fitting.Result, error) {
	r.Helper()
	req := fitting.Request{Settings: settings.Defaults(), Dir: r.dir, Yes: r.Asker == nil}
	fs := pflag.NewFlagSet("", pflag.ContinueOnError)
	req.Model = "anthropic/simulated"
	settings.BindFit(fs, &req.Settings)
	r.must(fs.Parse(strings.Fields(flags)))
	req.Sources = []string{source}
	return r.Fit(r.Context(), req)
}

func (r *rig) publish(flags string) (*fitting.Result, error) {
	r.Helper()
	req := deploy.Request{Dir: r.dir}
	fs := pflag.NewFlagSet("", pflag.ContinueOnError)
	settings.BindQueue(fs, &req.Datadog)
	settings.BindPublish(fs, &req.Datadog)
	settings.BindModels(fs, &req.Models)
	fs.BoolVar(&req.Yes, "yes", false, "")
	r.must(fs.Parse(strings.Fields(flags)))
	return r.Publish(r.Context(), req)
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		_, hint := problem.Of(err)
		r.Fatalf("%v\nhint: %s", err, hint)
	}
}

func (r *rig) want(what string, got, want any) {
	r.Helper()
	a, _ := json.Marshal(got)
	b, _ := json.Marshal(want)
	if string(a) != string(b) {
		r.Errorf("%s is %s, want %s", what, a, b)
	}
}

func (r *rig) mentions(text string, phrases ...string) {
	r.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			r.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
}

// published checks a result that has an evaluator, and returns that as the fake holds it.
func (r *rig) published(result *fitting.Result, err error) datadog.Evaluator {
	r.Helper()
	r.must(err)
	if result.Status != run.Published || result.Evaluator == nil || !result.EvaluatorWanted {
		r.Fatalf("not published: %+v", result)
	}
	var e datadog.Evaluator
	r.must(json.Unmarshal(r.fake.Evaluator(result.Evaluator.Name), &e))
	r.want("enabled", e.Get("target.enabled"), false)
	r.want("the record", result.Config.Evaluator, run.Evaluator{
		Name: e.Name(), URL: "https://app.datadoghq.com/llm/evaluations", MLApp: e.Text("target.application_name"), Scope: e.Text("target.eval_scope"),
		Listed: true, Deployable: result.Score.Deployable, Notes: result.Evaluator.Notes,
	})
	return e
}

// refused returns a check of a result that has no evaluator.
func (r *rig) refused(kind problem.Kind, phrases ...string) func(*fitting.Result, error) {
	return func(result *fitting.Result, err error) {
		r.Helper()
		got, hint := problem.Of(err)
		if err == nil || got != kind {
			r.Fatalf("got kind %d, want %d: %v", got, kind, err)
		}
		r.mentions(err.Error()+"\n"+hint, phrases...)
		if result.Evaluator != nil || !result.EvaluatorWanted || result.Reason == "" || result.Status == run.Published {
			r.Errorf("the result does not say that an evaluator is missing: %+v", result)
		}
	}
}

// nothingSpent checks that no model was called and nothing written.
func (r *rig) nothingSpent() {
	r.Helper()
	r.want("model calls", len(r.calls)+r.requests("/inference"), 0)
	r.want("writes", len(r.fake.Writes()), 0)
}

func (r *rig) requests(part string) (n int) {
	for _, request := range r.fake.Requests() {
		if strings.Contains(request.Path, part) {
			n++
		}
	}
	return n
}

func (r *rig) read(name string) string {
	r.Helper()
	data, err := os.ReadFile(filepath.Join(r.dir, name))
	r.must(err)
	return string(data)
}

func (r *rig) file(name, text string) string {
	path := filepath.Join(r.TempDir(), name)
	r.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (r *rig) config() (c run.Config) {
	r.Helper()
	r.must(json.Unmarshal([]byte(r.read(run.ConfigFile)), &c))
	return c
}

func (r *rig) openings() int { return strings.Count(r.read("holdout_log.json"), `"judge"`) }

func missingFlags(err error) (flags []string) {
	if missing, ok := errors.AsType[*ask.MissingError](err); ok {
		for _, q := range missing.Questions {
			flags = append(flags, strings.Join(q.Args(), " "))
		}
	}
	return flags
}

// person answers each question with the next reply that is filed under a part of its
// title, and else accepts the proposal.
type person struct {
	replies map[string][]string
	asked   []ask.Question
}

func (p *person) Ask(_ context.Context, q ask.Question) ([]string, error) {
	p.asked = append(p.asked, q)
	for part, replies := range p.replies {
		if strings.Contains(q.Title, part) && len(replies) > 0 {
			p.replies[part] = replies[1:]
			if len(q.Choices) > 0 && !slices.Contains(q.Values(), replies[0]) {
				return nil, errors.New(replies[0] + " is not a choice of: " + q.Title)
			}
			return replies[:1], nil
		}
	}
	return q.Proposal, nil
}

func (p *person) Confirm(context.Context, []*ask.Recap) (bool, error) {
	p.asked = append(p.asked, ask.Question{Title: "the recap"})
	return true, nil
}
