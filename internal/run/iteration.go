package run

import "time"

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

	Decision string `json:"decision"`
	Basis    string `json:"basis,omitempty"`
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

// The decisions that a reader of the record tells apart from a discard, and the basis of one.
const (
	Baseline  = "baseline" // the draft that the loop starts from
	Kept      = "kept"
	NoChange  = "no_change" // not measured
	Curtailed = "curtailed" // in format 1, provably worse before every row was scored
)

// Improvement compares one pass of the winner with one of the draft, row by row. It is
// the only valid test of whether fitting helped, and never changes the winner.
type Improvement struct {
	First *float64 `json:"v0_deployable"`
	// Gained and Lost count the rows that the winner does better and worse on.
	Gained   int     `json:"rows_gained"`
	Lost     int     `json:"rows_lost"`
	McNemarP float64 `json:"mcnemar_p"`
}

// StopReason is the rule that ended the loop.
type StopReason string

// StopEdited marks a run that is a person's edit of another, and had no loop.
const StopEdited StopReason = "edited"

// Explain gives the reason in words that follow "stopped because".
func (s StopReason) Explain() string {
	return map[StopReason]string{
		"max_iterations":   "it reached the limit on iterations",
		"too_few_errors":   "too few errors were left for an edit to prove itself",
		"no_edit_proved":   "no further edit proved itself on rows that its writer had not read",
		"three_worse":      "three changes in a row scored below the best",
		"all_correct":      "no error was left on the rows that the judge was last tested on",
		"label_ceiling":    "on every remaining error the reviewer's reason contradicts the label",
		"three_unmeasured": "three changes in a row could not be measured",
		"budget":           "the budget had only the final measurement's calls left",
	}[s]
}
