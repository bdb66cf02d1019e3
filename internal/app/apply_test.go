package app

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/settings"
)

// tickets is CSV rows that have no id, and are no near duplicates. Every nth is bad.
func tickets(from, to, nth int, labelled bool) string {
	text := "input,output,ok\n"
	for i := from; i < to; i++ {
		cue, ok := datadogtest.CueGood, "true"
		if i%nth == 0 {
			cue, ok = datadogtest.CueBad, "false"
		}
		if !labelled {
			ok = ""
		}
		text += fmt.Sprintf("-ticket%d.,%s,%s\n", i, cue, ok)
	}
	return text
}

// fittedRig has fitted a judge to 60 tickets, and forgotten the calls that took.
func fittedRig(t *testing.T, nth int) (r *rig, labels string) {
	r = apiRig(t, smallReview())
	labels = r.file("labels.csv", tickets(0, 60, nth, true))
	_, err := r.fitOnly(labels, fitFlags)
	r.must(err)
	r.calls = nil
	return r, labels
}

func (r *rig) on(source string) UseRequest {
	return UseRequest{Settings: settings.Settings{Sources: []string{source}}, Dir: r.dir, Yes: r.Asker == nil}
}

func (r *rig) fails(err error, phrase string) {
	r.Helper()
	r.mentions(fmt.Sprint(err), phrase)
}

func TestApplyCountsWhatItCannotAnswer(t *testing.T) {
	r, _ := fittedRig(t, 3)
	r.script = func(c sentCall) *model.Reply {
		if strings.Contains(c.User, "ticket101.") {
			return &model.Reply{Stop: model.Done, Text: "It depends."}
		}
		return nil
	}
	out := filepath.Join(t.TempDir(), "out.csv")
	result, err := r.Apply(t.Context(), ApplyRequest{UseRequest: r.on(r.file("backlog.csv", tickets(100, 121, 4, false))), Output: out})
	r.must(err)
	r.want("unanswered", result.Unanswered, map[string]int{"unparseable": 1})
	bad := result.Labels[0].Classes[1]
	r.want("the share of false among the answered", []any{bad.Class, bad.Rows, bad.Observed}, []any{false, 6, 0.3})
	data, err := os.ReadFile(out)
	r.must(err)
	r.mentions(strings.Split(string(data), "\n")[2], ",'-ticket101.,"+datadogtest.CueGood+",,,,,unparseable,v")
}

func TestApplyPaysForNothingThatItCannotDeliver(t *testing.T) {
	r, _ := fittedRig(t, 3)
	backlog := r.file("backlog.csv", tickets(100, 105, 4, false)+"long,"+strings.Repeat("x", 32_768)+",\n")
	_, err := r.Apply(t.Context(), ApplyRequest{UseRequest: r.on(backlog), Output: backlog + ".xlsx"})
	r.fails(err, `32,767 characters, and "output" has 32768`)
	r.Asker = &person{replies: map[string][]string{"pay for": {"no"}}}
	_, err = r.Apply(t.Context(), ApplyRequest{UseRequest: r.on(backlog), Output: backlog + ".csv"})
	r.fails(err, ErrDeclined.Error())
	r.nothingSpent()
}

func countTo(n int) func(func(int, error) bool) {
	return func(yield func(int, error) bool) {
		for i := 0; i < n && yield(i, nil); i++ {
		}
	}
}

func TestASlowItemStallsOnlyOnceTheBufferIsFull(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int64
		release, ended, next := make(chan struct{}), make(chan error), 0
		p := pipeline[int]{
			window: func() int { return 4 },
			size:   func(*int) int { return mostHeldBytes/1000 - heldOverhead },
			work: func(n *int) error {
				if started.Add(1); *n == 0 {
					<-release
				}
				return nil
			},
			emit: func(n *int) error {
				if next++; *n != next-1 {
					return fmt.Errorf("item %d came in place %d", *n, next-1)
				}
				return nil
			},
		}
		go func() { ended <- p.run(countTo(3000)) }()
		if synctest.Wait(); started.Load() != 1001 {
			t.Errorf("%d items were started behind a slow one, with room for 1,000", started.Load())
		}
		close(release)
		if err := <-ended; err != nil || next != 3000 {
			t.Errorf("%d items came out: %v", next, err)
		}
	})
}

func TestThePipelineStopsAtAnError(t *testing.T) {
	var started atomic.Int64
	failed := errors.New("outage")
	err := pipeline[int]{
		window: func() int { return 1 }, size: func(*int) int { return 0 }, emit: func(*int) error { return nil },
		work: func(*int) error {
			if started.Add(1) == 5 {
				return failed
			}
			return nil
		},
	}.run(countTo(100))
	if !errors.Is(err, failed) || started.Load() != 5 {
		t.Errorf("got %v after %d items", err, started.Load())
	}
}
