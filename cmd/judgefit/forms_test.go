//go:build !windows

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
)

const fakeModel = "openai/" + datadogtest.Model

func serveModel(t *testing.T, fault func(int, model.Request) modeltest.Fault) (*modeltest.Server, []string) {
	server := modeltest.Start(modeltest.Options{Answer: answer, Key: fakeKey, Fault: fault})
	t.Cleanup(server.Close)
	return server, modelEnv(server, "openai")
}

func mustMatch(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("no match for %s in:\n%s", pattern, text)
		}
	}
}

// runPrinted runs the command that text offers after the lead, with no terminal.
func runPrinted(t *testing.T, dir string, env []string, text, lead string) string {
	t.Helper()
	_, rest, _ := strings.Cut(text, lead)
	args := commandIn(rest)
	out, err := judgefit(dir, env, args...).CombinedOutput()
	if args == nil || err != nil {
		t.Fatalf("the command after %q, %q, gave %v:\n%s\n%s", lead, args, err, out, text)
	}
	return string(out)
}

func TestGuidedFitOfAFile(t *testing.T) {
	t.Parallel()
	server, env := serveModel(t, nil)
	dir := sampleDir(t, 60, "ok", "topic")
	s := startTerminal(t, 100, judgefit(dir, env, "fit", "labels.csv", "--model", fakeModel))
	s.answer("[x] ok", "")
	s.answer("[ ] topic", enter)
	s.answer("Proposed: grader.", down+enter)
	s.answer("Do the two kinds of error cost the same?", enter)
	s.answer("> balanced_accuracy", enter)
	s.answer(`What does "ok" mean`, "Was it applied?"+enter)
	s.answer("What do reviewers know", "It's a shop.\nIt ships by post."+enter)
	s.answer("ticket-r", "")
	s.answer("tokens of input", "")
	s.answer("Start the fit?", "")
	if n := len(server.Requests()); n > 0 {
		t.Errorf("%d calls came before the recap was confirmed", n)
	}
	s.answer("Not now", enter)
	text := s.end(0)
	mustMatch(t, text, `✓ What should the judge do\? replicator\n`, `\nv1 +kept +unseen 1\.00`, `\nReport: `,
		`judgefit fit labels.csv --label ok --framing replicator --question 'Was it applied\?' --note 'It'\\''s a shop.' --note 'It ships by post.' --metric balanced_accuracy `)
	mustMatch(t, runPrinted(t, dir, env, text, "with no questions"), `nothing\s+is\s+fitted\s+again`)
}

func TestGuidedFitOfAQueue(t *testing.T) {
	t.Parallel()
	fake := datadogtest.New(t, datadogtest.SupportReview())
	s := startTerminal(t, 40, judgefit(t.TempDir(), fake.Env(), "fit", "Support review", "--model", "datadog/"+fakeModel))
	for _, question := range []string{"How should judgefit reach Datadog?", "What should the judge do?", "cost the same?", "be scored on", "in your words?", "What do reviewers know", "Which application", "count as a pass?"} {
		s.answer(question, enter)
	}
	s.answer("Start the fit?", enter)
	s.answer("What should the evaluator be called?", " 2"+enter)
	s.answer("letters", "")
	s.answer("enter", "\x7f\x7f_2"+enter)
	s.answer("Create this evaluator, disabled?", enter)
	text := s.end(0)
	mustMatch(t, text, `\nEvaluator: follows_feedback_judge_2\nLink:      https://\S+/llm/evaluations\nStatus:    disabled — it scores nothing until you enable it\n$`)
	if fake.Evaluator("follows_feedback_judge_2") == nil {
		t.Error("the evaluator is not in Datadog")
	}
	_, recap, _ := strings.Cut(text, "The plan")
	recap, _, _ = strings.Cut(recap, "Estimated calls and cost")
	for line := range strings.SplitSeq(recap, "\n") {
		if ansi.StringWidth(line) > 40 {
			t.Errorf("this line is wider than the window: %q", line)
		}
	}
}

func TestInterruptedForm(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(*terminal){
		"Ctrl-C":  func(s *terminal) { s.answer("", ctrlC) },
		"SIGTERM": func(s *terminal) { s.check(s.cmd.Process.Signal(syscall.SIGTERM)) },
	} {
		t.Run(name, func(t *testing.T) {
			fake := datadogtest.New(t, datadogtest.SupportReview())
			s := startTerminal(t, 100, judgefit(t.TempDir(), fake.Env(), "fit", "Support review"))
			s.answer("How should judgefit reach Datadog?", enter)
			s.answer("What should the judge do?", enter)
			s.answer("cost the same?", "")
			interrupt(s)
			mustMatch(t, s.end(130), `To resume, run:\n +judgefit fit 'Support review' --framing grader --backend api\n$`)
		})
	}
}

