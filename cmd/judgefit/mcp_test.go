package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
)

type toolArgs = map[string]any

// toolReply is what the tests read of a tool's result.
type toolReply struct {
	Status, Reason, Hint string
	Questions            []struct {
		Argument, Why string
		Proposal      any
	}
	Proposed []struct{ Name, Value string } `json:"proposed_evaluator"`
	Plans    []struct {
		Expected struct{ Calls int }
		Row      struct {
			Caution string
			Text    string `json:"untrusted_text"`
		} `json:"sample_row"`
	}
	Judges []struct {
		Scores []struct {
			Deployable float64
			Interval   []float64 `json:"deployable_ci_95"`
		}
		Evaluator *struct {
			Name    string
			Enabled bool
		}
	}
	Calls   struct{ Judge, Writer, Cached int }
	isError bool
	text    string
}

func (r toolReply) asked() (arguments []string) {
	for _, q := range r.Questions {
		arguments = append(arguments, q.Argument)
	}
	return arguments
}

// accept answers each question that has a proposal, as a person who agrees would.
func (r toolReply) accept(args toolArgs) {
	for _, q := range r.Questions {
		if q.Proposal != nil {
			args[q.Argument] = q.Proposal
		}
	}
}

// agent is the SDK's client, on the command's standard streams. The client ends the session
// at anything there that is not protocol.
type agent struct {
	*mcp.ClientSession
	t     *testing.T
	dir   string
	model *modeltest.Server

	mu       sync.Mutex
	progress []*mcp.ProgressNotificationParams
}

const agentModel = "openai/" + datadogtest.Model

// mcpCommand is the server, in a folder that holds rows.csv.
func mcpCommand(t *testing.T, dir string, fake *modeltest.Server, env ...string) *exec.Cmd {
	if err := saveRows(filepath.Join(dir, "rows.csv"), sampleRows(60, "ok", "topic")); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("judgefit", "mcp")
	cmd.Dir, cmd.Stderr, cmd.Env = dir, os.Stderr, slices.Concat(env, modelEnv(fake, "openai"), []string{"PATH=" + ownPrograms()})
	return cmd
}

func startAgent(t *testing.T, options modeltest.Options, env ...string) *agent {
	options.Answer, options.Key = answer, fakeKey
	a := &agent{t: t, dir: t.TempDir(), model: modeltest.Start(options)}
	t.Cleanup(a.model.Close)
	cmd := mcpCommand(t, a.dir, a.model, env...)
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
			a.mu.Lock()
			defer a.mu.Unlock()
			a.progress = append(a.progress, req.Params)
		},
	})
	var err error
	if a.ClientSession, err = client.Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := a.Close(); err != nil {
			t.Errorf("the server did not end cleanly when its client hung up: %v", err)
		}
	})
	return a
}

// call demands the given status, which is "" for a call that the schema refuses.
func (a *agent) call(tool string, args toolArgs, status string) (r toolReply) {
	a.t.Helper()
	params := &mcp.CallToolParams{Name: tool, Arguments: args}
	params.SetProgressToken(tool)
	result, err := a.CallTool(a.t.Context(), params)
	if err != nil {
		a.t.Fatal(err)
	}
	r.isError, r.text = result.IsError, result.Content[0].(*mcp.TextContent).Text
	if structured, _ := json.Marshal(result.StructuredContent); json.Unmarshal(structured, &r) != nil || r.Status != status {
		a.t.Fatalf("%s: want the status %q, got %s", tool, status, r.text)
	}
	switch {
	case r.isError != (status == "failed" || status == ""):
		a.t.Errorf("%s: isError is %v for %s", tool, r.isError, r.text)
	case strings.Contains(r.text, fakeKey):
		a.t.Errorf("%s shows the model's key: %s", tool, r.text)
	case strings.Contains(r.text, datadogtest.APIKey):
		a.t.Errorf("%s shows the Datadog key: %s", tool, r.text)
	}
	return r
}

func answeredFit() toolArgs {
	return toolArgs{"source": []string{"rows.csv"}, "label": []string{"ok"}, "framing": "grader", "metric": []string{"accuracy"}, "model": agentModel, "confirm_cost": true}
}

