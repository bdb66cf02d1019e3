package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// UseRequest is what apply, suggest and check have in common.
type UseRequest struct {
	// Settings holds the source, and those flags of columns, models and queues that
	// override the run's. Limits count this command's calls alone.
	settings.Settings
	Dir string
	// Yes agrees to the cost.
	Yes bool
}

// command writes the command that repeats the request with no question asked.
func (r UseRequest) command(name string, more ...string) string {
	s := settings.Defaults()
	s.Sources, s.Options, s.Models, s.Datadog = r.Sources, r.Options, r.Models, r.Datadog
	return settings.CommandWith(name, s, r.Dir) + " " + phrase.Shell(append(more, "--yes")...)
}

// use is a finished run's judge, put to work on a source.
type use struct {
	*App
	interview
	req     UseRequest
	command string
	folder  run.Folder
	config  *run.Config
	prompt  *judge.Prompt
	// settings say how to read the source: the run's, under the request's.
	settings settings.Settings
	origin   *origin

	crew  *crew
	model string
	// modelLink is nil unless a model is called through Datadog.
	modelLink *datadog.Client
}

// useJudge holds the run folder and hires the judge's model. Nothing is paid for yet.
func (a *App) useJudge(ctx context.Context, req UseRequest, command string) (*use, error) {
	if len(req.Sources) == 0 {
		return nil, problem.New(problem.Usage, "no source was given").Try("name a file of rows, or a Datadog annotation queue")
	}
	u := &use{App: a, interview: interview{asker: a.Asker}, req: req, command: command}
	var err error
	if u.folder, u.config, err = run.OpenFinished(cmp.Or(req.Dir, run.DefaultDir)); err != nil {
		return nil, err
	}
	if u.prompt, err = judge.Compile(*u.config.Judge); err == nil {
		err = u.hire(ctx, req.Models)
	}
	if err != nil {
		u.close()
		return nil, err
	}
	u.settings = readingSettings(u.config, req.Settings)
	return u, nil
}

// hire lets the present crew go first, since the reply log takes one writer.
func (u *use) hire(ctx context.Context, flags settings.Models) error {
	_ = u.crew.close() // each reply was written when it came
	u.crew = nil
	m, all, err := u.openJudge(ctx, u.config, flags, func() (_ *datadog.Client, err error) {
		if likely, _ := u.likelyBackend(); u.modelLink == nil {
			u.modelLink, err = u.connect(ctx, settings.Datadog{Backend: cmp.Or(u.req.Backend, u.config.BackendUsed, likely)})
		}
		return u.modelLink, err
	})
	if err != nil {
		return err
	}
	u.model = m.Model
	u.crew, err = newCrew(u.folder, m, all)
	return err
}

func (u *use) close() {
	u.origin.close()
	if u.modelLink != nil {
		_ = u.modelLink.Close() // it holds nothing of ours
	}
	_ = u.crew.close()   // each reply was written when it came
	_ = u.folder.Close() // every file in it is already whole
}

// measured reports whether the hired model is the one that the run's scores are about.
func (u *use) measured() bool {
	return u.model == u.config.Final.Model && u.crew.url == u.config.Final.URL
}

// version names the judge: its place in the fit, the hash of what it is sent, and its model.
func (u *use) version() string {
	return u.config.BestVersion + "-" + u.prompt.Hash()[:8] + "@" + u.model
}

