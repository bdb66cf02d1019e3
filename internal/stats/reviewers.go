package stats

import (
	"math"

	"github.com/judgefit/judgefit/internal/label"
	"gonum.org/v1/gonum/floats"
)

// Panel is a row that several reviewers answered, with the answer of a judge that had not seen it.
type Panel struct {
	Group     string
	Reviewers []label.Value
	Judge     label.Value
	// Weight is how many rows this one stands for: 1, unless it is one of a sample.
	Weight float64
}

// ReviewerAgreement sets the judge beside the reviewers, on the same rows. Agreement is the
// share of equal answers or, for a number, 1 less the mean gap as a share of the ratings' range.
type ReviewerAgreement struct {
	Rows int `json:"rows"`
	// Judge is its agreement with one reviewer, and Reviewers that of one reviewer with another.
	Judge     float64 `json:"judge"`
	Reviewers float64 `json:"reviewers"`
	// Difference is Judge less Reviewers.
	Difference   float64    `json:"difference"`
	DifferenceCI [2]float64 `json:"difference_ci_95"`
}

// AgreementWithReviewers is nil unless some row has two reviewers. The rows must include
// those on which reviewers disagree, or the reviewers would seem always to agree. A missing
// answer of the judge's agrees with nobody.
func (s Scorer) AgreementWithReviewers(panels []Panel) *ReviewerAgreement {
	var ratings []label.Value
	for _, p := range panels {
		ratings = append(ratings, p.Reviewers...)
	}
	scale := 1.0
	if s.Metric.numeric() && len(ratings) > 0 {
		scale = max(spread(ratings), epsilon)
	}
	agreement := func(with label.Value, others []label.Value) float64 {
		sum := 0.0
		for _, other := range others {
			if !with.IsZero() {
				sum += max(0, 1-s.Loss(other, with)/scale)
			}
		}
		return sum
	}

	var a ReviewerAgreement

	var groups []string
	var weights, differences []float64
	for _, p := range panels {
		n := float64(len(p.Reviewers))
		if n < 2 {
			continue
		}
		judge, reviewers := agreement(p.Judge, p.Reviewers)/n, 0.0
		for i, answer := range p.Reviewers {
			reviewers += agreement(answer, p.Reviewers[:i]) / (n * (n - 1) / 2)
		}
		groups, weights, differences = append(groups, p.Group), append(weights, p.Weight), append(differences, judge-reviewers)
		a.Rows++
		a.Judge += p.Weight * judge
		a.Reviewers += p.Weight * reviewers
	}
	if a.Rows == 0 {
		return nil
	}
	a.Judge /= floats.Sum(weights)
	a.Reviewers /= floats.Sum(weights)
	a.Difference = a.Judge - a.Reviewers
	a.DifferenceCI = differenceLimits(a.Difference, differences, weights, groups)
	return &a
}

// differenceLimits is the normal interval of a weighted mean over groups. As in padded, a
// row at either end is added to the spread, so that a run of equal rows still has some doubt.
func differenceLimits(mean float64, values, weights []float64, groups []string) interval {
	squares := 2.0
	for _, rows := range byGroup(groups, len(values)) {
		residual := 0.0
		for _, i := range rows {
			residual += weights[i] * (values[i] - mean)
		}
		squares += residual * residual
	}
	half := z * math.Sqrt(squares) / floats.Sum(weights)
	return interval{max(-1, mean-half), min(1, mean+half)}
}
