package stats

import (
	"math"

	"github.com/judgefit/judgefit/internal/label"
)

// Share is a share of rows, with an interval that allows for related rows. Both are nil with no rows.
type Share struct {
	Rows  int         `json:"rows"`
	Of    int         `json:"of"`
	Share *float64    `json:"share"`
	CI    *[2]float64 `json:"share_ci_95"`
}

// Trial is one row on which something happened or did not.
type Trial struct {
	Group    string
	Happened bool
}

// ShareOf takes a share as the accuracy of "it happened", to get the interval that every score has.
func ShareOf(trials []Trial) Share {
	s, observations := Share{Of: len(trials)}, make([]Observation, len(trials))
	for n, t := range trials {
		observations[n] = Observation{Truth: label.Bool(true), Group: t.Group, Passes: []Answer{{Value: label.Bool(t.Happened)}}}
		if t.Happened {
			s.Rows++
		}
	}
	if s.Of > 0 {
		sum := Scorer{Metric: Accuracy}.Summarize(observations)
		s.Share, s.CI = sum.Deployable, sum.DeployableCI
	}
	return s
}

// Difference is a less b, with Newcombe's interval for two independent estimates. Unlike a
// test for overlap it has its stated level, and it keeps the lopsided limits of a score near 1.
func Difference(a float64, aLimits [2]float64, b float64, bLimits [2]float64) (float64, [2]float64) {
	d := a - b
	return d, [2]float64{d - math.Hypot(a-aLimits[0], bLimits[1]-b), d + math.Hypot(aLimits[1]-a, b-bLimits[0])}
}
