package datadog

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
)

const (
	v1             = "/api/v2/llm-obs/v1"
	evaluatorsPath = "/api/unstable/llm-obs/config/evaluators/custom"

	// Left alone, span search covers 15 minutes and a page holds 10 spans.
	contentWindow = "now-90d"
	trafficWindow = "now-30d"
	pageSize      = "1000"
)

var errUnreadable = errors.New("the reply is not the JSON that Datadog sends")

// carrier makes one attempt at a request. A status outside 2xx is a *StatusError.
type carrier interface {
	send(ctx context.Context, method, target string, body []byte) ([]byte, error)
	close() error
}

// rest is the service over the REST API, whichever way its requests travel.
type rest struct {
	carrier
	site     site
	keys     credentials
	pacer    *pacer
	accepted atomic.Bool
}

// resource is the JSON:API wrapping of most replies.
type resource[T any] struct {
	ID         string `json:"id"`
	Attributes T      `json:"attributes"`
}

// page is a reply, with each of the places in which a cursor can stand.
type page[T any] struct {
	Data T `json:"data"`
	Meta struct {
		Status string `json:"status"`
		After  string `json:"after"`
		Page   struct {
			After string `json:"after"`
		} `json:"page"`
	} `json:"meta"`
}

// segment escapes one part of a path. Dots are escaped so that ".." stays a name.
func segment(s string) string { return "/" + strings.ReplaceAll(url.PathEscape(s), ".", "%2E") }

func (r *rest) attempt(ctx context.Context, method, target string, body []byte, reply any) error {
	data, err := r.pacer.timed(ctx, func(ctx context.Context) ([]byte, error) { return r.send(ctx, method, target, body) })
	if err != nil {
		permission := "llm_observability_read"
		if method != http.MethodGet {
			permission = "llm_observability_write"
		}
		return explain(err, r.site, permission, r.accepted.Load())
	}
	r.accepted.Store(true)
	if reply == nil {
		return nil
	}
	if err := decode(data, reply); err != nil {
		return fmt.Errorf("%w: %s", errUnreadable, r.keys.scrub(err.Error()))
	}
	return nil
}

func get[T any](ctx context.Context, r *rest, path string, query url.Values) (page[T], error) {
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	var reply page[*T]
	err := r.pacer.retry(ctx, func() error {
		reply = page[*T]{}
		if err := r.attempt(ctx, http.MethodGet, path, nil, &reply); err != nil {
			return err
		}
		if reply.Meta.Status == "timeout" {
			return outage{"Datadog's search timed out, and its reply is incomplete"}
		}
		return nil
	})
	result := page[T]{Meta: reply.Meta}
	if reply.Data != nil {
		result.Data = *reply.Data
	}
	return result, err
}

// follow calls next with each cursor in turn, starting with none.
func follow(next func(cursor string) (string, error)) error {
	seen := map[string]bool{}
	for cursor := ""; !seen[cursor]; {
		seen[cursor] = true
		var err error
		if cursor, err = next(cursor); err != nil && len(seen) > 1 && errors.Is(err, errNotFound) {
			return fmt.Errorf("a later page of Datadog's reply is missing: %s", err.Error())
		} else if err != nil || cursor == "" {
			return err
		}
	}
	return errors.New("the pages of Datadog's reply go round in a circle")
}

// pages reads a paged reply to its end, or until visit returns no cursor.
func pages[T any](ctx context.Context, r *rest, path string, query url.Values, cursorKey string, visit func(page[T]) string) error {
	return follow(func(cursor string) (string, error) {
		if cursor != "" {
			query.Set(cursorKey, cursor)
		}
		p, err := get[T](ctx, r, path, query)
		if err != nil {
			return "", err
		}
		return visit(p), nil
	})
}

// check makes the cheapest call that needs the permission to read.
func (r *rest) check(ctx context.Context) error {
	_, err := get[[]object](ctx, r, v1+"/projects", url.Values{"page[limit]": {"1"}})
	if errors.Is(err, errNotFound) || errors.Is(err, errUnreadable) {
		return wrongSite("LLM Observability does not answer at this address", err)
	}
	return err
}

func (r *rest) queues(ctx context.Context) ([]queue, error) {
	p, err := get[[]resource[queue]](ctx, r, v1+"/annotation-queues", nil)
	queues := make([]queue, len(p.Data))
	for i, item := range p.Data {
		queues[i] = item.Attributes
		queues[i].ID = item.ID
	}
	return queues, err
}

func queuePath(id string) string { return v1 + "/annotation-queues" + segment(id) }

func (r *rest) labelSchemas(ctx context.Context, queueID string) ([]labelSchema, error) {
	p, err := get[resource[queue]](ctx, r, queuePath(queueID)+"/label-schema", nil)
	return p.Data.Attributes.Schema.Labels, err
}

