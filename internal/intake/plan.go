package intake

import (
	"fmt"
	"strings"

	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/fit"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/writer"
)

// Publishing reports whether the fit is to end with an evaluator.
func (o Outcome) Publishing() bool { return o.Source.Queue != nil && !o.Settings.NoPublish }

// Plan turns the settings into the plan of one of the judges, and reads the files that they name.
func (o Outcome) Plan(j Judge) (plan fit.Plan, err error) {
	s := o.Settings
	plan = fit.Plan{
		Framing: s.Framing, Notes: s.Notes, Scope: s.Scope, Filter: s.Filter, Deployable: o.Publishing(),
		MaxIterations: s.MaxIterations, Runs: s.Runs, Passes: s.Passes(), Candidates: s.Candidates, Exhaustive: s.Exhaustive,
	}
	if plan.Rubric, err = readRubric(s.RubricFile); err != nil {
		return plan, err
	}
	var schemas []label.Schema
	for _, l := range j.Labels {
		schemas = append(schemas, l.Schema)
		plan.Targets = append(plan.Targets, fit.Target{Scorer: l.Scorer, Task: writer.Task{
			Label: l.Schema, Framing: s.Framing, Question: s.Questions.Last(l.Schema.Name, o.Chosen), Review: o.Source.Dataset.Description,
			Notes: s.Notes, Metric: describeScorer(l.Scorer), Own: plan.Rubric,
		}})
	}
	plan.Form = judge.FormFor(schemas)
	plan.Evidence, err = readMap(s.EvidenceFile)
	return plan, err
}

func readRubric(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	data, err := settings.ReadFile("--rubric", path)
	if err != nil {
		return "", err
	}
	rubric := strings.TrimSpace(string(data))
	if rubric == "" {
		return "", problem.New(problem.Usage, "--rubric %s is empty", path).Try("write the rubric in it, or leave the flag out to have one drafted")
	}
	return rubric, nil
}

func readMap(path string) (*evidence.Map, error) {
	if path == "" {
		return nil, nil
	}
	data, err := settings.ReadFile("--evidence", path)
	if err != nil {
		return nil, err
	}
	m, err := evidence.ParseMap(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &m, nil
}
