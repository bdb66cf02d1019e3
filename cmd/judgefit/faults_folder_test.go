package main

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
	"github.com/judgefit/judgefit/internal/run"
)

// folderCommands all open the run folder.
var folderCommands = [][]string{
	fitFile,
	{"report"},
	{"export", "--format", "json", "-o", "exported"},
	{"apply", "labels.csv", "-o", "judged.csv", "--yes"},
	{"check", "labels.csv"},
	{"suggest", "labels.csv", "-n", "2"},
}

func fitted(t *testing.T) *world {
	t.Parallel()
	w := newWorld(t, "openai", modeltest.Options{})
	w.exits(0, fitFile)
	return w
}

// refusesAll demands that no command calls the model or changes a file.
func (w *world) refusesAll(why string) {
	w.Helper()
	files, calls := filesIn(w.T, w.dir), w.answeredCalls()
	for _, args := range folderCommands {
		w.fails(w.finish(w.command(args)), why)
	}
	if !maps.Equal(files, filesIn(w.T, w.dir)) || w.answeredCalls() != calls {
		w.Errorf("%s, and yet a file was changed or a call made", why)
	}
}

func TestATornReplyLog(t *testing.T) {
	w := fitted(t)
	want, calls, log := w.result(), w.answeredCalls(), w.read(run.RepliesFile)
	w.write(run.RepliesFile, log[:len(log)-30])
	w.exits(0, fitFile)
	w.exits(0, fitFile)
	w.endsAs(want)

	// Without its config the run is worked out again from the log, and only the torn reply is paid for.
	must(t, os.Remove(w.path(run.ConfigFile)))
	w.exits(0, fitFile)
	w.endsAs(want)
	if w.answeredCalls() != calls+1 {
		t.Errorf("%d calls were repeated, want 1", w.answeredCalls()-calls)
	}
	for line := range strings.Lines(w.read(run.RepliesFile)) {
		if !json.Valid([]byte(line)) {
			t.Errorf("the log holds %q", line)
		}
	}
}

func TestADamagedConfig(t *testing.T) {
	w := fitted(t)
	want, calls, config := w.result(), w.answeredCalls(), w.read(run.ConfigFile)
	for _, damaged := range []string{"", config[:len(config)/2], "<<<<<<< HEAD\n" + config, "{}"} {
		w.write(run.ConfigFile, damaged)
		w.refusesAll("config.json is damaged")
	}

	// Whichever key is lost, a command works or says that the file is at fault.
	var keys map[string]json.RawMessage
	must(t, json.Unmarshal([]byte(config), &keys))
	for key := range keys {
		rest := maps.Clone(keys)
		delete(rest, key)
		w.write(run.ConfigFile, replyOf(rest).Text)
		if e := w.finish(w.command([]string{"report"})); e.code != 0 && !strings.Contains(e.stderr, "config.json is damaged") && !strings.Contains(e.stderr, "has not finished") {
			t.Errorf("without %s: %s", key, e.stderr)
		}
	}

	must(t, os.Remove(w.path(run.ConfigFile))) // as the hint says
	w.exits(0, fitFile)
	w.endsAs(want)
	if w.answeredCalls() != calls {
		t.Errorf("%d calls were repeated", w.answeredCalls()-calls)
	}
}

func TestADamagedSplit(t *testing.T) {
	w := fitted(t)
	w.write("split.json", "<<<<<<< HEAD\n"+w.read("split.json"))
	for _, args := range [][]string{fitFile, {"check", "labels.csv"}} {
		w.fails(w.finish(w.command(args)), "could pass for unseen ones")
	}
}

