package report

import (
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/stats"
)

func TestTheJudgeBesideTheReviewers(t *testing.T) {
	for want, limits := range map[string][2]float64{
		"at least as often":    {0.01, 0.15},
		"about as often":       {-0.04, 0.1},
		"less often":           {-0.04, -0.01},
		"more second opinions": {-0.1, 0.2},
	} {
		r := newRun(t, 200, boolean("ok"))
		r.Labels[0].AgainstReviewers = &stats.ReviewerAgreement{Rows: 90, Judge: 0.75, Reviewers: 0.7, Difference: 0.05, DifferenceCI: limits}
		text := markdownOf(t, r)
		for _, part := range []string{want, "On 90 rows", "a reviewer 75% of the time, and two reviewers agree 70%"} {
			if !strings.Contains(text, part) {
				t.Errorf("with the interval %v, the report does not say %q", limits, part)
			}
		}
		if stops := strings.Contains(text, "You can stop labelling"); stops != strings.Contains(want, "as often") {
			t.Errorf("with the interval %v, the advice to stop labelling is %t", limits, stops)
		}
	}
}
