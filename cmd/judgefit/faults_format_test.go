package main

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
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

// Every release must pass these tests with the archives in testdata/format1 as they are.
// The first release wrote them; save_test.go there says how.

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

func TestFormat1Opens(t *testing.T) {
	eachSaved(t, func(s *savedWorld) {
		// No key is lost between reading the config and writing it.
		var c run.Config
		must(s.T, json.Unmarshal([]byte(s.savedFile(run.ConfigFile)), &c))
		keeps(s.T, "config", parsed(s.T, s.savedFile(run.ConfigFile)), parsed(s.T, replyOf(c).Text))

		s.reportsItsScore()
		if page := s.read(path.Join(s.sub, run.PageFile)); s.queue == 0 && !strings.Contains(page, reasonMarker) {
			s.Error("the page shows no reviewer's reason")
		}
		s.judgesAsReleased()
		s.checksOnUnseenRowsAlone()
		suggest := []string{"suggest", s.source, "-n", "3"}
		if s.queue == 0 {
			suggest = append(suggest, "-o", "suggested.csv")
		}
		if rows, _ := s.use(0, suggest...).at("rows").([]any); len(rows) == 0 {
			s.Error("suggest picks no row")
		}

		now := filesIn(s.T, s.dir)
		for name, text := range s.saved {
			switch path.Base(name) {
			case run.MarkdownFile, run.PageFile: // report writes them
			case run.RepliesFile, run.ContentFile:
				if !strings.HasPrefix(now[name], text) {
					s.Errorf("%s has lost lines", name)
				}
			default:
				if now[name] != text {
					s.Errorf("%s was changed", name)
				}
			}
		}
	})
}

func TestFormat1OpensFromGit(t *testing.T) {
	eachSaved(t, func(s *savedWorld) {
		s.checkOut()
		s.reportsItsScore()
		s.judgesAsReleased()
		s.checksOnUnseenRowsAlone()
	})
}

func TestFormat1IsCompared(t *testing.T) {
	t.Parallel()
	s := openSaved(t, savedJudges["current_run"])
	s.checkOut()
	earlier := openSaved(t, savedJudges["earlier_run"]).sub
	e := s.use(0, "compare", s.source, "--run", path.Base(earlier), "--yes")
	keeps(t, "rows", float64(s.config().Rows.Holdout), e.at("rows"))
}

func TestFormat1IsScored(t *testing.T) {
	t.Parallel()
	s := openSaved(t, savedJudges["holdout"])
	e := s.use(0, "score", "--corpus", s.path(run.RowsFile), "--pred", s.path("predictions/final.jsonl"), "--split", "holdout", "--metric", "accuracy")
	for _, key := range []string{"headline", "deployable", "deployable_ci_95", "rows_scored"} {
		keeps(t, key, ending{stdout: s.savedFile(run.ScoresFile)}.at("final."+key), e.at(key))
	}
}

// The release's judges have a confidence field, but for one. Here Datadog takes it.
func TestFormat1PublishesAsMeasured(t *testing.T) {
	eachSaved(t, func(s *savedWorld) {
		publish := []string{"publish", "--backend", "api", "--ml-app", datadogtest.MLApp, "--eval-name", "again"}
		if s.archive == "builtin" {
			s.use(3, publish...)
			return
		}
		for side := range strings.FieldsSeq(s.passWhen) {
			publish = append(publish, "--pass-when", side)
		}
		s.datadog.Set(datadogtest.Faults{TakeConfidence: true})
		name := s.use(0, publish...).at("evaluator.name").(string)
		system := replyOf(ending{stdout: s.released("judge.json")}.at("system")).Text
		evaluator := replyOf(parsed(s.T, string(s.datadog.Evaluator(name)))).Text
		if !strings.Contains(evaluator, system) {
			s.Errorf("the evaluator lacks the system message %s:\n%s", system, evaluator)
		}
		// The config has now been written in today's format.
		s.reportsItsScore()
		s.judgesAsReleased()
	})
}

func TestFormat1IsMeasuredAgainWhereDatadogRefusesItsForm(t *testing.T) {
	t.Parallel()
	s := openSaved(t, savedJudges["holdout"])
	publish := []string{"publish", "--ml-app", "shop", "--pass-when", "true", "--eval-name", "again"}
	before := s.committed()
	if e := s.exits(2, publish); !strings.Contains(e.stderr, "--yes") {
		t.Errorf("a refused confidence field does not ask for --yes:\n%s", e.stderr)
	}
	if after := s.committed(); !maps.Equal(after, before) {
		t.Errorf("the failed publish changed the committed files, which are now %q", slices.Sorted(maps.Keys(after)))
	}
	if e := s.exits(0, publish, "--yes"); !strings.Contains(e.stderr, "Measured as it will ship") {
		t.Errorf("the new score is not shown:\n%s", e.stderr)
	}
	if c := s.config(); !c.Judge.Form.InlineConfidence {
		t.Error("the run does not hold the judge that shipped")
	}
	s.use(0, "report")
}

