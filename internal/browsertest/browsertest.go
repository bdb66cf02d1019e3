// Package browsertest drives a headless browser in tests.
package browsertest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// Browser is one tab. It fails its test on an exception, on a console message, or on a
// request that the test does not expect.
type Browser struct {
	testing.TB
	ctx context.Context
}

// Start skips the test if no browser is installed.
func Start(tb testing.TB, expected func(url string) bool) *Browser {
	tb.Helper()
	var path string
	for _, name := range []string{"google-chrome", "chromium-browser", "chromium"} {
		if found, err := exec.LookPath(name); err == nil {
			path = found
		}
	}
	if path == "" {
		tb.Skip("skipped: neither Chromium nor Chrome is on the PATH")
	}
	b := &Browser{TB: tb}
	flags := []chromedp.ExecAllocatorOption{chromedp.ExecPath(path), chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(time.Minute)}
	for name := range strings.FieldsSeq("headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync disable-dev-shm-usage") {
		flags = append(flags, chromedp.Flag(name, true))
	}
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	tb.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, flags...)
	tb.Cleanup(stop)
	b.ctx, stop = chromedp.NewContext(ctx)
	tb.Cleanup(stop)

	var mu sync.Mutex
	var faults []string
	requests := 0
	b.Must(chromedp.Listen(b.ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if expected(e.Request.URL) {
				requests++
			} else {
				faults = append(faults, "a request for "+e.Request.URL)
			}
		case *log.EventEntryAdded:
			if e.Entry.Source != "network" { // a page shows its own failed requests
				faults = append(faults, e.Entry.Text)
			}
		case *runtime.EventExceptionThrown:
			faults = append(faults, fmt.Sprint(e.ExceptionDetails.Exception.Description))
		case *runtime.EventConsoleAPICalled:
			faults = append(faults, "a console message")
		}
	}))
	tb.Cleanup(func() {
		mu.Lock()
		defer mu.Unlock()
		if len(faults) > 0 || requests == 0 {
			tb.Errorf("the browser saw %d requests, and %q", requests, faults)
		}
	})
	return b
}

// Must ends the test on an error.
func (b *Browser) Must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// Do takes the steps in order.
func (b *Browser) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	b.Must(chromedp.Do(b.ctx, steps...))
}

// Eval returns the value of a JavaScript expression, as text.
func (b *Browser) Eval(script string) string {
	b.Helper()
	got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+script+")"))
	b.Must(err)
	return got
}

// Want checks the value of an expression.
func (b *Browser) Want(script, want string) {
	b.Helper()
	if got := b.Eval(script); got != want {
		b.Errorf("%s is %q, want %q", script, got, want)
	}
}

// Await waits until an expression is true.
func (b *Browser) Await(script string) {
	b.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for b.Eval(script) != "true" {
		if time.Now().After(deadline) {
			b.Fatalf("%s never came true. The page says:\n%s", script, b.Eval("document.body.innerText"))
		}
		time.Sleep(time.Millisecond)
	}
}

// Click clicks the element that a CSS selector finds.
func (b *Browser) Click(selector string) {
	b.Helper()
	b.Do(chromedp.Click(chromedp.CSS(selector)))
}

// Type presses a key for each character. As on a keyboard, and unlike chromedp.KeyEvent, a
// key whose default the page prevents types nothing.
func (b *Browser) Type(keys string) {
	b.Helper()
	b.Do(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		for _, key := range keys {
			events := kb.Encode(key)
			down, up := *events[0], *events[len(events)-1]
			down.Text = events[1].Text
			for _, event := range []input.DispatchKeyEventParams{down, up} {
				if _, err := cdp.Call(ctx, target, input.DispatchKeyEvent, event); err != nil {
					return err
				}
			}
		}
		return nil
	}))
}
