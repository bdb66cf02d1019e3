package main

import (
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/run"
)

// Every release must pass these tests with the archives in testdata/format1 as they are.
// The first release wrote them; save_test.go there says how.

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
		if files := s.committed(); files[path.Join(s.sub, "stand_ins.json")] == "" || files[path.Join(s.sub, "fitted_on.json")] == "" {
			s.Error("git would not commit the stand-ins, or the rows that shaped the judge")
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

func TestFormat1IsRefittedFromGit(t *testing.T) {
	t.Parallel()
	s := openSaved(t, savedJudges["holdout"])
	s.checkOut()
	s.refit()
	if got, want := holdoutIn(t, s.read(run.RowsFile)), holdoutIn(t, s.savedFile(run.RowsFile)); !slices.Equal(got, want) {
		t.Errorf("the holdout is %v, and was %v", got, want)
	}
	if judges := s.use(0, "history").at("judges").([]any); len(judges) != 2 {
		t.Errorf("the folder's judges are %v", judges)
	}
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
