package run

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/problem"
)

// shortID is how much of a run's id people are shown.
const shortID = 8

// ShortID is the start of the run's id, which names it in a folder.
func (c *Config) ShortID() string { return c.ID[:min(len(c.ID), shortID)] }

// Judges lists the folder's finished fits: the current one, and then those under runs/, newest first.
func (f Folder) Judges() ([]*Finished, error) {
	earlier, _ := fs.Glob(os.DirFS(f.Path("")), "runs/*/"+ConfigFile) // the pattern is well formed
	slices.Reverse(earlier)
	folders := []Folder{f}
	for _, name := range earlier {
		folders = append(folders, Folder{f.Sub(path.Dir(name))})
	}
	var judges []*Finished
	for _, folder := range folders {
		judge, err := folder.Current()
		if err != nil {
			return nil, err
		}
		if judge != nil {
			judges = append(judges, judge)
		}
	}
	return judges, nil
}

// Judge finds the newest of the folder's judges with an id that starts so. It is held by the folder, and needs no Close.
func (f Folder) Judge(id string) (*Finished, error) {
	judges, err := f.Judges()
	if err != nil {
		return nil, err
	}
	var found *Finished
	var ids []string
	for _, judge := range judges {
		ids = append(ids, judge.Config.ShortID())
		switch {
		case id == "" || !strings.HasPrefix(judge.Config.ID, id):
		case found == nil:
			found = judge
		case found.Config.ID != judge.Config.ID:
			return nil, problem.New(problem.Usage, "several judges have an id that starts with %q", id).Try("give more of it")
		}
	}
	if found != nil {
		return found, nil
	}
	unknown := problem.New(problem.Usage, "%s has no judge %q", f.Path(""), id)
	if ids == nil {
		return nil, unknown.Try("it has no finished fit; run judgefit fit first, or name another folder with --dir")
	}
	return nil, unknown.Try("its judges are %s", strings.Join(ids, ", "))
}
