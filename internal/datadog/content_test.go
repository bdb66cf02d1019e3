package datadog

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
)

func fetch(t testing.TB, c *Client, name string, options FetchOptions) (*trace.Dataset, Fetched) {
	t.Helper()
	ds := read(t, c, name)
	fetched, err := c.FetchContent(t.Context(), ds, options)
	must(t, err)
	return ds, fetched
}

func oneOfEach() []*datadogtest.Queue {
	return []*datadogtest.Queue{
		first(2, datadogtest.SupportReview()), first(1, datadogtest.SessionReview()),
		first(2, datadogtest.SpanReview()), first(7, datadogtest.ExperimentReview()),
	}
}

func TestContentOfEachType(t *testing.T) {
	queues := oneOfEach()
	c, _ := connect(t, API, queues...)
	row := func(q *datadogtest.Queue) trace.Row {
		ds, fetched := fetch(t, c, q.Name, FetchOptions{})
		equal(t, fetched.Routes, map[string]int{RouteInteraction: len(q.Rows)})
		content := asJSON(t, ds.Rows[0].Content)
		if !strings.Contains(content, datadogtest.CueGood) || strings.Contains(content, datadogtest.OtherVerdict) || strings.Contains(content, datadogtest.ExpectedOutput) {
			t.Errorf("%s lacks its cue, or leaks an answer: %s", q.Name, content)
		}
		return ds.Rows[0]
	}
	r, source := row(queues[0]), queues[0].Rows[0]
	spans := r.Content.Traces[0].Spans
	equal(t, len(spans), 12)
	equal(t, spans[0].ParentID, "")
	equal(t, spans[9].Name, datadogtest.CueSpan)
	equal(t, spans[9].StartNS, source.Spans[9].StartNS)
	equal(t, r.Group, source.ContentID)
	equal(t, fmt.Sprint(spans[0].Metadata["ticket_id"]), "4611686018427387905")

	r = row(queues[1])
	equal(t, len(r.Content.Traces[0].Spans), 2)
	equal(t, len(r.Content.Traces[1].Spans), 12)
	equal(t, r.Content.SessionID, r.ContentID)
	equal(t, r.Group, r.ContentID)

	r = row(queues[2])
	equal(t, []string{r.Content.Subject().ID, r.Group}, []string{r.ContentID, queues[2].Rows[0].Spans[0].TraceID})

	r = row(queues[3])
	equal(t, r.ExpectedOutput, datadogtest.ExpectedOutput)
	if !strings.HasPrefix(r.Content.Input, `{"channel":"chat","question":"I wrote`) || r.Content.Traces != nil {
		t.Errorf("got %+v", r.Content)
	}
}

