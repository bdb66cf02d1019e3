package run

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/store"
	"github.com/judgefit/judgefit/internal/writer"
)

// Run is a finished fit with everything that a report shows. A folder checked out of
// git has no Rows and no Errors.
type Run struct {
	*Config
	Rows []Row
	// Errors is the writer's reading of the winner's train errors, label by label.
	Errors []writer.Diagnosis
	// Prompts holds both messages of each version that was tried.
	Prompts map[string]string
}

// Row is a labelled row and what the winner said of it.
type Row struct {
	corpus.Row
	Payload string
	Holdout bool
	// Passes are from a judge that had not read the row, but on the train rows of format 1. They lack Raw.
	Passes []judge.Pass
}

// Load reads the rest of a finished run.
func (f Folder) Load(c *Config) (*Run, error) {
	r := &Run{Config: c, Prompts: map[string]string{}}
	for _, it := range c.Iterations {
		text, err := f.ReadFile(promptFile(it.Version))
		if it.Hash != "" && err == nil {
			r.Prompts[it.Version] = string(text)
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if err := f.readIfPresent(errorsFile(c.BestVersion), &r.Errors); err != nil {
		return nil, err
	}
	if !f.HasRows() {
		return r, nil
	}
	passes := map[string][]judge.Pass{}
	for _, name := range c.predictions() {
		err := store.ReadLines(f.Store, predictionsFile(name), func(line PassLine) {
			if line.Run == 0 {
				passes[line.ID] = nil
			}
			passes[line.ID] = append(passes[line.ID], line.pass(c.Labels))
		})
		if err != nil {
			return nil, err
		}
	}
	return r, store.ReadLines(f.Store, RowsFile, func(line RowLine) {
		row := line.row(c.Labels)
		row.Passes = passes[line.ID]
		r.Rows = append(r.Rows, row)
	})
}

// predictions names the files that hold each row's passes. A later one overrides an earlier.
func (c *Config) predictions() []string {
	switch {
	case !slices.ContainsFunc(c.Labels, func(l Label) bool { return l.Unseen != nil }):
		return []string{c.BestVersion, FinalName}
	case c.UnseenDescribesJudge || c.Settings.Exhaustive:
		return []string{UnseenName, FinalName}
	}
	// The last edit was tested on half of the rows.
	return []string{UnseenName, c.BestVersion, FinalName}
}

// HasRows reports whether the rows are here, which they are not in a folder checked out of git.
func (f Folder) HasRows() bool {
	_, err := os.Stat(f.Path(RowsFile))
	return err == nil
}

// Sides returns the run's rows on each side of the split, for measuring a changed judge.
func (r *Finished) Sides() (train corpus.Train, holdout corpus.Holdout, err error) {
	if !r.Folder.HasRows() {
		return nil, nil, problem.New(problem.Failed, "the changed judge has to be measured, and %s has no rows", r.Folder.Path("")).Try("run the fit again here; its rows are kept out of git")
	}
	err = store.ReadLines(r.Folder.Store, RowsFile, func(line RowLine) {
		row := line.row(r.Config.Labels)
		if row.Holdout {
			holdout = append(holdout, row.Row)
		} else {
			train = append(train, row.Row)
		}
	})
	return train, holdout, err
}
