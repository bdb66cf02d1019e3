package fitting

import (
	"context"
	"errors"
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
)

// mostDisputed is how many of the rows that were left out as disputed get a verdict.
const mostDisputed = 100

// disputedSample is a random sample of the disputed rows that nothing in train is related to.
func (j *job) disputedSample() []corpus.Row {
	inTrain := map[string]bool{}
	for _, row := range j.train {
		for _, key := range row.Keys {
			inTrain[key] = true
		}
	}
	var sample []corpus.Row
	for _, row := range measure.Shuffled(j.corpus.Disputed) {
		if len(sample) == mostDisputed {
			break
		}
		_, readable := j.plain.Render(row.Content)
		related := j.sides.Trained(row) || slices.ContainsFunc(row.Keys, func(key string) bool { return inTrain[key] })
		if readable && !related && !row.Suggested {
			sample = append(sample, row)
		}
	}
	return sample
}

// compareWithReviewers sets how often the judge agrees with a reviewer, beside how often another
// reviewer does. The disputed rows get a verdict for it, since without them the reviewers would
// seem always to agree. A limit on calls that leaves no room for those leaves the figure out.
func (j *job) compareWithReviewers(ctx context.Context, m *run.Measurement, labels []run.Label) error {
	disputed, err := j.judge.Runner.Judge(ctx, "Judging the disputed rows", m.Prompt, j.disputedSample(), measure.Exactly(1))
	if errors.Is(err, model.ErrBudget) {
		return nil
	}
	if err != nil {
		return err
	}
	for i := range labels {
		used, _ := panels(m.OfJudge(), j.corpus.Rows, i)
		leftOut, complete := panels(disputed, j.corpus.Disputed, i)
		if len(used) > 0 && complete {
			labels[i].AgainstReviewers = labels[i].Scorer.AgreementWithReviewers(append(used, leftOut...))
		}
	}
	return nil
}

// panels takes the verdicts on rows that several reviewers answered, and weighs them to stand
// for all such rows. It reports whether they can, which they cannot if there is none.
func panels(verdicts measure.Verdicts, all []corpus.Row, i int) (found []stats.Panel, complete bool) {
	population := 0
	for _, row := range all {
		if row.Truth[i].Opinions != nil && !row.Suggested {
			population++
		}
	}
	for _, v := range verdicts {
		if opinions := v.Row.Truth[i].Opinions; opinions != nil {
			found = append(found, stats.Panel{Group: v.Row.Group, Reviewers: opinions, Judge: v.First(i)})
		}
	}
	for n := range found {
		found[n].Weight = float64(population) / float64(len(found))
	}
	return found, len(found) > 0 || population == 0
}
