// This test made the archives beside it. It belongs to the first release, and uses that release's fakes.
// To add a folder, copy it into cmd/judgefit of a checkout of commit 44beaa2, and run there:
//
//	go build -o released . && RELEASED=$PWD/released OUT=FOLDER go test -run TestSave/NAME .
//
// Each archive's README.txt lists its commands.
// Never edit an archive, or make one again: they stand for what users have on their disks.
package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
	"github.com/judgefit/judgefit/internal/run"
)

const (
	header = `A run folder of format 1. The first release (commit 44beaa2) wrote it, and save_test.go packed it. Never edit it.
The rows are made up, and the model and Datadog were simulated. The commands were:

%s
released/ has what that release then did with each judge: judge.json from "export --format json",
judged.csv from "apply", and in asked.txt a digest of the messages of each of apply's calls.
paid.txt has the same digest for each call of the commands above.
`
	// Replies of a model behind Datadog are stored under no URL, so they can be used again on any port.
	behindDatadog = " --model datadog/openai/simulated --backend api"
	grader        = " --framing grader --metric accuracy --runs 1 --yes"
	published     = " --ml-app support-bot --eval-name follows --pass-when true"
)

var folders = map[string]func(*saver){
	"holdout": func(s *saver) {
		s.rows(sampleRows(46, "ok", "pending"))
		s.run(0, "fit labels.csv --note Findings_follow_the_number."+grader+behindDatadog)
	},
	"in_sample": func(s *saver) {
		s.rows(sampleRows(21, "ok", "pending"))
		s.run(0, "fit labels.csv --framing grader --metric balanced_accuracy --model openai/simulated --yes")
	},
	"builtin": func(s *saver) {
		s.rows(demoRows(s.T, 100))
		s.run(0, "fit labels.csv --framing grader --metric balanced_accuracy --model builtin")
	},
	"published": func(s *saver) {
		s.queue(21)
		s.run(0, "fit Many_traces"+grader+behindDatadog+published)
	},
	"inline_confidence": func(s *saver) {
		s.queue(44)
		s.datadog.Set(datadogtest.Faults{RefuseConfidence: true})
		s.run(0, "fit Many_traces"+grader+behindDatadog+published)
	},
	"placeholder": func(s *saver) {
		rows := sampleRows(21, "ok", "pending")
		for _, row := range rows {
			row["policy"] = "Answer within a day."
		}
		s.rows(rows)
		s.run(0, "fit labels.csv --context-column policy"+grader+behindDatadog)
		s.run(0, "publish --placeholder policy=meta.metadata.policy --yes"+published)
	},
	"joint": func(s *saver) {
		s.rows(sampleRows(20, "issues", "quality", "pending"))
		s.run(0, "fit labels.csv --label issues --label quality --joint --framing grader --metric issues=macro_f1 --metric quality=mae --runs 1 --yes"+behindDatadog)
	},
	"per_label": func(s *saver) {
		s.rows(sampleRows(18, "ok", "topic", "pending"))
		s.run(0, "fit labels.csv --label ok --label topic --per-label"+grader+behindDatadog)
		s.judges = []string{"ok", "topic"}
	},
	"interrupted": func(s *saver) {
		s.rows(sampleRows(46, "ok", "pending"))
		s.killAt = 45
		s.run(-1, "fit labels.csv --concurrency 1"+grader+behindDatadog)
		s.judges = nil
	},
	"earlier_run": func(s *saver) {
		s.rows(sampleRows(21, "ok"))
		s.run(0, "fit labels.csv"+grader+behindDatadog)
		s.rows(sampleRows(44, "ok", "pending"))
		s.run(0, "fit labels.csv"+grader+behindDatadog)
		earlier, _ := os.ReadDir(s.path("runs"))
		s.judges = []string{"", "runs/" + earlier[0].Name()}
	},
}

// demoRows are the demo's, on which the word counter keeps edits. Only the first ones keep their label.
func demoRows(t *testing.T, labelled int) (rows []map[string]any) {
	data, err := os.ReadFile("../../internal/demo/support.csv")
	must(t, err)
	records, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	must(t, err)
	for i, record := range records[1:] {
		row := map[string]any{"id": record[0], "input": record[1], "output": record[2]}
		if i < labelled {
			row["acceptable"], row["reason"] = record[3], reasonMarker
		}
		rows = append(rows, row)
	}
	return rows
}

