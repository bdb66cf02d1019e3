package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/model/modeltest"
)

var (
	shellBlock  = regexp.MustCompile("(?s)```sh\n(.*?)```")
	docsCommand = regexp.MustCompile(`(?m)^(?:judgefit|go run \./cmd/judgefit) ([^#\n]*)`)
	docsWord    = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
	docsLink    = regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
	localServer = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)
)

// TestTheManualsCommandsRun runs each judgefit command of each page, in order, in a folder
// that has the files which the pages name and a fit of labels.csv. A command that would
// ask questions passes when the command that it prints does.
func TestTheManualsCommandsRun(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range docsLink.FindAllStringSubmatch(string(text), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s has a dead link: %v", page, err)
			}
		}
		var lines []string
		for _, block := range shellBlock.FindAllStringSubmatch(string(text), -1) {
			for _, command := range docsCommand.FindAllStringSubmatch(strings.ReplaceAll(block[1], "\\\n", ""), -1) {
				lines = append(lines, command[1])
			}
		}
		if lines != nil {
			t.Run(filepath.Base(page), func(t *testing.T) {
				t.Parallel()
				runPage(t, lines)
			})
		}
	}
}

func runPage(t *testing.T, lines []string) {
	server := modeltest.Start(modeltest.Options{Answer: answer})
	defer server.Close()
	service := datadogtest.New(t, datadogtest.Samples()...)
	service.AnswerWith(simulate)
	dir := t.TempDir()
	writePageFiles(t, dir)
	env := slices.Concat(modelEnv(server, "openai"), service.Env(), []string{"PATH=" + ownPrograms()})

	typed := func(args []string) (string, int) {
		if args[0] == "fit" {
			// The fake organisation has one model, which is not the default.
			args = slices.Insert(args, 1, "--model", "openai/"+datadogtest.Model, "--price", datadogtest.Model+"=1,1")
		}
		cmd := exec.CommandContext(t.Context(), filepath.Join(ownPrograms(), "judgefit"), args...)
		cmd.Dir, cmd.Env = dir, env
		if args[0] == "demo" {
			cmd.Env = []string{"PATH=" + ownPrograms()} // it needs no key
		}
		out, err := cmd.CombinedOutput()
		return string(out), exitCode(err)
	}
	const fitFile = "fit labels.csv"
	fitted := ""
	for _, line := range lines {
		steps := []string{line}
		verb, _, _ := strings.Cut(line, " ")
		if verb == "label" {
			steps = []string{line + " --help"} // it would wait for a person, so only its flags are checked
		} else if verb == "fit" {
			fitted = line
		} else if verb != "demo" && verb != "inspect" && !strings.HasPrefix(fitted, fitFile) {
			steps, fitted = []string{fitFile, line}, fitFile
		}
		for _, step := range steps {
			var args []string
			for _, word := range docsWord.FindAllString(localServer.ReplaceAllString(step, server.URL), -1) {
				args = append(args, strings.Trim(word, `"'`))
			}
			out, code := typed(args)
			if printed := commandIn(out); code == 2 && printed != nil {
				out, code = typed(printed)
			}
			if code != 0 {
				t.Fatalf("judgefit %s exited with %d:\n%s", step, code, out)
			}
		}
	}
}

func writePageFiles(t *testing.T, dir string) {
	rows := sampleRows(150, "ok")
	for i, row := range rows {
		row["context"] = "The order shipped on Monday."
		if i >= 100 {
			delete(row, "ok")
			delete(row, "reason")
			delete(row, "reviewer")
		}
	}
	for name, part := range map[string][]map[string]any{"labels.csv": rows[:60], "new-labels.csv": rows[60:100], "backlog.csv": rows[100:]} {
		if err := saveRows(filepath.Join(dir, name), part); err != nil {
			t.Fatal(err)
		}
	}
	for name, text := range map[string]string{
		"rubric.md":         "Go by what the review tool found.\n" + mendingRule,
		"scores.json":       `{"data":[{"id":"s1","name":"ok","dataType":"BOOLEAN","value":true,"source":"ANNOTATION","subject":{"kind":"trace","id":"t1"}}]}`,
		"observations.json": `{"data":[{"id":"o1","traceId":"t1","type":"SPAN","name":"bot","startTime":"2026-09-01T10:00:00Z","input":"Hello","output":"Hi"}]}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
