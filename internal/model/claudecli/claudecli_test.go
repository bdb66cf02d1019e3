package claudecli

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
	"github.com/judgefit/judgefit/internal/model/providertest"
	"github.com/judgefit/judgefit/internal/problem"
)

// TestMain puts this binary on the PATH as claude. It answers with the request, unless the environment scripts otherwise.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"claude": func() {
		os.Exit(modeltest.Claude(modeltest.Options{
			Fault: providertest.Always(modeltest.Fault(os.Getenv("FAULT"))),
			Answer: func(req model.Request) model.Reply {
				if os.Getenv("HANG") != "" {
					time.Sleep(time.Minute)
				}
				text, _ := json.Marshal(req)
				return model.Reply{Text: string(text), Stop: model.Stop(os.Getenv("STOP"))}
			},
		}))
	}})
}

func open(t *testing.T) *provider {
	p, err := Open(t.Context(), model.Config{Name: "claude-cli/sonnet", Getenv: providertest.Env("ANTHROPIC_API_KEY", providertest.Key)})
	if err != nil {
		t.Fatal(err)
	}
	return p.(*provider)
}

func TestRequestArrivesWithEverySafeguard(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	t.Setenv("CLAUDECODE", "1")
	req := providertest.Request(1)
	reply, err := open(t).Complete(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	var got model.Request
	if err := json.Unmarshal([]byte(reply.Text), &got); err != nil {
		t.Fatal(err)
	}
	providertest.Equal(t, "system message", got.System, req.System)
	providertest.Equal(t, "user message", got.User, opening+req.User)
	providertest.Equal(t, "schema", string(got.Schema), string(req.Schema))
	providertest.Equal(t, "input is counted", reply.Usage.Input > 0, true)
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("%s was left behind", left[0].Name())
	}
	if got := providertest.NewClient(t, open(t)).Width(); got != 4 {
		t.Errorf("the width is %d", got)
	}
}

func TestStops(t *testing.T) {
	for _, want := range []model.Stop{model.Refused, model.CutOff, model.TooLong} {
		t.Setenv("STOP", string(want))
		if reply, err := open(t).Complete(t.Context(), providertest.Request(1)); err != nil || reply.Stop != want {
			t.Errorf("got %+v, %v; want %s", reply, err, want)
		}
	}
}

func kindOf(t *testing.T, err error) model.FailureKind {
	t.Helper()
	f, ok := errors.AsType[*model.Failure](err)
	if !ok || strings.Contains(err.Error(), providertest.Key) {
		t.Fatalf("got %v", err)
	}
	return f.Kind
}

func TestFailures(t *testing.T) {
	for fault, want := range map[modeltest.Fault]model.FailureKind{modeltest.RateLimit: model.Overloaded, modeltest.Revoked: model.Fatal} {
		t.Setenv("FAULT", string(fault))
		if _, err := open(t).Complete(t.Context(), providertest.Request(1)); kindOf(t, err) != want {
			t.Errorf("%s: got %v", fault, err)
		}
	}
	for _, c := range []struct {
		stdout, stderr string
		want           model.FailureKind
	}{
		{"", "error: unknown option '--safe-mode'", model.Fatal},
		{"", "crashed with " + providertest.Key, model.Rejected},
		{`{"type":"result","subtype":"success","is_error":true,"result":"Not logged in · Please run /login"}`, "", model.Fatal},
		{`{"type":"result","is_error":true,"api_error_status":429,"result":"API Error: Rate limit reached"}`, "", model.Overloaded},
		{`{"type":"result","is_error":true,"api_error_status":429,"result":"Claude usage limit reached"}`, "", model.Fatal},
		{`{"type":"result","subtype":"error_during_execution","errors":["oops"]}`, "", model.Retry},
		{`{"type":"result","subtype":"success","structured_output":{},"modelUsage":{"claude-opus-5":{}}}`, "", model.Rejected},
	} {
		if _, err := open(t).read(providertest.Request(1), []byte(c.stdout), c.stderr, nil); kindOf(t, err) != c.want {
			t.Errorf("%s%s: got %v", c.stdout, c.stderr, err)
		}
	}
}

func TestCancellingEndsTheProcess(t *testing.T) {
	t.Setenv("HANG", "1")
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if reply, err := open(t).Complete(ctx, providertest.Request(1)); err == nil {
		t.Errorf("got %+v", reply)
	}
}

func TestMissingProgram(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := Open(t.Context(), model.Config{Name: "claude-cli/sonnet"})
	if kind, _ := problem.Of(err); kind != problem.Usage {
		t.Errorf("got %v", err)
	}
}
