package source

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/source/platform"
	"github.com/judgefit/judgefit/internal/trace"
	"github.com/tidwall/gjson"
)

var (
	// expectedField and labelField match the squashed names of fields that hold the answer.
	expectedField = regexp.MustCompile(`^expected(outputs?|answer|response|label|result)$`)
	labelField    = regexp.MustCompile(`^(gold|true|human|groundtruth|correct)labels?$|^(human|reviewer|annotator)(verdict|rating|score|grade|judge?ment)$`)
	// answerWords are in the names of fields that hold the answer if their value is one of the label's.
	answerWords = strings.Fields("label gold golden target truth expected ideal correct verdict annotation judgment judgement")
)

// redactor takes answers and encoded files out of rows' text.
type redactor struct {
	// names are the squashed names under which a label, or its reason, may be repeated.
	names map[string]bool
	// classes holds the ClassKey of each class, and boolean is set if yes and no are classes too.
	classes map[string]bool
	boolean bool
	// withheld holds the fields that were found.
	withheld map[string]bool
}

func newRedactor(labels []label.Schema) *redactor {
	r := &redactor{names: map[string]bool{}, classes: map[string]bool{}, withheld: map[string]bool{}}
	for _, l := range labels {
		for _, suffix := range slices.Concat([]string{"", "assessment"}, reasonWords) {
			r.names[squash(leaf(l.Name))+suffix] = true
		}
		for _, option := range l.Options {
			r.classes[ClassKey(option)] = true
		}
		r.boolean = r.boolean || l.Type == label.Boolean
	}
	return r
}

// newRedactor adds what the options say of the labels, since a file to be judged has no column for them.
func (p *layout) newRedactor() *redactor {
	labels := p.schemas()
	for _, name := range p.opts.Labels {
		labels = append(labels, label.Schema{Name: name})
	}
	r := newRedactor(labels)
	for class := range p.opts.Aliases {
		r.classes[ClassKey(class)] = true
	}
	r.boolean = r.boolean || slices.Contains(slices.Collect(maps.Values(p.opts.Types)), label.Boolean)
	return r
}

// RedactQueue takes out of a queue's fetched rows what Read takes out of a file's. A deployed
// evaluator reads spans as they are, so each warning that it adds says so.
func RedactQueue(ds *trace.Dataset) {
	r := newRedactor(slices.DeleteFunc(slices.Clone(ds.Labels), func(l label.Schema) bool { return l.Type == label.Text }))
	for i := range ds.Rows {
		r.content(&ds.Rows[i].Content)
	}
	for _, warning := range r.warnings(ds.Rows, false) {
		ds.Warnings = append(ds.Warnings, warning+". An evaluator in Datadog reads spans as they are, so it may not score as measured here")
	}
}

// text redacts a cell. An app's own label is part of its output, and stays.
func (r *redactor) text(cell string, isOutput bool) string {
	if strings.Contains(cell, "{") {
		cell = platform.WithoutFields(cell, func(key string, value gjson.Result, repeated bool) bool {
			return r.withholds(key, value.String(), isOutput || repeated || value.Get("0").IsObject())
		})
	}
	return platform.WithoutBytes(cell)
}

// withholds reports whether a nested field is an answer, and notes its name if so.
func (r *redactor) withholds(key, value string, onlyExpected bool) bool {
	name := squash(key)
	isAnswer := expectedField.MatchString(name)
	if !isAnswer && !onlyExpected {
		// Under another label's name, a field "label" may be the very thing that is judged.
		isClass := len(value) <= maxSpelling && (r.classes[ClassKey(value)] || r.boolean && isBool(value))
		isAnswer = labelField.MatchString(name) || r.names[name] || isClass && hasAny(nameWords(key), answerWords)
	}
	if isAnswer {
		r.withheld[key] = true
	}
	return isAnswer
}

// content redacts a row. Its spans change in place, since rows share them.
func (r *redactor) content(c *trace.Content) {
	c.Input, c.Request, c.Output = r.text(c.Input, false), r.text(c.Request, false), r.text(c.Output, true)
	if c.Request == "" && c.Type != trace.Flat {
		c.Request = platform.Request(c.Input)
	}
	c.Fields = slices.Clone(c.Fields)
	for i, field := range c.Fields {
		c.Fields[i].Text = r.text(field.Text, false)
	}
	for _, t := range c.Traces {
		for i, span := range t.Spans {
			// A later span's input may hold the label that the app itself gave.
			r.value(span.Input, span.ParentID != "")
			r.value(span.Metadata, false)
			r.value(span.Output, true)
			if input, ok := span.Input["value"].(string); ok && (i == 0 || span.ID == c.SpanID) {
				t.Spans[i].Request = platform.Request(input)
			}
		}
	}
}

func (r *redactor) value(value any, isOutput bool) any {
	switch v := value.(type) {
	case string:
		return r.text(v, isOutput)
	case []any:
		for i := range v {
			v[i] = r.value(v[i], isOutput || len(v) > 1)
		}
	case map[string]any:
		for key := range v {
			if text, _ := v[key].(string); r.withholds(key, text, isOutput) {
				delete(v, key)
			} else {
				v[key] = r.value(v[key], isOutput)
			}
		}
	}
	return value
}

// warnings say what the rows hold that the judge will not see. A sample of rows gives no count.
func (r *redactor) warnings(rows []trace.Row, isSample bool) (warnings []string) {
	if len(r.withheld) > 0 {
		warnings = append(warnings, fmt.Sprintf("the fields %q inside the rows' text are kept from the judge: they give the answer away", slices.Sorted(maps.Keys(r.withheld))))
	}
	count := func(has func(trace.Content) bool, what string) {
		n := 0
		for _, row := range rows {
			if has(row.Content) {
				n++
			}
		}
		if n > 0 && isSample {
			warnings = append(warnings, "some rows "+what)
		} else if n > 0 {
			warnings = append(warnings, phrase.Int(n)+" of "+phrase.Count(len(rows), "row")+" "+what)
		}
	}
	count(trace.Content.HasAttachment, "hold a picture, a sound or a file, which the judge cannot see; it reads only the text around it")
	count(func(c trace.Content) bool { return c.Subject() != nil && c.Subject().Request != "" },
		"have a span whose input ends with the app's reply, which is kept from a replicator")
	return warnings
}
