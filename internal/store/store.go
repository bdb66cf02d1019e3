// Package store is the run folder: private files that are replaced atomically, a lock
// that admits one process, and append-only logs. It knows no domain type. Start with
// Open. Names are relative to the folder and use forward slashes.
package store

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/judgefit/judgefit/internal/problem"
)

const (
	dirMode  = 0o700
	fileMode = 0o600

	lockName   = ".judgefit.lock"
	tempName   = ".judgefit.tmp"
	ignoreName = ".gitignore"

	// ignoreMark identifies a run folder that came out of git, and so has no lock file.
	ignoreMark = "# This is a judgefit run folder."
	// The rules are an allow-list, so that a file added later is private until it is named here.
	ignoreRules = ignoreMark + `
# Only files that quote no row and no reviewer are let into git.
*
!*/
!.gitignore
!config.json
!evidence_map.json
!scores.json
!report.md
!evaluator_config.json
!split.json
!holdout_log.json
!suggested.json
!stand_ins.json
!fitted_on.json
!**/prompts/*.md
`
)

// Store is a locked run folder, or a folder inside one. It is safe for concurrent use.
type Store struct {
	dir  string
	root string
	lock *flock.Flock // nil in a Sub, which leaves the lock to its parent
}

// Open creates the run folder if need be, and holds it until Close. A folder inside a
// run folder is held by that folder's lock. Any other folder must be empty.
func Open(dir string) (*Store, error) {
	root, found := enclosingRunFolder(dir)
	if !found {
		root = dir
		if err := checkEmpty(dir); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(dir, dirMode); err != nil {
		return nil, unwritable(dir, err)
	}
	lock := flock.New(filepath.Join(root, lockName), flock.SetPermissions(fileMode))
	held, err := lock.TryLock()
	if err != nil {
		return nil, unwritable(dir, err)
	}
	if !held {
		return nil, problem.New(problem.Failed, "another judgefit process is using the run folder %s", root).
			Try("wait for it to finish, or choose another folder with --dir")
	}
	s := &Store{dir: dir, root: root, lock: lock}
	if err := s.prepare(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// prepare clears what a killed process left half written, which also proves that the
// folder can be written to before anything is paid for.
func (s *Store) prepare() error {
	temp := filepath.Join(s.root, tempName)
	if err := os.RemoveAll(temp); err != nil {
		return unwritable(s.root, err)
	}
	if err := os.Mkdir(temp, dirMode); err != nil {
		return unwritable(s.root, err)
	}
	top := s.Top()
	if exists(top.Path(ignoreName)) {
		return nil
	}
	return top.WriteFile(ignoreName, []byte(ignoreRules))
}

// Close lets go of the folder. On a Sub it does nothing.
func (s *Store) Close() error {
	if s.lock == nil || !s.lock.Locked() {
		return nil
	}
	_ = os.Remove(filepath.Join(s.root, tempName)) // if it stays, the next Open clears it
	return s.lock.Unlock()
}

// Path returns where the named file is, or would be.
func (s *Store) Path(name string) string {
	return filepath.Join(s.dir, filepath.FromSlash(name))
}

// Sub returns a subfolder under the same lock. It is created by the first write.
func (s *Store) Sub(name string) *Store {
	return &Store{dir: s.Path(name), root: s.root}
}

// Top returns the run folder that s is, or is inside of, under the same lock.
func (s *Store) Top() *Store { return &Store{dir: s.root, root: s.root} }

func enclosingRunFolder(dir string) (string, bool) {
	if isRunFolder(dir) {
		return dir, true
	}
	path, err := filepath.Abs(dir)
	if err != nil {
		return "", false
	}
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		if isRunFolder(parent) {
			return parent, true
		}
	}
	return "", false
}

func isRunFolder(dir string) bool {
	if exists(filepath.Join(dir, lockName)) {
		return true
	}
	rules, err := os.ReadFile(filepath.Join(dir, ignoreName))
	return err == nil && bytes.HasPrefix(rules, []byte(ignoreMark))
}

func checkEmpty(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return unwritable(dir, err)
	}
	for _, e := range entries {
		// The Finder leaves the first in any folder it shows; a rival process may just have made the second.
		if e.Name() != ".DS_Store" && e.Name() != lockName {
			return problem.New(problem.Usage, "%s holds %q and is not a judgefit run folder", dir, e.Name()).
				Try("give --dir a new or empty folder; nothing was changed in this one")
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func unwritable(path string, err error) error {
	return problem.New(problem.Failed, "cannot write to %s: %w", path, err).
		Try("check the folder's permissions and the free disk space, or choose another folder with --dir; then run the command again")
}
