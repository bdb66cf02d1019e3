package deploy

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/report"
	"github.com/judgefit/judgefit/internal/roles"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// Request is the publish command. What it leaves zero is as the run has it.
type Request struct {
	settings.Datadog
	settings.Models
	Dir string
	// Yes confirms the evaluator, and a new measurement where one is needed.
	Yes bool
}

// Check refuses flags that cannot be right, before anything is read.
func (req Request) Check() error { return cmp.Or(req.Models.Check(), req.Datadog.Check()) }

// Republish makes a stored run's judge a disabled evaluator, and returns what it spent.
func Republish(ctx context.Context, h *host.Host, r *run.Finished, req Request) (model.Totals, error) {
	c := r.Config
	if c.Builtin() {
		return model.Totals{}, errBuiltin()
	}
	limits := req.Models
	limits.Prices = slices.Concat(c.Settings.Prices, req.Prices)
	budget, err := roles.OpenBudget(r.Folder, limits, h.Events)
	if err != nil {
		return model.Totals{}, err
	}
	defer budget.Close()

	answers := Reopen(h.Interview, c, req.Datadog)
	h.Backend, h.ProjectID = answers.Settings.Backend, answers.Settings.ProjectID
	d := New(h, answers.chosen).start(answers, r, budget, req)
	err = d.settle(ctx)
	if err := h.Interview.Unanswered(d.command(), err); err != nil {
		return model.Totals{}, err
	}
	restore := keep(r.Folder, run.EvaluatorFile)
	err = d.publish(ctx)
	// A failure leaves the run as it was. A site that refuses writes leaves a configuration to paste, and any new score that belongs to it.
	versioned := errors.Is(err, datadog.ErrVersioned)
	switch {
	case err != nil && !versioned:
		return budget.Spent(), errors.Join(err, restore())
	case versioned && d.remeasured == nil:
		return budget.Spent(), err
	}
	c.Calls = c.Calls.Plus(budget.Spent())
	return budget.Spent(), errors.Join(Conclude(h, r, nil), err)
}

// keep returns a function that puts the file back as it is now.
func keep(folder run.Folder, name string) (restore func() error) {
	data, readErr := folder.ReadFile(name)
	return func() error {
		switch {
		case readErr == nil:
			return folder.WriteFile(name, data)
		case errors.Is(readErr, fs.ErrNotExist):
			return os.RemoveAll(folder.Path(name))
		}
		return readErr
	}
}

// Publish makes the judge that a fit has just measured a disabled evaluator, on the fit's
// budget. dir and yes are the flags of those names. The caller ends with Conclude.
func (p *Publisher) Publish(ctx context.Context, s settings.Settings, r *run.Finished, budget *roles.Budget, dir string, yes bool) (settings.Settings, error) {
	if r.Config.Builtin() {
		return s, errBuiltin()
	}
	if err := run.Gate(r.Config.Labels); err != nil {
		return s, err
	}
	d := p.start(p.answers(s), r, budget, Request{Dir: dir, Yes: yes})
	err := d.publish(ctx)
	r.Config.Settings.Datadog = d.answers.Settings.Datadog
	return d.answers.Settings, err
}

// Conclude records how a finished fit ended, and writes its reports whatever the outcome. It returns err.
func Conclude(h *host.Host, r *run.Finished, err error) error {
	c := r.Config
	c.Status, c.Reason = run.Fitted, ""
	kind, _ := problem.Of(err)
	switch {
	case kind == problem.Gate || kind == problem.NotPublished:
		c.RecordStatus(err)
	case c.Evaluator != nil:
		c.Status = run.Published
	}
	if client := h.Connected(); client != nil {
		c.BackendUsed, c.BackendFallback = client.Backend(), client.FellBack()
	}
	saveErr := cmp.Or(r.Folder.WriteJSON(run.EvidenceFile, c.Judge.Evidence), r.Save())
	if saveErr == nil {
		saveErr = report.Write(r.Folder, c)
	}
	if saveErr != nil {
		_, hint := problem.Of(saveErr)
		return errors.Join(problem.New(problem.Failed, "%w", saveErr).Try("%s", hint), err)
	}
	return err
}

func errBuiltin() error {
	return problem.New(problem.Gate, "the built-in judge is not a language model, and is never published").Try("fit again with a language model, named by --model")
}
