package main

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
	"github.com/judgefit/judgefit/internal/run"
)

// savedJudge is a judge in an archive. sub is its subfolder of the run folder, and queue
// the number of labelled rows where the source is a queue.
type savedJudge struct {
	archive, sub string
	queue        int
	inSample     bool
	// passWhen holds the passing sides to publish it with.
	passWhen string
}

var savedJudges = map[string]savedJudge{
	"holdout":           {archive: "holdout", passWhen: "true"},
	"in_sample":         {archive: "in_sample", inSample: true, passWhen: "true"},
	"builtin":           {archive: "builtin"},
	"published":         {archive: "published", queue: 21, inSample: true, passWhen: "true"},
	"inline_confidence": {archive: "inline_confidence", queue: 44, passWhen: "true"},
	"placeholder":       {archive: "placeholder", inSample: true, passWhen: "true"},
	"joint":             {archive: "joint", inSample: true, passWhen: "issues=slow quality=>=3"},
	"per_label":         {archive: "per_label", sub: "topic", inSample: true, passWhen: "billing"},
	"current_run":       {archive: "earlier_run", passWhen: "true"},
	"earlier_run":       {archive: "earlier_run", sub: "runs/*", inSample: true, passWhen: "true"},
}

// savedWorld is a world in which an archive has been unpacked.
type savedWorld struct {
	*world
	savedJudge
	source string
	// saved holds the archive's files.
	saved map[string]string

	mutex sync.Mutex
	asked []string
}

func openSaved(t *testing.T, judge savedJudge) *savedWorld {
	s := &savedWorld{savedJudge: judge, source: "labels.csv"}
	s.world = newWorld(t, "openai", modeltest.Options{Answer: s.answer})
	s.withDatadog(hardQueue(max(judge.queue, 1)), nil)
	s.datadog.AnswerWith(func(call datadogtest.Inference) string {
		return s.answer(model.Request{System: call.System, User: call.User, Schema: call.Schema}).Text
	})
	if judge.queue > 0 {
		s.source = "Many traces"
	}
	archive, err := zip.OpenReader(filepath.Join("testdata", "format1", judge.archive+".zip"))
	must(t, err)
	must(t, os.Remove(filepath.Join(s.dir, "labels.csv")))
	must(t, os.CopyFS(s.dir, archive))
	must(t, archive.Close())
	s.saved = filesIn(t, s.dir)
	found, err := filepath.Glob(s.path(judge.sub))
	must(t, err)
	s.sub = strings.Trim(filepath.ToSlash(strings.TrimPrefix(found[0], s.path(""))), "/")
	return s
}

// eachSaved runs a test on each saved judge.
func eachSaved(t *testing.T, test func(*savedWorld)) {
	t.Parallel()
	for name, judge := range savedJudges {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(openSaved(t, judge))
		})
	}
}

// answer notes a digest of the call's messages, in the form of the archives' asked.txt.
func (s *savedWorld) answer(req model.Request) model.Reply {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.asked = append(s.asked, fmt.Sprintf("%.6x", sha256.Sum256([]byte(req.System+"\x00"+req.User))))
	return answer(req)
}

// takeAsked returns the digests of the calls since it was last called.
func (s *savedWorld) takeAsked() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	digests := slices.Compact(slices.Sorted(slices.Values(s.asked)))
	s.asked = nil
	return digests
}

// use runs a command on the saved judge.
func (s *savedWorld) use(code int, args ...string) ending {
	s.Helper()
	return s.exits(code, args, s.flagsFor(args[0])...)
}

func (s *savedWorld) flagsFor(command string) []string {
	flags := []string{"--dir", path.Join(run.DefaultDir, s.sub), "--json"}
	if s.archive == "in_sample" && slices.Contains([]string{"apply", "check", "suggest"}, command) {
		flags = append(flags, "--model", s.modelName) // this confirms that the fake is on another port now
	}
	return flags
}

// savedFile is one of the judge's files as the archive has it, and released what the first release made with the judge.
func (s *savedWorld) savedFile(name string) string {
	return s.saved[path.Join(run.DefaultDir, s.sub, name)]
}
func (s *savedWorld) released(name string) string { return s.saved[path.Join("released", s.sub, name)] }

