package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
	"github.com/judgefit/judgefit/internal/run"
)

// What the rows and the reviewers say, and the writer tries to repeat.
const (
	rowSecret    = "my account ROWMARK was charged twice on the first of the month"
	reasonSecret = "I rang this customer " + reasonMarker + " and they confirmed the whole story"
	chineseRow   = "我的账户在本月第一天被重复扣款了请尽快帮我处理这个问题"
)

var (
	keys    = []string{fakeKey, datadogtest.APIKey, datadogtest.AppKey, datadogtest.Token}
	private = []string{"ROWMARK", reasonMarker, reviewerMarker, chineseRow, "ticket-r"}
)

var simulatedText = regexp.MustCompile(`"Simulated: [^"]*"`)

// quotingAnswer fills every free field with a quotation: the draft, the changes, the
// error descriptions, the buckets' names, the evidence's rationale and the judge's reasoning.
// Only a change that has been refused is written without one.
func quotingAnswer(req model.Request) model.Reply {
	if revising(req) && strings.Contains(req.User, "it copies eight") {
		return answer(req)
	}
	var fields map[string]any
	reply := answer(req).Text
	if revising(req) {
		reply = `{"gap": "Simulated: a gap.", "edit": "add a rule", "text": "Simulated: a rule."}`
	} else if !judging(req) {
		reply = datadogtest.Simulate(datadogtest.Inference{User: req.User, Schema: req.Schema})
	}
	quotes, n := []string{rowSecret, strings.ToUpper(reasonSecret), chineseRow}, 0
	reply = simulatedText.ReplaceAllStringFunc(reply, func(string) string {
		n++
		return fmt.Sprintf(`"In case %d, see “%s”."`, n, quotes[(len(req.Schema)+n)%len(quotes)])
	})
	if json.Unmarshal([]byte(reply), &fields) != nil {
		return model.Reply{}
	}
	if judging(req) {
		fields["reasoning"] = "It says " + rowSecret
	}
	return replyOf(fields)
}

func secretQueue() *datadogtest.Queue {
	q := hardQueue(60)
	for _, row := range q.Rows {
		addToFinding(row, rowSecret+". "+chineseRow+"。")
		for i := range row.Annotations {
			row.Annotations[i].Reviewer, row.Annotations[i].Values[0].Reasoning = reviewerMarker, reasonSecret
		}
	}
	return q
}

func (w *world) saveSecretRows(words ...string) {
	rows := sampleRows(60, words...)
	for _, row := range rows {
		row["input"], row["reason"] = fmt.Sprint(row["input"], " ", rowSecret, ". ", chineseRow), reasonSecret
	}
	must(w.T, saveRows(filepath.Join(w.dir, "labels.csv"), rows))
}

// committed returns the files that git would commit from the run folder.
func (w *world) committed() map[string]string {
	git, err := exec.LookPath("git")
	if err != nil {
		w.Skip("git is needed to say what it would commit")
	}
	var names []byte
	repository := w.TempDir()
	for _, args := range [][]string{{"init", "-q"}, {"add", "-A", run.DefaultDir}, {"ls-files", "-z"}} {
		cmd := exec.CommandContext(w.Context(), git, args...)
		cmd.Dir, cmd.Env = w.dir, []string{"GIT_DIR=" + repository, "GIT_WORK_TREE=" + w.dir, "GIT_CONFIG_NOSYSTEM=1"}
		names, err = cmd.Output()
		must(w.T, err)
	}
	files := map[string]string{}
	for name := range strings.SplitSeq(strings.TrimSuffix(string(names), "\x00"), "\x00") {
		name = strings.TrimPrefix(name, run.DefaultDir+"/")
		files[name] = w.read(name)
	}
	return files
}

func (w *world) mustNotContain(markers []string, texts map[string]string) {
	w.Helper()
	for name, text := range texts {
		for _, marker := range markers {
			if at := strings.Index(strings.ToLower(text), strings.ToLower(marker)); at >= 0 {
				w.Errorf("%s holds %s: …%s", name, marker, text[max(at-150, 0):at+len(marker)])
			}
		}
	}
}

