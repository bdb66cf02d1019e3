// Package modeltest fakes the model services, for tests and benchmarks. Start gives a
// loopback server that speaks the API of every provider and rejects what they
// reject; Claude plays the claude program. It imports no SDK.
package modeltest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"github.com/judgefit/judgefit/internal/model"
)

// Fault is a way for one attempt to go wrong.
type Fault string

// The faults. The zero value is none.
const (
	RateLimit   Fault = "429"
	ServerError Fault = "5xx"
	Reset       Fault = "reset"
	Hang        Fault = "hang" // until the client gives up
	BadRequest  Fault = "400"
	Quota       Fault = "quota"
	Revoked     Fault = "revoked"
	Refusal     Fault = "refusal"
	CutOff      Fault = "cut-off"
	Overflow    Fault = "overflow"
	Filtered    Fault = "filtered" // by a proxy, under a code of its own
)

// Options shape a Server. Its functions are called concurrently.
type Options struct {
	// Answer is the model. An empty Stop means Done, and an empty Usage is worked out from the text.
	Answer func(model.Request) model.Reply
	// Fault, if set, decides the fate of the nth well-formed request, counted from 0.
	Fault func(n int, req model.Request) Fault
	// Key, if set, is the only key accepted.
	Key string

	Latency time.Duration
	// Slots, if set, is how many requests are served at once. The rest get a 429, or wait if Queue is set.
	Slots int
	Queue bool
	// RetryAfter, if set, is sent with each 429.
	RetryAfter time.Duration

	// Reasoning makes the OpenAI side reject temperature and max_tokens, as OpenAI's reasoning models do.
	Reasoning bool
	// Formats, if set, are the only types of response_format that the OpenAI side takes.
	Formats []string
	// MostTokens, if set, is the highest output limit that is accepted.
	MostTokens int
	// Thinks is how many tokens the model spends before each reply. A lower limit cuts the reply off.
	Thinks int
	// NoUsage leaves the token counts out of the OpenAI side's replies.
	NoUsage bool
	// Query, if set, must be in each URL.
	Query string
	// Llama makes the server describe itself at /props, as llama-server does.
	Llama bool
	// HoldBatches keeps batches running until EndBatches. Otherwise they end at once.
	HoldBatches bool
	// Forget turns off the record of requests, for long benchmarks.
	Forget bool
}

// Received is a well-formed request as it arrived. Its MaxTokens is the figure on the wire.
type Received struct {
	model.Request
	Model       string
	Temperature *float64
	Header      http.Header // nil in a batch
	Fault       Fault
}

// Stats counts what a Server has seen.
type Stats struct {
	Answered int // requests that got a reply
	Invalid  int // requests rejected for their form
	Peak     int // the most requests that were open at once
	Batches  int
}

// Server is a running fake.
type Server struct {
	// URL is Anthropic's base URL. OpenAI's is URL + "/v1".
	URL string

	opts   Options
	server *httptest.Server
	slots  chan struct{}
	closed chan struct{}

	mu       sync.Mutex
	received []Received
	count    int
	open     int
	stats    Stats
	batches  []*batch
	files    map[string][]byte
}

// dialect is what differs between the two APIs.
type dialect interface {
	parse(body []byte) (Received, error)
	reply(req Received, reply model.Reply) (status int, body any)
	fail(fault Fault, message string) (status int, body any)
}

// Start serves on a loopback port until Close.
func Start(opts Options) *Server {
	s := &Server{opts: opts, closed: make(chan struct{}), files: map[string][]byte{}}
	if opts.Slots > 0 {
		s.slots = make(chan struct{}, opts.Slots)
	}
	mux := http.NewServeMux()
	s.routeOpenAI(mux)
	s.routeAnthropic(mux)
	s.routeClouds(mux)
	s.server = httptest.NewServer(mux)
	s.URL = s.server.URL
	return s
}

// Close ends the server and any request that hangs.
func (s *Server) Close() {
	close(s.closed)
	s.server.Close()
}

// Requests returns every well-formed request so far, in order of arrival.
func (s *Server) Requests() []Received {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.received)
}

// Stats returns the counts so far.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stats
}

// Flaky returns an Options.Fault under which that share of all attempts fails, each with
// a 429, a 5xx, a reset or a hang.
func Flaky(seed uint64, share float64) func(int, model.Request) Fault {
	faults := []Fault{RateLimit, ServerError, Reset, Hang}
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(seed, 0))
	return func(int, model.Request) Fault {
		mu.Lock()
		defer mu.Unlock()
		if random.Float64() >= share {
			return ""
		}
		return faults[random.IntN(len(faults))]
	}
}

