package report

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
)

// chromium is a headless browser that fails its test on a console message, or on a
// request for anything but the page that it was told to open.
type chromium struct {
	testing.TB
	ctx context.Context
	dir string
}

func startChromium(tb testing.TB) *chromium {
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
	c := &chromium{TB: tb, dir: tb.TempDir()}
	flags := []chromedp.ExecAllocatorOption{chromedp.ExecPath(path), chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(time.Minute)}
	for name := range strings.FieldsSeq("headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync disable-dev-shm-usage") {
		flags = append(flags, chromedp.Flag(name, true))
	}
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	tb.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, flags...)
	tb.Cleanup(stop)
	c.ctx, stop = chromedp.NewContext(ctx)
	tb.Cleanup(stop)

	var mu sync.Mutex
	var faults []string
	pages := 0
	c.must(chromedp.Listen(c.ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if strings.HasPrefix(e.Request.URL, "file:") && strings.HasSuffix(e.Request.URL, run.PageFile) {
				pages++
			} else {
				faults = append(faults, "a request for "+e.Request.URL)
			}
		case *log.EventEntryAdded:
			faults = append(faults, e.Entry.Text)
		case *runtime.EventExceptionThrown:
			faults = append(faults, fmt.Sprint(e.ExceptionDetails.Exception.Description))
		case *runtime.EventConsoleAPICalled:
			faults = append(faults, "a console message")
		}
	}))
	tb.Cleanup(func() {
		mu.Lock()
		defer mu.Unlock()
		if len(faults) > 0 || pages == 0 {
			tb.Errorf("the browser saw %d pages, and %q", pages, faults)
		}
	})
	return c
}

func (c *chromium) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

// save writes a run's page, and returns the action that opens it.
func (c *chromium) save(r *run.Run) chromedp.Action[chromedp.Void] {
	path := filepath.Join(c.dir, run.PageFile)
	c.must(os.WriteFile(path, []byte(pageOf(c, r)), 0o600))
	return chromedp.Navigate((&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String())
}

func (c *chromium) do(steps ...chromedp.Action[chromedp.Void]) {
	c.Helper()
	c.must(chromedp.Do(c.ctx, steps...))
}

func (c *chromium) eval(script string) string {
	c.Helper()
	got, err := chromedp.Run(c.ctx, chromedp.Evaluate[string]("String("+script+")"))
	c.must(err)
	return got
}

func (c *chromium) want(script, want string) {
	c.Helper()
	if got := c.eval(script); got != want {
		c.Errorf("%s is %q, want %q", script, got, want)
	}
}

func (c *chromium) click(selector string) { c.do(chromedp.Click(chromedp.CSS(selector))) }

// set changes a filter as typing or picking does.
func (c *chromium) set(filter, value string) {
	c.eval(fmt.Sprintf(`(e => { e.value = %q; e.dispatchEvent(new Event("input", {bubbles: true})); return document.body.offsetHeight })(byId("filter-%s"))`, value, filter))
}

const (
	rowCount = `document.querySelector("#row-list .count").textContent`
	firstRow = `document.querySelector("#row-list .row code").textContent`
)

func TestThePageInABrowser(t *testing.T) {
	c := startChromium(t)
	c.do(c.save(newRun(t, 200, boolean("ok"), choice(options(10)...))))
	c.want(rowCount, "29 of 200 rows") // it opens on the errors
	c.want(`all("#row-list .row").length`, "8")
	c.want(`all("#row-list .row")[0].querySelector(".evidence b").textContent`, "reply")
	c.click("#row-list .next")
	c.want(firstRow, "row-56")
	c.set("side", "holdout")
	c.want(rowCount, "9 of 200 rows")
	c.set("class", "true")
	c.want(rowCount, "5 of 200 rows")

	c.click(`.tab:not([hidden]) a[data-bucket]`)
	c.want(rowCount, "20 of 200 rows")
	c.set("bucket", "")
	c.click("#filter-flips")
	c.want(rowCount, "17 of 200 rows")
	c.do(chromedp.SendKeys(chromedp.CSS("#filter-text"), "REPLY no. 23."))
	c.want(firstRow, "row-23")
	c.want(rowCount, "1 of 200 rows")
	c.want(`all(".tab:not([hidden]) .suspects code").map(e => e.textContent)`, "row-7")

	c.click(`#rows .tabs [data-label="1"]`)
	c.want(`document.querySelector("#row-list .sides > :nth-child(2) b").textContent`, "card_problem_03")
	c.want(`document.querySelector("#failures .tab:not([hidden]) b").textContent`, "Misreads dates in intent")

	c.do(c.save(hostileRun(t)))
	c.click(`.tab:not([hidden]) a[data-bucket]`)
	c.want(rowCount, "20 of 200 rows")
	c.want(`document.querySelector("#row-list .evidence").textContent`, visible(hostile))
	c.want(`document.images.length + " " + document.scripts.length`, "0 2")

	c.do(chromedp.EmulateViewport(360, 740))
	for _, r := range []*run.Run{
		hostileRun(t), newRun(t, 200, choice(options(10)...)), newRun(t, 200, multi(options(40)...)),
		newRun(t, 200, numeric(stats.MAE, 30)), {Config: newRun(t, 200, boolean("ok"), boolean("safe")).Config},
	} {
		c.do(c.save(r))
		c.want(`document.documentElement.scrollWidth <= document.documentElement.clientWidth`, "true")
		c.want(`document.body.className`, "live")
	}
}

// Each operation ends with a layout, and includes the trip to the browser and back.
func BenchmarkBrowser5000Rows(b *testing.B) {
	c := startChromium(b)
	open := c.save(newRun(b, 5000, boolean("ok")))
	c.do(open)
	b.Run("load", func(b *testing.B) {
		for b.Loop() {
			c.do(open)
			c.eval("document.body.offsetHeight")
		}
	})
	c.click("#filter-errors")
	b.Run("search", func(b *testing.B) {
		for n := 0; b.Loop(); n++ {
			c.set("text", fmt.Sprint("no. ", n%50))
		}
	})
}
