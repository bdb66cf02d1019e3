package model

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"

	"github.com/judgefit/judgefit/internal/retry"
)

// withSlots serves that many at once, and queues or refuses the rest.
func withSlots(n int, latency time.Duration, queue bool) *fake {
	slots := make(chan struct{}, n)
	var served atomic.Int64
	return &fake{script: func(ctx context.Context, _ Request) error {
		time.Sleep(200 * time.Microsecond)
		select {
		case slots <- struct{}{}:
		default:
			if !queue {
				return &Failure{Kind: Overloaded, Wait: time.Second, Err: io.EOF}
			}
			slots <- struct{}{}
		}
		defer func() { <-slots }()
		return retry.Sleep(ctx, latency*time.Duration(90+served.Add(1)*8%21)/100)
	}}
}

func TestWidthFindsTheProvidersLimit(t *testing.T) {
	for _, c := range []struct {
		slots    int
		latency  time.Duration
		queue    bool
		mostOpen int
	}{
		{64, usualLatency, false, 128}, {64, usualLatency, true, 220},
		{20, 3 * time.Second, false, 40}, {2, time.Second, false, 10}, {1, 5 * time.Second, true, 24},
	} {
		synctest.Test(t, func(t *testing.T) {
			rows, p := 120*c.slots, withSlots(c.slots, c.latency, c.queue)
			client := newClient(t, p, Options{})
			out := callRows(client, 0, rows)
			out.want(t, rows, 0, 0)
			share, refused := float64(120*c.latency)/float64(out.took), p.attempts-rows
			server := fmt.Sprintf("%+v: ", c)
			atMost(t, server+"idle share", 1-share, 0.1)
			atMost(t, server+"refused calls", refused, 40+rows/max(c.slots/2, 1))
			atMost(t, server+"calls at once", p.peak, c.mostOpen)
		})
	}
}

func TestWidthIsNotHeldBackByRepliesOfUnevenLength(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var served atomic.Int64
		p := &fake{script: func(ctx context.Context, _ Request) error {
			return retry.Sleep(ctx, time.Duration(500+served.Add(1)*1543%2500)*time.Millisecond)
		}}
		c := newClient(t, p, Options{})
		callRows(c, 0, 2000)
		if c.Width() < 64 {
			t.Errorf("the width is %d", c.Width())
		}
	})
}

func TestWidthFollowsALimitOnRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const rows, perSecond, burst = 3000, 10, 600
		bucket := rate.NewLimiter(perSecond, burst)
		p := &fake{traits: Traits{Hosted: true}, script: func(ctx context.Context, _ Request) error {
			time.Sleep(50 * time.Millisecond)
			if !bucket.Allow() {
				return &Failure{Kind: Overloaded, Wait: time.Second, Err: io.EOF}
			}
			return retry.Sleep(ctx, 2*time.Second)
		}}
		out := callRows(newClient(t, p, Options{}), 0, rows)
		out.want(t, rows, 0, 0)
		share, refused := float64(rows-burst)/perSecond/out.took.Seconds(), p.attempts-rows
		if share < 0.9 || refused > rows/3 {
			t.Errorf("share %.2f, %d refused", share, refused)
		}
	})
}

func TestWidthIsCapped(t *testing.T) {
	for _, c := range []struct{ slots, concurrency, want int }{{4, 0, 4}, {4, 100, 4}, {0, 3, 3}, {0, 20, 20}, {0, 0, MaxWidth}} {
		synctest.Test(t, func(t *testing.T) {
			p := &fake{traits: Traits{Slots: c.slots}}
			callRows(newClient(t, p, Options{Concurrency: c.concurrency}), 0, 1000).want(t, 1000, 0, 0)
			if p.peak != c.want {
				t.Errorf("%+v: %d at once", c, p.peak)
			}
		})
	}
}

func TestWaitersAreServedInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &fake{}
		c := newClient(t, p, Options{Concurrency: 1})
		var group sync.WaitGroup
		var want []string
		for i := range 30 {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			group.Go(func() { _, _ = c.As(Judge).Call(ctx, row(i), 0) })
			synctest.Wait()
			if i%7 == 3 {
				cancel()
			} else {
				want = append(want, row(i).User)
			}
		}
		group.Wait()
		if !slices.Equal(p.answered, want) {
			t.Errorf("served %v", p.answered)
		}
	})
}

func TestRateHeadersPauseEveryCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClient(t, providerFunc(func(req Request) Reply { return Reply{Text: req.User, Pause: 10 * time.Second} }), Options{Concurrency: 1})
		if out := callRows(c, 0, 4); out.took != 30*time.Second {
			t.Errorf("got %+v", out)
		}
	})
}
