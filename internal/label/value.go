// Package label holds what reviewers record: the schema of a label, one value of
// it, and one reviewer's rating. Start at Schema and Value.
package label

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Value is one answer to a label. Values are comparable, so they serve as map keys
// and equal sets are ==. The zero Value is "no answer", which is not the empty set.
type Value struct {
	typ Type
	// text is the choice, "true" or "false", or a set's sorted options, each
	// followed by optionEnd.
	text   string
	number float64
}

// optionEnd cannot occur in UTF-8 text.
const optionEnd = "\xff"

// Bool returns a boolean value.
func Bool(b bool) Value { return Value{typ: Boolean, text: strconv.FormatBool(b)} }

// Choice returns the value of a single-choice label.
func Choice(class string) Value { return Value{typ: Categorical, text: class} }

// Words returns the value of a text label.
func Words(text string) Value { return Value{typ: Text, text: text} }

// Number returns a numeric value, which must be finite.
func Number(n float64) Value { return Value{typ: Numeric, number: n + 0} } // -0 + 0 is 0

// Set returns the value of a multi-select label. Order and repeats do not matter.
func Set(options ...string) Value {
	var b strings.Builder
	for _, option := range slices.Compact(slices.Sorted(slices.Values(options))) {
		b.WriteString(option)
		b.WriteString(optionEnd)
	}
	return Value{typ: MultiSelect, text: b.String()}
}

// IsZero reports whether v is no answer at all.
func (v Value) IsZero() bool { return v.typ == "" }

// Type returns the type of label that v answers, or "" for no answer.
func (v Value) Type() Type { return v.typ }

// Float returns a numeric value's number, and 0 for any other.
func (v Value) Float() float64 { return v.number }

// Options returns a set's options in order. Any other answer is its own only option.
func (v Value) Options() []string {
	switch v.typ {
	case "":
		return nil
	case MultiSelect:
		options := strings.Split(v.text, optionEnd)
		return options[:len(options)-1]
	default:
		return []string{v.String()}
	}
}

// String is the value as people read it, and the name of its class.
func (v Value) String() string {
	switch v.typ {
	case Numeric:
		return strconv.FormatFloat(v.number, 'f', -1, 64)
	case MultiSelect:
		if v.text == "" {
			return "(none)"
		}
		return strings.Join(v.Options(), " + ")
	default:
		return v.text
	}
}

// Short is String with a number rounded to two places, or to three figures if that keeps more.
func (v Value) Short() string {
	if v.number != 0 {
		scale := math.Pow(10, max(2, 3-math.Ceil(math.Log10(math.Abs(v.number)))))
		v.number = math.Round(v.number*scale) / scale
	}
	return v.String()
}

// Compare orders numbers by size and classes by their text, so false precedes true.
func Compare(a, b Value) int {
	return cmp.Or(cmp.Compare(a.typ, b.typ), cmp.Compare(a.number, b.number), cmp.Compare(a.String(), b.String()))
}

// MarshalJSON writes the natural form: null, a boolean, a number, a string or a list.
func (v Value) MarshalJSON() ([]byte, error) {
	switch v.typ {
	case "":
		return []byte("null"), nil
	case Boolean:
		return []byte(v.text), nil
	case Numeric:
		return json.Marshal(v.number)
	case MultiSelect:
		return json.Marshal(v.Options())
	default:
		return json.Marshal(v.text)
	}
}

// UnmarshalJSON reads what MarshalJSON writes. A string reads as a choice.
func (v *Value) UnmarshalJSON(data []byte) error {
	var raw any
	if err := json.Unmarshal(data, &raw); err != nil {
		return err
	}
	switch x := raw.(type) {
	case nil:
		*v = Value{}
	case bool:
		*v = Bool(x)
	case float64:
		*v = Number(x)
	case string:
		*v = Choice(x)
	default:
		var options []string
		if json.Unmarshal(data, &options) != nil {
			return fmt.Errorf("a label is true, false, a number, a string or a list of strings, not %.40s", data)
		}
		*v = Set(options...)
	}
	return nil
}
