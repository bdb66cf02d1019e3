package labelpage

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/answers"
	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/trace"
)

var yes, no = label.Bool(true), label.Bool(false)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func equal[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if !reflect.DeepEqual(got, want) {
		tb.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func saveFile(tb testing.TB, text string) string {
	path := filepath.Join(tb.TempDir(), "rows.csv")
	must(tb, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// tickets has so many rows, of which one in eight is rude. The first labelled of them have the label ok.
func tickets(rows, labelled int) string {
	var text strings.Builder
	text.WriteString("id,input,output,ok\n")
	for i := range rows {
		reply, ok := "thank you for waiting", "true"
		if i%8 == 0 {
			reply, ok = "go away you fool", "false"
		}
		if i >= labelled {
			ok = ""
		}
		fmt.Fprintf(&text, "r%d,ticket %d of order %d,%s,%s\n", i, i, 7*i, reply, ok)
	}
	return text.String()
}

func optionsFor(tb testing.TB, path string) Options {
	ds, err := source.Read([]string{path}, source.Options{Labelling: true})
	must(tb, err)
	return Options{Dataset: ds, Sources: []string{path}, FitCommand: func(name string) string { return "fit " + name }}
}

// tab takes steps as the page does.
type tab struct {
	testing.TB
	s        *sitting
	reviewer string
	view     view
}

func openTab(tb testing.TB, opts Options, l list) *tab {
	s, err := newSitting(opts)
	must(tb, err)
	tb.Cleanup(s.background.Wait)
	if len(opts.Dataset.Labels) == 0 {
		_, err = s.define(label.Schema{Name: "ok", Type: label.Boolean})
		must(tb, err)
	}
	t := &tab{TB: tb, s: s, reviewer: "ana", view: view{List: l}}
	t.take(s.show, label.Value{})
	return t
}

func (t *tab) try(do func(step) (view, error), value label.Value) (view, error) {
	st := step{Label: t.s.opts.Dataset.Labels[0].Name, Reviewer: t.reviewer, List: t.view.List, Value: value}
	if card := t.view.Card; card != nil {
		st.Row, st.Kind = &card.Row, card.Kind
	}
	defer t.s.background.Wait()
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	return do(st)
}

func (t *tab) take(do func(step) (view, error), value label.Value) {
	t.Helper()
	v, err := t.try(do, value)
	must(t, err)
	t.view = v
}

func (t *tab) isRude() bool {
	return strings.Contains(t.s.rows[t.view.Card.Row].Content.Output, "fool")
}

func (t *tab) answerRightly() { t.take(t.s.answer, label.Bool(!t.isRude())) }

func balance(tb testing.TB, path string) corpus.Balance {
	ds := optionsFor(tb, path).Dataset
	return corpus.Survey(ds, ds.Labels[0], corpus.Options{})
}

func TestSkipsAndUndoOutliveTheServer(t *testing.T) {
	path := saveFile(t, tickets(5, 0)+"copy,ticket 1 of order 7,thank you for waiting,\n")
	first := openTab(t, optionsFor(t, path), newRows)
	equal(t, "rows to label, without the copy", first.view.Left[newRows], 5)
	skipped := first.view.Card.ID
	first.take(first.s.skip, label.Value{})
	answered := first.view.Card.ID
	first.take(first.s.answer, no)
	next := first.view.Card.ID

	second := openTab(t, optionsFor(t, path), newRows)
	equal(t, "the row after a restart", second.view.Card.ID, next)
	second.take(second.s.undo, label.Value{})
	equal(t, "the row after an undo", second.view.Card.ID, answered)
	equal(t, "labels after an undo", balance(t, path).Usable, 0)
	for range 4 {
		second.take(second.s.answer, yes)
	}
	equal(t, "the last row", second.view.Card.ID, skipped)
	equal(t, "labels", balance(t, path).Classes, map[string]int{"true": 4})
}

func TestTwoTabsLoseNoAnswer(t *testing.T) {
	path := saveFile(t, tickets(5, 0))
	one := openTab(t, optionsFor(t, path), newRows)
	same, colleague := *one, *one
	colleague.reviewer = "bo"
	one.take(one.s.answer, yes)
	same.take(one.s.answer, no)
	if !strings.Contains(same.view.Notice, "another tab") {
		t.Errorf("the notice is %q", same.view.Notice)
	}
	equal(t, "a reviewer's later answer", balance(t, path).Classes, map[string]int{"false": 1})
	colleague.take(one.s.answer, yes)
	equal(t, "disputes with a colleague", colleague.view.Left[disputes], 1)
	entries, err := answers.Read([]string{path})
	must(t, err)
	equal(t, "answers in the file", len(slices.DeleteFunc(entries, func(e answers.Entry) bool { return !e.IsRating() })), 3)
}

func TestAnAnswerThatCannotBeWrittenDoesNotCount(t *testing.T) {
	path := saveFile(t, tickets(9, 2))
	page := openTab(t, optionsFor(t, path), newRows)
	if _, err := page.try(page.s.answer, label.Choice("maybe")); err == nil {
		t.Error("an answer outside the label was taken")
	}
	must(t, os.Mkdir(path+answers.Suffix, 0o700))
	if _, err := page.try(page.s.answer, yes); !strings.Contains(fmt.Sprint(err), "cannot be written") {
		t.Errorf("got %v", err)
	}
	page.take(page.s.show, label.Value{})
	equal(t, "labelled", page.view.Progress.Labelled, 2)
}

func TestPicksTeachAndAreNotMeasuredOn(t *testing.T) {
	path := saveFile(t, tickets(320, 0))
	page := openTab(t, optionsFor(t, path), newRows)
	var random []int
	for range 60 {
		row := page.view.Card.Row
		page.answerRightly()
		if !page.s.rows[row].Suggested {
			random = append(random, row)
		}
	}
	equal(t, "the random rows", random, page.s.order[:len(random)])
	picked, rude := 0, 0
	for _, row := range optionsFor(t, path).Dataset.Rows {
		if row.Suggested {
			picked++
			rude += strings.Count(row.Content.Output, "fool")
		}
	}
	equal(t, "picks that a fit reads", picked, 60-len(random))
	equal(t, "measurable rows", page.view.Progress.Measurable, len(random))
	if picked < 8 || picked > 14 {
		t.Errorf("%d of the 40 rows after the first 20 were picks, want about a third", picked)
	}
	if 2*rude < picked {
		t.Errorf("only %d of %d picks are of the rare class", rude, picked)
	}

	for page.view.Card != nil {
		page.answerRightly()
	}
	if slices.ContainsFunc(optionsFor(t, path).Dataset.Rows, func(row trace.Row) bool { return row.Suggested }) {
		t.Error("a file that is labelled to its end still has rows that are not measured on")
	}
}

func TestASecondLookIsBlindAndMixed(t *testing.T) {
	path := saveFile(t, tickets(40, 40))
	opts := optionsFor(t, path)
	opts.Doubted = map[string][]int{"ok": {1, 2, 3}}
	page := openTab(t, opts, rechecks)
	equal(t, "rows to look at", page.view.Left[rechecks], 6)
	for page.view.Card != nil {
		equal(t, "ratings shown before the answer", page.view.Card.Ratings, nil)
		if page.view.Card.Row != 2 {
			page.answerRightly()
			continue
		}
		page.take(page.s.answer, no)
		equal(t, "what a differing answer leads to", page.view.Card.Kind, answers.Settlement)
		equal(t, "ratings shown then", len(page.view.Card.Ratings), 2)
		equal(t, "labels before it is settled", balance(t, path).Classes, map[string]int{"true": 35, "false": 5})
		page.take(page.s.answer, no)
	}
	after := balance(t, path)
	equal(t, "labels", after.Classes, map[string]int{"true": 34, "false": 6})
	equal(t, "history", after.History(), []string{"A second look changed 1 of the 6 labels that it covered."})
}

func TestADefinitionMustFitTheSource(t *testing.T) {
	page := openTab(t, optionsFor(t, saveFile(t, "input,topic\na,x\nb,y\nc,x\nd,\n")), newRows)
	for want, schema := range map[string]label.Schema{
		"needs another name": {Name: "Input", Type: label.Boolean},
		"must keep it":       {Name: "topic", Type: label.Categorical, Options: []string{"x", "z"}},
		"listed twice":       {Name: "tone", Type: label.Categorical, Options: []string{"x", "X"}},
		"needs a lowest":     {Name: "stars", Type: label.Numeric},
	} {
		if _, err := page.s.define(schema); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v gives %v, want %q", schema, err, want)
		}
	}
	_, err := page.s.define(label.Schema{Name: "topic", Type: label.Categorical, Options: []string{"z", "y", "x"}})
	must(t, err)
	equal(t, "the order of the answers after a restart", openTab(t, optionsFor(t, page.s.opts.Sources[0]), newRows).view.Schema.Options, []string{"z", "y", "x"})
}

// serve returns the page's URL.
func serve(tb testing.TB, opts Options) string {
	ctx, stop := context.WithCancel(context.Background())
	urls, ended := make(chan string, 1), make(chan error, 1)
	go func() {
		_, err := Serve(ctx, opts, func(url string) { urls <- url })
		close(urls)
		ended <- err
	}()
	tb.Cleanup(func() {
		stop()
		must(tb, <-ended)
	})
	return <-urls
}

func TestOnlyThePageItselfIsServed(t *testing.T) {
	path := saveFile(t, tickets(9, 2))
	url := serve(t, optionsFor(t, path))
	origin := url[:len("http://")+strings.Index(url[len("http://"):], "/")]
	if !strings.HasPrefix(origin, "http://127.0.0.1:") {
		t.Fatalf("the page is at %s", origin)
	}
	for name, c := range map[string]struct {
		url, host, origin string
		want              int
	}{
		"the page":           {url, "", origin, http.StatusOK},
		"through ssh":        {url, "localhost:8800", "http://localhost:8800", http.StatusOK},
		"no token":           {origin + "/", "", origin, http.StatusForbidden},
		"an old token":       {origin + "/OLD/", "", origin, http.StatusForbidden},
		"another host":       {url, "example.com:80", "http://example.com:80", http.StatusForbidden},
		"another site":       {url, "", "https://example.com", http.StatusForbidden},
		"another local port": {url, "", "http://127.0.0.1:1", http.StatusForbidden},
	} {
		request, err := http.NewRequest(http.MethodPost, c.url+"overview", strings.NewReader("{}"))
		must(t, err)
		request.Header.Set("Origin", c.origin)
		if c.host != "" {
			request.Host = c.host // only the header changes
		}
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		body, err := io.ReadAll(response.Body)
		must(t, err)
		must(t, response.Body.Close())
		equal(t, name+": status", response.StatusCode, c.want)
		equal(t, name+": shows a row", strings.Contains(string(body), "ticket"), c.want == http.StatusOK)
	}
}

func TestChatsAndTracesAreLaidOut(t *testing.T) {
	chat := readingOf(trace.Content{Input: "user: hi\nthere\nassistant: {\"a\":1}", Output: "a user: no chat"})
	equal(t, "turns", chat.Sections[0].Turns, []turn{{"user", "hi\nthere", false}, {"assistant", "{\n  \"a\": 1\n}", true}})
	equal(t, "plain text", chat.Sections[1].Turns, []turn{{"", "a user: no chat", false}})

	value := func(text string) map[string]any { return map[string]any{"value": text} }
	session := readingOf(trace.Content{Traces: []trace.Trace{
		{Spans: []trace.Span{{ID: "a", Input: value("q1"), Output: value("a1")}}},
		{Spans: []trace.Span{{ID: "b", Name: "root", Input: value("q2"), Output: value("a2")},
			{ID: "c", ParentID: "b", Name: "plan"}, {ID: "d", ParentID: "d", Name: "loop"}, {ID: "e", ParentID: "c", Name: "tool"}}},
	}})
	equal(t, "the conversation", session.Sections[0].Turns, []turn{{"user", "q1", false}, {"assistant", "a1", false}, {"user", "q2", false}})
	var tree []string
	for _, span := range session.Traces[1] {
		tree = append(tree, fmt.Sprint(span.Depth, span.Name))
	}
	equal(t, "the tree", tree, []string{"0root", "1plan", "2tool", "0loop"})
}
