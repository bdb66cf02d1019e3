// Package score scores a file of predictions against a file of human labels, either of
// which another tool may have written. Start at Run.
package score

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/stats"
)

// Request is the score command.
type Request struct {
	// Scoring holds the metric and the settings that qualify it.
	Scoring settings.Settings
	// Corpus, Predictions and Baseline are JSON Lines files; Baseline may be empty.
	Corpus, Predictions, Baseline string
	// LabelField picks one label of a joint judge's files, or a field other than "label".
	LabelField string
	// Split is train, holdout or all.
	Split string
}

// Result is a predictions file's score.
type Result struct {
	stats.Summary
	Split string `json:"split"`
	// Baseline compares it with other predictions on the same rows.
	Baseline *Baseline `json:"baseline,omitempty"`
}

// Baseline is the other predictions' vote score, and the change from them.
type Baseline struct {
	Headline *float64 `json:"headline"`
	// Delta takes unanswered rows as wrong.
	Delta    float64 `json:"delta"`
	Gained   int     `json:"rows_gained"`
	Lost     int     `json:"rows_lost"`
	McNemarP float64 `json:"mcnemar_p"`
	// Interval is Delta's.
	Interval [2]float64 `json:"delta_ci_95"`
}

// Run scores a predictions file against a corpus. It calls no model.
func Run(ctx context.Context, req Request) (*Result, error) {
	req.Split = cmp.Or(req.Split, run.TrainSide)
	if !slices.Contains([]string{run.TrainSide, run.HoldoutSide, "all"}, req.Split) {
		return nil, problem.New(problem.Usage, "--split is %q", req.Split).Try("use train, holdout or all")
	}
	key, err := readAnswerKey(ctx, req)
	if err != nil {
		return nil, err
	}
	proposal, _ := stats.Propose(key.schema, key.all)
	scorer, err := req.Scoring.Scorer(cmp.Or(req.Scoring.Metrics.Last(req.LabelField, nil), string(proposal)), key.schema, key.all, false)
	if err != nil {
		return nil, err
	}
	verdicts, err := key.verdicts(ctx, "--pred", req.Predictions, req)
	if err != nil {
		return nil, err
	}
	result := &Result{Summary: scorer.Summarize(verdicts.Observations(0)), Split: req.Split}
	if !result.Measured {
		return result, problem.New(problem.Failed, "not measured: %d of the %d %s rows have no answer in %s", result.RowsUnanswered, len(verdicts), req.Split, req.Predictions).
			Try("check that the ids match, and that --split names the rows that were judged")
	}
	if req.Split != run.HoldoutSide && key.hasSides {
		result.Warnings = append(result.Warnings, "this covers train rows, so it is in-sample if the judge that made the predictions was fitted on them")
	}
	if req.Baseline == "" {
		return result, nil
	}
	before, err := key.verdicts(ctx, "--baseline-pred", req.Baseline, req)
	if err != nil {
		return nil, err
	}
	change := measure.Compare(scorer, 0, before, verdicts, measure.Verdict.Vote)
	result.Baseline = &Baseline{scorer.Summarize(before.Observations(0)).Headline, change.Difference, len(change.Gained), len(change.Lost), change.P, change.Interval}
	return result, nil
}

// answerKey is the human labels of a corpus file.
type answerKey struct {
	schema label.Schema
	// all holds both sides, which fix the minority class and the scale.
	all []label.Value
	// rows holds the chosen side, and at each one's place by id.
	rows []corpus.Row
	at   map[string]int
	// hasSides is set when the file says which side a row is on.
	hasSides bool
	// spellings gives the first spelling of each class, by its source.ClassKey.
	spellings map[string]string
}

