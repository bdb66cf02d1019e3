package fitting

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/judgefit/judgefit/internal/compare"
	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/deploy"
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/intake"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/roles"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/written"
)

// job is what the fit of one judge needs.
type job struct {
	corpus *corpus.Corpus
	labels []run.Label
	plan   fit.Plan
	// id names the run, and inputs is a hash of its rows and settings.
	id, inputs string
	// current is the folder's finished run, and previous the same if it judges the same labels. base is
	// the run to start from: previous or, where the job repeats that, what it started from. Any may be nil.
	current, previous, base *run.Finished
	repeats                 bool

	folder        run.Folder
	budget        *roles.Budget
	judge, writer *roles.Model

	// The judge is compared with itself on the other models, and with the evaluator, which may be nil.
	others    []*roles.Model
	evaluator *compare.Contender
	terms     written.Terms
	margin    *float64
	// unfinished says which of those comparisons this process could not make.
	unfinished []string

	// sides is the folder's stored split, with this job's rows added.
	sides *corpus.Assignment
	// train is the train rows as they were split, and split the rows that the map can render.
	train corpus.Train
	split corpus.Split
	// plain is the judge before anything is learnt, which shows what a call will look like.
	plain    *judge.Prompt
	warnings []string
	config   *run.Config
}

// open starts the models, splits the rows and learns which run this is, at no cost.
func (c *command) open(ctx context.Context, j *job, judgeModel, writerModel roles.Endpoint) (err error) {
	if j.folder, err = c.folderOf(j.labels); err != nil {
		return err
	}
	if err := judgeModel.CanJudge(j.corpus.Labels); err != nil {
		return err
	}
	if j.current, err = j.folder.Current(); err != nil {
		return err
	}
	if j.budget, err = roles.OpenBudget(j.folder, share(c.intake.Settings.Models, len(c.intake.Judges)), c.host.Events); err != nil {
		return err
	}
	if j.judge, err = j.budget.Start(judgeModel); err != nil {
		return err
	}
	if j.writer, err = j.budget.Start(writerModel); err != nil {
		return err
	}
	if j.sides, err = j.folder.SplitOfJudges(); err != nil {
		return err
	}
	if j.plan, err = c.intake.Plan(intake.Judge{Corpus: j.corpus, Labels: j.labels}); err != nil {
		return err
	}
	if err := c.startOtherModels(ctx, j); err != nil {
		return err
	}
	if err := c.takeOwnText(ctx, j); err != nil {
		return err
	}
	partial := make([]bool, len(j.labels))
	for i, l := range j.labels {
		partial[i] = l.Scorer.CountsOptions()
	}
	j.split = j.corpus.Split(j.sides, partial)
	j.train = j.split.Train
	if j.plan.Candidates > 1 && !j.plan.Exhaustive {
		j.warnings = append(j.warnings, "--candidates has no effect without --exhaustive, so this fit tries one edit at a time.")
	}
	if j.judge.Local() {
		// Word counts cannot read a question, and their draft has counted all that there is.
		j.plan.NoPlain, j.plan.MaxIterations = true, 0
	}
	if err := c.placeInHistory(j); err != nil {
		return err
	}
	if err := j.budget.Meter.Resume(j.inputs, j.budget.Replies); err != nil {
		return err
	}
	if j.current != nil && judgeModel.Measured(j.current.Config.Final) {
		j.judge.Calls.Assume(j.current.Config.Calls)
	}
	j.judge.Calls.Assume(j.budget.Meter.Run())
	if !c.publishes(j) {
		return nil
	}
	c.intake.Settings, err = c.publisher.CheckName(ctx, c.settings(), deploy.Planned{Labels: j.labels, Folder: j.folder}, j.ownID())
	return err
}

// publishes reports whether the job can end with an evaluator.
func (c *command) publishes(j *job) bool { return c.intake.Publishing() && !j.judge.Local() }

// share gives each of that many jobs an even share of the limits.
func share(m settings.Models, jobs int) settings.Models {
	m.MaxCost /= float64(jobs)
	if m.MaxCalls > 0 {
		m.MaxCalls = max(m.MaxCalls/jobs, 1)
	}
	return m
}

