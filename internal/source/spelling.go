package source

import (
	"strings"
	"unicode"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/source/table"
)

// errWrongType is the error for a cell that the label's type cannot hold.
func (l *labelReader) errWrongType(s spelling) error {
	if l.confirmed(s.text) || l.Type == label.Categorical || len(s.text) > maxSpelling {
		return problem.New(problem.Usage, "%s: %.60q is not one %s value, as %q needs", s.first, s.text, l.Type, l.Name).Try("correct the cell, or change --type")
	}
	return errDoubts(l.doubt(s, l.nearest(s.text)))
}

func (l *labelReader) confirmed(text string) bool {
	to, ok := l.aliases[label.Fold(text)]
	return ok && label.Fold(to) == label.Fold(text)
}

// isOutlier reports whether a spelling is too rare, or too like true or false, to be a
// class beside the usual ones.
func isOutlier(s spelling, usual tally) bool {
	return s.count <= max(1, usual.filled/50) || s.count == 2 && usual.filled >= 10 || nearestBool(s.text) != "" || label.Fold(s.text) == "x"
}

func nearestBool(text string) string {
	text = label.Fold(text)
	for _, word := range []string{"true", "false", "yes", "no", "pass", "fail"} {
		if !isPlaceholder(text) && (text == word[:1] || oneEditApart(text, word)) {
			return word
		}
	}
	return ""
}

// checkCommas refuses numbers whose comma may mark decimals or group digits.
func (p *layout) checkCommas(l *labelReader) error {
	if l.Type == label.Numeric && !p.grid.decimalComma {
		commas, _ := l.split(func(text string) bool { return strings.Contains(text, ",") })
		if unclear, clear := commas.split(thousands.MatchString); unclear.filled > 0 && clear.filled == 0 {
			s := unclear.spellings[0]
			return problem.New(problem.Usage, "%s: the comma of %q in %q may mark decimals or thousands", s.first, s.text, l.Name).
				Try("save the column with a decimal point and no thousands separator")
		}
	}
	return nil
}

// doubtfulClasses finds the classes that stand for no answer, and the rare ones that are one
// slip of the finger from a common one.
func (l *labelReader) doubtfulClasses() (doubts []Doubt) {
	var classes tally
	for _, s := range l.classes().spellings {
		classes.add(l.option(s.text), s.first, s.count)
	}
	var folded, bare []string
	for _, s := range classes.spellings {
		key := ClassKey(s.text)
		folded, bare = append(folded, key), append(bare, table.Key(strings.TrimRight(key, ".!")))
	}
	for r, rare := range classes.spellings {
		if l.confirmed(rare.text) {
			continue
		}
		if isPlaceholder(rare.text) {
			doubts = append(doubts, l.doubt(rare, ""))
			continue
		}
		if rare.count > max(2, classes.filled/100) {
			continue
		}
		for c, common := range classes.spellings {
			if common.count >= 3*rare.count && isTypo(folded[r], folded[c]) || common.count > rare.count && bare[r] == bare[c] {
				doubts = append(doubts, l.doubt(rare, common.text))
				break
			}
		}
	}
	return doubts
}

// isTypo reports whether a class looks like a mistyping of another. Short words, and
// names that differ in a digit or a last lone letter (tier 1, model_b), are apart on purpose.
func isTypo(rare, common string) bool {
	stem := func(s string) string {
		if i := strings.LastIndexAny(s, " _-"); i >= 0 && len(s)-i == 2 {
			s = s[:i]
		}
		return strings.Map(func(r rune) rune {
			if unicode.IsDigit(r) {
				return -1
			}
			return r
		}, s)
	}
	return len([]rune(common)) >= 4 && oneEditApart(rare, common) && stem(rare) != stem(common)
}

// oneEditApart reports whether one letter added, dropped, changed or swapped with its
// neighbour turns a into b.
func oneEditApart(a, b string) bool {
	x, y := []rune(a), []rune(b)
	for len(x) > 0 && len(y) > 0 && x[0] == y[0] {
		x, y = x[1:], y[1:]
	}
	for len(x) > 0 && len(y) > 0 && x[len(x)-1] == y[len(y)-1] {
		x, y = x[:len(x)-1], y[:len(y)-1]
	}
	return max(len(x), len(y)) == 1 || len(x) == 2 && len(y) == 2 && x[0] == y[1] && x[1] == y[0]
}
