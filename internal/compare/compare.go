// Package compare scores judges on the same labelled rows, and says which differences are
// real. Start at Run for the command, and at Contender to score one judge.
package compare

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/report"
	"github.com/judgefit/judgefit/internal/roles"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/written"
)

// PageFile is the last comparison's page, in the run folder.
const PageFile = "compare.html"

// series has a fitted judge's replies on its holdout already, so those are not paid for again.
const series = measure.Final

// Request is the compare command.
type Request struct {
	// Common has no model: those are in Models.
	Common judging.Request
	// Runs are ids of the folder's judges, Prompts paths, and Evaluators names in Datadog.
	Runs, Models, Prompts, Evaluators []string
	// AlwaysConfirm asks for a yes however few the calls.
	AlwaysConfirm bool
}

// Result is the comparison. It comes with an error too, as far as it got.
type Result struct {
	// Status is "done" once every contender has been run.
	Status string `json:"status"`
	measure.Table
	// Findings says in words how each contender stands to the first.
	Findings []string `json:"findings,omitempty"`
	// Holdout counts those of the rows that are in the holdout, and Skipped the other rows, by cause.
	Holdout  int            `json:"holdout_rows"`
	Skipped  map[string]int `json:"skipped,omitempty"`
	Page     string         `json:"page,omitempty"`
	Calls    model.Totals   `json:"calls"`
	Warnings []string       `json:"warnings,omitempty"`
	Command  string         `json:"command,omitempty"`
}

// Check refuses a request that cannot work, before anything is opened.
func (r Request) Check() error {
	switch {
	case len(r.Runs)+len(r.Models)+len(r.Prompts)+len(r.Evaluators) == 0:
		return problem.New(problem.Usage, "there is nothing to compare").Try("add --prompt FILE, --evaluator NAME, --model MODEL or --run ID")
	case len(r.Common.Flags.Labels) > 1:
		return problem.New(problem.Usage, "--label is given %d times", len(r.Common.Flags.Labels)).Try("compare one label at a time")
	}
	return cmp.Or(r.Common.Check(), r.Common.Flags.Models.Check(), r.Common.Flags.CheckFraming())
}

// Run gives each contender one pass on the labelled rows that shaped none of them. The
// folder need not hold a fit. The result is never nil.
func Run(ctx context.Context, h *host.Host, folder run.Folder, req Request) (*Result, error) {
	c := &contest{host: h, folder: folder, req: req, result: &Result{Command: req.command()}}
	err := c.run(ctx)
	c.result.Calls = c.budget.Spent()
	c.budget.Close()
	return c.result, judging.ExplainBudget(err)
}

// contest is one call of Run.
type contest struct {
	host   *host.Host
	folder run.Folder
	req    Request
	result *Result

	// current is nil where the folder has no judge of the label.
	current *run.Finished
	earlier []*run.Finished
	files   []*written.File

	unseen *judging.Unseen
	terms  written.Terms
	scorer stats.Scorer

	budget     *roles.Budget
	contenders []Contender
}

func (c *contest) warn(format string, args ...any) {
	c.result.Warnings = append(c.result.Warnings, fmt.Sprintf(format, args...))
}

func (c *contest) run(ctx context.Context) error {
	if err := c.findJudges(ctx); err != nil {
		return err
	}
	if err := c.readRows(ctx); err != nil {
		return err
	}
	if err := c.lineUp(ctx); err != nil {
		return err
	}
	rows, err := c.sharedRows()
	if err != nil {
		return err
	}
	if err := c.agree(ctx, rows); err != nil {
		return err
	}
	for _, contender := range c.contenders {
		if err := contender.Probe(ctx, rows, series, c.terms); err != nil {
			return err
		}
	}
	if err := c.logOpenings(); err != nil {
		return err
	}
	var entries []measure.Entry
	for _, contender := range c.contenders {
		entry, err := contender.Measure(ctx, rows, series, 1)
		if err != nil {
			return err
		}
		c.keepOwnLabel(contender, entry.Verdicts)
		c.warnOfAnswers(contender, entry.Verdicts)
		entries = append(entries, entry)
	}
	return c.conclude(entries)
}

// sharedRows leaves out the rows that a prompt quotes, and those that no contender can read.
func (c *contest) sharedRows() ([]corpus.Row, error) {
	anyContender := func(is func(Contender) bool) bool { return slices.ContainsFunc(c.contenders, is) }
	if err := c.skipTrainRows(); err != nil {
		return nil, err
	}
	c.unseen.Skip("quoted_in_a_prompt", func(row corpus.Row) bool {
		return anyContender(func(k Contender) bool { return k.written != nil && k.written.Quotes(row.Content) })
	})
	all := c.unseen.Corpus
	all.Drop(corpus.Unrenderable, func(row corpus.Row) bool {
		return !anyContender(func(k Contender) bool { return k.payload(row) != "" })
	})
	c.result.Holdout, c.result.Skipped = len(c.unseen.Holdout()), all.Excluded
	if err := c.unseen.CheckAny(); err != nil {
		return nil, err
	}
	if values := slices.Compact(slices.SortedFunc(slices.Values(all.Truths(0)), label.Compare)); len(values) == 1 {
		return nil, problem.New(problem.Gate, "%s is %s on all of the %s to compare on, so a constant answer would win", c.terms.Label.Name, values[0].Short(), phrase.Count(len(all.Rows), "row")).
			Try("label more rows, with several of each class")
	}
	return all.Rows, nil
}

