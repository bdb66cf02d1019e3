package fitting

import (
	"slices"

	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/writer"
)

// iteration is an attempt as the run folder records it.
func iteration(plan fit.Plan, a *fit.Attempt) run.Iteration {
	it := run.Iteration{
		Number: a.Number, Version: a.Name, Label: plan.Targets[a.Label].Task.Label.Name, Change: a.Change, Bucket: a.Bucket,
		OnUnseenRows: !plan.Exhaustive, RowsScored: a.RowsScored,
		Decision: a.Decision, Basis: a.Basis, Why: a.Why, LikelyLuck: a.LikelyLuck, Start: a.Start, End: a.End,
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
	it.RowsScored = len(a.Version.Verdicts)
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

// recordResult puts the end of the fit into the config.
func (j *job) recordResult(result *fit.Result) {
	c, best := j.config, result.Best
	c.BestVersion, c.BestHeadline, c.StopReason = best.Name, best.Scores[0].Headline, result.StopReason
	c.BestIteration = result.Attempts[slices.IndexFunc(result.Attempts, func(a *fit.Attempt) bool { return a.Version == best })].Number
	c.ShipsPlain = result.ShipsPlain
	c.Warnings = append(c.Warnings, result.Warnings...)
	for i := range c.Labels {
		c.Labels[i].MinDelta, c.Labels[i].Suspect = result.MinDelta[i], result.Slips[i]
	}
}

// save writes the whole run into its folder, and config.json last.
func (j *job) save(r *run.Finished, o *outcome) error {
	c := r.Config
	if err := r.Folder.SaveRows(c, r.Prompt, j.split.Train, j.split.Holdout); err != nil {
		return err
	}
	for _, a := range o.fitted.Attempts {
		if err := saveVersion(r, a.Version); err != nil {
			return err
		}
	}
	if err := r.Folder.SaveFittedOn(o.fittedOn); err != nil {
		return err
	}
	if o.start != nil {
		if err := r.Folder.SaveVerdicts(c, run.FinalV0Name, o.start, o.start.Score(c.Scorers())); err != nil {
			return err
		}
	}
	if err := r.Record(o.measured); err != nil {
		return err
	}
	c.Status, c.Calls = run.Fitted, j.budget.Meter.Run()
	return r.Save()
}

// saveVersion writes a version's prompt, and its predictions and errors as far as it has them. v may be nil.
func saveVersion(r *run.Finished, v *fit.Version) error {
	if v == nil {
		return nil
	}
	if err := r.Folder.SavePrompt(v.Name, v.Prompt); err != nil || v.Verdicts == nil {
		return err
	}
	if err := r.Folder.SaveVerdicts(r.Config, v.Name, v.Verdicts, v.Scores); err != nil {
		return err
	}
	var read []writer.Diagnosis
	for _, d := range v.Diagnoses {
		if d != nil {
			read = append(read, *d)
		}
	}
	if read == nil {
		return nil
	}
	return r.Folder.SaveDiagnoses(v.Name, read)
}
