package publish

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/judgefit/judgefit/internal/judge"
)

//go:embed postprocess.js
var postProcessingSource string

// postProcessing is the function that assesses a free JSON reply: a row passes when every
// label with a passing side passes. With no such label there is none, since every row would pass.
func postProcessing(p *judge.Prompt, sides []Side) string {
	if !slices.ContainsFunc(sides, func(s Side) bool { return !s.IsZero() }) {
		return ""
	}
	type entry struct {
		Key     literal   `json:"key"`
		Name    literal   `json:"name"`
		Allowed []literal `json:"allowed,omitzero"`
		Min     *float64  `json:"min,omitempty"`
		Max     *float64  `json:"max,omitempty"`
	}
	entries := make([]entry, len(sides))
	for i, side := range sides {
		e := entry{Key: literal(p.LabelKey(i)), Name: literal(p.Labels[i].Name), Min: side.Min, Max: side.Max}
		if len(side.Values) > 0 {
			e.Allowed = []literal{}
		}
		for _, v := range side.Values {
			for _, option := range v.Options() {
				e.Allowed = append(e.Allowed, literal(option))
			}
		}
		entries[i] = e
	}
	data, _ := json.MarshalIndent(map[string]any{"labels": entries, "reason": p.ReasonKey()}, "  ", "  ") // plain data
	return strings.Replace(postProcessingSource, "JUDGE", string(data), 1)
}

// literal is a user's text in generated code. All but plain ASCII is escaped, so that
// nothing between here and the interpreter can take it for syntax or re-encode it.
type literal string

// MarshalJSON implements json.Marshaler.
func (l literal) MarshalJSON() ([]byte, error) {
	out := []byte{'"'}
	for _, unit := range utf16.Encode([]rune(string(l))) {
		if unit < ' ' || unit > '~' || strings.ContainsRune("\"\\{}%`$", rune(unit)) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		} else {
			out = append(out, byte(unit))
		}
	}
	return append(out, '"'), nil
}
