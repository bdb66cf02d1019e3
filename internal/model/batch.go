package model

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"iter"
	"slices"
	"time"

	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/retry"
	"github.com/judgefit/judgefit/internal/store"
)

const (
	batchLogName = "batches.jsonl"
	// Both services take far larger batches, but a batch is built in memory.
	mostBatchBytes  = 24 << 20
	leastBatchBytes = 256 << 10
	// A request that has failed in this many batches is not sent in another.
	mostBatchFailures = 3
)

// Batcher is a Provider with a batch service. Each method makes one attempt, and fails as Complete does.
type Batcher interface {
	// BatchSize is the most requests that one batch may hold.
	BatchSize() int
	// BatchLine encodes one request of a batch.
	BatchLine(key string, req Request) ([]byte, error)
	// Submit starts a batch and returns its id.
	Submit(ctx context.Context, sub Submission, lines [][]byte) (string, error)
	// Find returns the batches that may be sub, newest first, for when Submit's answer was lost.
	Find(ctx context.Context, sub Submission) ([]string, error)
	// Collect reports whether a batch has ended and, if so, visits its results. A request
	// that expired has none. A batch that failed as a whole has ended, with an error; an
	// Overloaded one says that the account's queue had no room for it.
	Collect(ctx context.Context, id string, visit func(BatchResult) error) (ended bool, err error)
}

// Submission describes a batch before it has an id.
type Submission struct {
	Tag      string    `json:"tag"`
	At       time.Time `json:"at"`
	Requests int       `json:"requests"`
}

// BatchResult is what became of one request of a batch.
type BatchResult struct {
	Key    string
	Reply  Reply
	Failed bool
}

// BatchStatus counts the requests given to Batch by where they stand.
type BatchStatus struct {
	Stored    int `json:"answered"`  // a Call answers these for free
	Pending   int `json:"pending"`   // at the provider; call Batch again later
	Submitted int `json:"submitted"` // those of Pending that were sent just now
	Failed    int `json:"failed"`    // failed in several batches; a Call tries these directly, at the full price
	Unsent    int `json:"held_back"` // held back by the limits on calls or cost
}

// batchRecord is a line of the batch log. It is written before the batch is sent, so that
// a kill at any moment leaves enough to find it again.
type batchRecord struct {
	Submission
	Model string  `json:"model"`
	URL   string  `json:"url"`
	ID    string  `json:"id,omitempty"`
	Bytes int     `json:"bytes"`
	Worst float64 `json:"worst_cost"`
	// Likely is what the longest of its requests is thought to use, for a server that does not say.
	Likely Usage    `json:"likely_usage,omitzero"`
	Keys   []string `json:"keys,omitempty"` // until it has ended
	Ended  bool     `json:"ended,omitempty"`
	Failed []string `json:"failed,omitempty"`
	NoRoom bool     `json:"no_room,omitempty"`
}

// batchRun is one call of Batch.
type batchRun struct {
	client  *Client
	service Batcher
	log     *store.Log

	ids       map[string]bool     // of every batch on record
	pending   map[uint64]struct{} // hashes of keys, which for a million rows is what fits
	failures  map[string]int
	committed charge // the worst case of all that is pending
	mostBytes int

	next  batchRecord
	lines [][]byte
}

