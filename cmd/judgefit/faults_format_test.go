package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/model/modeltest"
	"github.com/judgefit/judgefit/internal/run"
)

// savedFit made testdata/format1.txtar. Its model is behind Datadog, whose replies are stored under no URL.
var savedFit = []string{
	"fit", "labels.csv", "--framing", "grader", "--metric", "accuracy", "--note", "Findings follow the ticket's number.",
	"--runs", "1", "--exhaustive", "--backend", "api", "--yes", "--json",
}

// savedWorld notes a digest of what each model call asks.
type savedWorld struct {
	*world
	asked sync.Map
}

func newSavedWorld(t *testing.T) *savedWorld {
	s := &savedWorld{world: newWorld(t, "openai", modeltest.Options{})}
	s.modelName = "datadog/openai/simulated"
	s.withDatadog(hardQueue(1), func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/inference") {
			s.asked.Store(fmt.Sprintf("%.6x", sha256.Sum256(bodyOf(r))), true)
		}
		return false
	})
	return s
}

func openSaved(t *testing.T) (*savedWorld, map[string]string) {
	t.Parallel()
	s := newSavedWorld(t)
	archive, err := txtar.ParseFile(filepath.Join("testdata", "format1.txtar"))
	must(t, err)
	must(t, os.Remove(filepath.Join(s.dir, "labels.csv")))
	must(t, txtar.Write(archive, s.dir))
	return s, filesIn(t, s.dir)
}

// keeps demands that every value of the saved JSON is still there. Keys may have been added.
func keeps(t *testing.T, path string, saved, now any) {
	t.Helper()
	object, isObject := saved.(map[string]any)
	for key, value := range object {
		inner, _ := now.(map[string]any)
		if key != "warnings" { // their wording is free
			keeps(t, path+"."+key, value, inner[key])
		}
	}
	list, isList := saved.([]any)
	if other, _ := now.([]any); isList && len(other) == len(list) {
		for i := range list {
			keeps(t, fmt.Sprint(path, ".", i), list[i], other[i])
		}
	} else if n, isNumber := saved.(float64); isNumber {
		if other, ok := now.(float64); !ok || math.Abs(other-n) > 1e-9 {
			t.Errorf("%s was %v, and is %v", path, saved, now)
		}
	} else if !isObject && !reflect.DeepEqual(saved, now) {
		t.Errorf("%s was %v, and is %v", path, saved, now)
	}
}

// Every release must pass the tests of format 1 with the saved folder as it is. Never make it again.
func TestFormat1Opens(t *testing.T) {
	s, saved := openSaved(t)
	score := ending{stdout: s.read(run.ScoresFile)}.at("final")

	// No key is lost between reading the config and writing it.
	var before, after any
	must(t, json.Unmarshal([]byte(s.read(run.ConfigFile)), &before))
	must(t, json.Unmarshal([]byte(replyOf(s.config()).Text), &after))
	delete(before.(map[string]any), "format") // it is migrated as it is read
	keeps(t, "config", before, after)

	keeps(t, "report", score, s.exits(0, []string{"report", "--json"}).at("fit.score"))
	page := s.read(run.PageFile)
	switch {
	case !strings.Contains(page, "ticket-r44."):
		t.Error("the page shows no rows")
	case !strings.Contains(page, reasonMarker):
		t.Error("the page shows no reasons")
	case !strings.Contains(s.read(run.MarkdownFile), mendingRule):
		t.Error("the Markdown report shows no winning prompt")
	}
	scored := s.exits(0, []string{"score", "--corpus", s.path(run.RowsFile), "--pred", s.path("predictions/final.jsonl"), "--split", "holdout", "--metric", "accuracy", "--json"})
	checked := s.exits(0, []string{"check", "labels.csv", "--min", "0.9", "--json"})
	for _, key := range []string{"headline", "deployable", "rows_scored"} {
		keeps(t, "score."+key, score.(map[string]any)[key], scored.at(key))
	}
	keeps(t, "check.holdout_rows", scored.at("rows_scored"), checked.at("rows"))
	keeps(t, "apply.answered", 10.0, s.exits(0, []string{"apply", "labels.csv", "-o", "judged.csv", "--yes", "--json"}).at("answered"))
	s.exits(0, []string{"export", "--format", "json", "-o", "exported"})

	now := filesIn(t, s.dir)
	if exported := now["exported/judge.json"]; !strings.Contains(exported, mendingRule) || !strings.Contains(exported, "Findings follow") {
		t.Errorf("the export lacks the rule or the note:\n%s", exported)
	}
	for name, text := range saved {
		if !strings.HasSuffix(name, run.MarkdownFile) && !strings.HasPrefix(now[name], text) {
			t.Errorf("%s was changed", name)
		}
	}
}

