package run

import (
	"errors"
	"io/fs"
	"os"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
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
	// Passes are those of the final measurement where it covers the row, else the loop's.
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
	lines, err := store.ReadLines[RowLine](f.Store, RowsFile)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	} else if err != nil {
		return nil, err
	}
	passes := map[string][]judge.Pass{}
	for _, name := range []string{c.BestVersion, FinalName} {
		made, err := store.ReadLines[PassLine](f.Store, predictionsFile(name))
		if err != nil {
			return nil, err
		}
		for _, line := range made {
			if line.Run == 0 {
				passes[line.ID] = nil
			}
			passes[line.ID] = append(passes[line.ID], line.pass(c.Labels))
		}
	}
	r.Rows = make([]Row, len(lines))
	for i, line := range lines {
		r.Rows[i] = line.row(c.Labels)
		r.Rows[i].Passes = passes[line.ID]
	}
	return r, nil
}

// HasRows reports whether the rows are here, which they are not in a folder checked out of git.
func (f Folder) HasRows() bool {
	_, err := os.Stat(f.Path(RowsFile))
	return err == nil
}

// Sides returns the rows on each side of the split.
func (r *Run) Sides() (train corpus.Train, holdout corpus.Holdout) {
	for _, row := range r.Rows {
		if row.Holdout {
			holdout = append(holdout, row.Row)
		} else {
			train = append(train, row.Row)
		}
	}
	return train, holdout
}
