package answers

import (
	"cmp"
	"slices"

	"github.com/judgefit/judgefit/internal/trace"
)

// Ref points to a row by what it says, so that it holds when the source is sorted,
// renumbered or given more columns. It quotes nothing of the row but its id.
type Ref struct {
	trace.Fingerprint
	// ID decides only between rows that say the same.
	ID string `json:"id,omitempty"`
}

// RefOf points to a row.
func RefOf(row trace.Row) Ref { return Ref{row.Fingerprint, row.ID} }

// Locator finds the rows that entries point to.
type Locator struct {
	rows []trace.Row
	// byKey lists the rows of each key, and byID finds one of them at once.
	byKey map[string][]int
	byID  map[[2]string]int
}

// NewLocator indexes those of the rows that some entry may point to.
func NewLocator(rows []trace.Row, entries []Entry) Locator {
	l := Locator{rows: rows, byKey: map[string][]int{}, byID: map[[2]string]int{}}
	wanted := Keys(entries)
	for i, row := range rows {
		if key := row.Fingerprint.Key; wanted[key] {
			l.byKey[key] = append(l.byKey[key], i)
			l.byID[[2]string{key, row.ID}] = i
		}
	}
	return l
}

// Keys is the set of keys that the entries point to.
func Keys(entries []Entry) map[string]bool {
	keys := map[string]bool{}
	for _, e := range entries {
		if e.Key != "" {
			keys[e.Key] = true
		}
	}
	return keys
}

// Find returns the index of a row that says what the reviewer read. A column that only one
// of the two has does not count.
func (l Locator) Find(ref Ref) (int, bool) {
	saysTheSame := func(i int) bool {
		for name, hash := range l.rows[i].Fingerprint.Columns {
			if cmp.Or(ref.Columns[name], hash) != hash {
				return false
			}
		}
		return true
	}
	if i, ok := l.byID[[2]string{ref.Key, ref.ID}]; ok && saysTheSame(i) {
		return i, true
	}
	candidates := l.byKey[ref.Key]
	if n := slices.IndexFunc(candidates, saysTheSame); n >= 0 {
		return candidates[n], true
	}
	return 0, false
}
