package store

import (
	"fmt"
	"os"
	"path"
	"slices"
)

// journalName holds the destination of an Archive that has begun and not ended.
const journalName = "runs/.archiving"

// Archive moves the named files and folders into runs/TO, or into runs/TO-2 and so on
// when that is taken. Missing names are skipped.
//
// Names move in order. Put last the file whose presence makes you call Archive: after a
// kill half-way it is then still there, and the next call finishes the same move.
func (s *Store) Archive(to string, names ...string) error {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !exists(s.Path(name)) })
	if len(names) == 0 {
		return nil
	}
	dest, ok := s.unfinishedArchive(names)
	if !ok {
		dest = path.Join("runs", to)
		for n := 2; exists(s.Path(dest)); n++ {
			dest = path.Join("runs", fmt.Sprintf("%s-%d", to, n))
		}
		if err := s.WriteFile(journalName, []byte(dest)); err != nil {
			return err
		}
	}
	for _, name := range names {
		moved := path.Join(dest, name)
		if err := s.makeParent(moved); err != nil {
			return err
		}
		if err := os.Rename(s.Path(name), s.Path(moved)); err != nil {
			return unwritable(s.Path(moved), err)
		}
	}
	return os.Remove(s.Path(journalName))
}

// unfinishedArchive returns the destination of a killed Archive, unless going on with it
// would overwrite something: then that move had ended, and these files are a later run's.
func (s *Store) unfinishedArchive(names []string) (string, bool) {
	journal, err := s.ReadFile(journalName)
	if err != nil {
		return "", false
	}
	dest := string(journal)
	return dest, !slices.ContainsFunc(names, func(name string) bool { return exists(s.Path(path.Join(dest, name))) })
}
