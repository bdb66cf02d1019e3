package model

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/model/catalog"
	"github.com/judgefit/judgefit/internal/problem"
)

// Price is in US dollars per million tokens.
type Price struct {
	Input, Output, CacheRead float64
	Long                     Surcharge
}

// Surcharge multiplies the prices of a whole call whose prompt has more than Above tokens.
type Surcharge struct {
	Above         int
	Input, Output float64
}

// Prices holds prices by a model's name, or by its ID alone.
type Prices map[string]Price

var (
	flat       = Surcharge{}
	longGPT    = Surcharge{272_000, 2, 1.5}
	longGemini = Surcharge{200_000, 2, 1.5}
)

// listPrices are those of December 2026. Where lists disagree, the table has the higher
// figure, so that a limit on cost holds.
var listPrices = Prices{
	"claude-fable-5-2":       {8, 40, 0.20, flat},
	"claude-fable-5-1":       {10, 50, 0.25, flat},
	"claude-fable-5":         {10, 50, 1, flat},
	"claude-opus-5-5":        {4, 20, 0.20, flat},
	"claude-opus-5":          {5, 25, 0.50, flat},
	"claude-opus-4-8":        {5, 25, 0.50, flat},
	"claude-opus-4-7":        {5, 25, 0.50, flat},
	"claude-opus-4-6":        {5, 25, 0.50, flat},
	"claude-opus-4-5":        {5, 25, 0.50, flat},
	"claude-opus-4-1":        {15, 75, 1.50, flat},
	"claude-sonnet-5-5":      {2, 10, 0.20, flat},
	"claude-sonnet-5":        {2, 10, 0.20, flat},
	"claude-sonnet-4-6":      {3, 15, 0.30, flat},
	"claude-sonnet-4-5":      {3, 15, 0.30, flat},
	"claude-haiku-5-5":       {0.10, 0.50, 0.01, Surcharge{100_000, 5, 5}},
	"claude-haiku-4-5":       {1, 5, 0.10, flat},
	"gpt-6.2-astra":          {8, 40, 0.40, longGPT},
	"gpt-6.2-sol":            {2, 10, 0.10, longGPT},
	"gpt-6.1-sol":            {2, 10, 0.20, longGPT},
	"gpt-6.1-terra":          {1, 5, 0.10, longGPT},
	"gpt-6-astra":            {10, 50, 1, longGPT},
	"gpt-6-sol":              {2, 10, 0.20, longGPT},
	"gpt-6-luna":             {0.10, 0.50, 0.01, longGPT},
	"gpt-5.4":                {2.50, 15, 0.25, longGPT},
	"gpt-5.4-mini":           {0.75, 4.50, 0.075, flat},
	"gemini-3.8-flash":       {0.75, 3.75, 0.075, flat},
	"gemini-3.5-flash":       {1.50, 9, 0.15, flat},
	"gemini-3.1-pro-preview": {2, 12, 0.20, longGemini},
	"gemini-2.5-pro":         {1.25, 10, 0.125, longGemini},
	"gemini-2.5-flash":       {0.30, 2.50, 0.03, flat},
}

const (
	cacheWriteFactor = 1.25
	batchFactor      = 0.5
	regionalFactor   = 1.1 // on Bedrock, but for its global profiles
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
	return name, Price{figures[0], figures[1], figures[2], flat}, true
}

// decoration is what routes and clouds put around a model's own name: datadog/anthropic/,
// us.anthropic., a snapshot's date, -v1:0.
var decoration = regexp.MustCompile(`^(.*/)?(([a-z-]+\.)?(anthropic|openai)\.)?|([-@]\d{4}-?\d\d-?\d\d)?(-v\d(:\d)?)?$`)

// lookup returns the price of the named model, from p or else the built-in table, or nil.
func (p Prices) lookup(name string) *Price {
	id := Config{Name: name}.ID()
	plain := decoration.ReplaceAllString(id, "")
	for _, key := range []string{name, id, plain} {
		if price, ok := p[key]; ok {
			return &price
		}
	}
	price, ok := listPrices[plain]
	if !ok {
		return nil
	}
	provider, _ := catalog.InDatadog(name)
	if strings.Contains(provider, "bedrock") && !strings.Contains(id, "global.") {
		price = price.times(regionalFactor, regionalFactor)
	}
	return &price
}

func (p Price) times(input, output float64) Price {
	return Price{p.Input * input, p.Output * output, p.CacheRead * input, p.Long}
}

// cost returns what one call with those tokens costs, or nil when the price is unknown.
func (p *Price) cost(u Usage) *float64 {
	if p == nil {
		return nil
	}
	rate := *p
	if p.Long.Above > 0 && u.Prompt() > p.Long.Above {
		rate = p.times(p.Long.Input, p.Long.Output)
	}
	return new((rate.Input*(float64(u.Input)+cacheWriteFactor*float64(u.CacheWrite)) +
		rate.CacheRead*float64(u.CacheRead) + rate.Output*float64(u.Output)) / 1e6)
}