func TestEveryBackendAndRouteGivesTheSameContent(t *testing.T) {
	onEach(t, func(t *testing.T, backend string) {
		queues := oneOfEach()
		queues[1].Rows[0].ContentID = `odd "id" *\`
		for _, span := range queues[1].Rows[0].Spans {
			span.Tags = []string{"session_id:" + queues[1].Rows[0].ContentID}
		}
		reference, _ := connect(t, API, queues...)
		c, fake := connect(t, backend, queues...)
		fake.Set(faults{NoInteractionContent: true, MaxPage: 5, Timeouts: 1})
		for i, route := range []string{RouteSearch, RouteSearch, RouteSearch, RouteExperiment} {
			want, wanted := fetch(t, reference, queues[i].Name, FetchOptions{})
			got, fetched := fetch(t, c, queues[i].Name, FetchOptions{})
			equal(t, fetched, Fetched{Routes: map[string]int{route: len(want.Rows)}, MLApps: wanted.MLApps})
			for _, row := range want.Rows {
				for _, tr := range row.Content.Traces {
					for j := range tr.Spans {
						if backend == MCP {
							tr.Spans[j].StartNS -= tr.Spans[j].StartNS % 1e6
						}
					}
				}
			}
			equal(t, got.Rows, want.Rows)
		}
	})
}

func TestASecondRunFetchesNothing(t *testing.T) {
	q := datadogtest.SupportReview()
	q.Rows[1].Spans = nil
	c, fake := connect(t, API, q)
	fake.Set(faults{MaxPage: 10})
	cache, last := memoryCache{}, [2]int{}
	options := FetchOptions{Cache: cache, Want: func(r trace.Row) bool { return len(r.Ratings) > 0 }, Progress: func(done, total int) { last = [2]int{done, total} }}
	want, fetched := fetch(t, c, q.Name, options)
	equal(t, fetched, Fetched{map[string]int{RouteInteraction: 12}, map[string]int{datadogtest.MLApp: 12}, 1})
	equal(t, last, [2]int{13, 13})
	equal(t, want.Rows[1].Missing != "", true)
	equal(t, len(want.Rows[13].Content.Traces), 0)

	requests := func() int {
		ds := read(t, c, q.Name)
		before := len(fake.Requests())
		again, err := c.FetchContent(t.Context(), ds, options)
		must(t, err)
		equal(t, again, fetched)
		equal(t, ds.Rows, want.Rows)
		return len(fake.Requests()) - before
	}
	equal(t, requests(), 0)
	for key := range cache {
		var r resolved
		_, err := cache.Get(key, &r)
		r.At = r.At.Add(-25 * time.Hour)
		must(t, errors.Join(err, cache.Put(key, r)))
	}
	equal(t, requests(), 2) // after a day, the gone row's two routes
}

func TestExpiredContentStops(t *testing.T) {
	onEach(t, func(t *testing.T, backend string) {
		q := datadogtest.ExperimentReview()
		c, fake := connect(t, backend, q)
		fake.Set(faults{ContentExpired: true})
		ds := read(t, c, q.Name)
		_, err := c.FetchContent(t.Context(), ds, FetchOptions{})
		says(t, err, "the labelled content can no longer be retrieved", "5 rows tried, of 89", "experiment events, span search", "days old", "--content FILE")
		_, hint := problem.Of(err)
		equal(t, kind(err), problem.Gate)
		equal(t, strings.Contains(hint, "--backend api"), backend == MCP)
		if _, err := c.Probe(t.Context(), ds, FetchOptions{}); !errors.Is(err, ErrContentGone) {
			t.Errorf("the probe gave %v", err)
		}

		supplied := map[string]trace.Content{}
		for _, row := range ds.Rows[1:] {
			supplied[row.ContentID] = trace.Content{Type: trace.Flat, Input: "in", Output: "out"}
		}
		fetched, err := c.FetchContent(t.Context(), ds, FetchOptions{Supplied: supplied})
		must(t, err)
		equal(t, fetched.Routes[RouteSupplied], 88)
		equal(t, fetched.Missing, 1)
		equal(t, ds.Rows[88].Missing, "")
		equal(t, ds.Rows[88].Content, trace.Content{Type: trace.Experiment, Input: "in", Output: "out"})
	})
}

func TestOldFirstRowsDoNotCondemnAQueue(t *testing.T) {
	q := datadogtest.Traces(40)
	for i, row := range q.Rows {
		if i != 33 {
			row.Spans, row.Created = nil, row.Created.Add(-100*day)
		}
	}
	q.Rows[0].Type = "display_block"
	c, _ := connect(t, API, q)
	ds, fetched := fetch(t, c, q.Name, FetchOptions{})
	equal(t, fetched.Missing, 39)
	equal(t, ds.Rows[33].Missing, "")
	equal(t, strings.Contains(ds.Rows[0].Missing, "display_block"), true)
}

func TestAnOutageIsNotMissingContent(t *testing.T) {
	onEach(t, func(t *testing.T, backend string) {
		c, fake := connect(t, backend, first(2, datadogtest.SupportReview()))
		ds, cache := read(t, c, "Support review"), memoryCache{}
		fake.Set(faults{ContentDown: true})
		_, err := c.FetchContent(t.Context(), ds, FetchOptions{Cache: cache})
		says(t, err, "unavailable")
		equal(t, kind(err), problem.Failed)
		equal(t, len(cache), 0)
		equal(t, ds.Rows[0].Missing, "")
	})
}

func TestExperimentValuesAsText(t *testing.T) {
	for data, want := range map[string]string{
		`"a<b"`:         "a<b",
		`{"value":"v"}`: "v",
		`{"messages":[{"role":"user","content":"hi"},{"role":"assistant","content":"yo"}]}`: "user: hi\nassistant: yo",
		`[{"role":"assistant","content":"","tool_calls":[]}]`:                               `[{"content":"","role":"assistant","tool_calls":[]}]`,
		`{"n":9007199254740993,"q":"<","expected_output":"secret"}`:                         `{"n":9007199254740993,"q":"<"}`,
	} {
		var v any
		must(t, decode([]byte(data), &v))
		equal(t, asText(v), want)
	}
}

// BenchmarkThousandTraces reads a full queue from a service that takes 100 ms a request.
func BenchmarkThousandTraces(b *testing.B) {
	c, fake := connect(b, API, datadogtest.Traces(1000))
	fake.Set(faults{Latency: 100 * time.Millisecond})
	for b.Loop() {
		_, fetched := fetch(b, c, "Many traces", FetchOptions{Cache: memoryCache{}})
		equal(b, fetched.Routes[RouteInteraction], 1000)
	}
}