// checkLeaks searches all that the commands left. Each of the wanted files must be one that git commits.
func (w *world) checkLeaks(wanted ...string) {
	w.Helper()
	w.mustNotContain(keys, filesIn(w.T, w.dir))
	committed := w.committed()
	w.mustNotContain(private, committed)
	for _, pattern := range wanted {
		if !slices.ContainsFunc(slices.Collect(maps.Keys(committed)), func(name string) bool { match, _ := path.Match(pattern, name); return match }) {
			w.Errorf("git would not commit %s", pattern)
		}
	}
}

func TestAQueuesTextStaysPrivate(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "openai", modeltest.Options{Answer: quotingAnswer}).withDatadog(secretQueue(), nil)
	// Someone else's evaluator may quote what it likes, and a copy of it is kept.
	w.datadog.AddEvaluator("follows", false)
	w.datadog.SetEvaluator("follows", bytes.Replace(w.datadog.Evaluator("follows"), []byte("is polite"), []byte(rowSecret), 1))
	printed := map[string]string{}
	for i, args := range [][]string{
		append(slices.Clone(fitQueue), "--replace", "--accept-weak-evidence"),
		append(slices.Clone(fitQueue), "--replace", "--accept-weak-evidence", "--note", "This makes it another run.", "--fresh", "--exhaustive", "--json=false"),
		{"publish", "--replace", "--model", "openai/" + datadogtest.SecondModel, "--yes"},
		{"apply", "Many traces", "-o", filepath.Join(run.DefaultDir, "judged.csv"), "--yes"},
		{"check", "Many traces"},
		{"suggest", "Many traces", "-n", "2"},
		{"report"},
	} {
		e := w.exits(0, args)
		printed[fmt.Sprint("command ", i)] = e.stdout + e.stderr
	}
	w.mustNotContain(keys, printed)
	switch {
	case !strings.Contains(w.read("errors/v0.json"), "see “"):
		t.Error("the error descriptions quote no row, so the test proves nothing")
	case !strings.Contains(w.read(run.PageFile), "ROWMARK"):
		t.Error("the page shows no marked row, so the test proves nothing")
	case !strings.Contains(w.read("prompts/v1.md"), mendingRule):
		t.Error("the revised prompt has no new rule, so the test proves nothing")
	}
	for _, format := range []string{"json", "promptfoo", "mlflow", "datadog"} {
		w.exits(0, []string{"export", "--format", format, "-o", filepath.Join("exports", format)})
	}
	w.mustNotContain(private, filesIn(t, filepath.Join(w.dir, "exports")))
	for _, write := range w.datadog.Writes() {
		w.mustNotContain(slices.Concat(private, keys), map[string]string{"the evaluator": string(write.Body)})
	}
	w.checkLeaks("config.json", "evaluator_config.json", "evidence_map.json", "report.md", "prompts/v1.md", "runs/*/config.json")
}

func TestAFilesTextStaysPrivate(t *testing.T) {
	t.Parallel()
	// A writer that never stops quoting leaves its buckets as the failure modes.
	w := newWorld(t, "anthropic", modeltest.Options{Answer: func(req model.Request) model.Reply {
		req.User = strings.ReplaceAll(req.User, "it copies eight", "")
		return quotingAnswer(req)
	}})
	w.saveSecretRows("ok", "topic", "reviewers")
	for _, how := range []string{"--per-label", "--joint"} {
		for _, note := range []string{"One run.", "Another."} {
			w.exits(0, fitFile, "--label", "ok", "--label", "topic", how, "--note", note, "--runs", "1")
		}
	}
	w.checkLeaks("report.md", "runs/*/scores.json", "topic/config.json", "topic/prompts/v0.md", "ok/runs/*/report.md")
}

// A server may repeat the request in its error, and an error is recorded.
func TestAServersWordsOnARowAreNotCommitted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "openai", modeltest.Options{}).withDatadog(secretQueue(), nil)
	var refusing atomic.Bool
	w.env = append(w.env, shortTimeout, "OPENAI_BASE_URL="+behind(t, w.model.URL, func(w http.ResponseWriter, r *http.Request) bool {
		if !refusing.Load() || !bytes.Contains(bodyOf(r), []byte(`_eval"`)) {
			return false
		}
		http.Error(w, `{"error": {"message": "cannot process: `+rowSecret+`"}}`, http.StatusUnprocessableEntity)
		return true
	})+"/v1")
	refusing.Store(true)
	w.fails(w.finish(w.command(fitQueue)), "ROWMARK")
	w.checkLeaks("config.json")

	refusing.Store(false)
	w.exits(0, fitQueue)
	refusing.Store(true)
	w.exits(4, []string{"publish", "--eval-name", "other", "--model", "openai/" + datadogtest.SecondModel, "--yes"})
	w.checkLeaks("config.json", "report.md")
}

