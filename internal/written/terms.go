package written

import (
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/publish"
)

// Terms says what a hand-written judge's answers mean.
type Terms struct {
	Label label.Schema
	// Passing is the class that a pass stands for. It is zero where nobody has said.
	Passing label.Value
	// Meanings maps an answer to a value of the label, or to "" for no answer.
	Meanings map[string]string
}

// Answer is what was found in a reply.
type Answer struct {
	// Value is zero when the reply holds no value of the label.
	Value label.Value
	// Known is set for a value, and for an answer that the user has said is none.
	Known bool
	// Written is the text that gave the value or, with none, the text most like an answer.
	Written string
}

// assessments are the words for a pass and for a fail.
var assessments = map[string]bool{
	"pass": true, "passed": true, "good": true, "correct": true, "acceptable": true, "accept": true, "valid": true, "ok": true,
	"fail": false, "failed": false, "bad": false, "incorrect": false, "unacceptable": false, "reject": false, "invalid": false, "wrong": false,
}

// NewTerms takes the passing class from passWhen or, without that, from the values that
// reviewers passed. It refuses a meaning that is no value of the label.
func NewTerms(schema label.Schema, passing []label.Value, passWhen []string, meanings map[string]string) (Terms, error) {
	t := Terms{Label: schema, Meanings: meanings}
	if passWhen != nil {
		side, err := publish.ParseSide(schema, passWhen)
		if err != nil {
			return t, err
		}
		passing = side.Values
	}
	if len(passing) == 1 {
		t.Passing = passing[0]
	}
	for written, meant := range meanings {
		if meant != "" && t.parse(meant).IsZero() {
			return t, problem.New(problem.Usage, "--answer %s=%s names no value of %s", written, meant, schema.Name).Try("its values are %s", t.Values())
		}
	}
	return t, nil
}

// Values lists what the label can be, in words.
func (t Terms) Values() string {
	if scale := t.Label.Scale; t.Label.Type == label.Numeric && scale != nil {
		return "numbers from " + label.Number(scale.Min).String() + " to " + label.Number(scale.Max).String()
	}
	if t.Label.Type == label.Boolean {
		return "true, false"
	}
	return strings.Join(t.Label.Options, ", ")
}

// answer reads one word or phrase.
func (t Terms) answer(text string) Answer {
	if a, given := t.given(text); given {
		return a
	}
	value := t.parse(text)
	// To a boolean label, PASS is its passing side, which need not be true.
	if pass, ok := assessments[label.Fold(text)]; ok && (value.IsZero() || t.Label.Type == label.Boolean) {
		value = t.assessed(pass)
	}
	return Answer{value, !value.IsZero(), text}
}

// given looks among the user's meanings.
func (t Terms) given(text string) (Answer, bool) {
	for written, meant := range t.Meanings {
		if label.Fold(written) == label.Fold(text) {
			return Answer{t.parse(meant), true, text}, true
		}
	}
	return Answer{}, false
}

// parse reads a value as the label itself spells it, or as a yes or a no.
func (t Terms) parse(text string) label.Value {
	if value, err := t.Label.Parse(text); err == nil {
		return value
	}
	if t.Label.Type == label.MultiSelect {
		return t.parseList(text)
	}
	yes, ok := label.ParseBool(text)
	if !ok {
		return label.Value{}
	}
	class, _ := t.Label.YesNoClass(yes) // zero if there is none
	return class
}

func (t Terms) parseList(text string) label.Value {
	if label.Fold(text) == "none" {
		return label.Set()
	}
	var items []any
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ';' }) {
		items = append(items, strings.Trim(item, decoration))
	}
	if items == nil {
		return label.Value{}
	}
	value, _ := t.Label.Parse(items) // zero if one is no option
	return value
}

// assessed gives the class of a pass or of a fail. It is zero unless the label has two classes, one for each.
func (t Terms) assessed(pass bool) label.Value {
	classes := t.Label.Classes()
	if len(classes) != 2 || t.Label.Type == label.MultiSelect {
		return label.Value{}
	}
	passing := t.passing()
	switch i := slices.Index(classes, passing); {
	case i < 0:
		return label.Value{}
	case pass:
		return passing
	default:
		return classes[1-i]
	}
}

// passing is Passing or, where nobody has said, the class whose name says so.
func (t Terms) passing() label.Value {
	if !t.Passing.IsZero() {
		return t.Passing
	}
	for _, option := range t.Label.Options {
		if assessments[label.Fold(option)] {
			return label.Choice(option)
		}
	}
	yes, _ := t.Label.YesNoClass(true) // zero if there is none
	return yes
}
