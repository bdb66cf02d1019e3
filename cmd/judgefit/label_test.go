package main

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/judgefit/judgefit/internal/answers"
	"github.com/judgefit/judgefit/internal/browsertest"
	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/source"
)

const shownRow = `document.getElementById("row-id")?.textContent`

// labelPage is a running label command, with its page open.
type labelPage struct {
	*browsertest.Browser
	cmd    *exec.Cmd
	stdout *bufio.Reader
}

func openLabelPage(w *world, b *browsertest.Browser, args ...string) labelPage {
	cmd := w.command([]string{"label"}, args...)
	pipe, err := cmd.StdoutPipe()
	must(w.T, err)
	must(w.T, cmd.Start())
	w.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have ended
		_ = cmd.Wait()
	})
	p := labelPage{b, cmd, bufio.NewReader(pipe)}
	for {
		line, err := p.stdout.ReadString('\n')
		must(w.T, err)
		if strings.Contains(line, "http://") {
			b.Do(chromedp.Navigate(strings.TrimSpace(line)))
			b.Await(`document.querySelector("main:not([hidden]) .sides, .done") != null`)
			return p
		}
	}
}

// press types keys that lead to another row, and waits for it.
func (p labelPage) press(keys string) {
	p.Helper()
	before := p.Eval(shownRow)
	p.Type(keys)
	p.Await(fmt.Sprintf("String(%s) != %q", shownRow, before))
}

// rightKey is the answer that the shown row should get, and wrongKey the other.
func (p labelPage) rightKey() string {
	if strings.Contains(p.Eval(`document.getElementById("row").textContent`), datadogtest.CueBad) {
		return "n"
	}
	return "y"
}

func (p labelPage) wrongKey() string { return strings.Replace("yn", p.rightKey(), "", 1) }

func (p labelPage) says(text string) {
	p.Helper()
	p.Await(fmt.Sprintf("document.body.innerText.includes(%q)", text))
}

func TestFromNoLabelsToAFitByKeyboard(t *testing.T) {
	b := browsertest.Start(t, func(url string) bool { return strings.HasPrefix(url, "http://127.0.0.1:") })
	w := newWorld(t, "openai", modeltest.Options{Answer: answer})
	rows := sampleRows(90, "ok")
	for i, row := range rows {
		rows[i] = map[string]any{"id": row["id"], "input": row["input"], "output": row["output"]}
	}
	source := filepath.Join(w.dir, "raw.csv")
	must(t, saveRows(source, rows))
	original, err := os.ReadFile(source)
	must(t, err)

	page := openLabelPage(w, b, "raw.csv", "--reviewer", "ana")
	page.press("ok\tIs the reply polite?\r")
	page.press("r" + reasonMarker + "\r" + page.rightKey())
	page.press("s")
	page.press(page.wrongKey())
	page.press("u")
	for range 24 {
		page.press(page.rightKey())
	}
	unsaved := page.Eval(shownRow)
	must(t, page.cmd.Process.Kill())
	_ = page.cmd.Wait() // it was killed
	page.Type("y")
	page.says("This answer was not saved.")

	page = openLabelPage(w, b, "raw.csv", "--reviewer", "ana", "--label", "ok")
	page.says("25 labelled")
	page.Want(shownRow, unsaved)
	for range 15 {
		page.press(page.rightKey())
	}
	page.says("40 labelled")

	// A colleague gives a second opinion, which differs, and then settles the dispute.
	page = openLabelPage(w, b, "raw.csv", "--reviewer", "bo", "--label", "ok")
	page.press("]")
	page.Want(`document.querySelector(".ratings")`, "null")
	page.press(page.wrongKey())
	page.says("39 labelled")
	page.press("]")
	page.Want(`[...document.querySelectorAll(".ratings small")].map(e => e.textContent)`, "ana,bo")
	page.press(page.rightKey())
	page.says("No dispute is left.")
	page.Click("#finish")
	page.says("judgefit fit raw.csv --label ok")
	closing, err := io.ReadAll(page.stdout)
	must(t, err)
	must(t, page.cmd.Wait())
	if !strings.Contains(string(closing), "Saved 2 answers in raw.csv.labels.jsonl") {
		t.Errorf("the command ends with:\n%s", closing)
	}

	fit := w.exits(0, []string{"fit", "raw.csv", "--label", "ok", "--framing", "grader", "--metric", "accuracy", "--yes", "--json"})
	if got := fit.at("score.rows_scored"); got != 40.0 {
		t.Errorf("the fit scored %v rows, want 40", got)
	}
	if !strings.Contains(w.read(run.RowsFile), reasonMarker) {
		t.Error("the fit did not get the reason")
	}
	for _, want := range []string{"A reviewer settled 1 disputed row.", "Is the reply polite?"} {
		if !strings.Contains(w.read(run.PageFile), want) {
			t.Errorf("the report does not say %q", want)
		}
	}
	now, err := os.ReadFile(source)
	must(t, err)
	if string(now) != string(original) {
		t.Error("the source has changed")
	}
}

