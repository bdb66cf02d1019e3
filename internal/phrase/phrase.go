// Package phrase puts counts, scores and commands into words, so that the terminal, the
// reports and the errors write them alike. Nothing here reaches a model's prompt.
package phrase

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Undefined stands for a figure that cannot be computed, which must never read as 0.
const Undefined = "undefined"

// Int writes a whole number, as in "1,200".
func Int(n int) string { return humanize.Comma(int64(n)) }

// Count writes a count with its noun, as in "1 row" and "1,200 passes".
func Count(n int, noun string) string { return Int(n) + " " + english.PluralWord(n, noun, "") }

// Decimal has two places, and no minus sign on what rounds to zero.
func Decimal(v float64) string {
	if math.Abs(v) < 0.005 {
		v = 0
	}
	return strconv.FormatFloat(v, 'f', 2, 64)
}

// Score is Decimal, for a figure that may be undefined.
func Score(v *float64) string {
	if v == nil {
		return Undefined
	}
	return Decimal(*v)
}

// Interval writes two limits, as in "0.61 to 0.95".
func Interval(limits *[2]float64) string {
	if limits == nil {
		return Undefined
	}
	return Decimal(limits[0]) + " to " + Decimal(limits[1])
}

// Key turns a key such as cut_off into words.
func Key[K ~string](key K) string { return strings.ReplaceAll(string(key), "_", " ") }

// Causes lists counts by their keys' words, as in "1 cut off, 6 refused", without the zeros.
func Causes[K ~string](counts map[K]int) string { return Key(Tally(counts)) }

// Tally is Causes, with each key as it is written.
func Tally[K ~string](counts map[K]int) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		if counts[key] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[key], key))
		}
	}
	return strings.Join(parts, ", ")
}

// ByCount lists the keys, the largest count first.
func ByCount[K ~string](counts map[K]int) []K {
	return slices.SortedFunc(maps.Keys(counts), func(a, b K) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
}

// Capital starts text with a capital.
func Capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// Sentence gives a message a capital and a full stop. A first word that may be a
// name, such as v0 or is_spam, keeps its case.
func Sentence(text string) string {
	text = strings.TrimSpace(text)
	if text == "" {
		return ""
	}
	if word, _, _ := strings.Cut(text, " "); !strings.ContainsAny(word, "_:/.0123456789") {
		text = Capital(text)
	}
	if last, _ := utf8.DecodeLastRuneInString(text); !strings.ContainsRune(".?!。？！", last) {
		text += "."
	}
	return text
}

var plainWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

// Shell joins arguments so that a POSIX shell reads them back as they are.
func Shell(args ...string) string {
	words := slices.Clone(args)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// Line makes words from outside fit for an error: one short line, with no control character.
func Line(text string) string {
	const mostRunes = 400
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > mostRunes {
		line = append(line[:mostRunes], '…')
	}
	return string(line)
}
