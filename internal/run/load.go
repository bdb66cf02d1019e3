package run

import (
	"errors"
	"io/fs"
	"os"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/store"
)

// Run is a finished fit with everything that a report shows. A folder checked out of
// git has no Rows and no Errors.
type Run struct {
	*Config
	Rows []Row
	// Errors is the writer's reading of the winner's train errors, label by label.
	Errors []Diagnosis
	// Prompts holds both messages of each version that was tried.
	Prompts map[string]string
}

// Row is a labelled row and what the winner said of it.
type Row struct {
	corpus.Row
	Payload string
	Holdout bool
	// Passes are those of the final measurement where it covers the row, else the loop's. They lack Raw.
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
	for _, name := range []string{c.BestVersion, FinalName} {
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
