package coverage

import (
	"math"
	"math/rand/v2"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/stats"
)

const folds = 5

// trainRows is how many of the labelled rows are not held out.
func trainRows(rows int) int {
	if rows <= 40 {
		return rows
	}
	return rows * 7 / 10
}

// fitters say how fits on nearly the same rows differ. The shipped judge is one more such fit.
var fitters = []struct {
	name string
	// right is the mean share of rows that a fit gets right, and spread its standard deviation.
	right, spread float64
	// handicap is what a fold's judge loses by lacking a fifth of 25 rows. It falls with the root of the rows.
	handicap float64
}{
	{"realistic, 0.75", 0.75, 0.015, 0.01},
	{"realistic, 0.92", 0.92, 0.015, 0.01},
	{"harsh, 0.75", 0.75, 0.035, 0.04},
	{"harsh, 0.88", 0.88, 0.03, 0.04},
}

// Pooled measures the interval that pools the cross-validated verdicts on the train rows
// with the shipped judge's on the holdout, against the shipped judge's true score.
func Pooled(plan Plan) (cells []Cell) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, t := range plan.tasks() {
		scores := map[float64]float64{}
		for _, fitter := range fitters {
			fit := func(handicap float64) grader {
				right := min(1, fitter.right-handicap+fitter.spread*rng.NormFloat64())
				return grader{right: math.Round(right*100) / 100, own: 0.3}
			}
			for _, rows := range plan.Sizes {
				train := trainRows(rows)
				trial := func() ([]stats.Observation, float64) {
					shipped := fit(0)
					var foldJudges [folds]grader
					for i := range foldJudges {
						foldJudges[i] = fit(fitter.handicap * math.Sqrt(25/float64(train)))
					}
					items, _ := t.sample(rng, rows, 1)
					observed := make([]stats.Observation, rows)
					for i, it := range items {
						j := shipped
						if i < train {
							j = foldJudges[i%folds]
						}
						observed[i] = observe(t.values[it.truth], j.answer(rng, t, it))
					}
					if _, known := scores[shipped.right]; !known {
						scores[shipped.right] = t.trueScore(shipped, 30*plan.Trials)
					}
					return observed, scores[shipped.right]
				}
				cells = append(cells, pool(Cell{Scenario: fitter.name, Task: t.name, Rows: rows}, t.scorer, plan.Trials, trial))
			}
		}
	}
	return cells
}

func observe(truth, answer label.Value) stats.Observation {
	return stats.Observation{Truth: truth, Passes: []stats.Answer{{Value: answer}}}
}

// pool fills in a cell from trials, each of which gives the train rows' verdicts, then the
// holdout's, and the shipped judge's true score. One that has no score does not count.
func pool(cell Cell, scorer stats.Scorer, trials int, trial func() ([]stats.Observation, float64)) Cell {
	train := trainRows(cell.Rows)
	width := func(sum stats.Summary) float64 { return (sum.DeployableCI[1] - sum.DeployableCI[0]) / sum.Unit }
	var scored, heldOut float64
	for range trials {
		observed, want := trial()
		pooled := scorer.SummarizePooled(observed, train)
		if pooled.Deployable == nil {
			continue
		}
		scored++
		cell.Coverage += holds(*pooled.DeployableCI, want)
		cell.Width += width(pooled)
		if scorer.Gain(want, pooled.DeployableCI[0]) > 0 && scorer.Gain(want, pooled.DeployableCI[1]) > 0 {
			cell.Flatters++
		}
		cell.PlainCoverage += holds(*scorer.Summarize(observed).DeployableCI, want)
		if holdout := scorer.Summarize(observed[train:]); holdout.Deployable != nil {
			heldOut++
			cell.HoldoutWidth += width(holdout)
		}
	}
	cell.Coverage /= scored
	cell.Width /= scored
	cell.Flatters /= scored
	cell.PlainCoverage /= scored
	cell.HoldoutWidth /= max(1, heldOut)
	return cell
}
