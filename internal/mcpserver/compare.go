package mcpserver

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/judgefit/judgefit/internal/app"
	"github.com/judgefit/judgefit/internal/compare"
	"github.com/judgefit/judgefit/internal/run"
)

const compared run.Status = "compared"

var compareTool = tool{
	name: "compare", bind: bindCompare, hints: mcp.ToolAnnotations{DestructiveHint: new(false), IdempotentHint: true},
	description: "Score the current judge, prompt files, Datadog evaluators, other models and earlier judges on the same labelled rows, with cost and latency. " +
		"It needs no earlier fit, sends the rows to the models and costs money. Quote its findings: no measurable difference does not mean as good.",
}

func bindCompare(c *call) {
	// The person has seen no cost yet, so even a small comparison needs their yes.
	req := &compare.Request{AlwaysConfirm: true}
	c.takeSource(&req.Common.Flags.Sources)
	c.takeDir()
	c.take(req.Bind)
	c.takeConfirm(costFlag, &req.Common.Yes, "the cost that this tool quoted")
	c.act = func(ctx context.Context, a *app.App, r *reply) error {
		req.Common.Dir = c.dir
		result, err := a.Compare(ctx, *req)
		if result.Contenders != nil {
			result.Command = "" // it would agree to the cost unasked
			r.Status, r.Comparison = compared, result
		}
		return err
	}
}
