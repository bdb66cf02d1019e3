package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/judgefit/judgefit/internal/browsertest"
	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/model/modeltest"
	"github.com/judgefit/judgefit/internal/run"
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
	for line := ""; ; {
		line, err = p.stdout.ReadString('\n')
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
