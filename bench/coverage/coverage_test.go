package coverage

import (
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/stats"
)

// So few trials cannot hold one cell to 93%. They hold each task's mean to it, and each cell to what chance allows.
func checkCoverage(t *testing.T, cells []Cell) {
	t.Helper()
	sums, counts := map[string]float64{}, map[string]float64{}
	for _, c := range cells {
		sums[c.Task] += c.Coverage
		counts[c.Task]++
		if c.Coverage < 0.87 {
			t.Errorf("%s, %s, %d rows: coverage %.3f", c.Task, c.Scenario, c.Rows, c.Coverage)
		}
	}
	for task, sum := range sums {
		if sum/counts[task] < 0.93 {
			t.Errorf("%s: mean coverage %.3f", task, sum/counts[task])
		}
	}
}

func TestPairedIntervalCoversAndDecides(t *testing.T) {
	cells := Paired(Plan{Sizes: []int{13, 60}, Trials: 100})
	checkCoverage(t, cells)
	for _, c := range cells {
		if c.Scenario == "45 points better" && c.Rows == 60 && c.Decided < 0.35 {
			t.Errorf("%s: a gain of 45 points is found in only %.2f of trials", c.Task, c.Decided)
		}
	}
}

func TestPooledIntervalCoversAndIsNarrow(t *testing.T) {
	common := []stats.Metric{stats.Accuracy, stats.BalancedAccuracy, stats.MeanCredit, stats.MAE}
	cells := Pooled(Plan{Sizes: []int{13, 100}, Trials: 100, Metrics: common})
	checkCoverage(t, cells)
	for _, c := range cells {
		if c.Rows == 100 && strings.HasPrefix(c.Scenario, "realistic") && !strings.Contains(c.Task, "rare") && c.Width > 0.65*c.HoldoutWidth {
			t.Errorf("%s, %s: the interval is %.2f as wide as the holdout's", c.Task, c.Scenario, c.Width/c.HoldoutWidth)
		}
	}
	learned, err := Learned(Plan{Sizes: []int{13, 60}, Trials: 40, Metrics: []stats.Metric{stats.Accuracy}})
	if err != nil {
		t.Fatal(err)
	}
	checkCoverage(t, learned)
}
