package labelpage

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/judgefit/judgefit/internal/browsertest"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

func startBrowser(tb testing.TB) *browsertest.Browser {
	return browsertest.Start(tb, func(url string) bool { return strings.HasPrefix(url, "http://127.0.0.1:") })
}

func text(id string) string { return fmt.Sprintf("document.getElementById(%q)?.textContent", id) }

func TestEveryTypeOfLabelByKeyboard(t *testing.T) {
	const hostile = `<img src=x onerror=alert(1)></script>`
	many := strings.Fields("a b c d e f g h i j k refund_late")
	b := startBrowser(t)
	b.Do(chromedp.EmulateViewport(360, 740))
	for _, c := range []struct {
		schema label.Schema
		keys   string
		want   label.Rating
	}{
		{label.Schema{Type: label.Boolean, TrueIsPass: true}, "rsure, y not\rf", label.Rating{Value: no, Reason: "sure, y not"}},
		{label.Schema{Type: label.Categorical, Options: []string{"a", hostile}}, "2", label.Rating{Value: label.Choice(hostile)}},
		{label.Schema{Type: label.Categorical, Options: many}, "/late\r", label.Rating{Value: label.Choice("refund_late")}},
		{label.Schema{Type: label.Categorical, Options: many, HasAssessment: true}, "af", label.Rating{Value: label.Choice("j"), Assessment: label.Fail}},
		{label.Schema{Type: label.MultiSelect, Options: many[:3]}, "\r1232\r", label.Rating{Value: label.Set("a", "c")}},
		{label.Schema{Type: label.MultiSelect, Options: many[:3]}, "0", label.Rating{Value: label.Set()}},
		{label.Schema{Type: label.Numeric, Scale: &label.Scale{Min: 1, Max: 10, Integer: true}}, "0", label.Rating{Value: label.Number(10)}},
		{label.Schema{Type: label.Numeric, Scale: &label.Scale{Min: -1, Max: 1}}, "-0.25\r", label.Rating{Value: label.Number(-0.25)}},
	} {
		path := saveFile(t, "input,output\n"+hostile+",\u202e"+strings.Repeat("x", 300)+"\n")
		opts := optionsFor(t, path)
		c.schema.Name, c.schema.Description = "mark", hostile
		s, err := newSitting(opts)
		must(t, err)
		_, err = s.define(c.schema)
		must(t, err)
		opts.Label, opts.Reviewer = "mark", "ana"
		b.Do(chromedp.Navigate(serve(t, opts)))
		b.Await(text("row-id") + " != null")
		b.Want(`document.querySelector("#row .input p").textContent`, hostile)
		b.Want(`document.querySelector("#row .output p").textContent.slice(0, 7)`, `\u202ex`)
		b.Want(`document.images.length`, "0")
		b.Want(`document.documentElement.scrollWidth <= document.documentElement.clientWidth`, "true")
		b.Type(c.keys)
		b.Await(text("row") + `.includes("Every row has a label")`)
		c.want.Rater, c.want.Stage = "ana", label.Answer
		equal(t, "the rating after "+c.keys, optionsFor(t, path).Dataset.Rows[0].Ratings["mark"], []label.Rating{c.want})
	}
}

func TestAQueuesRowsAreLinks(t *testing.T) {
	opts := optionsFor(t, saveFile(t, tickets(12, 9)))
	opts.Sources, opts.Label, opts.Reviewer = nil, "ok", "ana"
	opts.Queue = &Queue{URL: "https://datadog.example/queues", RowURL: func(row trace.Row) string { return "https://datadog.example/" + row.ID }}
	b := startBrowser(t)
	b.Do(chromedp.Navigate(serve(t, opts)))
	b.Await(`document.querySelectorAll("#listed a").length > 0`)
	b.Want(`[...document.querySelectorAll("#listed a")].map(a => a.pathname).sort()`, "/r10,/r11,/r9")
	b.Want(`document.querySelector("#about a").href`, "https://datadog.example/queues")
	b.Want(`document.getElementById("answer").hidden`, "true")

	page := openTab(t, opts, newRows)
	page.view.Card = &card{Kind: "answer"}
	_, err := page.try(page.s.answer, yes)
	equal(t, "answering a queue", err, errReadOnly)
}

// timeKeys records in the page how long it is from each key press until the next row is laid out.
const timeKeys = `(() => {
	let pressed;
	window.waits = [];
	addEventListener("keydown", event => pressed = event.timeStamp, true);
	new MutationObserver(() => document.body.offsetHeight && waits.push(performance.now() - pressed))
		.observe(document.getElementById("row"), { childList: true });
})()`

// Each operation is one answer, with its write to disk. In the browser, ms-median and ms-p95 are
// what the reviewer waits, while ns/op has the test's own trips to the browser too.
func BenchmarkNextRowOf100000(b *testing.B) {
	for _, labelled := range []int{0, 50_000} {
		opts := optionsFor(b, saveFile(b, tickets(100_000, labelled)))
		opts.Label, opts.Reviewer = "ok", "ana"
		page := openTab(b, opts, newRows)
		b.Run(fmt.Sprintf("%d labelled/server", labelled), func(b *testing.B) {
			for b.Loop() {
				page.answerRightly()
			}
		})
		b.Run(fmt.Sprintf("%d labelled/browser", labelled), func(b *testing.B) {
			browser := startBrowser(b)
			browser.Do(chromedp.Navigate(serve(b, opts)))
			browser.Await(text("row-id") + " != null")
			browser.Eval(timeKeys)
			for n := 0; b.Loop(); n++ {
				shown := browser.Eval(text("row-id"))
				browser.Type([]string{"y", "y", "n"}[n%3])
				browser.Await(fmt.Sprintf("%s != %q && document.body.offsetHeight > 0", text("row-id"), shown))
			}
			for unit, share := range map[string]float64{"ms-median": 0.5, "ms-p95": 0.95} {
				wait, err := strconv.ParseFloat(browser.Eval(fmt.Sprintf("waits.sort((a, b) => a - b)[Math.floor(%g * waits.length)]", share)), 64)
				must(b, err)
				b.ReportMetric(wait, unit)
			}
		})
	}
}
