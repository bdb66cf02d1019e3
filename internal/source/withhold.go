package source

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/source/platform"
	"github.com/judgefit/judgefit/internal/trace"
)

var (
	// expectedField and labelField match the squashed names of fields that hold the answer.
	expectedField = regexp.MustCompile(`^expected(outputs?|answer|response|label|result)$`)
	labelField    = regexp.MustCompile(`^(gold|true|human|groundtruth|correct)labels?$`)
)

// redact takes encoded files out of a cell, and the answer where it is a field of the JSON
// in it. An app's own label is part of its output, and stays.
func (p *layout) redact(cell string, isOutput bool) string {
	if strings.Contains(cell, "{") {
		cell = platform.WithoutFields(cell, func(key string, value gjson.Result, repeated bool) bool {
			return p.withholds(key, value.String(), isOutput || repeated || value.Get("0").IsObject())
		})
	}
	return platform.WithoutBytes(cell)
}

// withholds reports whether a nested field is an answer, and notes its name if so.
func (p *layout) withholds(key, value string, onlyExpected bool) bool {
	name := squash(key)
	isAnswer := expectedField.MatchString(name)
	if !onlyExpected {
		// Under another label's name, a field "label" may be the very thing that is judged.
		isAnswer = isAnswer || labelField.MatchString(name) || p.answerNames[name] || (name == "label" || name == "gold" || name == "target") && p.isLabelValue(value)
	}
	if isAnswer {
		p.withheldFields[key] = true
	}
	return isAnswer
}

// isLabelValue reports whether text is a class of a label being read. A file to be judged
// has no labels, so there the classes are those of the aliases.
func (p *layout) isLabelValue(text string) bool {
	if _, isClass := p.opts.Aliases[label.Fold(text)]; isClass {
		return true
	}
	isBoolean := slices.Contains(slices.Collect(maps.Values(p.opts.Types)), label.Boolean)
	for _, l := range p.labels {
		if _, isClass := l.options[ClassKey(text)]; isClass {
			return true
		}
		isBoolean = isBoolean || l.Type == label.Boolean
	}
	return isBoolean && isBool(text)
}

// nameAnswers lists the names under which a label, or its reason, may be repeated in a row's text.
func (p *layout) nameAnswers() error {
	p.answerNames, p.withheldFields = map[string]bool{}, map[string]bool{}
	names := slices.Clone(p.opts.Labels) // a file to be judged has no column for them
	for _, l := range p.labels {
		names = append(names, l.Name)
	}
	for _, name := range names {
		for _, suffix := range slices.Concat([]string{"", "assessment"}, reasonWords) {
			p.answerNames[squash(leaf(name))+suffix] = true
		}
	}
	return nil
}

// redactSpans redacts spans in place, since rows share them.
func (p *layout) redactSpans(c trace.Content) {
	for _, t := range c.Traces {
		for _, span := range t.Spans {
			// A later span's input may hold the label that the app itself gave.
			p.redactValue(span.Input, span.ParentID != "")
			p.redactValue(span.Metadata, false)
			p.redactValue(span.Output, true)
		}
	}
}

func (p *layout) redactValue(value any, isOutput bool) any {
	switch v := value.(type) {
	case string:
		return p.redact(v, isOutput)
	case []any:
		for i := range v {
			v[i] = p.redactValue(v[i], isOutput || len(v) > 1)
		}
	case map[string]any:
		for key := range v {
			if text, _ := v[key].(string); p.withholds(key, text, isOutput) {
				delete(v, key)
			} else {
				v[key] = p.redactValue(v[key], isOutput)
			}
		}
	}
	return value
}

// warnOfUnseen says what the rows hold that the judge will not see.
func (p *layout) warnOfUnseen(rows []trace.Row) {
	if len(p.withheldFields) > 0 {
		p.warn("the fields %q inside the rows' text are kept from the judge: they give the answer away", slices.Sorted(maps.Keys(p.withheldFields)))
	}
	holding := 0
	for _, row := range rows {
		if row.Content.HasAttachment() {
			holding++
		}
	}
	if holding == 0 {
		return
	}
	share := phrase.Int(holding) + " of " + phrase.Count(len(rows), "row")
	if p.summarizing() {
		share = "some rows"
	}
	p.warn("%s hold a picture, a sound or a file, which the judge cannot see; it reads only the text around it", share)
}
