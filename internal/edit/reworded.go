package edit

import (
	"context"
	"slices"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/roles"
	"github.com/judgefit/judgefit/internal/run"
)

// rewordsDraft reports whether an edit changes or removes a line of the writer's. The stand-ins cannot
// speak for such an edit: they word that line otherwise, and what is left of it was written from their rows.
func rewordsDraft(was, now *judge.Prompt) bool {
	for i, old := range was.Rubric.Criteria {
		kept := now.Rubric.Criteria[i].Drafted()
		if slices.ContainsFunc(old.Drafted(), func(line string) bool { return !slices.Contains(kept, line) }) {
			return true
		}
	}
	return false
}

// withoutBorrowed returns the edited judge, with each drafted line that was reworded or moved left as it was.
func withoutBorrowed(was, now *judge.Prompt) (*judge.Prompt, error) {
	d := now.Definition
	for i, old := range was.Rubric.Criteria {
		next := d.Rubric.Criteria[i]
		if d.Rubric.Own != was.Rubric.Own && rewordsDraft(was, now) && judge.Borrows(d.Rubric.Own, old.Drafted()) {
			return was, nil
		}
		if len(next.Fixed.Reworded) > 0 {
			d.Rubric = d.Rubric.With(i, old.Keeping(next.Fixed.Unborrowed()))
		}
	}
	return judge.Compile(d)
}

// noBetterThan measures the edit once more without its borrowed lines, and takes the verdicts that
// score lower. The stand-ins to keep are those without them.
func noBetterThan(ctx context.Context, base *run.Finished, m *roles.Model, whole *run.Measurement, unborrowed *judge.Prompt) (*run.Measurement, error) {
	fair, err := m.Remeasure(ctx, base, unborrowed)
	if err != nil {
		return nil, err
	}
	fair.Prompt, fair.Final = whole.Prompt, whole.Final
	for i, scorer := range base.Config.Scorers() {
		if measure.Compare(scorer, i, fair.OfJudge(), whole.OfJudge(), measure.Verdict.First).Gain >= 0 {
			continue
		}
		for n := range fair.Unseen {
			fair.Unseen[n].Passes = whole.Unseen[n].Passes
		}
	}
	return fair, nil
}