func (s *Server) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// guard checks the key. Like some real servers, it repeats a wrong one in its error.
func (s *Server) guard(d dialect, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if s.opts.Key != "" && r.Header.Get("Authorization") != "Bearer "+s.opts.Key {
			s.refuse(w, d, Revoked, "Incorrect API key provided: "+r.Header.Get("Authorization"))
			return
		}
		next(w, r)
	}
}

func (s *Server) complete(d dialect) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		if r.URL.RawQuery != s.opts.Query {
			http.NotFound(w, r)
			return
		}
		req, err := d.parse(body)
		if s.opts.MostTokens > 0 && req.MaxTokens > s.opts.MostTokens {
			err = fmt.Errorf("max_tokens must be at most %d", s.opts.MostTokens)
		}
		if err != nil {
			s.invalid(w, d, err)
			return
		}
		req.Header = r.Header
		req = s.receive(req)
		switch req.Fault {
		case Hang:
			s.wait(r, nil)
			panic(http.ErrAbortHandler)
		case Reset:
			panic(http.ErrAbortHandler)
		case Filtered:
			writeJSON(w, http.StatusForbidden, openAIError("gateway_error", "dlp_rule_7", "Blocked by company rule 7"))
			return
		case RateLimit, ServerError, BadRequest, Quota, Revoked:
			s.refuse(w, d, req.Fault, "injected "+string(req.Fault)+" for "+r.Header.Get("Authorization"))
			return
		}
		if !s.work(r) {
			s.refuse(w, d, RateLimit, "every slot is busy")
			return
		}
		status, reply := s.answer(d, req)
		writeJSON(w, status, reply)
	}
}

func (s *Server) receive(req Received) Received {
	var n int
	s.locked(func() {
		n = s.count
		s.count++
		if !s.opts.Forget {
			s.received = append(s.received, req)
		}
	})
	if s.opts.Fault != nil {
		req.Fault = s.opts.Fault(n, req.Request)
		if !s.opts.Forget {
			s.locked(func() { s.received[n].Fault = req.Fault })
		}
	}
	return req
}

// work holds a slot for the latency, and reports whether there was one.
func (s *Server) work(r *http.Request) bool {
	s.locked(func() { s.open++; s.stats.Peak = max(s.stats.Peak, s.open) })
	defer s.locked(func() { s.open-- })
	if s.slots != nil {
		if s.opts.Queue {
			s.slots <- struct{}{}
		} else {
			select {
			case s.slots <- struct{}{}:
			default:
				return false
			}
		}
		defer func() { <-s.slots }()
	}
	if s.opts.Latency > 0 {
		s.wait(r, time.After(s.opts.Latency))
	}
	return true
}

func (s *Server) wait(r *http.Request, until <-chan time.Time) {
	select {
	case <-until:
	case <-r.Context().Done():
	case <-s.closed:
	}
}

func (s *Server) answer(d dialect, req Received) (status int, body any) {
	reply := completed(req.Request, s.opts.Answer(req.Request))
	reply.Usage.Output += s.opts.Thinks
	if s.opts.Thinks > req.MaxTokens {
		reply.Stop, reply.Text, reply.Usage.Output = model.CutOff, "", req.MaxTokens
	}
	if RefusesField(req.Model, req.Schema) {
		reply.Stop = model.FieldRefused
	}
	switch req.Fault {
	case Refusal:
		reply.Stop = model.Refused
	case CutOff:
		reply.Stop, reply.Text = model.CutOff, reply.Text[:len(reply.Text)/2]
	case Overflow:
		reply.Stop = model.TooLong
	}
	s.locked(func() { s.stats.Answered++ })
	return d.reply(req, reply)
}

func completed(req model.Request, reply model.Reply) model.Reply {
	reply.Stop = cmp.Or(reply.Stop, model.Done)
	reply.Usage = cmp.Or(reply.Usage, model.Usage{Input: 1 + model.Tokens(req.System) + model.Tokens(req.User), Output: 1 + model.Tokens(reply.Text)})
	return reply
}

func (s *Server) invalid(w http.ResponseWriter, d dialect, err error) {
	s.locked(func() { s.stats.Invalid++ })
	s.refuse(w, d, BadRequest, err.Error())
}

func (s *Server) refuse(w http.ResponseWriter, d dialect, fault Fault, message string) {
	if wait := s.opts.RetryAfter; fault == RateLimit && wait > 0 {
		if _, inBody := d.(google); inBody {
			message += fmt.Sprintf(" Please retry in %s.", wait)
		} else {
			w.Header().Set("Retry-After", fmt.Sprint(int64((wait+time.Second-1)/time.Second)))
			w.Header().Set("Retry-After-Ms", fmt.Sprint(wait.Milliseconds()))
		}
	}
	status, body := d.fail(fault, message)
	writeJSON(w, status, body)
}

type object = map[string]any

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

func decodeStrictly(data []byte, v any) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	return dec.Decode(v)
}
