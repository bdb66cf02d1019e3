package source

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gonum.org/v1/gonum/stat"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/source/platform"
	"github.com/judgefit/judgefit/internal/source/table"
	"github.com/judgefit/judgefit/internal/trace"
	"github.com/tidwall/gjson"
)

const (
	// leakSample is the most labelled rows that the guard reads.
	leakSample = 2000
	// leakRows is the fewest rows in which a pattern can be told from chance.
	leakRows = 8
)

// reviewersWork matches columns that, by their name, were written with the label in mind.
var reviewersWork = regexp.MustCompile(`(^|[_.])(corrected|corrections?|critique|rationale|justification|(rater|annotator|reviewer|labell?er)s?\d*)([_.]|$)`)

// leakTest is a column's cells beside one label's values, on the labelled rows.
type leakTest struct {
	label          *labelReader
	values         []label.Value
	cells, outputs []string
}

// withholdLeaks names each column that gives a label away, and takes it from the judge.
// The input and output, or two replies that are compared, are the thing being judged, and are never suspected.
func (p *layout) withholdLeaks(rows []trace.Row, lines []line) {
	samples := make([][]int, len(p.labels))
	for n, l := range p.labels {
		samples[n] = sampleRated(rows, l.Name)
	}
	p.withholdCopies(rows, samples)
	withheld := map[string]bool{}
	guard := func(c *trace.Column, cell func(row int) string) {
		why := p.leak(table.Key(c.Name), rows, samples, cell)
		if why == "" {
			return
		}
		if keys(p.opts.Trusted)[table.Key(c.Name)] {
			p.warn("the judge reads column %q, and on these rows %s", c.Name, why)
			return
		}
		if c.Role == trace.RoleContext {
			withheld[c.Name] = true
			p.warn("column %q is kept from the judge: %s", c.Name, why)
		}
		c.Role, c.Why = trace.RoleWithheld, why
	}
	for i, c := range p.roles {
		// Naming an unused column is a courtesy, not worth comparing it with hundreds of labels.
		suspect := c.Role == trace.RoleContext || c.Role == trace.RoleUnused && c.Why == "" && len(p.labels) <= 20
		isComparedReply := p.grid.columns[i].roleByName() == trace.RoleOutput && p.output == absent && c.IsText && p.hasTwin(i)
		if suspect && !isComparedReply && p.grid.columns[i].filled > 0 {
			guard(&p.roles[i], func(row int) string { return lines[row].cell(i) })
		}
	}
	for i, c := range p.grid.joined {
		guard(&p.grid.joined[i], func(row int) string {
			for _, f := range rows[row].Content.Fields {
				if f.Name == c.Name {
					return f.Text
				}
			}
			return ""
		})
	}
	if len(withheld) > 0 {
		for i := range rows {
			rows[i].Content.Fields = slices.DeleteFunc(rows[i].Content.Fields, func(f trace.Field) bool { return withheld[f.Name] })
		}
	}
}

// withholdCopies takes out of the input's JSON each field that repeats a label under a name of its own.
func (p *layout) withholdCopies(rows []trace.Row, samples [][]int) {
	for n, l := range p.labels {
		values, fields := make([]label.Value, len(samples[n])), map[string][]string{}
		for at, i := range samples[n] {
			values[at] = rows[i].Ratings[l.Name][0].Value
			platform.WithoutFields(rows[i].Content.Input, func(key string, value gjson.Result, repeated bool) bool {
				if fields[key] == nil && len(fields) < table.MaxColumns {
					fields[key] = make([]string, len(values))
				}
				if fields[key] != nil && !repeated && value.Type != gjson.JSON {
					fields[key][at] = value.String()
				}
				return false
			})
		}
		for key, cells := range fields {
			e := leakTest{label: l, values: values, cells: cells}
			if l.Type == label.Text || !e.determines(func(i int) string { return cells[i] }) || !e.agrees() {
				continue
			}
			p.redactor.names[squash(key)] = true
			for i := range rows {
				p.redactor.content(&rows[i].Content)
			}
		}
	}
}

