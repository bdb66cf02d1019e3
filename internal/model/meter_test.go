package model

import (
	"fmt"
	"math"
	"os/exec"
	"reflect"
	"testing"
	"testing/synctest"

	"github.com/judgefit/judgefit/internal/model/catalog"
	"github.com/judgefit/judgefit/internal/problem"
)

func wantUsage(t *testing.T, err error) {
	t.Helper()
	if kind, hint := problem.Of(err); kind != problem.Usage || hint == "" {
		t.Errorf("got %v, want a usage problem", err)
	}
}

func TestCallLimitHoldsAcrossResumes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, log := flaky(1, "5xx"), newLog(t)
		for _, c := range []struct {
			run                   string
			limit, done, paid, in int
		}{{"a", 30, 30, 30, 30}, {"a", 30, 30, 0, 30}, {"a", 70, 70, 40, 70}, {"b", 10, 80, 10, 10}} {
			meter := NewMeter(Limits{MaxCalls: c.limit}, testPrices)
			must(t, meter.Resume(c.run, log))
			out := callRows(newClient(t, p, Options{Replies: log, Meter: meter}), 0, 100)
			out.want(t, c.done, 0, 100-c.done)
			run := meter.Run()
			step := fmt.Sprintf("run %s up to %d calls: ", c.run, c.limit)
			equal(t, step+"error", out.errs[0], ErrBudget)
			equal(t, step+"answered", len(p.answered), c.done)
			equal(t, step+"the process's calls", meter.Process().Judge, c.paid)
			equal(t, step+"the run's calls", run.Judge, c.in)
			equal(t, step+"the run's output tokens", run.Usage.Output, 10*c.in)
			atMost(t, step+"error in the run's cost", math.Abs(*run.Cost-0.01*float64(c.in)), 1e-9)
		}
	})
}

func TestCostLimitIsUsedUpAndNeverPassed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClient(t, &fake{}, Options{Meter: NewMeter(Limits{MaxCost: 1}, testPrices)})
		out := callRows(c, 0, 200)
		spent := *c.meter.Run().Cost
		atMost(t, "dollars spent", spent, 1)
		atMost(t, "dollars left", 1-spent, c.worstCase(row(199)).cost)
		equal(t, "error", out.errs[0], ErrBudget)
	})
}

func TestReserveCoversTheFinalMeasurement(t *testing.T) {
	for _, limits := range []Limits{{MaxCalls: 100}, {MaxCost: 1.5}} {
		synctest.Test(t, func(t *testing.T) {
			c := newClient(t, &fake{}, Options{Meter: NewMeter(limits, testPrices)})
			wantUsage(t, c.Reserve(101, row(0)))
			must(t, c.Reserve(40, row(0)))
			if out := callRows(c, 0, 200); out.done < 60 || out.done == 200 {
				t.Errorf("%+v: the loop got %d calls", limits, out.done)
			}
			c.Release()
			callRows(c, 200, 240).want(t, 40, 0, 0)
		})
	}
}

func TestUnknownPriceIsNeverZero(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		meter := NewMeter(Limits{}, testPrices)
		unknown := Options{Config: Config{Name: "fake/unknown"}, Meter: meter}
		c := newClient(t, &fake{}, unknown)
		callRows(newClient(t, &fake{}, Options{Meter: meter}), 0, 1)
		callRows(c, 0, 1)
		equal(t, "cost", meter.Run().Cost, nil)
		equal(t, "input tokens", meter.Run().Usage.Input, 20)
		equal(t, "estimate", c.Estimate(1, row(0)), nil)
		unknown.Meter = NewMeter(Limits{MaxCost: 1}, nil)
		_, err := NewClient(&fake{}, unknown)
		wantUsage(t, err)
	})
}

func TestPrices(t *testing.T) {
	prices, err := ParsePrices([]string{"openai/org/m=1, 2", "gpt-6-luna=3,4,0.5"})
	must(t, err)
	haiku := Price{1, 5, 0.1, flat}
	for name, want := range map[string]*Price{
		"openai/org/m": {1, 2, 1, flat}, "openai/gpt-6-luna": {3, 4, 0.5, flat}, "ollama/m": nil,
		"anthropic/claude-haiku-4-5-20251001": &haiku, "datadog/anthropic/claude-haiku-4-5": &haiku, "vertex/claude-haiku-4-5@20251001": &haiku,
		"bedrock/global.anthropic.claude-haiku-4-5-20251001-v1:0": &haiku, "bedrock/eu.anthropic.claude-haiku-4-5-20251001-v1:0": new(haiku.times(1.1, 1.1)),
		"azure/gpt-5.4-mini-2026-03-17": {0.75, 4.5, 0.075, flat},
	} {
		if got := prices.lookup(name); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
	if got := *(&Price{2, 10, 0.2, flat}).cost(Usage{1e6, 1e6, 1e6, 1e6}); got != 2+10+0.2+2.5 {
		t.Errorf("the cost is %g", got)
	}
	sol := prices.lookup("openai/gpt-6-sol")
	equal(t, "a prompt at the edge of the dearer tier", *sol.cost(Usage{Input: 272_000, Output: 1000}), 0.554)
	equal(t, "a prompt in it", *sol.cost(Usage{Input: 200_000, CacheRead: 100_000, Output: 1000}), 0.855)
	for _, bad := range []string{"m", "=1,2", "m=1", "m=1,2,3,4", "m=-1,2", "m=NaN,1", "m=$1,2"} {
		_, err := ParsePrices([]string{bad})
		wantUsage(t, err)
	}
	for _, p := range catalog.All {
		if p.DefaultModel != "" && prices.lookup(p.Name+"/"+p.DefaultModel) == nil {
			t.Errorf("the default of %s has no price", p.Name)
		}
	}
}

func TestChoosingAModel(t *testing.T) {
	env := map[string]string{"ANTHROPIC_API_KEY": "k", "OPENAI_API_KEY": "k", "claude": "k"}
	choose := func() (string, error) {
		return Default(func(name string) string { return env[name] }, func(name string) (string, error) {
			if env[name] == "" {
				return "", exec.ErrNotFound
			}
			return name, nil
		})
	}
	for _, c := range [][2]string{{"ANTHROPIC_API_KEY", "anthropic"}, {"OPENAI_API_KEY", "openai"}, {"claude", "claude-cli"}} {
		if name, err := choose(); err != nil || (Config{Name: name}).Provider() != c[1] {
			t.Errorf("with %v: got %s, %v", env, name, err)
		}
		delete(env, c[0])
	}
	_, err := choose()
	wantUsage(t, err)

	for _, cfg := range []Config{
		{Name: "m"}, {Name: "fake/"}, {Name: "other/m"},
		{Name: "fake/m", BaseURL: "localhost:80"}, {Name: "fake/m", BaseURL: "http://u:secret@h"}, {Name: "fake/m", BaseURL: "http://h?key=secret"},
		{Name: "fake/m", BaseURL: "http://h?api-version=1&k=0123456789abcdef0123456789"},
	} {
		_, err := Providers{"fake": nil}.Open(t.Context(), cfg)
		wantUsage(t, err)
	}
}