func (r *rest) interactions(ctx context.Context, queueID string) ([]interaction, error) {
	type attributes struct {
		Rows []interaction `json:"annotated_interactions"`
	}
	p, err := get[resource[attributes]](ctx, r, queuePath(queueID)+"/annotated-interactions", nil)
	return p.Data.Attributes.Rows, err
}

func (r *rest) projectName(ctx context.Context, id string) (string, error) {
	p, err := get[[]resource[object]](ctx, r, v1+"/projects", url.Values{"filter[id]": {id}})
	if err != nil {
		return "", err
	}
	for _, project := range p.Data {
		if strings.EqualFold(project.ID, id) {
			return project.Attributes.text("name"), nil
		}
	}
	return "", errNotFound
}

func (r *rest) interactionEvents(ctx context.Context, queueID, rowID string) ([]event, error) {
	type attributes struct {
		Events []resource[object] `json:"events"`
		Next   string             `json:"next_cursor"`
	}
	var events []event
	path := queuePath(queueID) + "/annotated-interactions" + segment(rowID)
	err := pages(ctx, r, path, url.Values{"limit": {pageSize}}, "cursor", func(p page[resource[attributes]]) string {
		events = appendEvents(events, p.Data.Attributes.Events)
		return p.Data.Attributes.Next
	})
	return events, err
}

func appendEvents(events []event, items []resource[object]) []event {
	for _, item := range items {
		if len(item.Attributes) > 0 {
			events = append(events, event{item.Attributes})
		}
	}
	return events
}

func (r *rest) experimentEvents(ctx context.Context, projectID string, traceIDs map[string]bool) (map[string]event, error) {
	var experiments []resource[struct{}]
	err := pages(ctx, r, v1+"/experiments", url.Values{"filter[project_id]": {projectID}}, "page[cursor]", func(p page[[]resource[struct{}]]) string {
		experiments = append(experiments, p.Data...)
		return p.Meta.After
	})
	if err != nil {
		return nil, err
	}
	type attributes struct {
		Spans []object `json:"spans"`
	}
	scan := newExperimentScan(traceIDs)
	for _, experiment := range experiments {
		path := "/api/v2/llm-obs/v3/experiments" + segment(experiment.ID) + "/events"
		err := pages(ctx, r, path, url.Values{"page[limit]": {pageSize}}, "page[cursor]", func(p page[resource[attributes]]) string {
			for _, span := range p.Data.Attributes.Spans {
				scan.add(event{span})
			}
			return p.Meta.After
		})
		if err != nil && !errors.Is(err, errNotFound) {
			return nil, err
		}
		if scan.done() {
			break
		}
	}
	return scan.found, nil
}

func (r *rest) searchSpans(ctx context.Context, filter spanFilter) ([]event, error) {
	query := url.Values{
		"filter[from]": {contentWindow}, "filter[to]": {"now"},
		"page[limit]": {pageSize}, "sort": {"timestamp"}, "include_attachments": {"true"},
	}
	if filter.field == bySession {
		query.Set("filter[query]", searchTerm(filter.field, filter.id))
	} else {
		query.Set("filter["+filter.field+"]", filter.id)
	}
	var events []event
	err := pages(ctx, r, v1+"/spans/events", query, "page[cursor]", func(p page[[]resource[object]]) string {
		events = appendEvents(events, p.Data)
		return p.Meta.Page.After
	})
	return events, err
}

func (r *rest) hasTraffic(ctx context.Context, mlApp string) (bool, error) {
	p, err := get[[]resource[struct{}]](ctx, r, v1+"/spans/events", url.Values{
		"filter[ml_app]": {mlApp}, "filter[from]": {trafficWindow}, "filter[to]": {"now"}, "page[limit]": {"1"},
	})
	return len(p.Data) > 0, err
}

func (r *rest) evaluators(ctx context.Context) ([]Evaluator, error) {
	p, err := get[[]resource[Evaluator]](ctx, r, evaluatorsPath, nil)
	evaluators := make([]Evaluator, len(p.Data))
	for i, item := range p.Data {
		evaluators[i] = item.Attributes
	}
	return evaluators, err
}

func (r *rest) evaluator(ctx context.Context, name string) (Evaluator, error) {
	p, err := get[resource[Evaluator]](ctx, r, evaluatorsPath+segment(name), nil)
	if err == nil && p.Data.Attributes == nil {
		err = errUnreadable // taking it for absent could overwrite an enabled evaluator
	}
	return p.Data.Attributes, err
}

func (r *rest) canWrite(Evaluator) error { return nil }

func (r *rest) putEvaluator(ctx context.Context, e Evaluator) error {
	body, err := e.Body()
	if err != nil {
		return err
	}
	return r.pacer.retry(ctx, func() error {
		return r.attempt(ctx, http.MethodPut, evaluatorsPath+segment(e.Name()), body, nil)
	})
}
