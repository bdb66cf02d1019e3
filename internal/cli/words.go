package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/judgefit/judgefit/internal/model"
)

// number writes a score. An undefined one never reads as 0.
func number(n *float64) string {
	if n == nil {
		return "undefined"
	}
	return fmt.Sprintf("%.2f", *n)
}

// estimate writes a score with its interval.
func estimate(n *float64, interval *[2]float64) string {
	if n == nil || interval == nil {
		return number(n)
	}
	return fmt.Sprintf("%.2f (95%% interval %.2f to %.2f)", *n, interval[0], interval[1])
}

// count writes "1 call" or "1,200 calls".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// price writes a cost or, where the price is unknown, the tokens: never a false $0.
func price(cost *float64, tokens int) string {
	switch {
	case cost == nil:
		return count(tokens, "token")
	case *cost > 0 && *cost < 0.01:
		return "under $0.01"
	}
	return fmt.Sprintf("$%.2f", *cost)
}

func priceOf(t model.Totals) string {
	return price(t.Cost, t.Usage.Input+t.Usage.Output+t.Usage.CacheRead+t.Usage.CacheWrite)
}

// spending writes what a process paid for, or "" if it used no model.
func spending(t model.Totals) string {
	var parts []string
	if paid := t.Judge + t.Writer; paid > 0 {
		parts = append(parts, fmt.Sprintf("%s (%d judge, %d writer), %s", count(paid, "call"), t.Judge, t.Writer, priceOf(t)))
	} else if t.Cached > 0 {
		parts = append(parts, "no new calls")
	}
	if t.Cached > 0 {
		parts = append(parts, count(t.Cached, "call")+" answered by stored replies")
	}
	return strings.Join(parts, "; ")
}

// counts writes "6 pending, 1 contested", without the zeros.
func counts(byName map[string]int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if byName[name] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", byName[name], name))
		}
	}
	return strings.Join(parts, ", ")
}

func capital(text string) string {
	if text != "" && 'a' <= text[0] && text[0] <= 'z' {
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}