// The same run can end otherwise: with a higher limit.
func TestAFinishedRunIsNeverOverwritten(t *testing.T) {
	t.Parallel()
	want, _ := unbroken(t, "openai")
	w := newWorld(t, "openai", modeltest.Options{})
	kept := func(pattern, config string) {
		t.Helper()
		if copies, _ := filepath.Glob(w.path(pattern)); len(copies) != 1 || filesIn(t, filepath.Dir(copies[0]))[filepath.Base(copies[0])] != config {
			t.Fatalf("the earlier config is not kept as %s: %q", pattern, copies)
		}
	}
	w.exits(0, fitFile, "--max-iterations", "1")
	config := w.read(run.ConfigFile)
	w.exits(0, fitFile)
	kept("runs/*/config.json", config)
	if got := w.result()["the decisions"]; got != want["the decisions"] {
		t.Errorf("it ended with %s, want %s", got, want["the decisions"])
	}
}

func TestAFolderOfANewerFormat(t *testing.T) {
	w := fitted(t)
	const newer = `{"format": 99, "labels": "in another shape"}`
	w.write(run.ConfigFile, newer)
	w.write(run.ContentFile, "in another shape, with no line break")
	w.withDatadog(hardQueue(12), nil)
	w.refusesAll("has format 99")

	// A queue's content is fetched into the folder before its config is needed.
	must(t, os.Mkdir(w.path("topic"), 0o700))
	must(t, os.Rename(w.path(run.ConfigFile), w.path(filepath.Join("topic", run.ConfigFile))))
	files := filesIn(t, w.dir)
	w.fails(w.finish(w.command(fitQueue)), "upgrade judgefit")
	if !maps.Equal(files, filesIn(t, w.dir)) {
		t.Error("the folder was changed")
	}
}

func TestTwoProcessesOnOneFolder(t *testing.T) {
	t.Parallel()
	want, calls := unbroken(t, "openai")
	paused, resume := make(chan struct{}), make(chan struct{})
	var once sync.Once
	w := newWorld(t, "openai", modeltest.Options{Fault: func(_ int, req model.Request) modeltest.Fault {
		if req.SchemaName == "revise" {
			once.Do(func() { close(paused); <-resume })
		}
		return ""
	}})
	first := make(chan ending, 1)
	go func() { first <- w.finish(w.command(fitFile)) }()
	select {
	case <-paused:
	case e := <-first:
		t.Fatalf("the first fit ended early:\n%s", e.stderr)
	}
	func() {
		defer close(resume)
		w.refusesAll("another judgefit process is using")
	}()
	if e := <-first; e.code != 0 || w.answeredCalls() != calls {
		t.Fatalf("the first fit was disturbed, and made %d calls for %d:\n%s", w.answeredCalls(), calls, e.stderr)
	}
	w.endsAs(want)
}

// Teammates will edit the rubric, or the model, in config.json.
func TestAScoreBelongsToTheJudgeThatWasMeasured(t *testing.T) {
	w := fitted(t)
	config := w.read(run.ConfigFile)
	for _, edited := range []string{
		strings.ReplaceAll(config, mendingRule, "Be kind."),
		strings.ReplaceAll(config, w.modelName, "openai/another"),
	} {
		w.write(run.ConfigFile, edited)
		w.refusesAll("is not the one that was measured")
	}
	w.write(run.ConfigFile, config)
	w.exits(0, []string{"report"})
}

func TestARunUnderRunsSharesTheSplit(t *testing.T) {
	w := fitted(t)
	w.exits(0, fitFile, "--note", "This makes it another run.")
	earlier, _ := filepath.Glob(w.path("runs/*"))
	if len(earlier) != 1 {
		t.Fatalf("the earlier runs are %q", earlier)
	}
	if rows := w.exits(0, []string{"check", "labels.csv", "--dir", earlier[0], "--json"}).at("rows"); rows != 18.0 {
		t.Errorf("%v rows were checked, want the 18 of the holdout", rows)
	}
	w.exits(0, []string{"export", "--format", "json", "-o", "exported", "--dir", earlier[0]})
	w.exits(0, []string{"apply", "labels.csv", "-o", "judged.csv", "--yes", "--dir", earlier[0]})
}
