package datadog

import (
	"encoding/json"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/retry"
	"github.com/judgefit/judgefit/internal/trace"
)

func TestMain(m *testing.M) {
	datadogtest.RunAsPup()
	os.Setenv("GORACE", "atexit_sleep_ms=0") // or each run of the fake pup lasts a second under -race
	retry.FirstWait = 100 * time.Microsecond
	os.Exit(m.Run())
}

type faults = datadogtest.Faults

var backends = []string{API, Pup, MCP}

// onEach runs a test on each backend. Only the pup backend has a pup, so that a fallback
// cannot hide a fault of the mcp one.
func onEach(t *testing.T, test func(t *testing.T, backend string)) {
	t.Parallel()
	for _, backend := range backends {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			test(t, backend)
		})
	}
}

func connect(t testing.TB, backend string, queues ...*datadogtest.Queue) (*Client, *datadogtest.Server) {
	t.Helper()
	fake := datadogtest.New(t, queues...)
	if backend == Pup {
		fake.InstallPup(t.TempDir())
	}
	return open(t, Config{Backend: backend, Getenv: fake.Getenv}), fake
}

func open(t testing.TB, config Config) *Client {
	t.Helper()
	c, err := Open(t.Context(), config)
	must(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

func read(t testing.TB, c *Client, name string) *trace.Dataset {
	t.Helper()
	ds, err := c.ReadQueue(t.Context(), name)
	must(t, err)
	return ds
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// says checks that an error, with its hint, has each of the phrases and no credential.
func says(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", phrases)
	}
	_, hint := problem.Of(err)
	text := err.Error() + "\n" + hint
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in: %s", phrase, text)
		}
	}
	for _, secret := range []string{datadogtest.APIKey, datadogtest.AppKey, datadogtest.Token} {
		if strings.Contains(text, secret) {
			t.Errorf("a credential is in: %s", text)
		}
	}
}

func with(getenv func(string) string, pairs ...string) func(string) string {
	return func(name string) string {
		for i := 0; i < len(pairs); i += 2 {
			if pairs[i] == name {
				return pairs[i+1]
			}
		}
		return getenv(name)
	}
}

func asJSON(t testing.TB, v any) string {
	t.Helper()
	data, err := encode(v)
	must(t, err)
	return string(data)
}

func first(n int, q *datadogtest.Queue) *datadogtest.Queue {
	q.Rows = q.Rows[:n]
	return q
}

type memoryCache map[string][]byte

func (m memoryCache) Get(key string, v any) (bool, error) {
	if m[key] == nil {
		return false, nil
	}
	return true, json.Unmarshal(m[key], v)
}

func (m memoryCache) Put(key string, v any) (err error) {
	m[key], err = json.Marshal(v)
	return err
}

type notices struct {
	sync.Mutex
	heard []string
}

func (n *notices) add(text string) {
	n.Lock()
	defer n.Unlock()
	n.heard = append(n.heard, text)
}
