package source

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/judgefit/judgefit/internal/answers"
	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/source/table"
	"github.com/judgefit/judgefit/internal/trace"
)

// withoutLabelsFiles drops the labels files that are named beside their sources, as a
// shell's wildcard does. They are read in any case.
func withoutLabelsFiles(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		source, isLabels := strings.CutSuffix(path, answers.Suffix)
		return isLabels && slices.Contains(paths, source)
	})
}

// definition is the label of that name as the labels file defines it, or else zero.
func (p *layout) definition(name string) label.Schema {
	for _, schema := range p.defined {
		if table.Key(schema.Name) == table.Key(name) {
			return schema
		}
	}
	return label.Schema{}
}

func labelNamed(labels []*labelReader, name string) *labelReader {
	for _, l := range labels {
		if table.Key(l.Name) == table.Key(name) {
			return l
		}
	}
	return nil
}

// claimDefined adds the labels of the labels file, unless the user has chosen some.
func (p *layout) claimDefined() error {
	for _, schema := range p.defined {
		if len(p.opts.Labels) > 0 || labelNamed(p.labels, schema.Name) != nil {
			continue
		}
		if err := p.claimLabel(schema.Name); err != nil {
			return err
		}
	}
	return nil
}

// define adds to a label what the labels file says of it.
func (l *labelReader) define(defined label.Schema) {
	l.Description = cmp.Or(l.Description, defined.Description)
	if l.Type != defined.Type {
		return
	}
	l.TrueIsPass = l.TrueIsPass || defined.TrueIsPass
	for _, option := range defined.Options {
		l.option(option)
	}
	if defined.Scale != nil {
		l.Scale, l.scaleDeclared = new(*defined.Scale), true
	}
}

// fingerprint hashes each text of a line that a reviewer reads. A joined trace is known by its id.
func (p *layout) fingerprint(ln line, key rowKey) trace.Fingerprint {
	f := trace.Fingerprint{Columns: map[string]string{}}
	add := func(name, text string) {
		hash := corpus.Identity(trace.Content{Input: norm.NFC.String(canonical(text))}, label.Grader)
		if f.Key == "" && hash != "" {
			f.Key = hash
		} else {
			f.Columns[name] = cmp.Or(hash, "blank")
		}
	}
	contentID := cmp.Or(ln.id(p.contentID), key.id)
	joined, isJoined := p.lookUp(contentID)
	if len(joined.Traces) > 0 {
		add("trace", contentID)
		return f
	}
	if isJoined {
		add("joined input", joined.Input)
		add("joined output", joined.Output)
	}
	for _, i := range slices.Concat([]int{p.input, p.output, p.spans}, p.context) {
		switch {
		case i == absent:
		case p.roles[i].Role == trace.RoleContext:
			add(p.grid.columns[i].key, ln.cell(i))
		default:
			add(string(p.roles[i].Role), ln.cell(i))
		}
	}
	return f
}

// isAnswered returns a test for the lines that the labels file may point to.
func (p *layout) isAnswered() func(line) bool {
	keys := answers.Keys(p.entries)
	return func(ln line) bool { return len(keys) > 0 && keys[p.fingerprint(ln, p.key(ln)).Key] }
}

// addAnswers puts the ratings of the labels file on their rows, beside the source's own.
func (p *layout) addAnswers(rows []trace.Row) error {
	locator := answers.NewLocator(rows, p.entries)
	picked, lost := map[int]bool{}, map[string]bool{}
	for _, e := range p.entries {
		i, found := locator.Find(e.Ref)
		l := labelNamed(p.labels, e.Label)
		switch {
		case !found:
			if e.IsRating() {
				lost[e.Key] = true
			}
		case e.Kind == answers.Picked || e.Kind == answers.Drawn:
			picked[i] = e.Kind == answers.Picked
		case e.IsRating() && p.definition(e.Label).Name == "":
			return problem.New(problem.Usage, "the labels file of %s has answers for %.60q, and no line that defines that label", p.grid.name, e.Label).
				Try("if you renamed the label, rename it on every line")
		case e.IsRating() && l != nil:
			value, ok := l.adopt(e.Value)
			if !ok {
				return problem.New(problem.Usage, "the labels file of %s has the answer %.60q for %q, which is read as %s", p.grid.name, e.Value, l.Name, l.Type).
					Try("leave --type out, or give a type that takes this answer")
			}
			e.Value = value
			if rows[i].Ratings == nil {
				rows[i].Ratings = map[string][]label.Rating{}
			}
			rows[i].Ratings[l.Name] = e.Apply(rows[i].Ratings[l.Name])
			if len(rows[i].Ratings[l.Name]) == 0 {
				delete(rows[i].Ratings, l.Name)
			}
			l.HasAssessment = l.HasAssessment || e.Assessment != ""
		}
	}
	for i, isPicked := range picked {
		rows[i].Suggested = rows[i].Suggested || isPicked
	}
	if len(lost) > 0 {
		p.warn("the labels file has answers for %s that the source no longer has, so they are not used; if the text is the same, name the columns as you did for judgefit label",
			phrase.Count(len(lost), "row"))
	}
	return nil
}

// adopt reads an answer as a value of this label, in the source's spelling.
func (l *labelReader) adopt(v label.Value) (label.Value, bool) {
	switch {
	case v.IsZero():
		return v, true
	case l.Type == label.MultiSelect:
		options := v.Options()
		for i, option := range options {
			options[i] = l.option(l.unalias(option))
		}
		return label.Set(options...), true
	case l.Type == label.Categorical:
		return label.Choice(l.option(l.unalias(v.String()))), true
	case l.Type == label.Numeric && v.Type() == label.Numeric:
		l.widen(v.Float())
		return v, true
	}
	return l.parse(v.String())
}
