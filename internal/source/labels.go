package source

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/source/platform"
	"github.com/judgefit/judgefit/internal/source/table"
	"github.com/judgefit/judgefit/internal/trace"
)

// labelReader reads one label's cells as values, and grows its schema as it does.
type labelReader struct {
	label.Schema
	slots []slot
	// tally counts the cells of every slot, after aliases.
	tally
	aliases map[string]string
	// ignored are doubtful spellings that count as blank until somebody is asked.
	ignored []string
	// separator parts the options of a multi-select cell that is not a list.
	separator string
	// percentPoints is set where 85% stands beside numbers such as 90, and so is 85.
	percentPoints bool
	// yesNoClasses is set where most classes are spellings of true and false.
	yesNoClasses bool
	// options maps a folded class to the spelling that stands for it.
	options map[string]string
	values  map[string]label.Value
	// scaleDeclared is set when the labels file gives the scale.
	scaleDeclared bool
}

func (l *labelReader) reads(column int) bool {
	return slices.ContainsFunc(l.slots, func(s slot) bool { return s.value == column })
}

// typeLabels gives each label its type and, when none was chosen, adds every column
// that looks like one.
func (p *layout) typeLabels() error {
	if p.isQueueExport() {
		p.grid.format = "datadog"
		if i := p.grid.byKey["type"]; p.free(i) {
			p.assign(i, trace.RoleUnused, "")
		}
		if p.grid.contents == nil {
			p.warn("Datadog's CSV export holds only summaries of input and output; for whole traces, read the queue itself or add --content")
		}
	}
	for _, l := range p.labels {
		if err := p.infer(l); err != nil {
			return err
		}
	}
	if len(p.opts.Labels) == 0 && p.grid.declared == nil && !p.opts.contentOnly {
		if err := p.discoverLabels(); err != nil {
			return err
		}
	}
	for name := range p.opts.Types {
		if name != "" && !p.streaming && !p.opts.Labelling && labelNamed(p.labels, name) == nil {
			return problem.New(problem.Usage, "--type names %q, which is not a label being read", name).Try("add --label %q", name)
		}
	}
	return p.reasonFromText()
}

// reasonFromText takes the reasons from one of the format's text labels: the one that
// --reason-column names, or else the only one.
func (p *layout) reasonFromText() error {
	if p.reason != absent {
		return nil
	}
	var texts []*labelReader
	for _, l := range p.known {
		if l.Type == "" {
			l.count(p)
			l.Type = l.guessType()
		}
		named := table.Key(l.Name) == table.Key(p.opts.ReasonColumn)
		remarks := slices.Contains(slices.Concat(reasonWords, remarkWords), table.Key(l.Name)) && l.Type == label.Categorical && 2*len(l.spellings) > l.counted()
		if named || p.opts.ReasonColumn == "" && (l.Type == label.Text || remarks || slices.Contains(reasonNames, table.Key(l.Name))) {
			texts = append(texts, l)
		}
	}
	if len(texts) == 0 && p.opts.ReasonColumn != "" && !p.streaming {
		_, err := p.claim("--reason-column", p.opts.ReasonColumn, trace.RoleReason)
		return err
	}
	if len(texts) != 1 || keys(p.opts.Labels)[table.Key(texts[0].Name)] {
		return nil
	}
	text := texts[0]
	for _, l := range p.labels {
		if l != text {
			l.borrowReasons(text)
		}
	}
	// An export has a line for each answer, so there the reasons travel as a text label.
	if p.grid.declared != nil && (len(p.labels) > 1 || !slices.Contains(p.labels, text)) {
		text.Type, text.Options, text.values = label.Text, nil, map[string]label.Value{}
		p.assign(text.slots[0].value, trace.RoleReason, "")
		p.labels = append(slices.DeleteFunc(p.labels, func(l *labelReader) bool { return l == text }), text)
	}
	return nil
}

func (l *labelReader) borrowReasons(text *labelReader) {
	for i, s := range l.slots {
		for _, t := range text.slots {
			if s.reason == absent && s.rater == t.rater {
				l.slots[i].reason = t.value
			}
		}
	}
}

