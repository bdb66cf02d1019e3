package app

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

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/stats"
)

// ScoreRequest is the score command. Of its Settings it uses the metric and its flags.
type ScoreRequest struct {
	settings.Settings
	// Corpus, Predictions and Baseline are JSON Lines files; Baseline may be empty.
	Corpus, Predictions, Baseline string
	// LabelField picks one label of a joint judge's files, or a field other than "label".
	LabelField string
	// Split is train, holdout or all.
	Split string
}

// ScoreResult is a predictions file's score.
type ScoreResult struct {
	stats.Summary
	Split string `json:"split"`
	// Baseline compares it with other predictions on the same rows.
	Baseline *BaselineScore `json:"baseline,omitempty"`
}

// BaselineScore is the other predictions' vote score, and the change from them.
type BaselineScore struct {
	Headline *float64 `json:"headline"`
	// Delta takes unanswered rows as wrong.
	Delta    float64 `json:"delta"`
	Gained   int     `json:"rows_gained"`
	Lost     int     `json:"rows_lost"`
	McNemarP float64 `json:"mcnemar_p"`
}

// Score scores a predictions file against a corpus. It calls no model.
func (a *App) Score(ctx context.Context, req ScoreRequest) (*ScoreResult, error) {
	req.Split = cmp.Or(req.Split, run.TrainSide)
	if !slices.Contains([]string{run.TrainSide, run.HoldoutSide, "all"}, req.Split) {
		return nil, problem.New(problem.Usage, "--split is %q", req.Split).Try("use train, holdout or all")
	}
	key, err := readAnswerKey(ctx, req)
	if err != nil {
		return nil, err
	}
	proposal, _ := stats.Propose(key.schema, key.all)
	scorer, err := newScorer(req.Settings, cmp.Or(req.Metrics.Last(req.LabelField, nil), string(proposal)), key.schema, key.all, false)
	if err != nil {
		return nil, err
	}
	observed, err := key.observe(ctx, "--pred", req.Predictions, req)
	if err != nil {
		return nil, err
	}
	result := &ScoreResult{Summary: scorer.Summarize(observed), Split: req.Split}
	if !result.Measured {
		return result, problem.New(problem.Failed, "not measured: %d of the %d %s rows have no answer in %s", result.RowsUnanswered, len(observed), req.Split, req.Predictions).
			Try("check that the ids match, and that --split names the rows that were judged")
	}
	if req.Baseline == "" {
		return result, nil
	}
	before, err := key.observe(ctx, "--baseline-pred", req.Baseline, req)
	if err != nil {
		return nil, err
	}
	truth, was := votes(before)
	_, now := votes(observed)
	from, _ := scorer.Score(truth, was)
	to, _ := scorer.Score(truth, now)
	moved := scorer.Compare(truth, was, now)
	result.Baseline = &BaselineScore{scorer.Summarize(before).Headline, to - from, len(moved.Gained), len(moved.Lost), moved.P}
	return result, nil
}

func votes(observed []stats.Observation) (truth, answers []label.Value) {
	for _, o := range observed {
		truth, answers = append(truth, o.Truth), append(answers, o.Vote())
	}
	return truth, answers
}

// answerKey is the human labels of a corpus file.
type answerKey struct {
	schema label.Schema
	// all holds both sides, which fix the minority class and the scale.
	all []label.Value
	// rows holds the chosen side, and at each one's place by id.
	rows []stats.Observation
	at   map[string]int
	// spellings gives the first spelling of each class, by its source.ClassKey.
	spellings map[string]string
}

func readAnswerKey(ctx context.Context, req ScoreRequest) (*answerKey, error) {
	key := &answerKey{schema: label.Schema{Name: cmp.Or(req.LabelField, "label")}, at: map[string]int{}, spellings: map[string]string{}}
	seen := map[string]bool{}
	err := eachLine(ctx, "--corpus", req.Corpus, func(line scoreLine) error {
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
		seen[id], key.schema.Type, key.all = true, truth.Type(), append(key.all, truth)
		if req.Split == "all" || req.Split == cmp.Or(line.text("split"), run.TrainSide) {
			key.at[id], key.rows = len(key.rows), append(key.rows, stats.Observation{Truth: truth, Group: line.text("group")})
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

// observe returns the key's rows with the passes of a predictions file.
func (k *answerKey) observe(ctx context.Context, flag, path string, req ScoreRequest) ([]stats.Observation, error) {
	passes := make([]map[int]stats.Answer, len(k.rows))
	err := eachLine(ctx, flag, path, func(line scoreLine) error {
		r, wanted := k.at[line.text("id")]
		if !wanted {
			return nil
		}
		n := len(passes[r])
		if text := line.text("run"); text != "" {
			// A data frame writes 1.0 in a column with gaps.
			number, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
			if n = number; err != nil {
				return errors.New(`"run" is not a whole number`)
			}
		}
		if _, twice := passes[r][n]; twice {
			return fmt.Errorf("run %d of the row %q stands twice", n, line.text("id"))
		}
		if passes[r] == nil {
			passes[r] = map[int]stats.Answer{}
		}
		raw, err := line.label(req.LabelField)
		passes[r][n] = k.answer(line, raw)
		return err
	})
	observed := slices.Clone(k.rows)
	for r := range observed {
		for _, n := range slices.Sorted(maps.Keys(passes[r])) {
			observed[r].Passes = append(observed[r].Passes, passes[r][n])
		}
	}
	return observed, err
}

func (k *answerKey) answer(line scoreLine, raw json.RawMessage) (answer stats.Answer) {
	var written label.Value
	var decoded any
	if flag := line.text("unparseable"); flag != "" && flag != "false" || json.Unmarshal(raw, &written) != nil {
		return answer
	}
	if k.schema.Options != nil && (written.Type() == label.Categorical || written.Type() == label.MultiSelect) {
		raw, _ = k.learn(written).MarshalJSON() // strings always encode
	}
	if json.Unmarshal(raw, &decoded) != nil {
		return answer
	}
	answer.Value, _ = k.schema.Parse(decoded)
	if confidence := line["confidence"]; !bytes.HasPrefix(confidence, []byte(`"`)) {
		answer.Confidence, _ = judge.ReadConfidence(json.Number(confidence))
	}
	return answer
}
