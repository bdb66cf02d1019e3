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
	docsCommand = regexp.MustCompile(`^(?:judgefit|go run \./cmd/judgefit) ([^#]*)`)
	docsWord    = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
	docsLink    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	docsHeading = regexp.MustCompile(`(?m)^#+ (.*)`)
	docsResult  = regexp.MustCompile(`Catches \d+ of .*|judgefit check .*|Evaluator: .*|Judged \d+ .*`)
	notInAnchor = regexp.MustCompile(`[^\w -]`)
	localServer = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)
)

const tutorial = "../../docs/tutorial.md"

func manualPages() []string {
	pages, _ := filepath.Glob("../../docs/*.md")
	return append(pages, "../../README.md", "../../CHANGELOG.md", "../../skills/judgefit/SKILL.md")
}

func readPage(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(page)
	must(t, err)
	return string(text)
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	for _, page := range manualPages() {
		for _, link := range docsLink.FindAllStringSubmatch(readPage(t, page), -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s has a dead link: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(readPage(t, target)), anchor) {
				t.Errorf("%s links to #%s, which %s lacks", page, anchor, target)
			}
		}
	}
}

func anchors(text string) []string {
	var all []string
	for _, heading := range docsHeading.FindAllStringSubmatch(text, -1) {
		words := notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), "")
		all = append(all, strings.ReplaceAll(words, " ", "-"))
	}
	return all
}

// TestTheManualsCommandsRun runs the commands of each page's sh blocks, in order.
func TestTheManualsCommandsRun(t *testing.T) {
	for _, page := range manualPages() {
		var lines []string
		for _, block := range shellBlock.FindAllStringSubmatch(readPage(t, page), -1) {
			lines = append(lines, strings.Split(strings.ReplaceAll(block[1], "\\\n", ""), "\n")...)
		}
		if !slices.ContainsFunc(lines, docsCommand.MatchString) {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			if page == filepath.FromSlash(tutorial) {
				followTutorial(t, lines)
			} else {
				runPage(t, lines)
			}
		})
	}
}

// reader is someone who types the manual's commands.
type reader struct {
	*testing.T
	dir string
	env []string
	// fitFlags are added to each fit.
	fitFlags []string
}

// follow runs a judgefit command. One that would ask questions passes when the command that it prints does.
func (r reader) follow(line string) string {
	var args []string
	for _, word := range docsWord.FindAllString(line, -1) {
		args = append(args, strings.Trim(word, `"'`))
	}
	if args[0] == "label" {
		args = append(args, "--help") // it would wait for a person, so only its flags are checked
	}
	out, code := r.typed(args)
	if printed := commandIn(out); code == 2 && printed != nil {
		out, code = r.typed(printed)
	}
	if code != 0 {
		r.Fatalf("judgefit %s exited with %d:\n%s", line, code, out)
	}
	return out
}

func (r reader) typed(args []string) (string, int) {
	if args[0] == "fit" {
		args = slices.Insert(args, 1, r.fitFlags...)
	}
	cmd := exec.CommandContext(r.Context(), filepath.Join(ownPrograms(), "judgefit"), args...)
	cmd.Dir, cmd.Env = r.dir, []string{"PATH=" + ownPrograms()}
	if args[0] != "demo" { // it needs no key
		cmd.Env = slices.Concat(r.env, cmd.Env)
	}
	out, err := cmd.CombinedOutput()
	return string(out), exitCode(err)
}

// followTutorial starts with only what a clone has, and must reach the results that the page shows.
func followTutorial(t *testing.T, lines []string) {
	service := datadogtest.New(t)
	service.AnswerWith(datadogtest.SimulateWithDemo)
	r := reader{T: t, dir: t.TempDir(), env: service.Env()}
	must(t, os.CopyFS(filepath.Join(r.dir, "docs"), os.DirFS("../../docs")))
	var printed strings.Builder
	for _, line := range lines {
		program, rest, _ := strings.Cut(line, " ")
		switch program {
		case "", "go": // the test has built the command and started the fake
		case "cd":
			r.dir = filepath.Join(r.dir, rest)
		case "judgefit":
			printed.WriteString(r.follow(strings.TrimSuffix(rest, " --open"))) // there is no browser
		default:
			cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
			cmd.Dir = r.dir
			must(t, cmd.Run())
		}
	}
	for _, want := range docsResult.FindAllString(readPage(t, tutorial), -1) {
		if !strings.Contains(printed.String(), want) {
			t.Errorf("the tutorial shows %q, but its commands print:\n%s", want, &printed)
		}
	}
}

// runPage works in a folder that has the files which the pages name, and a fit of labels.csv.
func runPage(t *testing.T, lines []string) {
	server := modeltest.Start(modeltest.Options{Answer: answer})
	defer server.Close()
	service := datadogtest.New(t, datadogtest.Samples()...)
	service.AnswerWith(simulate)
	r := reader{T: t, dir: t.TempDir(), env: slices.Concat(modelEnv(server, "openai"), service.Env())}
	// The fake organisation has one model, which is not the default.
	r.fitFlags = []string{"--model", "openai/" + datadogtest.Model, "--price", datadogtest.Model + "=1,1"}
	writePageFiles(t, r.dir)

	const fitFile = "fit labels.csv"
	fitted := ""
	for _, line := range lines {
		command := docsCommand.FindStringSubmatch(localServer.ReplaceAllString(line, server.URL))
		if command == nil {
			continue
		}
		verb, _, _ := strings.Cut(command[1], " ")
		needsJudge := !slices.Contains([]string{"demo", "inspect", "label"}, verb)
		if verb == "fit" {
			fitted = command[1]
		} else if needsJudge && !strings.HasPrefix(fitted, fitFile) {
			r.follow(fitFile)
			fitted = fitFile
		}
		r.follow(command[1])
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
