package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/judgefit/judgefit/internal/label"
)

// numbers returns the numbers of the values that are answers.
func numbers(values []label.Value) []float64 {
	xs := make([]float64, 0, len(values))
	for _, v := range values {
		if !v.IsZero() {
			xs = append(xs, v.Float())
		}
	}
	return xs
}

// spread is the distance from the lowest answer to the highest.
func spread(values []label.Value) float64 {
	xs := numbers(values)
	if len(xs) == 0 {
		return 0
	}
	return slices.Max(xs) - slices.Min(xs)
}

// median sorts xs, which must not be empty.
func median(xs []float64) float64 {
	slices.Sort(xs)
	return xs[(len(xs)-1)/2]/2 + xs[len(xs)/2]/2
}

// ranks numbers xs from 1 upwards, giving ties their average rank.
func ranks(xs []float64) []float64 {
	sorted, order := slices.Clone(xs), make([]int, len(xs))
	floats.Argsort(sorted, order)
	out := make([]float64, len(xs))
	for start, end := 0, 0; start < len(xs); start = end {
		for end < len(xs) && sorted[end] == sorted[start] {
			end++
		}
		for _, i := range order[start:end] {
			out[i] = float64(start+end+1) / 2
		}
	}
	return out
}

// spearman correlates ranks.
func spearman(truth, pred []label.Value) (float64, bool) { return pearson(rankings(truth, pred)) }

// rankings ranks the truth and the answers. An unanswered row is ranked past the far end
// of the answers, on the opposite side from its truth.
func rankings(truth, pred []label.Value) (x, y []float64) {
	x, answered := ranks(numbers(truth)), ranks(numbers(pred))
	n := float64(len(x))
	y = make([]float64, len(x))
	for i, p := range pred {
		switch {
		case !p.IsZero():
			y[i], answered = answered[0], answered[1:]
		case x[i] < (n+1)/2:
			y[i] = 3*n - x[i]
		default:
			y[i] = -x[i]
		}
	}
	return x, ranks(y)
}

// pearson is undefined unless both sides vary.
func pearson(x, y []float64) (float64, bool) {
	if len(x) == 0 || slices.Min(x) == slices.Max(x) || slices.Min(y) == slices.Max(y) {
		return 0, false
	}
	r := stat.Correlation(x, y, nil)
	return max(-1, min(1, r)), !math.IsNaN(r)
}
