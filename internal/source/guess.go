package source

import (
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/source/platform"
	"github.com/judgefit/judgefit/internal/source/table"
	"github.com/judgefit/judgefit/internal/trace"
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
	_, answers := l.split(func(text string) bool {
		return !l.confirmed(text) && (isPlaceholder(text) || slices.Contains([]string{"none", "unknown", "pending"}, label.Fold(text)))
	})
	mostly := func(match func(string) bool, isStray func(spelling, tally) bool) bool {
		yes, no := answers.split(match)
		return no.filled < yes.filled && !slices.ContainsFunc(no.spellings, func(s spelling) bool {
			return l.confirmed(s.text) || !isStray(s, yes)
		}) && (len(no.spellings) <= 1 || no.filled*5 <= yes.filled)
	}
	lists, _ := l.split(func(text string) bool { _, ok := parseList(text); return ok })
	structures, _ := l.split(func(text string) bool { return table.Structure(text).Exists() })
	numbers, others := answers.split(isNumber)
	booleans, _ := answers.split(isBool)
	switch {
	case l.filled == 0:
		return label.Boolean
	case (l.prose+max(0, structures.filled-lists.filled))*10 > l.filled:
		return label.Text
	case lists.filled > 0:
		return label.MultiSelect
	case others.filled == 0 && booleans.filled < numbers.filled:
		return label.Numeric
	case mostly(isBool, isOutlier):
		return label.Boolean
	case l.guessSeparator() != "":
		return label.MultiSelect
	// A word among three or more numbers is no class of theirs, however often it comes.
	case mostly(isNumber, func(s spelling, usual tally) bool { return len(usual.spellings) > 2 || isOutlier(s, usual) }):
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

// discoverLabels adds every free column that looks like a label.
func (p *layout) discoverLabels() error {
	var found []*labelReader
	blankColumn := false
	for i, c := range p.grid.columns {
		if !p.free(i) {
			continue
		}
		blankColumn = blankColumn || c.filled == 0
		_, typed := p.statedType(c.name)
		graded := p.grid.machineGraded && slices.Contains(platform.PromptfooGrades, strings.Split(c.squashed, ".")[0])
		if graded && !typed {
			p.assign(i, trace.RoleUnused, "promptfoo's own grading, not a person's label")
			continue
		}
		for _, field := range c.listedFields() {
			if p.trial(p.listedLabel(i, field)).plausible(&column{name: field, key: table.Key(field)}) && c.filled > 1 {
				p.assign(i, trace.RoleLabel, "")
				found = append(found, p.listedLabel(i, field))
			}
		}
		if !p.free(i) || !typed && (c.filled == 0 || isCompanion(c.key) && p.hasStem(c.key)) {
			continue
		}
		if typed || p.trialOf(i).plausible(c) && (c.roleByName() == "" || !c.isText()) {
			found = append(found, p.newLabel(c.name, []int{i}, nil))
		}
	}
	// An "answer" of yes or no is the reviewer's where nothing else looks more like a label.
	if c := p.output; c != absent && p.opts.OutputColumn == "" && !blankColumn && p.labels == nil && !strings.HasPrefix(p.grid.columns[c].key, "output") {
		answer := p.trialOf(c)
		better := func(l *labelReader) bool {
			trial := p.trial(&labelReader{Schema: l.Schema, slots: l.slots})
			return len(trial.spellings) > 1 && LabelRank(trial.Schema) >= LabelRank(answer.Schema)
		}
		if answer.filled >= minConstant && answer.plausible(p.grid.columns[c]) && !p.grid.columns[c].isText() && !slices.ContainsFunc(found, better) {
			p.output, found = absent, append([]*labelReader{p.newLabel(answer.Name, []int{c}, nil)}, found...)
		}
	}
	for _, l := range found {
		if err := p.infer(l); err != nil {
			return err
		}
	}
	p.labels = append(p.labels, found...)
	p.suggestRaters()
	return nil
}

// trialOf reads a column as if it were a label, and claims nothing.
func (p *layout) trialOf(i int) *labelReader {
	c := p.grid.columns[i]
	return p.trial(&labelReader{Schema: label.Schema{Name: c.name}, slots: []slot{{value: i, assessment: absent, isList: c.listsValues()}}})
}

func (p *layout) trial(l *labelReader) *labelReader {
	l.count(p)
	l.Type = l.guessType()
	for _, s := range l.classes().spellings {
		l.Options = append(l.Options, s.text)
	}
	return l
}

// maxCodedClasses is the most classes of a column that nobody named, if they look like ids.
const maxCodedClasses = 10

// plausible reports whether a column that nobody named could be a label.
func (l *labelReader) plausible(c *column) bool {
	key := c.snakeName()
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
	if codes, _ := classes.split(notText.MatchString); !named && n > maxCodedClasses && codes.filled == classes.filled {
		return false
	}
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
