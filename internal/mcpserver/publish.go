package mcpserver

import (
	"context"
	"errors"
	"slices"

	"github.com/judgefit/judgefit/internal/app"
	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/deploy"
	"github.com/judgefit/judgefit/internal/settings"
)

func bindPublish(c *call) {
	var req deploy.Request
	var agreed bool
	c.takeDir()
	settings.BindQueue(c.flags, &req.Datadog)
	settings.BindPublish(c.flags, &req.Datadog)
	settings.BindModels(c.flags, &req.Models)
	c.takeConfirm(publishFlag, &agreed, "create the evaluator in their Datadog organisation")
	c.takeConfirm(costFlag, &req.Yes, "pay for a new measurement, which is asked for when what would ship is not what was measured")
	c.act = func(ctx context.Context, a *app.App, r *reply) error {
		req.Dir = c.dir
		if !agreed {
			return dryRun(ctx, a, req, c, r)
		}
		result, err := a.Publish(ctx, req)
		r.addFit(result)
		if err == nil {
			r.Hint = "Give the person the evaluator's name, link and notes. Enabling it is their decision, and is done by them in Datadog."
		}
		return err
	}
}

// dryRun goes through publishing as a person at a terminal would, and declines when it
// is shown the evaluator. That yields the questions and the evaluator, with nothing sent.
func dryRun(ctx context.Context, a *app.App, req deploy.Request, c *call, r *reply) error {
	recorder := &questionRecorder{}
	a.Asker, req.Yes = recorder, false
	_, err := a.Publish(ctx, req)
	if ctx.Err() != nil || recorder.open == nil && !errors.Is(err, ask.ErrDeclined) {
		return err
	}
	questions := c.questions(recorder.open)
	if review := recorder.review; review != nil {
		questions = append(questions, question{Argument: argumentOf(publishFlag), Question: review.Title, Why: review.Why})
		// Between creating it and stopping, the choices are the settings to correct.
		for _, setting := range review.Choices[1 : len(review.Choices)-1] {
			r.Proposed = append(r.Proposed, ask.Setting{Name: setting.Value, Value: setting.About})
		}
	}
	r.ask(questions)
	return nil
}

// questionRecorder is an ask.Asker that notes each question, goes on with its proposal, and agrees to nothing.
type questionRecorder struct {
	open   []ask.Question
	review *ask.Question
}

func (s *questionRecorder) Ask(_ context.Context, q ask.Question) ([]string, error) {
	if q.Optional {
		s.review = &q
		return nil, ask.ErrDeclined
	}
	// A question comes again when its proposal will not do, as with a name that is taken.
	if i := slices.IndexFunc(s.open, func(earlier ask.Question) bool { return earlier.Title == q.Title }); i >= 0 {
		s.open[i] = q
		return nil, ask.ErrDeclined
	}
	s.open = append(s.open, q)
	if q.Flag == "" && slices.Equal(q.Proposal, []string{"yes"}) { // --yes, which agrees to a cost
		return []string{"no"}, nil
	}
	return q.Proposal, nil
}

func (*questionRecorder) Confirm(context.Context, []*ask.Recap) (bool, error) { return false, nil }
