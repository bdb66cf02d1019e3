// Package judging is what the commands that put a finished run's judge to work have in
// common: its model, the settings that read a source as the fit did, and the yes to the
// cost. Start at Open.
package judging

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/catalog"
	"github.com/judgefit/judgefit/internal/origin"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/roles"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// Request is what each of these commands takes.
type Request struct {
	// Flags holds the source, and those settings of columns, models and queues that
	// override the run's. Limits count this command's calls alone.
	Flags settings.Settings
	Dir   string
	// Yes agrees to the cost.
	Yes bool
}

// Command writes the named command, with more arguments, so that it asks no question.
func (r Request) Command(name string, more ...string) string {
	s := settings.Defaults()
	s.Sources, s.Options, s.Models, s.Datadog = r.Flags.Sources, r.Flags.Options, r.Flags.Models, r.Flags.Datadog
	return settings.CommandWith(name, s, r.Dir) + " " + phrase.Shell(append(more, "--yes")...)
}

// Check refuses a request that names no source.
func (r Request) Check() error {
	if len(r.Flags.Sources) == 0 {
		return problem.New(problem.Usage, "no source was given").Try("name a file of rows, or a Datadog annotation queue")
	}
	return nil
}

// Session is a finished run's judge, with its model ready.
type Session struct {
	Host   *host.Host
	Folder run.Folder
	Run    *run.Finished
	Model  *roles.Model
	Budget *roles.Budget
	// Reading says how to read the source: the run's settings, under the request's.
	Reading settings.Settings

	yes     bool
	command string
}

// Open opens the judge's model, and pays for nothing. command repeats the request. The caller must close the session.
func Open(ctx context.Context, h *host.Host, r *run.Finished, req Request, command string) (*Session, error) {
	s := &Session{Host: h, Folder: r.Folder, Run: r, Reading: readingSettings(r.Config, req.Flags), yes: req.Yes, command: command}
	h.Backend, h.ProjectID = s.Reading.Backend, s.Reading.ProjectID
	if err := s.SetModel(ctx, req.Flags.Models); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// BeforeFit is a session that has no Run or Model, and serves only to read the source.
func BeforeFit(h *host.Host, folder run.Folder, req Request, command string) *Session {
	h.Backend, h.ProjectID = req.Flags.Backend, req.Flags.ProjectID
	return &Session{Host: h, Folder: folder, Reading: req.Flags, command: command}
}

// SetModel opens the run's model, or the one that the flags name, on a new budget with their limits.
func (s *Session) SetModel(ctx context.Context, flags settings.Models) error {
	c := s.Run.Config
	s.Budget.Close()
	s.Budget = nil
	if catalog.Of(flags.Model) == catalog.Datadog || catalog.Of(c.Final.Model) == catalog.Datadog {
		s.Host.AssumeBackend(c.BackendUsed)
	}
	endpoint, err := roles.Reopen(ctx, s.Host, c.Final, flags)
	if err != nil {
		return err
	}
	flags.Prices = slices.Concat(c.Settings.Prices, flags.Prices)
	s.Budget, err = roles.OpenBudget(s.Run.Folder, flags, s.Host.Events)
	if err != nil {
		return err
	}
	s.Model, err = s.Budget.Start(endpoint)
	if err == nil && s.Measured() {
		s.Model.Calls.Assume(c.Calls)
	}
	return err
}

// Close lets go of the stored replies.
func (s *Session) Close() { s.Budget.Close() }

// Measured reports whether the model is the one that the run's scores are about.
func (s *Session) Measured() bool { return s.Model.Endpoint.Measured(s.Run.Config.Final) }

// Version names the judge: its place in the fit, the hash of what it is sent, and its model.
func (s *Session) Version() string {
	return s.Run.Config.BestVersion + "-" + s.Run.Prompt.Hash()[:8] + "@" + s.Model.Endpoint.Name
}

// ReadSource reads labels as a fit does, and names a missing backend before it is tried.
func (s *Session) ReadSource(ctx context.Context) (*origin.Source, error) {
	src, err := origin.Read(ctx, s.Host, s.Reading)
	return src, s.Host.Interview.Unanswered(s.command+" --backend "+s.Host.Backend, err)
}

// UnaskedCalls is the most calls that a command makes without a yes, unless it always asks.
const UnaskedCalls = 1000

// MeanCall is a call whose row has the mean of these tokens.
func (s *Session) MeanCall(tokens, rows int) model.Request {
	return s.Run.Prompt.Request(strings.Repeat("word", tokens/max(rows, 1)))
}

// Agree is AgreeTo for calls to the session's own model.
func (s *Session) Agree(ctx context.Context, calls int, like model.Request, detail string, confirm bool) error {
	return s.AgreeTo(ctx, []roles.Work{{Model: s.Model, Calls: calls, Like: like}}, detail, confirm)
}

// AgreeTo says what all of a command's work will cost and, if confirm is set and it is not
// free, gets a yes. The session's budget is then held to that quote.
func (s *Session) AgreeTo(ctx context.Context, work []roles.Work, detail string, confirm bool) error {
	quote := roles.Quote(work...)
	if quote.Calls == 0 {
		return nil
	}
	s.Budget.HoldTo(quote, quote, s.Host.Interview)
	forecast := costForecast(work, quote, detail)
	if s.yes || !confirm || quote.Cost != nil && *quote.Cost == 0 {
		s.Host.Events.Notice(forecast)
		return nil
	}
	answer, err := s.Host.Interview.One(ctx, costQuestion(forecast))
	if err == nil && answer != "yes" {
		return ask.ErrDeclined
	}
	return s.Host.Interview.Unanswered(s.command, err)
}

// Explain turns the errors that a fit handles itself into ones that a person can act on.
func (s *Session) Explain(err error) error {
	switch {
	case errors.Is(err, model.ErrBudget):
		return problem.New(problem.Failed, "the limit on calls or cost was reached before every row was judged").
			Try("run this again to go on, with a higher --max-calls or --max-cost if you like; no call is repeated")
	case errors.Is(err, judge.ErrFieldRefused):
		name := s.Model.Endpoint.Name
		return problem.New(problem.Failed, "%s: %w", name, err).Try("fit a judge for it, with judgefit fit --model %s", name)
	}
	return err
}

// CheckOutage refuses a result in which no row was answered, or over a fifth never reached the model.
func CheckOutage(rows, answered int, unanswered map[judge.Failure]int) error {
	if rows == 0 || answered > 0 && 5*unanswered[judge.Unreachable] <= rows {
		return nil
	}
	return problem.New(problem.Failed, "the judge answered %d of %d rows (%s), so nothing was written", answered, rows, phrase.Causes(unanswered)).
		Try("check the model, and that these rows are like those it was fitted on; then run this again, which repeats no answered call")
}