func TestFormat1RefusesAnEditedJudge(t *testing.T) {
	edits := map[string]func(*run.Config){
		"a rule is added": func(c *run.Config) {
			c.Judge.Rubric.Criteria[0].Rules = append(c.Judge.Rubric.Criteria[0].Rules, "Be kind.")
		},
		"a rule is removed":   func(c *run.Config) { c.Judge.Rubric.Criteria[0].Rules = nil },
		"evidence is removed": func(c *run.Config) { c.Judge.Evidence.Selectors = c.Judge.Evidence.Selectors[1:] },
		"the model differs":   func(c *run.Config) { c.Final.Model = "openai/other" },
	}
	eachSaved(t, func(s *savedWorld) {
		for name, edit := range edits {
			var c run.Config
			must(s.T, json.Unmarshal([]byte(s.savedFile(run.ConfigFile)), &c))
			before := replyOf(c).Text
			edit(&c)
			if replyOf(c).Text == before {
				continue
			}
			s.write(path.Join(s.sub, run.ConfigFile), replyOf(c).Text)
			e := s.finish(s.command([]string{"report"}, s.flagsFor("report")...))
			if e.code != 1 || !strings.Contains(e.stderr, "is not the one that was measured") {
				s.Errorf("%s, and report exits with %d:\n%s", name, e.code, e.stderr)
			}
		}
	})
}

func TestFormat1IsRefitted(t *testing.T) {
	eachSaved(t, func(s *savedWorld) {
		if strings.HasPrefix(s.sub, "runs/") {
			return
		}
		was := ending{stdout: s.savedFile(run.ConfigFile)}
		more := []string{"--note", "The desk is open on Sundays."}
		if s.queue > 0 {
			more = append(more, "--no-publish")
		}
		s.refit(more...)

		now := ending{stdout: s.read(path.Join(s.sub, run.ConfigFile))}
		if basis := now.at("score_basis"); basis != map[bool]string{true: run.CrossValidated, false: run.OnHoldout}[s.inSample] {
			s.Errorf("the new score's basis is %v", basis)
		}
		if now.at("started_from") != nil {
			s.Error("the new judge started from one that has read every train row, and has no stand-ins")
		}
		if got, want := holdoutIn(s.T, s.read(path.Join(s.sub, run.RowsFile))), holdoutIn(s.T, s.savedFile(run.RowsFile)); !slices.Equal(got, want) {
			s.Errorf("the holdout is %v, and was %v", got, want)
		}
		// The earlier judge can be compared on the holdout alone.
		compared := ending{stdout: replyOf(now.at("labels").([]any)[0]).Text}.at("against_previous.rows")
		if s.inSample && compared != nil || !s.inSample && compared != was.at("rows.holdout") {
			s.Errorf("the earlier judge was compared on %v rows, and %v were held out", compared, was.at("rows.holdout"))
		}

		kept, err := filepath.Glob(s.path(path.Join(s.sub, "runs", "*-"+was.at("run_id").(string)[:8])))
		must(s.T, err)
		if len(kept) != 1 {
			s.Fatalf("the earlier run is in %q", kept)
		}
		for name, text := range filesIn(s.T, kept[0]) {
			if text != s.savedFile(name) {
				s.Errorf("the earlier run's %s was changed", name)
			}
		}
		s.exits(0, []string{"report", "--dir", kept[0]})
	})
}

// holdoutIn lists the ids of the holdout in the text of a rows file.
func holdoutIn(t *testing.T, rows string) (ids []string) {
	for text := range strings.Lines(rows) {
		var line run.RowLine
		must(t, json.Unmarshal([]byte(text), &line))
		if line.Split == run.HoldoutSide {
			ids = append(ids, line.ID)
		}
	}
	slices.Sort(ids)
	return ids
}

// A script that runs the same fit each night must not get another judge, or a bill, by upgrading.
func TestFormat1KeepsItsJudgeWhenTheSameFitIsRunAgain(t *testing.T) {
	eachSaved(t, func(s *savedWorld) {
		if s.inSample {
			return // that is fitted again, for a true score
		}
		e := s.refit()
		if calls := e.at("calls"); e.at("calls.writer") != 0.0 || e.at("calls.judge").(float64) > 1 { // one tries Datadog's account
			s.Errorf("it made calls: %v", calls)
		}
		s.reportsItsScore()
		s.judgesAsReleased()
	})
}

// A reworded prompt is a new request, and may be paid for. One that the killed fit sent may not.
func TestFormat1InterruptedFitEnds(t *testing.T) {
	t.Parallel()
	s := openSaved(t, savedJudge{archive: "interrupted"})
	if e := s.use(2, "report"); !strings.Contains(e.stderr, "has not finished") {
		t.Errorf("report does not say that the fit is unfinished:\n%s", e.stderr)
	}
	s.saved["README.txt"], _, _ = strings.Cut(s.saved["README.txt"], " # killed")
	if e := s.refit(); e.at("status") != "fitted" {
		t.Errorf("its status is %v", e.at("status"))
	}
	for _, digest := range s.takeAsked() {
		if strings.Contains(s.released("paid.txt"), digest) {
			t.Errorf("the request %s was paid for again", digest)
		}
	}
	if got, want := holdoutIn(t, s.read(run.RowsFile)), holdoutIn(t, s.savedFile(run.RowsFile)); !slices.Equal(got, want) {
		t.Errorf("the holdout is %v, and was %v", got, want)
	}
}
