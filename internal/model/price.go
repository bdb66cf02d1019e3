package model

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/problem"
)

// Price is in US dollars per million tokens.
type Price struct{ Input, Output, CacheRead float64 }

// Prices holds prices by a model's name, or by its ID alone.
type Prices map[string]Price

// listPrices are those of December 2026. Where lists disagree, the table has the higher
// figure, so that a limit on cost holds.
var listPrices = Prices{
	"claude-fable-5-2":  {8, 40, 0.20},
	"claude-opus-5-5":   {4, 20, 0.20},
	"claude-sonnet-5-5": {2, 10, 0.20},
	"claude-haiku-5-5":  {0.10, 0.50, 0.01},
	"claude-opus-5":     {5, 25, 0.50},
	"claude-sonnet-5":   {2, 10, 0.20},
	"claude-sonnet-4-6": {3, 15, 0.30},
	"claude-haiku-4-5":  {1, 5, 0.10},
	"gpt-6-astra":       {10, 50, 1},
	"gpt-6.1-sol":       {2, 10, 0.20},
	"gpt-6.1-terra":     {1, 5, 0.10},
	"gpt-6-luna":        {0.10, 0.50, 0.01},
}

const (
	cacheWriteFactor = 1.25
	batchFactor      = 0.5
)

// ParsePrices reads the values of --price, each MODEL=IN,OUT or MODEL=IN,OUT,CACHE_READ.
// Without the third figure, cached tokens cost as much as the others.
func ParsePrices(values []string) (Prices, error) {
	prices := Prices{}
	for _, value := range values {
		name, price, ok := parsePrice(value)
		if !ok {
			return nil, problem.New(problem.Usage, "--price %q is not MODEL=IN,OUT or MODEL=IN,OUT,CACHE_READ", value).
				Try("give dollars per million tokens, such as --price openai/my-model=2,10")
		}
		prices[name] = price
	}
	return prices, nil
}

func parsePrice(value string) (string, Price, bool) {
	name, list, _ := strings.Cut(value, "=")
	name = strings.TrimSpace(name)
	var figures []float64
	for field := range strings.SplitSeq(list, ",") {
		f, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil || f < 0 || math.IsNaN(f) || math.IsInf(f, 0) {
			return "", Price{}, false
		}
		figures = append(figures, f)
	}
	if len(figures) == 2 {
		figures = append(figures, figures[0])
	}
	if name == "" || len(figures) != 3 {
		return "", Price{}, false
	}
	return name, Price{figures[0], figures[1], figures[2]}, true
}

var snapshotDate = regexp.MustCompile(`-\d{4}-?\d\d-?\d\d$`)

// lookup returns the price of the named model, from p or else the built-in table, or nil.
func (p Prices) lookup(name string) *Price {
	id := Config{Name: name}.ID()
	for _, table := range []Prices{p, listPrices} {
		for _, key := range []string{name, id, snapshotDate.ReplaceAllString(id, "")} {
			if price, ok := table[key]; ok {
				return &price
			}
		}
	}
	return nil
}

// cost returns what the tokens cost, or nil when the price is unknown.
func (p *Price) cost(u Usage) *float64 {
	if p == nil {
		return nil
	}
	return new((p.Input*(float64(u.Input)+cacheWriteFactor*float64(u.CacheWrite)) +
		p.CacheRead*float64(u.CacheRead) + p.Output*float64(u.Output)) / 1e6)
}
