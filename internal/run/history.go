package run

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/problem"
)

// runsDir holds the runs that are not current.
const runsDir = "runs"

// ownFiles are what one run has to itself. config.json comes last, since a run counts once it is there.
var ownFiles = []string{EvidenceFile, "corpus", "prompts", "predictions", "errors", standInsFile, fittedOnFile, ScoresFile, MarkdownFile, PageFile, EvaluatorFile, ConfigFile}

// NextID is the id of a run that follows the run with another id. what sets it apart from any other that does.
func NextID(previous, what string) string {
	sum := sha256.Sum256([]byte(previous + "\x00" + what))
	return hex.EncodeToString(sum[:8])
}

// Home is the folder that holds the current run, and the split and replies that all runs share.
// That is f, unless f is a run under runs/.
func (f Folder) Home() Folder {
	dir, _ := filepath.Abs(f.Path("")) // without a working directory nothing here could be read
	top, _ := filepath.Abs(f.Top().Path(""))
	if dir != top && filepath.Base(filepath.Dir(dir)) == runsDir {
		return Folder{f.Sub("../..")}
	}
	return f
}

func archiveName(c *Config) string {
	return c.Started.Format("2006-01-02-150405") + "-" + c.ShortID()
}

// Retire moves a run's own files under runs/.
func (f Folder) Retire(c *Config) error { return f.Archive(archiveName(c), ownFiles...) }

// Aside is where a run is written that is not to become the current one. The same run again takes its own place.
func (f Folder) Aside(c *Config) Folder {
	if same, err := f.Judge(c.ID); err == nil {
		return same.Folder
	}
	return Folder{f.Home().Sub(path.Join(runsDir, archiveName(c)))}
}

// Judges lists the folder's finished runs, oldest first. They are not checked against their scores.
func (f Folder) Judges() ([]*Finished, error) {
	home := f.Home()
	configs, _ := fs.Glob(os.DirFS(home.Path("")), path.Join(runsDir, "*", ConfigFile))
	var all []*Finished
	for _, name := range append([]string{ConfigFile}, configs...) {
		r, err := Folder{home.Sub(path.Dir(name))}.finished()
		if err != nil {
			return nil, err
		}
		// A kill in the middle of MakeCurrent leaves a run in two places.
		if r != nil && !slices.ContainsFunc(all, func(other *Finished) bool {
			return other.Config.ID == r.Config.ID && other.Prompt.Hash() == r.Prompt.Hash()
		}) {
			all = append(all, r)
		}
	}
	slices.SortStableFunc(all, func(a, b *Finished) int { return a.Config.Started.Compare(b.Config.Started) })
	return all, nil
}

// Judge finds the finished run whose id starts with id.
func (f Folder) Judge(id string) (*Finished, error) {
	all, err := f.Judges()
	if err != nil {
		return nil, err
	}
	var found []*Finished
	var ids []string
	for _, r := range all {
		ids = append(ids, r.Config.ShortID())
		if id != "" && (strings.HasPrefix(r.Config.ID, id) || filepath.Base(r.Folder.Path("")) == id) {
			found = append(found, r)
		}
	}
	switch {
	case len(all) == 0:
		return nil, problem.New(problem.Usage, "there is no fitted judge in %s", f.Path("")).Try("run judgefit fit first, or name its run folder with --dir")
	case len(found) == 0:
		return nil, problem.New(problem.Usage, "%s has no run %q", f.Home().Path(""), id).Try("its runs are %s; judgefit history describes them", strings.Join(ids, ", "))
	case len(found) > 1:
		return nil, problem.New(problem.Usage, "%q fits %d runs", id, len(found)).Try("give more of the id, or the name of the run's folder under %s", f.Home().Path(runsDir))
	}
	return found[0], found[0].CheckSeal()
}

// ShortID is enough of the run's id to name it.
func (c *Config) ShortID() string { return c.ID[:min(len(c.ID), 8)] }

// IsCurrent reports whether the run is the one that commands use by default.
func (r *Finished) IsCurrent() bool { return r.Folder.Path("") == r.Folder.Home().Path("") }

// MakeCurrent moves the current run under runs/, and this one into its place. It copies before it
// deletes, so a kill at any point loses neither.
func (r *Finished) MakeCurrent() error {
	if r.IsCurrent() {
		return nil
	}
	home := r.Folder.Home()
	current, err := home.Config()
	if err != nil {
		return err
	}
	if current != nil {
		if err := home.Retire(current); err != nil {
			return err
		}
	}
	if err := r.CopyTo(home); err != nil {
		return err
	}
	old := r.Folder
	r.Folder = home
	for _, name := range slices.Backward(ownFiles) {
		if err := os.RemoveAll(old.Path(name)); err != nil {
			return err
		}
	}
	_ = os.Remove(old.Path("")) // it stays if it holds anything else
	return nil
}

// CopyTo copies the run's own files into another folder.
func (r *Finished) CopyTo(to Folder) error { return r.copyFiles(to, ownFiles...) }

func (r *Finished) copyFiles(to Folder, names ...string) error {
	from := os.DirFS(r.Folder.Path(""))
	for _, own := range names {
		err := fs.WalkDir(from, own, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(from, name)
			if err != nil {
				return err
			}
			return to.WriteFile(name, data)
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
