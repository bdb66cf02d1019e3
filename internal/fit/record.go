package fit

import "time"

// Iteration is the record of one attempt. Its numbers are train scores, which steer
// the loop and overstate quality. It quotes no row.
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
	// Bound is the best score still possible when scoring stopped early, after RowsScored rows.
	Bound      *float64 `json:"bound,omitempty"`
	RowsScored int      `json:"rows_scored"`

	Decision Decision `json:"decision"`
	Basis    Basis    `json:"basis,omitempty"`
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

// Decision is what became of an attempt.
type Decision string

// The decisions.
const (
	Baseline  Decision = "baseline" // the draft that the loop starts from
	Kept      Decision = "kept"
	Discarded Decision = "discarded"
	NoChange  Decision = "no_change" // not measured
)

// Basis is the ground for a decision.
type Basis string

// The grounds for keeping, then those for discarding.
const (
	Significant Basis = "significant"
	WithinNoise Basis = "within_noise"

	Worse       Basis = "worse"
	Curtailed   Basis = "curtailed" // provably worse before every row was scored
	Tie         Basis = "tie"
	AuditFailed Basis = "audit_failed" // the score rose, but not in a way that can be trusted
	HurtsOther  Basis = "hurts_another_label"
	Outdone     Basis = "outdone" // another candidate of the iteration did better
)

// StopReason is the rule that ended the loop.
type StopReason string

// The stop rules.
const (
	StopIterations StopReason = "max_iterations"
	StopWorse      StopReason = "three_worse"
	StopPerfect    StopReason = "all_correct"
	StopCeiling    StopReason = "label_ceiling"
	StopUnmeasured StopReason = "three_unmeasured"
	StopBudget     StopReason = "budget"
)

// Explain gives the reason in words that follow "stopped because".
func (s StopReason) Explain() string {
	return map[StopReason]string{
		StopIterations: "it reached the limit on iterations",
		StopWorse:      "three changes in a row scored below the best",
		StopPerfect:    "every train row was right",
		StopCeiling:    "on every remaining error the reviewer's reason contradicts the label",
		StopUnmeasured: "three changes in a row could not be measured",
		StopBudget:     "the budget had only the final measurement's calls left",
	}[s]
}