// identity hashes what makes this run this run. Limits, concurrency and publishing
// settings are left out, since they may change on a resume. It takes only the user's
// words, and values in the form that the folder stores, so that a later release agrees.
func (j *job) identity() string {
	p, h := j.plan, sha256.New()
	parts := []any{
		j.corpus.Labels, p.Framing, p.Notes, p.Rubric, p.Evidence, p.Scope, p.Filter,
		j.judge.Endpoint.Name, j.writer.Endpoint.Name, j.judge.Endpoint.URL, p.Runs, p.Candidates, p.Exhaustive,
	}
	for _, target := range p.Targets {
		parts = append(parts, target.Scorer, target.Task.Question, target.Task.Review)
	}
	for _, side := range [][]corpus.Row{j.split.Train, j.split.Holdout} {
		parts = append(parts, len(side))
		for _, row := range slices.SortedFunc(slices.Values(side), func(a, b corpus.Row) int { return cmp.Compare(a.ID, b.ID) }) {
			parts = append(parts, row.ID, row.ContentID, row.Group, row.Content)
			for _, truth := range row.Truth {
				parts = append(parts, truth.Value, truth.App, truth.Reason, truth.Raters)
			}
		}
	}
	encoder := json.NewEncoder(h)
	for _, part := range parts {
		_ = encoder.Encode(part) // plain data, into a hash
	}
	return hex.EncodeToString(h.Sum(nil)[:8])
}

// newConfig is the record of a run that has not begun.
func (c *command) newConfig(j *job) *run.Config {
	ds, fetched := c.intake.Source.Dataset, c.intake.Source.Fetched
	sentTo := "No row text was sent anywhere."
	if !j.judge.Local() {
		sentTo = fmt.Sprintf("Row text was sent to %s, and to no other model.", strings.Join(j.modelNames(), " and "))
	}
	config := &run.Config{
		Format: run.Format, ID: j.id, Inputs: j.inputs, Status: run.Running, Started: time.Now().UTC(), Settings: c.settings(), Labels: slices.Clone(j.labels),
		DataNote:  fmt.Sprintf("Rows and labels are from %s. %s", ds.Name, sentTo),
		Source:    run.Source{Name: ds.Name, Format: ds.Format, QueueID: ds.QueueID, ProjectID: ds.ProjectID, Columns: ds.Columns, Skipped: ds.Skipped, ContentRoutes: fetched.Routes, MLApps: fetched.MLApps},
		SplitMode: j.split.Mode, SplitWhy: j.split.Why,
		Rows:     run.Counts{Train: len(j.split.Train), Holdout: len(j.split.Holdout), Excluded: j.corpus.Excluded},
		Warnings: slices.Concat(ds.Warnings, j.warnings),
	}
	if j.previous != nil {
		config.Previous = j.previous.Config.ID
	}
	if j.plan.Earlier != nil {
		config.StartedFrom = j.base.Config.ID
	}
	if client := c.host.Connected(); client != nil {
		config.BackendUsed, config.BackendFallback = client.Backend(), client.FellBack()
	}
	for i := range config.Labels {
		l := &config.Labels[i]
		l.Balance, l.NotMeasured = j.corpus.Balances[i], j.split.NotMeasured[l.Schema.Name]
		for _, warning := range l.Balance.Warnings {
			if len(config.Labels) > 1 {
				warning = l.Schema.Name + ": " + warning
			}
			config.Warnings = append(config.Warnings, warning)
		}
	}
	return config
}

// modelNames lists every model that is sent rows.
func (j *job) modelNames() (names []string) {
	models := slices.Concat([]*roles.Model{j.judge, j.writer}, j.others)
	if j.evaluator != nil {
		models = append(models, j.evaluator.Model)
	}
	for _, m := range models {
		if !slices.Contains(names, m.Endpoint.Name) {
			names = append(names, m.Endpoint.Name)
		}
	}
	return names
}

func (j *job) result(err error) *Result {
	r := Summarize(j.config, j.folder.Path(""))
	r.Calls, r.Unfinished = j.budget.Spent(), j.unfinished
	if err != nil {
		r.Status, r.Reason = run.StatusOf(err)
		r.Evaluator = nil
	}
	return r
}
