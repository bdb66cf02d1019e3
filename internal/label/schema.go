package label

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Type is the kind of answer that a label takes.
type Type string

// The label types. A Text label cannot be a target; it can serve as the reason.
const (
	Boolean     Type = "boolean"
	Categorical Type = "categorical"
	MultiSelect Type = "multi_select"
	Numeric     Type = "numeric"
	Text        Type = "text"
)

// ParseType reads a type's name, or another that people use for it.
func ParseType(name string) (Type, error) {
	switch strings.ReplaceAll(Fold(name), "-", "_") {
	case "boolean", "bool":
		return Boolean, nil
	case "categorical":
		return Categorical, nil
	case "multi_select", "multiselect", "multi":
		return MultiSelect, nil
	case "numeric", "score":
		return Numeric, nil
	}
	return "", errors.New("the types are boolean, categorical, multi_select and numeric")
}

// Schema describes one label.
type Schema struct {
	Name        string `json:"name"`
	Type        Type   `json:"type"`
	Description string `json:"description,omitempty"`
	// Options are the choices of a categorical or multi-select label, in the user's
	// spelling. They include every choice that a rating uses.
	Options []string `json:"options,omitempty"`
	// Scale is a numeric label's range: the declared one, widened to the ratings.
	Scale *Scale `json:"scale,omitempty"`
	// Pair is set for a label that is fitted with the pairwise framing.
	Pair *Pair `json:"pair,omitempty"`
	// HasAssessment is set when reviewers record pass or fail beside the value.
	HasAssessment bool `json:"has_assessment,omitempty"`
	// TrueIsPass is set when a boolean is itself the pass or fail verdict.
	TrueIsPass bool `json:"true_is_pass,omitempty"`
}

// Scale is the range of a numeric label.
type Scale struct {
	Min     float64 `json:"min"`
	Max     float64 `json:"max"`
	Integer bool    `json:"integer,omitempty"`
}

// Round returns n as a person would write it on this scale.
func (s Scale) Round(n float64) float64 {
	if s.Integer {
		return math.Round(n)
	}
	return math.Round(n*100) / 100
}

// Assessment is a reviewer's verdict on a row, or "" when none was recorded.
type Assessment string

// The two assessments.
const (
	Pass Assessment = "pass"
	Fail Assessment = "fail"
)

// Rating is what one reviewer recorded for one label on one row. A zero Value, like
// the empty set, is an empty rating: the reviewer saw the row and gave no answer.
type Rating struct {
	Rater      string     `json:"reviewer"`
	Value      Value      `json:"value"`
	Assessment Assessment `json:"assessment"`
	Reason     string     `json:"reason"`
	Stage      Stage      `json:"stage"`
}

// Stage says how a rating was given on the labelling page. It is empty for one from the source.
type Stage string

// The stages.
const (
	// Answer is a reviewer's own opinion, as a rating from the source is.
	Answer Stage = "answer"
	// Recheck is a blind second look. It changes no label, and can only call for a settlement.
	Recheck Stage = "recheck"
	// Settlement was given with the other ratings in view. The last one is the row's label.
	Settlement Stage = "settlement"
)

// IsOpinion reports whether the rating is a reviewer's first answer, given alone.
func (r Rating) IsOpinion() bool { return r.Stage == "" || r.Stage == Answer }

// Check says what is wrong with a label that a person has defined, if anything.
func (s Schema) Check() error {
	folded := map[string]bool{}
	for _, option := range s.Options {
		if Fold(option) == "" || folded[Fold(option)] {
			return fmt.Errorf("the answer %.60q is blank or listed twice", option)
		}
		folded[Fold(option)] = true
	}
	switch {
	case strings.TrimSpace(s.Name) == "":
		return errors.New("the label needs a name")
	case !slices.Contains([]Type{Boolean, Categorical, MultiSelect, Numeric}, s.Type):
		return fmt.Errorf("%.40q is not a type of label", s.Type)
	case (s.Type == Categorical || s.Type == MultiSelect) && len(s.Options) < 2:
		return errors.New("the label needs at least two answers")
	case s.Type == Numeric && (s.Scale == nil || s.Scale.Min >= s.Scale.Max):
		return errors.New("the scale needs a lowest value, and a highest that is above it")
	}
	return nil
}

// Framing says what the judge sees and what it predicts.
type Framing string

