package settings

import (
	"encoding/json"
	"slices"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model/catalog"
)

// Continues reports whether a fit with these settings goes on with an earlier one's task: it names no other labels.
func (s Settings) Continues(earlier Settings) bool {
	return len(s.Labels) == 0 || slices.EqualFunc(s.Labels, earlier.Labels, func(a, b string) bool { return label.Fold(a) == label.Fold(b) })
}

// Over returns s with what it leaves unset taken from an earlier fit. That is the task, the
// models and the evaluator. It is not how hard to try, what to spend, or any leave that was given.
func (s Settings) Over(earlier Settings) Settings {
	e := earlier
	e.MaxIterations, e.Candidates, e.Exhaustive, e.Fresh, e.RubricFile = 0, 0, false, false, ""
	e.MaxCalls, e.MaxCost, e.Replace = 0, 0, false
	e.FromEvaluator, e.OtherModels = "", nil
	if s.EvalName != "" || s.MLApp != "" {
		e.NoPublish = false
	}
	if !slices.ContainsFunc(s.Sources, func(name string) bool { return slices.Contains(e.Sources, name) }) {
		e.Sheet, e.Content, e.ProjectID = "", "", ""
	}
	if s.Metrics != nil {
		e.Beta, e.PrecisionFloor, e.CostlyClass, e.Match, e.GroupsFile = 0, 0, "", "", ""
	}
	if s.Joint || s.PerLabel {
		e.Joint, e.PerLabel = false, false
	}
	if s.EmptyIsNone || s.EmptyIsUnlabelled {
		e.EmptyIsNone, e.EmptyIsUnlabelled = false, false
	}
	if s.Model != "" && s.Model != e.Model {
		e.WriterModel = ""
		if catalog.Of(s.Model) != catalog.Of(e.Model) {
			e.BaseURL = ""
		}
	}
	// The stored form leaves out what is unset, so reading one over the other keeps the rest.
	var merged Settings
	for _, layer := range []Settings{e, s} {
		data, _ := json.Marshal(layer) // plain data
		_ = json.Unmarshal(data, &merged)
	}
	if merged.Labels == nil {
		merged.Labels = e.Labels
	}
	merged.Notes = slices.DeleteFunc(merged.Notes, func(note string) bool { return note == "" })
	return merged
}
