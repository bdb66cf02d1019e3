package table

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// headerSearch is how many filled lines may come before the header.
	headerSearch = 30
	// maxName is the length past which text is not taken for a column's name.
	maxName = 200
)

func blank(cell string) bool { return strings.TrimSpace(cell) == "" }

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if !blank(cell) {
			n++
		}
	}
	return n
}

// findHeader picks the header among the first lines, and counts its expected names.
// Titles and notes above a table are narrower than it, so the header is no later than
// the first of the fullest lines. Up to there, expected names decide.
func findHeader(lines []Record, expected map[string]bool) (index, known int) {
	fullest, most := 0, 0
	for i, line := range lines {
		if n := filled(line.Cells); n > most {
			fullest, most = i, n
		}
	}
	index = -1
	for i, line := range lines[:fullest+1] {
		names := 0
		for _, cell := range line.Cells {
			if len(cell) < maxName && expected[Key(cell)] {
				names++
			}
		}
		n := filled(line.Cells)
		wide := n >= most-1 && 2*n > most // a data frame's index column has no name
		if names > known && (wide || names > 1) || index < 0 && wide {
			index, known = i, names
		}
	}
	return max(index, 0), known
}

// header names the cells of the lines below it.
type header struct {
	line  int
	names []string
	// cells is the header as written, to recognise it where files were joined end to end.
	cells []string
}

func newHeader(line Record) (*header, error) {
	cells := line.Cells
	if len(cells) > MaxColumns {
		return nil, line.Place.Damaged("over the limit of %d columns", MaxColumns).Try("keep one row for each item, and only the columns that you need")
	}
	h := &header{line: line.Place.Line, cells: cells}
	for i, cell := range cells {
		name := strings.Join(strings.Fields(cell), " ")
		if name == "" {
			name = fmt.Sprintf("%s%d", Unnamed, i+1)
		}
		h.names = append(h.names, name)
	}
	return h, nil
}

// Unnamed begins the name given to a column whose header is blank.
const Unnamed = "unnamed column "

// name makes a record of a line. It reports false for a line that holds no data.
func (h *header) name(line Record) (Record, bool, error) {
	cells, width := line.Cells, len(h.names)
	if line.Place.Line <= h.line || filled(cells) == 0 || h.repeats(cells) {
		return line, false, nil
	}
	if len(cells) > width && filled(cells[width:]) > 0 {
		return line, false, line.Place.Damaged("%d cells, but the header on line %d has %d", len(cells), h.line, width).
			Try("put double quotes around a cell that holds the separator, or name the extra column")
	}
	line.Cells = cells[:min(len(cells), width)]
	line.Names = h.names[:len(line.Cells)]
	return line, true, nil
}

func (h *header) repeats(cells []string) bool {
	return slices.EqualFunc(cells, h.cells, func(a, b string) bool { return strings.TrimPrefix(a, "\ufeff") == b })
}
