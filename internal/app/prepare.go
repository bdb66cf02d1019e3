package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/wordcount"
	"github.com/judgefit/judgefit/internal/writer"
)

// job is the fit of one judge, from its corpus to its report.
type job struct {
	*intake
	corpus *corpus.Corpus
	labels []run.Label

	folder run.Folder
	crew   *crew
	// id is what identity gives, and given the user's own evidence map, if any.
	id     string
	given  *evidence.Map
	stored *corpus.Assignment
	split  corpus.Split
	loop   fit.Loop
	// start is the judge before anything is learnt, which shows what a call will look like.
	start  *judge.Prompt
	config *run.Config
	// earlier is an earlier attempt at this same run, or nil.
	earlier  *run.Config
	warnings []string
	// replaces is the evaluator that the user has agreed to overwrite, or nil.
	replaces datadog.Evaluator
}

func (j *job) openFolder() error {
	root, err := j.intake.folder()
	if err != nil {
		return err
	}
	if j.folder = *root; j.settings.PerLabel {
		j.folder = run.Folder{Store: root.Sub(j.subfolder())}
	}
	return nil
}

// open splits the rows and learns which run this is, at no cost. The limits are shared
// evenly among that many jobs.
func (j *job) open(ctx context.Context, models endpoints, jobs int) (err error) {
	s := j.settings
	if err := j.openFolder(); err != nil {
		return err
	}
	if s.PerLabel {
		s.MaxCost /= float64(jobs)
		if s.MaxCalls > 0 {
			s.MaxCalls = max(s.MaxCalls/jobs, 1)
		}
	}
	if i := slices.IndexFunc(j.labels, func(l run.Label) bool { return !wordcount.Handles(l.Schema) }); i >= 0 && len(models) == 0 {
		return problem.New(problem.Usage, "the built-in judge handles boolean and single-choice labels, and %s is %s", j.labels[i].Schema.Name, j.labels[i].Schema.Type).
			Try("name a language model with --model")
	}
	if _, err := j.folder.Config(); err != nil {
		return err
	}
	if j.crew, err = newCrew(j.folder, s.Models, models); err != nil {
		return err
	}
	if j.stored, err = j.folder.Split(); err != nil {
		return err
	}
	partial := make([]bool, len(j.labels))
	for i, l := range j.labels {
		partial[i] = l.Scorer.PartialCredit()
	}
	j.split = j.corpus.Split(j.stored, partial)

	if j.given, err = j.setLoop(); err != nil {
		return err
	}
	if j.id = j.identity(j.given); j.crew.replies == nil {
		return nil
	}
	if err := j.crew.meter.Resume(j.id, j.crew.replies); err != nil || !j.publishing() {
		return err
	}
	return j.checkName(ctx, j.id)
}

// prepare finds the evidence, renders and gates again.
func (j *job) prepare(ctx context.Context, planOnly bool) error {
	if err := j.settleEvidence(ctx, j.given, planOnly); err != nil {
		return err
	}
	if j.publishing() && j.settings.Model == settings.BuiltinModel {
		j.warn("The built-in judge is never published, so this fit ends with no evaluator.")
	} else if j.publishing() {
		if _, err := j.askPlaceholders(ctx, j.start.Evidence); err != nil || len(j.missing) > 0 {
			return j.unanswered(j.command(), err)
		}
	}
	j.config = j.newConfig(j.id)
	return j.reserve()
}

// subfolder is where a --per-label run lives.
func (j *job) subfolder() string {
	keys := judge.Keys{"runs": true, "corpus": true, "prompts": true, "predictions": true, "errors": true, run.ReplacedDir: true}
	for _, schema := range j.origin.Labels {
		if key := keys.New(schema.Name); schema.Name == j.labels[0].Schema.Name {
			return key
		}
	}
	return keys.New(j.labels[0].Schema.Name)
}

// setLoop fills in the loop but for its evidence, and returns the user's own map, if any.
func (j *job) setLoop() (given *evidence.Map, err error) {
	s := j.settings
	j.loop = fit.Loop{
		Judge: j.crew.judge, Writer: j.crew.writer, Width: j.crew.width, Observer: recorder{j},
		Start:         judge.Definition{Labels: j.corpus.Labels, Framing: s.Framing, Rubric: judge.Rubric{Notes: s.Notes}},
		MaxIterations: s.MaxIterations, Runs: s.Runs, Candidates: s.Candidates, Exhaustive: s.Exhaustive,
	}
	if s.RubricFile != "" {
		text, err := settings.ReadFile("--rubric", s.RubricFile)
		if err != nil {
			return nil, err
		}
		if j.loop.Start.Rubric.Own = strings.TrimSpace(string(text)); j.loop.Start.Rubric.Own == "" {
			return nil, problem.New(problem.Usage, "--rubric %s is empty", s.RubricFile).Try("write the rubric in it, or leave the flag out to have one drafted")
		}
	}
	for _, l := range j.labels {
		j.loop.Targets = append(j.loop.Targets, fit.Target{Scorer: l.Scorer, Task: writer.Task{
			Label: l.Schema, Framing: s.Framing, Question: s.Questions.Last(l.Schema.Name, j.chosen), Review: j.origin.Description,
			Notes: s.Notes, Metric: describeScorer(l), Own: j.loop.Start.Rubric.Own,
		}})
	}
	if s.EvidenceFile == "" {
		return nil, nil
	}
	data, err := settings.ReadFile("--evidence", s.EvidenceFile)
	if err != nil {
		return nil, err
	}
	m, err := evidence.ParseMap(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.EvidenceFile, err)
	}
	return &m, nil
}