var answered = []string{"fit", "labels.csv", "--framing", "grader", "--metric", "accuracy", "--question", "Applied?", "--note", "A shop.", "--model", fakeModel}

func TestInterruptedFitResumes(t *testing.T) {
	t.Parallel()
	var resumed atomic.Bool
	_, env := serveModel(t, func(n int, _ model.Request) modeltest.Fault {
		if n >= 20 && !resumed.Load() {
			return modeltest.Hang
		}
		return ""
	})
	dir := sampleDir(t, 60, "ok")
	s := startTerminal(t, 100, judgefit(dir, env, answered...))
	s.answer("Start the fit?", enter)
	s.answer("Cross-validating", "")
	s.answer("/42 ·", "")
	s.answer("tokens", ctrlC)
	text := s.end(130)
	mustMatch(t, s.raw(), `░ \d+/42`)
	mustMatch(t, text, `\nSpent:  \d+ calls`)
	resumed.Store(true)
	mustMatch(t, runPrinted(t, dir, env, text, "To resume"), `\nReport: `, `answered by stored replies`)
}

func TestDecliningSpendsNothing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ setting, keys, never string }{
		{"NO_COLOR=1", "n", `\x1b\[[\d;]*3[1-7]m`},
		{"TERM=dumb", "n" + enter, `\x1b`},
		{"TERM=dumb", "\x04", `\x1b`},
	} {
		server, env := serveModel(t, nil)
		s := startTerminal(t, 80, judgefit(sampleDir(t, 60, "ok"), append(env, c.setting), answered...))
		s.answer("Start the fit?", c.keys)
		mustMatch(t, s.end(0), "Stopped at your request")
		if n := len(server.Requests()); n > 0 {
			t.Errorf("%s: %d calls were made", c.setting, n)
		}
		if found := regexp.MustCompile(c.never).FindString(s.raw()); found != "" {
			t.Errorf("%s: the output holds %q", c.setting, found)
		}
	}
}

func TestPlainPromptsTakeTheProposals(t *testing.T) {
	t.Parallel()
	s := startTerminal(t, 80, judgefit(sampleDir(t, 60, "ok"), []string{"TERM=dumb"}, "fit", "labels.csv", "--model", "builtin"))
	s.answer("Proposed: grader.", "")
	for _, prompt := range []string{"Enter a number", "Enter a number", "Enter a number", "in your words?", "do not show?"} {
		s.answer(prompt, enter)
	}
	s.answer("Start the fit?", "y"+enter)
	mustMatch(t, s.end(0), `judgefit fit labels.csv --label ok --framing grader --metric balanced_accuracy --model builtin --yes\n`)
}

// A query would make these wait for a terminal that does not answer, and --json must not ask.
func TestTerminalIsNotAsked(t *testing.T) {
	t.Parallel()
	for code, commands := range map[int][][]string{
		0: {{}, {"--help"}, {"--version"}, {"completion", "--help"}, {"fit", "--help"}, {"inspect", "labels.csv"}},
		2: {{"fti"}, {"fit", "--lable"}, {"report", "extra"}, {"fit", "labels.csv", "--json"}},
	} {
		for _, args := range commands {
			s := startTerminal(t, 80, judgefit(sampleDir(t, 20, "ok"), nil, args...))
			s.end(code)
			if slices.ContainsFunc([]string{"\x1b]", "\x1b[c", "\x1b[?"}, func(query string) bool { return strings.Contains(s.raw(), query) }) {
				t.Errorf("%q queried the terminal: %q", args, s.raw())
			}
		}
	}
}

func TestColumnsAreSettledAtATerminal(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	rows := "customer_message,bot_reply,kb_answer,qa_verdict\n"
	for i, verdict := range slices.Repeat([]string{"pass", "fail", "pass", "skip"}, 5) {
		rows += fmt.Sprintf("Where is order %d,It is a %s on its way %[1]d,Orders take %[1]d days,%[3]s\n", i, verdict[:1], verdict)
	}
	must(t, os.WriteFile(filepath.Join(dir, "labels.csv"), []byte(rows), 0o600))
	s := startTerminal(t, 100, judgefit(dir, nil, "fit", "labels.csv", "--model", "builtin", "--framing", "grader", "--metric", "accuracy", "--question", "Right?", "--note", "None."))
	s.answer("kb_answer context Orders take 0 days", down+down+down+enter)
	s.answer("leave it out", strings.Repeat(down, 6)+enter)
	s.answer("kb_answer unused Orders take 0 days", enter)
	s.answer("What does skip mean?", enter)
	s.answer("Not now", enter)
	mustMatch(t, s.end(0), `--spelling skip= --input-column customer_message --output-column bot_reply --exclude-column kb_answer|--exclude-column kb_answer .*--spelling skip=`)
}