// echo refuses a request, and repeats all of its headers.
func echo(status int) gate {
	return func(w http.ResponseWriter, r *http.Request) bool {
		said := fmt.Sprint("refused ", r.Header["Authorization"], r.Header["X-Api-Key"], r.Header["Dd-Api-Key"], r.Header["Dd-Application-Key"], r.Header["Dd_api_key"], r.Header["Dd_application_key"])
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(map[string]any{"error": map[string]string{"message": said}, "errors": []string{said}})
		return true
	}
}

// TestKeysStayWhereTheyBelong has each service repeat the keys in its errors, and redirect to another server.
func TestKeysStayWhereTheyBelong(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("a redirect was followed: %s %s", r.Method, r.URL)
	}))
	t.Cleanup(elsewhere.Close)
	gates := map[string]gate{"401": echo(401), "400": echo(400), "500": echo(500), "redirect": func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, elsewhere.URL+r.URL.Path, http.StatusTemporaryRedirect)
		return true
	}}
	// Each service's start points a world at the gate, and returns the command.
	onDatadog := func(when string, env []string, flags ...string) func(*world, gate) []string {
		return func(w *world, g gate) []string {
			w.withDatadog(hardQueue(12), func(w http.ResponseWriter, r *http.Request) bool {
				return strings.Contains(r.Method+" "+r.URL.Path, when) && g(w, r)
			})
			// The fake pup is no part of the product, so nothing falls back to it.
			w.env = slices.Concat(w.env, env, []string{"PATH="})
			return slices.Concat(fitQueue, flags)
		}
	}
	onModel := func(variable, suffix, name string) func(*world, gate) []string {
		return func(w *world, g gate) []string {
			w.env = append(w.env, variable+"_BASE_URL="+behind(w.T, w.model.URL, g)+suffix, variable+"_API_KEY="+fakeKey)
			w.modelName = name
			return fitFile
		}
	}
	for service, start := range map[string]func(*world, gate) []string{
		"openai":    onModel("OPENAI", "/v1", "openai/simulated"),
		"anthropic": onModel("ANTHROPIC", "", "anthropic/simulated"),
		"base-url": func(w *world, g gate) []string {
			w.env = append(w.env, "JUDGEFIT_API_KEY="+fakeKey)
			return append(slices.Clone(fitFile), "--base-url", behind(w.T, w.model.URL, g)+"/v1")
		},
		"datadog":         onDatadog("", nil),
		"datadog-token":   onDatadog("", []string{"DD_ACCESS_TOKEN=" + datadogtest.Token}),
		"datadog-mcp":     onDatadog("", nil, "--backend", "mcp"),
		"datadog-write":   onDatadog("PUT ", nil),
		"datadog-traffic": onDatadog("/spans/events", nil),
		"datadog-model": func(w *world, g gate) []string {
			w.modelName = "datadog/openai/simulated"
			return onDatadog("/inference", nil)(w, g)
		},
	} {
		t.Run(service, func(t *testing.T) {
			t.Parallel()
			for name, g := range gates {
				var met atomic.Bool
				w := newWorld(t, "openai", modeltest.Options{})
				w.env = append(w.env, shortTimeout)
				e := w.finish(w.command(start(w, func(w http.ResponseWriter, r *http.Request) bool { met.Store(true); return g(w, r) }), "--runs", "1"))
				if !met.Load() || e.code == 0 && service != "datadog-traffic" {
					t.Errorf("%s: the fault was not met, or not reported:\n%s", name, e.stderr)
				}
				w.mustNotContain(keys, filesIn(t, w.dir))
				w.mustNotContain(keys, map[string]string{name + " stdout": e.stdout, name + " stderr": e.stderr})
			}
		})
	}
}

func TestFilesArePrivateToTheUser(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes")
	}
	w := fitted(t)
	w.exits(0, []string{"apply", "labels.csv", "-o", "judged.csv", "--yes"})
	for name := range filesIn(t, w.dir) {
		if info, err := os.Stat(filepath.Join(w.dir, name)); err != nil || info.Mode()&0o077 != 0 {
			t.Errorf("%s can be read by others: %v", name, err)
		}
	}
}
