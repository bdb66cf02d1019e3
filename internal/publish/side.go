package publish

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
)

// The two sides that are not values.
const (
	// NoSide says that a label has no passing side. A class of that name wins; an empty text then says it.
	NoSide = "none"
	// NothingChosen passes a multi-select label only when no option applies.
	NothingChosen = "[]"
)

// Side is the answers to one label that pass. The zero Side is a label with no passing side.
type Side struct {
	// Values holds the passing classes. For a multi-select label it holds one set, and an
	// answer passes when it chooses nothing outside that set.
	Values []label.Value
	// Min and Max bound a passing score, inclusively.
	Min, Max *float64
}

// IsZero reports whether the label has no passing side.
func (s Side) IsZero() bool { return len(s.Values) == 0 && s.Min == nil && s.Max == nil }

// Passes reports whether v is on the passing side.
func (s Side) Passes(v label.Value) bool {
	switch {
	case s.IsZero() || v.IsZero():
		return false
	case v.Type() == label.Numeric:
		return (s.Min == nil || v.Float() >= *s.Min) && (s.Max == nil || v.Float() <= *s.Max)
	case v.Type() == label.MultiSelect:
		return !slices.ContainsFunc(v.Options(), func(option string) bool { return !slices.Contains(s.Values[0].Options(), option) })
	}
	return slices.Contains(s.Values, v)
}

// Words returns the values of --pass-when that give this side.
func (s Side) Words() (words []string) {
	for _, v := range s.Values {
		words = append(words, v.Options()...)
		if v == label.Set() {
			words = append(words, NothingChosen)
		}
	}
	if s.Min != nil {
		words = append(words, ">="+label.Number(*s.Min).String())
	}
	if s.Max != nil {
		words = append(words, "<="+label.Number(*s.Max).String())
	}
	if words == nil {
		return []string{NoSide}
	}
	return words
}

// SideOf returns the narrowest side that holds the values, but open at an end of a
// scale that they reach. With no values it is the zero Side.
func SideOf(schema label.Schema, passing []label.Value) Side {
	if len(passing) == 0 {
		return Side{}
	}
	passing = slices.Compact(slices.SortedFunc(slices.Values(passing), label.Compare))
	switch schema.Type {
	case label.MultiSelect:
		var options []string
		for _, v := range passing {
			options = append(options, v.Options()...)
		}
		return Side{Values: []label.Value{label.Set(options...)}}
	case label.Numeric:
		s := Side{Min: new(passing[0].Float()), Max: new(passing[len(passing)-1].Float())}
		if schema.Scale != nil && *s.Max >= schema.Scale.Max {
			s.Max = nil
		} else if schema.Scale != nil && *s.Min <= schema.Scale.Min {
			s.Min = nil
		}
		return s
	}
	return Side{Values: passing}
}

// ParseSide reads the values of --pass-when for one label: classes, >=N and <=N, or NoSide.
// One value may list several, between commas.
func ParseSide(schema label.Schema, words []string) (Side, error) {
	var side Side
	var values []label.Value
	for _, word := range split(schema, words) {
		value, err := parseValue(schema, word)
		switch {
		case err == nil:
			values = append(values, value)
		case len(words) == 1 && (label.Fold(words[0]) == NoSide || label.Fold(words[0]) == ""):
			return Side{}, nil
		case schema.Type != label.Numeric || !side.bound(word):
			return Side{}, problem.New(problem.Usage, "--pass-when %q does not fit the label %s", word, schema.Name).Try("%s", sideHint(schema))
		}
	}
	if side.IsZero() {
		side = SideOf(schema, values)
	} else if values != nil {
		return Side{}, problem.New(problem.Usage, "--pass-when mixes scores and bounds for %s", schema.Name).Try("%s", sideHint(schema))
	}
	return side, side.check(schema, values)
}

func (s Side) check(schema label.Schema, given []label.Value) error {
	fault := ""
	switch scale := schema.Scale; {
	case schema.Type == label.Boolean && len(s.Values) > 1:
		fault = "both answers"
	case s.Min != nil && s.Max != nil && *s.Min > *s.Max,
		scale != nil && (s.Min != nil && *s.Min > scale.Max || s.Max != nil && *s.Max < scale.Min):
		fault = "no score"
	case schema.Type == label.Numeric && len(given) > 1:
		// Datadog takes only bounds, which would also pass a score between those given.
		given = slices.Compact(slices.SortedFunc(slices.Values(given), label.Compare))
		if scale == nil || !scale.Integer || given[len(given)-1].Float()-given[0].Float() >= float64(len(given)) {
			fault = "scores with gaps between them"
		}
	}
	if fault == "" {
		return nil
	}
	return problem.New(problem.Usage, "--pass-when would pass %s of %s", fault, schema.Name).Try("%s", sideHint(schema))
}

func split(schema label.Schema, words []string) (parts []string) {
	for _, word := range words {
		if _, err := parseValue(schema, word); err == nil {
			parts = append(parts, word)
		} else {
			parts = append(parts, strings.Split(word, ",")...)
		}
	}
	return parts
}

func parseValue(schema label.Schema, word string) (label.Value, error) {
	if schema.Type != label.MultiSelect {
		return schema.Parse(word)
	}
	schema.Type = label.Categorical
	v, err := schema.Parse(word)
	if err != nil && strings.TrimSpace(word) == NothingChosen {
		return label.Set(), nil
	}
	return label.Set(v.Options()...), err
}

// bound reads >=N or <=N into s.
func (s *Side) bound(word string) bool {
	for sign, end := range map[string]**float64{">=": &s.Min, "<=": &s.Max} {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(word), sign); ok {
			n, err := strconv.ParseFloat(strings.TrimSpace(rest), 64)
			*end = &n
			return err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
		}
	}
	return false
}

func sideHint(schema label.Schema) string {
	forms := "true or false"
	switch schema.Type {
	case label.Numeric:
		forms = "'>=N' or '<=N', or both"
	case label.Categorical:
		forms = "one or more of " + strings.Join(schema.Options, ", ")
	case label.MultiSelect:
		forms = "the options that a passing row may have, of " + strings.Join(schema.Options, ", ") + ", or '" + NothingChosen + "' to allow none of them"
	}
	return "give " + forms + "; " + NoSide + " is for a label with no passing side, and LABEL=SIDE for one of several labels"
}

// criteria returns a typed output's assessment criteria, or nil.
func (s Side) criteria(schema label.Schema) any {
	switch {
	case s.IsZero():
		return nil
	case schema.Type == label.Boolean:
		return map[string]any{"pass_when": s.Passes(label.Bool(true))}
	case schema.Type == label.Categorical:
		return map[string]any{"pass_values": s.Words()}
	}
	bounds := map[string]any{}
	if s.Min != nil {
		bounds["min_threshold"] = *s.Min
	}
	if s.Max != nil {
		bounds["max_threshold"] = *s.Max
	}
	return bounds
}
