package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/model/modeltest"
	"github.com/judgefit/judgefit/internal/run"
)

// judgefit is the command in dir, with only the given environment.
func judgefit(dir string, env []string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(ownPrograms(), "judgefit"), args...)
	cmd.Dir, cmd.Env = dir, append([]string{"PATH=" + ownPrograms(), "HOME=" + dir}, env...)
	return cmd
}

// sampleDir is a new folder that holds sampleRows as labels.csv.
func sampleDir(t *testing.T, n int, words ...string) string {
	dir := t.TempDir()
	if err := saveRows(filepath.Join(dir, "labels.csv"), sampleRows(n, words...)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func holdoutOf(t *testing.T, dir string) map[string]bool {
	data, err := os.ReadFile(filepath.Join(dir, run.DefaultDir, run.RowsFile))
	if err != nil {
		t.Fatal(err)
	}
	holdout := map[string]bool{}
	for line := range bytes.Lines(data) {
		var row run.RowLine
		if err := json.Unmarshal(line, &row); err != nil {
			t.Fatal(err)
		}
		if row.Split == run.HoldoutSide {
			holdout["ticket-"+row.ID] = true
		}
	}
	return holdout
}

var ticket = regexp.MustCompile(`ticket-r\d+`)

// TestWhatTheModelSees reads every request of a fit, and of its rerun, at the model's side.
func TestWhatTheModelSees(t *testing.T) {
	for _, provider := range []string{"openai", "anthropic"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			server := modeltest.Start(modeltest.Options{Answer: answer, Key: fakeKey})
			defer server.Close()
			dir := sampleDir(t, 60, "verdict")
			for range 2 {
				cmd := judgefit(dir, modelEnv(server, provider), "fit", "labels.csv", "--framing", "grader", "--metric", "accuracy", "--model", provider+"/simulated", "--yes")
				if out, err := cmd.CombinedOutput(); err != nil {
					t.Fatalf("%v\n%s", err, out)
				}
			}
			checkRequests(t, server.Requests(), holdoutOf(t, dir))
		})
	}
}

func checkRequests(t *testing.T, requests []modeltest.Received, holdout map[string]bool) {
	winnerPasses, draftPasses := map[string]int{}, map[string]int{}
	opened, writerHadReasons := false, false
	for n, req := range requests {
		sent := req.System + req.User + string(req.Schema)
		judging, row := bytes.Contains(req.Schema, []byte(`"categorical_eval"`)), ticket.FindString(req.User)
		if strings.Contains(sent, reviewerMarker) {
			t.Errorf("request %d names a reviewer", n)
		}
		if opened && (!judging || !holdout[row]) {
			t.Errorf("request %d, for %s, follows the opening of the holdout", n, req.SchemaName)
		}
		if !judging {
			writerHadReasons = writerHadReasons || strings.Contains(sent, reasonMarker)
			for _, shown := range ticket.FindAllString(sent, -1) {
				if holdout[shown] {
					t.Errorf("request %d shows the writer the holdout row %s", n, shown)
				}
			}
			continue
		}
		// The rubric has to name the classes, so a label would show in the row's message, and another row anywhere.
		switch {
		case strings.Contains(sent, reasonMarker):
			t.Errorf("request %d shows the judge a reason:\n%s", n, sent)
		case strings.Contains(req.User, labelMarker):
			t.Errorf("request %d shows the judge a label:\n%s", n, sent)
		case len(ticket.FindAllString(sent, -1)) > 1:
			t.Errorf("request %d shows the judge a second row:\n%s", n, sent)
		}
		opened = opened || holdout[row]
		if holdout[row] && strings.Contains(req.System, mendingRule) {
			winnerPasses[row]++
		} else if holdout[row] {
			draftPasses[row]++
		}
	}
	if !writerHadReasons || len(holdout) != 18 {
		t.Errorf("the markers prove nothing: the writer had reasons: %t; %d holdout rows", writerHadReasons, len(holdout))
	}
	repeated := 0
	for row := range holdout {
		repeated += winnerPasses[row] - 1
		if winnerPasses[row] == 0 || draftPasses[row] != 2 {
			t.Errorf("%s had %d passes by the winner, and %d by the draft and the plain question", row, winnerPasses[row], draftPasses[row])
		}
	}
	if repeated != measure.FlipProbe {
		t.Errorf("%d passes were repeats, want %d", repeated, measure.FlipProbe)
	}
}
