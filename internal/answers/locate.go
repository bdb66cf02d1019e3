package answers

import (
	"cmp"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

// Ref points to a row by what it says, so that it holds when the source is sorted,
// renumbered or given more columns. It quotes nothing of the row but its id.
type Ref struct {
	// Key is a hash of the input, the output and the spans.
	Key string `json:"row,omitempty"`
	// Context has a hash of each context column, by its name.
	Context map[string]string `json:"context,omitempty"`
	// ID decides only between rows that say the same.
	ID string `json:"id,omitempty"`
}

// KeyOf is the Key of a row. It is empty for one that says nothing.
func KeyOf(row trace.Row) string {
	main := row.Content
	main.Input, main.Output, main.Fields = norm.NFC.String(main.Input), norm.NFC.String(main.Output), nil
	if key := corpus.Identity(main, label.Grader); key != "" {
		return key
	}
	return corpus.Identity(row.Content, label.Grader)
}

// RefOf points to a row.
func RefOf(row trace.Row) Ref {
	return Ref{Key: KeyOf(row), Context: contextOf(row), ID: row.ID}
}

func contextOf(row trace.Row) map[string]string {
	hashes := map[string]string{}
	for _, field := range row.Content.Fields {
		hashes[label.Fold(field.Name)] = corpus.Identity(trace.Content{Input: norm.NFC.String(field.Text)}, label.Grader)
	}
	return hashes
}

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
	if len(wanted) == 0 {
		return l
	}
	for i, row := range rows {
		if key := KeyOf(row); wanted[key] {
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

// Find returns the index of a row that says what the reviewer read. A context column that
// only one of the two has does not count.
func (l Locator) Find(ref Ref) (int, bool) {
	sameContext := func(i int) bool {
		for name, hash := range contextOf(l.rows[i]) {
			if cmp.Or(ref.Context[name], hash) != hash {
				return false
			}
		}
		return true
	}
	if i, ok := l.byID[[2]string{ref.Key, ref.ID}]; ok && sameContext(i) {
		return i, true
	}
	candidates := l.byKey[ref.Key]
	if n := slices.IndexFunc(candidates, sameContext); n >= 0 {
		return candidates[n], true
	}
	return 0, false
}
