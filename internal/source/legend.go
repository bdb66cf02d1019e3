package source

import "regexp"

// A table may have a legend: a line under its header with each column's unit or meaning.

// unit matches a cell that can only describe its column.
var unit = regexp.MustCompile(`(?i)^(\(.{1,40}\)|\[[^"'{\]]{1,40}\]|:?[-=]{3,}:?|(free )?text|str(ing)?|int(eger)?|float|number|bool(ean)?|[\w ]{1,12}( ?/ ?[\w ]{1,12})+|\d+ ?(-|–|to) ?\d+)$`)

// minForLegend is the fewest other cells that show what a column usually holds.
const minForLegend = 8

// findLegends marks the first lines that are legends, and reports whether there is one.
func (g *grid) findLegends() bool {
	for at, ln := range g.heads {
		if g.isLegend(ln) {
			g.legends[at] = true
		}
	}
	return len(g.legends) > 0
}

// isLegend looks at the columns of numbers and of classes. A legend has none of their values.
// It has words over numbers and in one more such column, or else nothing but units.
func (g *grid) isLegend(ln line) bool {
	odd, overNumbers, allUnits := 0, false, true
	for i, c := range g.columns {
		cell := ln.trimmed(i)
		if cell == "" {
			continue
		}
		allUnits = allUnits && unit.MatchString(cell)
		same, others := c.split(func(text string) bool { return text == cell })
		_, words := others.split(isNumber)
		numbers, classes := words.filled == 0, len(others.spellings)*4 <= others.filled
		switch {
		case others.filled < minForLegend || !numbers && !classes:
		case same.filled > g.files || numbers && isNumber(cell) || isBool(cell) || isPlaceholder(cell):
			return false
		default:
			odd, overNumbers = odd+1, overNumbers || numbers
		}
	}
	return odd > 0 && allUnits || odd > 1 && overNumbers
}
