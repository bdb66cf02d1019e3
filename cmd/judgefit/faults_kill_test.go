package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
)

const (
	// modelWidth is the --concurrency of these tests, and fetchWidth that of the api backend.
	modelWidth = 4
	fetchWidth = 16
)

var phases = []string{"publish", "apply", "holdout", "fit", "fetch"}

// moment is a delay after the nth request of a phase, counted from 1.
type moment struct {
	phase string
	n     int
	delay time.Duration
}

// killRun is a fit on a queue and then apply, with the requests of each phase counted.
type killRun struct {
	*world
	killAt moment

	mu       sync.Mutex
	phase    string
	requests map[string]int
}

// newKillRun's organisation, if awkward, has the name taken and refuses a wrapped
// schema, so that publishing replaces an evaluator and writes twice.
func newKillRun(t *testing.T, q *datadogtest.Queue, awkward bool, killAt moment) *killRun {
	j := &killRun{killAt: killAt, phase: "fetch", requests: map[string]int{}}
	j.mu.Lock() // the servers start before j.world is set
	defer j.mu.Unlock()
	j.world = newWorld(t, "openai", modeltest.Options{Latency: time.Millisecond, Fault: func(int, model.Request) modeltest.Fault {
		j.mu.Lock()
		openings := j.path("holdout_log.json")
		j.mu.Unlock()
		if _, err := os.Stat(openings); err == nil {
			j.countRequest("fit", "holdout")
		} else {
			j.countRequest("fetch", "fit")
		}
		return ""
	}}).withDatadog(q, func(http.ResponseWriter, *http.Request) bool {
		j.countRequest("holdout", "publish")
		return false
	})
	if awkward {
		j.datadog.AddEvaluator("follows", false)
		j.datadog.Set(datadogtest.Faults{RefuseWrapped: true})
	}
	return j
}

// countRequest counts a request, which ends the phase from if that is the present one.
func (j *killRun) countRequest(from, to string) {
	j.mu.Lock()
	if j.phase == from {
		j.phase = to
	}
	j.requests[j.phase]++
	now := j.phase == j.killAt.phase && j.requests[j.phase] == j.killAt.n
	j.mu.Unlock()
	if process := j.running.Load(); now && process != nil {
		time.AfterFunc(j.killAt.delay, func() { _ = process.Kill() }) // it may have ended by itself
	}
}

// runCommands runs each command, and again if it was killed. It reports whether one was.
func (j *killRun) runCommands() (killed bool) {
	for _, args := range [][]string{append([]string{"fit", "--replace"}, fitQueue[1:]...), {"apply", "Many traces", "-o", "judged.csv", "--yes"}} {
		width := []string{"--concurrency", strconv.Itoa(modelWidth)}
		e := j.finish(j.command(args, width...))
		if e.code != 0 && strings.Contains(e.stderr, "error: ") {
			j.Fatalf("%s failed:\n%s", args[0], e.stderr)
		} else if e.code != 0 {
			killed = true
			j.exits(0, args, width...)
		}
		j.mu.Lock()
		j.phase = "apply"
		j.mu.Unlock()
	}
	return killed
}

// fetches counts the requests for a row's content.
func (j *killRun) fetches() (n int) {
	for _, req := range j.datadog.Requests() {
		if strings.Contains(req.Path, "/annotated-interactions/") {
			n++
		}
	}
	return n
}

// acceptedWrites counts the writes that Datadog took.
func (j *killRun) acceptedWrites() (n int) {
	for _, write := range j.datadog.Writes() {
		if bytes.Contains(write.Body, j.datadog.Evaluator("follows")) {
			n++
		}
	}
	return n
}

// TestKilled kills the command at 12 seeded moments, or at as many as JUDGEFIT_KILLS says.
func TestKilled(t *testing.T) {
	t.Parallel()
	kills, err := strconv.Atoi(os.Getenv("JUDGEFIT_KILLS"))
	if err != nil {
		kills = 12
	}
	t.Run("plain", func(t *testing.T) { killAndResume(t, kills-kills/3, false, "1") })
	t.Run("awkward", func(t *testing.T) { killAndResume(t, kills/3, true, "2") })
}

func killAndResume(t *testing.T, kills int, awkward bool, openings string) {
	t.Parallel()
	q := hardQueue(45)
	clean := newKillRun(t, q, awkward, moment{})
	clean.runCommands()
	want := clean.result()
	switch {
	case want["the openings"] != openings:
		t.Fatalf("the unbroken run logged the openings %s, want %s", want["the openings"], openings)
	case clean.acceptedWrites() != 1:
		t.Fatalf("the unbroken run wrote %d evaluators, want 1", clean.acceptedWrites())
	case want["judged.csv"] == "":
		t.Fatal("the unbroken run wrote no judged.csv")
	case clean.fetches() < len(q.Rows):
		t.Fatalf("the unbroken run fetched %d of %d rows", clean.fetches(), len(q.Rows))
	}
	for i := range kills {
		random, phase := rand.New(rand.NewPCG(uint64(i), uint64(kills))), phases[i%len(phases)]
		at := moment{phase, 1 + random.IntN(clean.requests[phase]), time.Duration(random.IntN(3000)) * time.Microsecond}
		t.Run(fmt.Sprint(i, "-", phase), func(t *testing.T) {
			t.Parallel()
			j := newKillRun(t, q, awkward, at)
			// A command that got past its moment, or ended before it, goes again with an earlier one.
			for !j.runCommands() {
				if at.n == 1 && at.delay == 0 {
					t.Fatal("the command was never killed")
				}
				at.n, at.delay = max(at.n-2, 1), 0
				j = newKillRun(t, q, awkward, at)
			}
			t.Logf("killed %s after request %d: %d calls and %d fetches were repeated", at.delay, at.n, j.answeredCalls()-clean.answeredCalls(), j.fetches()-clean.fetches())
			j.endsAs(want)
			if j.answeredCalls() > clean.answeredCalls()+modelWidth || j.fetches() > clean.fetches()+fetchWidth {
				t.Error("more was repeated than can have been in flight")
			}
			if n := j.acceptedWrites(); n != 1 {
				t.Errorf("the evaluator was written %d times", n)
			}
		})
	}
}

// The half-written file holds rows, and lies outside the run folder, where nothing keeps it out of git.
func TestAKilledApplyLeavesNoFileBehind(t *testing.T) {
	t.Parallel()
	var w *world
	var once sync.Once
	w = newWorld(t, "openai", modeltest.Options{Fault: func(_ int, req model.Request) modeltest.Fault {
		if strings.Contains(req.User, "ticket-r65.") {
			once.Do(func() { _ = w.running.Load().Kill() })
		}
		return ""
	}})
	w.exits(0, fitFile)
	apply := []string{"apply", "labels.csv", "-o", "judged.csv", "--yes"}
	if e := w.finish(w.command(apply)); e.code == 0 || filesIn(t, w.dir)["judged.csv"] != "" {
		t.Fatal("apply was not killed, or wrote part of its output")
	}
	w.exits(0, apply)
	if entries, _ := os.ReadDir(w.dir); len(entries) != 3 {
		t.Errorf("want the source, the run folder and the output, got %v", entries)
	}
}
