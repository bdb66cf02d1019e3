package source

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/source/table"
)

var (
	// decimal leaves out what only a programmer calls a number: NaN, Inf, 0x1F, 1_000.
	decimal = regexp.MustCompile(`^[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?$`)
	// thousands matches a number whose comma may as well group digits.
	thousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)
)

// ClassKey is the form under which spellings are one class: beside case and outer spaces,
// it ignores differences that cannot be seen, such as how an accent is encoded.
func ClassKey(text string) string { return label.Fold(norm.NFKC.String(text)) }

// parseNumber reads a number with a decimal point or a decimal comma.
func parseNumber(text string) (float64, bool) {
	text = strings.Replace(width.Fold.String(strings.Trim(text, "$€£¥ ")), "−", "-", 1)
	text, percent := strings.CutSuffix(text, "%")
	text = strings.TrimSpace(text)
	if !decimal.MatchString(text) {
		return 0, false
	}
	n, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if percent {
		n /= 100 // as a workbook stores it
	}
	return n, err == nil && !math.IsInf(n, 0)
}

// parseBool also reads 1 and 0 however a spreadsheet has formatted them.
func parseBool(text string) (value, ok bool) {
	if b, ok := label.ParseBool(ClassKey(text)); ok {
		return b, true
	}
	n, ok := parseNumber(text)
	return n == 1, ok && (n == 0 || n == 1)
}

func isNumber(text string) bool { _, ok := parseNumber(text); return ok }
func isBool(text string) bool   { _, ok := parseBool(text); return ok }

var totalWords = []string{"total", "totals", "grand total", "subtotal", "sum", "average", "mean", "count"}

// isTotal recognises the sums that people put under a sheet: a word, numbers and gaps.
func isTotal(cells []string) bool {
	named, gaps := false, false
	for _, cell := range cells {
		cell = strings.TrimSpace(cell)
		switch {
		case cell == "":
			gaps = true
		case named && isNumber(cell):
		case !named && len(cell) < 16 && slices.Contains(totalWords, strings.TrimSuffix(label.Fold(cell), ":")):
			named = true
		default:
			return false
		}
	}
	return named && gaps
}

// parseList reads a JSON or Python list of plain values.
func parseList(text string) (items []string, ok bool) {
	if !strings.HasPrefix(text, "[") {
		return nil, false
	}
	list := table.Literal(text)
	for _, item := range list.Array() {
		if item.IsArray() || item.IsObject() {
			return nil, false
		}
		items = append(items, strings.TrimSpace(table.Text(item)))
	}
	return items, list.IsArray()
}
