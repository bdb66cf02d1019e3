// Package apply gives each unlabelled row of a source one pass of a fitted judge, and
// estimates each class's true share. Start at Run.
package apply

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/judgefit/judgefit/internal/backlog"
	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/outfile"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/trace"
)

// Request is the apply command.
type Request struct {
	Common judging.Request
	Output string
	// Batch goes through the provider's batch service.
	Batch bool
}

// Check refuses a request that cannot work, before anything is opened.
func (r Request) Check() error {
	if r.Output == "" {
		return problem.New(problem.Usage, "apply needs a file to write").Try("add -o judged.csv, or a name that ends in .jsonl or .xlsx")
	}
	return r.Common.Check()
}

func (r Request) command() string {
	args := []string{"-o", r.Output}
	if r.Batch {
		args = append(args, "--batch")
	}
	return r.Common.Command("apply", args...)
}

// Result is how apply ended. It comes with an error too, as far as it got.
type Result struct {
	// Status is "done", or "pending" while a batch runs.
	Status string `json:"status"`
	// Output is empty until the file is written.
	Output string `json:"output,omitempty"`
	Judge  string `json:"judge_version,omitempty"`
	// Rows counts the unlabelled rows, and Labelled those left out for having a person's label.
	Rows       int                   `json:"rows"`
	Labelled   int                   `json:"already_labelled"`
	Answered   int                   `json:"answered"`
	Unanswered map[judge.Failure]int `json:"unanswered,omitempty"`
	Labels     []Shares              `json:"labels,omitempty"`
	Batch      *model.BatchStatus    `json:"batch,omitempty"`
	Calls      model.Totals          `json:"calls"`
	Warnings   []string              `json:"warnings,omitempty"`
	// Command resumes the work, or collects its batches, with no question asked.
	Command string `json:"command"`
}

// Run writes the verdicts to a file, in the source's order. Run again, it pays for no
// reply twice. The result is never nil.
func Run(ctx context.Context, h *host.Host, r *run.Finished, req Request) (*Result, error) {
	result := &Result{Command: req.command()}
	session, err := judging.Open(ctx, h, r, req.Common, result.Command)
	if err != nil {
		return result, err
	}
	defer session.Close()
	result.Judge = session.Version()
	l := &labeller{session: session, prompt: r.Prompt, result: result}
	err = l.run(ctx, req)
	result.Calls = session.Budget.Spent()
	return result, session.Explain(err)
}

// labeller is one call of Run.
type labeller struct {
	session *judging.Session
	prompt  *judge.Prompt
	result  *Result
	backlog *backlog.Backlog
	target  *outfile.Target
	header  []string
}

func (l *labeller) run(ctx context.Context, req Request) (err error) {
	s := l.session
	client, hasBatches := s.Model.Calls.(*model.Client)
	if req.Batch && !hasBatches {
		return problem.New(problem.Usage, "the built-in judge runs here, and has no batch service").Try("leave out --batch")
	}
	l.target, err = backlog.ClaimVerdicts(s, req.Output)
	if err != nil {
		return err
	}
	l.backlog, err = backlog.Open(ctx, s, l.wantsLabel)
	if err != nil {
		return err
	}
	l.layOutColumns()
	calls, tokens, err := l.survey(ctx)
	if err != nil {
		return err
	}
	if err := l.checkReplaceable(req.Output); err != nil {
		return err
	}
	detail := ""
	if req.Batch {
		detail = "The batch service charges about half of that."
	}
	if err := s.Agree(ctx, calls, tokens/max(calls, 1), detail, true); err != nil {
		return err
	}
	if req.Batch {
		if err := l.batch(ctx, client); err != nil || l.result.Batch.Pending > 0 {
			return err
		}
	}
	tally := newShareTally(l.prompt.Labels)
	if err := l.target.Write(l.header, l.backlog.Paths, func(put func([]any) error) error { return l.judgeAll(ctx, tally, put) }); err != nil {
		return err
	}
	l.result.Status, l.result.Output = "done", req.Output
	l.result.Labels = tally.shares(s.Run.Config, l.whyUncorrected())
	if weak := run.Gate(s.Run.Config.Labels); weak != nil {
		l.warn("These verdicts say little, because %v.", weak)
	}
	return nil
}