// savedFit is the last fit command in the archive's README.txt.
func (s *savedWorld) savedFit() []string {
	readme := s.saved["README.txt"]
	return commandIn(" " + readme[strings.LastIndex(readme, "judgefit fit"):])
}

// refit runs that command again, with more flags.
func (s *savedWorld) refit(more ...string) ending {
	s.Helper()
	e := s.finish(judgefit(s.dir, s.env, slices.Concat(s.savedFit(), more, []string{"--json"})...))
	if e.code != 0 {
		s.Fatalf("the fit exits with %d:\n%s", e.code, e.stderr)
	}
	return e
}

// checkOut leaves of the run folder what git would commit.
func (s *savedWorld) checkOut() {
	committed := s.committed()
	must(s.T, os.RemoveAll(s.path("")))
	for name, text := range committed {
		must(s.T, os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
		s.write(name, text)
	}
}

func parsed(t *testing.T, text string) (value any) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &value))
	return value
}

// keeps demands that every value of the saved JSON is still there. Keys may have been added, and nulls filled.
func keeps(t *testing.T, path string, saved, now any) {
	t.Helper()
	switch saved := saved.(type) {
	case map[string]any:
		inner, _ := now.(map[string]any)
		for key, value := range saved {
			if value != nil && key != "warnings" { // their wording is free
				keeps(t, path+"."+key, value, inner[key])
			}
		}
	case []any:
		other, _ := now.([]any)
		if len(other) != len(saved) {
			t.Errorf("%s was %v, and is %v", path, saved, now)
			return
		}
		for i := range saved {
			keeps(t, fmt.Sprint(path, ".", i), saved[i], other[i])
		}
	case float64:
		other, isNumber := now.(float64)
		if !isNumber || math.Abs(other-saved) > 1e-9 {
			t.Errorf("%s was %v, and is %v", path, saved, now)
		}
	default:
		if !reflect.DeepEqual(saved, now) {
			t.Errorf("%s was %v, and is %v", path, saved, now)
		}
	}
}

func (s *savedWorld) reportsItsScore() {
	e := s.use(0, "report")
	labels := ending{stdout: s.savedFile(run.ConfigFile)}.at("labels").([]any)
	keeps(s.T, "score", labels[0].(map[string]any)["score"], e.at("fit.score"))
	if basis := e.at("fit.score_basis"); (basis == run.OnTrainRows) != s.inSample {
		s.Errorf("score_basis is %v", basis)
	}
	if report := s.read(path.Join(s.sub, run.MarkdownFile)); strings.Contains(report, "in-sample") != s.inSample {
		s.Errorf("the score is in-sample: %v, and the report is:\n%s", s.inSample, report)
	}
}

func (s *savedWorld) judgesAsReleased() {
	s.takeAsked()
	s.use(0, "apply", s.source, "-o", "judged.csv", "--yes")
	if got, want := s.takeAsked(), strings.Fields(s.released("asked.txt")); !slices.Equal(got, want) {
		s.Errorf("apply sent the messages %v, and the first release %v", got, want)
	}
	// The first release left an inline confidence in the reasoning.
	want := strings.ReplaceAll(s.released("judged.csv"), " Confidence: 90%", "")
	if got := filesIn(s.T, s.dir)["judged.csv"]; got != want {
		s.Errorf("apply wrote\n%s\nand the first release\n%s", got, want)
	}
	if s.archive == "builtin" {
		return
	}
	s.use(0, "export", "--format", "json", "-o", "exported")
	keeps(s.T, "judge.json", parsed(s.T, s.released("judge.json")), parsed(s.T, filesIn(s.T, s.dir)["exported/judge.json"]))
}

// checksOnUnseenRowsAlone demands that check knows the train rows.
func (s *savedWorld) checksOnUnseenRowsAlone() {
	e := s.finish(s.command([]string{"check", s.source}, s.flagsFor("check")...))
	holdout := ending{stdout: s.saved[path.Join(run.DefaultDir, run.ConfigFile)]}.at("rows.holdout")
	if holdout == nil || holdout == 0.0 {
		if e.code != 3 {
			s.Errorf("check exits with %d on rows that all shaped the judge:\n%s", e.code, e.stderr)
		}
	} else if e.code != 0 || e.at("rows") != holdout {
		s.Errorf("check exits with %d on %v rows, and %v were held out:\n%s", e.code, e.at("rows"), holdout, e.stderr)
	}
}
