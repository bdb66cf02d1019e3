package run

import (
	"io/fs"
	"os"
	"slices"
)

// suggestedFile lists the interactions that were picked from a queue, which has no column to mark them in.
const suggestedFile = "suggested.json"

// AddSuggested records that these rows of a queue were picked for what they teach.
func (f Folder) AddSuggested(ids []string) error {
	var all []string
	if err := f.readIfPresent(suggestedFile, &all); err != nil {
		return err
	}
	all = append(all, ids...)
	slices.Sort(all)
	return f.WriteJSON(suggestedFile, slices.Compact(all))
}

// Suggested gives the ids that were picked from this folder, or from that of one label's judge inside it.
func (f Folder) Suggested() (map[string]bool, error) {
	inner, _ := fs.Glob(os.DirFS(f.Path("")), "*/"+suggestedFile) // the pattern is well formed
	picked := map[string]bool{}
	for _, name := range append(inner, suggestedFile) {
		var ids []string
		if err := f.readIfPresent(name, &ids); err != nil {
			return nil, err
		}
		for _, id := range ids {
			picked[id] = true
		}
	}
	return picked, nil
}
