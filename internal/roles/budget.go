package roles

import (
	"context"
	"runtime"

	"github.com/judgefit/judgefit/internal/event"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/catalog"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/store"
	"github.com/judgefit/judgefit/internal/wordcount"
	"github.com/judgefit/judgefit/internal/writer"
)

// Budget is one set of limits, and a folder's stored replies, for any number of models.
type Budget struct {
	Meter *model.Meter
	// Replies takes one writer, so a folder has one open Budget at a time.
	Replies *store.Log

	events      event.Sink
	concurrency int
	started     map[[2]string]*Model
}

// OpenBudget takes the limits, prices and concurrency of m. The caller must close it.
func OpenBudget(folder run.Folder, m settings.Models, events event.Sink) (*Budget, error) {
	prices, err := model.ParsePrices(m.Prices)
	if err != nil {
		return nil, err
	}
	replies, err := folder.OpenLog(run.RepliesFile)
	if err != nil {
		return nil, err
	}
	meter := model.NewMeter(model.Limits{MaxCalls: m.MaxCalls, MaxCost: m.MaxCost}, prices)
	return &Budget{Meter: meter, Replies: replies, events: events, concurrency: m.Concurrency, started: map[[2]string]*Model{}}, nil
}

// Close lets go of the stored replies, each of which was written when it came. b may be nil.
func (b *Budget) Close() {
	if b != nil {
		_ = b.Replies.Close()
	}
}

// Spent is what this process has paid for. b may be nil.
func (b *Budget) Spent() model.Totals {
	if b == nil {
		return model.Totals{}
	}
	return b.Meter.Process()
}

// Progress tells of the rows that are done, and what has been spent.
func (b *Budget) Progress(phase string, done, total int) {
	b.events(event.Event{Phase: phase, Done: done, Total: total, Spent: b.Spent()})
}

// Model is a model that is ready for either role.
type Model struct {
	Endpoint Endpoint
	// Runner judges rows, in the series measure.Fitting.
	Runner measure.Runner
	Writer writer.Writer
	Calls  Calls
	// Caller takes a judge's requests of any form. It is nil for a Local model.
	Caller model.Caller
}

// Calls is what a model's calls cost. A language model's is its *model.Client.
type Calls interface {
	// Estimate gives the likely US dollars for that many calls, or nil with no price.
	Estimate(calls int, like model.Request) *float64
	// Cost gives the US dollars for what calls have used, or nil with no price.
	Cost(model.Usage) *float64
	// Assume has Estimate go by an earlier run on this model.
	Assume(earlier model.Totals)
	// Reserve keeps that many calls back from the limits, until Release.
	Reserve(calls int, like model.Request) error
	Release()
}

// Start puts an endpoint on the budget. The same endpoint gives the same Model.
func (b *Budget) Start(e Endpoint) (*Model, error) {
	key := [2]string{e.Name, e.URL}
	if m := b.started[key]; m != nil {
		return m, nil
	}
	m, err := e.start(b)
	if err != nil {
		return nil, err
	}
	m.Endpoint = e
	m.Runner.Progress = b.Progress
	b.started[key] = m
	return m, nil
}

func (b *Budget) startClient(provider model.Provider, config model.Config) (*Model, error) {
	client, err := model.NewClient(provider, model.Options{Config: config, Replies: b.Replies, Meter: b.Meter, Concurrency: b.concurrency})
	if err != nil {
		return nil, err
	}
	return &Model{
		Runner: measure.Runner{Model: judge.Model{Caller: client.As(model.Judge), First: &judge.FirstReplies{Discard: client.Discard}}, Width: client.Width},
		Writer: writer.Model{Caller: client.As(model.Writer)},
		Calls:  client,
		Caller: client.As(model.Judge),
	}, nil
}

func startCounter(*Budget) (*Model, error) {
	return &Model{
		Runner: measure.Runner{Model: &wordcount.Judge{}, Width: func() int { return runtime.GOMAXPROCS(0) }},
		Writer: wordcount.Writer{},
		Calls:  noCalls{},
	}, nil
}

// Local reports whether the model runs in this process, so that it makes no call and is sent nothing.
func (m *Model) Local() bool { return m.Calls == noCalls{} }

// FormFor returns the form in which the model will answer a prompt. That takes a call for a Claude model.
func (m *Model) FormFor(ctx context.Context, prompt *judge.Prompt) (form judge.Form, err error) {
	form = prompt.Form
	provider, _ := catalog.InDatadog(m.Endpoint.Name)
	mayBeClaude := catalog.IsClaude(m.Endpoint.Name) || provider == catalog.Anthropic.Datadog // a gateway may rename it
	if !form.EvidenceField && mayBeClaude {
		form.EvidenceField, err = judge.RefusesReasoning(ctx, m.Runner.Model, prompt)
	}
	return form, err
}

// Adapt compiles a judge in the form in which the model will answer it.
func (m *Model) Adapt(ctx context.Context, d judge.Definition) (*judge.Prompt, error) {
	prompt, err := judge.Compile(d)
	if err != nil {
		return nil, err
	}
	if d.Form, err = m.FormFor(ctx, prompt); err != nil {
		return nil, err
	}
	return judge.Compile(d)
}

// Remeasure measures the prompt on this model and the run's rows, and prices it.
func (m *Model) Remeasure(ctx context.Context, r *run.Finished, prompt *judge.Prompt) (*run.Measurement, error) {
	measured, err := r.Remeasure(ctx, m.Runner, prompt, m.Endpoint.Final())
	if err == nil {
		measured.Final.CostPerThousand = m.Calls.Estimate(1000, measured.TypicalCall())
	}
	return measured, err
}

type noCalls struct{}

func (noCalls) Estimate(int, model.Request) *float64 { return new(0.0) }
func (noCalls) Cost(model.Usage) *float64            { return new(0.0) }
func (noCalls) Assume(model.Totals)                  {}
func (noCalls) Reserve(int, model.Request) error     { return nil }
func (noCalls) Release()                             {}
