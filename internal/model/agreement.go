package model

import (
	"context"
	"sync"
)

const (
	// A run is well past a quote when it heads for this many times as much, and for overrunSlack dollars more.
	overrunFactor = 1.5
	overrunSlack  = 0.50
	// trendCalls is how many calls it takes to see where a run is heading.
	trendCalls = 16
)

// Overrun is a run that heads well past the cost that was agreed to. Its figures are in US dollars.
type Overrun struct {
	// Agreed and Heading are for the calls since the agreement.
	Agreed, Heading float64
	// Earlier is what the run had spent before it, which a limit on cost counts too.
	Earlier float64
}

// agreement compares what calls cost with what they were quoted at.
type agreement struct {
	// mu is held while the user is asked, so that no call starts meanwhile.
	mu      sync.Mutex
	ask     func(context.Context, Overrun) error
	refusal error

	quote, earlier float64
	// agreed is the cost that the user expects, and longest what they have seen the longest run put at.
	agreed, longest float64
	// all is the calls so far. Most of those to come are the judge's, so its own set the trend.
	all, judged progress
}

// progress is a number of calls, their cost, and their part of the quote.
type progress struct {
	calls         int
	spent, quoted float64
}

func (p *progress) add(cost, quoted float64) {
	*p = progress{p.calls + 1, p.spent + cost, p.quoted + quoted}
}

// Agree records that the coming calls were quoted at so many dollars, and at longest if every
// step runs. When they head well past that, ask is called before any more start. If it returns
// an error, so do all later calls. A limit on cost is an agreement of its own, and then nothing is asked.
func (m *Meter) Agree(quote, longest float64, ask func(context.Context, Overrun) error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.limits.MaxCost <= 0 && quote > 0 {
		m.agreement.Store(&agreement{ask: ask, quote: quote, agreed: quote, longest: longest, earlier: m.run.cost})
	}
}

// add counts a call's cost beside its quote. a may be nil, and either cost unknown.
func (a *agreement) add(role Role, cost, quoted *float64) {
	if a == nil || cost == nil || quoted == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.all.add(*cost, *quoted)
	if role == Judge {
		a.judged.add(*cost, *quoted)
	}
}

// check returns nil if another call may start. a may be nil.
func (a *agreement) check(ctx context.Context) error {
	if a == nil {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	trend := a.all
	if a.judged.calls >= trendCalls {
		trend = a.judged
	}
	heading := a.all.spent
	if trend.quoted > 0 {
		heading += max(a.quote-a.all.quoted, 0) * trend.spent / trend.quoted
	}
	ceiling := max(overrunFactor*a.agreed, a.agreed+overrunSlack, a.longest)
	certain := a.judged.calls >= trendCalls || a.all.spent > ceiling
	if a.refusal == nil && certain && heading > ceiling {
		a.refusal = a.ask(ctx, Overrun{Agreed: a.agreed, Heading: heading, Earlier: a.earlier})
		a.longest *= heading / a.agreed
		a.agreed = heading
	}
	return a.refusal
}
