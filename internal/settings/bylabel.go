package settings

import (
	"regexp"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
)

// ByLabel is a repeatable setting whose values serve one label, or all of them.
type ByLabel []Entry

// Entry is one value. One that the user typed has no Label: whether its text starts with
// LABEL= can only be told once the labels are known.
type Entry struct{ Label, Value string }

// String is the entry as a flag takes it.
func (e Entry) String() string {
	if e.Label == "" {
		return e.Value
	}
	return e.Label + "=" + e.Value
}

// MarshalText writes the entry as a flag takes it.
func (e Entry) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText reads the entry as the user typed it.
func (e *Entry) UnmarshalText(text []byte) error {
	*e = Entry{Value: string(text)}
	return nil
}

// Typed returns the setting that these flag values make.
func Typed(texts ...string) ByLabel {
	var b ByLabel
	for _, text := range texts {
		b = append(b, Entry{Value: text})
	}
	return b
}

// With returns a copy of b that also has these values for the named label, one of all.
func (b ByLabel) With(name string, all []label.Schema, values ...string) ByLabel {
	if len(all) == 1 {
		name = ""
	}
	b = slices.Clone(b)
	for _, value := range values {
		b = append(b, Entry{name, value})
	}
	return b
}

// Prefix is what ties a flag's value to the named label, one of all.
func Prefix(name string, all []label.Schema) string {
	if len(all) == 1 {
		return ""
	}
	return name + "="
}

// For returns the named label's own values or, with none, those that name no label of all.
func (b ByLabel) For(name string, all []label.Schema) []string {
	var own, shared []string
	for _, e := range b {
		key, rest, paired := strings.Cut(e.Value, "=")
		if e.Label == "" && paired && (label.Fold(key) == label.Fold(name) || hasLabel(all, key)) {
			e = Entry{key, rest}
		}
		switch label.Fold(e.Label) {
		case label.Fold(name):
			own = append(own, e.Value)
		case "":
			shared = append(shared, e.Value)
		}
	}
	if own != nil {
		return own
	}
	return shared
}

// Last is the one value of For that counts, or "".
func (b ByLabel) Last(name string, all []label.Schema) string {
	values := b.For(name, all)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

var labelPrefix = regexp.MustCompile(`^(\pL[\pL\pN_.-]*)=`)

// Check refuses a value such as okk=TEXT, which would otherwise go to every label, prefix and all.
func (b ByLabel) Check(flag string, all []label.Schema) error {
	for _, e := range b {
		prefix := labelPrefix.FindStringSubmatch(e.String())
		if len(all) > 1 && prefix != nil && !hasLabel(all, prefix[1]) {
			return problem.New(problem.Usage, "%s names the label %q, which is not being fitted", flag, prefix[1]).
				Try("write LABEL=VALUE with one of %s", strings.Join(label.Names(all), ", "))
		}
	}
	return nil
}

func hasLabel(all []label.Schema, name string) bool {
	return slices.ContainsFunc(all, func(s label.Schema) bool { return label.Fold(s.Name) == label.Fold(name) })
}

// Set implements pflag.Value.
func (b *ByLabel) Set(text string) error {
	*b = append(slices.Clip(*b), Entry{Value: text})
	return nil
}

// GetSlice gives each value as a flag takes it.
func (b *ByLabel) GetSlice() []string {
	texts := make([]string, len(*b))
	for i, e := range *b {
		texts[i] = e.String()
	}
	return texts
}

func (b *ByLabel) String() string { return strings.Join(b.GetSlice(), ",") }

// Type implements pflag.Value.
func (*ByLabel) Type() string { return "stringArray" }
