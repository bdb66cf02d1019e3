package report

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/judgefit/judgefit/internal/browsertest"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
)

// chromium opens saved reports, and fails its test on a request for anything else.
type chromium struct {
	*browsertest.Browser
	dir string
}

func startChromium(tb testing.TB) *chromium {
	isReport := func(url string) bool { return strings.HasPrefix(url, "file:") && strings.HasSuffix(url, run.PageFile) }
	return &chromium{browsertest.Start(tb, isReport), tb.TempDir()}
}

// save writes a run's page, and returns the action that opens it.
func (c *chromium) save(r *run.Run) chromedp.Action[chromedp.Void] {
	path := filepath.Join(c.dir, run.PageFile)
	c.Must(os.WriteFile(path, []byte(pageOf(c, r)), 0o600))
	return chromedp.Navigate((&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String())
}

// set changes a filter as typing or picking does.
func (c *chromium) set(filter, value string) {
	c.Eval(fmt.Sprintf(`(e => { e.value = %q; e.dispatchEvent(new Event("input", {bubbles: true})); return document.body.offsetHeight })(byId("filter-%s"))`, value, filter))
}

const (
	rowCount = `document.querySelector("#row-list .count").textContent`
	firstRow = `document.querySelector("#row-list .row code").textContent`
)

func TestThePageInABrowser(t *testing.T) {
	c := startChromium(t)
	c.Do(c.save(newRun(t, 200, boolean("ok"), choice(options(10)...))))
	c.Want(rowCount, "29 of 200 rows") // it opens on the errors
	c.Want(`all("#row-list .row").length`, "8")
	c.Want(`all("#row-list .row")[0].querySelector(".evidence b").textContent`, "reply")
	c.Click("#row-list .next")
	c.Want(firstRow, "row-56")
	c.set("side", "holdout")
	c.Want(rowCount, "9 of 200 rows")
	c.set("class", "true")
	c.Want(rowCount, "5 of 200 rows")

	c.Click(`.tab:not([hidden]) a[data-bucket]`)
	c.Want(rowCount, "20 of 200 rows")
	c.set("bucket", "")
	c.Click("#filter-flips")
	c.Want(rowCount, "17 of 200 rows")
	c.Do(chromedp.SendKeys(chromedp.CSS("#filter-text"), "REPLY no. 23."))
	c.Want(firstRow, "row-23")
	c.Want(rowCount, "1 of 200 rows")
	c.Want(`all(".tab:not([hidden]) .suspects code").map(e => e.textContent)`, "row-7")

	c.Click(`#rows .tabs [data-label="1"]`)
	c.Want(`document.querySelector("#row-list .sides > :nth-child(2) b").textContent`, "card_problem_03")
	c.Want(`document.querySelector("#failures .tab:not([hidden]) b").textContent`, "Misreads dates in intent")

	c.Do(c.save(hostileRun(t)))
	c.Click(`.tab:not([hidden]) a[data-bucket]`)
	c.Want(rowCount, "20 of 200 rows")
	c.Want(`document.querySelector("#row-list .evidence").textContent`, visible(hostile))
	c.Want(`document.images.length + " " + document.scripts.length`, "0 2")

	c.Do(chromedp.EmulateViewport(360, 740))
	for _, r := range []*run.Run{
		hostileRun(t), newRun(t, 200, choice(options(10)...)), newRun(t, 200, multi(options(40)...)),
		newRun(t, 200, numeric(stats.MAE, 30)), {Config: newRun(t, 200, boolean("ok"), boolean("safe")).Config},
	} {
		c.Do(c.save(r))
		c.Want(`document.documentElement.scrollWidth <= document.documentElement.clientWidth`, "true")
		c.Want(`document.body.className`, "live")
	}
}

// Each operation ends with a layout, and includes the trip to the browser and back.
func BenchmarkBrowser5000Rows(b *testing.B) {
	c := startChromium(b)
	open := c.save(newRun(b, 5000, boolean("ok")))
	c.Do(open)
	b.Run("load", func(b *testing.B) {
		for b.Loop() {
			c.Do(open)
			c.Eval("document.body.offsetHeight")
		}
	})
	c.Click("#filter-errors")
	b.Run("search", func(b *testing.B) {
		for n := 0; b.Loop(); n++ {
			c.set("text", fmt.Sprint("no. ", n%50))
		}
	})
}
