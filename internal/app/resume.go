package app

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/fit"
)

// begin makes the folder this run's: an earlier attempt is resumed, and another run moves aside.
func (j *job) begin() error {
	earlier, err := j.folder.Config()
	switch {
	case err != nil:
		return err
	case earlier != nil && earlier.ID == j.config.ID:
		j.earlier, j.loop.Earlier, j.config.Started = earlier, earlier.Iterations, earlier.Started
	case earlier != nil:
		j.notice("The folder holds a different run, which is moved under " + j.folder.Path("runs") + ".")
		if err := j.folder.Retire(earlier); err != nil {
			return err
		}
	}
	if err := j.folder.SaveSplit(j.stored); err != nil {
		return err
	}
	if err := j.checkpoint(); err != nil || j.earlier != nil && j.earlier.Finished() {
		return err
	}
	return j.folder.SaveRows(j.config, j.start, j.split.Train, j.split.Holdout)
}

// errDiverged stops a rerun that is about to give a finished run's version another prompt.
// A later release words prompts differently, and a row that was lost may be answered now.
var errDiverged = errors.New("the fit takes another path than before")

// startOver moves the finished run aside, and climbs again over the stored replies.
func (j *job) startOver(ctx context.Context) error {
	j.notice("The fit takes another path than before, so the earlier result is moved under " + j.folder.Path("runs") + ".")
	if err := j.folder.Retire(j.earlier); err != nil {
		return err
	}
	j.earlier, j.config.Iterations, j.config.Started = nil, nil, time.Now().UTC()
	if err := j.begin(); err != nil {
		return err
	}
	return j.fitAndMeasure(ctx)
}

// checkpoint saves an unfinished config, unless the folder holds more of this same run.
func (j *job) checkpoint() error {
	if j.earlier != nil && (j.earlier.Finished() || len(j.earlier.Iterations) > len(j.config.Iterations)) {
		return nil
	}
	return j.folder.Save(j.config)
}

// keepEarlier takes over the ending of an earlier attempt that had the same winner, so
// that the judge stays in the form that shipped and the holdout stays shut.
func (j *job) keepEarlier(o *fit.Outcome) bool {
	c, was := j.config, j.earlier
	if was == nil || !was.Finished() || !slices.ContainsFunc(was.Iterations, func(it fit.Iteration) bool {
		return it.Version == was.BestVersion && it.Version == o.Best.Name && it.Hash == o.Best.Prompt.Hash()
	}) {
		return false
	}
	if !j.folder.HasRows() {
		return false
	}
	j.recordOutcome(o)
	for i, l := range was.Labels {
		c.Labels[i].Score, c.Labels[i].PassFail, c.Labels[i].Improvement = l.Score, l.PassFail, l.Improvement
	}
	c.Judge, c.Final, c.FidelityGap, c.Evaluator, c.DataNote = was.Judge, was.Final, was.FidelityGap, was.Evaluator, was.DataNote
	// What was settled after the fit stands, unless a flag now says otherwise.
	d := &j.settings.Datadog
	d.EvalName, d.Sampling = cmp.Or(d.EvalName, was.Settings.EvalName), cmp.Or(d.Sampling, was.Settings.Sampling)
	if c.Evaluator != nil {
		c.Settings.Datadog = was.Settings.Datadog
	}
	return true
}

// identity hashes what makes this run this run. Limits, concurrency and publishing
// settings are left out, since they may change on a resume. It takes only the user's
// words, and values in the form that the folder stores, so that a later release agrees.
func (j *job) identity(given *evidence.Map) string {
	s, h := j.settings, sha256.New()
	encoder := json.NewEncoder(h)
	parts := []any{
		j.corpus.Labels, s.Framing, s.Notes, j.loop.Start.Rubric.Own, given, s.Scope, s.Filter,
		s.Model, cmp.Or(s.WriterModel, s.Model), j.crew.url, s.Runs, s.Candidates, s.Exhaustive,
	}
	for _, target := range j.loop.Targets {
		parts = append(parts, target.Scorer, target.Task.Question, target.Task.Review)
	}
	for _, side := range [][]corpus.Row{j.split.Train, j.split.Holdout} {
		parts = append(parts, len(side))
		for _, row := range slices.SortedFunc(slices.Values(side), func(a, b corpus.Row) int { return cmp.Compare(a.ID, b.ID) }) {
			parts = append(parts, row.ID, row.ContentID, row.Group, row.Content)
			for _, truth := range row.Truth {
				parts = append(parts, truth.Value, truth.App, truth.Reason, truth.Raters)
			}
		}
	}
	for _, part := range parts {
		_ = encoder.Encode(part) // plain data, into a hash
	}
	return hex.EncodeToString(h.Sum(nil)[:8])
}