func (l *labeller) warn(format string, args ...any) {
	l.result.Warnings = append(l.result.Warnings, fmt.Sprintf(format, args...))
}

func (l *labeller) wantsLabel(row trace.Row) bool {
	return slices.ContainsFunc(l.prompt.Labels, func(s label.Schema) bool { return len(row.Ratings[s.Name]) == 0 })
}

// survey goes through the rows before anything is paid for. It counts the calls and their
// tokens, and refuses a source that the judge cannot read or the file cannot hold.
func (l *labeller) survey(ctx context.Context) (calls, tokens int, err error) {
	var missing judging.MissingFields
	for record, err := range l.backlog.Rows(ctx) {
		if err != nil {
			return 0, 0, err
		}
		l.result.Rows++
		if err := l.target.Fits(l.result.Rows, l.header, l.backlog.Cells(record)); err != nil {
			return 0, 0, fmt.Errorf("row %.60s: %w", record.Row.ID, err)
		}
		if record.Row.Missing == "" {
			missing.Add(l.prompt.Evidence, record.Row.Content)
		}
		if payload := backlog.Payload(l.prompt, record.Row); payload != "" {
			calls++
			tokens += model.Tokens(payload)
		}
	}
	l.result.Labelled = l.backlog.Labelled
	return calls, tokens, missing.Check(l.backlog.Name, l.backlog.Columns)
}

// batch collects what has ended, and submits what is missing.
func (l *labeller) batch(ctx context.Context, client *model.Client) error {
	events := l.session.Host.Events
	events.Phase("Collecting and submitting batches")
	status, err := client.Batch(ctx, l.session.Run.Folder.Store, judge.Sample(0), func(yield func(model.Request, error) bool) {
		for record, err := range l.backlog.Rows(ctx) {
			payload := backlog.Payload(l.prompt, record.Row)
			if (payload != "" || err != nil) && !yield(l.prompt.Request(payload), err) {
				return
			}
		}
	})
	if err != nil {
		return err
	}
	l.result.Status, l.result.Batch = "pending", &status
	if status.Failed > 0 && status.Pending == 0 {
		events.Notice(fmt.Sprintf("%d rows failed in several batches, and are sent directly, at the full price.", status.Failed))
	}
	return nil
}

// rowTask is a row to judge, on behalf of its cells.
type rowTask = measure.Task[[]any]

func (l *labeller) judgeAll(ctx context.Context, tally *shareTally, put func([]any) error) error {
	r := l.result
	r.Unanswered = map[judge.Failure]int{}
	tasks := func(yield func(rowTask, error) bool) {
		for record, err := range l.backlog.Rows(ctx) {
			if err != nil {
				yield(rowTask{}, err)
			} else if !yield(l.task(record), nil) {
				return
			}
		}
	}
	err := measure.Stream(ctx, l.session.Model.Runner, "Judging", r.Rows, tasks, func(t rowTask) error {
		pass := t.Passes[0]
		if pass.Failure != "" {
			r.Unanswered[pass.Failure]++
		} else {
			r.Answered++
			tally.add(pass)
		}
		return put(slices.Concat(t.Item, l.verdictCells(pass)))
	})
	if err != nil {
		return err
	}
	return judging.CheckOutage(r.Rows, r.Answered, r.Unanswered)
}

func (l *labeller) task(record source.Record) rowTask {
	cells := l.backlog.Cells(record)
	task := rowTask{Item: cells, Bytes: cellBytes(cells), Prompt: l.prompt, Payload: backlog.Payload(l.prompt, record.Row)}
	if record.Row.Missing != "" {
		task.Passes = []judge.Pass{{Failure: corpus.Unresolvable}}
	}
	return task
}

func cellBytes(cells []any) (bytes int) {
	for _, cell := range cells {
		switch text := cell.(type) {
		case string:
			bytes += len(text)
		case json.RawMessage:
			bytes += len(text)
		}
	}
	return bytes
}
