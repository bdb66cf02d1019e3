package datadog

import (
	"context"
	"errors"
	"fmt"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

// Verdict is what a live evaluator said of one span. At trace and session scope it is
// looked for on every span of the row, since where Datadog puts it is not documented.
type Verdict struct {
	TraceID, SpanID string
	// Value is decoded JSON, ready for label.Schema.Parse.
	Value      any
	Assessment label.Assessment
	Reasoning  string
}

// Verdicts reads afresh what one evaluator said of a row of a queue. There are none
// when the row was not sampled or is gone, and an evaluation that failed is no verdict.
func (c *Client) Verdicts(ctx context.Context, ds *trace.Dataset, row trace.Row, evaluator string) ([]Verdict, error) {
	// Search comes first here: the queue's own copy may date from before the evaluator ran.
	events, err := c.search(ctx, row, true)
	if err == nil && len(events) == 0 {
		events, err = c.interactionEvents(ctx, ds, row)
	}
	if err != nil && !errors.Is(err, ErrUnsupported) {
		return nil, fmt.Errorf("reading the verdicts on row %s: %w", row.ID, err)
	}
	var verdicts []Verdict
	for _, e := range distinct(events) {
		said := asObject(e.child("evaluation", "evaluations")[evaluator])
		if said["value"] == nil && said.text("assessment") == "" || label.Fold(said.text("status")) == "error" {
			continue
		}
		verdicts = append(verdicts, Verdict{
			TraceID: e.traceID(), SpanID: e.spanID(), Value: said["value"],
			Assessment: label.Assessment(label.Fold(said.text("assessment"))), Reasoning: said.text("reasoning"),
		})
	}
	return verdicts, nil
}
