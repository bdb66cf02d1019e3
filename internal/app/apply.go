package app

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/outfile"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/source"
)

// ApplyRequest is the apply command.
type ApplyRequest struct {
	UseRequest
	Output string
	// Batch goes through the provider's batch service.
	Batch bool
}

// ApplyResult is how apply ended. It comes with an error too, as far as it got.
type ApplyResult struct {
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
	Batch      *BatchCounts          `json:"batch,omitempty"`
	Calls      model.Totals          `json:"calls"`
	Warnings   []string              `json:"warnings,omitempty"`
	// Command resumes the work, or collects its batches, with no question asked.
	Command string `json:"command"`
}

// BatchCounts is model.BatchStatus, with the names that it has in JSON.
type BatchCounts struct {
	Stored    int `json:"answered"`
	Pending   int `json:"pending"`
	Submitted int `json:"submitted"`
	Failed    int `json:"failed"`
	Unsent    int `json:"held_back"`
}

// Apply gives each unlabelled row of a source one pass, and writes the verdicts to a file
// in the source's order. Run again, it pays for no reply twice. The result is never nil.
func (a *App) Apply(ctx context.Context, req ApplyRequest) (*ApplyResult, error) {
	flags := []string{"-o", req.Output}
	if req.Batch {
		flags = append(flags, "--batch")
	}
	result := &ApplyResult{Command: req.command("apply", flags...)}
	if req.Output == "" {
		return result, problem.New(problem.Usage, "apply needs a file to write").Try("add -o judged.csv, or a name that ends in .jsonl or .xlsx")
	}
	u, err := a.useJudge(ctx, req.UseRequest, result.Command)
	if err != nil {
		return result, err
	}
	defer u.close()
	result.Judge = u.version()
	err = (&applying{use: u, result: result}).run(ctx, req)
	result.Calls = u.crew.spent()
	return result, u.explain(err)
}

// applying is one call of Apply.
type applying struct {
	*use
	result  *ApplyResult
	backlog *backlog
	target  *outfile.Target
	header  []string
}

func (p *applying) run(ctx context.Context, req ApplyRequest) (err error) {
	if req.Batch && p.crew.judgeClient == nil {
		return problem.New(problem.Usage, "the built-in judge runs here, and has no batch service").Try("leave out --batch")
	}
	if p.target, err = p.claim(req.Output); err != nil {
		return err
	}
	if p.backlog, err = p.openBacklog(ctx, false); err != nil {
		return err
	}
	p.header = headerOf(p.backlog.columns)
	for _, schema := range p.prompt.Labels {
		if p.header = append(p.header, source.JudgeLabelColumn); len(p.prompt.Labels) > 1 {
			p.header[len(p.header)-1] += "_" + schema.Name
		}
	}
	p.header = append(p.header, source.VerdictColumns...)

	calls, tokens, err := p.survey(ctx)
	if err != nil {
		return err
	}
	detail := ""
	if req.Batch {
		detail = "The batch service charges about half of that."
	}
	if err := p.agree(ctx, calls, p.meanCall(tokens, calls), detail, true); err != nil {
		return err
	}
	if req.Batch {
		if err := p.batch(ctx); err != nil || p.result.Batch.Pending > 0 {
			return err
		}
	}
	tally := newShareTally(p.prompt.Labels)
	if err := p.target.Write(p.header, p.backlog.paths, func(put func([]any) error) error { return p.judgeAll(ctx, tally, put) }); err != nil {
		return err
	}
	p.result.Status, p.result.Output, p.result.Labels = "done", req.Output, tally.shares(p.config, p.whyUncorrected())
	if scoreGate(p.config.Labels) != nil {
		p.result.Warnings = append(p.result.Warnings, "This judge did not beat a constant answer when it was measured, so its verdicts say little.")
	}
	return nil
}

// survey goes through the rows before anything is paid for. It counts the calls and their
// tokens, and refuses a source that the judge cannot read or the file cannot hold.
func (p *applying) survey(ctx context.Context) (calls, tokens int, err error) {
	var lacking lack
	for record, err := range p.backlog.rows(ctx) {
		if err != nil {
			return 0, 0, err
		}
		p.result.Rows++
		if err := p.target.Fits(p.result.Rows, p.header, p.backlog.cells(record)); err != nil {
			return 0, 0, fmt.Errorf("row %.60s: %w", record.Row.ID, err)
		}
		if record.Row.Missing == "" {
			lacking.see(p.prompt, record.Row.Content)
		}
		if payload := p.render(record.Row); payload != "" {
			calls, tokens = calls+1, tokens+model.Tokens(payload)
		}
	}
	p.result.Labelled = p.backlog.labelled
	return calls, tokens, lacking.check(p.backlog.name, p.backlog.columns)
}

// batch collects what has ended, and submits what is missing.
func (p *applying) batch(ctx context.Context) error {
	p.emit(Event{Phase: "Collecting and submitting batches"})
	status, err := p.crew.judgeClient.Batch(ctx, p.folder.Store, judge.Sample(0), func(yield func(model.Request, error) bool) {
		for record, err := range p.backlog.rows(ctx) {
			if payload := p.render(record.Row); (payload != "" || err != nil) && !yield(p.prompt.Request(payload), err) {
				return
			}
		}
	})
	if err != nil {
		return err
	}
	p.result.Status, p.result.Batch = "pending", new(BatchCounts(status))
	if status.Failed > 0 && status.Pending == 0 {
		p.notice(fmt.Sprintf("%d rows failed in several batches, and are sent directly, at the full price.", status.Failed))
	}
	return nil
}

func (p *applying) judgeAll(ctx context.Context, tally *shareTally, put func([]any) error) error {
	r := p.result
	r.Unanswered = map[judge.Failure]int{}
	rows := func(yield func(asking[[]any], error) bool) {
		for record, err := range p.backlog.rows(ctx) {
			if err != nil {
				yield(asking[[]any]{}, err)
			} else if !yield(p.ask(record), nil) {
				return
			}
		}
	}
	err := judgeInOrder(ctx, p.use, "Judging", r.Rows, rows, cellBytes, func(a *asking[[]any]) error {
		if a.pass.Failure != "" {
			r.Unanswered[a.pass.Failure]++
		} else {
			r.Answered++
			tally.add(a.pass)
		}
		return put(slices.Concat(a.item, p.verdictCells(a.pass)))
	})
	if err != nil {
		return err
	}
	return outage(r.Rows, r.Answered, r.Unanswered)
}

func (p *applying) ask(record source.Record) asking[[]any] {
	a := asking[[]any]{item: p.backlog.cells(record), payload: p.render(record.Row)}
	if a.pass.Failure = judge.Unrenderable; record.Row.Missing != "" {
		a.pass.Failure = corpus.Unresolvable
	}
	return a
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

// verdictCells gives the labels, and then source.VerdictColumns.
func (p *applying) verdictCells(pass judge.Pass) []any {
	n := len(p.prompt.Labels)
	cells := make([]any, n+len(source.VerdictColumns))
	for i, value := range pass.Labels {
		cells[i] = value
	}
	if pass.Confidence != nil {
		cells[n] = *pass.Confidence
	}
	if pass.Failure == "" {
		cells[n+1] = pass.Reasoning
	} else {
		cells[n+2] = string(pass.Failure)
	}
	cells[n+3] = p.result.Judge
	return cells
}
