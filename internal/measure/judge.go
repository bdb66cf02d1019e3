package measure

import (
	"context"
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
)

// Pending returns verdicts of the prompt on the rows that have no pass yet.
func Pending(prompt *judge.Prompt, rows []corpus.Row) Verdicts {
	pending := make(Verdicts, len(rows))
	for n, row := range rows {
		pending[n] = Verdict{Row: row, Prompt: prompt}
	}
	return pending
}

// Edited returns pending verdicts on the same rows, each by its own judge with the change that turns from into to.
func (vs Verdicts) Edited(from, to judge.Definition) (Verdicts, error) {
	return vs.Under(func(prompt *judge.Prompt) (*judge.Prompt, error) { return judge.Compile(prompt.Edited(from, to)) })
}

// Under returns pending verdicts on the same rows, each by what replace makes of its own judge.
// replace is called once for each judge.
func (vs Verdicts) Under(replace func(*judge.Prompt) (*judge.Prompt, error)) (Verdicts, error) {
	pending := make(Verdicts, len(vs))
	replaced := map[*judge.Prompt]*judge.Prompt{}
	for n, v := range vs {
		if replaced[v.Prompt] == nil {
			prompt, err := replace(v.Prompt)
			if err != nil {
				return nil, err
			}
			replaced[v.Prompt] = prompt
		}
		pending[n] = Verdict{Row: v.Row, Prompt: replaced[v.Prompt], StandIn: v.StandIn}
	}
	return pending, nil
}

// Judge runs a prompt on rows, and gives the verdicts in the same order.
func (r Runner) Judge(ctx context.Context, phase string, prompt *judge.Prompt, rows []corpus.Row, schedule Schedule) (Verdicts, error) {
	return r.Complete(ctx, phase, Pending(prompt, rows), schedule)
}

// Complete returns the verdicts with the passes that the schedule still wants, each from its own judge.
func (r Runner) Complete(ctx context.Context, phase string, pending Verdicts, schedule Schedule) (Verdicts, error) {
	tasks := func(yield func(Task[Verdict], error) bool) {
		for _, v := range pending {
			task := Task[Verdict]{Item: v, Prompt: v.Prompt, Schedule: schedule, Passes: v.Passes}
			if payload, ok := v.Prompt.Render(v.Row.Content); ok {
				task.Payload, task.swapped = payload, swappedPayload(v)
			}
			if !yield(task, nil) {
				return
			}
		}
	}
	verdicts := make(Verdicts, 0, len(pending))
	err := Stream(ctx, r, phase, len(pending), tasks, func(t Task[Verdict]) error {
		t.Item.Passes = t.Passes
		verdicts = append(verdicts, t.Item)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return verdicts, nil
}

// The rows that get a second pass to learn whether a judge flips, and to learn how often if it does.
const (
	FlipProbe  = 8
	FlipSample = 24
)

// Flips gives a few answered verdicts a second pass, and returns those. Which rows they
// are does not depend on any answer, as long as the verdicts are shuffled.
func (r Runner) Flips(ctx context.Context, verdicts Verdicts) (Verdicts, error) {
	const phase = "Asking a few rows again"
	answered := verdicts.Where(func(v Verdict) bool { return v.Passes[0].Failure == "" })
	probe, err := r.Complete(ctx, phase, answered[:min(len(answered), FlipProbe)], Exactly(2))
	flipped := func(v Verdict) bool { return !slices.Equal(v.Passes[0].Labels, v.Passes[1].Labels) }
	if err != nil || !slices.ContainsFunc(probe, flipped) {
		return probe, err
	}
	more, err := r.Complete(ctx, phase, answered[len(probe):min(len(answered), FlipSample)], Exactly(2))
	return append(probe, more...), err
}
