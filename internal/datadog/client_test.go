package datadog

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/judgefit/judgefit/internal/datadog/datadogtest"
	"github.com/judgefit/judgefit/internal/retry"
)

func noEnv(string) string { return "" }

func TestSites(t *testing.T) {
	for value, want := range map[string][2]string{
		"":                              {"datadoghq.com", "app.datadoghq.com"},
		"datadoghq.eu":                  {"datadoghq.eu", "app.datadoghq.eu"},
		" https://App.datadoghq.eu/llm": {"datadoghq.eu", "app.datadoghq.eu"},
		"api.us5.datadoghq.com":         {"us5.datadoghq.com", "us5.datadoghq.com"},
		"us3.datadoghq.com":             {"us3.datadoghq.com", "us3.datadoghq.com"},
		"ap1.datadoghq.com":             {"ap1.datadoghq.com", "ap1.datadoghq.com"},
		"ap2.datadoghq.com":             {"ap2.datadoghq.com", "ap2.datadoghq.com"},
		"uk1.datadoghq.com":             {"uk1.datadoghq.com", "uk1.datadoghq.com"},
		"ddog-gov.com":                  {"ddog-gov.com", "app.ddog-gov.com"},
		"us2.ddog-gov.com":              {"us2.ddog-gov.com", "us2.ddog-gov.com"},
		"datad0g.com":                   {"datad0g.com", "dd.datad0g.com"},
	} {
		s, err := findSite(value)
		must(t, err)
		if api, _ := s.apiURL(noEnv); api != "https://api."+want[0] {
			t.Errorf("%q: the API is %s", value, api)
		}
		if ui := (&Client{link: link{site: s}}).EvaluationsURL(); ui != "https://"+want[1]+"/llm/evaluations" {
			t.Errorf("%q: the UI is %s", value, ui)
		}
		mcp, err := s.mcpURL(noEnv)
		if strings.Contains(value, "gov") {
			says(t, err, "no MCP server")
		} else if mcp.String() != "https://mcp."+want[0]+"/api/unstable/mcp-server/mcp?toolsets=llmobs" {
			t.Errorf("%q: MCP is %s", value, mcp)
		}
	}
}

func TestBadSettings(t *testing.T) {
	fake := datadogtest.New(t)
	for want, env := range map[string][]string{
		"wrong Datadog site":     {"DD_SITE", datadogtest.APIKey},
		"DD_APP_KEY is not":      {"DD_APP_KEY", ""},
		"DD_API_KEY is not":      {"DD_API_KEY", ""},
		"no Datadog credentials": {"DD_API_KEY", "", "DD_APP_KEY", " "},
		"line break":             {"DD_API_KEY", datadogtest.APIKey + "\nx"},
		"DD_API_URL is not":      {"DD_API_URL", strings.Replace(fake.URL, "//", "//me:"+datadogtest.Token+"@", 1)},
	} {
		_, err := Open(t.Context(), Config{Backend: API, Getenv: with(fake.Getenv, env...)})
		says(t, err, want)
	}
	_, err := Open(t.Context(), Config{Backend: "rest", Getenv: fake.Getenv})
	says(t, err, "--backend api, pup or mcp")
	_, err = Open(t.Context(), Config{Backend: Pup, Getenv: fake.Getenv})
	says(t, err, "pup is not on the PATH")
	if sent := fake.Requests(); len(sent) > 0 {
		t.Errorf("sent %v", sent)
	}
}

func TestTokenAndPaddedKeys(t *testing.T) {
	fake := datadogtest.New(t)
	for _, backend := range []string{API, MCP} {
		open(t, Config{Backend: backend, Getenv: with(fake.Getenv, "DD_API_KEY", "", "DD_APP_KEY", "", "DD_ACCESS_TOKEN", datadogtest.Token)})
		open(t, Config{Backend: backend, Getenv: with(fake.Getenv, "DD_API_KEY", datadogtest.APIKey+"\r\n", "DD_API_URL", fake.URL+"/")})
	}
}

func TestOpenNamesWhatIsWrong(t *testing.T) {
	onEach(t, func(t *testing.T, backend string) {
		_, fake := connect(t, backend)
		for _, test := range []struct {
			fault  faults
			want   error
			phrase string
		}{
			{faults{RejectKey: true}, ErrRejected, "DD_API_KEY"},
			{faults{WrongSite: true}, ErrRejected, "wrong site"},
			{faults{NoRead: true}, ErrPermission, "llm_observability_read"},
		} {
			fake.Set(test.fault)
			_, err := Open(t.Context(), Config{Backend: backend, Getenv: fake.Getenv})
			says(t, err, test.phrase)
			if !errors.Is(err, test.want) {
				t.Errorf("got %v, want %v", err, test.want)
			}
		}
	})
}

