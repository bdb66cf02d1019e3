package wire

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestStrict(t *testing.T) {
	many := func(n, length int) []string { return slices.Repeat([]string{strings.Repeat("é", length)}, n) }
	for name, c := range map[string]struct {
		classes, options []string
		want             bool
	}{
		"plain":            {[]string{"it's", "退款", "{{x}}"}, many(40, 80), true},
		"a quotation mark": {[]string{`27" screen`}, nil, false},
		"a line break":     {nil, []string{"two\nlines"}, false},
		"300 short":        {many(300, 50), nil, true},
		"300 long":         {many(300, 51), nil, false},
		"1,000 in all":     {many(500, 1), many(500, 1), true},
		"1,001 in all":     {many(500, 1), many(501, 1), false},
	} {
		classes, _ := json.Marshal(c.classes)
		options, _ := json.Marshal(c.options)
		schema := fmt.Appendf(nil, `{"properties":{"a":{"description":"say \"a\"","enum":%s},"b":{"items":{"enum":%s}}}}`, classes, options)
		if Strict(schema) != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}
