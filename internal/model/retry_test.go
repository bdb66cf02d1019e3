package model

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/retry"
)

type fault func(context.Context) error

var faults = map[string]fault{
	"429":   func(context.Context) error { return &Failure{Kind: Overloaded, Wait: time.Second, Err: io.EOF} },
	"5xx":   func(context.Context) error { return Failf(Retry, "5xx") },
	"reset": func(context.Context) error { return io.ErrUnexpectedEOF },
	"hang":  hang,
	"400":   func(context.Context) error { return Failf(Rejected, "400") },
}

func eachFault(t *testing.T, test func(t *testing.T, name string, fail fault)) {
	for name, fail := range faults {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, name, fail) }) })
	}
}

// flaky fails a third of all attempts.
func flaky(seed uint64, names ...string) *fake {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(seed, 0))
	return failing(func(ctx context.Context, _ Request) error {
		mu.Lock()
		n := random.IntN(3 * len(names))
		mu.Unlock()
		if n < len(names) {
			return faults[names[n]](ctx)
		}
		return nil
	})
}

func TestAThirdOfAttemptsFail(t *testing.T) {
	const rows = 3000
	for _, c := range []struct {
		names  []string
		within time.Duration
	}{
		{[]string{"429"}, 30 * time.Second},
		{[]string{"5xx", "reset"}, 10 * time.Second},
		{[]string{"429", "5xx", "reset", "hang"}, 3 * time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := flaky(1, c.names...)
			client := newClient(t, p, Options{})
			callRows(client, 0, 40).want(t, 40, 0, 0) // a hang among the first calls is given longer
			out := callRows(client, 40, rows)
			out.want(t, rows-40, 0, 0)
			atMost(t, "paid calls", len(p.answered), rows+5) // a few ask whether the model is up
			atMost(t, "time with "+strings.Join(c.names, ", "), out.took, c.within)
		})
	}
}

func TestFlakyFromTheFirstCallOneAtATime(t *testing.T) {
	for seed := range uint64(30) {
		synctest.Test(t, func(t *testing.T) {
			c := newClient(t, flaky(seed, "429", "5xx", "reset", "hang"), Options{})
			for i := range 20 {
				callRows(c, i, i+1).want(t, 1, 0, 0)
			}
		})
	}
}

func TestOneRowAlwaysFails(t *testing.T) {
	eachFault(t, func(t *testing.T, _ string, fail fault) {
		p, log := failing(func(ctx context.Context, req Request) error {
			if req.User == row(50).User {
				return fail(ctx)
			}
			return nil
		}), newLog(t)
		c := newClient(t, p, Options{Replies: log})
		first := callRows(c, 0, 100)
		first.want(t, 99, 1, 0)
		again := callRows(c, 50, 51)
		again.want(t, 0, 1, 0)
		atMost(t, "the first time", first.took, 5*time.Minute)
		atMost(t, "the second time", again.took, first.took)
		// On a resume it is the only request that goes out.
		callRows(newClient(t, p, Options{Replies: log}), 0, 100).want(t, 99, 1, 0)
		if len(p.answered) > 99+8 {
			t.Errorf("paid for %d", len(p.answered))
		}
	})
}

func TestModelThatIsDownIsAnErrorForEveryCall(t *testing.T) {
	for _, workedFor := range []int64{0, 70, 99} {
		eachFault(t, func(t *testing.T, name string, fail fault) {
			var attempts atomic.Int64
			p := failing(func(ctx context.Context, _ Request) error {
				if attempts.Add(1) > workedFor {
					return fail(ctx)
				}
				return nil
			})
			out := callRows(newClient(t, p, Options{}), 0, 100)
			out.want(t, int(workedFor), 0, 100-int(workedFor))
			limit := map[string]time.Duration{"429": 7 * time.Minute, "hang": 21 * time.Minute}[name]
			limit = max(limit, 90*time.Second)
			_, hint := problem.Of(out.errs[0])
			equal(t, "the hint says how to go on", strings.Contains(hint, "same command"), true)
			equal(t, "the error names the model", strings.Contains(out.errs[0].Error(), "fake/m"), true)
			atMost(t, "time to stop", out.took, limit)
		})
	}
}

func TestShortOutageLosesNoRow(t *testing.T) {
	eachFault(t, func(t *testing.T, name string, fail fault) {
		if name == "400" {
			return // is no outage
		}
		began := time.Now()
		p := failing(func(ctx context.Context, _ Request) error {
			if at := time.Since(began); at > 250*time.Millisecond && at < 25*time.Second {
				return fail(ctx)
			}
			return nil
		})
		callRows(newClient(t, p, Options{}), 0, 300).want(t, 300, 0, 0)
		if len(p.answered) > 301 {
			t.Errorf("paid for %d", len(p.answered))
		}
	})
}

func TestFatalFailureStopsCallsInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := failing(func(ctx context.Context, req Request) error {
			if req.User == row(3).User {
				return Failf(Fatal, "revoked").Try("get a key")
			}
			return hang(ctx)
		})
		out := callRows(newClient(t, p, Options{}), 0, 8)
		out.want(t, 0, 0, 8)
		for _, err := range out.errs {
			_, hint := problem.Of(err)
			equal(t, "hint", hint, "get a key")
			equal(t, "the error is a cancellation", errors.Is(err, context.Canceled), false)
			atMost(t, "time to stop", out.took, time.Second)
		}
	})
}

func TestPromptThatIsAlwaysRejectedIsAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClient(t, failing(func(_ context.Context, req Request) error {
			if req.System == "" {
				return nil
			}
			return Failf(Rejected, "bad schema")
		}), Options{})
		_, err := c.As(Writer).Call(t.Context(), Request{}, 0)
		must(t, err)
		if out := callRows(c, 0, 100); out.unreachable >= mostLost || !strings.Contains(out.errs[0].Error(), "bad schema") {
			t.Errorf("got %+v", out)
		}
	})
}

func TestRetryAfterIsObeyed(t *testing.T) {
	for wait, done := range map[time.Duration]int{50 * time.Second: 1, time.Hour: 0} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			p := failing(func(context.Context, Request) error {
				if time.Since(began) < wait {
					return &Failure{Kind: Overloaded, Wait: wait, Err: io.EOF}
				}
				return nil
			})
			callRows(newClient(t, p, Options{}), 0, 1).want(t, done, 0, 1-done)
			if p.attempts != 1+done {
				t.Errorf("%d attempts", p.attempts)
			}
		})
	}
}

func TestSlowModelIsGivenTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &fake{traits: Traits{Slots: 1}, script: func(ctx context.Context, req Request) error {
			if req.User == row(30).User {
				return retry.Sleep(ctx, 100*time.Second)
			}
			return retry.Sleep(ctx, 5*time.Second+time.Duration(req.MaxTokens/1000)*5*time.Minute)
		}}
		c := newClient(t, p, Options{})
		callRows(c, 0, 40).want(t, 40, 0, 0)
		if reply, err := c.As(Writer).Call(t.Context(), Request{MaxTokens: 2000}, 0); err != nil || reply.Stop != Done {
			t.Errorf("got %+v, %v", reply, err)
		}
	})
}

func TestTimeoutSetting(t *testing.T) {
	for setting, want := range map[string]time.Duration{"200ms": 200 * time.Millisecond, "90": 90 * time.Second, "0": 0, "soon": 0} {
		got, err := Timeout(func(string) string { return setting })
		if got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gives %s and %v, want %s", setting, got, err, want)
		}
	}
}