func (p *layout) statedType(name string) (label.Type, bool) {
	for key, typ := range p.opts.Types {
		if key != "" && table.Key(key) == table.Key(name) {
			return typ, true
		}
	}
	return "", false
}

func (p *layout) infer(l *labelReader) error {
	l.count(p)
	stated, _ := p.statedType(l.Name)
	l.Type = cmp.Or(stated, p.opts.Types[""], p.definition(l.Name).Type, l.guessType())
	switch l.Type {
	case label.Boolean:
		l.TrueIsPass = slices.ContainsFunc(l.spellings, func(s spelling) bool {
			return slices.Contains([]string{"pass", "fail", "passed", "failed"}, label.Fold(s.text))
		})
	case label.Numeric:
		l.percentPoints = slices.ContainsFunc(l.spellings, func(s spelling) bool { return strings.HasSuffix(s.text, "%") }) &&
			slices.ContainsFunc(l.spellings, func(s spelling) bool {
				n, _ := parseNumber(s.text)
				return n > 1 && !strings.HasSuffix(s.text, "%")
			})
		if l.percentPoints {
			p.warn("%q mixes percentages with plain numbers above 1, so 85%% is read as 85", l.Name)
		}
	case label.MultiSelect:
		l.separator = cmp.Or(l.guessSeparator(), l.anySeparator())
	case label.Categorical:
		words, _ := l.split(func(text string) bool { return isBool(text) && !isNumber(text) })
		trues, falses := words.split(func(text string) bool { b, _ := parseBool(text); return b })
		l.yesNoClasses = 2*words.filled > l.filled && trues.filled > 0 && falses.filled > 0
		if separator := l.anySeparator(); separator != "" && stated == "" && p.opts.Types[""] == "" {
			p.warn("some cells of %q hold %q and were read as one class each; if they list several options, add --type multi_select", l.Name, separator)
		}
	case label.Text:
	default:
		return problem.New(problem.Usage, "%q is not a type of label", l.Type).Try("--type takes boolean, categorical, multi_select or numeric")
	}
	// The commonest spelling stands for its class, so that the order of lines does not matter.
	classes := l.classes()
	l.options, l.values = map[string]string{}, map[string]label.Value{}
	for _, s := range slices.SortedStableFunc(slices.Values(classes.spellings), func(a, b spelling) int {
		return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(b.text, a.text))
	}) {
		l.option(s.text)
	}
	l.define(p.definition(l.Name))
	return nil
}

// count tallies the label's cells over all of its columns.
func (l *labelReader) count(p *layout) {
	l.aliases = map[string]string{}
	for from, to := range p.opts.Aliases {
		l.aliases[label.Fold(from)] = strings.TrimSpace(to)
	}
	for _, text := range l.ignored {
		l.aliases[label.Fold(text)] = ""
	}
	for _, s := range l.slots {
		c := p.grid.columns[s.value]
		if s.isList {
			for ln := range p.grid.lines {
				for _, rating := range s.listed(ln.cell(s.value)) {
					l.add(l.unalias(rating.value), ln.place, 1)
				}
			}
			continue
		}
		for _, cell := range c.spellings {
			l.add(l.unalias(cell.text), cell.first, cell.count)
		}
		l.filled += c.filled - c.counted()
		l.prose += c.prose
		l.HasAssessment = l.HasAssessment || s.assessment != absent && p.grid.columns[s.assessment].filled > 0
	}
}

func (l *labelReader) unalias(text string) string {
	text = platform.Answer(text)
	if to, ok := l.aliases[label.Fold(text)]; ok {
		return to
	}
	return text
}

// classes tallies the classes of a categorical label, or the options of a multi-select one.
func (l *labelReader) classes() (t tally) {
	if l.Type == label.Categorical || l.Type == label.MultiSelect {
		for _, s := range l.spellings {
			for _, item := range l.items(s.text) {
				t.add(item, s.first, s.count)
			}
		}
	}
	return t
}

