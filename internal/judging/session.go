// Package judging is what the commands that put a finished run's judge to work have in
// common: its model, the settings that read a source as the fit did, and the yes to the
// cost. Start at Open.
package judging

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/judge"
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
	Consent Consent
}

// Open opens the judge's model, and pays for nothing. command repeats the request. The caller must close the session.
func Open(ctx context.Context, h *host.Host, r *run.Finished, req Request, command string) (*Session, error) {
	s := &Session{Host: h, Folder: r.Folder, Run: r, Reading: ReadingSettings(r.Config, req.Flags)}
	h.Backend, h.ProjectID = s.Reading.Backend, s.Reading.ProjectID
	flags := req.Flags.Models
	flags.Prices = slices.Concat(r.Config.Settings.Prices, flags.Prices)
	var err error
	s.Budget, err = roles.OpenBudget(r.Folder, flags, h.Events)
	if err != nil {
		return nil, err
	}
	s.Consent = Consent{Host: h, Budget: s.Budget, Yes: req.Yes, Command: command}
	s.Model, err = StartModel(ctx, h, s.Budget, r.Config, flags)
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// BeforeFit is a session that has no Run or Model, and serves only to read the source.
func BeforeFit(h *host.Host, folder run.Folder, req Request, command string) *Session {
	h.Backend, h.ProjectID = req.Flags.Backend, req.Flags.ProjectID
	return &Session{Host: h, Folder: folder, Reading: req.Flags, Consent: Consent{Command: command}}
}

// StartModel puts a run's own model, or the one that the flags name, on the budget.
func StartModel(ctx context.Context, h *host.Host, budget *roles.Budget, c *run.Config, flags settings.Models) (*roles.Model, error) {
	if catalog.Of(cmp.Or(flags.Model, c.Final.Model)) == catalog.Datadog {
		h.AssumeBackend(c.BackendUsed)
	}
	endpoint, err := roles.Reopen(ctx, h, c.Final, flags)
	if err != nil {
		return nil, err
	}
	m, err := budget.Start(endpoint)
	if err == nil && endpoint.Measured(c.Final) {
		m.Calls.Assume(c.Calls)
	}
	return m, err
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
	return src, s.Host.Interview.Unanswered(s.Consent.Command+" --backend "+s.Host.Backend, err)
}

// Agree is Consent.Get for calls to the session's own judge, on rows of that many tokens each.
func (s *Session) Agree(ctx context.Context, calls, tokens int, detail string, always bool) error {
	like := s.Run.Prompt.Request(strings.Repeat("word", tokens))
	return s.Consent.Get(ctx, []roles.Work{{Model: s.Model, Calls: calls, Like: like}}, detail, always)
}

// Explain turns the errors that a fit handles itself into ones that a person can act on.
func (s *Session) Explain(err error) error { return Explain(err, s.Model) }

// Explain is Session.Explain for an error of the given model.
func Explain(err error, m *roles.Model) error {
	if errors.Is(err, judge.ErrFieldRefused) {
		name := m.Endpoint.Name
		return problem.New(problem.Failed, "%s: %s", name, judge.ErrFieldRefused.Error()).Try("fit a judge for it, with judgefit fit --model %s", name)
	}
	return ExplainBudget(err)
}

// CheckOutage refuses a result in which no row was answered, or over a fifth never reached the model.
func CheckOutage(rows, answered int, unanswered map[judge.Failure]int) error {
	if rows == 0 || answered > 0 && 5*unanswered[judge.Unreachable] <= rows {
		return nil
	}
	return problem.New(problem.Failed, "the judge answered %d of %d rows (%s), so nothing was written", answered, rows, phrase.Causes(unanswered)).
		Try("check the model, and that these rows are like those it was fitted on; then run this again, which repeats no answered call")
}
