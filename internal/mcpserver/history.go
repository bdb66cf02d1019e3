package mcpserver

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/judgefit/judgefit/internal/app"
	"github.com/judgefit/judgefit/internal/edit"
	"github.com/judgefit/judgefit/internal/history"
	"github.com/judgefit/judgefit/internal/run"
)

const (
	listed      run.Status = "listed"
	madeCurrent run.Status = "made_current"
)

var (
	editTool = tool{
		name: "edit", bind: bindEdit, hints: mcp.ToolAnnotations{DestructiveHint: new(false), IdempotentHint: true},
		description: "Without rubric, return the current judge's rubric as text. With the whole changed text, measure it and list the rows that it mends and breaks; " +
			"that costs money. The edited judge is saved, and becomes current only through use.",
	}
	historyTool = tool{
		name: "history", bind: bindHistory, hints: mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)},
		description: "List the run folder's judges, with score, model, date and where each was published. Their scores are from different rows; compare sets them side by side.",
	}
	useTool = tool{
		name: "use", bind: bindUse, hints: mcp.ToolAnnotations{DestructiveHint: new(false), IdempotentHint: true, OpenWorldHint: new(false)},
		description: "Make a judge from history the current one, once the person has agreed. The present one stays in the history, and nothing changes in Datadog.",
	}
)

func bindEdit(c *call) {
	req := &edit.Request{Propose: true}
	c.takeDir()
	c.flags.StringVar(&req.Text, "rubric", "", "the whole rubric, as this tool returned it, with the changes")
	c.take(req.Bind, "from", "print")
	c.takeConfirm(costFlag, &req.Yes, "the cost that this tool quoted")
	c.act = func(ctx context.Context, a *app.App, r *reply) error {
		req.Dir, req.Print = c.dir, req.Text == ""
		result, err := a.Edit(ctx, *req)
		r.Status, r.Edit = result.Status, result
		if result.Status == edit.Proposed {
			r.Hint = "Show the person the change. If they want it, call use with its run_id."
		}
		return err
	}
}

func bindHistory(c *call) {
	c.takeDir()
	c.act = func(_ context.Context, a *app.App, r *reply) error {
		result, err := a.History(c.dir)
		if err == nil {
			r.Status, r.History = listed, result.Judges
		}
		return err
	}
}

func bindUse(c *call) {
	c.takeDir()
	id := c.flags.String("id", "", "the judge's id, as history or edit gave it")
	c.act = func(_ context.Context, a *app.App, r *reply) error {
		j, err := a.Use(c.dir, *id)
		if err == nil {
			r.Status, r.History = madeCurrent, []history.Judge{*j}
		}
		return err
	}
}
