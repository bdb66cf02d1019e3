package check

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/stats"
)

func TestAnEvaluatorWithNoRowForALabelHasNoScore(t *testing.T) {
	for _, metric := range stats.Metrics {
		if d := compareLive(stats.Scorer{Metric: metric}, 0, nil, nil); d.Score.Deployable != nil {
			t.Errorf("%s scores no rows as %v", metric, *d.Score.Deployable)
		}
	}
}

func TestReadVerdict(t *testing.T) {
	topic := label.Schema{Name: "topic", Type: label.Categorical, Options: []string{"a; b", "login"}}
	issues := label.Schema{Name: "issues", Type: label.MultiSelect, Options: []string{"late, again", "rude"}}
	quality := label.Schema{Name: "quality", Type: label.Numeric, Scale: &label.Scale{Min: 1, Max: 5}}
	for _, c := range []struct {
		labels []label.Schema
		value  any
		want   []label.Value
	}{
		{[]label.Schema{quality}, 4.0, []label.Value{label.Number(4)}},
		{[]label.Schema{topic}, "Login", []label.Value{label.Choice("login")}},
		{[]label.Schema{topic}, "billing", nil},
		{[]label.Schema{topic}, nil, nil},
		{[]label.Schema{issues}, "(none)", []label.Value{label.Set()}},
		{[]label.Schema{topic, issues, quality}, "topic: a; b; issues: late, again, rude; quality: 2", []label.Value{label.Choice("a; b"), label.Set("late, again", "rude"), label.Number(2)}},
		{[]label.Schema{topic, quality}, map[string]any{"topic": "login", "quality": 3}, []label.Value{label.Choice("login"), label.Number(3)}},
		{[]label.Schema{topic, issues}, "topic: login", nil},
	} {
		prompt := &judge.Prompt{Definition: judge.Definition{Labels: c.labels}, Fields: []judge.Field{{}}}
		for _, schema := range c.labels {
			prompt.Fields = append(prompt.Fields, judge.Field{Key: schema.Name})
		}
		if got := readVerdict(prompt, c.value); !slices.Equal(got, c.want) {
			t.Errorf("%v reads as %v", c.value, got)
		}
	}
}

func TestDriftVerdictsKeepTheirLevel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	score := func(rows int, right float64) stats.Summary {
		observations := make([]stats.Observation, rows)
		for n := range observations {
			truth := n%4 != 0
			observations[n] = stats.Observation{Truth: label.Bool(truth), Passes: []stats.Answer{{Value: label.Bool(truth == (random.Float64() < right))}}}
		}
		return stats.Scorer{Metric: stats.BalancedAccuracy}.Summarize(observations)
	}
	verdicts := func(rows int, before, after float64) map[DriftVerdict]int {
		counts := map[DriftVerdict]int{}
		for range 400 {
			var d Drift
			d.compare(score(rows, before), score(rows, after))
			counts[d.Verdict]++
		}
		return counts
	}
	if same := verdicts(36, 0.85, 0.85); same[DriftNone] < 380 {
		t.Errorf("with no drift: %v", same)
	}
	if fallen := verdicts(100, 0.9, 0.6); fallen[DriftWorse] < 360 {
		t.Errorf("with a fall of 0.3: %v", fallen)
	}
	var d Drift
	d.compare(stats.Summary{Deployable: new(0.5), DeployableCI: &[2]float64{0.4, 0.6}}, stats.Summary{Metric: stats.MAE, Deployable: new(1.0), DeployableCI: &[2]float64{0.8, 1.2}})
	if d.Verdict != DriftWorse {
		t.Errorf("a rise in MAE is %s", d.Verdict)
	}
}
