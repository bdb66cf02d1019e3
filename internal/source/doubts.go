package source

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
)

// Doubt is a value of a label that cannot be read without a guess. Options.Aliases settles it.
type Doubt struct {
	Label string
	// File and Line are where it first stands, and Cells counts how often.
	File  string
	Line  int
	Cells int
	// Spelling is the value as written.
	Spelling string
	// Meant is the value that it resembles, or "" when it more likely stands for no label.
	Meant string
}

func (d Doubt) String() string {
	text := fmt.Sprintf("%s line %d: %.60q is unlike the other values of %q", d.File, d.Line, d.Spelling, d.Label)
	if d.Cells > 1 {
		text += fmt.Sprintf(" (it is in %d cells)", d.Cells)
	}
	if d.Meant != "" {
		text += fmt.Sprintf("; was %.60q meant?", d.Meant)
	}
	return text
}

// SpellingError lists the values that have to be asked about.
type SpellingError struct{ Doubts []Doubt }

// maxDoubts is the most values that are asked about at a time.
const maxDoubts = 12

func (e *SpellingError) Error() string {
	lines := make([]string, len(e.Doubts))
	for i, d := range e.Doubts {
		lines[i] = d.String()
	}
	return strings.Join(lines, "\n")
}

func errDoubts(doubts ...Doubt) error {
	doubts = doubts[:min(len(doubts), maxDoubts)]
	var args []string
	for _, d := range doubts {
		args = append(args, "--spelling", d.Spelling+"="+d.Meant)
	}
	first := doubts[0].Spelling
	return problem.New(problem.Usage, "%w", &SpellingError{doubts}).
		Try("correct the cells, or add %s; nothing after = counts a value as not labelled, and --spelling %s keeps it as it is",
			phrase.Shell(args...), phrase.Shell(first+"="+first))
}

func (l *labelReader) doubt(s spelling, meant string) Doubt {
	return Doubt{Label: l.Name, File: s.first.File, Line: s.first.Line, Cells: s.count, Spelling: s.text, Meant: meant}
}

// settleDoubts stops at the values that need asking about. While a label is still to be
// chosen among several, they are only named, and read as not labelled.
func (p *layout) settleDoubts() error {
	var all []Doubt
	for _, l := range p.labels {
		if err := p.checkCommas(l); err != nil {
			return err
		}
		doubts := l.doubts(!p.streaming)
		if len(doubts) > 0 && p.opts.Browsing && len(p.opts.Labels) == 0 && len(p.labels) > 1 {
			var spellings []string
			for _, d := range doubts {
				spellings = append(spellings, d.Spelling)
			}
			*l = labelReader{Schema: label.Schema{Name: l.Name}, slots: l.slots, ignored: spellings}
			if err := p.infer(l); err != nil {
				return err
			}
			p.warn("%q has values that a fit will ask about, and that are not counted here: %.60q", l.Name, spellings[:min(len(spellings), maxDoubts)])
			continue
		}
		all = append(all, doubts...)
	}
	if all != nil {
		return errDoubts(all...)
	}
	return nil
}

// doubts lists the label's values that are not of its type, that stand for no answer, that
// look mistyped or, with numbers set, that lie far from the rest.
func (l *labelReader) doubts(numbers bool) (doubts []Doubt) {
	switch l.Type {
	case label.Boolean, label.Numeric:
		fits := map[label.Type]func(string) bool{label.Boolean: isBool, label.Numeric: isNumber}[l.Type]
		for _, s := range l.spellings {
			if items := l.items(s.text); len(items) == 1 && !fits(items[0]) && !l.confirmed(s.text) {
				doubts = append(doubts, l.doubt(s, l.nearest(s.text)))
			}
		}
		if l.Type == label.Numeric && numbers {
			doubts = append(doubts, l.wildNumbers()...)
		}
	case label.Categorical, label.MultiSelect:
		doubts = l.doubtfulClasses()
	}
	return doubts
}

// nearest is the value that a cell of the wrong type resembles, or "".
func (l *labelReader) nearest(text string) string {
	if l.Type != label.Boolean {
		return ""
	}
	return nearestBool(text)
}

// placeholders are what people and programs write for no answer. "None" and "unknown" are
// often classes, so they are asked about only among booleans or numbers.
var placeholders = []string{
	"skip", "skipped", "ignore", "na", "n/a", "n.a.", "n.a", "n\\a", "<na>", "nan", "null", "nil", "undefined", "not applicable", "not rated",
	"unlabeled", "unlabelled", "tbd", "todo", "(blank)", "not labeled", "not labelled", "-", "--", "–", "—", "?", "??", "???", ".", "#n/a", "#value!", "#ref!", "#div/0!", "#name?",
}

func isPlaceholder(text string) bool { return slices.Contains(placeholders, label.Fold(text)) }

// number is a spelling that reads as one.
type number struct {
	spelling
	value float64
}

// minForWild is the fewest ratings among which one can be told to be far from the rest.
const minForWild = 10

// wildNumbers finds the few ratings that lie far off the scale of the rest, such as 44 or
// -1 among 1 to 5, and fractions among percentages or the reverse.
func (l *labelReader) wildNumbers() (doubts []Doubt) {
	var all []number
	total := 0
	for _, s := range l.spellings {
		if n, ok := l.number(s.text); ok {
			all, total = append(all, number{s, n}), total+s.count
		}
	}
	if total < minForWild {
		return nil
	}
	slices.SortFunc(all, func(a, b number) int { return cmp.Compare(a.value, b.value) })
	add := func(numbers []number, factor float64) {
		for _, n := range numbers {
			meant := ""
			if factor != 0 {
				meant = strconv.FormatFloat(n.value*factor, 'g', 10, 64)
			}
			if !l.confirmed(n.text) {
				doubts = append(doubts, l.doubt(n.spelling, meant))
			}
		}
	}
	// A lone negative whole number is a code for no answer.
	if low := all[0]; len(all) > 2 && low.value == math.Trunc(low.value) && low.value < 0 && all[1].value >= 0 && 5*low.count <= total &&
		(all[len(all)-1].value != -low.value || low.count*20 <= total) {
		add(all[:1], 0)
		all = all[1:]
	}
	below := 0
	for i := 1; i < len(all); i++ {
		below += all[i-1].count
		top, next := all[i-1].value, all[i].value
		fractions := top <= 1 && slices.ContainsFunc(all[:i], func(n number) bool { return n.value > 0 && n.value < 1 })
		switch farAbove := next-top > top-all[0].value && next > usualScale(label.Scale{Min: all[0].value, Max: top}).Max; {
		case fractions && next > 10 && all[len(all)-1].value <= 100 && 2*below < total:
			add(slices.DeleteFunc(all[:i], func(n number) bool { return n.value == 0 }), 100)
		case fractions && next > 10 && all[len(all)-1].value <= 100:
			add(all[i:], 0.01)
			// A stray 2 among 0 and 1 or 9 among 1 to 5 is a slip, and 99 among them a code, however often it comes.
		case i > 1 && i == len(all)-1 && (20*all[i].count <= total && next-top >= top-all[0].value && (top == 1 || next > 7) || i > 2 && top > 1 && next >= 10*top):
			add(all[i:], 0)
		case farAbove && i > 1 && (top <= 1 || next > 5) && len(all)-i <= 3 && 5*(total-below) <= total:
			add(all[i:], 0)
		default:
			continue
		}
		break
	}
	return doubts
}
