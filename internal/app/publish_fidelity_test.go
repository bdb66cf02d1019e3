package app_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/legacy"

	"github.com/judgefit/judgefit/internal/app/apptest"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/evidence/template"
)

var updateEvaluators = flag.Bool("update-evaluators", false, "rewrite the golden evaluators")

// shipsWhatWasMeasured checks that on each labelled row the evaluator would send the very messages that the local judge was sent.
func (r *rig) shipsWhatWasMeasured(e datadog.Evaluator, rows int) {
	r.T.Helper()
	messages := e.Prompt()
	r.Want("roles", []string{messages[0].Role, messages[len(messages)-1].Role}, []string{"system", "user"})
	user, err := template.Parse(messages[1].Content)
	r.Must(err)
	seen := map[string]bool{}
	for _, row := range r.Queue.Rows {
		if len(row.Annotations) == 0 {
			continue
		}
		for _, root := range row.Roots(e.Text("target.eval_scope"), e.Text("target.filter")) {
			live := user.Render(root)
			seen[live] = true
			if !slices.ContainsFunc(r.Calls, func(c apptest.Call) bool { return c.Request.User == live && c.Request.System == messages[0].Content }) {
				r.T.Fatalf("the local judge was never sent:\n%s\nits last message was:\n%s", live, r.Calls[len(r.Calls)-1].Request.User)
			}
		}
	}
	r.Want("distinct messages", len(seen), rows)
}

// awkwardReview has text that a careless template or encoder would change and, for a
// session queue, a trace before each row's own.
func awkwardReview(sessions bool) *datadogtest.Queue {
	q := fullReview()
	for i, row := range q.Rows {
		cue := row.Spans[9]
		cue.Output = map[string]any{"value": cue.Output["value"].(string) + " <b>{{name}}</b> 100%s \"ok\" \\n\n\u2028 退款 🙂"}
		if sessions {
			opening := datadogtest.SessionReview().Rows[i]
			row.Type, row.ContentID = "session", opening.ContentID
			for _, span := range row.Spans {
				span.Tags = opening.Spans[0].Tags
			}
			row.Spans = append(opening.Spans[:2], row.Spans...)
		}
	}
	return q
}

var (
	everyLabelType = map[string]string{
		"boolean":      "--label follows_feedback --metric accuracy",
		"categorical":  "--label topic --metric macro_f1 --pass-when billing --model openai/simulated",
		"multi_select": "--label issues --metric mean_credit --pass-when slow",
		"numeric":      "--label quality --metric mae --pass-when >=3",
		"joint":        "--label follows_feedback --label topic --joint --metric accuracy --pass-when topic=none",
	}
	everyScope = map[string]string{
		"span": `{"eval_scope": "span", "content_type": "trace", "selectors": [
			{"name": "review", "match": {"name": "review_reply"}, "fields": ["input.value", "output.value"]}]}`,
		"trace": `{"eval_scope": "trace", "content_type": "trace", "selectors": [
			{"name": "request", "fields": ["input.value"]},
			{"name": "model calls", "match": {"kind": "llm"}, "fields": ["output.messages"]},
			{"name": "tools", "match": {"kind": "tool"}, "fields": ["output.value"]}]}`,
		"session": `{"eval_scope": "session", "content_type": "session", "selectors": [
			{"name": "turns", "fields": ["input.value", "output.value"]},
			{"name": "review", "match": {"name": "review_reply"}, "fields": ["output.value"]}]}`,
	}
)

// eachEvaluator publishes every label type at every scope. prepare may be nil.
func eachEvaluator(t *testing.T, prepare func(*rig), check func(r *rig, kind, scope string, e datadog.Evaluator)) {
	for kind, flags := range everyLabelType {
		for scope, evidenceMap := range everyScope {
			t.Run(kind+"/"+scope, func(t *testing.T) {
				r := newRig(t, datadog.API, awkwardReview(scope == "session"))
				if prepare != nil {
					prepare(r)
				}
				check(r, kind, scope, r.published(r.fitLabels(flags+" --evidence "+r.File("map.json", evidenceMap))))
			})
		}
	}
}

func TestEveryTypeAndScopeShipsWhatWasMeasured(t *testing.T) {
	t.Parallel()
	eachEvaluator(t, nil, func(r *rig, kind, scope string, e datadog.Evaluator) {
		r.Want("scope", e.Text("target.eval_scope"), scope)
		r.shipsWhatWasMeasured(e, 10)
		if scope != "trace" && kind != "boolean" {
			return
		}
		// The system message was compared above, and its wording is not this test's business.
		var system, body bytes.Buffer
		encoder := json.NewEncoder(&system)
		encoder.SetEscapeHTML(false)
		r.Must(encoder.Encode(e.Prompt()[0].Content))
		r.Must(json.Indent(&body, bytes.Replace(r.Fake.Writes()[0].Body, bytes.TrimSpace(system.Bytes()), []byte(`"(the system message)"`), 1), "", "  "))
		got, path := strings.TrimSpace(body.String())+"\n", filepath.Join("testdata", "evaluators", fmt.Sprintf("%s_%s.json", kind, scope))
		if *updateEvaluators {
			r.Must(os.WriteFile(path, []byte(got), 0o600))
		}
		want, err := os.ReadFile(path)
		r.Must(err)
		if got != strings.ReplaceAll(string(want), "\r\n", "\n") {
			r.T.Errorf("the write differs from %s (-update-evaluators rewrites it):\n%s", path, got)
		}
	})
}

func TestWritesFitTheOpenAPIFile(t *testing.T) {
	path := os.Getenv("JUDGEFIT_OPENAPI")
	if path == "" {
		t.Skip("skipped: set JUDGEFIT_OPENAPI to the path of Datadog's OpenAPI file")
	}
	spec, err := openapi3.NewLoader().LoadFromFile(path)
	if err != nil {
		t.Fatal(err)
	}
	router, err := legacy.NewRouter(spec)
	if err != nil {
		t.Fatal(err)
	}
	// The fault makes the bare providers try both forms of the schema.
	eachEvaluator(t, func(r *rig) { r.Fake.Set(datadogtest.Faults{RefuseBare: true}) }, func(r *rig, _, _ string, _ datadog.Evaluator) {
		for _, write := range r.Fake.Writes() {
			request, err := http.NewRequestWithContext(r.T.Context(), write.Method, write.Path, bytes.NewReader(write.Body))
			r.Must(err)
			request.Header.Set("Content-Type", "application/json")
			route, parameters, err := router.FindRoute(request)
			r.Must(err)
			r.Must(openapi3filter.ValidateRequest(r.T.Context(), &openapi3filter.RequestValidationInput{
				Request: request, PathParams: parameters, Route: route, Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
			}))
		}
	})
}
