package edit

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/judgefit/judgefit/internal/compare"
	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/report"
	"github.com/judgefit/judgefit/internal/roles"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/writer"
)

// Change is what an edit does to one label, on rows that shaped neither judge.
type Change struct {
	Label string `json:"label"`
	stats.Paired
	Mended []Row `json:"mended"`
	Broken []Row `json:"broken"`
}

// Row is a row on which the two judges differ.
type Row struct {
	ID     string      `json:"id"`
	Truth  label.Value `json:"label"`
	Before label.Value `json:"before"`
	After  label.Value `json:"after"`
	// Texts are the sections that the judge read.
	Texts []string `json:"-"`
}

// candidate is the edited judge as a run, in memory.
type candidate struct {
	run      *run.Finished
	measured *run.Measurement
	train    corpus.Train
	holdout  corpus.Holdout
}

func (e *editing) measure(ctx context.Context, session *judging.Session, prompt *judge.Prompt) (*candidate, error) {
	stored, err := e.current.Folder.Load(e.current.Config)
	if err != nil {
		return nil, err
	}
	c := &candidate{}
	if c.train, c.holdout, err = e.current.Sides(); err != nil {
		return nil, err
	}
	rows := slices.Concat([]corpus.Row(c.train), c.holdout)
	if err := checkLines(e.current.Prompt, prompt, rows); err != nil {
		return nil, err
	}
	base, config := *e.current, *e.current.Config
	base.Config = &config
	if len(c.holdout) > 0 && rewordsDraft(e.current.Prompt, prompt) {
		config.UnseenDescribesJudge = false
	}
	contender := compare.Fitted("", prompt, session.Model)
	work := []roles.Work{contender.Work(c.holdout, config.Settings.Passes())}
	onTrain := contender.Work(c.train, max(config.Settings.Runs, 1))
	if config.UnseenDescribesJudge {
		work = append(work, onTrain)
	}
	unborrowed, err := withoutBorrowed(e.current.Prompt, prompt)
	if err != nil {
		return nil, err
	}
	borrows := len(c.holdout) == 0 && unborrowed.Hash() != prompt.Hash()
	if borrows && unborrowed.Hash() != e.current.Prompt.Hash() {
		work = append(work, onTrain)
	}
	if err := session.Consent.Get(ctx, work, "", e.req.Propose); err != nil {
		return nil, err
	}
	c.measured, err = session.Model.Remeasure(ctx, &base, prompt)
	warning := readRowsWarning
	if err == nil && borrows {
		warning = rewordedWarning
		c.measured, err = noBetterThan(ctx, &base, session.Model, c.measured, unborrowed)
	}
	if err != nil {
		return nil, err
	}
	c.run = base.With(c.measured)
	c.run.Config.Calls = session.Budget.Spent()
	e.compare(c, stored)
	c.follow(e.current.Config, warning)
	e.result.Previous, e.result.Warnings = e.current.Config.ShortID(), []string{warning}
	return c, nil
}

const (
	readRowsWarning = "If this edit was written from rows that you had read, its score on them is too high. judgefit check on new labels settles it."
	rewordedWarning = "This edit rewords lines that were drafted from every row, and there is no holdout. So the rewording can lower the score, but not raise it. judgefit check on new labels measures it."
)

var placeholder = regexp.MustCompile(`\{\{\s*[\pL_][^{}\n]*\}\}`)

// checkLines refuses a new line that would not do what its writer means, or that copies a row.
func checkLines(was, now *judge.Prompt, rows []corpus.Row) error {
	old := slices.Collect(strings.Lines(was.System))
	added := slices.DeleteFunc(slices.Collect(strings.Lines(now.System)), func(line string) bool { return slices.Contains(old, line) })
	faults := writer.NewGuard(rows, []writer.Task{{Own: was.System}}).Quotes(added...)
	for n, line := range added {
		if found := placeholder.FindString(line); found != "" && !strings.Contains(was.System, found) {
			return problem.New(problem.Usage, "the rubric has the placeholder %s, which nothing fills", found).
				Try("take it out, since the judge gets each row in a message of its own; judgefit compare --prompt FILE runs a whole prompt as it is written")
		}
		if faults[n] != "" {
			return problem.New(problem.Usage, "the line %.80q is refused, because %s", strings.TrimSpace(line), faults[n]).
				Try("a judge that is told about a row has no true score on it, and the rubric is committed")
		}
	}
	return nil
}

// compare sets the edited judge against the stored verdicts of the current one.
func (e *editing) compare(c *candidate, stored *run.Run) {
	var before measure.Verdicts
	for _, row := range stored.Rows {
		if len(row.Passes) > 0 {
			before = append(before, measure.Verdict{Row: row.Row, Passes: row.Passes})
		}
	}
	after := c.measured.OfJudge()
	for i := range c.run.Config.Labels {
		l := &c.run.Config.Labels[i]
		comparison := measure.Compare(l.Scorer, i, before, after, measure.Verdict.First)
		rows := func(indexes []int) []Row {
			rows := []Row{}
			for _, n := range indexes {
				was, now := comparison.Before[n], comparison.After[n]
				rows = append(rows, Row{now.Row.ID, now.Truth(i), was.First(i), now.First(i), c.run.Prompt.Texts(now.Row.Content)})
			}
			return rows
		}
		l.AgainstPrevious = comparison.Paired()
		e.result.Changes = append(e.result.Changes, Change{l.Schema.Name, *l.AgainstPrevious, rows(comparison.Gained), rows(comparison.Lost)})
	}
}

// follow makes the candidate a run of its own, after the previous one. It keeps the hash of
// that run's inputs, so the same fit command finds nothing to do.
func (c *candidate) follow(previous *run.Config, warning string) {
	next, hash, now := c.run.Config, c.run.Prompt.Hash(), time.Now().UTC()
	next.ID, next.Previous, next.StartedFrom = run.NextID(previous.ID, hash), previous.ID, previous.ID
	next.Started, next.Status, next.Reason = now, run.Fitted, ""
	next.Settings.Notes = c.run.Prompt.Rubric.Notes
	next.Publications = nil
	next.Warnings = append(slices.DeleteFunc(slices.Clone(next.Warnings), func(w string) bool { return w == warning }), warning)

	next.BestVersion, next.BestIteration, next.BestHeadline = "v0", 0, next.Labels[0].Leading().Headline
	next.StopReason, next.ShipsPlain = fit.StopEdited, false
	next.Iterations = []run.Iteration{{
		Version: next.BestVersion, Hash: hash, Label: next.Labels[0].Schema.Name, Change: "the previous judge, edited by hand",
		Headline: next.BestHeadline, RowsScored: len(c.measured.OfJudge()), Decision: fit.Baseline, Start: now, End: now,
	}}
}

// save writes the whole run under runs/, and config.json last.
func (c *candidate) save(previous *run.Finished) error {
	r, config, verdicts := c.run, c.run.Config, c.measured.OfJudge()
	r.Folder = previous.Folder.Aside(config)
	err := errors.Join(
		r.Folder.SaveRows(config, r.Prompt, c.train, c.holdout),
		r.Folder.SavePrompt(config.BestVersion, r.Prompt),
		r.Folder.SaveVerdicts(config, config.BestVersion, verdicts, verdicts.Score(config.Scorers())),
		previous.CopyStandIns(r.Folder),
	)
	if err != nil {
		return err
	}
	if err := r.Record(c.measured); err != nil {
		return err
	}
	if err := report.Write(r.Folder, config); err != nil {
		return err
	}
	return r.Save()
}
