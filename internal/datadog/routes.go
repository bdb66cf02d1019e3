package datadog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/judgefit/judgefit/internal/trace"
)

// The routes by which a row's content arrives, as Fetched counts them.
const (
	RouteInteraction = "interaction_content"
	RouteExperiment  = "experiment_events"
	RouteSearch      = "span_search"
	RouteSupplied    = "content_file"
)

// routesFor lists the routes in the order to try. The first alone outlives the spans'
// retention. The scan of experiments is dear, and can hold no other kind of row.
func routesFor(t trace.ContentType) []string {
	switch t {
	case trace.Experiment:
		return []string{RouteInteraction, RouteExperiment, RouteSearch}
	case trace.OneTrace, trace.OneSpan, trace.Session:
		return []string{RouteInteraction, RouteSearch}
	}
	return nil
}

// The fields by which spans are searched.
const (
	byTrace   = "trace_id"
	bySpan    = "span_id"
	bySession = "session_id"
)

type spanFilter struct {
	field, id string
	// verdictsOnly spares a backend that pays for each field of content.
	verdictsOnly bool
}

var plainTerm = regexp.MustCompile(`^\w[\w.-]*$`)

// searchTerm writes a test of one attribute in the search syntax, in which spaces, stars
// and the like have a meaning outside quotes.
func searchTerm(field, value string) string {
	if !plainTerm.MatchString(value) {
		value = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
	}
	return "@" + field + ":" + value
}

// search finds a row's spans. Whether a span row points to a span or to its trace is not
// documented, so both are tried.
func (c *Client) search(ctx context.Context, row trace.Row, verdictsOnly bool) ([]event, error) {
	if row.ContentID == "" {
		return nil, nil // an empty filter would match every span
	}
	fields := []string{byTrace}
	switch row.Content.Type {
	case trace.Session:
		fields = []string{bySession}
	case trace.OneSpan:
		fields = []string{bySpan, byTrace}
	}
	for _, field := range fields {
		events, err := withFallback(ctx, c, func(s service) ([]event, error) {
			return s.searchSpans(ctx, spanFilter{field, row.ContentID, verdictsOnly})
		})
		if events, err = orNone(events, err); err != nil || len(events) > 0 {
			return events, err
		}
	}
	return nil, nil
}

// orNone turns a clear "there is none" into no events. Every other error stays one.
func orNone(events []event, err error) ([]event, error) {
	if errors.Is(err, errNotFound) {
		return nil, nil
	}
	return events, err
}

// resolved is the outcome for one row, and what the cache keeps of it.
type resolved struct {
	// Route is empty when the content is gone.
	Route          string        `json:"route,omitempty"`
	Tried          []string      `json:"tried,omitempty"`
	At             time.Time     `json:"at"`
	Content        trace.Content `json:"content"`
	Group          string        `json:"group,omitempty"`
	MLApp          string        `json:"ml_app,omitempty"`
	ExpectedOutput string        `json:"expected_output,omitempty"`
}

// UnmarshalJSON keeps 64-bit numbers whole, however the cache decodes.
func (r *resolved) UnmarshalJSON(data []byte) error {
	type plain resolved
	return decode(data, (*plain)(r))
}

// resolve tries each route in turn. A row is gone only when every route says so.
func (f *fetcher) resolve(ctx context.Context, row trace.Row) (resolved, error) {
	r := resolved{At: time.Now()}
	for _, route := range routesFor(row.Content.Type) {
		events, err := f.events(ctx, route, row)
		if errors.Is(err, ErrUnsupported) {
			continue
		}
		if err != nil {
			return r, fmt.Errorf("fetching the content of row %s: %w", row.ID, err)
		}
		r.Tried = append(r.Tried, route)
		if r.fill(row, events) {
			r.Route = route
			break
		}
	}
	return r, nil
}

func (f *fetcher) events(ctx context.Context, route string, row trace.Row) ([]event, error) {
	switch route {
	case RouteInteraction:
		return f.client.interactionEvents(ctx, f.ds, row)
	case RouteExperiment:
		found, err := f.experiments()
		if e, ok := found[row.ContentID]; ok {
			return []event{e}, nil
		}
		return orNone(nil, err)
	default:
		return f.client.search(ctx, row, false)
	}
}

func (c *Client) interactionEvents(ctx context.Context, ds *trace.Dataset, row trace.Row) ([]event, error) {
	return orNone(withFallback(ctx, c, func(s service) ([]event, error) { return s.interactionEvents(ctx, ds.QueueID, row.ID) }))
}

// fill makes the row's content of events, and reports whether they held any.
func (r *resolved) fill(row trace.Row, events []event) bool {
	events = slices.DeleteFunc(distinct(events), func(e event) bool {
		return e.input() == nil && e.output() == nil && e.text("name") == ""
	})
	if len(events) == 0 {
		return false
	}
	subject := events[max(0, slices.IndexFunc(events, func(e event) bool { return e.parentID() == "" }))]
	if i := slices.IndexFunc(events, func(e event) bool { return e.spanID() == row.ContentID }); i >= 0 && row.Content.Type == trace.OneSpan {
		subject = events[i]
	}
	content := trace.Content{Type: row.Content.Type}
	switch content.Type {
	case trace.Experiment:
		content.Input, content.Output = asText(subject.input()), asText(subject.output())
		if content.Input == "" && content.Output == "" {
			return false
		}
	case trace.Session:
		content.SessionID = row.ContentID
	case trace.OneSpan:
		content.SpanID = subject.spanID()
	}
	session := cmp.Or(content.SessionID, subject.sessionID())
	if content.Type != trace.Experiment {
		spans := make([]trace.Span, len(events))
		for i, e := range events {
			spans[i] = e.span()
			session = cmp.Or(session, e.sessionID())
		}
		content.Traces = trace.Assemble(spans)
	}
	r.Content, r.MLApp, r.ExpectedOutput = content, subject.mlApp(), subject.expectedOutput()
	// Experiments that run one data set record again are as alike as turns of one session.
	r.Group = cmp.Or(session, subject.text("dataset_record_id"), subject.traceID(), row.ContentID)
	return true
}

// distinct drops a span that two pages both hold.
func distinct(events []event) []event {
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(slices.Clone(events), func(e event) bool {
		key := [2]string{e.traceID(), e.spanID()}
		repeated := seen[key] && e.spanID() != ""
		seen[key] = true
		return repeated
	})
}
