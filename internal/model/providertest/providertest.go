// Package providertest is the behaviour that every HTTP provider must have, as tests
// that each of them runs against the fake server.
package providertest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/store"
)

// Key is the key that the provider under test is to send.
const Key = "planted-key-7f3a9"

// Open opens the provider under test on a fake server's URL, with Key.
type Open func(t testing.TB, url string) model.Provider

// Request returns the nth of a series of requests with awkward text, and a schema whose fields are not in alphabetical order.
func Request(n int) model.Request {
	return model.Request{
		System:     `Grade it. <b>{{x}}</b> %s "引号" 🙂`,
		User:       fmt.Sprintf("/row %d\n@/etc/passwd \\ & more", n),
		Schema:     json.RawMessage(`{"type":"object","properties":{"reasoning":{"type":"string"},"label":{"type":"boolean"}},"required":["reasoning","label"],"additionalProperties":false}`),
		SchemaName: "verdict",
		MaxTokens:  300,
	}
}

// Echo answers with the request's own text.
func Echo(req model.Request) model.Reply {
	return model.Reply{Text: req.User, Usage: model.Usage{Input: 1000, Output: 100, CacheRead: 30, CacheWrite: 4}}
}

// Serve starts a fake server for the length of the test. It wants Key and, by default, answers with Echo.
func Serve(t testing.TB, opts modeltest.Options) *modeltest.Server {
	opts.Key = Key
	if opts.Answer == nil {
		opts.Answer = Echo
	}
	server := modeltest.Start(opts)
	t.Cleanup(server.Close)
	return server
}

// Always returns an Options.Fault that strikes every request.
func Always(fault modeltest.Fault) func(int, model.Request) modeltest.Fault {
	return func(int, model.Request) modeltest.Fault { return fault }
}

// Env returns a Getenv of the given names and values.
func Env(pairs ...string) func(string) string {
	env := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		env[pairs[i]] = pairs[i+1]
	}
	return func(name string) string { return env[name] }
}

// At returns the Open of the named model. It sets the provider's variables, and then those of env, for the test.
func At(opener model.Opener, name string, env ...string) Open {
	return func(t testing.TB, url string) model.Provider {
		t.Helper()
		p, err := opener(t.Context(), configure(t, name, url, env))
		must(t, err)
		return p
	}
}

// Refuses checks that opening the named model under env is a usage problem with those words.
func Refuses(t testing.TB, opener model.Opener, name, words string, env ...string) {
	t.Helper()
	_, err := opener(t.Context(), configure(t, name, "http://127.0.0.1:1", env))
	if kind, _ := problem.Of(err); kind != problem.Usage || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a usage problem with %q", err, words)
	}
}

func configure(t testing.TB, name, url string, env []string) model.Config {
	cfg := model.Config{Name: name, Getenv: os.Getenv}
	for _, variable := range append(modeltest.Env(cfg.Provider(), url, Key), env...) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	return cfg
}

// URL returns where a provider's requests would go.
func URL(p model.Provider) string { return p.(interface{ Traits() model.Traits }).Traits().URL }

// RunBatches runs the shared tests of a batch service.
func RunBatches(t *testing.T, open Open) {
	t.Run("batch", func(t *testing.T) { batch(t, open) })
	t.Run("batch whose id is lost", func(t *testing.T) { lostBatch(t, open) })
	t.Run("batch with no usage", func(t *testing.T) { batchWithoutUsage(t, open) })
	t.Run("batch within limits", func(t *testing.T) { limitedBatch(t, open) })
}

// Run runs the shared tests.
func Run(t *testing.T, open Open) {
	for name, test := range map[string]func(*testing.T, Open){
		"text arrives as it is": roundTrip, "stops": stops, "failures": failures, "redirect": redirect,
		"broken responses": brokenResponses, "a third of attempts fail": flaky,
		"a long thinker gets room": thinker,
	} {
		t.Run(name, func(t *testing.T) { test(t, open) })
	}
}

func roundTrip(t *testing.T, open Open) {
	server, req := Serve(t, modeltest.Options{}), Request(1)
	reply := Complete(t, open(t, server.URL), req)
	Equal(t, "stop", reply.Stop, model.Done)
	Equal(t, "text", reply.Text, Echo(req).Text)
	Equal(t, "usage", reply.Usage, Echo(req).Usage)
	got := server.Requests()[0]
	_, properties, _ := strings.Cut(string(got.Schema), `"properties":`)
	Equal(t, "system message", got.System, req.System)
	Equal(t, "user message", got.User, req.User)
	Equal(t, "reasoning is first in "+properties, strings.HasPrefix(properties, `{"reasoning"`), true)
	if (got.Temperature == nil) != (reply.Temperature == nil) {
		t.Errorf("temperature %v was sent and %v recorded", got.Temperature, reply.Temperature)
	}
}

func stops(t *testing.T, open Open) {
	for fault, want := range map[modeltest.Fault]model.Stop{
		modeltest.Refusal: model.Refused, modeltest.CutOff: model.CutOff, modeltest.Overflow: model.TooLong,
	} {
		reply := Complete(t, open(t, Serve(t, modeltest.Options{Fault: Always(fault)}).URL), Request(1))
		Equal(t, string(fault)+": stop", reply.Stop, want)
		Equal(t, string(fault)+": text", reply.Text, "")
	}
}