type saver struct {
	*world
	source, log string
	// judges are the subfolders that hold one.
	judges []string
	killAt int

	mutex sync.Mutex
	asked []string
}

func (s *saver) answer(req model.Request) model.Reply {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.asked)+1 == s.killAt {
		_ = s.running.Load().Kill()
	} else {
		s.asked = append(s.asked, fmt.Sprintf("%.6x\n", sha256.Sum256([]byte(req.System+"\x00"+req.User))))
	}
	reply := answer(req)
	if strings.Contains(req.System, "Confidence: NN%") { // the release's fake leaves it out
		reply.Text = strings.Replace(reply.Text, "is shown.", "is shown. Confidence: 90%", 1)
	}
	return reply
}

// takeAsked returns the digests of the calls since it was last called.
func (s *saver) takeAsked() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	digests := slices.Compact(slices.Sorted(slices.Values(s.asked)))
	s.asked = nil
	return strings.Join(digests, "")
}

func (s *saver) rows(rows []map[string]any) {
	s.source = "labels.csv"
	must(s.T, saveRows(filepath.Join(s.dir, s.source), rows))
	s.log += fmt.Sprintf("\t# labels.csv has %d rows\n", len(rows))
	if s.datadog == nil {
		s.serve(hardQueue(1))
	}
}

func (s *saver) queue(labelled int) {
	s.source = "Many traces"
	must(s.T, os.Remove(filepath.Join(s.dir, "labels.csv")))
	s.log += fmt.Sprintf("\t# the queue is hardQueue(%d)\n", labelled)
	s.serve(hardQueue(labelled))
}

func (s *saver) serve(q *datadogtest.Queue) {
	s.withDatadog(q, nil)
	s.datadog.AnswerWith(func(call datadogtest.Inference) string {
		return s.answer(model.Request{System: call.System, User: call.User, Schema: call.Schema}).Text
	})
}

// run takes a command line, in which a word that starts with a capital has _ for each space.
func (s *saver) run(code int, line string) {
	args := strings.Fields(line)
	s.log += "\tjudgefit"
	for i, arg := range args {
		if arg[0] >= 'A' && arg[0] <= 'Z' {
			args[i] = strings.ReplaceAll(arg, "_", " ")
			arg = "'" + args[i] + "'"
		}
		s.log += " " + arg
	}
	if code < 0 {
		s.log += fmt.Sprintf(" # killed in call %d", s.killAt)
	}
	s.log += "\n"
	s.release(code, args...)
}

func (s *saver) release(code int, args ...string) {
	cmd := judgefit(s.dir, s.env, args...)
	cmd.Path = os.Getenv("RELEASED")
	e := s.finish(cmd)
	if e.code != code {
		s.Fatalf("%q exits with %d:\n%s", args, e.code, e.stderr)
	}
}

func TestSave(t *testing.T) {
	for name, fit := range folders {
		t.Run(name, func(t *testing.T) {
			s := &saver{judges: []string{""}}
			s.world = newWorld(t, "openai", modeltest.Options{Answer: s.answer})
			fit(s)
			files := filesIn(t, s.dir)
			files["released/paid.txt"] = s.takeAsked()
			for _, judge := range s.judges {
				dir, out := path.Join(run.DefaultDir, judge), t.TempDir()
				if name != "builtin" { // it has no prompt
					s.release(0, "export", "--dir", dir, "--format", "json", "-o", out)
				}
				s.release(0, "apply", s.source, "--dir", dir, "-o", filepath.Join(out, "judged.csv"), "--yes")
				made := filesIn(t, out)
				made["asked.txt"] = s.takeAsked()
				for _, file := range []string{"judge.json", "judged.csv", "asked.txt"} {
					files[path.Join("released", judge, file)] = made[file]
				}
			}
			files["README.txt"] = fmt.Sprintf(header, s.log)
			pack(t, filepath.Join(os.Getenv("OUT"), name+".zip"), files)
		})
	}
}

func pack(t *testing.T, name string, files map[string]string) {
	tree := fstest.MapFS{}
	for file, text := range files {
		tree[file] = &fstest.MapFile{Data: []byte(text), Mode: 0o600}
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			tree[dir] = &fstest.MapFile{Mode: os.ModeDir | 0o700}
		}
	}
	out, err := os.Create(name)
	must(t, err)
	archive := zip.NewWriter(out)
	must(t, archive.AddFS(tree))
	must(t, archive.Close())
	must(t, out.Close())
}