// skipTrainRows keeps only those for which the current judge has a stand-in. That is how a fit
// with no holdout is scored, and there may be no other rows.
func (c *contest) skipTrainRows() error {
	standIns, err := c.standIns()
	if err != nil {
		return err
	}
	c.unseen.SkipShaping(func(row corpus.Row) bool { return standIns[row.ID] != nil })
	for n := range c.contenders {
		c.contenders[n].standIns = standIns
	}
	if n := len(slices.DeleteFunc(slices.Clone(c.unseen.Corpus.Rows), func(row corpus.Row) bool { return standIns[row.ID] == nil })); n > 0 {
		c.warn("The fit had no holdout, so the current judge is cross-validated on %s: there, a judge that was drafted without the row answers for it.", phrase.Count(n, "train row"))
	}
	return nil
}

// standIns gives the stand-in of each train row by its id. It is nil unless they speak for the
// current judge, and no other contender comes from a fit in this folder.
func (c *contest) standIns() (map[string]*judge.Prompt, error) {
	if c.current == nil || len(c.earlier) > 0 || c.current.Config.ScoreBasis != run.CrossValidated || !c.current.Config.UnseenDescribesJudge {
		return nil, nil
	}
	judges, err := c.folder.Judges()
	if err != nil {
		return nil, err
	}
	for _, fitted := range judges {
		if slices.ContainsFunc(c.contenders, func(k Contender) bool { return k.copies(fitted.Prompt) }) {
			return nil, nil
		}
	}
	pending, err := c.current.StandIns(c.unseen.Corpus.Rows)
	standIns := map[string]*judge.Prompt{}
	for _, v := range pending {
		if v.StandIn {
			standIns[v.Row.ID] = v.Prompt
		}
	}
	return standIns, err
}

func (c *contest) agree(ctx context.Context, rows []corpus.Row) error {
	var work []roles.Work
	for _, contender := range c.contenders {
		work = append(work, contender.Work(rows, 1))
	}
	consent := judging.Consent{Host: c.host, Budget: c.budget, Yes: c.req.Common.Yes, Command: c.result.Command}
	return consent.Get(ctx, work, "", c.req.AlwaysConfirm)
}

func (c *contest) logOpenings() error {
	config := &run.Config{Labels: []run.Label{{Schema: c.terms.Label}}}
	if c.current != nil {
		config = c.current.Config
	}
	warning, err := LogOpenings(c.folder, config, c.unseen.Holdout(), c.contenders...)
	if warning != "" {
		c.warn("%s", warning)
	}
	return err
}

// LogOpenings records each contender, other than the judge that config measured, as a use
// of the holdout. It returns what the user should be told, which is empty with no such use.
func LogOpenings(folder run.Folder, config *run.Config, holdout corpus.Holdout, contenders ...Contender) (warning string, err error) {
	var names []string
	for _, c := range contenders {
		ours := c.fitted != nil && config.Finished() && reflect.DeepEqual(c.fitted.Definition, *config.Judge)
		if len(holdout) == 0 || ours && c.Model.Endpoint.Measured(config.Final) {
			continue
		}
		opening := run.Opening{Version: c.Name, Judge: c.Hash(), Model: c.Model.Endpoint.Name}
		if ours {
			opening.Version = config.BestVersion
		}
		if _, err := folder.OpenHoldout(config, opening, holdout); err != nil {
			return "", err
		}
		names = append(names, c.Name)
	}
	if names == nil {
		return "", nil
	}
	return judging.OpeningWarning(strings.Join(names, " and "), len(holdout)), nil
}

// keepOwnLabel drops a joint judge's answers to its other labels.
func (c *contest) keepOwnLabel(contender Contender, verdicts measure.Verdicts) {
	if contender.fitted == nil {
		return
	}
	i := labelIndex(contender.fitted.Labels, c.terms.Label.Name)
	for _, v := range verdicts {
		if pass := &v.Passes[0]; pass.Failure == "" {
			pass.Labels = pass.Labels[i : i+1]
		}
	}
}

// warnOfAnswers tells of a hand-written judge that may score low only because its answers are misread.
func (c *contest) warnOfAnswers(contender Contender, verdicts measure.Verdicts) {
	if contender.written == nil {
		return
	}
	if unknown := contender.unknownAnswers(verdicts); len(unknown) > 0 {
		c.warn("%s gave %s that is no value of %s, such as %.80q. Each counts as wrong: %s.",
			contender.Name, phrase.Count(len(unknown), "row")+" an answer", c.terms.Label.Name, unknown[0], answerHint(unknown[0]))
	}
	score := stats.Scorer{Metric: stats.BalancedAccuracy}
	if len(c.terms.Label.Classes()) != 2 || c.terms.Label.Type == label.MultiSelect {
		return
	}
	if ci := score.Summarize(verdicts.Observations(0)).DeployableCI; ci != nil && ci[1] < 0.5 {
		c.warn("%s does worse than chance, so its answers may mean the opposite of how they were read. Say what they mean with --answer, as in --answer PASS=%s.",
			contender.Name, c.terms.Label.Classes()[1])
	}
}

func (c *contest) conclude(entries []measure.Entry) error {
	r := c.result
	r.Table = measure.NewTable(c.terms.Label.Name, c.scorer, 0, measure.Margin(c.req.Common.Flags.Margin, c.scorer), entries)
	r.Findings = report.Findings(r.Table)
	if !slices.ContainsFunc(r.Contenders, func(s measure.Standing) bool { return s.Score != nil }) {
		return problem.New(problem.Failed, "%s could not be measured: %s", entries[0].Name, r.Contenders[0].Blocker).Try("%s", entries[0].Verdicts.Remedy())
	}
	about := report.Compared{Table: r.Table, Source: c.unseen.Source.Dataset.Name, Skipped: r.Skipped, Warnings: r.Warnings}
	if err := c.folder.Write(PageFile, func(w io.Writer) error { return report.ComparisonPage(w, about) }); err != nil {
		return err
	}
	r.Status, r.Page = "done", c.folder.Path(PageFile)
	return nil
}
