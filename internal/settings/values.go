package settings

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/corpus"

	"github.com/judgefit/judgefit/internal/label"
)

// pairs is a repeatable KEY=VALUE flag. With bare set, a value alone has the key "".
type pairs[T ~string] struct {
	to    *map[string]T
	bare  bool
	parse func(string) (T, error)
}

func (p pairs[T]) Set(text string) (err error) {
	key, written, paired := strings.Cut(text, "=")
	if !paired && !p.bare {
		return fmt.Errorf("it needs an = sign")
	} else if !paired {
		key, written = "", text
	}
	value := T(written)
	if p.parse != nil {
		if value, err = p.parse(written); err != nil {
			return err
		}
	}
	if *p.to == nil {
		*p.to = map[string]T{}
	}
	(*p.to)[key] = value
	return nil
}

func (p pairs[T]) GetSlice() []string {
	var texts []string
	for _, key := range slices.Sorted(maps.Keys(*p.to)) {
		if key == "" && p.bare {
			texts = append(texts, string((*p.to)[key]))
		} else {
			texts = append(texts, key+"="+string((*p.to)[key]))
		}
	}
	return texts
}

func (p pairs[T]) String() string { return strings.Join(p.GetSlice(), ",") }

func (p pairs[T]) Type() string { return "stringArray" }

// modelList is a --model that can be repeated.
type modelList struct {
	first  *string
	others *[]string
	given  bool
}

// ModelListType is the type of such a flag, which takes one value or several.
const ModelListType = "stringOrArray"

func (m *modelList) Set(name string) error {
	if m.given {
		*m.others = append(*m.others, name)
	} else {
		*m.first, m.given = name, true
	}
	return nil
}

func (m *modelList) GetSlice() []string { return append([]string{*m.first}, *m.others...) }

func (m *modelList) String() string { return strings.Join(m.GetSlice(), ",") }

func (m *modelList) Type() string { return ModelListType }

// optionalFloat is a number for which 0 is an answer.
type optionalFloat struct{ to **float64 }

func (o optionalFloat) Set(text string) error {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || n < 0 || math.IsNaN(n) || math.IsInf(n, 0) {
		return fmt.Errorf("it takes a number from 0")
	}
	*o.to = &n
	return nil
}

func (o optionalFloat) String() string {
	if *o.to == nil {
		return ""
	}
	return label.Number(**o.to).String()
}

func (o optionalFloat) Type() string { return "float" }

// Percentage is a number above 0 and at most 100, so that 0 can stand for no answer.
type Percentage struct{ To *float64 }

func (p Percentage) Set(text string) error {
	n, err := strconv.ParseFloat(strings.TrimSuffix(strings.TrimSpace(text), "%"), 64)
	if err != nil || !(n > 0 && n <= 100) {
		return fmt.Errorf("it takes a percentage above 0 and at most 100")
	}
	*p.To = n
	return nil
}

func (p Percentage) String() string { return label.Number(*p.To).String() }

func (p Percentage) Type() string { return "float" }

// disputeRule is the value of --disputed. It stores the default as empty, so that naming it changes no run.
type disputeRule struct{ to *corpus.DisputeRule }

func (d disputeRule) Set(text string) error {
	switch rule := corpus.DisputeRule(text); rule {
	case corpus.LeaveOut:
		*d.to = ""
	case corpus.Majority:
		*d.to = rule
	default:
		return errors.New("give leave-out or majority")
	}
	return nil
}

func (d disputeRule) String() string { return string(*d.to) }

func (d disputeRule) Type() string { return "string" }

// passes is a count that is not 0, so that 0 can stand for no answer.
type passes struct{ to *int }

func (p passes) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n == 0 {
		return fmt.Errorf("a vote needs an odd number of passes: 1, 3, 5 or 7")
	}
	*p.to = n
	return nil
}

func (p passes) String() string { return strconv.Itoa(*p.to) }

func (p passes) Type() string { return "int" }
