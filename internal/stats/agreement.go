package stats

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/judgefit/judgefit/internal/label"
)

// Alpha is Krippendorff's agreement among reviewers, given each row's ratings: 1 is
// perfect and 0 is chance. Numbers are compared by squared distance (the interval
// level), anything else by equality (nominal). Ratings must not be zero values. It is
// undefined when no row has two ratings, or when those ratings never vary.
func Alpha(rows [][]label.Value) (float64, bool) {
	var pairable []label.Value
	var observed float64
	for _, ratings := range rows {
		if len(ratings) > 1 {
			observed += disagreement(ratings)
			pairable = append(pairable, ratings...)
		}
	}
	if len(pairable) == 0 {
		return 0, false
	}
	expected := disagreement(pairable)
	if expected == 0 {
		return 0, false
	}
	return 1 - observed/expected, true
}

// disagreement sums the distance over all ordered pairs of n ratings, divided by n-1.
// It does so in linear time, from their variance or their class counts.
func disagreement(ratings []label.Value) float64 {
	if !slices.ContainsFunc(ratings, func(v label.Value) bool { return v != ratings[0] }) {
		return 0
	}
	n := float64(len(ratings))
	if ratings[0].Type() == label.Numeric {
		return 2 * n * stat.Variance(numbers(ratings), nil)
	}
	t := newTable(ratings)
	return (n*n - t.sum(func(i int) float64 { return t.support[i] * t.support[i] })) / (n - 1)
}
