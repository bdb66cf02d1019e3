package datadog

import (
	"errors"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
)

func TestMCPDownFallsBackToPup(t *testing.T) {
	t.Parallel()
	_, fake := connect(t, Pup, datadogtest.SupportReview())
	fake.Set(faults{MCPDown: true})
	var told notices
	c := open(t, Config{Backend: MCP, Getenv: fake.Getenv, Notify: told.add})
	equal(t, c.Backend(), Pup)
	equal(t, c.FellBack(), true)
	equal(t, len(read(t, c, "Support review").Rows), 19)
	equal(t, len(told.heard), 1)
}

func TestCutContentIsNeverUsed(t *testing.T) {
	t.Parallel()
	q := first(6, datadogtest.SupportReview())
	reference, fake := connect(t, Pup, q)
	fake.Set(faults{MCPTruncates: true})
	var told notices
	c := open(t, Config{Backend: MCP, Getenv: fake.Getenv, Notify: told.add})
	got, _ := fetch(t, c, q.Name, FetchOptions{})
	want, _ := fetch(t, reference, q.Name, FetchOptions{})
	equal(t, got.Rows, want.Rows)
	equal(t, c.Backend(), Pup)
	if len(told.heard) != 1 || !strings.Contains(told.heard[0], "cut short") {
		t.Errorf("want one notice of a result that was cut short, got %q", told.heard)
	}

	c = open(t, Config{Backend: MCP, Getenv: with(fake.Getenv, "PATH", "")})
	_, err := c.FetchContent(t.Context(), read(t, c, q.Name), FetchOptions{})
	says(t, err, "cut short", "pup is not on the PATH", "--backend api")
}

func TestGoneOnMCPIsAskedAgainOnREST(t *testing.T) {
	q := first(2, datadogtest.SupportReview())
	for _, span := range q.Rows[0].Spans {
		span.StartNS -= int64(100 * day)
	}
	cache := memoryCache{}
	for i, backend := range []string{MCP, API, MCP} {
		c, _ := connect(t, backend, q)
		_, fetched := fetch(t, c, q.Name, FetchOptions{Cache: cache})
		equal(t, fetched.Missing, max(0, 1-i))
	}
}

func TestMCPSaysWhatItCannotCarry(t *testing.T) {
	c, fake := connect(t, MCP)
	e := sample(t)
	e.Set("category", "Custom")
	must(t, c.CanWrite(e))
	e.Set("llm_judge_config.user_specified_json_post_processing_function", "function __evalPostProcessing(input) {}")
	for _, err := range []error{c.CanWrite(e), c.PutEvaluator(t.Context(), e)} {
		says(t, err, "post_processing_function", "--backend api")
		if !errors.Is(err, ErrUnsupported) {
			t.Errorf("got %v", err)
		}
	}
	equal(t, len(fake.Writes()), 0)
}

func TestListsInUnknownEnvelopes(t *testing.T) {
	const unreadable = -1
	for data, want := range map[string]int{
		`{"spans":[{}],"warnings":["a","b"]}`:         1,
		`{"data":{"attributes":{"results":[{},{}]}}}`: 2,
		`{"spans":null,"total":0}`:                    0,
		`{"a":[{}],"b":[{}]}`:                         unreadable,
		`{"message":"something went wrong"}`:          unreadable,
	} {
		var v any
		must(t, decode([]byte(data), &v))
		if list, err := items("tool", unwrap(v), "spans"); (err != nil) != (want == unreadable) || err == nil && len(list) != want {
			t.Errorf("%s: %v, %v", data, list, err)
		}
	}
}

func TestAFieldIsWholeOrAnError(t *testing.T) {
	for data, whole := range map[string]bool{
		`{"content":"all of it","total_tokens_approx":3}`: true,
		`{"content":""}`: true,
		`{"content":"the start","total_tokens_approx":5000}`: false,
		`{"body":"under a key that is not known"}`:           false,
	} {
		var result object
		must(t, decode([]byte(data), &result))
		if _, err := wholeField(result, "input", true); (err == nil) != whole {
			t.Errorf("%s: %v", data, err)
		}
	}
}

func TestATruncatedListWithACursorIsAPage(t *testing.T) {
	c, fake := connect(t, MCP, datadogtest.Samples()...)
	fake.AddEvaluator("first", false)
	fake.AddEvaluator("second", true)
	fake.Set(faults{MaxPage: 1})
	queues, err := c.Queues(t.Context())
	must(t, err)
	equal(t, len(queues), len(datadogtest.Samples()))
	evaluators, err := c.Evaluators(t.Context())
	must(t, err)
	equal(t, len(evaluators), 2)
}