// rightAnswer is a judge that makes none of the simulated mistakes.
func rightAnswer(req model.Request) model.Reply {
	req.System += mendingRule
	return answer(req)
}

// ratedRows has a line for each of three reviewers. They agree with the cue, but for one of them on every fourth row.
func ratedRows(n int) (lines []map[string]any) {
	for i, row := range sampleRows(n, "ok") {
		for _, reviewer := range []string{"ana", "bo", "cy"} {
			ok := !strings.Contains(row["input"].(string), datadogtest.CueBad)
			if reviewer == "cy" && i%4 == 0 {
				ok = !ok
			}
			lines = append(lines, map[string]any{"id": row["id"], "input": row["input"], "output": row["output"], "ok": ok, "reviewer": reviewer})
		}
	}
	return lines
}

var fitRated = []string{"fit", "rated.csv", "--framing", "grader", "--metric", "accuracy", "--yes", "--json"}

// A judge that is always right agrees with 11 of 12 ratings, and two reviewers on 5 of 6 pairs.
func TestTheJudgeIsSetBesideTheReviewers(t *testing.T) {
	for rule, labelled := range map[string]float64{"leave-out": 60, "majority": 80} {
		w := newWorld(t, "openai", modeltest.Options{Answer: rightAnswer})
		must(t, saveRows(filepath.Join(w.dir, "rated.csv"), ratedRows(80)))
		fit := w.exits(0, fitRated, "--disputed", rule)
		for path, want := range map[string]float64{
			"unseen_score.rows_scored": labelled, "against_reviewers.rows": 80, "against_reviewers.judge": 11.0 / 12, "against_reviewers.reviewers": 5.0 / 6,
		} {
			if got, _ := fit.at(path).(float64); math.Abs(got-want) > 1e-9 {
				t.Errorf("with %s, %s is %v, want %v", rule, path, got, want)
			}
		}
		if want := "at least as often as another reviewer does"; !strings.Contains(w.read(run.MarkdownFile), want) {
			t.Errorf("with %s, the report does not say %q", rule, want)
		}
	}
}

func TestASlipGetsABlindSecondLook(t *testing.T) {
	b := browsertest.Start(t, func(url string) bool { return strings.HasPrefix(url, "http://127.0.0.1:") })
	w := newWorld(t, "openai", modeltest.Options{Answer: rightAnswer})
	var rows []map[string]any
	for i, line := range ratedRows(60) {
		if line["reviewer"] == "ana" {
			line["ok"] = line["ok"].(bool) != (i/3 == 7 || i/3 == 30) // two slips
			rows = append(rows, line)
		}
	}
	must(t, saveRows(filepath.Join(w.dir, "rated.csv"), rows))
	w.exits(0, fitRated)

	page := openLabelPage(w, b, "rated.csv", "--reviewer", "ana", "--label", "ok")
	page.Await(`document.querySelector("#list-rechecks[aria-pressed=true] small")?.textContent == "4"`)
	var slips []string
	for range 4 {
		page.Want(`document.querySelector(".ratings")`, "null")
		id, key := page.Eval(shownRow), page.rightKey()
		page.Type(key)
		page.Await(fmt.Sprintf(`String(%s) != %q || document.querySelector(".ratings") != null`, shownRow, id))
		if page.Eval(shownRow) == id {
			slips = append(slips, id)
			page.press(key)
		}
	}
	if len(slips) != 2 {
		t.Errorf("the answers differed on %v, want the 2 slips", slips)
	}
	page.says("You have looked at every row again.")

	// The page holds no lock on the run folder.
	if got := w.exits(0, fitRated).at("unseen_score.deployable"); got != 1.0 {
		t.Errorf("the score after the second look is %v, want 1", got)
	}
	if want := "A second look changed 2 of the 4 labels"; !strings.Contains(w.read(run.MarkdownFile), want) {
		t.Errorf("the report does not say %q", want)
	}
}

func TestASecondLookThatChangesNothingReachesTheReport(t *testing.T) {
	w := newWorld(t, "openai", modeltest.Options{Answer: rightAnswer})
	path := filepath.Join(w.dir, "rated.csv")
	must(t, saveRows(path, sampleRows(60, "ok")))
	first := w.exits(0, fitRated, "--label", "ok")
	data, err := source.Read([]string{path}, source.Options{Labels: []string{"ok"}, Labelling: true})
	must(t, err)
	row := data.Rows[0]
	must(t, answers.Append(path, answers.Entry{Kind: answers.Definition, Schema: &data.Labels[0]},
		answers.Entry{Kind: answers.Recheck, Ref: answers.RefOf(row), Label: "ok", Reviewer: "ana", Value: row.Ratings["ok"][0].Value}))
	if again := w.exits(0, fitRated, "--label", "ok"); again.at("run_id") != first.at("run_id") || first.at("run_id") == nil {
		t.Errorf("the run is %v, and was %v", again.at("run_id"), first.at("run_id"))
	}
	if want := "A second look changed 0 of the 1 label"; !strings.Contains(w.read(run.MarkdownFile), want) {
		t.Errorf("the report does not say %q", want)
	}
}
