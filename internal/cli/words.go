package cli

import (
	"fmt"
	"strings"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/phrase"
)

// estimate writes a score with its interval.
func estimate(n *float64, interval *[2]float64) string {
	if n == nil || interval == nil {
		return phrase.Score(n)
	}
	return phrase.Score(n) + " (95% interval " + phrase.Interval(interval) + ")"
}

// price writes a cost or, where the price is unknown, the tokens: never a false $0.
func price(cost *float64, tokens int) string {
	switch {
	case cost == nil:
		return phrase.Count(tokens, "token")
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
		parts = append(parts, fmt.Sprintf("%s (%d judge, %d writer), %s", phrase.Count(paid, "call"), t.Judge, t.Writer, priceOf(t)))
	} else if t.Cached > 0 {
		parts = append(parts, "no new calls")
	}
	if t.Cached > 0 {
		parts = append(parts, phrase.Count(t.Cached, "call")+" answered by stored replies")
	}
	return strings.Join(parts, "; ")
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func percentWithin(share float64, interval *[2]float64) string {
	if interval == nil {
		return percent(share)
	}
	return fmt.Sprintf("%s (95%% interval %s to %s)", percent(share), percent(interval[0]), percent(interval[1]))
}
