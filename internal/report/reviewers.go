package report

import (
	"fmt"
	"math"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/stats"
)

// closeToReviewers is the shortfall in agreement that must be ruled out for a judge to count as a reviewer's equal.
const closeToReviewers = 0.05

// againstReviewers says whether the judge agrees with a reviewer as often as another reviewer does.
func (l fitted) againstReviewers() string {
	a := l.AgainstReviewers
	if a == nil {
		return ""
	}
	figures := "it agrees with a reviewer %.0f%% of the time, and two reviewers agree %.0f%% of the time"
	if l.Schema.Type == label.Numeric {
		figures = "it is %.0f%% of the scale from a reviewer on average, and two reviewers are %.0f%% apart"
		figures = fmt.Sprintf(figures, 100*(1-a.Judge), 100*(1-a.Reviewers))
	} else {
		figures = fmt.Sprintf(figures, 100*a.Judge, 100*a.Reviewers)
	}
	points := func(share float64) float64 { return math.Round(100*share) + 0 } // adding 0 turns -0 into 0
	return fmt.Sprintf("%s On %s with several reviewers, disputed ones included, %s (%+.0f points for the judge; 95%% interval %+.0f to %+.0f).",
		reviewersVerdict(a), phrase.Count(a.Rows, "row"), figures, points(a.Difference), points(a.DifferenceCI[0]), points(a.DifferenceCI[1]))
}

// matchesReviewers reports whether the judge is shown to be about as good as a reviewer, or better.
func (l fitted) matchesReviewers() bool {
	return l.AgainstReviewers != nil && l.AgainstReviewers.DifferenceCI[0] >= -closeToReviewers && l.AgainstReviewers.DifferenceCI[1] >= 0
}

func reviewersVerdict(a *stats.ReviewerAgreement) string {
	switch low, high := a.DifferenceCI[0], a.DifferenceCI[1]; {
	case high < 0:
		return "The judge agrees with a reviewer less often than another reviewer does."
	case low >= 0:
		return "The judge agrees with a reviewer at least as often as another reviewer does."
	case low >= -closeToReviewers:
		return "The judge agrees with a reviewer about as often as another reviewer does."
	}
	return "It takes more second opinions to tell whether the judge is as good as another reviewer."
}

// changedLabels owns up to a second look, which is aimed in part at the rows that a judge got wrong.
func (l fitted) changedLabels() string {
	if l.Balance.Changed == 0 {
		return ""
	}
	return l.Balance.SecondLook() + " About half of those were chosen because a judge doubted them, so this score may be a little high."
}
