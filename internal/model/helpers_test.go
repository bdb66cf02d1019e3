package model

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/judgefit/judgefit/internal/retry"
	"github.com/judgefit/judgefit/internal/store"
)

// The tests of the client run under synctest, where minutes of waiting take no time.

const usualLatency = 100 * time.Millisecond

// fake echoes each request after usualLatency, unless its script says otherwise.
type fake struct {
	traits Traits
	// script runs before the reply, and may fail the attempt or take time.
	script func(ctx context.Context, req Request) error

	mu                   sync.Mutex
	attempts, open, peak int
	answered             []string
}

func (f *fake) Traits() Traits { return f.traits }

func (f *fake) Complete(ctx context.Context, req Request) (Reply, error) {
	f.change(func() { f.attempts++; f.open++; f.peak = max(f.peak, f.open) })
	defer f.change(func() { f.open-- })
	var err error
	if f.script == nil {
		err = retry.Sleep(ctx, usualLatency)
	} else {
		err = f.script(ctx, req)
	}
	if err != nil {
		return Reply{}, err
	}
	f.change(func() { f.answered = append(f.answered, req.User) })
	return Reply{Text: req.User, Stop: Done, Usage: Usage{Input: 10, Output: 10}}, nil
}

func (f *fake) change(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

// failing returns a provider whose attempts fail when fault says so.
func failing(fault func(ctx context.Context, req Request) error) *fake {
	return &fake{script: func(ctx context.Context, req Request) error {
		if err := fault(ctx, req); err != nil {
			time.Sleep(time.Millisecond)
			return err
		}
		return retry.Sleep(ctx, usualLatency)
	}}
}

func hang(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newLog(t testing.TB) *store.Log {
	dir, err := store.Open(t.TempDir())
	must(t, err)
	log, err := dir.OpenLog("replies.jsonl")
	must(t, err)
	t.Cleanup(func() { _, _ = log.Close(), dir.Close() })
	return log
}

// testPrices make each of the fake's replies cost one cent.
var testPrices = Prices{"m": {Input: 100, Output: 900}}

func newClient(t testing.TB, p Provider, opts Options) *Client {
	if opts.Replies == nil {
		opts.Replies = newLog(t)
	}
	if opts.Meter == nil {
		opts.Meter = NewMeter(Limits{}, testPrices)
	}
	if opts.Name == "" {
		opts.Name = "fake/m"
	}
	c, err := NewClient(p, opts)
	must(t, err)
	return c
}

func row(n int) Request { return Request{System: "rubric", User: fmt.Sprint("row ", n), MaxTokens: 50} }

type outcome struct {
	done, unreachable int
	errs              []error
	took              time.Duration
}

// callRows asks for rows from up to to, keeping twice the client's width going.
func callRows(c *Client, from, to int) outcome {
	var out outcome
	began, ended, open := time.Now(), make(chan func()), 0
	for i := from; i < to || open > 0; {
		if i == to || open >= 2*c.Width() {
			(<-ended)()
			open--
			continue
		}
		go func(req Request) {
			reply, err := c.As(Judge).Call(context.Background(), req, 0)
			ended <- func() {
				switch {
				case err != nil:
					out.errs = append(out.errs, err)
				case reply.Stop == Unreachable:
					out.unreachable++
				case reply.Text == req.User:
					out.done++
				}
			}
		}(row(i))
		i, open = i+1, open+1
	}
	out.took = time.Since(began)
	return out
}

func (o outcome) want(t *testing.T, done, unreachable, errs int) {
	t.Helper()
	if o.done != done || o.unreachable != unreachable || len(o.errs) != errs {
		t.Fatalf("%d done, %d unreachable, %d errors %v; want %d, %d, %d",
			o.done, o.unreachable, len(o.errs), o.errs[:min(len(o.errs), 1)], done, unreachable, errs)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func atMost[T cmp.Ordered](t testing.TB, what string, got, most T) {
	t.Helper()
	if got > most {
		t.Errorf("%s: got %v, want at most %v", what, got, most)
	}
}