// Batch gets the judge's replies through the provider's batch service, at half the price.
// It collects the batches that have ended into the reply log, submits each request that
// is neither stored nor pending, and returns without waiting. Call it again, in this
// process or another, until nothing is pending; then Call answers from the log.
//
// It returns ErrBudget when the limits hold requests back and none are pending.
func (c *Client) Batch(ctx context.Context, dir *store.Store, sample int, requests iter.Seq2[Request, error]) (status BatchStatus, err error) {
	service, ok := c.provider.(Batcher)
	if !ok {
		return status, problem.New(problem.Usage, "%s has no batch service", c.name).
			Try("leave out --batch, which is for Anthropic's and OpenAI's models")
	}
	log, err := dir.OpenLog(batchLogName)
	if err != nil {
		return status, err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	b := &batchRun{
		client: c, service: service, log: log, mostBytes: mostBatchBytes,
		ids: map[string]bool{}, pending: map[uint64]struct{}{}, failures: map[string]int{},
	}
	if err := b.catchUp(ctx); err != nil {
		return status, err
	}
	for req, err := range requests {
		if err == nil {
			err = b.add(ctx, c.key(req, sample), c.withRoom(req), &status)
		}
		if err != nil {
			return status, err
		}
	}
	if err := b.submit(ctx); err != nil {
		return status, err
	}
	if status.Unsent > 0 && status.Pending == 0 {
		return status, ErrBudget
	}
	return status, nil
}

// catchUp brings each batch on record up to date, and notes what is pending and what has failed.
func (b *batchRun) catchUp(ctx context.Context) error {
	var tags []string
	err := b.log.Each(func(tag string, value json.RawMessage) error {
		var r struct{ Model, URL, ID string }
		err := json.Unmarshal(value, &r)
		if r.Model == b.client.name && r.URL == b.client.url {
			tags, b.ids[r.ID] = append(tags, tag), true
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, tag := range tags {
		var r batchRecord
		if _, err := b.log.Get(tag, &r); err != nil {
			return err
		}
		if !r.Ended {
			if err := b.update(ctx, &r); err != nil {
				return err
			}
		}
		if !r.Ended {
			b.committed = b.committed.plus(charge{r.Requests, r.Worst})
		}
		if r.NoRoom {
			b.mostBytes = max(min(b.mostBytes, r.Bytes/2), leastBatchBytes)
		}
		for _, key := range r.Keys {
			b.pending[maphash.String(hashSeed, key)] = struct{}{}
		}
		for _, key := range r.Failed {
			b.failures[key]++
		}
	}
	return nil
}

// update collects an open batch if it has ended.
func (b *batchRun) update(ctx context.Context, r *batchRecord) error {
	if r.ID == "" {
		if err := b.persist(ctx, func(ctx context.Context) error { return b.find(ctx, r) }); err != nil {
			return err
		}
		r.Ended = r.ID == "" // it never arrived
	}
	slices.Sort(r.Keys)
	var failed error
	if !r.Ended {
		err := b.persist(ctx, func(ctx context.Context) (err error) {
			r.Failed = nil
			r.Ended, err = b.service.Collect(ctx, r.ID, func(result BatchResult) error { return b.keep(r, result) })
			if r.Ended {
				failed, err = err, nil
			}
			return err
		})
		if err != nil || !r.Ended {
			return err
		}
	}
	if f, ok := errors.AsType[*Failure](failed); ok && f.Kind == Overloaded {
		r.NoRoom, failed = true, nil
	}
	if failed != nil {
		failed = problem.New(problem.Failed, "batch %s failed: %w", r.ID, failed).
			Try("run the command again to send its rows anew, or leave out --batch")
	}
	r.Keys = nil
	return errors.Join(failed, b.log.Put(r.Tag, r))
}

// find looks for a batch whose id we never learned. Adopting the wrong one costs only time:
// its results answer none of our keys, which are then sent again.
func (b *batchRun) find(ctx context.Context, r *batchRecord) error {
	ids, err := b.service.Find(ctx, r.Submission)
	if i := slices.IndexFunc(ids, func(id string) bool { return !b.ids[id] }); i >= 0 {
		return b.adopt(r, ids[i])
	}
	return err
}

func (b *batchRun) adopt(r *batchRecord, id string) error {
	r.ID, b.ids[id] = id, true
	return fatalIf(b.log.Put(r.Tag, r))
}

func (b *batchRun) keep(r *batchRecord, result BatchResult) error {
	if _, ours := slices.BinarySearch(r.Keys, result.Key); !ours {
		return nil
	}
	if result.Failed {
		r.Failed = append(r.Failed, result.Key)
		return nil
	}
	if _, stored, err := b.client.stored(result.Key); stored || err != nil {
		return fatalIf(err)
	}
	result.Reply.Usage = billed(result.Reply, r.Likely, b.client.outputLimit(b.client.withRoom(Request{})))
	cost := b.client.price.cost(result.Reply.Usage)
	if cost != nil {
		*cost *= batchFactor
	}
	return fatalIf(b.client.record(result.Key, Judge, result.Reply, cost))
}

// fatalIf marks trouble with our own files, which no retry of the service will mend.
func fatalIf(err error) error {
	if err == nil {
		return nil
	}
	return &Failure{Kind: Fatal, Err: err}
}

// add sorts one request, and puts it in the next batch if it needs sending.
func (b *batchRun) add(ctx context.Context, key string, req Request, status *BatchStatus) error {
	e, stored, err := b.client.stored(key)
	if e.Stop == TooLong {
		b.client.overflows.Store(key, true) // so that Call does not try it directly
	}
	if err != nil || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	hash := maphash.String(hashSeed, key)
	_, pending := b.pending[hash]
	worst := b.client.worstCase(req)
	worst.cost *= batchFactor
	switch {
	case stored:
		status.Stored++
		return nil
	case pending:
		status.Pending++
		return nil
	case b.failures[key] >= mostBatchFailures:
		status.Failed++
		return nil
	case !b.client.meter.fits(b.committed.plus(worst)):
		status.Unsent++
		return nil
	}
	line, err := b.service.BatchLine(key, req)
	if err != nil {
		return err
	}
	if len(b.lines) == b.service.BatchSize() || b.next.Bytes+len(line) > b.mostBytes {
		if err := b.submit(ctx); err != nil {
			return err
		}
	}
	b.lines, b.next.Keys = append(b.lines, line), append(b.next.Keys, key)
	b.next.Bytes += len(line)
	b.next.Worst += worst.cost
	if likely := b.client.likelyUsage(req); likely.Input > b.next.Likely.Input {
		b.next.Likely = likely
	}
	b.pending[hash], b.committed = struct{}{}, b.committed.plus(worst)
	status.Pending++
	status.Submitted++
	return nil
}

// submit sends the lines gathered so far.
func (b *batchRun) submit(ctx context.Context) error {
	r, lines := b.next, b.lines
	if len(lines) == 0 {
		return nil
	}
	b.next, b.lines = batchRecord{}, nil
	r.Model, r.URL, r.Submission = b.client.name, b.client.url, Submission{rand.Text(), time.Now(), len(lines)}
	if err := b.log.Put(r.Tag, r); err != nil {
		return err
	}
	tried := false
	return b.persist(ctx, func(ctx context.Context) error {
		if tried { // an attempt that seemed to fail may have gone through
			if err := b.find(ctx, &r); err != nil || r.ID != "" {
				return err
			}
		}
		tried = true
		id, err := b.service.Submit(ctx, r.Submission, lines)
		if err != nil {
			return err
		}
		return b.adopt(&r, id)
	})
}

// persist repeats an operation of the batch service until it works or the service is down.
func (b *batchRun) persist(ctx context.Context, op func(context.Context) error) error {
	var s streak
	for {
		timed, cancel := context.WithTimeout(ctx, cmp.Or(b.client.fixedTimeout, longestTimeout))
		err := op(timed)
		cancel()
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		failure := asFailure(err)
		if failure.Kind == Fatal || failure.Kind == Rejected {
			return fmt.Errorf("the batch service of %s: %w", b.client.name, failure.Err)
		}
		if s.exhausted(retry.Fault) {
			return b.client.down(failure)
		}
		if err := b.client.backOff(ctx, &s, failure); err != nil {
			return err
		}
	}
}
