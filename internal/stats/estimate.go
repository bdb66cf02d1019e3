package stats

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/judgefit/judgefit/internal/label"
)

// sample is a set of rows with one or more passes over them: passes[k][i] answers
// truth[i], or is zero. Every row has an answer in some pass.
type sample struct {
	truth  []label.Value
	passes [][]label.Value
	// weight is what one row is worth as evidence: 1 for unrelated rows under one judge.
	weight float64
}

// eachAnswer visits every answer with its share of its row. A row counts once in all,
// because repeated passes over it are not further evidence about other rows.
func (x sample) eachAnswer(visit func(row int, pred label.Value, share float64)) {
	for i := range x.truth {
		answers := 0.0
		for _, pass := range x.passes {
			if !pass[i].IsZero() {
				answers++
			}
		}
		for _, pass := range x.passes {
			if !pass[i].IsZero() {
				visit(i, pass[i], 1/answers)
			}
		}
	}
}

// table is the average confusion of the passes, in rows.
func (x sample) table(perOption bool) *table {
	t := newTableBy(x.truth, perOption)
	x.eachAnswer(func(i int, pred label.Value, share float64) { t.add(x.truth[i], pred, share) })
	return t
}

// newSample keeps the rows that some pass answers.
func newSample(truth []label.Value, weight float64, passes ...[]label.Value) sample {
	x := sample{passes: make([][]label.Value, len(passes)), weight: weight}
	for i := range truth {
		if slices.ContainsFunc(passes, func(pass []label.Value) bool { return !pass[i].IsZero() }) {
			x.truth = append(x.truth, truth[i])
			for k, pass := range passes {
				x.passes[k] = append(x.passes[k], pass[i])
			}
		}
	}
	return x
}

// meanScore averages the passes' scores, where they are defined.
func meanScore(passes [][]label.Value, score func(pass []label.Value) (float64, bool)) *float64 {
	var scores []float64
	for _, pass := range passes {
		if v, ok := score(pass); ok {
			scores = append(scores, v)
		}
	}
	if len(scores) == 0 {
		return nil
	}
	return new(stat.Mean(scores, nil))
}

// estimate returns the mean of the passes' scores, each over the rows that it answers,
// and its 95% interval.
func (s Scorer) estimate(x sample) (*float64, *interval) {
	score := meanScore(x.passes, func(pass []label.Value) (float64, bool) {
		answered := newSample(x.truth, 1, pass)
		return s.Score(answered.truth, answered.passes[0])
	})
	if score == nil {
		return nil, nil
	}
	var limits interval
	switch s.Metric {
	case Spearman:
		// Fisher's z covers badly with the heavy ties of a rating scale.
		n := x.weight * float64(len(x.truth))
		limits = mapLimits(proportion(n*(1+*score)/2, n), func(w float64) float64 { return 2*w - 1 })
	case MAE, MeanCredit:
		losses := make([]float64, len(x.truth))
		x.eachAnswer(func(i int, pred label.Value, share float64) { losses[i] += share * s.Loss(x.truth[i], pred) })
		limits = padded(losses, max(s.Unit(), slices.Max(losses)), x.weight)
		if s.Metric == MeanCredit {
			limits = interval{1 - limits[1], 1 - limits[0]}
		}
	default:
		t := x.table(s.PerOption)
		t.scale(x.weight)
		limits = s.classLimits(t)
	}
	return score, &interval{min(limits[0], *score), max(limits[1], *score)}
}
