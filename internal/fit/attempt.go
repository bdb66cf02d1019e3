package fit

import (
	"fmt"
	"time"

	"github.com/judgefit/judgefit/internal/measure"
)

// Attempt is a draft, or one change, and what became of it. Its words quote no row.
type Attempt struct {
	// Number is the iteration, and 0 for a draft.
	Number int
	Name   string
	// Version is nil when the writer gave no change that the guards allow. Parent is nil for a draft.
	Version, Parent *Version
	// Label indexes the label that the change aims at, and Bucket names the errors.
	Label          int
	Bucket, Change string
	OfEvidence     bool

	// Comparisons set the version against its parent, label by label, unless its scoring stopped early.
	Comparisons []measure.Comparison
	// RowsScored counts the rows that a change was run on.
	RowsScored int

	Decision Decision
	Basis    Basis
	// Why is the decision in words; for NoChange, the blocker.
	Why string
	// LikelyLuck marks a kept change whose gains lie outside the bucket that it aimed at.
	LikelyLuck bool
	Start, End time.Time

	// bucket indexes the parent's diagnosis, and slips are the rows that the writer took for slips.
	bucket int
	slips  []string
}

func (a *Attempt) discard(basis Basis, format string, args ...any) {
	a.Decision, a.Basis, a.Why = Discarded, basis, fmt.Sprintf(format, args...)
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
	Unproven    Basis = "unproven" // it did no better on unread rows than chance could
	Tie         Basis = "tie"
	AuditFailed Basis = "audit_failed" // the score rose, but not in a way that can be trusted
	HurtsOther  Basis = "hurts_another_label"
	Outdone     Basis = "outdone"   // another candidate of the iteration did better
	Curtailed   Basis = "curtailed" // in format 1, provably worse before every row was scored
)
