package fit

import "slices"

// patience is how many worse, or unmeasured, iterations in a row end the loop.
const patience = 3

// streak counts iterations in a row. Ties, audit failures and unmeasured iterations
// leave the count of worse ones as it is.
type streak struct{ worse, unmeasured int }

func (s *streak) count(candidates []*candidate) {
	measured := slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool { return c.Decision == NoChange })
	if len(measured) == 0 {
		s.unmeasured++
		return
	}
	s.unmeasured = 0
	switch {
	case slices.ContainsFunc(measured, func(c *candidate) bool { return c.Decision == Kept }):
		s.worse = 0
	case !slices.ContainsFunc(measured, func(c *candidate) bool { return !c.below() }):
		s.worse++
	}
}

// below reports whether the attempt left the judge worse than the best.
func (it Iteration) below() bool {
	return it.Basis == Worse || it.Basis == Curtailed || it.Basis == HurtsOther
}

// stopBefore returns the rule that forbids iteration n, if one does.
func (c *climb) stopBefore(n int) StopReason {
	switch {
	case c.perfect():
		return StopPerfect
	case c.streak.worse >= patience:
		return StopWorse
	case c.streak.unmeasured >= patience:
		return StopUnmeasured
	case n > c.MaxIterations:
		return StopIterations
	}
	return ""
}

func (c *climb) perfect() bool {
	for i := range c.Targets {
		if len(c.rows.errors(c.Best, i)) > 0 {
			return false
		}
	}
	return true
}
