package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
)

// visible spells out the characters that would act on a terminal or reorder a line:
// controls other than newline and tab, and the bidirectional controls.
func visible(s string) string {
	acts := func(r rune) bool {
		if r < utf8.RuneSelf {
			return r < ' ' && r != '\n' && r != '\t' || r == 0x7f
		}
		return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}
	if !strings.ContainsFunc(s, acts) {
		return s
	}
	var b strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		if acts(r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// line is s as one line of visible text.
func line(s string) string { return strings.Join(strings.Fields(visible(s)), " ") }

// answer is a label's value as people read it. A mean of ratings is cut to what can matter.
func answer(v label.Value) string {
	return line(v.Short())
}

// change has a sign, and a third place where two would hide it.
func change(v float64) string {
	switch size := math.Abs(v); {
	case size < 0.0005:
		return "0.00"
	case size < 0.005:
		return fmt.Sprintf("%+.3f", v)
	}
	return fmt.Sprintf("%+.2f", v)
}

// changes writes the interval of a change.
func changes(limits [2]float64) string { return change(limits[0]) + " to " + change(limits[1]) }

// size is a change without its sign.
func size(v float64) string { return strings.TrimLeft(change(v), "+-") }

// percent never rounds some to none, or most to all.
func percent(share *float64) string {
	switch {
	case share == nil:
		return phrase.Undefined
	case *share > 0 && *share < 0.01:
		return "under 1%"
	case *share > 0.99 && *share < 1:
		return "over 99%"
	}
	return fmt.Sprintf("%.0f%%", *share*100)
}

// pValue keeps a third place near 0.05, so that the figure agrees with the words beside it.
func pValue(p float64) string {
	switch {
	case p < 0.001:
		return "p < 0.001"
	case p < 0.1:
		return fmt.Sprintf("p = %.3f", p)
	}
	return fmt.Sprintf("p = %.2f", p)
}

// tally lists counts by cause, the largest first, as in "6 pending, 2 contested".
func tally[K ~string](counts map[K]int) string {
	var parts []string
	for _, key := range phrase.ByCount(counts) {
		if counts[key] != 0 {
			parts = append(parts, phrase.Int(counts[key])+" "+phrase.Key(key))
		}
	}
	return strings.Join(parts, ", ")
}

// some lists the first few names, and counts the rest.
func some(names []string) string {
	const shown = 4
	if len(names) > shown+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], "; "), len(names)-shown)
	}
	return strings.Join(names, "; ")
}

// present drops the sentences that had nothing to say.
func present(sentences ...string) []string {
	return slices.DeleteFunc(sentences, func(s string) bool { return s == "" })
}

// joined makes a paragraph of the sentences that have something to say.
func joined(sentences ...string) string {
	return strings.Join(present(slices.Clone(sentences)...), " ")
}

func sortedKeys(counts map[string]int) []string { return slices.Sorted(maps.Keys(counts)) }

// each puts every item into words.
func each[T any](items []T, text func(T) string) []string {
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = text(item)
	}
	return all
}