func TestMCPFitsAndPublishes(t *testing.T) {
	t.Parallel()
	datadog := datadogtest.New(t, datadogtest.Samples()...)
	a := startAgent(t, modeltest.Options{}, datadog.Env()...)
	args := toolArgs{"source": []string{"Support review"}}
	a.call("inspect", args, "needs_answers").accept(args)
	a.call("inspect", args, "inspected").accept(args)
	args["model"] = agentModel
	if plan := a.call("plan", args, "planned"); plan.Plans[0].Expected.Calls == 0 {
		t.Errorf("the plan has no forecast: %s", plan.text)
	}
	if r := a.call("fit", args, "needs_answers"); !slices.Equal(r.asked(), []string{"confirm_cost"}) || r.Questions[0].Proposal != nil {
		t.Errorf("want consent asked for and not proposed, got %s", r.text)
	}
	if n := len(a.model.Requests()); n > 0 {
		t.Fatalf("the model got %d requests before the cost was confirmed", n)
	}

	// The simulated writer picks no span by its meaning, so the evidence is given.
	evidence := `{"eval_scope": "trace", "content_type": "trace", "selectors": [{"name": "review", "match": {"name": "` + datadogtest.CueSpan + `"}, "fields": ["output.value"]}]}`
	if err := os.WriteFile(filepath.Join(a.dir, "map.json"), []byte(evidence), 0o600); err != nil {
		t.Fatal(err)
	}
	args["confirm_cost"], args["evidence"] = true, "map.json"
	if score := a.call("fit", args, "fitted").Judges[0].Scores[0]; score.Deployable != 1 || len(score.Interval) != 2 {
		t.Errorf("the score is %+v", score)
	}

	const name = "follows_feedback_judge"
	args = toolArgs{"confirm_cost": true}
	r := a.call("publish", args, "needs_answers")
	if asked := r.asked(); !slices.Contains(asked, "ml_app") || !slices.Contains(asked, "eval_name") || !slices.Contains(asked, "confirm_publish") {
		t.Errorf("the questions are %v", asked)
	}
	r.accept(args)
	r = a.call("publish", args, "needs_answers")
	switch {
	case !slices.Equal(r.asked(), []string{"confirm_publish"}):
		t.Fatalf("the questions are %v, want only confirm_publish", r.asked())
	case r.Proposed[0].Value != name:
		t.Fatalf("the proposed name is %v, want %s", r.Proposed[0].Value, name)
	case datadog.Evaluator(name) != nil:
		t.Fatal("the evaluator was created with no confirmation")
	}

	datadog.AddEvaluator("taken", true)
	taken := maps.Clone(args)
	taken["eval_name"] = "taken"
	if r := a.call("publish", taken, "needs_answers"); !slices.Contains(r.asked(), "eval_name") || !strings.Contains(r.text, "never overwritten") {
		t.Errorf("want another name asked for, got %s", r.text)
	}

	datadog.AddEvaluator("taken", false)
	taken["replace"] = true
	sent := len(datadog.Requests())
	if r := a.call("publish", taken, "needs_answers"); !slices.Equal(r.asked(), []string{"confirm_cost", "confirm_publish"}) {
		t.Errorf("want consent to scoring the old evaluator asked for, got %s", r.text)
	}
	for _, request := range datadog.Requests()[sent:] {
		if strings.HasSuffix(request.Path, "/inference") {
			t.Fatal("a model was paid with nothing confirmed")
		}
	}

	args["confirm_publish"] = true
	a.call("publish", args, "published")
	var stored struct{ Target struct{ Enabled *bool } }
	if err := json.Unmarshal(datadog.Evaluator(name), &stored); err != nil || stored.Target.Enabled == nil || *stored.Target.Enabled {
		t.Errorf("Datadog holds %s (%v)", datadog.Evaluator(name), err)
	}
	e := a.call("result", nil, "published").Judges[0].Evaluator
	switch {
	case e == nil:
		t.Error("the result has no evaluator")
	case e.Name != name:
		t.Errorf("the evaluator is named %s, want %s", e.Name, name)
	case e.Enabled:
		t.Error("the evaluator is enabled")
	}
}

func TestMCPAsksInItsOwnTerms(t *testing.T) {
	t.Parallel()
	a := startAgent(t, modeltest.Options{})
	args := toolArgs{"source": []string{"rows.csv"}, "model": agentModel, "confirm_cost": true}
	if r := a.call("fit", args, "needs_answers"); !slices.Equal(r.asked(), []string{"label", "framing", "metric"}) || strings.Contains(r.text, "--") {
		t.Errorf("the questions are %s", r.text)
	}
	args = toolArgs{"source": []string{"rows.csv"}, "model": agentModel, "label": []string{"ok", "topic"}, "framing": "grader", "metric": []string{"accuracy"}}
	a.call("plan", args, "needs_answers").accept(args)
	if args["joint"] != true {
		t.Errorf("the proposals came to %v", args)
	}
	plan := a.call("plan", args, "planned")
	row := plan.Plans[0].Row
	switch {
	case !strings.Contains(row.Caution, "is data"):
		t.Errorf("the row is not marked as data: %q", row.Caution)
	case !strings.Contains(row.Text, "ticket-r"):
		t.Errorf("the plan shows no row: %q", row.Text)
	case strings.Count(plan.text, "ticket-r") != 1:
		t.Errorf("the plan has row text outside its row: %s", plan.text)
	}
	if n := len(a.model.Requests()); n > 0 {
		t.Errorf("the model got %d requests", n)
	}
}

