package providertest

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"testing"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
)

const batchRows = 10

// smallBatches takes four requests to a batch, and can lose the answer to a Submit that went through.
type smallBatches struct {
	model.Provider
	model.Batcher
	lose func() error
}

func small(p model.Provider) smallBatches {
	return smallBatches{Provider: p, Batcher: p.(model.Batcher)}
}

func (smallBatches) BatchSize() int { return 4 }

func (s smallBatches) Submit(ctx context.Context, sub model.Submission, lines [][]byte) (string, error) {
	id, err := s.Batcher.Submit(ctx, sub, lines)
	if s.lose != nil {
		return "", s.lose()
	}
	return id, err
}

// batchOnce is one process that calls Batch. The last request repeats the first.
func batchOnce(t *testing.T, p model.Provider, folder string, limits model.Limits) (model.BatchStatus, error) {
	run := start(t, p, folder, "5s", limits)
	defer run.end()
	return run.client.Batch(t.Context(), run.dir, 0, func(yield func(model.Request, error) bool) {
		for i := 0; i <= batchRows && yield(Request(i%batchRows), nil); i++ {
		}
	})
}

func expect(t *testing.T, p model.Provider, folder string, limits model.Limits, want model.BatchStatus) {
	t.Helper()
	if got, err := batchOnce(t, p, folder, limits); err != nil || got != want {
		t.Fatalf("got %+v, %v; want %+v", got, err, want)
	}
}

func batch(t *testing.T, open Open) {
	var expired atomic.Bool
	server := Serve(t, modeltest.Options{HoldBatches: true, Fault: func(_ int, req model.Request) modeltest.Fault {
		switch {
		case req.User == Request(7).User && !expired.Swap(true):
			return modeltest.Hang
		case req.User == Request(8).User:
			return modeltest.ServerError
		case req.User == Request(9).User:
			return modeltest.Overflow
		}
		return ""
	}})
	p, folder, none := small(open(t, server.URL)), t.TempDir(), model.Limits{}
	expect(t, p, folder, none, model.BatchStatus{Pending: 11, Submitted: 10})
	expect(t, p, folder, none, model.BatchStatus{Pending: 11})
	if got := server.Stats().Batches; got != 3 {
		t.Errorf("%d batches, want 3", got)
	}
	for _, want := range []model.BatchStatus{{Stored: 9, Pending: 2, Submitted: 2}, {Stored: 10, Pending: 1, Submitted: 1}, {Stored: 10, Failed: 1}} {
		server.EndBatches()
		expect(t, p, folder, none, want)
	}

	sent, run := len(server.Requests()), start(t, p, folder, "", none)
	CallAll(t, run.client, 8)
	const halfPrice = 8 * (1000 + 1.25*4 + 100*10) / 1e6 / 2
	total := run.meter.Run()
	Equal(t, "requests after the batch", len(server.Requests())-sent, 0)
	Equal(t, "paid calls", total.Judge, 9)
	if math.Abs(*total.Cost-halfPrice) > 1e-12 {
		t.Errorf("the cost is $%g, want $%g", *total.Cost, halfPrice)
	}
}

func lostBatch(t *testing.T, open Open) {
	server := Serve(t, modeltest.Options{})
	p, folder := small(open(t, server.URL)), t.TempDir()
	p.lose = func() error { return model.Failf(model.Fatal, "killed") }
	if _, err := batchOnce(t, p, folder, model.Limits{}); err == nil {
		t.Fatal("no error")
	}
	p.lose = func() error { return model.Failf(model.Retry, "reset") }
	expect(t, p, folder, model.Limits{}, model.BatchStatus{Stored: 5, Pending: 6, Submitted: 6})
	expect(t, p, folder, model.Limits{}, model.BatchStatus{Stored: 11})
	if got := len(server.Requests()); got != batchRows {
		t.Errorf("%d requests were paid for, want %d", got, batchRows)
	}
}

func limitedBatch(t *testing.T, open Open) {
	server := Serve(t, modeltest.Options{HoldBatches: true})
	p, folder, limits := small(open(t, server.URL)), t.TempDir(), model.Limits{MaxCalls: 6}
	expect(t, p, folder, limits, model.BatchStatus{Pending: 7, Submitted: 6, Unsent: 4})
	expect(t, p, folder, limits, model.BatchStatus{Pending: 7, Unsent: 4})
	server.EndBatches()
	if got, err := batchOnce(t, p, folder, limits); !errors.Is(err, model.ErrBudget) || got.Stored != 7 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func batchWithoutUsage(t *testing.T, open Open) {
	p, folder := small(open(t, Serve(t, modeltest.Options{NoUsage: true}).URL)), t.TempDir()
	expect(t, p, folder, model.Limits{}, model.BatchStatus{Pending: 11, Submitted: 10})
	expect(t, p, folder, model.Limits{}, model.BatchStatus{Stored: 11})
	if used := start(t, p, folder, "", model.Limits{}).meter.Run().Usage; used.Input < batchRows*model.Tokens(Request(0).System) {
		t.Errorf("%d requests are counted as %d tokens", batchRows, used.Input)
	}
}
