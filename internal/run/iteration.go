package run

import (
	"time"

	"github.com/judgefit/judgefit/internal/fit"
)

// Iteration is the record of one attempt. Its numbers steer the fit, and are no estimate of
// quality. They are from rows that its writer had not read, but in the exhaustive loop. It quotes no row.
type Iteration struct {
	Number  int    `json:"iteration"`
	Version string `json:"version"`
	// Hash identifies the version's prompt. It is empty when the attempt gave none.
	Hash string `json:"hash,omitempty"`
	// Parent is the version that was changed.
	Parent     string `json:"parent,omitempty"`
	ParentHash string `json:"parent_hash,omitempty"`
	// Label is the label that the change was aimed at.
	Label string `json:"label,omitempty"`
	// Changed is "prompt" or "evidence".
	Changed string `json:"changed,omitempty"`
	Change  string `json:"change,omitempty"`
	Bucket  string `json:"bucket_targeted,omitempty"`

	// OnUnseenRows is set when the numbers are from rows that the version's writer had not read.
	OnUnseenRows bool `json:"on_unseen_rows,omitempty"`
	// Headline is the vote's score on Label. It is null unless every row was scored.
	Headline *float64 `json:"headline"`
	// Delta is the change in the score with unanswered rows taken as wrong, which is what decides.
	Delta    *float64 `json:"delta"`
	McNemarP *float64 `json:"mcnemar_p"`
	Gained   int      `json:"rows_gained"`
	Lost     int      `json:"rows_lost"`
	FlipRate *float64 `json:"flip_rate"`
	// Labels shows the change on every label of a joint judge.
	Labels []LabelChange `json:"labels,omitempty"`
	// Bound is, in format 1, the best score still possible when scoring stopped early.
	Bound      *float64 `json:"bound,omitempty"`
	RowsScored int      `json:"rows_scored"`

	Decision fit.Decision `json:"decision"`
	Basis    fit.Basis    `json:"basis,omitempty"`
	// Why is the decision in words; for NoChange, the blocker.
	Why string `json:"why,omitempty"`
	// LikelyLuck marks a kept change whose gains lie outside the bucket that it aimed at.
	LikelyLuck bool `json:"likely_luck,omitempty"`

	Start time.Time `json:"time_start"`
	End   time.Time `json:"time_end"`
}

// LabelChange is one label's train score under a version, and its change.
type LabelChange struct {
	Label    string   `json:"label"`
	Headline *float64 `json:"headline"`
	Delta    *float64 `json:"delta"`
}

// Improvement compares one pass of the winner with one of the draft, row by row. It is
// the only valid test of whether fitting helped, and never changes the winner.
type Improvement struct {
	First *float64 `json:"v0_deployable"`
	// Gained and Lost count the rows that the winner does better and worse on.
	Gained   int     `json:"rows_gained"`
	Lost     int     `json:"rows_lost"`
	McNemarP float64 `json:"mcnemar_p"`
}