// sampleRated picks labelled rows evenly, since a file may be sorted by its label.
func sampleRated(rows []trace.Row, name string) (sample []int) {
	var rated []int
	for i := range rows {
		if ratings := rows[i].Ratings[name]; len(ratings) > 0 && !ratings[0].Value.IsZero() {
			rated = append(rated, i)
		}
	}
	size := min(len(rated), leakSample)
	for n := range size {
		sample = append(sample, rated[n*len(rated)/size])
	}
	return sample
}

func (p *layout) leak(key string, rows []trace.Row, samples [][]int, cell func(row int) string) string {
	if reviewersWork.MatchString(key) {
		return "its name marks it as a reviewer's own work"
	}
	for n, l := range p.labels {
		if len(samples[n]) < leakRows/2 || l.Type == label.Text {
			continue
		}
		e := leakTest{label: l}
		for _, i := range samples[n] {
			e.values = append(e.values, rows[i].Ratings[l.Name][0].Value)
			e.cells = append(e.cells, label.Fold(cell(i)))
			e.outputs = append(e.outputs, label.Fold(rows[i].Content.Output))
		}
		switch {
		case len(e.values) < leakRows:
		case e.filledOnOneSide():
			return fmt.Sprintf("whether it is filled in gives %q away", l.Name)
		case e.agrees():
			return fmt.Sprintf("it tracks %q closely, as another reviewer's or evaluator's ratings would", l.Name)
		case e.determines(func(i int) string { return e.cells[i] }), e.determines(func(i int) string { return firstWord(e.cells[i]) }):
			return fmt.Sprintf("its value all but determines %q", l.Name)
		// A reference that equals the right answers is the honest evidence for them.
		case !slices.Contains(contextNames, leaf(key)) && e.determines(func(i int) string { return fmt.Sprint(e.cells[i] == e.outputs[i]) }):
			return fmt.Sprintf("whether it differs from the output gives %q away, as a corrected answer would", l.Name)
		}
		if slices.ContainsFunc(e.vocabularies(), e.states) {
			return fmt.Sprintf("its text states %q", l.Name)
		}
	}
	return ""
}

// verdictWords are the ways to say yes and no. Each is tried alone, since prose has a "no" of its own.
var verdictWords = [][]string{
	{"pass", "passed", "passes", "fail", "failed", "fails"}, {"true", "false"}, {"yes", "no"}, {"correct", "incorrect", "wrong"},
	{"good", "bad"}, {"accepted", "approved", "acceptable", "rejected", "unacceptable"},
}

// vocabularies lists the sets of words in which a text might state the label.
func (e leakTest) vocabularies() [][]string {
	classes, _ := countValues(e.values)
	if e.label.Type == label.Boolean || len(classes) > maxClasses {
		return verdictWords
	}
	var own []string
	for class := range classes {
		for _, option := range class.Options() {
			own = append(own, label.Fold(option))
		}
	}
	return append([][]string{own}, verdictWords...)
}

// states reports whether the words of a vocabulary that stand anywhere in a cell give the label.
// Where rows are few, they must do so on every row.
func (e leakTest) states(vocabulary []string) bool {
	said := func(i int) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(vocabulary), func(word string) bool { return !hasWord(e.cells[i], word) }), " ")
	}
	if len(e.values) >= leakRows {
		return e.determines(said)
	}
	meaning := map[string]label.Value{}
	for i, v := range e.values {
		words := said(i)
		if words == "" || cmp.Or(meaning[words], v) != v {
			return false
		}
		meaning[words] = v
	}
	classes, _ := countValues(e.values)
	return len(meaning) == len(classes) && len(classes) > 1 && 2*len(classes) <= len(e.values)
}

// hasWord reports whether the word stands in the text, and not only inside longer ones.
func hasWord(text, word string) bool {
	inWord := func(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	for word != "" {
		before, after, found := strings.Cut(text, word)
		if !found || !inWord(utf8.DecodeLastRuneInString(before)) && !inWord(utf8.DecodeRuneInString(after)) {
			return found
		}
		text = after
	}
	return false
}

func firstWord(text string) string {
	if i := strings.IndexFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }); i > 0 {
		return text[:i]
	}
	return text
}

func countValues(values []label.Value) (counts map[label.Value]int, most int) {
	counts = map[label.Value]int{}
	for _, v := range values {
		counts[v]++
		most = max(most, counts[v])
	}
	return counts, most
}

