package app

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/publish"
)

// askName asks for the evaluator's name, after lead.
func (in *intake) askName(ctx context.Context, lead string) (err error) {
	q := Question{
		Flag: "eval-name", Title: "What should the evaluator be called?", Check: datadog.CheckEvaluatorName,
		Why: lead + "Names are shared by the whole organisation, and hold letters, digits, _ and -.",
	}
	proposal := judge.Keys{}.New(strings.Join(names(in.chosen), "_")) + "_judge"
	if in.settings.PerLabel {
		proposal, q.Why = "judge", q.Why+" Each label's name is added to it."
	}
	q.Proposal = []string{cmp.Or(in.settings.EvalName, proposal)}
	in.settings.EvalName, err = in.askOne(ctx, q)
	return err
}

// evalName is the evaluator's name, or "" before it is chosen.
func (j *job) evalName() string {
	name := j.settings.EvalName
	if name == "" || !j.settings.PerLabel {
		return name
	}
	keys, own := judge.Keys{}, ""
	for _, schema := range j.chosen {
		key := keys.New(schema.Name)
		if label.Fold(schema.Name) == label.Fold(j.labels[0].Schema.Name) {
			own = key
		}
	}
	return name + "_" + strings.ToLower(own)
}

// checkName makes sure before a fit that its name will be free. The evaluator that the
// run with this id sent does not count, nor, before the id is known, that of any run in the folder.
func (j *job) checkName(ctx context.Context, id string) error {
	if err := j.openFolder(); err != nil {
		return err
	}
	earlier, err := j.folder.Config()
	if err != nil {
		return err
	}
	sent := lastSent(j.folder)
	if earlier == nil || id != "" && earlier.ID != id {
		sent = nil
	}
	return j.freeName(ctx, func() datadog.Evaluator { return sent })
}

// freeName asks until the name is unused, holds the evaluator that own gives, or may be replaced.
func (j *job) freeName(ctx context.Context, own func() datadog.Evaluator) error {
	for s := &j.settings; s.EvalName != ""; {
		name := j.evalName()
		holder, err := j.origin.client.Evaluator(ctx, name)
		agreed := s.Replace || j.replaces.Name() == name
		if j.replaces = nil; err != nil || holder == nil || publish.Same(holder, own()) {
			return err
		}
		if agreed && !holder.Enabled() {
			j.replaces = holder
			return nil
		}
		lead := name + " is taken by an enabled evaluator, which is never overwritten. "
		if !holder.Enabled() {
			lead = name + " is taken by a disabled evaluator. "
			const rename = "another name"
			choice, err := j.askOne(ctx, Question{
				Title: "Replace the evaluator " + name + "?", Proposal: []string{"replace"},
				Why:     lead + "A copy of it would be kept in the run folder. Another --eval-name leaves it alone.",
				Choices: []Choice{{"replace", "overwrite it, after saving a copy"}, {rename, "leave it alone"}},
			})
			if err != nil {
				return err
			} else if choice == "replace" {
				// A person's answer is about this one name; a proposal goes into the command.
				j.replaces, s.Replace = holder, j.asker == nil
				return nil
			}
		}
		// A proposal that was taken on trust gives way to one that is free.
		j.missing = slices.DeleteFunc(j.missing, func(q Question) bool { return q.Flag == "eval-name" })
		s.EvalName += "_2"
		if err := j.askName(ctx, lead); err != nil {
			return err
		}
	}
	return nil
}