func describeScorer(l run.Label) string {
	text := l.Scorer.Metric.Title() + " (" + aboutMetric[l.Scorer.Metric] + ")"
	if class := cmp.Or(l.Scorer.CostlyClass, l.Scorer.Minority); l.Scorer.Metric.TradesErrors() {
		text += ", that class being " + class.String()
	}
	return text
}

// finalRows are the rows of the final measurement.
func (j *job) finalRows() []corpus.Row {
	if len(j.split.Holdout) > 0 {
		return j.split.Holdout
	}
	return j.split.Train
}

// typicalPayload is a train row of middling length. Nothing is learnt from the holdout, not even its size in tokens.
func (j *job) typicalPayload() string {
	var payloads []string
	for _, row := range j.split.Train[:min(len(j.split.Train), 101)] {
		payload, _ := j.start.Render(row.Content)
		payloads = append(payloads, payload)
	}
	slices.SortStableFunc(payloads, func(a, b string) int { return len(a) - len(b) })
	return payloads[len(payloads)/2]
}

// rubricGrowth stands for the text that fitting adds to each label's criteria.
const rubricGrowth = 1800

// typicalCall is about what a judge's call will be, once the rubric is written.
func (j *job) typicalCall() model.Request {
	request := j.start.Request(j.typicalPayload())
	request.System += strings.Repeat(" ", rubricGrowth*len(j.labels))
	return request
}

func (j *job) forecast() fit.Calls { return j.loop.Forecast(len(j.split.Train), len(j.finalRows())) }

// reserve keeps the final measurement's calls back from the limits, with a tenth more
// for second tries.
func (j *job) reserve() error {
	if j.crew.judgeClient == nil {
		return nil
	}
	calls := j.forecast()
	final := calls.Final + calls.Final/10
	if least := calls.Draft + len(j.labels) + final; j.settings.MaxCalls > 0 && !j.settings.PerLabel && j.settings.MaxCalls < least {
		return problem.New(problem.Usage, "--max-calls %d cannot cover the draft and the final measurement", j.settings.MaxCalls).
			Try("allow at least %d calls; fewer --runs need fewer", least)
	}
	return j.crew.judgeClient.Reserve(final, j.typicalCall())
}

func (j *job) newConfig(id string) *run.Config {
	s, ds := j.settings, j.origin.Dataset
	c := &run.Config{
		Format: run.Format, ID: id, Status: run.Running, Started: time.Now().UTC(), Settings: s, Labels: j.labels,
		DataNote:  fmt.Sprintf("Rows and labels are from %s. Row text was sent to %s, and to no other model.", ds.Name, strings.Join(slices.Compact([]string{s.Model, cmp.Or(s.WriterModel, s.Model)}), " and ")),
		Source:    run.Source{Name: ds.Name, Format: ds.Format, QueueID: ds.QueueID, ProjectID: ds.ProjectID, Columns: ds.Columns, Skipped: ds.Skipped, ContentRoutes: j.origin.fetched.Routes, MLApps: j.origin.fetched.MLApps},
		SplitMode: j.split.Mode, SplitWhy: j.split.Why,
		Rows:     run.Counts{Train: len(j.split.Train), Holdout: len(j.split.Holdout), Excluded: j.corpus.Excluded},
		Warnings: slices.Concat(ds.Warnings, j.warnings),
	}
	if c.Builtin() {
		c.DataNote = fmt.Sprintf("Rows and labels are from %s. No row text was sent anywhere.", ds.Name)
	}
	j.origin.recordBackend(c)
	for i := range c.Labels {
		l := &c.Labels[i]
		l.Balance, l.NotMeasured = j.corpus.Balances[i], j.split.NotMeasured[l.Schema.Name]
		for _, warning := range l.Balance.Warnings {
			if len(c.Labels) > 1 {
				warning = l.Schema.Name + ": " + warning
			}
			c.Warnings = append(c.Warnings, warning)
		}
	}
	return c
}
