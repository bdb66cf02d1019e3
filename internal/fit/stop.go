package fit

import "slices"

// StopReason is the rule that ended the loop.
type StopReason string

// The stop rules.
const (
	StopIterations StopReason = "max_iterations"
	StopFewErrors  StopReason = "too_few_errors"
	StopUnproven   StopReason = "no_edit_proved"
	StopWorse      StopReason = "three_worse"
	StopPerfect    StopReason = "all_correct"
	StopCeiling    StopReason = "label_ceiling"
	StopUnmeasured StopReason = "three_unmeasured"
	StopBudget     StopReason = "budget"
	StopEdited     StopReason = "edited" // a person's edit of another run, which had no loop
)

// Explain gives the reason in words that follow "stopped because".
func (s StopReason) Explain() string {
	return map[StopReason]string{
		StopIterations: "it reached the limit on iterations",
		StopFewErrors:  "too few errors were left for an edit to prove itself",
		StopUnproven:   "no further edit proved itself on rows that its writer had not read",
		StopWorse:      "three changes in a row scored below the best",
		StopPerfect:    "no error was left on the rows that the judge was last tested on",
		StopCeiling:    "on every remaining error the reviewer's reason contradicts the label",
		StopUnmeasured: "three changes in a row could not be measured",
		StopBudget:     "the budget had only the final measurement's calls left",
	}[s]
}

// patience is how many worse, or unmeasured, iterations in a row end the exhaustive loop.
const patience = 3

// streak counts iterations in a row. Ties, audit failures and unmeasured iterations
// leave the count of worse ones as it is.
type streak struct{ worse, unmeasured int }

func (s *streak) count(candidates []*Attempt) {
	measured := slices.DeleteFunc(slices.Clone(candidates), func(c *Attempt) bool { return c.Decision == NoChange })
	if len(measured) == 0 {
		s.unmeasured++
		return
	}
	s.unmeasured = 0
	switch {
	case slices.ContainsFunc(measured, func(c *Attempt) bool { return c.Decision == Kept }):
		s.worse = 0
	case !slices.ContainsFunc(measured, func(c *Attempt) bool { return !c.below() }):
		s.worse++
	}
}

// below reports whether the attempt left the judge worse than the best.
func (a *Attempt) below() bool {
	return a.Basis == Worse || a.Basis == HurtsOther
}

// stopBefore returns the rule that forbids iteration n, if one does.
func (l *loop) stopBefore(n int) StopReason {
	switch {
	case l.fitter.plan.perfect(l.fitter.result.Best.Verdicts):
		return StopPerfect
	case l.streak.worse >= patience:
		return StopWorse
	case l.streak.unmeasured >= patience:
		return StopUnmeasured
	case n > l.fitter.plan.MaxIterations:
		return StopIterations
	}
	return ""
}
