package source

import (
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/source/table"
)

const (
	// maxClasses is the most classes or options of a column that nobody named as a label.
	maxClasses = 100
	// maxClassWords is the mean length past which a column's cells are sentences.
	maxClassWords = 6
)

// guessType reads the type from the spellings. A few strays do not change it: they are
// asked about, unless the user has confirmed one as a class.
func (l *labelReader) guessType() label.Type {
	mostly := func(match func(string) bool) bool {
		yes, no := l.split(match)
		return no.filled < yes.filled && !slices.ContainsFunc(no.spellings, func(s spelling) bool {
			return l.confirmed(s.text) || !isOutlier(s, yes)
		}) && (len(no.spellings) <= 1 || no.filled*5 <= yes.filled)
	}
	lists, _ := l.split(func(text string) bool { _, ok := parseList(text); return ok })
	structures, _ := l.split(func(text string) bool { return table.Structure(text).Exists() })
	numbers, others := l.split(isNumber)
	booleans, _ := l.split(isBool)
	switch {
	case l.filled == 0:
		return label.Boolean
	case (l.prose+max(0, structures.filled-lists.filled))*10 > l.filled:
		return label.Text
	case lists.filled > 0:
		return label.MultiSelect
	case others.filled == 0 && booleans.filled < numbers.filled:
		return label.Numeric
	case mostly(isBool):
		return label.Boolean
	case l.guessSeparator() != "":
		return label.MultiSelect
	case mostly(isNumber):
		return label.Numeric
	case l.meanWords() > maxClassWords && len(l.spellings)*2 > l.counted(), len(l.spellings) == maxSpellings:
		return label.Text
	}
	return label.Categorical
}

// meanWords estimates the length of a cell, taking eight bytes as a word in a script without spaces.
func (t *tally) meanWords() int {
	words := 0
	for _, s := range t.spellings {
		words += s.count * max(strings.Count(s.text, " ")+1, len(s.text)/8)
	}
	return words / max(t.counted(), 1)
}

// plausible reports whether a column that nobody named could be a label.
func (l *labelReader) plausible(key string) bool {
	named, rows := labelLike.MatchString(key), l.counted()
	// on_time and up_to_date are labels, but a version of 1 is not.
	numbers, _ := l.split(isNumber)
	if bookkeeping.MatchString(key) && (l.Type != label.Boolean || numbers.filled > 0 && (len(l.spellings) < 2 || rows < 3)) {
		return false
	}
	switch l.Type {
	case label.Boolean:
		return l.filled > 0
	case label.Numeric:
		return named || len(l.spellings) > 1 && !l.isCounter()
	case label.Text:
		return false
	}
	if l.Type == label.MultiSelect {
		l.separator = l.guessSeparator()
	}
	classes := l.classes()
	distinct := map[string]bool{}
	for _, s := range classes.spellings {
		distinct[ClassKey(s.text)] = true
	}
	n := len(distinct)
	repeats := n*2 <= max(rows, classes.filled) || n < max(rows, classes.filled) && n <= 6
	return named || n > 1 && n <= maxClasses && repeats && classes.meanWords() <= maxClassWords
}

// isCounter recognises row numbers and timestamps: whole numbers that never repeat, and
// either rise by one or are too large for a score.
func (l *labelReader) isCounter() bool {
	rising, large, last := len(l.spellings) > 3, true, 0.0
	for i, s := range l.spellings {
		n, _ := parseNumber(s.text)
		rising = rising && s.count == l.spellings[0].count && (i == 0 || n == last+1)
		large, last = large && n > 10_000, n
	}
	return large || rising && (l.spellings[0].count == 1 || len(l.spellings) > 11)
}

var separators = []string{"|", ";", ",", "\n", "，", "、"}

// anySeparator returns the first separator that occurs outside a list.
func (t *tally) anySeparator() string {
	for _, separator := range separators {
		if slices.ContainsFunc(t.spellings, func(s spelling) bool {
			_, isList := parseList(s.text)
			return !isList && strings.Contains(s.text, separator)
		}) {
			return separator
		}
	}
	return ""
}

// guessSeparator returns the separator of a column whose cells list several options.
// Options recur in other company; the halves of "Yes, mostly" and of a sentence do not.
func (t *tally) guessSeparator() string {
	separator := t.anySeparator()
	if separator == "" {
		return ""
	}
	cells, seen := map[string]int{}, map[string]bool{}
	var listed []string
	for _, s := range t.spellings {
		items := splitList(label.Fold(s.text), separator)
		if cell := strings.Join(items, separator); !seen[cell] {
			seen[cell] = true
			for _, item := range items {
				cells[item]++
			}
			if len(items) > 1 {
				listed = append(listed, items...)
			}
		}
	}
	recurring := 0
	for _, item := range listed {
		if cells[item] > 1 && item != "yes" && item != "no" {
			recurring++
		}
	}
	if recurring > 0 && (recurring*2 > len(listed) || separator == "|") {
		return separator
	}
	return ""
}