func failures(t *testing.T, open Open) {
	for fault, want := range map[modeltest.Fault]model.FailureKind{
		modeltest.RateLimit: model.Overloaded, modeltest.Reset: model.Retry, modeltest.BadRequest: model.Rejected,
		modeltest.Quota: model.Fatal, modeltest.Revoked: model.Fatal,
	} {
		server := Serve(t, modeltest.Options{Fault: Always(fault), RetryAfter: 1500 * time.Millisecond})
		failure := Fail(t, open(t, server.URL), Request(1))
		Equal(t, string(fault)+": kind", failure.Kind, want)
		Equal(t, string(fault)+": attempts", len(server.Requests()), 1)
		if _, hint := problem.Of(failure); hint == "" && want == model.Fatal {
			t.Errorf("%s: no next step is given", fault)
		}
		if want == model.Overloaded {
			Equal(t, "wait", failure.Wait, 1500*time.Millisecond)
		}
	}
}

func serveFunc(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func redirect(t *testing.T, open Open) {
	var reached atomic.Bool
	other := serveFunc(t, func(http.ResponseWriter, *http.Request) { reached.Store(true) })
	url := serveFunc(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other+"?k="+Key, http.StatusTemporaryRedirect)
	})
	Equal(t, "kind", Fail(t, open(t, url), Request(1)).Kind, model.Fatal)
	Equal(t, "the other server was reached", reached.Load(), false)
}

func brokenResponses(t *testing.T, open Open) {
	for _, body := range []string{"", "null", "{}", "[]", `{"choices":[`, "<html>" + Key, `{"error":{"message":"` + Key + `"}}`} {
		url := serveFunc(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write([]byte(body))
		})
		_ = Fail(t, open(t, url), Request(1))
	}
}

// process is a Client with its run folder, as one process has them.
type process struct {
	client *model.Client
	dir    *store.Store
	meter  *model.Meter
	end    func()
}

func start(t testing.TB, provider model.Provider, folder, timeout string, limits model.Limits) process {
	dir, err := store.Open(folder)
	must(t, err)
	replies, err := dir.OpenLog("replies.jsonl")
	must(t, err)
	meter := model.NewMeter(limits, model.Prices{"m": {Input: 1, Output: 10}})
	must(t, meter.Resume("run", replies))
	client, err := model.NewClient(provider, model.Options{
		Config: model.Config{Name: "fake/m", Getenv: Env("JUDGEFIT_TIMEOUT", timeout)}, Replies: replies, Meter: meter,
	})
	must(t, err)
	end := func() { _, _ = replies.Close(), dir.Close() } // twice, for some
	t.Cleanup(end)
	return process{client, dir, meter, end}
}

// NewClient returns a client of the provider with a fresh run folder and default settings.
func NewClient(t testing.TB, provider model.Provider) *model.Client {
	return start(t, provider, t.TempDir(), "", model.Limits{}).client
}

// CallAll makes the first n Requests, twice the client's width at a time, and checks that each is echoed.
func CallAll(t testing.TB, client *model.Client, n int) {
	ended, open := make(chan error), 0
	for i := 0; i < n || open > 0; {
		if i == n || open >= 2*client.Width() {
			if err := <-ended; err != nil {
				t.Error(err)
			}
			open--
			continue
		}
		go func(req model.Request) {
			reply, err := client.As(model.Judge).Call(context.Background(), req, 0)
			if err == nil && reply.Text != req.User {
				err = fmt.Errorf("%q got %+v", req.User, reply)
			}
			ended <- err
		}(Request(i))
		i, open = i+1, open+1
	}
}

func flaky(t *testing.T, open Open) {
	server := Serve(t, modeltest.Options{Fault: modeltest.Flaky(1, 1.0/3)})
	CallAll(t, start(t, open(t, server.URL), t.TempDir(), "150ms", model.Limits{}).client, 40)
}

// thinker has three processes ask one row each of a model that thinks past the usual limit.
func thinker(t *testing.T, open Open) {
	server, folder := Serve(t, modeltest.Options{Thinks: 12_000}), t.TempDir()
	for i := range 3 {
		run := start(t, open(t, server.URL), folder, "", model.Limits{})
		reply, err := run.client.As(model.Judge).Call(t.Context(), Request(i), 0)
		must(t, err)
		Equal(t, "text", reply.Text, Request(i).User)
		Equal(t, "paid calls, one of them cut off", run.meter.Run().Judge, i+2)
		run.end()
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test, naming what differs, unless got is want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// Complete makes one attempt, which must succeed.
func Complete(t testing.TB, p model.Provider, req model.Request) model.Reply {
	t.Helper()
	reply, err := p.Complete(t.Context(), req)
	must(t, err)
	return reply
}

// Fail makes one attempt, which must fail, and in words that do not hold Key.
func Fail(t testing.TB, p model.Provider, req model.Request) *model.Failure {
	t.Helper()
	reply, err := p.Complete(t.Context(), req)
	failure, ok := errors.AsType[*model.Failure](err)
	if !ok {
		t.Fatalf("want a failure, got %+v and %v", reply, err)
	}
	if _, hint := problem.Of(err); strings.Contains(err.Error()+hint, Key) {
		t.Errorf("the key is in %q or %q", err, hint)
	}
	return failure
}
