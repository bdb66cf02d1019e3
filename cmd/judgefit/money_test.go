package main

import (
	"math"
	"path/filepath"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/modeltest"
)

// pricedWorld's model has a list price, and thinks for as many tokens as thinks says.
func pricedWorld(t *testing.T, server modeltest.Options, thinks *atomic.Int64) *world {
	server.Answer = func(req model.Request) model.Reply {
		reply := answer(req)
		reply.Usage = model.Usage{Input: model.Tokens(req.System + req.User), Output: model.Tokens(reply.Text) + int(thinks.Load())}
		return reply
	}
	w := newWorld(t, "openai", server)
	w.modelName = "openai/gpt-6-astra"
	return w
}

// figure reads the number that follows those words on stderr.
func (w *world) figure(e ending, words string) string {
	w.Helper()
	found := regexp.MustCompile(regexp.QuoteMeta(words) + `(\d+(?:\.\d+)?)`).FindStringSubmatch(e.stderr)
	if found == nil {
		w.Fatalf("no figure follows %q in:\n%s", words, e.stderr)
	}
	return found[1]
}

func TestTheCostLimitHoldsWithNoUsage(t *testing.T) {
	t.Parallel()
	w := pricedWorld(t, modeltest.Options{NoUsage: true}, &atomic.Int64{})
	w.exits(0, fitFile, quickFit...)
	fitCalls := len(w.model.Requests())
	e := w.finish(w.command([]string{"check", "labels.csv", "--json", "--price", "gpt-6-astra=100,10", "--max-cost", "0.7"}))
	w.fails(e, "the limit on calls or cost was reached")
	sent := 0
	for _, req := range w.model.Requests()[fitCalls:] {
		sent += model.Tokens(req.System + req.User)
	}
	if counted, least := e.at("calls.cost").(float64), float64(sent)*100/1e6; counted < least || counted > 0.7 || sent == 0 {
		t.Errorf("$%.2f was counted, want between the $%.2f of the input and the limit", counted, least)
	}
}

func TestARunThatHeadsPastItsQuoteStops(t *testing.T) {
	t.Parallel()
	var thinks atomic.Int64
	thinks.Store(4000)
	w := pricedWorld(t, modeltest.Options{}, &thinks)
	e := w.finish(w.command(fitFile, "--concurrency", "4"))
	w.fails(e, "the calls are heading for about $")
	if calls := len(w.model.Requests()); calls > 30 {
		t.Errorf("the fit stopped after %d calls", calls)
	}
	w.exits(0, fitFile, "--max-cost", w.figure(e, "--max-cost "))

	// The next quote goes by what the fit used.
	rows := sampleRows(200, "ok")
	for _, row := range rows {
		delete(row, "ok")
	}
	must(t, saveRows(filepath.Join(w.dir, "new.csv"), rows[100:]))
	e = w.exits(0, []string{"apply", "new.csv", "-o", "judged.csv", "--yes", "--json"})
	quoted, err := strconv.ParseFloat(w.figure(e, "about $"), 64)
	must(t, err)
	if spent := e.at("calls.cost").(float64); math.Abs(quoted/spent-1) > 0.1 {
		t.Errorf("apply quoted $%.2f and spent $%.2f", quoted, spent)
	}

	thinks.Store(8000)
	w.fails(w.finish(w.command([]string{"check", "labels.csv", "--json", "--concurrency", "4"})), "the calls are heading for about $")
}
