package datadog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
)

const (
	probeRows = 5
	// goneFor is how long a row is believed to be gone before it is asked for again.
	goneFor = day
	day     = 24 * time.Hour
)

// workers is how many rows are fetched at once. Each request through pup is a process,
// and the MCP server allows five calls a second.
var workers = map[string]int{API: 16, Pup: 8, MCP: 4}

// ErrContentGone is the stop for a queue whose labels have outlived their content.
var ErrContentGone = errors.New("the labelled content can no longer be retrieved")

// Cache keeps JSON values between runs. It is used by one goroutine at a time.
type Cache interface {
	Get(key string, v any) (bool, error)
	Put(key string, v any) error
}

// FetchOptions steers FetchContent and Probe. Every field may be left out.
type FetchOptions struct {
	// Want picks the rows to fetch. Nil picks all.
	Want  func(trace.Row) bool
	Cache Cache
	// Supplied is content from the user, by content id. It wins over Datadog's.
	Supplied map[string]trace.Content
	// Progress is called after each row, by one goroutine at a time.
	Progress func(done, total int)
}

// Fetched counts the rows that were looked at.
type Fetched struct {
	// Routes and MLApps count the rows that have content.
	Routes map[string]int
	MLApps map[string]int
	// Missing counts those that have none.
	Missing int
}

// FetchContent fills Content, Group and ExpectedOutput of the wanted rows of a queue,
// or Missing where the content is gone. It tries a few rows first, and stops with
// ErrContentGone if none has content. An outage is an error, and never a missing row.
func (c *Client) FetchContent(ctx context.Context, ds *trace.Dataset, options FetchOptions) (Fetched, error) {
	f, others, err := c.probe(ctx, ds, options)
	if err == nil {
		err = f.fetch(ctx, others)
	}
	return f.counts, err
}

// Probe is FetchContent's first step alone: it fills the rows that are supplied or
// cached and a few more, and returns ErrContentGone if FetchContent would.
func (c *Client) Probe(ctx context.Context, ds *trace.Dataset, options FetchOptions) (Fetched, error) {
	f, _, err := c.probe(ctx, ds, options)
	return f.counts, err
}

// fetcher is one call of FetchContent.
type fetcher struct {
	FetchOptions
	client *Client
	ds     *trace.Dataset
	// experiments scans the project once, for all rows together.
	experiments func() (map[string]event, error)

	mu          sync.Mutex
	counts      Fetched
	tried       []string
	done, total int
}

func (c *Client) probe(ctx context.Context, ds *trace.Dataset, options FetchOptions) (f *fetcher, others []*trace.Row, err error) {
	f = &fetcher{FetchOptions: options, client: c, ds: ds, counts: Fetched{Routes: map[string]int{}, MLApps: map[string]int{}}}
	var wanted, open []*trace.Row
	for i := range ds.Rows {
		if f.Want == nil || f.Want(ds.Rows[i]) {
			wanted = append(wanted, &ds.Rows[i])
		}
	}
	f.total = len(wanted)
	experiments := map[string]bool{}
	for _, row := range wanted {
		r, known, err := f.recall(*row)
		if err != nil {
			return f, nil, err
		}
		if known {
			f.record(row, r)
			continue
		}
		open = append(open, row)
		if row.Content.Type == trace.Experiment && row.ContentID != "" {
			experiments[row.ContentID] = true
		}
	}
	f.experiments = sync.OnceValues(func() (map[string]event, error) {
		return withFallback(ctx, c, func(s service) (map[string]event, error) { return s.experimentEvents(ctx, ds.ProjectID, experiments) })
	})

	// The sample is drawn from all wanted rows, so that a second run draws the same.
	sample := c.sample(wanted)
	var first []*trace.Row
	for _, row := range open {
		if slices.Contains(sample, row) {
			first = append(first, row)
		} else {
			others = append(others, row)
		}
	}
	if err := f.fetch(ctx, first); err != nil {
		return f, nil, err
	}
	if len(f.counts.Routes) == 0 && len(wanted) > 0 {
		return f, nil, f.contentGone(wanted)
	}
	return f, others, nil
}

// sample spreads a few rows of each type from the newest to the oldest. Content expires
// by age, so the first rows of a queue would condemn one whose later rows are fine.
func (c *Client) sample(rows []*trace.Row) []*trace.Row {
	c.mu.Lock()
	defer c.mu.Unlock()
	byType := map[trace.ContentType][]*trace.Row{}
	for _, row := range rows {
		byType[row.Content.Type] = append(byType[row.Content.Type], row)
	}
	var sample []*trace.Row
	for _, rows := range byType {
		slices.SortStableFunc(rows, func(a, b *trace.Row) int { return c.touched[a.ID].Compare(c.touched[b.ID]) })
		for i := range probeRows {
			sample = append(sample, rows[i*(len(rows)-1)/(probeRows-1)])
		}
	}
	return sample
}

