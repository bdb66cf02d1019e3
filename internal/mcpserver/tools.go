package mcpserver

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/pflag"

	"github.com/judgefit/judgefit/internal/app"
	"github.com/judgefit/judgefit/internal/fitting"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

type tool struct {
	name, description string
	hints             mcp.ToolAnnotations
	// bind defines a call's arguments, and its act.
	bind func(*call)
}

func (t tool) newCall() *call {
	c := &call{flags: pflag.NewFlagSet(t.name, pflag.ContinueOnError)}
	t.bind(c)
	return c
}

var tools = []tool{
	{
		name: "inspect", bind: bindInspect, hints: mcp.ToolAnnotations{ReadOnlyHint: true},
		description: "Show a source's labels, their balance, the rows left out and the reviewers' agreement, with the questions that a fit will need answered. " +
			"It calls no model and writes nothing.",
	},
	{
		name: "plan", bind: bindPlan, hints: mcp.ToolAnnotations{DestructiveHint: new(false), IdempotentHint: true},
		description: "Show what a fit with these arguments would do: every setting, the warnings, one row, and the expected and highest calls and cost. " +
			"It calls no model. Ask the person what the label means (question) and what reviewers know that the rows do not show (note), then show them the plan.",
	},
	{
		name: "fit", bind: bindFit, hints: mcp.ToolAnnotations{DestructiveHint: new(false), IdempotentHint: true},
		description: "Fit a judge, measure it and write its report. It takes plan's arguments, sends the rows to the model, costs money and may take many minutes. " +
			"After a cancellation or a timeout, the same call resumes it. It creates nothing in Datadog; publish does.",
	},
	{
		name: "result", bind: bindResult, hints: mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)},
		description: "Read a finished fit: its verdict, its deployable score with the interval, where it goes wrong, and its evaluator if it has one. It calls no model.",
	},
	{
		name: "publish", bind: bindPublish, hints: mcp.ToolAnnotations{IdempotentHint: true},
		description: "Create a finished fit's judge in Datadog as a disabled evaluator, which scores nothing until a person enables it there. " +
			"Without confirm_publish it writes nothing to Datadog, and returns the open questions and the evaluator as it would be.",
	},
	compareTool,
	editTool,
	historyTool,
	useTool,
}

func bindInspect(c *call) {
	s := settings.Defaults()
	s.NoPublish = true // the evaluator's questions are publish's to ask
	c.takeSource(&s.Sources)
	settings.BindLabels(c.flags, &s)
	settings.BindColumns(c.flags, &s.Options)
	settings.BindQueue(c.flags, &s.Datadog)
	c.act = func(ctx context.Context, a *app.App, r *reply) error {
		found, err := a.Inspect(ctx, s)
		if err != nil {
			return err
		}
		next := tool{bind: bindPlan}.newCall()
		r.Status, r.Inspection, r.Questions = inspected, found, next.questions(found.Questions)
		if found.Blocker == "" {
			r.Hint = "Put each question to the person, then call plan with these arguments and their answers."
		}
		// The command would accept every proposal unasked.
		found.Command, found.Questions, found.Blocker = "", nil, next.reword(found.Blocker)
		return nil
	}
}

// takeFit defines what plan and fit share. A fit here never publishes, so that the person
// knows the score before agreeing to an evaluator.
func (c *call) takeFit() *fitting.Request {
	req := &fitting.Request{Settings: settings.Defaults()}
	c.takeSource(&req.Sources)
	c.takeDir()
	c.take(func(fs *pflag.FlagSet) { settings.BindFit(fs, &req.Settings) },
		"no-publish", "ml-app", "eval-name", "sampling", "pass-when", "placeholder", "replace")
	req.NoPublish = true
	return req
}

func bindPlan(c *call) {
	req := c.takeFit()
	c.act = func(ctx context.Context, a *app.App, r *reply) error {
		req.Dir, req.PlanOnly = c.dir, true
		result, err := a.Fit(ctx, *req)
		for _, recap := range result.Plan {
			r.Plans = append(r.Plans, planOf(recap))
		}
		r.Status, r.Hint = planned, "Show the person the settings, the warnings and the cost. If they agree, call fit with the same arguments and `confirm_cost`."
		return err
	}
}

func bindFit(c *call) {
	req := c.takeFit()
	c.takeConfirm(costFlag, &req.Yes, "the cost that plan showed")
	c.act = func(ctx context.Context, a *app.App, r *reply) error {
		req.Dir = c.dir
		result, err := a.Fit(ctx, *req)
		r.addFit(result)
		return err
	}
}

func bindResult(c *call) {
	c.takeDir()
	c.act = func(_ context.Context, _ *app.App, r *reply) error {
		finished, err := run.Load(c.dir)
		if err != nil {
			return err
		}
		folder, config := finished.Folder, finished.Config
		r.addFit(fitting.Summarize(config, folder.Path("")))
		return folder.Close()
	}
}
