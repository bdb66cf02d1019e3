package source

import (
	"fmt"
	"strings"

	"github.com/judgefit/judgefit/internal/source/table"
)

const (
	// maxSpellings is how many different cells of a column are counted. A label's type
	// shows long before, and memory stays constant.
	maxSpellings = 2000
	// maxSpelling is the length in bytes past which a cell is prose.
	maxSpelling = 1000
)

// tally counts the different cells of a column, in order of appearance.
type tally struct {
	spellings []spelling
	place     map[string]int
	filled    int
	// prose counts the cells that are too long to be a label's value.
	prose int
	// sample is the start of the first cell.
	sample string
}

type spelling struct {
	text  string
	count int
	first table.Place
}

func (t *tally) add(cell string, at table.Place, count int) {
	cell = strings.TrimSpace(cell)
	if cell == "" {
		return
	}
	if t.filled == 0 {
		t.sample = fmt.Sprintf("%.200s", cell)
	}
	t.filled += count
	if len(cell) > maxSpelling {
		t.prose += count
	} else if i, seen := t.place[cell]; seen {
		t.spellings[i].count += count
	} else if len(t.spellings) < maxSpellings {
		if t.place == nil {
			t.place = map[string]int{}
		}
		cell = strings.Clone(cell) // or it would pin its whole line
		t.place[cell] = len(t.spellings)
		t.spellings = append(t.spellings, spelling{cell, count, at})
	}
}

// counted is the number of cells that the spellings stand for.
func (t *tally) counted() (n int) {
	for _, s := range t.spellings {
		n += s.count
	}
	return n
}

// split separates the spellings for which match holds from the others.
func (t *tally) split(match func(string) bool) (yes, no tally) {
	for _, s := range t.spellings {
		if match(s.text) {
			yes.add(s.text, s.first, s.count)
		} else {
			no.add(s.text, s.first, s.count)
		}
	}
	return yes, no
}