// recall settles a row without asking Datadog, if it can.
func (f *fetcher) recall(row trace.Row) (r resolved, known bool, err error) {
	if content, ok := f.Supplied[row.ContentID]; ok {
		return supplied(row, content), true, nil
	}
	if len(routesFor(row.Content.Type)) == 0 {
		return r, true, nil
	}
	if f.Cache == nil {
		return r, false, nil
	}
	for _, via := range slices.Compact([]string{viaREST, f.via()}) {
		var stored resolved
		found, err := f.Cache.Get(f.key(via, row), &stored)
		if err != nil {
			return r, false, fmt.Errorf("reading the stored content of row %s: %w", row.ID, err)
		}
		if found && (stored.Route != "" || time.Since(stored.At) < goneFor) {
			return stored, true, nil
		}
	}
	return r, false, nil
}

func supplied(row trace.Row, content trace.Content) resolved {
	if len(content.Traces) == 0 && row.Content.Type == trace.Experiment {
		content.Type = trace.Experiment
	}
	r := resolved{Route: RouteSupplied, Content: content, Group: cmp.Or(content.SessionID, row.ContentID)}
	if span := content.Subject(); span != nil {
		r.MLApp = span.MLApp
	}
	return r
}

const viaREST = "rest"

// via sets MCP's results apart in the cache. It has fewer routes and fields, so what REST
// found holds for it, but not the other way round.
func (f *fetcher) via() string {
	if f.client.Backend() == MCP {
		return MCP
	}
	return viaREST
}

func (f *fetcher) key(via string, row trace.Row) string {
	return strings.Join([]string{"datadog-content-1", via, f.ds.QueueID, f.ds.ProjectID, row.ID, row.ContentID}, " ")
}

func (f *fetcher) fetch(ctx context.Context, rows []*trace.Row) error {
	group, inner := errgroup.WithContext(ctx)
	group.SetLimit(workers[f.client.Backend()])
	for _, row := range rows {
		if inner.Err() != nil {
			break
		}
		group.Go(func() error {
			via := f.via()
			r, err := f.resolve(inner, *row)
			if err == nil && f.via() != via {
				r, err = f.resolve(inner, *row) // pup took over halfway, and has a route that was skipped
				via = f.via()
			}
			if err != nil {
				return err
			}
			f.mu.Lock()
			defer f.mu.Unlock()
			if f.Cache != nil {
				if err := f.Cache.Put(f.key(via, *row), r); err != nil {
					return fmt.Errorf("storing the content of row %s: %w", row.ID, err)
				}
			}
			f.record(row, r)
			return nil
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

func (f *fetcher) record(row *trace.Row, r resolved) {
	if r.Route == "" {
		f.counts.Missing++
		row.Missing = cmp.Or(row.Missing, "Datadog no longer has its content")
		for _, route := range r.Tried {
			if !slices.Contains(f.tried, route) {
				f.tried = append(f.tried, route)
			}
		}
	} else {
		f.counts.Routes[r.Route]++
		if r.MLApp != "" {
			f.counts.MLApps[r.MLApp]++
		}
		row.Content, row.Group, row.ExpectedOutput, row.Missing = r.Content, r.Group, r.ExpectedOutput, ""
	}
	f.done++
	if f.Progress != nil {
		f.Progress(f.done, f.total)
	}
}

func (f *fetcher) contentGone(rows []*trace.Row) error {
	ways := "pass the content with --content FILE, joined on content_id"
	if len(f.tried) == 0 {
		return problem.New(problem.Gate, "%w: %s", ErrContentGone, rows[0].Missing).Try("%s", ways)
	}
	if f.client.Backend() == MCP {
		ways = "use --backend api or --backend pup, which have a route that outlasts the spans (interaction content); or " + ways
	}
	routes := strings.ReplaceAll(strings.Join(f.tried, ", "), "_", " ")
	return problem.New(problem.Gate, "%w: none of the %d rows tried, of %d, has any (routes tried: %s)%s",
		ErrContentGone, f.counts.Missing, len(rows), routes, f.client.ages(rows)).Try("%s; or label newer rows", ways)
}

func (c *Client) ages(rows []*trace.Row) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var days []int
	for _, row := range rows {
		if at := c.touched[row.ID]; !at.IsZero() {
			days = append(days, max(0, int(time.Since(at)/day)))
		}
	}
	if len(days) == 0 {
		return ""
	}
	age := fmt.Sprint(slices.Max(days))
	if slices.Min(days) != slices.Max(days) {
		age = fmt.Sprintf("%d to %s", slices.Min(days), age)
	}
	return "; the rows are " + age + " days old, and Datadog keeps spans for 15 to 90 days"
}
