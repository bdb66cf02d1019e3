package deploy

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/publish"
)

var numbered = regexp.MustCompile(`^(.+)_([2-9]|[1-9][0-9])$`)

// splitNumber reads grounded_3 as the third evaluator called grounded, and any other name as the first of its kind.
func splitNumber(name string) (base string, number int) {
	parts := numbered.FindStringSubmatch(name)
	if parts == nil {
		return name, 1
	}
	number, _ = strconv.Atoi(parts[2]) // it is digits
	return parts[1], number
}

func joinNumber(base string, number int) string {
	if number == 1 {
		return base
	}
	return fmt.Sprintf("%s_%d", base, number)
}

// predecessor returns the evaluator that the user means to replace, or nil: the disabled one
// that is to be overwritten or, with --replace, the enabled one whose name this one's follows.
func (d *deployment) predecessor() datadog.Evaluator {
	labels := d.run.Config.Labels
	overwritten := d.publisher.replacing[d.answers.name(labels)]
	if overwritten != nil || !d.answers.Settings.Replace {
		return overwritten
	}
	earlier := *d.answers
	base, number := splitNumber(d.answers.Settings.EvalName)
	for number--; number > 0; number-- {
		earlier.Settings.EvalName = joinNumber(base, number)
		if e := d.publisher.offer.Evaluator(earlier.name(labels)); e.Enabled() {
			return e
		}
	}
	return nil
}

// showChange tells how the evaluator differs from its predecessor, in text and in score, before anything is written.
func (d *deployment) showChange(ctx context.Context, spec publish.Spec) error {
	old := d.predecessor()
	if old == nil {
		return nil
	}
	diff := publish.Diff(old, spec.Build())
	if diff == d.shownDiff {
		return nil
	}
	d.shownDiff = diff
	d.host.Events.Notice(diff)
	score, err := d.scoreAgainst(ctx, old, spec)
	if errors.Is(err, context.Canceled) || errors.Is(err, ask.ErrDeclined) {
		return err
	}
	if err != nil {
		score = fmt.Sprintf("The score of %s is not known: %v.", old.Name(), err)
	}
	d.host.Events.Notice(score)
	return nil
}
