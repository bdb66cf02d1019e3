package datadogtest

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	v1             = "/api/v2/llm-obs/v1"
	evaluatorsPath = "/api/unstable/llm-obs/config/evaluators/custom"
)

var uuidForm = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

func (s *Server) restRoutes() http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, handle func(*http.Request) reply, parameters ...string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			for name := range r.URL.Query() {
				if !slices.Contains(parameters, name) {
					s.violation("%s has no parameter %q", pattern, name).write(w)
					return
				}
			}
			s.Edit(func() { handle(r).write(w) })
		})
	}
	const queue = "GET " + v1 + "/annotation-queues/{queue}"
	route("GET "+v1+"/annotation-queues", s.listQueues)
	route(queue+"/label-schema", s.inQueue(labelSchema))
	route(queue+"/annotated-interactions", s.inQueue(interactions))
	route(queue+"/annotated-interactions/{row}", s.inQueue(s.interactionContent), "limit", "cursor")
	route("GET "+v1+"/spans/events", s.searchSpans, "filter[trace_id]", "filter[span_id]", "filter[ml_app]", "filter[query]",
		"filter[from]", "filter[to]", "page[limit]", "page[cursor]", "sort", "include_attachments")
	route("GET "+v1+"/projects", projects, "filter[id]", "page[limit]")
	route("GET "+v1+"/experiments", s.experiments, "filter[project_id]", "page[limit]", "page[cursor]")
	route("GET /api/v2/llm-obs/v3/experiments/{experiment}/events", s.experimentEvents, "page[limit]", "page[cursor]")
	route("GET "+evaluatorsPath, s.listEvaluators)
	route("GET "+evaluatorsPath+"/{name}", s.getEvaluator)
	route("PUT "+evaluatorsPath+"/{name}", s.putEvaluator)
	route("GET "+v1+"/integrations/{provider}/accounts", s.listAccounts)
	route("GET "+v1+"/integrations/{provider}/{account}/models", s.listModels)
	mux.HandleFunc("POST "+v1+"/integrations/{provider}/{account}/inference", func(w http.ResponseWriter, r *http.Request) {
		s.infer(r).write(w) // without the lock, since the answer may be slow
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && strings.Contains(r.URL.Path, "annotation") {
			s.violation("a write to a queue: %s %s", r.Method, r.URL.Path).write(w)
			return
		}
		s.violation("unexpected request: %s %s", r.Method, r.URL.Path).write(w)
	})
	return mux
}

// paginate cuts out a page, and returns the next cursor. Cursors hold characters that
// must be escaped.
func paginate[T any](s *Server, items []T, limit, cursor string, byDefault int) (page []T, next string) {
	const prefix = "at+/=&"
	size, err := strconv.Atoi(limit)
	if err != nil || size < 1 {
		size = byDefault
	}
	if s.faults.MaxPage > 0 {
		size = min(size, s.faults.MaxPage)
	}
	start, err := strconv.Atoi(strings.TrimPrefix(cursor, prefix))
	if cursor != "" && err != nil {
		s.violation("a cursor that was never given out: %q", cursor)
	}
	start = min(max(start, 0), len(items))
	end := min(start+size, len(items))
	if end < len(items) {
		next = prefix + strconv.Itoa(end)
	}
	return append([]T{}, items[start:end]...), next
}

func resource(kind, id string, attributes any) object {
	return object{"id": id, "type": kind, "attributes": attributes}
}

func after(cursor string) object {
	if cursor == "" {
		return object{"after": nil}
	}
	return object{"after": cursor}
}

func (s *Server) listQueues(*http.Request) reply {
	data := []object{}
	for _, q := range s.queues {
		data = append(data, resource("queues", q.ID, q.attributes()))
	}
	return ok(object{"data": data})
}

func (s *Server) inQueue(handle func(*Queue, *http.Request) reply) func(*http.Request) reply {
	return func(r *http.Request) reply {
		if q := s.queue(r.PathValue("queue")); q != nil {
			return handle(q, r)
		}
		return refuse(http.StatusNotFound, "queue not found")
	}
}

func labelSchema(q *Queue, _ *http.Request) reply {
	return ok(object{"data": resource("queues", q.ID, object{"annotation_schema": q.schema()})})
}

func interactions(q *Queue, _ *http.Request) reply {
	return ok(object{"data": resource("annotated_interactions", q.ID, object{"annotated_interactions": q.wireRows()})})
}

var contentDown = refuse(http.StatusInternalServerError, "the event store is unavailable")

func (s *Server) interactionContent(q *Queue, r *http.Request) reply {
	id, query := r.PathValue("row"), r.URL.Query()
	if !uuidForm.MatchString(id) {
		return s.violation("invalid interactionId %q: expected a UUID", id)
	}
	if limit, _ := strconv.Atoi(query.Get("limit")); limit > 1000 {
		return s.violation("limit %d is over 1000", limit)
	}
	i := slices.IndexFunc(q.Rows, func(row *Row) bool { return row.ID == id })
	if i < 0 {
		return refuse(http.StatusNotFound, "interaction not found")
	}
	row := q.Rows[i]
	var events []object
	for _, span := range slices.Backward(row.Spans) { // no order is promised
		events = append(events, resource("span", span.ID, span))
	}
	if row.Experiment != nil {
		events = append(events, resource("span", row.Experiment.SpanID, row.experimentEvent()))
	}
	if s.faults.ContentDown {
		return contentDown
	}
	if len(events) == 0 || s.faults.ContentExpired || s.faults.NoInteractionContent {
		return refuse(http.StatusNotFound, "interaction data with id %s not found", row.ContentID)
	}
	page, next := paginate(s, events, query.Get("limit"), query.Get("cursor"), 10)
	attributes := object{"annotated_interaction": row.wire(), "interaction_type": row.Type, "events": page}
	if next != "" {
		attributes["next_cursor"] = next
	}
	return ok(object{"data": resource("annotated_interactions", row.ID, attributes)})
}

