package model

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/store"
)

// Options are what a Client is built from.
type Options struct {
	// Config is what the provider was opened with. Its Getenv gives JUDGEFIT_TIMEOUT, and may be nil.
	Config
	// Replies is the log of paid replies. Clients may share one.
	Replies *store.Log
	// Meter is shared by all Clients of a run.
	Meter *Meter
	// Concurrency caps the calls in flight. With 0, the provider's limit is the only one.
	Concurrency int
}

// Client gets replies from one model. Use one Client for both roles when they share a
// model, so that they share its limit too. It is safe for concurrent use.
type Client struct {
	provider Provider
	traits   Traits
	name     string
	url      string
	price    *Price
	replies  *store.Log
	meter    *Meter

	limiter       *limiter
	fixedTimeout  time.Duration // the user's, or 0
	history       history
	needsRoom     atomic.Bool
	assumedOutput atomic.Int64        // tokens in a reply, by an earlier run; or 0
	probing       *semaphore.Weighted // admits one call at a time to ask whether the model is up

	asking    sync.Map // by key, a channel that is closed when the call has ended
	prefixes  sync.Map // by hash, a *prefix
	overflows sync.Map // keys of the requests that did not fit in this process
	lostRows  sync.Map // hashes of the user messages that ended as Unreachable

	// alive ends, with the reason as its cause, when further calls are pointless.
	alive context.Context
	halt  context.CancelCauseFunc
}

// NewClient returns a client of the provider.
func NewClient(provider Provider, opts Options) (*Client, error) {
	c := &Client{
		provider: provider,
		name:     opts.Name,
		price:    opts.Meter.prices.lookup(opts.Name),
		replies:  opts.Replies,
		meter:    opts.Meter,
		history:  history{kinds: map[int]kind{}},
		probing:  semaphore.NewWeighted(1),
	}
	if c.price == nil && opts.Meter.limits.MaxCost > 0 {
		return nil, problem.New(problem.Usage, "--max-cost needs the price of %s, which is not known", c.name).
			Try("give dollars per million tokens with --price %s=IN,OUT, or use --max-calls", c.name)
	}
	if p, ok := provider.(interface{ Traits() Traits }); ok {
		c.traits = p.Traits()
	}
	var err error
	if c.fixedTimeout, err = Timeout(opts.Getenv); err != nil {
		return nil, err
	}
	c.url = strings.TrimRight(cmp.Or(c.traits.URL, opts.BaseURL), "/")
	needsRoom, err := c.replies.Get(c.roomKey(), &entry{})
	if err != nil {
		return nil, err
	}
	c.needsRoom.Store(needsRoom)
	c.limiter = newLimiter(c.traits.Slots, opts.Concurrency)
	c.alive, c.halt = context.WithCancelCause(context.Background())
	return c, nil
}

// As returns a Caller whose calls are counted under role.
func (c *Client) As(role Role) Caller { return caller{c, role} }

// Width is how many calls may be in flight just now. It grows only while it is being
// used, so keep at least that many calls going.
func (c *Client) Width() int {
	_, limit := c.limiter.load()
	return limit
}

type caller struct {
	client *Client
	role   Role
}

// call is a request with what the log needs to file its reply.
type call struct {
	Request
	role Role
	key  string
	// probe marks a call made to see whether the model is up, which goes ahead of those who wait.
	probe bool
	// again marks a request that is stored as too long, and is being tried once more.
	again bool
}

func (r caller) Call(ctx context.Context, req Request, sample int) (Reply, error) {
	c := r.client
	call := call{Request: req, role: r.role, key: c.key(req, sample)}
	done, err := c.takeTurn(ctx, call.key)
	if err != nil {
		return Reply{}, err
	}
	defer done()

	stored, found, err := c.stored(call.key)
	if err != nil {
		return Reply{}, err
	}
	call.again = found && c.mayFitNow(call.key, stored.Reply)
	if !found || call.again {
		reply, err := c.askWithRoom(ctx, call)
		if !call.again || !errors.Is(err, ErrBudget) {
			return reply, err
		}
	}
	c.meter.countCached()
	c.noteAnswer(req, stored.Reply)
	return stored.Reply, nil
}

func (c *Client) stored(key string) (e entry, found bool, err error) {
	found, err = c.replies.Get(key, &e)
	return e, found && e.Stop != "", err
}

// Discard has the request asked afresh next time. Its stored reply still counts as paid for.
func (c *Client) Discard(req Request, sample int) error {
	key := c.key(req, sample)
	e, found, err := c.stored(key)
	if !found {
		return err
	}
	return errors.Join(c.replies.Put(spareKey(), e), c.replies.Put(key, entry{}))
}

// mayFitNow reports, once for each key, whether a stored reply is an overflow at a server
// that the user may have restarted with more context since.
func (c *Client) mayFitNow(key string, stored Reply) bool {
	if stored.Stop != TooLong || c.traits.Hosted {
		return false
	}
	_, seen := c.overflows.LoadOrStore(key, true)
	return !seen
}

// takeTurn lets equal calls through one at a time, so that all but the first find the
// reply stored, and one that is cancelled takes no other with it.
func (c *Client) takeTurn(ctx context.Context, key string) (done func(), err error) {
	for ctx.Err() == nil {
		ours := make(chan struct{})
		ended, taken := c.asking.LoadOrStore(key, ours)
		if !taken {
			return func() {
				c.asking.Delete(key)
				close(ours)
			}, nil
		}
		select {
		case <-ended.(chan struct{}):
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

// key identifies a reply by everything that decides it. Changing it makes users pay for
// their stored replies again. It also has to be a valid id in the providers' batches.
func (c *Client) key(req Request, sample int) string {
	h := sha256.New()
	parts := []string{c.name, c.url, req.System, req.User, string(req.Schema), req.SchemaName}
	_, _ = fmt.Fprintf(h, "%d %d", req.MaxTokens, sample)
	for _, part := range parts {
		_, _ = fmt.Fprintf(h, " %d:", len(part))
		_, _ = io.WriteString(h, part)
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}

// record counts a paid call and puts it on disk.
func (c *Client) record(key string, role Role, reply Reply, cost *float64) error {
	e := entry{Reply: reply, Role: role, Run: c.meter.runTag(), Cost: cost}
	c.meter.count(e)
	return c.replies.Put(key, e)
}

// noteAnswer learns from a request that the model has answered, now or earlier.
func (c *Client) noteAnswer(req Request, reply Reply) {
	c.history.answered(req, reply)
	c.prefixOf(req).answered.Store(true)
}
