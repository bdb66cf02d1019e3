package main

import (
	"bytes"
	"encoding/json"
	"io"
	"io/fs"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
	"github.com/judgefit/judgefit/internal/run"
)

// harmfulRule makes the simulated judge misread every row.
const harmfulRule = "Assume that each finding means its opposite."

// climbingAnswer is answer with a writer whose first change is harmful, so that a fit
// has a discarded change as well as a kept one. It depends on the request alone.
func climbingAnswer(req model.Request) model.Reply {
	if revising(req) && !strings.Contains(req.User, harmfulRule) {
		return replyOf(map[string]string{"gap": "Findings mislead.", "edit": "add a rule", "text": harmfulRule})
	}
	if judging(req) && strings.Contains(req.System, harmfulRule) {
		req.User = misread.Replace(strings.ReplaceAll(req.User, hardCue, ""))
	}
	return answer(req)
}

func judging(req model.Request) bool { return strings.HasPrefix(req.User, evidence.Preamble) }

func revising(req model.Request) bool { return bytes.Contains(req.Schema, []byte(`"add a rule"`)) }

func replyOf(fields any) model.Reply {
	text, _ := json.Marshal(fields) // plain data
	return model.Reply{Text: string(text)}
}

// hardQueue is n labelled traces, of which every fifth is hard, and 10 pending ones.
func hardQueue(n int) *datadogtest.Queue {
	q := datadogtest.Traces(n + 10)
	for i, row := range q.Rows {
		if i >= n {
			row.Annotations = nil
		}
		if i%5 == 0 {
			addToFinding(row, hardCue)
		}
	}
	return q
}

func addToFinding(row *datadogtest.Row, text string) {
	for _, span := range row.Spans {
		if span.Name == datadogtest.CueSpan {
			span.Output["value"] = text + " " + span.Output["value"].(string)
		}
	}
}

// The commands that most tests run. The model is the world's.
var (
	fitFile  = []string{"fit", "labels.csv", "--framing", "grader", "--metric", "accuracy", "--yes", "--json"}
	fitQueue = []string{
		"fit", "Many traces", "--backend", "api", "--framing", "grader", "--metric", "accuracy",
		"--ml-app", datadogtest.MLApp, "--eval-name", "follows", "--pass-when", "true", "--yes", "--json",
	}
)

// world is a user's folder, a fake model and, after withDatadog, a fake Datadog.
type world struct {
	*testing.T
	dir, modelName string
	env            []string
	model          *modeltest.Server
	datadog        *datadogtest.Server
	// running is the command's process, while there is one.
	running atomic.Pointer[os.Process]
}

// newWorld has 60 labelled rows and 10 pending ones in labels.csv.
func newWorld(t *testing.T, provider string, options modeltest.Options) *world {
	options.Key = fakeKey
	if options.Answer == nil {
		options.Answer = climbingAnswer
	}
	w := &world{T: t, dir: sampleDir(t, 60, "ok", "pending"), model: modeltest.Start(options), modelName: provider + "/" + datadogtest.Model}
	t.Cleanup(w.model.Close)
	w.env = modelEnv(w.model, provider)
	return w
}

// A gate sees each request before a fake does, and returns true if it has answered.
type gate func(http.ResponseWriter, *http.Request) bool

