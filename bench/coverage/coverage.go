// Package coverage measures how often the 95% intervals of stats hold the truth, on
// simulated judges whose true scores are known. Start at Paired and Pooled.
package coverage

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/stats"
)

// Cell is the outcome of one scenario's trials.
type Cell struct {
	// Scenario names the judges, and Task the label and the metric.
	Scenario, Task string
	Rows           int
	// Coverage is the share of intervals that hold the truth, and Width their mean width as a share of the scale.
	Coverage, Width float64
	// Decided is, for a difference, the share of intervals that leave out 0.
	Decided float64
	// PlainCoverage is, for a pooled score, the coverage had the verdicts been taken for one
	// judge's, and HoldoutWidth the width of the holdout's own interval.
	PlainCoverage, HoldoutWidth float64
	// Flatters is, for a pooled score, the share of intervals that are wholly better than the truth.
	Flatters float64
}

// Plan says how much to simulate.
type Plan struct {
	// Sizes are the numbers of labelled rows.
	Sizes  []int
	Trials int
	// Metrics limits the tasks to these metrics. Nil takes all.
	Metrics []stats.Metric
}

func (p Plan) tasks() []task {
	return slices.DeleteFunc(allTasks(), func(t task) bool { return p.Metrics != nil && !slices.Contains(p.Metrics, t.scorer.Metric) })
}

// task is a label and a metric. Its values are listed from the commonest.
type task struct {
	name   string
	scorer stats.Scorer
	values []label.Value
	// skew is 1 for even classes. At 2, the rarer of two has 29% of the rows, and at 4, 16%.
	skew float64
}

func allTasks() []task {
	two := []label.Value{label.Bool(true), label.Bool(false)}
	var five, stars, percents []label.Value
	for i := range 5 {
		five = append(five, label.Choice(strconv.Itoa(i)))
		stars = append(stars, label.Number(float64(5-i)))
	}
	for i := range 101 {
		percents = append(percents, label.Number(float64(100-i)))
	}
	sets := []label.Value{label.Set("a"), label.Set("b"), label.Set("a", "b"), label.Set("c"), label.Set("b", "c"), label.Set()}
	return []task{
		{"accuracy", stats.Scorer{Metric: stats.Accuracy}, two, 1},
		{"balanced accuracy", stats.Scorer{Metric: stats.BalancedAccuracy}, two, 2},
		{"balanced accuracy, rare class", stats.Scorer{Metric: stats.BalancedAccuracy}, two, 4},
		{"minority F1", stats.Scorer{Metric: stats.F1Minority, Minority: two[1]}, two, 2},
		{"F2", stats.Scorer{Metric: stats.FBetaMinority, Minority: two[1], Beta: 2}, two, 2},
		{"kappa", stats.Scorer{Metric: stats.CohensKappa}, two, 2},
		{"macro-F1, 5 classes", stats.Scorer{Metric: stats.MacroF1}, five, 1.5},
		{"weighted F1, 5 classes", stats.Scorer{Metric: stats.WeightedF1}, five, 1.5},
		{"macro-F1, multi-select", stats.Scorer{Metric: stats.MacroF1, PerOption: true}, sets, 1.5},
		{"mean credit", stats.Scorer{Metric: stats.MeanCredit}, sets, 1.5},
		{"MAE, 1 to 5", stats.Scorer{Metric: stats.MAE, Range: 4}, stars, 1.5},
		{"MAE, 0 to 100", stats.Scorer{Metric: stats.MAE, Range: 100}, percents, 1.5},
		{"Spearman, 1 to 5", stats.Scorer{Metric: stats.Spearman, Range: 4}, stars, 1.5},
		{"Spearman, 0 to 100", stats.Scorer{Metric: stats.Spearman, Range: 100}, percents, 1.5},
	}
}

// item is a row. Its difficulty, and the way in which a judge goes wrong on it, are the same for every judge.
type item struct {
	truth, wrong int
	difficulty   float64
}

// draw makes a row. A wrong number is mostly near the truth, and one time in four anywhere on the scale.
func (t task) draw(rng *rand.Rand) item {
	n := len(t.values)
	it := item{truth: int(math.Pow(rng.Float64(), t.skew) * float64(n)), difficulty: rng.NormFloat64()}
	it.wrong = (it.truth + 1 + rng.IntN(n-1)) % n
	if t.values[0].Type() == label.Numeric && rng.IntN(4) > 0 {
		step := (1 + rng.IntN(max(1, n/4))) * (2*rng.IntN(2) - 1)
		it.wrong = max(0, min(n-1, it.truth+step))
	}
	return it
}

// grader is a simulated judge that is right on a share of rows. Own is how much of a row's difficulty is this judge's
// alone: at 0, a better judge is right wherever a worse one is.
type grader struct {
	right, own float64
	// lean is added to the share right on the commonest value, and taken from it on the others.
	lean float64
}

func (j grader) answer(rng *rand.Rand, t task, it item) label.Value {
	right := j.right - j.lean
	if it.truth == 0 {
		right = j.right + j.lean
	}
	difficulty := math.Sqrt(1-j.own)*it.difficulty + math.Sqrt(j.own)*rng.NormFloat64()
	if distuv.UnitNormal.CDF(difficulty) < right {
		return t.values[it.truth]
	}
	return t.values[it.wrong]
}

// trueScore is the judge's score on so many rows that their luck does not matter. Every
// judge gets the same rows.
func (t task) trueScore(j grader, rows int) float64 {
	rng := rand.New(rand.NewPCG(0, 0))
	truth, answers := make([]label.Value, rows), make([]label.Value, rows)
	for i := range rows {
		it := t.draw(rng)
		truth[i], answers[i] = t.values[it.truth], j.answer(rng, t, it)
	}
	score, _ := t.scorer.Score(truth, answers)
	return score
}

// sample draws rows in groups that are copies of one another, the worst that related rows
// can be. It draws again until the truth varies, as the label gate demands.
func (t task) sample(rng *rand.Rand, rows, groupSize int) (items []item, groups []string) {
	varied := false
	for i := range rows {
		if i%groupSize == 0 {
			items = append(items, t.draw(rng))
		} else {
			items = append(items, items[i-1])
		}
		groups = append(groups, strconv.Itoa(i/groupSize))
		varied = varied || items[i].truth != items[0].truth
	}
	if !varied {
		return t.sample(rng, rows, groupSize)
	}
	return items, groups
}

func holds(limits [2]float64, truth float64) float64 {
	if limits[0] <= truth && truth <= limits[1] {
		return 1
	}
	return 0
}
