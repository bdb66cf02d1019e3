package run

import (
	"context"
	"errors"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
)

// Status is how far a run got.
type Status string

// The statuses.
const (
	Running    Status = "running"
	Fitted     Status = "fitted"
	Published  Status = "published"
	NotCreated Status = "not_created" // a gate said no, or Datadog did not take the evaluator
	Stopped    Status = "stopped"     // by the user; it can be resumed
	Failed     Status = "failed"
)

// StatusOf gives the status and the reason of a use case that ended with err.
func StatusOf(err error) (Status, string) {
	kind, _ := problem.Of(err)
	switch {
	case errors.Is(err, context.Canceled):
		return Stopped, "interrupted"
	case errors.Is(err, ask.ErrDeclined):
		return Stopped, err.Error()
	case kind == problem.Gate || kind == problem.NotPublished:
		return NotCreated, err.Error()
	}
	return Failed, err.Error()
}

// RecordStatus is StatusOf for config.json, which is committed and so takes no server's words on a row.
func (c *Config) RecordStatus(err error) {
	c.Status, c.Reason = StatusOf(err)
	if _, halted := errors.AsType[model.HaltError](err); halted {
		c.Reason = "the calls to the model could not go on"
	}
}
