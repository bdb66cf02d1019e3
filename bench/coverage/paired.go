package coverage

import (
	"math/rand/v2"

	"github.com/judgefit/judgefit/internal/label"
)

// pairs are the judges that Paired compares.
var pairs = []struct {
	name          string
	before, after grader
	groupSize     int
}{
	{"equal", grader{right: 0.8, own: 0.3}, grader{right: 0.8, own: 0.3}, 1},
	{"equal and unrelated", grader{right: 0.7, own: 1}, grader{right: 0.7, own: 1}, 1},
	{"a few rows mended, none broken", grader{right: 0.85}, grader{right: 0.89}, 1},
	{"many rows mended, none broken", grader{right: 0.85}, grader{right: 0.99}, 1},
	{"15 points better, alone", grader{right: 0.75, own: 0.3}, grader{right: 0.9, own: 0.3}, 1},
	{"45 points better", grader{right: 0.5, own: 0.3}, grader{right: 0.95, own: 0.3}, 1},
	{"other errors", grader{right: 0.8, own: 0.1, lean: 0.15}, grader{right: 0.85, own: 0.1, lean: -0.05}, 1},
	{"15 points better, in groups of 4", grader{right: 0.75}, grader{right: 0.9}, 4},
}

// Paired measures the interval of the difference between two judges on the same rows.
func Paired(plan Plan) (cells []Cell) {
	rng := rand.New(rand.NewPCG(1, 2))
	trials := float64(plan.Trials)
	for _, t := range plan.tasks() {
		for _, pair := range pairs {
			want := t.trueScore(pair.after, 100*plan.Trials) - t.trueScore(pair.before, 100*plan.Trials)
			for _, rows := range plan.Sizes {
				cell := Cell{Scenario: pair.name, Task: t.name, Rows: rows}
				for range plan.Trials {
					items, groups := t.sample(rng, rows, pair.groupSize)
					var truth, before, after []label.Value
					for _, it := range items {
						truth = append(truth, t.values[it.truth])
						before = append(before, pair.before.answer(rng, t, it))
						after = append(after, pair.after.answer(rng, t, it))
					}
					limits := t.scorer.Pair(truth, before, after, groups).Interval
					cell.Coverage += holds(limits, want) / trials
					cell.Decided += (1 - holds(limits, 0)) / trials
					cell.Width += (limits[1] - limits[0]) / t.scorer.Unit() / trials
				}
				cells = append(cells, cell)
			}
		}
	}
	return cells
}