func TestFormat1OpensFromGit(t *testing.T) {
	s, _ := openSaved(t)
	committed := s.committed()
	for name := range filesIn(t, s.path("")) {
		if _, kept := committed[name]; !kept {
			must(t, os.Remove(s.path(name)))
		}
	}
	s.exits(0, []string{"report"})
	s.exits(0, []string{"check", "labels.csv", "--min", "0.9"})
	s.exits(0, []string{"apply", "labels.csv", "-o", "judged.csv", "--yes"})
	s.exits(0, []string{"export", "--format", "json", "-o", "exported"})
}

func TestFormat1PublishesAsMeasuredOrAsksToMeasureAgain(t *testing.T) {
	s, _ := openSaved(t)
	publish := []string{"publish", "--ml-app", "shop", "--pass-when", "true", "--eval-name"}
	before := s.committed()
	if e := s.exits(2, publish, "old"); !strings.Contains(e.stderr, "--yes") {
		t.Errorf("a refused confidence field does not ask for --yes:\n%s", e.stderr)
	}
	if after := s.committed(); !maps.Equal(after, before) {
		t.Errorf("the failed publish changed the committed files, which are now %q", slices.Sorted(maps.Keys(after)))
	}

	s.datadog.Set(datadogtest.Faults{TakeConfidence: true})
	s.exits(0, publish, "old")
	if c := s.config(); c.Judge.Form.InlineConfidence {
		t.Error("the form changed where Datadog takes it")
	}

	s.datadog.Set(datadogtest.Faults{})
	if e := s.exits(0, publish, "new", "--yes"); !strings.Contains(e.stderr, "Measured as it will ship") {
		t.Errorf("the new score is not shown:\n%s", e.stderr)
	}
	if c := s.config(); !c.Judge.Form.InlineConfidence {
		t.Error("the run does not hold the judge that shipped")
	}
}

// A reworded prompt is a new request, and may be paid for. One that the saved fit sent may not.
func TestFormat1Resumes(t *testing.T) {
	s, saved := openSaved(t)
	e := s.exits(0, savedFit)
	for digest := range strings.FieldsSeq(saved["requests.txt"]) {
		if _, again := s.asked.Load(digest); again {
			t.Errorf("the request %s was paid for again", digest)
		}
	}
	if _, err := os.Stat(s.path("runs")); err == nil {
		t.Errorf("it was taken for another run:\n%s", e.stderr)
	}
	for line := range strings.Lines(saved[run.DefaultDir+"/split.json"]) {
		if side := strings.Trim(line, " ,\n"); strings.HasSuffix(side, `"`) && !strings.Contains(s.read("split.json"), side) {
			t.Errorf("the split no longer has %s", side)
		}
	}
	t.Logf("calls: %v", e.at("calls"))
}

func TestFormat1RefusesAnEditedJudge(t *testing.T) {
	s, _ := openSaved(t)
	s.write(run.ConfigFile, strings.ReplaceAll(s.read(run.ConfigFile), mendingRule, "Be kind."))
	s.fails(s.finish(s.command([]string{"report"})), "is not the one that was measured")
}
