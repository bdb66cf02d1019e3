// Package apptest runs the use cases in tests, with a scripted model and a fake Datadog. Start at New.
package apptest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/spf13/pflag"

	"github.com/judgefit/judgefit/internal/app"
	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/event"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/fitting"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// FitFlags make a quick fit.
const FitFlags = "--framing grader --metric balanced_accuracy --max-iterations 1 --runs 1 "

// Rig is an App and what it talks to. The fake fails the test on a write to a queue, and
// on an evaluator that is not disabled.
type Rig struct {
	T     *testing.T
	App   *app.App
	Fake  *datadogtest.Server
	Queue *datadogtest.Queue
	// Backend reaches the fake, and Dir is the run folder.
	Backend, Dir string
	// Script, if set, may answer a fitted judge's call in place of the simulation.
	Script  func(Call) *model.Reply
	Calls   []Call
	Notices []string
	Recaps  []*ask.Recap

	mu sync.Mutex
}

// Call is one request to the named model.
type Call struct {
	Model   string
	Request model.Request
}

// Judging reports whether the call is a fitted judge's, and not the writer's.
func (c Call) Judging() bool { return strings.HasPrefix(c.Request.User, evidence.Preamble) }

type provider struct {
	rig  *Rig
	name string
}

func (p provider) Complete(_ context.Context, req model.Request) (model.Reply, error) {
	call := Call{p.name, req}
	p.rig.mu.Lock()
	p.rig.Calls = append(p.rig.Calls, call)
	p.rig.mu.Unlock()
	if p.rig.Script != nil && call.Judging() {
		if reply := p.rig.Script(call); reply != nil {
			return *reply, nil
		}
	}
	reply := model.Reply{Stop: model.Done, Text: datadogtest.Simulate(datadogtest.Inference{System: req.System, User: req.User, Schema: req.Schema})}
	if !strings.HasSuffix(p.name, datadogtest.SecondModel) {
		reply.Temperature = new(0.0)
	}
	return reply, nil
}

// New returns a rig, and lets the test run beside others. For the pup backend, TestMain
// must call datadogtest.RunAsPup.
func New(t *testing.T, backend string, queue *datadogtest.Queue) *Rig {
	t.Parallel()
	r := &Rig{T: t, Fake: datadogtest.New(t, queue), Queue: queue, Backend: backend, Dir: filepath.Join(t.TempDir(), "run")}
	if backend == datadog.Pup {
		r.Fake.InstallPup(t.TempDir())
	}
	open := func(_ context.Context, config model.Config) (model.Provider, error) {
		return provider{r, config.Name}, nil
	}
	r.App = &app.App{
		Providers: model.Providers{"anthropic": open, "openai": open, "ollama": open},
		Getenv:    r.Fake.Getenv,
		LookPath:  func(string) (string, error) { return "", os.ErrNotExist },
		OnEvent: func(e event.Event) {
			if e.Notice != "" {
				r.Notices = append(r.Notices, e.Notice)
			} else if e.Recap != nil {
				r.Recaps = append(r.Recaps, e.Recap)
			}
		},
	}
	return r
}

// Fitted returns a rig that has fitted a judge to a file of 60 Tickets, and has forgotten the calls.
func Fitted(t *testing.T, nth int) (r *Rig, labels string) {
	r = New(t, datadog.API, datadogtest.Traces(2))
	labels = r.File("labels.csv", Tickets(0, 60, nth, true))
	r.Must(r.Fit(FitFlags, labels))
	r.Calls = nil
	return r, labels
}

// Tickets is CSV rows that have no id, and are no near duplicates. Every nth is bad.
func Tickets(from, to, nth int, labelled bool) string {
	text := "input,output,ok\n"
	for i := from; i < to; i++ {
		cue, ok := datadogtest.CueGood, "true"
		if i%nth == 0 {
			cue, ok = datadogtest.CueBad, "false"
		}
		if !labelled {
			ok = ""
		}
		text += fmt.Sprintf("-ticket%d.,%s,%s\n", i, cue, ok)
	}
	return text
}