// search is a span search, over REST or MCP.
type search struct {
	traceID, spanID, mlApp, query string
	// from is a time such as "now-30d".
	from string
}

var (
	relativeTime = regexp.MustCompile(`^now-(\d+)([mhd])$`)
	queryTerm    = regexp.MustCompile(`^@(session_id|span_id|ml_app):(\w[\w.-]*|"(?:[^"\\]|\\.)*")$`)
	timeUnits    = map[string]time.Duration{"m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
)

func (s *Server) find(f search) []*Span {
	window := relativeTime.FindStringSubmatch(f.from)
	if window == nil {
		s.violation("a time that the fake cannot read: %q", f.from)
		return nil
	}
	count, _ := strconv.Atoi(window[1])
	from := time.Now().Add(-time.Duration(count) * timeUnits[window[2]]).UnixNano()
	want := map[string]string{"trace_id": f.traceID, "span_id": f.spanID, "ml_app": f.mlApp}
	if f.query != "" {
		term := queryTerm.FindStringSubmatch(f.query)
		if term == nil {
			s.violation("a query that the fake cannot read: %q", f.query)
			return nil
		}
		if unquoted, err := strconv.Unquote(term[2]); err == nil {
			term[2] = unquoted
		}
		want = map[string]string{term[1]: term[2]} // a query makes the service ignore the other filters
	}
	traceID, spanID, mlApp, session := want["trace_id"], want["span_id"], want["ml_app"], want["session_id"]
	if mlApp == "" && s.faults.ContentExpired {
		return nil
	}
	fits := func(wanted, value string) bool { return wanted == "" || wanted == value }
	var spans []*Span
	for row := range s.rows {
		for _, span := range row.Spans {
			if fits(traceID, span.TraceID) && fits(spanID, span.ID) && fits(mlApp, span.MLApp) && span.StartNS >= from &&
				(session == "" || slices.Contains(span.Tags, "session_id:"+session)) {
				spans = append(spans, span)
			}
		}
	}
	return spans
}

func (s *Server) searchSpans(r *http.Request) reply {
	if s.faults.ContentDown {
		return contentDown
	}
	q := r.URL.Query()
	spans := s.find(search{
		traceID: q.Get("filter[trace_id]"), spanID: q.Get("filter[span_id]"), mlApp: q.Get("filter[ml_app]"),
		query: q.Get("filter[query]"), from: cmp.Or(q.Get("filter[from]"), "now-15m"),
	})
	page, next := paginate(s, spans, q.Get("page[limit]"), q.Get("page[cursor]"), 10)
	meta := object{"elapsed": 7, "request_id": "fake", "status": "done", "page": nil}
	if s.faults.Timeouts > 0 {
		s.faults.Timeouts--
		page, meta["status"] = page[:len(page)/2], "timeout"
	} else if next != "" {
		meta["page"] = after(next)
	}
	data := []object{}
	for _, span := range page {
		data = append(data, resource("span", span.ID, span))
	}
	return ok(object{"data": data, "meta": meta})
}

func projects(r *http.Request) reply {
	data := []object{}
	if id := r.URL.Query().Get("filter[id]"); id == "" || id == ProjectID {
		data = append(data, resource("projects", ProjectID, object{"name": ProjectName, "description": nil, "created_at": longAgo, "updated_at": longAgo}))
	}
	return ok(object{"data": data, "meta": after("")})
}

func (s *Server) experimentIDs(projectID string) []string {
	var ids []string
	for row := range s.rows {
		if e := row.Experiment; e != nil && projectID == ProjectID && !slices.Contains(ids, e.ExperimentID) {
			ids = append(ids, e.ExperimentID)
		}
	}
	return ids
}

func (s *Server) experimentRows(experimentID string) []*Row {
	var rows []*Row
	for row := range s.rows {
		if row.Experiment != nil && row.Experiment.ExperimentID == experimentID && !s.faults.ContentExpired {
			rows = append(rows, row)
		}
	}
	return rows
}

func restPage[T any](s *Server, items []T, q url.Values) ([]T, string) {
	return paginate(s, items, q.Get("page[limit]"), q.Get("page[cursor]"), 5000)
}

func (s *Server) experiments(r *http.Request) reply {
	project := r.URL.Query().Get("filter[project_id]")
	if project == "" {
		return s.violation("experiments are listed without filter[project_id]")
	}
	ids, next := restPage(s, s.experimentIDs(project), r.URL.Query())
	data := []object{}
	for _, id := range ids {
		data = append(data, resource("experiments", id, object{
			"name": "run " + id[:8], "project_id": project, "dataset_id": "tickets",
			"description": nil, "config": nil, "metadata": nil, "created_at": longAgo, "updated_at": longAgo,
		}))
	}
	return ok(object{"data": data, "meta": after(next)})
}

func (s *Server) experimentEvents(r *http.Request) reply {
	if s.faults.ContentDown {
		return contentDown
	}
	id := r.PathValue("experiment")
	rows, next := restPage(s, s.experimentRows(id), r.URL.Query())
	spans := []object{}
	for _, row := range rows {
		spans = append(spans, row.experimentEvent())
	}
	return ok(object{"data": resource("experiment_events", id, object{"spans": spans, "summary_metrics": []object{}}), "meta": after(next)})
}