// readingSettings lays the flags over the run's own settings.
func readingSettings(c *run.Config, flags settings.Settings) settings.Settings {
	s := c.Settings
	// A sheet and a content file belong to the fit's source, and say nothing of another.
	same := slices.ContainsFunc(flags.Sources, func(name string) bool { return slices.Contains(s.Sources, name) })
	if !same {
		s.Sheet, s.Content, s.ProjectID = "", "", ""
	}
	// A backend would turn the name of a missing file into a queue's.
	if !same && !isQueue(flags) {
		s.Backend = ""
	}
	for stored, given := range map[*string]string{
		&s.IDColumn: flags.IDColumn, &s.InputColumn: flags.InputColumn, &s.OutputColumn: flags.OutputColumn,
		&s.ReasonColumn: flags.ReasonColumn, &s.RaterColumn: flags.RaterColumn, &s.GroupColumn: flags.GroupColumn,
		&s.Sheet: flags.Sheet, &s.Content: flags.Content, &s.Backend: flags.Backend, &s.ProjectID: flags.ProjectID,
	} {
		*stored = cmp.Or(given, *stored)
	}
	if flags.ContextColumns != nil {
		s.ContextColumns = flags.ContextColumns
	}
	if flags.ExcludeColumns != nil {
		s.ExcludeColumns = flags.ExcludeColumns
	}
	if s.Sources, s.Labels = flags.Sources, names(c.Judge.Labels); len(flags.Labels) == len(s.Labels) {
		s.Labels = flags.Labels
	}

	// A few new rows must not be given another type, or another spelling of a class, than the judge's.
	types, aliases := map[string]label.Type{}, map[string]string{}
	for i, l := range c.Labels {
		if fromAssessments := s.Framing == label.Grader && len(l.Balance.Assessments) > 0; !fromAssessments {
			types[s.Labels[i]] = l.Schema.Type
		} else if stated := cmp.Or(s.Types[l.Schema.Name], s.Types[""]); stated != "" {
			types[s.Labels[i]] = stated
		}
		for _, option := range l.Schema.Options {
			aliases[label.Fold(option)] = option
		}
	}
	for _, given := range []map[string]string{s.Aliases, flags.Aliases} {
		for written, meant := range given {
			aliases[label.Fold(written)] = meant
		}
	}
	s.Types, s.Aliases = types, aliases
	return s
}

// readSource reads labels as a fit does, and names a missing backend before it is tried.
func (u *use) readSource(ctx context.Context) (err error) {
	if u.origin, err = u.read(ctx, &u.interview, &u.settings); len(u.missing) > 0 {
		return u.unanswered(u.command+" --backend "+u.settings.Backend, err)
	}
	return err
}

// unaskedCalls is the most calls that suggest and check make without a yes.
const unaskedCalls = 1000

// meanCall is a call whose row has the mean of these tokens.
func (u *use) meanCall(tokens, rows int) model.Request {
	return u.prompt.Request(strings.Repeat("word", tokens/max(rows, 1)))
}

// agree says what that many calls will cost and, if ask is set and the model is not free, gets a yes.
func (u *use) agree(ctx context.Context, calls int, like model.Request, detail string, ask bool) error {
	if u.crew.judgeClient == nil || calls == 0 {
		return nil
	}
	cost := u.crew.judgeClient.Estimate(calls, like)
	price := fmt.Sprintf("about %s tokens of input (--price MODEL=IN,OUT turns that into dollars)", phrase.Int(calls*model.Tokens(like.System+like.User)))
	if cost != nil {
		price = fmt.Sprintf("about $%.2f", *cost)
	}
	forecast := strings.TrimSpace(fmt.Sprintf("This takes %s calls to %s: %s. Stored replies are free. %s", phrase.Int(calls), u.model, price, detail))
	if u.req.Yes || !ask || cost != nil && *cost == 0 {
		u.notice(forecast)
		return nil
	}
	answer, err := u.askOne(ctx, Question{
		Title: "Start, and pay for the model's calls?", Proposal: []string{"yes"}, Why: forecast + " --max-calls and --max-cost set hard limits.",
		Choices: []Choice{{"yes", "start"}, {"no", "stop here"}},
	})
	if err == nil && answer != "yes" {
		return ErrDeclined
	}
	return u.unanswered(u.command, err)
}

// explain turns the errors that a fit handles itself into ones that a person can act on.
func (u *use) explain(err error) error {
	switch {
	case errors.Is(err, model.ErrBudget):
		return problem.New(problem.Failed, "the limit on calls or cost was reached before every row was judged").
			Try("run this again to go on, with a higher --max-calls or --max-cost if you like; no call is repeated")
	case errors.Is(err, judge.ErrFieldRefused):
		return problem.New(problem.Failed, "%s: %w", u.model, err).Try("fit a judge for it, with judgefit fit --model %s", u.model)
	}
	return err
}

// outage refuses a result in which no row was answered, or over a fifth never reached the model.
func outage(rows, answered int, unanswered map[judge.Failure]int) error {
	if rows == 0 || answered > 0 && 5*unanswered[judge.Unreachable] <= rows {
		return nil
	}
	return problem.New(problem.Failed, "the judge answered %d of %d rows (%s), so nothing was written", answered, rows, phrase.Causes(unanswered)).
		Try("check the model, and that these rows are like those it was fitted on; then run this again, which repeats no answered call")
}