// The framings.
const (
	Replicator Framing = "replicator" // sees the input only, and predicts the label
	Grader     Framing = "grader"     // sees input and output, and predicts the reviewer's verdict
	Corrector  Framing = "corrector"  // sees input and output, and predicts the label the app should have given
	Pairwise   Framing = "pairwise"   // sees the input and two outputs, and predicts which the reviewer prefers
)

// Fold is the form under which spellings that differ only in case, in outer spaces or
// in how an accent is encoded are equal.
func Fold(s string) string { return norm.NFC.String(strings.ToLower(strings.TrimSpace(s))) }

// ParseBool reads true/false, yes/no, pass/fail, Y/N, 1/0, ticks and thumbs, in any letter case.
func ParseBool(s string) (value, ok bool) {
	// An emoji may be followed by a selector of its style, or a skin tone.
	switch strings.TrimRight(Fold(s), "\ufe0e\ufe0f🏻🏼🏽🏾🏿") {
	case "true", "t", "yes", "y", "pass", "passed", "1", "1.0", "✓", "✔", "✅", "☑", "√", "👍":
		return true, true
	case "false", "f", "no", "n", "fail", "failed", "0", "0.0", "✗", "✘", "✕", "✖", "×", "❌", "❎", "☒", "👎":
		return false, true
	}
	return false, false
}

// Classes lists the possible answers of a boolean or single-choice label, and the
// one-option sets of a multi-select label.
func (s Schema) Classes() []Value {
	if s.Type == Boolean {
		return []Value{Bool(true), Bool(false)}
	}
	classes := make([]Value, len(s.Options))
	for i, option := range s.Options {
		if s.Type == MultiSelect {
			classes[i] = Set(option)
		} else {
			classes[i] = Choice(option)
		}
	}
	return classes
}

// Parse reads a decoded JSON value (a judge's answer, an app's output, a prediction)
// as a value of this label. Case and outer spaces do not matter; a choice must
// otherwise match an option whole, and a number must lie on the scale.
func (s Schema) Parse(raw any) (Value, error) {
	list, isList := raw.([]any)
	if s.Type == MultiSelect {
		if !isList {
			list = []any{raw}
		}
		return s.parseSet(list)
	}
	if isList && len(list) == 1 {
		raw = list[0]
	}
	text, ok := scalarText(raw)
	if !ok {
		return Value{}, fmt.Errorf("%s takes one %s value", s.Name, s.Type)
	}
	switch s.Type {
	case Boolean:
		if b, ok := ParseBool(text); ok {
			return Bool(b), nil
		}
		return Value{}, fmt.Errorf("%.60q is neither true nor false", text)
	case Numeric:
		return s.parseNumber(text)
	case Categorical:
		option, err := s.option(text)
		if err != nil {
			return Value{}, err
		}
		return Choice(option), nil
	default:
		return Words(text), nil
	}
}

func (s Schema) parseSet(list []any) (Value, error) {
	options := make([]string, len(list))
	for i, item := range list {
		text, ok := scalarText(item)
		if !ok {
			return Value{}, fmt.Errorf("%s takes a list of options", s.Name)
		}
		var err error
		if options[i], err = s.option(text); err != nil {
			return Value{}, err
		}
	}
	return Set(options...), nil
}

func (s Schema) parseNumber(text string) (Value, error) {
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return Value{}, fmt.Errorf("%.60q is not a number", text)
	}
	if s.Scale != nil && (n < s.Scale.Min || n > s.Scale.Max) {
		return Value{}, fmt.Errorf("%v is outside the scale of %s, %v to %v", n, s.Name, s.Scale.Min, s.Scale.Max)
	}
	return Number(n), nil
}

func (s Schema) option(text string) (string, error) {
	if slices.Contains(s.Options, text) {
		return text, nil
	}
	folded := Fold(text)
	for _, option := range s.Options {
		if Fold(option) == folded {
			return option, nil
		}
	}
	return "", fmt.Errorf("%.60q is not an option of %s", text, s.Name)
}

func scalarText(raw any) (string, bool) {
	switch x := raw.(type) {
	case string:
		return x, true
	case json.Number:
		return x.String(), true
	case bool:
		return strconv.FormatBool(x), true
	case float64:
		return strconv.FormatFloat(x, 'f', -1, 64), true
	}
	return "", false
}

// Names lists the labels' names.
func Names(labels []Schema) []string {
	names := make([]string, len(labels))
	for i, schema := range labels {
		names[i] = schema.Name
	}
	return names
}