// determines reports whether a feature with few values removes nine tenths of the errors
// that the best constant answer makes. One with many values would do so by chance.
func (e leakTest) determines(feature func(int) string) bool {
	classes, most := countValues(e.values)
	limit := min(len(e.values)/3, 3*len(classes))
	groups := map[string][]label.Value{}
	for i, v := range e.values {
		f := feature(i)
		groups[f] = append(groups[f], v)
		if len(groups) > limit {
			return false
		}
	}
	wrong := len(e.values)
	for _, values := range groups {
		_, right := countValues(values)
		wrong -= right
	}
	constant := len(e.values) - most
	return constant >= 3 && wrong*10 <= constant
}

// filledOnOneSide reports whether the filled cells keep to one class, to all but the
// commonest class, or to one end of a scale, far more than chance would have it.
func (e leakTest) filledOnOneSide() bool {
	var filled []label.Value
	for i, cell := range e.cells {
		if cell != "" && cell != "-" && cell != "n/a" {
			filled = append(filled, e.values[i])
		}
	}
	if len(filled) < 3 || len(filled) == len(e.values) {
		return false
	}
	slices.SortFunc(filled, label.Compare)
	slack := len(filled) / 20
	all, most := countValues(e.values)
	middle, low, high := filled[len(filled)/2], filled[slack], filled[len(filled)-1-slack]
	sides := []func(label.Value) bool{func(v label.Value) bool { return v == middle }, func(v label.Value) bool { return all[v] < most }}
	if e.label.Type == label.Numeric {
		sides = []func(label.Value) bool{func(v label.Value) bool { return v.Float() <= high.Float() }, func(v label.Value) bool { return v.Float() >= low.Float() }}
	}
	for _, side := range sides {
		inside, room := countWhere(filled, side), countWhere(e.values, side)
		// The chance that so many rows, drawn at random, all fall on this side.
		chance := 1.0
		for n := range inside {
			chance *= float64(room-n) / float64(len(e.values)-n)
		}
		outside := float64(len(filled)-inside) / float64(max(len(e.values)-room, 1))
		if inside >= len(filled)-slack && chance < 0.005 && outside*5 < float64(inside)/float64(room) && room*10 <= len(e.values)*9 {
			return true
		}
	}
	return false
}

func countWhere(values []label.Value, match func(label.Value) bool) (n int) {
	for _, v := range values {
		if match(v) {
			n++
		}
	}
	return n
}

// agrees reports whether the cells read as the label's own values and follow them: a
// correlation of 0.7 for numbers, and Cohen's kappa of 0.5 for classes.
func (e leakTest) agrees() bool {
	var xs, ys []float64
	var ours, theirs []label.Value
	// A scratch reader, so that a stranger's cells add nothing to the label's schema.
	reader := labelReader{Schema: label.Schema{Type: e.label.Type}, separator: e.label.separator, options: map[string]string{}}
	for _, option := range e.label.Options {
		reader.option(option)
	}
	for i, cell := range e.cells {
		if cell == "" || len(cell) > maxSpelling {
			continue
		}
		if v, ok := reader.parse(cell); ok {
			ours, theirs = append(ours, e.values[i]), append(theirs, v)
		}
		if n, ok := parseNumber(cell); ok {
			y := e.values[i].Float()
			if e.values[i] == label.Bool(true) {
				y = 1
			}
			xs, ys = append(xs, n), append(ys, y)
		}
	}
	varies := func(values []float64) bool { return len(values) >= leakRows && slices.Min(values) < slices.Max(values) }
	return varies(xs) && varies(ys) && significant(math.Abs(stat.Correlation(xs, ys, nil)), 0.7, len(xs)) ||
		len(ours) >= leakRows && significant(kappa(ours, theirs), 0.5, len(ours))
}

// significant reports whether a measure of agreement reaches a floor and is out of chance's
// reach, which is about 1/√n for both measures.
func significant(measure, floor float64, n int) bool {
	return measure >= max(floor, 2.5/math.Sqrt(float64(n)))
}

func kappa(a, b []label.Value) float64 {
	counts, _ := countValues(b)
	same, expected, n := 0.0, 0.0, float64(len(a))
	for i, v := range a {
		if v == b[i] {
			same++
		}
		expected += float64(counts[v]) / n
	}
	return (same - expected) / (n - expected)
}
