package template

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxSteps bounds the recursion over a path. Real paths have under ten keys.
const maxSteps = 64

var errUnclosed = errors.New("{{ is never closed")

// Path is the inside of one placeholder.
type Path struct {
	source string
	steps  []step // none for {{*}}
}

// step is one key and its optional selector.
type step struct {
	key      string
	selector selector
	from, to int    // the inclusive bounds of an index or a slice
	field    []step // what a filter tests
	value    string // what it must equal
}

type selector int

const (
	none   selector = iota
	index           // [N]
	slice           // [A,B] and [*]
	filter          // [field.path:value]
)

// ParsePath reads a placeholder without its braces.
func ParsePath(source string) (Path, error) {
	p := Path{source: strings.TrimSpace(source)}
	if p.source == "*" {
		return p, nil
	}
	for rest := p.source; len(p.steps) < maxSteps; {
		s, after, err := parseStep(rest)
		if err != nil {
			return Path{}, fmt.Errorf("placeholder %.200q: %w", p.source, err)
		}
		p.steps = append(p.steps, s)
		if after == "" {
			return p, nil
		}
		var dotted bool
		rest, dotted = strings.CutPrefix(after, ".")
		if !dotted {
			return Path{}, fmt.Errorf("placeholder %.200q: only a dot can follow a selector", p.source)
		}
	}
	return Path{}, fmt.Errorf("placeholder %.200q has more than %d keys", p.source, maxSteps)
}

func parseStep(text string) (s step, rest string, err error) {
	end := strings.IndexAny(text, ".[")
	if end < 0 {
		end = len(text)
	}
	s.key, rest = text[:end], text[end:]
	if !IsKey(s.key) {
		return s, "", fmt.Errorf("%.50q is not a key", s.key)
	}
	if !strings.HasPrefix(rest, "[") {
		return s, rest, nil
	}
	inner, rest, closed := strings.Cut(rest[1:], "]")
	if !closed {
		return s, "", errors.New("[ is never closed")
	}
	if !s.parseSelector(inner) {
		return s, "", fmt.Errorf("the selector %.50q is none of [N] from 0, [A,B], [*] and [field:value]", inner)
	}
	return s, rest, nil
}

func (s *step) parseSelector(text string) bool {
	if text == "*" {
		s.selector, s.to = slice, math.MaxInt
		return true
	}
	if field, value, ok := strings.Cut(text, ":"); ok {
		s.selector, s.value = filter, value
		for key := range strings.SplitSeq(field, ".") {
			if !IsKey(key) || len(s.field) == maxSteps {
				return false
			}
			s.field = append(s.field, step{key: key})
		}
		return IsValue(value)
	}
	first, last, ranged := strings.Cut(text, ",")
	s.selector = slice
	if !ranged {
		s.selector, last = index, first
	}
	from, errFrom := strconv.ParseUint(first, 10, 31)
	to, errTo := strconv.ParseUint(last, 10, 31)
	s.from, s.to = int(from), int(to)
	return errFrom == nil && errTo == nil
}

// IsValue reports whether text can stand as the value of a [field:value] filter.
// Nothing can be escaped there, and Datadog does not say what separators and spaces do.
func IsValue(text string) bool {
	return text != "" && utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsPrint(r) || strings.ContainsRune(`:,[]{}*"'\`, r)
	})
}

// IsKey reports whether text can stand as one key of a path.
func IsKey(text string) bool { return IsValue(text) && !strings.Contains(text, ".") }

// String returns the path as it is written between the braces.
func (p Path) String() string { return p.source }

// Keys returns the path's keys without their selectors. {{*}} has none.
func (p Path) Keys() []string { return keys(p.steps) }

func keys(steps []step) []string {
	names := make([]string, len(steps))
	for i, s := range steps {
		names[i] = s.key
	}
	return names
}

// SameForm reports whether p and q name the same keys and filter on the same fields,
// whatever their indexes and filter values are.
func (p Path) SameForm(q Path) bool {
	return slices.EqualFunc(p.steps, q.steps, func(a, b step) bool {
		return a.key == b.key && slices.Equal(keys(a.field), keys(b.field))
	})
}

// Overlaps reports whether p and q name the same value, or one a part of the other.
// Selectors that pick by different means are taken to pick different items.
func (p Path) Overlaps(q Path) bool {
	for i := range min(len(p.steps), len(q.steps)) {
		a, b := p.steps[i], q.steps[i]
		switch {
		case a.key != b.key:
			return false
		case a.takesAll() || b.takesAll():
		case a.value != b.value || a.to < b.from || b.to < a.from:
			return false
		}
	}
	return true
}

func (s step) takesAll() bool { return s.selector == none || s.to == math.MaxInt }
