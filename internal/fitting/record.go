package fitting

import (
	"slices"

	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/wordcount"
	"github.com/judgefit/judgefit/internal/writer"
)

// iteration is an attempt as the run folder records it.
func iteration(plan fit.Plan, a *fit.Attempt) run.Iteration {
	it := run.Iteration{
		Number: a.Number, Version: a.Name, Label: plan.Targets[a.Label].Task.Label.Name, Change: a.Change, Bucket: a.Bucket,
		Bound: a.Bound, RowsScored: a.RowsScored(),
		Decision: string(a.Decision), Basis: string(a.Basis), Why: a.Why, LikelyLuck: a.LikelyLuck, Start: a.Start, End: a.End,
	}
	if a.Parent != nil {
		it.Parent, it.ParentHash = a.Parent.Name, a.Parent.Prompt.Hash()
	}
	if a.Version == nil {
		return it
	}
	it.Hash = a.Version.Prompt.Hash()
	if a.OfEvidence {
		it.Changed = "evidence"
	} else if a.Parent != nil {
		it.Changed = "prompt"
	}
	scores := a.Version.Scores
	if !scores.Measured() {
		return it
	}
	it.Headline, it.FlipRate = scores[a.Label].Headline, scores[a.Label].FlipRate
	if a.Comparisons != nil {
		c := a.Comparisons[a.Label]
		it.Delta, it.McNemarP, it.Gained, it.Lost = new(c.Difference), new(c.P), len(c.Gained), len(c.Lost)
	}
	if len(plan.Targets) == 1 {
		return it
	}
	for i, target := range plan.Targets {
		change := run.LabelChange{Label: target.Task.Label.Name, Headline: scores[i].Headline}
		if a.Comparisons != nil {
			change.Delta = new(a.Comparisons[i].Difference)
		}
		it.Labels = append(it.Labels, change)
	}
	return it
}

func diagnosis(d writer.Diagnosis) run.Diagnosis {
	saved := run.Diagnosis{Label: d.Label, Errors: d.Errors}
	for _, b := range d.Buckets {
		bucket := run.Bucket{Name: b.Name, Pattern: b.Pattern}
		for _, note := range b.Rows {
			bucket.Rows = append(bucket.Rows, run.Note(note))
		}
		saved.Buckets = append(saved.Buckets, bucket)
	}
	return saved
}

// recordResult puts the end of the fit into the config.
func (j *job) recordResult(result *fit.Result) {
	c, best := j.config, result.Best
	c.BestVersion, c.BestHeadline, c.StopReason = best.Name, best.Scores[0].Headline, run.StopReason(result.StopReason)
	c.BestIteration = result.Attempts[slices.IndexFunc(result.Attempts, func(a *fit.Attempt) bool { return a.Version == best })].Number
	c.Warnings = append(c.Warnings, result.Warnings...)
	for i := range c.Labels {
		l := &c.Labels[i]
		l.MinDelta, l.Train, l.TrainErrors = result.MinDelta[i], &best.Scores[i], best.Diagnoses[i].Errors
		for _, bucket := range best.Diagnoses[i].Buckets {
			l.FailureModes = append(l.FailureModes, run.FailureMode{Name: bucket.Name, Pattern: bucket.Pattern, Rows: len(bucket.Rows)})
			for _, note := range bucket.Rows {
				if note.Suspect {
					l.Suspect = append(l.Suspect, note.ID)
				}
			}
		}
		if wordcount.Handles(l.Schema) && !j.judge.Local() {
			l.WordCount = new(l.Scorer.Summarize(wordcount.Baseline(best.Prompt, j.split.Train, j.split.Holdout, i).Observations(i)))
		}
	}
}

// save writes the whole run, and config.json last.
func (j *job) save(result *fit.Result, final *run.Final, best, draft measure.Verdicts) (*run.Finished, error) {
	c := j.config
	if err := j.folder.SaveRows(c, result.Best.Prompt, j.split.Train, j.split.Holdout); err != nil {
		return nil, err
	}
	for _, a := range result.Attempts {
		if err := j.saveVersion(a.Version); err != nil {
			return nil, err
		}
	}
	if draft != nil {
		scores := draft.Score(c.Scorers())
		if err := j.folder.SaveVerdicts(c, run.FinalV0Name, draft, scores); err != nil {
			return nil, err
		}
		for i, l := range c.Labels {
			moved := measure.Compare(l.Scorer, i, draft, best, measure.Verdict.First)
			if scores.Measured() {
				c.Labels[i].Improvement = &run.Improvement{First: scores[i].Deployable, Gained: len(moved.Gained), Lost: len(moved.Lost), McNemarP: moved.P}
			}
		}
	}
	finished := &run.Finished{Folder: j.folder, Config: c}
	if err := finished.RecordFinal(result.Best.Prompt, final, best); err != nil {
		return nil, err
	}
	c.Status, c.Calls = run.Fitted, j.budget.Meter.Run()
	return finished, finished.Save()
}

// saveVersion writes a version's prompt, and its predictions and errors as far as it has them. v may be nil.
func (j *job) saveVersion(v *fit.Version) error {
	if v == nil {
		return nil
	}
	if err := j.folder.SavePrompt(v.Name, v.Prompt); err != nil || v.Verdicts == nil {
		return err
	}
	if err := j.folder.SaveVerdicts(j.config, v.Name, v.Verdicts, v.Scores); err != nil {
		return err
	}
	var read []run.Diagnosis
	for _, d := range v.Diagnoses {
		if d != nil {
			read = append(read, diagnosis(*d))
		}
	}
	if read == nil {
		return nil
	}
	return j.folder.SaveDiagnoses(v.Name, read)
}
