package source

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/source/table"
)

var (
	// decimal leaves out what only a programmer calls a number: NaN, Inf, 0x1F, 1_000.
	decimal = regexp.MustCompile(`^[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?$`)
	// thousands matches a number whose comma may as well group digits.
	thousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)
	// pythonList matches a list of strings as pandas writes it to CSV.
	pythonList = regexp.MustCompile(`^\[\s*(?:(?:'[^']*'|"[^"]*")\s*,?\s*)+\]$`)
	pythonItem = regexp.MustCompile(`'[^']*'|"[^"]*"`)
)

// parseNumber reads a number with a decimal point or a decimal comma.
func parseNumber(text string) (float64, bool) {
	text = strings.Replace(text, "−", "-", 1)
	if !decimal.MatchString(text) {
		return 0, false
	}
	n, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return n, err == nil && !math.IsInf(n, 0)
}

// parseBool also reads 1 and 0 however a spreadsheet has formatted them.
func parseBool(text string) (value, ok bool) {
	if b, ok := label.ParseBool(text); ok {
		return b, true
	}
	n, ok := parseNumber(text)
	return n == 1, ok && (n == 0 || n == 1)
}

func isNumber(text string) bool { _, ok := parseNumber(text); return ok }
func isBool(text string) bool   { _, ok := parseBool(text); return ok }

// parseList reads a JSON or Python list of plain values.
func parseList(text string) (items []string, ok bool) {
	if !strings.HasPrefix(text, "[") {
		return nil, false
	}
	if list := table.Structure(text); list.IsArray() {
		for _, item := range list.Array() {
			if item.IsArray() || item.IsObject() {
				return nil, false
			}
			items = append(items, strings.TrimSpace(table.Text(item)))
		}
		return items, true
	}
	if !pythonList.MatchString(text) {
		return nil, false
	}
	for _, item := range pythonItem.FindAllString(text, -1) {
		items = append(items, strings.TrimSpace(item[1:len(item)-1]))
	}
	return items, true
}

var separators = []string{"|", ";", ",", "\n", "，", "、"}

// anySeparator returns the first separator that occurs outside a list.
func (t *tally) anySeparator() string {
	for _, separator := range separators {
		if slices.ContainsFunc(t.spellings, func(s spelling) bool {
			_, isList := parseList(s.text)
			return !isList && strings.Contains(s.text, separator)
		}) {
			return separator
		}
	}
	return ""
}

// guessSeparator returns the separator of a column whose cells list several options.
// Options recur in other company; the halves of "Yes, mostly" and of a sentence do not.
func (t *tally) guessSeparator() string {
	separator := t.anySeparator()
	if separator == "" {
		return ""
	}
	cells, seen := map[string]int{}, map[string]bool{}
	var listed []string
	for _, s := range t.spellings {
		items := splitList(label.Fold(s.text), separator)
		if cell := strings.Join(items, separator); !seen[cell] {
			seen[cell] = true
			for _, item := range items {
				cells[item]++
			}
			if len(items) > 1 {
				listed = append(listed, items...)
			}
		}
	}
	recurring := 0
	for _, item := range listed {
		if cells[item] > 1 && item != "yes" && item != "no" {
			recurring++
		}
	}
	if recurring > 0 && (recurring*2 > len(listed) || separator == "|") {
		return separator
	}
	return ""
}
