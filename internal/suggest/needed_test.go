package suggest

import (
	"testing"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
)

func TestLabelsNeededAllowsForTheSplit(t *testing.T) {
	c := &run.Config{Rows: run.Counts{Train: 70, Holdout: 30}, Labels: []run.Label{{
		Schema: label.Schema{Name: "ok"}, Score: &stats.Summary{RowsScored: 30, DeployableCI: &[2]float64{0.75, 0.9375}},
	}}}
	c.Labels[0].Balance.Usable = 100
	// ±0.094 on 30 rows takes 106 rows for ±0.05, which is 30% of 354.
	if got := labelsNeeded(c)[0]; got != (LabelsNeeded{"ok", 0, 254}) {
		t.Errorf("got %+v", got)
	}
}
