// Package exports checks that the real promptfoo and the real MLflow each load an export,
// send a loopback model what judgefit sent it, and give judgefit's verdicts. Each is
// skipped unless its variable gives the program's absolute path:
//
//	npm install --prefix checks/exports
//	pip install -r checks/exports/requirements.txt
//	JUDGEFIT_PROMPTFOO=$PWD/checks/exports/node_modules/.bin/promptfoo JUDGEFIT_PYTHON=$(which python) go test -v ./checks/exports
package exports

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model/modeltest"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/run"
)

type judgeCase struct {
	name, provider string
	labels         []string
	spans          bool
}

var cases = []judgeCase{
	{name: "boolean", provider: "openai", labels: []string{"ok"}},
	{name: "categorical", provider: "anthropic", labels: []string{"topic"}},
	{name: "multi-select", provider: "openai", labels: []string{"issues"}},
	{name: "numeric", provider: "anthropic", labels: []string{"quality"}},
	{name: "joint", provider: "openai", labels: []string{"ok", "topic", "issues", "quality"}},
	{name: "bedrock", provider: "bedrock", labels: []string{"topic"}},
	{name: "claude on vertex", provider: "vertex", labels: []string{"topic"}},
	{name: "spans", provider: "openai", labels: []string{"ok"}, spans: true},
}

var (
	metrics  = map[string]string{"ok": "accuracy", "topic": "macro_f1", "issues": "mean_credit", "quality": "mae"}
	passWhen = map[string][]string{"ok": {"true"}, "topic": classes[1:], "issues": {classes[0], classes[2]}, "quality": {">=2", "<=4"}}
)

func TestTargets(t *testing.T) {
	if !slices.ContainsFunc(targets, func(target target) bool { return os.Getenv(target.variable) != "" }) {
		t.Skip("set JUDGEFIT_PROMPTFOO or JUDGEFIT_PYTHON to load the exports in the real promptfoo or MLflow")
	}
	judgefit := filepath.Join(t.TempDir(), "judgefit")
	if output, err := exec.Command("go", "build", "-o", judgefit, "../../cmd/judgefit").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			f := &fitted{judgeCase: c, program: judgefit, dir: t.TempDir()}
			f.model = modeltest.Start(modeltest.Options{Answer: simulate, Fault: newFaults(), Key: key})
			defer f.model.Close()
			f.fit(t)
			for _, target := range targets {
				t.Run(target.format, func(t *testing.T) { f.check(t, target) })
			}
		})
	}
}

// fitted is a finished fit, with the model that it was fitted on.
type fitted struct {
	judgeCase
	program, dir string
	model        *modeltest.Server
	run          *run.Run
	// sent is judgefit's request about each row with the judge that ships. A fit also tries others.
	sent map[int]modeltest.Received
}

func (f *fitted) judgefit(t *testing.T, args ...string) {
	cmd := command(t, f.dir, f.program, args...)
	cmd.Env = append(cmd.Env, modeltest.Env(f.provider, f.model.URL, key)...)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("judgefit %s: %v\n%s", args[0], err, output)
	}
}

func (f *fitted) fit(t *testing.T) {
	var rows []any
	for n := range rowCount {
		rows = append(rows, labelledRow(n, f.labels, f.spans))
	}
	save(t, filepath.Join(f.dir, "rows.json"), rows)
	args := []string{"fit", "rows.json", "--framing=grader", "--joint", "--runs=1", "--max-iterations=1", "--yes", "--model", f.provider + "/claude-simulated", "--note", notes[0], "--note", notes[1]}
	for _, name := range f.labels {
		args = append(args, "--label", name, "--metric", name+"="+metrics[name])
	}
	if f.provider == "openai" {
		args = append(args, "--base-url", f.model.URL+"/v1")
	}
	if f.spans {
		save(t, filepath.Join(f.dir, "map.json"), json.RawMessage(spanMap))
		args = append(args, "--evidence", "map.json")
	}
	f.judgefit(t, args...)

	finished, err := run.Load(filepath.Join(f.dir, run.DefaultDir))
	if err != nil {
		t.Fatal(err)
	}
	folder, config := finished.Folder, finished.Config
	defer folder.Close()
	if f.run, err = folder.Load(config); err != nil {
		t.Fatal(err)
	}
	f.sent = map[int]modeltest.Received{}
	for _, req := range f.model.Requests() {
		if req.System == finished.Prompt.System {
			f.sent[rowOf(req.Request)] = req
		}
	}
}

