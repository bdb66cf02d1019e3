package run

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/stats"
)

// Finished is a fit that has a measured judge. It is what every command after fit takes.
type Finished struct {
	Folder Folder
	Config *Config
	// Prompt is the judge that Config's scores are about.
	Prompt *judge.Prompt
}

// ErrNoJudge is in the error of a Load from a folder in which no fit has finished.
var ErrNoJudge = errors.New("there is no fitted judge")

// Load holds the folder of a finished fit, and reads it. An empty dir is the usual one. The caller must close it.
func Load(dir string) (*Finished, error) { return load(dir, Folder.Current) }

// LoadUnchecked is Load, and takes a judge that someone has changed since it was measured.
func LoadUnchecked(dir string) (*Finished, error) { return load(dir, Folder.finished) }

func load(dir string, read func(Folder) (*Finished, error)) (*Finished, error) {
	f, err := OpenExisting(dir)
	if err != nil {
		return nil, err
	}
	finished, err := read(f)
	if err == nil && finished == nil {
		err = problem.New(problem.Usage, "%w, since the fit in %s has not finished", ErrNoJudge, f.Path("")).Try("run the same judgefit fit command again to resume it")
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return finished, nil
}

// OpenExisting is Open for a folder that has had a run. An empty dir is the usual one.
func OpenExisting(dir string) (Folder, error) {
	dir = cmp.Or(dir, DefaultDir)
	_, noConfig := os.Stat(filepath.Join(dir, ConfigFile))
	_, noRuns := os.Stat(filepath.Join(dir, runsDir))
	if !errors.Is(noConfig, fs.ErrNotExist) {
		return Open(dir)
	}
	if inner, _ := fs.Glob(os.DirFS(dir), "*/"+ConfigFile); len(inner) > 0 {
		return Folder{}, problem.New(problem.Usage, "%s holds one judge for each label", dir).Try("pick one, as in --dir %s", filepath.Join(dir, filepath.Dir(inner[0])))
	}
	if noRuns == nil {
		return Open(dir)
	}
	return Folder{}, problem.New(problem.Usage, "%w in %s", ErrNoJudge, dir).Try("run judgefit fit first, or name its run folder with --dir")
}

// Current returns the folder's finished fit, or nil if it has none.
func (f Folder) Current() (*Finished, error) {
	r, err := f.finished()
	if r == nil {
		return nil, err
	}
	if err := r.CheckSeal(); err != nil {
		return nil, err
	}
	return r, nil
}

// finished is Current, without the check that the judge is the measured one.
func (f Folder) finished() (*Finished, error) {
	c, err := f.Config()
	if err != nil || c == nil || !c.Finished() {
		return nil, err
	}
	prompt, err := judge.Compile(*c.Judge)
	if err != nil {
		return nil, err
	}
	return &Finished{Folder: f, Config: c, Prompt: prompt}, nil
}

// Close lets go of the folder, every file of which is already whole.
func (r *Finished) Close() { _ = r.Folder.Close() }

// Save writes config.json.
func (r *Finished) Save() error { return r.Folder.Save(r.Config) }

// Schemas lists the labels as the judge predicts them.
func (c *Config) Schemas() []label.Schema {
	schemas := make([]label.Schema, len(c.Labels))
	for i, l := range c.Labels {
		schemas[i] = l.Schema
	}
	return schemas
}

// Scorers lists each label's scorer.
func (c *Config) Scorers() []stats.Scorer {
	scorers := make([]stats.Scorer, len(c.Labels))
	for i, l := range c.Labels {
		scorers[i] = l.Scorer
	}
	return scorers
}
