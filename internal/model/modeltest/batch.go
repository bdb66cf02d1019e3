package modeltest

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"
)

type batch struct {
	id       string
	dialect  dialect
	created  time.Time
	metadata map[string]string
	items    []batchItem
	ended    bool
}

type batchItem struct {
	id     string
	req    Received
	status int // 0 when it expired
	body   any
}

var plainName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// EndBatches ends the batches that HoldBatches has kept running.
func (s *Server) EndBatches() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range s.batches {
		b.ended = true
	}
}

// runBatch checks a batch and works out its results. A request that meets Hang or Reset expires.
func (s *Server) runBatch(d dialect, ids []string, bodies [][]byte, metadata map[string]string) (batch, error) {
	if len(ids) == 0 {
		return batch{}, errors.New("a batch needs a request")
	}
	b := batch{dialect: d, created: time.Now(), metadata: metadata, ended: !s.opts.HoldBatches}
	seen := map[string]bool{}
	for i, id := range ids {
		if !plainName.MatchString(id) || seen[id] {
			return batch{}, fmt.Errorf("custom_id %q is malformed or repeated", id)
		}
		seen[id] = true
		req, err := d.parse(bodies[i])
		if err != nil {
			return batch{}, err
		}
		b.items = append(b.items, batchItem{id: id, req: req})
	}
	for i := range b.items {
		item := &b.items[i]
		switch req := s.receive(item.req); req.Fault {
		case Hang, Reset:
		case RateLimit, ServerError, BadRequest, Quota, Revoked:
			item.status, item.body = d.fail(req.Fault, "injected "+string(req.Fault))
		default:
			item.status, item.body = s.answer(d, req)
		}
	}
	slices.Reverse(b.items) // results come in no promised order
	s.locked(func() {
		s.stats.Batches++
		b.id = fmt.Sprintf("batch_%d", s.stats.Batches)
		s.batches = append(s.batches, new(b))
	})
	return b, nil
}

// listBatches returns a dialect's batches, newest first.
func (s *Server) listBatches(d dialect) []batch {
	s.mu.Lock()
	defer s.mu.Unlock()
	var list []batch
	for _, b := range slices.Backward(s.batches) {
		if b.dialect == d {
			list = append(list, *b)
		}
	}
	return list
}

// withBatch hands on the batch that the path names.
func (s *Server) withBatch(d dialect, next func(http.ResponseWriter, batch)) http.HandlerFunc {
	return s.guard(d, func(w http.ResponseWriter, r *http.Request) {
		for _, b := range s.listBatches(d) {
			if b.id == r.PathValue("id") {
				next(w, b)
				return
			}
		}
		writeJSON(w, http.StatusNotFound, object{"error": object{"type": "not_found_error", "message": "no such batch"}})
	})
}

// serveJSON answers with what create makes of a request, or rejects it for its form.
func (s *Server) serveJSON(d dialect, create func(*http.Request) (object, error)) http.HandlerFunc {
	return s.guard(d, func(w http.ResponseWriter, r *http.Request) {
		body, err := create(r)
		if err != nil {
			s.invalid(w, d, err)
			return
		}
		writeJSON(w, http.StatusOK, body)
	})
}

func (s *Server) serveBatchList(d dialect, describe func(batch) object) http.HandlerFunc {
	return s.guard(d, func(w http.ResponseWriter, _ *http.Request) {
		data := []object{}
		for _, b := range s.listBatches(d) {
			data = append(data, describe(b))
		}
		writeJSON(w, http.StatusOK, object{"data": data, "has_more": false})
	})
}