// items cuts a cell into its classes. Only a multi-select label, or a list, has several.
func (l *labelReader) items(text string) []string {
	items, isList := parseList(text)
	if !isList && l.separator == "" {
		return []string{text}
	}
	if !isList {
		items = splitList(text, l.separator)
	}
	for i, item := range items {
		items[i] = l.unalias(item)
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

func (l *labelReader) option(text string) string {
	key := ClassKey(text)
	if b, ok := label.ParseBool(key); ok && l.yesNoClasses && !l.confirmed(text) {
		key = strconv.FormatBool(b)
	}
	option, ok := l.options[key]
	if !ok {
		option = text
		l.options[key] = option
		l.Options = append(l.Options, option)
	}
	return option
}

// value reads a cell. A blank one gives the zero Value and false.
func (l *labelReader) value(cell string, at table.Place) (label.Value, bool, error) {
	if v, ok := l.values[cell]; ok {
		return v, true, nil
	}
	text := l.unalias(cell)
	if text == "" {
		return label.Value{}, false, nil
	}
	v, ok := l.parse(text)
	if !ok {
		return v, false, l.errWrongType(spelling{text: text, first: at})
	}
	if len(l.values) < maxSpellings {
		l.values[strings.Clone(cell)] = v
	}
	return v, true, nil
}

func (l *labelReader) parse(text string) (label.Value, bool) {
	if l.Type == label.Text {
		return label.Words(text), true
	}
	items := l.items(text)
	if l.Type == label.MultiSelect {
		for i, item := range items {
			items[i] = l.option(item)
		}
		return label.Set(items...), true
	}
	if len(items) != 1 {
		return label.Value{}, len(items) == 0
	}
	switch l.Type {
	case label.Boolean:
		b, ok := parseBool(items[0])
		return label.Bool(b), ok
	case label.Numeric:
		n, ok := l.number(items[0])
		if ok {
			l.widen(n)
		}
		return label.Number(n), ok
	default:
		return label.Choice(l.option(items[0])), true
	}
}

func (l *labelReader) number(text string) (float64, bool) {
	if l.percentPoints {
		text = strings.TrimSuffix(text, "%")
	}
	return parseNumber(text)
}

func (l *labelReader) widen(n float64) {
	if l.Scale == nil {
		l.Scale = &label.Scale{Min: n, Max: n, Integer: true}
	}
	*l.Scale = label.Scale{Min: min(l.Scale.Min, n), Max: max(l.Scale.Max, n), Integer: l.Scale.Integer && n == math.Trunc(n)}
}

// usualScale widens the range of the ratings to round ends, since a file declares no scale.
// The lowest and highest rating would bar the judge from answers that the reviewers had,
// and would show it two labels that may be the holdout's.
func usualScale(s label.Scale) label.Scale {
	switch {
	case s.Min >= 0 && s.Max <= 1:
		s.Min, s.Max = 0, 1
	case s.Min >= 0 && s.Max <= 7:
		s.Min, s.Max = min(math.Floor(s.Min), 1), math.Ceil(s.Max)
	case s.Min >= 0 && s.Max <= 10:
		s.Min, s.Max = min(math.Floor(s.Min), 1), 10
	case s.Min >= 0 && s.Max > 50 && s.Max <= 100:
		s.Min, s.Max = 0, 100
	default:
		step := math.Pow(10, math.Floor(math.Log10(max(s.Max-s.Min, 1))))
		if low, high := math.Floor(s.Min/step)*step, math.Ceil(s.Max/step)*step; low <= s.Min && high >= s.Max && !math.IsInf(high-low, 0) {
			s.Min, s.Max = low+0, high+0 // adding 0 turns -0 into 0
		}
	}
	return s
}

func (p *layout) schemas() (schemas []label.Schema) {
	for _, l := range p.labels {
		slices.Sort(l.Options)
		schema := l.Schema
		if l.Scale != nil && !l.scaleDeclared {
			schema.Scale = new(usualScale(*l.Scale))
		}
		schemas = append(schemas, schema)
	}
	return schemas
}