func TestPupSignedOut(t *testing.T) {
	_, fake := connect(t, Pup)
	fake.Set(faults{PupSignedOut: true})
	for _, getenv := range []func(string) string{fake.Getenv, with(fake.Getenv, "DD_API_KEY", "", "DD_APP_KEY", "")} {
		_, err := Open(t.Context(), Config{Backend: Pup, Getenv: getenv})
		says(t, err, "pup is signed out", "pup auth login")
	}
}

func openAt(t *testing.T, backend string, handler http.HandlerFunc) error {
	server := httptest.NewServer(handler)
	defer server.Close()
	_, err := Open(t.Context(), Config{Backend: backend, Getenv: with(noEnv,
		"DD_API_KEY", datadogtest.APIKey, "DD_APP_KEY", datadogtest.AppKey, "DD_API_URL", server.URL, "DD_MCP_URL", server.URL)})
	return err
}

func TestKeysFollowNoRedirectAndAreNotEchoed(t *testing.T) {
	var reached atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer other.Close()
	for _, backend := range []string{API, MCP} {
		err := openAt(t, backend, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
		})
		if !errors.Is(err, ErrWrongSite) || reached.Load() {
			t.Errorf("%s: %v; the other server was reached: %v", backend, err, reached.Load())
		}
		for _, status := range []int{http.StatusBadRequest, http.StatusForbidden} {
			err = openAt(t, backend, func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(status)
				fmt.Fprintf(w, `{"errors":["bad \u001b[2J keys %s %s"]}`, datadogtest.APIKey, datadogtest.AppKey)
			})
			says(t, err)
			if strings.Contains(err.Error(), "\x1b") {
				t.Errorf("a control character is in %q", err)
			}
		}
	}
}

func TestAnotherServiceIsTheWrongSite(t *testing.T) {
	for _, handler := range []http.HandlerFunc{http.NotFound, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in") }} {
		if err := openAt(t, API, handler); !errors.Is(err, ErrWrongSite) {
			t.Errorf("got %v", err)
		}
	}
}

func TestPassingFaultsAreRetried(t *testing.T) {
	onEach(t, func(t *testing.T, backend string) {
		c, fake := connect(t, backend, datadogtest.SupportReview())
		fake.Set(faults{Outages: 1, RateLimited: 1})
		if ds := read(t, c, "Support review"); len(ds.Rows) != 19 || c.FellBack() {
			t.Errorf("%d rows, on %s", len(ds.Rows), c.Backend())
		}
	})
}

func TestRateLimitHeaderIsRead(t *testing.T) {
	c, fake := connect(t, API)
	fake.Set(faults{RateLimited: 1, RateLimitReset: 3600})
	_, err := c.Evaluators(t.Context())
	says(t, err, "rate limit", "again in 1h0m0s")
}

func TestPacer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var told notices
		p := newPacer(Config{Notify: told.add, Timeout: usualTimeout})
		attempts, start := 0, time.Now()
		must(t, p.retry(t.Context(), func() error {
			attempts++
			if attempts == 1 {
				return &StatusError{Status: http.StatusTooManyRequests, RetryAfter: 40 * time.Second}
			}
			return nil
		}))
		if waited := time.Since(start); waited != 40*time.Second || len(told.heard) != 1 {
			t.Errorf("waited %s, and said %q", waited, told.heard)
		}
		for status, want := range map[int]int{400: 1, 404: 1, 503: retry.Fault, 429: retry.RateLimit} {
			attempts = 0
			if err := p.retry(t.Context(), func() error { attempts++; return &StatusError{Status: status} }); err == nil || attempts != want {
				t.Errorf("%d: %d attempts, %v", status, attempts, err)
			}
		}
		p.pause(time.Minute)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := p.retry(ctx, func() error { return nil }); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a cancelled wait gave %v", err)
		}
	})
}

func TestFollow(t *testing.T) {
	says(t, follow(func(string) (string, error) { return "same", nil }), "circle")
	err := follow(func(cursor string) (string, error) {
		if cursor == "" {
			return "next", nil
		}
		return "", &StatusError{Status: http.StatusNotFound}
	})
	if err == nil || errors.Is(err, errNotFound) {
		t.Errorf("half a reply must be neither whole nor absent: %v", err)
	}
}