// Fit fits a judge with these flags, on the simulated model unless they name another.
func (r *Rig) Fit(flags string, sources ...string) error {
	r.T.Helper()
	_, err := r.FitResult(flags, sources...)
	return err
}

// FitResult is Fit with its result.
func (r *Rig) FitResult(flags string, sources ...string) (*fitting.Result, error) {
	r.T.Helper()
	s := settings.Defaults()
	s.Model = "anthropic/simulated"
	fs := pflag.NewFlagSet("", pflag.ContinueOnError)
	settings.BindFit(fs, &s)
	r.Must(fs.Parse(strings.Fields(flags)))
	s.Sources = sources
	return r.App.Fit(r.T.Context(), fitting.Request{Settings: s, Dir: r.Dir, Yes: r.App.Asker == nil})
}

// On is a request for this source, which agrees to the cost unless there is a person to ask.
func (r *Rig) On(source string) judging.Request {
	return judging.Request{Flags: settings.Settings{Sources: []string{source}}, Dir: r.Dir, Yes: r.App.Asker == nil}
}

// Must ends the test on an error.
func (r *Rig) Must(err error) {
	r.T.Helper()
	if err != nil {
		_, hint := problem.Of(err)
		r.T.Fatalf("%v\nhint: %s", err, hint)
	}
}

// Want compares two values by their JSON.
func (r *Rig) Want(what string, got, want any) {
	r.T.Helper()
	a, _ := json.Marshal(got)
	b, _ := json.Marshal(want)
	if string(a) != string(b) {
		r.T.Errorf("%s is %s, want %s", what, a, b)
	}
}

// Mentions checks that the text holds each phrase.
func (r *Rig) Mentions(text string, phrases ...string) {
	r.T.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			r.T.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
}

// Fails checks that the error, with its hint, holds each phrase.
func (r *Rig) Fails(err error, phrases ...string) {
	r.T.Helper()
	_, hint := problem.Of(err)
	r.Mentions(fmt.Sprint(err)+"\n"+hint, phrases...)
}

// File writes a new file, and returns its path.
func (r *Rig) File(name, text string) string {
	path := filepath.Join(r.T.TempDir(), name)
	r.Must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// Read returns the text at a path, which is in the run folder unless it is absolute.
func (r *Rig) Read(path string) string {
	r.T.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.Dir, path)
	}
	data, err := os.ReadFile(path)
	r.Must(err)
	return string(data)
}

// Config reads the run's config.json.
func (r *Rig) Config() *run.Config {
	r.T.Helper()
	finished, err := run.Load(r.Dir)
	r.Must(err)
	finished.Close()
	return finished.Config
}

// Openings counts the entries of the holdout's log.
func (r *Rig) Openings() int { return strings.Count(r.Read("holdout_log.json"), `"judge"`) }

// Person answers each question with the next reply that is filed under a part of its
// title, and else accepts the proposal.
type Person struct {
	Replies map[string][]string
	Asked   []ask.Question
}

// Ask implements ask.Asker.
func (p *Person) Ask(_ context.Context, q ask.Question) ([]string, error) {
	p.Asked = append(p.Asked, q)
	for part, replies := range p.Replies {
		if strings.Contains(q.Title, part) && len(replies) > 0 {
			p.Replies[part] = replies[1:]
			if len(q.Choices) > 0 && !slices.Contains(q.Values(), replies[0]) {
				return nil, errors.New(replies[0] + " is not a choice of: " + q.Title)
			}
			return replies[:1], nil
		}
	}
	return q.Proposal, nil
}

// Confirm implements ask.Asker.
func (p *Person) Confirm(context.Context, []*ask.Recap) (bool, error) {
	p.Asked = append(p.Asked, ask.Question{Title: "the recap"})
	return true, nil
}
