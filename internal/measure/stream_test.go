package measure

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/judgefit/judgefit/internal/judge"
)

// scripted is a judge that only says whether a payload fails.
type scripted func(payload string) error

func (s scripted) Judge(_ context.Context, _ *judge.Prompt, payload string, _ int) (judge.Pass, error) {
	return judge.Pass{}, s(payload)
}

// numbered gives tasks of which a thousand fill the buffer.
func numbered(n int) []Task[int] {
	tasks := make([]Task[int], n)
	for i := range tasks {
		payload := strconv.Itoa(i)
		tasks[i] = Task[int]{Item: i, Payload: payload, Bytes: mostHeldBytes/1000 - heldOverhead - len(payload)}
	}
	return tasks
}

func TestASlowRowStallsOnlyOnceTheBufferIsFull(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int64
		release, ended, emitted := make(chan struct{}), make(chan error), 0
		runner := Runner{Width: func() int { return 2 }, Model: scripted(func(payload string) error {
			started.Add(1)
			if payload == "0" {
				<-release
			}
			return nil
		})}
		go func() {
			ended <- Stream(t.Context(), runner, "", 0, Listed(numbered(3000)), func(task Task[int]) error {
				if task.Item != emitted {
					return fmt.Errorf("row %d came in place %d", task.Item, emitted)
				}
				emitted++
				return nil
			})
		}()
		synctest.Wait()
		if started.Load() != 1001 {
			t.Errorf("%d rows were started behind a slow one, with room for 1,000", started.Load())
		}
		close(release)
		if err := <-ended; err != nil {
			t.Fatal(err)
		}
		if emitted != 3000 {
			t.Errorf("%d rows came out, want 3000", emitted)
		}
	})
}

func TestStreamStopsAtAnError(t *testing.T) {
	var started atomic.Int64
	failed := errors.New("outage")
	runner := Runner{Width: func() int { return 1 }, Model: scripted(func(string) error {
		if started.Add(1) >= 5 {
			return failed
		}
		return nil
	})}
	err := Stream(t.Context(), runner, "", 0, Listed(numbered(100)), func(Task[int]) error { return nil })
	if !errors.Is(err, failed) {
		t.Errorf("got %v, want the outage", err)
	}
	if started.Load() > 6 {
		t.Errorf("%d rows were started, and two at a time allow 6", started.Load())
	}
}
