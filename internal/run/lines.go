package run

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

// The two sides of a split.
const (
	TrainSide   = "train"
	HoldoutSide = "holdout"
)

// RowLine is a line of corpus/rows.jsonl.
type RowLine struct {
	ID        string `json:"id"`
	ContentID string `json:"content_id,omitempty"`
	// Payload is the judge's user message.
	Payload    string                `json:"payload"`
	Label      PerLabel[label.Value] `json:"label"`
	Reason     PerLabel[string]      `json:"human_reasoning,omitempty"`
	LabelledBy PerLabel[[]string]    `json:"labelled_by,omitempty"`
	// Split is TrainSide or HoldoutSide; absent means train.
	Split string `json:"split,omitempty"`
	Group string `json:"group,omitempty"`
	// Suggested marks a row that was picked for what it teaches.
	Suggested bool                  `json:"suggested,omitempty"`
	AppLabel  PerLabel[label.Value] `json:"app_label,omitempty"`
	// Content lets a changed evidence map render the same row again.
	Content trace.Content `json:"content"`
}

// PassLine is a line of a predictions file.
type PassLine struct {
	ID string `json:"id"`
	// Run numbers the row's passes from 0.
	Run             int                   `json:"run"`
	Raw             string                `json:"raw"`
	Label           PerLabel[label.Value] `json:"label,omitempty"`
	Reasoning       string                `json:"reasoning,omitempty"`
	Confidence      *int                  `json:"confidence"`
	ConfidenceIssue string                `json:"confidence_issue,omitempty"`
	// Swapped marks a pairwise pass in the other order. Label is in terms of the row's own.
	Swapped bool `json:"swapped,omitempty"`
	// Unparseable is set for every pass without a verdict, and Failure gives the cause.
	Unparseable bool          `json:"unparseable,omitempty"`
	Failure     judge.Failure `json:"failure,omitempty"`
}

// PerLabel holds a value for each label. A single label's is written bare and has the
// key ""; a joint judge's are written as an object, by label name.
type PerLabel[T any] map[string]T

func perLabel[T any](labels []Label, value func(i int) T) PerLabel[T] {
	if len(labels) == 1 {
		return PerLabel[T]{"": value(0)}
	}
	p := make(PerLabel[T], len(labels))
	for i, l := range labels {
		p[l.Schema.Name] = value(i)
	}
	return p
}

// Of returns the named label's value.
func (p PerLabel[T]) Of(name string) T {
	if bare, ok := p[""]; ok {
		return bare
	}
	return p[name]
}

// MarshalJSON implements json.Marshaler.
func (p PerLabel[T]) MarshalJSON() ([]byte, error) {
	if bare, ok := p[""]; ok {
		return json.Marshal(bare)
	}
	return json.Marshal(map[string]T(p))
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *PerLabel[T]) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, (*map[string]T)(p))
	}
	var bare T
	err := json.Unmarshal(data, &bare)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%.40s is not a %s", data, wrong.Type)
	}
	*p = PerLabel[T]{"": bare}
	return err
}

func rowLine(labels []Label, row corpus.Row, prompt *judge.Prompt, side string) RowLine {
	line := RowLine{
		ID: row.ID, ContentID: row.ContentID, Split: side, Group: row.Group, Suggested: row.Suggested, Content: row.Content,
		Label:      perLabel(labels, func(i int) label.Value { return row.Truth[i].Value }),
		Reason:     perLabel(labels, func(i int) string { return row.Truth[i].Reason }),
		LabelledBy: perLabel(labels, func(i int) []string { return append([]string{}, row.Truth[i].Raters...) }),
	}
	line.Payload, _ = prompt.Render(row.Content)
	if prompt.Framing == label.Corrector {
		line.AppLabel = perLabel(labels, func(i int) label.Value { return row.Truth[i].App })
	}
	return line
}

func (line RowLine) row(labels []Label) Row {
	row := Row{
		Row:     corpus.Row{ID: line.ID, ContentID: line.ContentID, Group: line.Group, Suggested: line.Suggested, Content: line.Content},
		Payload: line.Payload, Holdout: line.Split == HoldoutSide,
	}
	for _, l := range labels {
		name := l.Schema.Name
		row.Truth = append(row.Truth, corpus.Truth{Value: line.Label.Of(name), Reason: line.Reason.Of(name), Raters: line.LabelledBy.Of(name), App: line.AppLabel.Of(name)})
	}
	return row
}

func passLine(labels []Label, id string, n int, pass judge.Pass) PassLine {
	line := PassLine{
		ID: id, Run: n, Raw: pass.Raw, Reasoning: pass.Reasoning, Confidence: pass.Confidence, ConfidenceIssue: pass.ConfidenceIssue,
		Unparseable: pass.Failure != "", Failure: pass.Failure, Swapped: pass.Swapped,
	}
	if pass.Failure == "" {
		line.Label = perLabel(labels, pass.Label)
	}
	return line
}

func (line PassLine) pass(labels []Label) judge.Pass {
	pass := judge.Pass{Reasoning: line.Reasoning, Confidence: line.Confidence, ConfidenceIssue: line.ConfidenceIssue, Failure: line.Failure, Swapped: line.Swapped}
	for _, l := range labels {
		if !line.Unparseable {
			pass.Labels = append(pass.Labels, line.Label.Of(l.Schema.Name))
		}
	}
	return pass
}
