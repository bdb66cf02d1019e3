package table

import (
	"regexp"
	"strings"
)

var signedNumber = regexp.MustCompile(`^[-+](\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?$`)

// Guard puts an apostrophe before a CSV cell that a spreadsheet would run as a formula.
// One that has apostrophes there already gets another, so that Unguard is exact.
func Guard(cell string) string {
	if guarded(cell) {
		return "'" + cell
	}
	return cell
}

// Unguard returns the cell that Guard was given.
func Unguard(cell string) string {
	if guarded(cell) {
		return strings.TrimPrefix(cell, "'")
	}
	return cell
}

func guarded(cell string) bool {
	bare := strings.TrimLeft(cell, "'")
	return bare != "" && strings.IndexByte("=+-@\t\r\n", bare[0]) >= 0 && !signedNumber.MatchString(bare)
}