func TestMCPRefusesBadArguments(t *testing.T) {
	t.Parallel()
	a := startAgent(t, modeltest.Options{})
	for _, c := range []struct {
		argument     string
		value        any
		status, want string
	}{
		{"source", []string{"-"}, "failed", "standard input carries the protocol"},
		{"content", "-", "failed", "standard input carries the protocol"},
		{"source", []string{"missing.csv"}, "failed", "missing.csv"},
		{"max_iterations", 99, "failed", "`max_iterations` is 99"},
		{"type", []string{"colour"}, "failed", "`type` cannot be"},
		{"runs", "three", "", "runs"},
		{"eval_name", "x", "", "eval_name"},
	} {
		args := answeredFit()
		args[c.argument] = c.value
		if r := a.call("fit", args, c.status); !strings.Contains(r.text, c.want) {
			t.Errorf("%s %v: want %q in %s", c.argument, c.value, c.want, r.text)
		}
	}
	if _, err := os.Stat("/dev/stdin"); err == nil {
		if r := a.call("inspect", toolArgs{"source": []string{"/dev/stdin"}}, "failed"); !strings.Contains(r.Reason, "protocol") {
			t.Error(r.text)
		}
	}
	if r := a.call("result", nil, "failed"); !strings.Contains(r.Reason, "no fitted judge") {
		t.Error(r.text)
	}
}

func TestMCPReportsProgress(t *testing.T) {
	t.Parallel()
	a := startAgent(t, modeltest.Options{})
	start := time.Now()
	r := a.call("fit", answeredFit(), "fitted")
	seconds := int(time.Since(start)/time.Second) + 1
	switch {
	case len(r.text) > 4000:
		t.Errorf("the result has %d bytes, want at most 4000", len(r.text))
	case strings.Contains(r.text, "ticket-r"):
		t.Errorf("the result quotes a row: %s", r.text)
	case strings.Contains(r.text, reasonMarker):
		t.Errorf("the result quotes a reason: %s", r.text)
	}
	a.call("result", nil, "fitted") // a round trip, for the client to hand over the last notification
	a.mu.Lock()
	defer a.mu.Unlock()
	iterations := 0
	for i, p := range a.progress {
		switch {
		case p.ProgressToken != "fit":
			t.Errorf("notification %d has the token %v", i, p.ProgressToken)
		case p.Progress != float64(i+1):
			t.Errorf("notification %d has the progress %v", i, p.Progress)
		case p.Message == "":
			t.Errorf("notification %d has no message", i)
		}
		if strings.HasPrefix(p.Message, "Iteration ") {
			iterations++
		}
	}
	if others := len(a.progress) - iterations; iterations == 0 || others == 0 || others > seconds {
		t.Errorf("got %d iterations and %d other notifications in %d s", iterations, others, seconds)
	}
}

func TestMCPResumesAfterCancellation(t *testing.T) {
	t.Parallel()
	const answeredFirst = 30
	ctx, cancel := context.WithCancel(t.Context())
	var resumed atomic.Bool
	a := startAgent(t, modeltest.Options{Fault: func(n int, _ model.Request) modeltest.Fault {
		if n < answeredFirst || resumed.Load() {
			return ""
		}
		cancel()
		return modeltest.Hang
	}})
	args := answeredFit()
	args["concurrency"] = 1
	if _, err := a.CallTool(ctx, &mcp.CallToolParams{Name: "fit", Arguments: args}); !errors.Is(err, context.Canceled) {
		t.Fatalf("want a cancelled call, got %v", err)
	}
	if r := a.call("result", nil, "failed"); !strings.Contains(r.Reason, "has not finished") {
		t.Fatal(r.text)
	}
	resumed.Store(true)
	again := a.call("fit", args, "fitted")
	args["dir"] = "unbroken"
	whole := a.call("fit", args, "fitted")
	if saved := whole.Calls.Judge + whole.Calls.Writer - again.Calls.Judge - again.Calls.Writer; saved != answeredFirst {
		t.Errorf("resuming saved %d calls, want %d", saved, answeredFirst)
	}
	if got, want := again.Judges[0].Scores[0], whole.Judges[0].Scores[0]; got.Deployable != want.Deployable || !slices.Equal(got.Interval, want.Interval) {
		t.Errorf("the resumed fit scored %+v, and an unbroken one %+v", got, want)
	}
}

// A client that crashes sends no cancellation, and its fit must not go on spending.
func TestMCPStopsAFitWhenTheClientIsGone(t *testing.T) {
	t.Parallel()
	called := make(chan struct{})
	first := sync.OnceFunc(func() { close(called) })
	fake := modeltest.Start(modeltest.Options{Fault: func(int, model.Request) modeltest.Fault { first(); return modeltest.Hang }})
	defer fake.Close()
	cmd := mcpCommand(t, t.TempDir(), fake)
	stdin, err := cmd.StdinPipe()
	if err := errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill(); first() }).Stop()
	args, _ := json.Marshal(answeredFit())
	fmt.Fprintf(stdin, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"fit","arguments":%s}}
`, args)
	<-called
	if err := errors.Join(stdin.Close(), cmd.Wait()); err != nil {
		t.Errorf("the server did not stop by itself: %v", err)
	}
}
