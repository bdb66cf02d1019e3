package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/check"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
)

const exitInterrupted = 130

// output is what a command has to show, as far as it got. Every field may be left out.
type output struct {
	// result is what --json prints. It must marshal to an object.
	result any
	// text prints the result for people, before any error. closing comes after it, as the very last.
	text, closing func(*printer)
	// resume is the command that goes on after an interruption, if not the one that was typed.
	resume string
}

// whole is the output of a use case that has a result only if it succeeds.
func whole[R any](result R, err error, text func(*printer, R)) (output, error) {
	if err != nil {
		return output{}, err
	}
	return output{result: result, text: func(p *printer) { text(p, result) }}, nil
}

// ending is how a command that did not succeed is reported.
type ending struct {
	Status run.Status `json:"status"`
	Reason string     `json:"reason"`
	Hint   string     `json:"hint"`
	*ask.MissingError
	code int
}

func endingOf(err error, resume string) ending {
	kind, hint := problem.Of(err)
	e := ending{Hint: hint, code: int(kind)}
	e.Status, e.Reason = run.StatusOf(err)
	e.MissingError, _ = errors.AsType[*ask.MissingError](err)
	switch {
	case errors.Is(err, context.Canceled):
		e.Hint, e.MissingError, e.code = "no call is paid for twice. To resume, run:\n  "+resume, nil, exitInterrupted
	case errors.Is(err, ask.ErrDeclined):
		e.code = 0
	}
	return e
}

// finish prints how the command ended, and returns the exit code.
func (in *invocation) finish() int {
	out := in.output
	var end *ending
	if in.err != nil {
		end = new(endingOf(in.err, out.resume))
		if _, checked := out.result.(*check.Result); checked && end.Status == run.NotCreated {
			end.Status = check.NotPassed
		}
	}
	if !in.json && out.text != nil {
		out.text(in.stdout)
	}
	if end != nil {
		end.print(in.stderr)
	}
	if in.json {
		in.stdout.json(out.result, end)
	} else if out.closing != nil {
		out.closing(in.stdout)
	}
	switch {
	case in.stdout.err != nil:
		end = new(endingOf(fmt.Errorf("the result could not be written: %w", in.stdout.err), ""))
		end.print(in.stderr)
	case end == nil:
		return 0
	}
	return end.code
}

func (e *ending) print(p *printer) {
	if e.code == 0 {
		p.text(plain, phrase.Capital(e.Reason)+".")
		return
	}
	p.item(bad, "error: ", e.Reason)
	if e.Hint != "" {
		p.item(accent, "hint: ", e.Hint)
	}
}

// json prints the result, with the ending's keys laid over its own, as one object.
func (p *printer) json(result any, end *ending) {
	if result == nil && end == nil {
		return // help, or a command with a protocol of its own
	}
	if end != nil {
		merged := map[string]json.RawMessage{}
		for _, part := range []any{result, end} {
			// A result that cannot be written must not hide why the command failed.
			if data, err := json.Marshal(part); err == nil && string(data) != "null" {
				_ = json.Unmarshal(data, &merged)
			}
		}
		result = merged
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	p.err = encoder.Encode(result)
	if p.err == nil {
		// The encoder escapes only the lowest control characters.
		p.write(escapeControls(text.String(), func(r rune) string { return fmt.Sprintf(`\u%04x`, r) }))
	}
}
