package model

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/judgefit/judgefit/internal/retry"
)

func TestKeyNeverChanges(t *testing.T) {
	c := newClient(t, &fake{}, Options{})
	if got := c.key(row(1), 2); got != "886bd021ece5c9458fc561c1cdb0f87c" {
		t.Errorf("the key is now %s, so stored replies would be paid for again", got)
	}
}

func TestEverythingSentIsInTheKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, log := &fake{}, newLog(t)
		for range 2 {
			for _, cfg := range []Config{{Name: "fake/m"}, {Name: "fake/n"}, {Name: "fake/m", BaseURL: "http://a"}} {
				judge := newClient(t, p, Options{Config: cfg, Replies: log}).As(Judge)
				for _, req := range []Request{{}, {System: "1"}, {User: "1"}, {Schema: []byte("1")}, {SchemaName: "1"}, {MaxTokens: 1}} {
					for sample := range 2 {
						_, err := judge.Call(t.Context(), req, sample)
						must(t, err)
					}
				}
			}
		}
		if p.attempts != 3*6*2 {
			t.Errorf("%d attempts, want 36", p.attempts)
		}
	})
}

func TestEqualCallsArePaidOnceAndCancelledApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &fake{}
		c := newClient(t, p, Options{})
		var group sync.WaitGroup
		group.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), usualLatency/2)
			defer cancel()
			if _, err := c.As(Writer).Call(ctx, row(0), 0); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("the cancelled call got %v", err)
			}
		})
		synctest.Wait()
		for range 10 {
			group.Go(func() { callRows(c, 0, 1).want(t, 1, 0, 0) })
		}
		group.Wait()
		got := c.meter.Process()
		equal(t, "attempts", p.attempts, 2)
		equal(t, "judge calls", got.Judge, 1)
		equal(t, "writer calls", got.Writer, 1)
		equal(t, "stored replies used", got.Cached, 9)
	})
}

func TestFirstCallWithALongSystemGoesAhead(t *testing.T) {
	for system, want := range map[string]time.Duration{"short": usualLatency, strings.Repeat("long", 600): 2 * usualLatency} {
		synctest.Test(t, func(t *testing.T) {
			c, began := newClient(t, &fake{traits: Traits{CachePrefix: 512}}, Options{}), time.Now()
			var group sync.WaitGroup
			for sample := range 5 {
				group.Go(func() { _, _ = c.As(Judge).Call(t.Context(), Request{System: system}, sample) })
			}
			group.Wait()
			if time.Since(began) != want {
				t.Errorf("took %s, want %s", time.Since(began), want)
			}
		})
	}
}

func TestReplyThatCannotBeStoredStopsTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &fake{}
		c := newClient(t, p, Options{})
		must(t, c.replies.Close())
		callRows(c, 0, 100).want(t, 0, 0, 100)
		if p.attempts > firstWidth {
			t.Errorf("%d attempts", p.attempts)
		}
	})
}

type providerFunc func(Request) Reply

func (f providerFunc) Complete(_ context.Context, req Request) (Reply, error) { return f(req), nil }

func TestOverflowIsAskedAgainOfAServerThatMayHaveGrown(t *testing.T) {
	log := newLog(t)
	for i, process := range []struct {
		server, want          Stop
		limit, attempts, paid int
	}{{TooLong, TooLong, 0, 1, 1}, {TooLong, TooLong, 0, 1, 1}, {Done, TooLong, 1, 0, 1}, {Done, Done, 0, 1, 2}} {
		attempts, meter := 0, NewMeter(Limits{MaxCalls: process.limit}, nil)
		must(t, meter.Resume("run", log))
		judge := newClient(t, providerFunc(func(Request) Reply {
			attempts++
			return Reply{Stop: process.server}
		}), Options{Replies: log, Meter: meter}).As(Judge)
		for range 2 {
			if reply, err := judge.Call(t.Context(), row(0), 0); err != nil || reply.Stop != process.want {
				t.Errorf("process %d: got %+v, %v", i, reply, err)
			}
		}
		if attempts != process.attempts || meter.Run().Judge != process.paid {
			t.Errorf("process %d: %d attempts, %+v", i, attempts, meter.Run())
		}
	}
}

func BenchmarkCall(b *testing.B) {
	reply := Reply{Stop: Done, Text: `{"reasoning":"The answer names the right card and says what to do next.","label":true}`}
	judge := newClient(b, providerFunc(func(Request) Reply { return reply }), Options{}).As(Judge)
	req := Request{System: strings.Repeat("A rule of the rubric. ", 150), User: strings.Repeat("Some text of a row. ", 50)}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		_, err := judge.Call(b.Context(), req, i)
		must(b, err)
	}
}

// slowReader refuses a long request at once, and takes five minutes over any other.
type slowReader struct{ attempts int }

func (*slowReader) Traits() Traits { return Traits{Slots: 4} }

func (p *slowReader) Complete(ctx context.Context, req Request) (Reply, error) {
	p.attempts++
	if len(req.User) > 100 {
		return Reply{Stop: TooLong}, nil
	}
	return Reply{Stop: Done}, retry.Sleep(ctx, 5*time.Minute)
}

func TestAnOverflowTeachesNoTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &slowReader{}
		writer := newClient(t, p, Options{}).As(Writer)
		_, err := writer.Call(t.Context(), Request{User: strings.Repeat("long", 50)}, 0)
		must(t, err)
		reply, err := writer.Call(t.Context(), Request{User: "half"}, 0)
		must(t, err)
		equal(t, "stop", reply.Stop, Done)
		equal(t, "attempts", p.attempts, 2)
	})
}