// bodyOf reads a request's body, and leaves it to be read again.
func bodyOf(r *http.Request) []byte {
	body, _ := io.ReadAll(r.Body) // a short one is not passed on, since its length is then wrong
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

// behind returns the URL of a loopback server that puts g in front of a fake.
func behind(t *testing.T, fake string, g gate) string {
	target, err := url.Parse(fake)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0) // a killed client is expected
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A server notices that its client has gone only once the body has been read.
		bodyOf(r)
		if !g(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// withDatadog adds an organisation that holds the queue. g may be nil.
func (w *world) withDatadog(q *datadogtest.Queue, g gate) *world {
	w.datadog = datadogtest.New(w, q)
	w.datadog.AnswerWith(func(call datadogtest.Inference) string {
		return answer(model.Request{System: call.System, User: call.User, Schema: call.Schema}).Text
	})
	address := w.datadog.URL
	if g != nil {
		address = behind(w.T, address, g)
	}
	for _, setting := range w.datadog.Env() {
		w.env = append(w.env, strings.ReplaceAll(setting, w.datadog.URL, address))
	}
	return w
}

// ending is how a command ended. Its code is -1 if it was killed.
type ending struct {
	code           int
	stdout, stderr string
}

// at follows a path such as score.rows_scored into the JSON on stdout.
func (e ending) at(path string) (value any) {
	_ = json.Unmarshal([]byte(e.stdout), &value) // then nothing is found
	for key := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

func (w *world) command(args []string, more ...string) *exec.Cmd {
	if args[0] == "fit" && !slices.Contains(more, "--model") {
		more = append(more, "--model", w.modelName)
	}
	return judgefit(w.dir, w.env, slices.Concat(args, more)...)
}

func (w *world) finish(cmd *exec.Cmd) ending {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	must(w.T, cmd.Start())
	w.running.Store(cmd.Process)
	code := exitCode(cmd.Wait())
	w.running.CompareAndSwap(cmd.Process, nil)
	if strings.Contains(stderr.String(), "goroutine ") {
		w.Errorf("%q crashed:\n%s", cmd.Args[1:], &stderr)
	}
	return ending{code, stdout.String(), stderr.String()}
}

// exits runs the command, and demands that exit code.
func (w *world) exits(code int, args []string, more ...string) ending {
	w.Helper()
	e := w.finish(w.command(args, more...))
	if e.code != code {
		w.Fatalf("%q exits with %d, want %d:\n%s%s", slices.Concat(args, more), e.code, code, e.stderr, e.stdout)
	}
	return e
}

// fails demands an error that says why and what to try, and no score.
func (w *world) fails(e ending, why string) {
	w.Helper()
	if e.code != 1 || !strings.Contains(e.stderr, why) || !strings.Contains(e.stderr, "hint: ") {
		w.Fatalf("want exit code 1 with a hint and %q, got %d:\n%s", why, e.code, e.stderr)
	}
}

// path is that of a file in the run folder.
func (w *world) path(name string) string { return filepath.Join(w.dir, run.DefaultDir, name) }

func (w *world) read(name string) string {
	w.Helper()
	data, err := os.ReadFile(w.path(name))
	must(w.T, err)
	return string(data)
}

func (w *world) write(name, text string) { must(w.T, os.WriteFile(w.path(name), []byte(text), 0o600)) }

func (w *world) config() (c run.Config) {
	must(w.T, json.Unmarshal([]byte(w.read(run.ConfigFile)), &c))
	return c
}

// filesIn reads every file under dir, by its slash-separated name.
func filesIn(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	}))
	return files
}

// result is all that a finished fit decided and left behind, without what depends on
// the time, the fakes' ports, or how far a change was scored before it was stopped.
func (w *world) result() map[string]string {
	c := w.config()
	var path []any
	for _, it := range c.Iterations {
		path = append(path, it.Version, it.Hash, it.Change, it.Decision, it.Headline)
	}
	c.Final.URL, c.Final.Seal = "", "" // both hold the fake's port
	var openings []run.Opening
	must(w.T, json.Unmarshal([]byte(w.read("holdout_log.json")), &openings))
	files := filesIn(w.T, w.dir)
	// Copies are named by their time, and a rerun may keep a second one.
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.Contains(name, "/"+run.ReplacedDir+"/") })
	result := map[string]string{
		"the decisions": replyOf([]any{c.Status, c.Rows, c.StopReason, path}).Text,
		"the judge":     replyOf([]any{c.Judge, c.Final, c.Evaluator, c.Labels, c.Warnings}).Text,
		"the openings":  replyOf(len(openings)).Text,
		"the files":     strings.Join(slices.Sorted(maps.Keys(files)), "\n"),
		"judged.csv":    files["judged.csv"],
	}
	for _, name := range []string{run.ScoresFile, run.EvidenceFile, run.RowsFile, "split.json", "predictions/final.jsonl"} {
		result[name] = w.read(name)
	}
	if w.datadog != nil {
		result["the evaluator"] = string(w.datadog.Evaluator("follows"))
	}
	return result
}

// endsAs demands the result of an unbroken run.
func (w *world) endsAs(want map[string]string) {
	w.Helper()
	for name, got := range w.result() {
		if got != want[name] {
			w.Errorf("%s: got\n%.1500s\nwhere an unbroken run has\n%.1500s", name, got, want[name])
		}
	}
}

// answeredCalls counts the model's answers.
func (w *world) answeredCalls() (n int) {
	for _, req := range w.model.Requests() {
		if req.Fault == "" {
			n++
		}
	}
	return n
}

// unbroken fits labels.csv with no fault, and returns the result and the calls that it needed.
func unbroken(t *testing.T, provider string) (map[string]string, int) {
	w := newWorld(t, provider, modeltest.Options{})
	if e := w.exits(0, fitFile); e.at("best") != "v2" {
		t.Fatalf("the fit should discard v1 and keep v2:\n%s", e.stderr)
	}
	return w.result(), w.answeredCalls()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
