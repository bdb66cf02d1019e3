package model

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/judgefit/judgefit/internal/store"
)

// Role says on whose behalf a call is made.
type Role string

// The roles.
const (
	Judge  Role = "judge"
	Writer Role = "writer"
)

// Totals is what has been spent.
type Totals struct {
	// Judge and Writer count paid calls. Cached counts those answered by a stored reply.
	Judge  int   `json:"judge"`
	Writer int   `json:"writer"`
	Cached int   `json:"cached"`
	Usage  Usage `json:"tokens"`
	// Cost is in US dollars. It is nil when a price is unknown, or nothing was paid for.
	Cost *float64 `json:"cost"`
}

// Limits are hard limits on a run's total, over all of its processes. Zero means none.
type Limits struct {
	MaxCalls int
	MaxCost  float64
}

// entry is a line of the reply log: one paid call.
type entry struct {
	Reply
	Role Role     `json:"role"`
	Run  string   `json:"run,omitempty"`
	Cost *float64 `json:"cost,omitempty"`
}

// charge is a number of calls and their cost, as the limits count them.
type charge struct {
	calls int
	cost  float64
}

func (c charge) plus(d charge) charge { return charge{c.calls + d.calls, c.cost + d.cost} }

// tally is Totals while they are being added up.
type tally struct {
	charge
	writer, cached int
	usage          Usage
	unpriced       bool
}

func (t *tally) add(e entry) {
	t.calls++
	if e.Role == Writer {
		t.writer++
	}
	t.usage = t.usage.Plus(e.Usage)
	if e.Cost == nil {
		t.unpriced = true
	} else {
		t.cost += *e.Cost
	}
}

func (t *tally) totals() Totals {
	totals := Totals{Judge: t.calls - t.writer, Writer: t.writer, Cached: t.cached, Usage: t.usage}
	if t.calls > 0 && !t.unpriced {
		totals.Cost = new(t.cost)
	}
	return totals
}

// Plus sums spending on the same models, so a cost is known for both or for neither.
func (t Totals) Plus(u Totals) Totals {
	sum := Totals{Judge: t.Judge + u.Judge, Writer: t.Writer + u.Writer, Cached: t.Cached + u.Cached, Usage: t.Usage.Plus(u.Usage), Cost: cmp.Or(t.Cost, u.Cost)}
	if t.Cost != nil && u.Cost != nil {
		sum.Cost = new(*t.Cost + *u.Cost)
	}
	return sum
}

// Since is what has been spent after the earlier totals. It has no Cost.
func (t Totals) Since(earlier Totals) Totals {
	u, v := t.Usage, earlier.Usage
	usage := Usage{u.Input - v.Input, u.Output - v.Output, u.CacheRead - v.CacheRead, u.CacheWrite - v.CacheWrite}
	return Totals{Judge: t.Judge - earlier.Judge, Writer: t.Writer - earlier.Writer, Cached: t.Cached - earlier.Cached, Usage: usage}
}

// Plus sums two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Output + v.Output, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite}
}

// Meter counts what the Clients of one run spend, and holds them to its limits. It is
// safe for concurrent use.
type Meter struct {
	limits    Limits
	prices    Prices
	agreement atomic.Pointer[agreement]

	mu           sync.Mutex
	tag          string
	process, run tally
	inFlight     charge        // the worst case of the calls in flight
	reserve      func() charge // nil when nothing is kept back
	freed        chan struct{} // closed when there may be room again; nil when nobody waits
}

// NewMeter returns a meter with nothing spent. prices override the built-in ones, and may be nil.
func NewMeter(limits Limits, prices Prices) *Meter {
	return &Meter{limits: limits, prices: prices}
}

// Resume names the run that later calls belong to, and adds to its totals what earlier
// processes spent under that name. Call it before the run's first call.
func (m *Meter) Resume(run string, replies *store.Log) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tag = run
	return replies.Each(func(_ string, value json.RawMessage) error {
		var e entry
		if json.Unmarshal(value, &e) == nil && e.Run == run {
			m.run.add(e)
		}
		return nil
	})
}

// Process returns what this process has spent.
func (m *Meter) Process() Totals {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.process.totals()
}

// Run returns what the whole run has spent. Its Cached count is this process's.
func (m *Meter) Run() Totals {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.run.totals()
}

// Pay holds to the limits, and counts as the judge's, one call to the named model that
// no Client makes. If it does not fit, send is not called and the error is ErrBudget.
func (m *Meter) Pay(ctx context.Context, name string, req Request, replies *store.Log, send func() (Usage, error)) error {
	c := &Client{price: m.prices.lookup(name), replies: replies, meter: m}
	if c.price == nil && m.limits.MaxCost > 0 {
		return ErrBudget
	}
	worst := c.worstCase(req)
	if err := m.hold(ctx, worst); err != nil {
		return err
	}
	defer m.release(worst)
	usage, err := send()
	if err != nil {
		return err
	}
	return c.record(spareKey(), Judge, Reply{Stop: Done, Usage: usage}, c.price.cost(usage))
}

func (m *Meter) runTag() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.tag
}

func (m *Meter) countCached() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.process.cached++
	m.run.cached++
}

func (m *Meter) count(e entry) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.process.add(e)
	m.run.add(e)
}

func (l Limits) allow(c charge) bool {
	return (l.MaxCalls <= 0 || c.calls <= l.MaxCalls) && (l.MaxCost <= 0 || c.cost <= l.MaxCost)
}

// fits reports whether the run can spend that much more.
func (m *Meter) fits(more charge) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.limits.allow(m.run.plus(more))
}

// hold sets aside a call's worst case until release. Calls in flight mostly cost far less
// than theirs, so a call that fits only without them waits to see.
func (m *Meter) hold(ctx context.Context, worst charge) error {
	for {
		freed, err := m.tryHold(worst)
		if freed == nil {
			return err
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// tryHold holds worst, or refuses it, or returns a channel that says when to try again.
func (m *Meter) tryHold(worst charge) (<-chan struct{}, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	need := m.run.plus(worst)
	if m.reserve != nil {
		need = need.plus(m.reserve())
	}
	switch {
	case !m.limits.allow(need):
		return nil, ErrBudget
	case m.limits.allow(need.plus(m.inFlight)):
		m.inFlight = m.inFlight.plus(worst)
		return nil, nil
	case m.freed == nil:
		m.freed = make(chan struct{})
	}
	return m.freed, nil
}

func (m *Meter) release(worst charge) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.inFlight = m.inFlight.plus(charge{-worst.calls, -worst.cost})
	if m.inFlight.calls == 0 {
		m.inFlight.cost = 0 // rounding must not leave a call waiting for nothing
	}
	m.wake()
}

func (m *Meter) setReserve(reserve func() charge) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.reserve = reserve
	m.wake()
}

func (m *Meter) wake() {
	if m.freed != nil {
		close(m.freed)
		m.freed = nil
	}
}