func readAnswerKey(ctx context.Context, req Request) (*answerKey, error) {
	key := &answerKey{schema: label.Schema{Name: cmp.Or(req.LabelField, "label")}, at: map[string]int{}, spellings: map[string]string{}}
	seen := map[string]bool{}
	err := eachLine(ctx, "--corpus", req.Corpus, func(line jsonLine) error {
		var truth label.Value
		raw, err := line.label(req.LabelField)
		if err == nil && raw != nil {
			err = json.Unmarshal(raw, &truth)
			truth = key.learn(truth)
		}
		id := line.text("id")
		switch {
		case err != nil || truth.IsZero():
			return err
		case seen[id]:
			return fmt.Errorf("the id %q stands twice", id)
		case key.schema.Type != "" && key.schema.Type != truth.Type():
			return fmt.Errorf("this label is %s, and the earlier ones are %s", truth.Type(), key.schema.Type)
		}
		seen[id] = true
		key.hasSides = key.hasSides || line.text("split") != ""
		key.schema.Type = truth.Type()
		key.all = append(key.all, truth)
		if req.Split == "all" || req.Split == cmp.Or(line.text("split"), run.TrainSide) {
			key.at[id] = len(key.rows)
			key.rows = append(key.rows, corpus.Row{ID: id, Group: line.text("group"), Truth: []corpus.Truth{{Value: truth}}})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(key.rows) == 0 {
		return nil, problem.New(problem.Usage, "%s has no labelled %s row", req.Corpus, req.Split).Try("check --split, and name the label's field with --label-field")
	}
	return key, nil
}

// learn returns a value as its classes were first spelt, and adds new ones to the schema:
// a predicted class that no row has is a wrong answer, not a missing one. Blank text is no value.
func (k *answerKey) learn(v label.Value) label.Value {
	if v.Type() != label.Categorical && v.Type() != label.MultiSelect {
		return v
	}
	var options []string
	for _, option := range v.Options() {
		class := source.ClassKey(option)
		if class == "" {
			continue
		}
		if k.spellings[class] == "" {
			k.spellings[class] = strings.TrimSpace(option)
			k.schema.Options = append(k.schema.Options, k.spellings[class])
		}
		options = append(options, k.spellings[class])
	}
	switch {
	case v.Type() == label.MultiSelect:
		return label.Set(options...)
	case options == nil:
		return label.Value{}
	}
	return label.Choice(options[0])
}

// verdicts returns the key's rows with the passes of a predictions file.
func (k *answerKey) verdicts(ctx context.Context, flag, path string, req Request) (measure.Verdicts, error) {
	passes := make([]map[int]judge.Pass, len(k.rows))
	err := eachLine(ctx, flag, path, func(line jsonLine) error {
		r, wanted := k.at[line.text("id")]
		if !wanted {
			return nil
		}
		n := len(passes[r])
		if text := line.text("run"); text != "" {
			// A data frame writes 1.0 in a column with gaps.
			number, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
			if err != nil {
				return errors.New(`"run" is not a whole number`)
			}
			n = number
		}
		if _, twice := passes[r][n]; twice {
			return fmt.Errorf("run %d of the row %q stands twice", n, line.text("id"))
		}
		if passes[r] == nil {
			passes[r] = map[int]judge.Pass{}
		}
		raw, err := line.label(req.LabelField)
		passes[r][n] = k.pass(line, raw)
		return err
	})
	verdicts := make(measure.Verdicts, len(k.rows))
	for r, row := range k.rows {
		verdicts[r].Row = row
		for _, n := range slices.Sorted(maps.Keys(passes[r])) {
			verdicts[r].Passes = append(verdicts[r].Passes, passes[r][n])
		}
	}
	return verdicts, err
}

// pass reads one line's answer. One that cannot be read leaves the pass without labels.
func (k *answerKey) pass(line jsonLine, raw json.RawMessage) (pass judge.Pass) {
	var written label.Value
	var decoded any
	flag := line.text("unparseable")
	if flag != "" && flag != "false" || json.Unmarshal(raw, &written) != nil {
		return pass
	}
	if k.schema.Options != nil && (written.Type() == label.Categorical || written.Type() == label.MultiSelect) {
		raw, _ = k.learn(written).MarshalJSON() // strings always encode
	}
	if json.Unmarshal(raw, &decoded) != nil {
		return pass
	}
	value, _ := k.schema.Parse(decoded)
	pass.Labels = []label.Value{value}
	if confidence := line["confidence"]; !bytes.HasPrefix(confidence, []byte(`"`)) {
		pass.Confidence, _ = judge.ReadConfidence(json.Number(confidence))
	}
	return pass
}
