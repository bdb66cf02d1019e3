// Package datadogtest is a strict fake of Datadog LLM Observability: the REST API, the
// MCP server and the pup program, on loopback. Start at New, with queues such as
// SupportReview, and hand Server.Getenv or Server.Env to the code under test.
//
// Like the service, it searches 15 minutes and returns 10 spans unless told otherwise.
// Unlike it, it fails the test on a request that it does not know, on any write to a
// queue, and on an evaluator that is not disabled. Set makes it show a fault.
package datadogtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// The credentials that the fake accepts.
const (
	APIKey = "fake-api-key-7c1d"
	AppKey = "fake-app-key-93be"
	Token  = "fake-access-token-52aa"
)

const mcpPath = "/api/unstable/mcp-server/mcp"

// T is the part of testing.TB that the fake uses.
type T interface {
	Errorf(format string, args ...any)
	Cleanup(func())
}

// Request is one request that the fake received. A call of an MCP tool has the method
// "MCP", the tool's name as its path and the arguments as its body.
type Request struct {
	Method, Path string
	Query        url.Values
	Body         []byte
}

// Exchange is a REST request with its reply, as Server.Observe sees it.
type Exchange struct {
	Request *http.Request
	Status  int
	Header  http.Header
	Reply   []byte
}

// Server is one fake organisation. Its methods are safe for concurrent use.
type Server struct {
	// URL is the value for DD_API_URL.
	URL string

	t    T
	rest http.Handler
	mcp  http.Handler

	mu         sync.Mutex
	faults     Faults
	queues     []*Queue
	evaluators map[string]json.RawMessage // attributes by name
	unlisted   map[string]bool
	requests   []Request
	answer     func(Inference) string
	observe    func(Exchange)
	pupDir     string
}

// New starts a fake that holds the queues, and stops it when the test ends.
func New(t T, queues ...*Queue) *Server {
	s := &Server{t: t, queues: queues, evaluators: map[string]json.RawMessage{}, unlisted: map[string]bool{}, answer: Simulate}
	s.rest, s.mcp = s.restRoutes(), s.mcpHandler()
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Env is the environment that points a client at the fake, as NAME=value. It has a PATH
// once InstallPup has been called.
func (s *Server) Env() []string {
	env := []string{
		"DD_SITE=datadoghq.com", "DD_API_KEY=" + APIKey, "DD_APP_KEY=" + AppKey, "DD_ACCESS_TOKEN=",
		"DD_API_URL=" + s.URL, "DD_MCP_URL=" + s.URL + mcpPath,
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pupDir != "" {
		env = append(env, "PATH="+s.pupDir+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	return env
}

// Getenv reads Env, and nothing of the real environment.
func (s *Server) Getenv(name string) string {
	for _, entry := range s.Env() {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Set replaces the faults that the fake shows.
func (s *Server) Set(faults Faults) { s.Edit(func() { s.faults = faults }) }

// Edit runs change while no request is served, so that it may alter the queues.
func (s *Server) Edit(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// AnswerWith replaces Simulate as the model behind the inference endpoint.
func (s *Server) AnswerWith(answer func(Inference) string) { s.Edit(func() { s.answer = answer }) }

// Observe has every REST exchange shown to see.
func (s *Server) Observe(see func(Exchange)) { s.Edit(func() { s.observe = see }) }

// Requests returns what has been received so far, in order.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Writes returns the attempts to write an evaluator, over REST and MCP.
func (s *Server) Writes() []Request {
	return slices.DeleteFunc(s.Requests(), func(r Request) bool { return r.Method != http.MethodPut && r.Path != writeTool })
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	faults, observe := s.faults, s.observe
	s.mu.Unlock()
	time.Sleep(faults.Latency)
	if name, ok := strings.CutPrefix(r.URL.Path, EnablePath); ok && r.Method == http.MethodPost {
		scored, err := s.Enable(name)
		if err != nil {
			http.Error(w, err.Error(), http.StatusNotFound)
			return
		}
		fmt.Fprintf(w, "The evaluator is enabled, and has scored %d rows.\n", scored)
		return
	}
	switch r.URL.Path {
	case pupStatusPath:
		_ = json.NewEncoder(w).Encode(!faults.PupSignedOut)
		return
	case mcpPath:
		s.serveMCP(w, r, faults)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client has gone
	}
	s.Edit(func() { s.requests = append(s.requests, Request{r.Method, r.URL.Path, r.URL.Query(), body}) })
	recorder := httptest.NewRecorder()
	if s.admit(recorder, r, "DD-API-KEY", "DD-APPLICATION-KEY") {
		r.Body = io.NopCloser(bytes.NewReader(body))
		s.rest.ServeHTTP(recorder, r)
	}
	if observe != nil {
		r.Body = io.NopCloser(bytes.NewReader(body))
		observe(Exchange{r, recorder.Code, recorder.Header(), recorder.Body.Bytes()})
	}
	maps.Copy(w.Header(), recorder.Header())
	w.WriteHeader(recorder.Code)
	_, _ = w.Write(recorder.Body.Bytes())
}

// admit is the service's edge, which answers before any endpoint does.
func (s *Server) admit(w http.ResponseWriter, r *http.Request, apiKeyName, appKeyName string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	signed := r.Header.Get("Authorization") == "Bearer "+Token || r.Header.Get(apiKeyName) == APIKey && r.Header.Get(appKeyName) == AppKey
	edge := func(status int, messages ...string) { reply{status, object{"errors": messages}}.write(w) }
	switch {
	case s.faults.Outages > 0:
		s.faults.Outages--
		http.Error(w, "<html>upstream connect error</html>", http.StatusServiceUnavailable)
	case s.faults.WrongSite:
		edge(http.StatusForbidden, "Forbidden")
	case !signed || s.faults.RejectKey:
		edge(http.StatusUnauthorized, "Unauthorized")
	case s.faults.NoRead:
		edge(http.StatusForbidden, "Forbidden", "Failed permission authorization checks")
	case s.faults.RateLimited > 0:
		s.faults.RateLimited--
		w.Header().Set("X-RateLimit-Remaining", "0")
		w.Header().Set("X-RateLimit-Reset", fmt.Sprint(s.faults.RateLimitReset))
		edge(http.StatusTooManyRequests, "Too many requests")
	default:
		return true
	}
	return false
}

type object = map[string]any

type reply struct {
	status int
	body   any
}

func ok(body any) reply { return reply{http.StatusOK, body} }

func refuse(status int, format string, args ...any) reply {
	return reply{status, object{"errors": []object{{"title": http.StatusText(status), "detail": fmt.Sprintf(format, args...)}}}}
}

// violation fails the test, and refuses the request.
func (s *Server) violation(format string, args ...any) reply {
	s.t.Errorf("datadogtest: "+format, args...)
	return refuse(http.StatusBadRequest, format, args...)
}

func (r reply) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	if r.body != nil {
		_ = json.NewEncoder(w).Encode(r.body)
	}
}

// marshal is for the fake's own values, which are all plain JSON.
func marshal(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}
