package datadogtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// objections records what would have failed the test.
type objections struct {
	*testing.T
	said []string
}

func (o *objections) Errorf(format string, args ...any) {
	o.said = append(o.said, fmt.Sprintf(format, args...))
}

func TestTheFakeIsStrict(t *testing.T) {
	for _, test := range []struct{ method, path, body, want string }{
		{http.MethodPost, v1 + "/annotation-queues/q/annotations", "{}", "a write to a queue"},
		{http.MethodDelete, v1 + "/annotation-queues", "", "a write to a queue"},
		{http.MethodGet, v1 + "/datasets", "", "unexpected request"},
		{http.MethodGet, v1 + "/spans/events?trace_id=1", "", "no parameter"},
		{http.MethodPut, evaluatorsPath + "/e", `{"data":{"type":"evaluator_config","attributes":{"target":{"enabled":true}}}}`, "enabled is not false"},
	} {
		o := &objections{T: t}
		s := New(o)
		status, _, err := pupRequest(test.method, s.URL+test.path, strings.NewReader(test.body))
		s.Edit(func() {
			if err != nil || status != http.StatusBadRequest || len(o.said) != 1 || !strings.Contains(o.said[0], test.want) {
				t.Errorf("%s %s: %d, %v, %q", test.method, test.path, status, err, o.said)
			}
		})
	}
}

func TestSearchHasTheServicesDefaults(t *testing.T) {
	q := SupportReview()
	s := New(t, q)
	for query, want := range map[string]int{"": 0, "&filter[from]=now-30d": 10, "&filter[from]=now-30d&page[limit]=100": 12} {
		_, body, err := pupRequest(http.MethodGet, s.URL+v1+"/spans/events?filter[trace_id]="+q.Rows[0].ContentID+query, nil)
		var reply struct{ Data []any }
		if err != nil || json.Unmarshal(body, &reply) != nil || len(reply.Data) != want {
			t.Errorf("%q: %d spans, %v", query, len(reply.Data), err)
		}
	}
}

func TestSimulateReadsTheCues(t *testing.T) {
	schema := json.RawMessage(`{"type":"object","properties":{"confidence":{"type":"integer"},"ok":{"type":"boolean"},"quality":{"type":"number"},
	 "topic":{"type":"string","anyOf":[{"const":"billing"},{"const":"shipping"}]},"issues":{"type":"array","items":{"enum":["slow","vague","curt"]}}}}`)
	got := Simulate(Inference{Schema: schema, User: ticket{n: 4}.finding()})
	if want := `{"confidence":90,"issues":["vague","curt"],"ok":false,"quality":1,"topic":"shipping"}`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestParseFaults(t *testing.T) {
	if got, err := ParseFaults("versioned", "outages"); err != nil || got != (Faults{Versioned: true, Outages: 2}) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := ParseFaults("slow"); err == nil || !strings.Contains(err.Error(), "no-write") {
		t.Errorf("got %v", err)
	}
}
