// Package writer is the model that drafts and revises a judge: it finds the evidence,
// distils a rubric, reads errors and proposes one change at a time. Start at Writer.
// Its briefings are the text files under prompts, and Guard checks what it writes.
//
// Everything here is given train rows only.
package writer

import (
	"context"
	"errors"
	"strings"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
)

// Writer shapes a judge, and has no say in scoring or keeping it. A method returns
// ErrUseless when the model's replies could not be used; any other error means that
// further calls are pointless. It is safe for concurrent use.
type Writer interface {
	// FindEvidence says where in the train rows' traces the evidence for the label at index i lies.
	FindEvidence(ctx context.Context, task Task, train corpus.Train, i int) (Finding, error)
	// Draft distils the criteria for one label. A flaw names what was wrong with an earlier draft.
	Draft(ctx context.Context, task Task, examples []Example, flaw string) (judge.Criteria, error)
	// Diagnose describes a version's errors on one label, and groups them.
	Diagnose(ctx context.Context, task Task, criteria judge.Criteria, mistakes []Mistake) (Diagnosis, error)
	// Revise proposes one change, or none.
	Revise(ctx context.Context, task Task, revision Revision) (Change, error)
}

// ErrUseless is wrapped in the error for a reply that could not be used.
var ErrUseless = errors.New("the writer gave no usable reply")

// ErrRefused is wrapped too when the model, or a filter before it, would not take the briefing.
var ErrRefused = errors.New("the request was refused")

// Task is what the writer is told about the label in every call.
type Task struct {
	Label   label.Schema
	Framing label.Framing
	// Question is the label's meaning in the user's words, and may be empty.
	Question string
	// Review is the queue's own description.
	Review string
	Notes  []string
	// Metric says what is being maximised, in words.
	Metric string
	// Own is the user's own rubric, which the judge sees beside the criteria.
	Own string
	// Fixed are the lines that a person has written into the criteria. Code puts them back after any draft.
	Fixed judge.Fixed
	// Current is the rubric that a draft is to bring up to date, or nil.
	Current *judge.Criteria
}

// Example is a train row as the judge sees it, with the reviewers' answer.
type Example struct {
	ID      string
	Payload string
	Truth   label.Value
	Reason  string
}

// Mistake is an example that the judge got wrong.
type Mistake struct {
	Example
	Answer    label.Value
	Reasoning string
}

// Direction says which way the judge erred, as in "true for false".
func (m Mistake) Direction() string {
	switch {
	case m.Answer.IsZero():
		return "no answer"
	case m.Truth.Type() == label.Numeric && m.Answer.Float() > m.Truth.Float():
		return "scored too high"
	case m.Truth.Type() == label.Numeric:
		return "scored too low"
	}
	return "said " + m.Answer.String() + " where the reviewers said " + m.Truth.String()
}

// Diagnosis is a version's errors on one label, in buckets ranked by size. A run folder stores it.
type Diagnosis struct {
	Label string `json:"label"`
	// Errors counts them all. With very many, the buckets hold a sample.
	Errors  int      `json:"errors"`
	Buckets []Bucket `json:"buckets"`
}

// Bucket is a group of errors with one cause.
type Bucket struct {
	Name    string `json:"name"`
	Pattern string `json:"pattern,omitempty"`
	Rows    []Note `json:"rows"`
}

// Note is the writer's reading of one error.
type Note struct {
	ID          string `json:"id"`
	Direction   string `json:"direction"`
	Description string `json:"description,omitempty"`
	// Suspect is set when the label looks like a slip.
	Suspect bool `json:"label_looks_wrong,omitempty"`
}

// Revision is the brief for one change.
type Revision struct {
	Criteria judge.Criteria
	// Hidden is set when the judge's rubric was written from the rows that the change will be
	// tested on. Criteria then holds only this writer's own earlier rules, and it can only add.
	Hidden   bool
	Evidence evidence.Map
	// Places are the pieces of evidence that a change may show or hide.
	Places []evidence.Place
	// Failing are the errors to mend, and Cause what they have in common, if that is known.
	Failing []Mistake
	Cause   string
	// Right are all the rows that the writer may read, and the judge gets right.
	Right []Example
	// Attempts has one line on each earlier attempt.
	Attempts []string
	// Refusal says why the guards refused the last reply to this same brief.
	Refusal string
}

// Change is a version's criteria and map after one edit.
type Change struct {
	Criteria judge.Criteria
	Evidence evidence.Map
	// OfEvidence is set when the map changed, and not the criteria.
	OfEvidence bool
	// Action names the edit, as in "added a rule", and is empty when the writer would change nothing.
	Action string
	// Texts is the wording that it brings in or takes out.
	Texts []string
	// Slips are the ids of the failing rows whose label looks like a slip.
	Slips []string
}

// String is the change in one line.
func (c Change) String() string { return c.Action + ": " + strings.Join(c.Texts, " ") }
