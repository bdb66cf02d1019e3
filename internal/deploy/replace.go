package deploy

import (
	"cmp"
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
		d.replacement = nil
		return nil
	}
	diff := publish.Diff(old, spec.Build())
	if d.replacement != nil && d.replacement.diff == diff {
		return nil
	}
	d.host.Events.Notice(cmp.Or(diff, "It does not differ from "+old.Name()+"."))
	d.replacement = &replacement{old: old, diff: diff}
	score, err := d.scoreAgainst(ctx, old, spec)
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, ask.ErrDeclined):
		return err
	case err != nil:
		// This is not recorded, since a server's words may quote a row.
		d.host.Events.Notice(fmt.Sprintf("The score of %s is not known: %v.", old.Name(), err))
	default:
		d.replacement.score = score
		d.host.Events.Notice(score)
	}
	return nil
}

// replacement is what the user was shown of the evaluator that theirs replaces.
type replacement struct {
	old         datadog.Evaluator
	diff, score string
}

// notes are for the record of the new evaluator. r may be nil.
func (r *replacement) notes(name string) (notes []string) {
	if r != nil && r.score != "" {
		notes = append(notes, r.score)
	}
	if r != nil && r.old.Enabled() {
		notes = append(notes, cutOver(r.old.Name(), name))
	}
	return notes
}