func (f *fitted) check(t *testing.T, target target) {
	program := os.Getenv(target.variable)
	if program == "" {
		t.Skipf("%s is not set", target.variable)
	}
	args := []string{"export", "--format", target.format, "-o", target.format}
	for _, name := range f.labels {
		for _, word := range passWhen[name] {
			args = append(args, "--pass-when", name+"="+word)
		}
	}
	f.judgefit(t, args...)
	var rows []map[string]any
	for n := range rowCount {
		rows = append(rows, variables(n))
	}
	before := len(f.model.Requests())
	verdicts := target.judge(t, program, filepath.Join(f.dir, target.format), rows)
	f.compareVerdicts(t, verdicts)
	f.compareRequests(t, f.model.Requests()[before:])
	if f.name == "boolean" || f.name == "categorical" { // one for each API
		checkFaults(t, target, program, filepath.Join(f.dir, target.format))
	}
}

func (f *fitted) compareVerdicts(t *testing.T, verdicts map[string]verdict) {
	tally := map[string]int{}
	for _, row := range f.run.Rows {
		got, pass := verdicts[row.ID], row.Passes[0]
		if pass.Failure != "" {
			tally["with no verdict"]++
			switch {
			case got.Pass:
				t.Errorf("%s has no verdict in judgefit, and passes in the target", row.ID)
			case len(got.Labels) > 0:
				t.Errorf("%s has no verdict in judgefit, and %v in the target", row.ID, got.Labels)
			case !strings.Contains(got.Error, "unreadable"):
				t.Errorf("%s has the error %q, want an unreadable reply", row.ID, got.Error)
			}
			continue
		}
		passes := true
		for i, l := range f.run.Labels {
			side, err := publish.ParseSide(l.Schema, passWhen[l.Schema.Name])
			if err != nil {
				t.Fatal(err)
			}
			passes = passes && side.Passes(pass.Label(i))
			var value label.Value
			if data, _ := json.Marshal(got.Labels[l.Schema.Name]); value.UnmarshalJSON(data) != nil || value != pass.Label(i) {
				t.Errorf("%s: %s is %v in judgefit, and %+v in the target", row.ID, l.Schema.Name, pass.Label(i), got)
			}
		}
		if passes {
			tally["passing"]++
		} else {
			tally["failing"]++
		}
		if got.Pass != passes {
			t.Errorf("%s: passing is %v in judgefit, and %+v in the target", row.ID, passes, got)
		}
	}
	t.Logf("rows: %v", tally)
	if len(tally) != 3 || len(verdicts) != rowCount {
		t.Errorf("want %d verdicts with each outcome among them, got %d", rowCount, len(verdicts))
	}
}

func (f *fitted) compareRequests(t *testing.T, requests []modeltest.Received) {
	if len(requests) != rowCount+1 {
		t.Errorf("want a request a row and one second try, got %d", len(requests))
	}
	for _, got := range requests {
		want := f.sent[rowOf(got.Request)]
		for name, pair := range map[string][2]any{
			"system message": {got.System, want.System}, "user message": {got.User, want.User}, "model": {got.Model, want.Model},
			"schema": {tokens(got.Schema), tokens(want.Schema)}, "schema name": {got.SchemaName, want.SchemaName}, "temperature": {got.Temperature, want.Temperature},
			"API version": {got.Header.Get("Anthropic-Version"), want.Header.Get("Anthropic-Version")},
		} {
			if !reflect.DeepEqual(pair[0], pair[1]) {
				t.Fatalf("the %s differs:\n got %q\nwant %q", name, fmt.Sprint(pair[0]), fmt.Sprint(pair[1]))
			}
		}
		if f.provider == "anthropic" && got.MaxTokens != want.MaxTokens {
			t.Errorf("max_tokens is %d, and was %d", got.MaxTokens, want.MaxTokens)
		}
		if !strings.Contains(got.System, notes[0]) || !strings.Contains(got.System, notes[1]) || !strings.Contains(got.User, inRows) {
			t.Errorf("the notes or the row did not arrive as they are:\n%s\n%s", got.System, got.User)
		}
	}
	t.Logf("compared %d requests with judgefit's", len(requests))
}

// tokens is each keyword of a schema in its order, whatever its spacing and escapes. The order
// of the keywords themselves means nothing, and Anthropic's SDK sorts them.
func tokens(schema []byte) map[string][]json.Token {
	var keywords map[string]json.RawMessage
	_ = json.Unmarshal(schema, &keywords) // the server has checked it
	all := map[string][]json.Token{}
	for keyword, value := range keywords {
		decoder := json.NewDecoder(bytes.NewReader(value))
		for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
			all[keyword] = append(all[keyword], token)
		}
	}
	return all
}
