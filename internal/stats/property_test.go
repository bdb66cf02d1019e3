package stats

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/judgefit/judgefit/internal/label"
	_ "github.com/judgefit/judgefit/internal/seeded"
)

// trial is a random scorer with a truth and the values that a judge can answer.
type trial struct {
	Scorer
	truth, answers []label.Value
}

func drawTrial(t *rapid.T, metric Metric) trial {
	choice, schema, answers := Choice{Metric: metric}, topic, row("abc")
	switch {
	case metric.numeric():
		schema, answers = rating, nums(1, 2, 3.5, 5)
	case metric.TradesErrors() || rapid.Bool().Draw(t, "boolean"):
		schema, answers = boolean, row("TF")
	case rapid.Bool().Draw(t, "sets"):
		schema, answers = tags, []label.Value{label.Set(), label.Set("a"), label.Set("a", "b"), label.Set("b", "c")}
	}
	if metric == FBetaMinority {
		choice.Beta = rapid.Float64Range(0.1, 5).Draw(t, "beta")
	}
	truth := append(rapid.SliceOfN(rapid.SampledFrom(answers), 0, 25).Draw(t, "truth"), answers[:2]...)
	s, err := NewScorer(schema, truth, choice)
	if err != nil {
		t.Fatal(err)
	}
	return trial{s, truth, answers}
}

// pass draws a prediction for every row, some of them missing.
func (x trial) pass(t *rapid.T) []label.Value {
	return rapid.SliceOfN(rapid.SampledFrom(append(slices.Repeat(x.answers, 3), none)), len(x.truth), len(x.truth)).Draw(t, "pass")
}

func forEachMetric(t *testing.T, property func(*rapid.T, trial)) {
	for _, metric := range Metrics {
		t.Run(string(metric), rapid.MakeCheck(func(t *rapid.T) { property(t, drawTrial(t, metric)) }))
	}
}

func TestSummaryIsSound(t *testing.T) {
	forEachMetric(t, func(t *rapid.T, x trial) {
		rows := observe(x.truth, x.pass(t), x.pass(t), x.pass(t))
		for i := range rows {
			rows[i].Group = rapid.SampledFrom([]string{"", "", "g", "h"}).Draw(t, "group")
			rows[i].Passes[0].Confidence = rapid.Ptr(rapid.IntRange(0, 100), true).Draw(t, "confidence")
			rows[i].Passes = rows[i].Passes[:rapid.SampledFrom([]int{3, 3, 3, 3, 3, 3, 2, 1, 0}).Draw(t, "passes")]
		}
		sum := x.Summarize(rows)
		if back, err := roundTrip(sum); err != nil || !reflect.DeepEqual(back, sum) { // NaN would not marshal
			t.Fatalf("%+v is read back as %+v, %v", sum, back, err)
		}
		for score, ci := range map[*float64]*interval{sum.Headline: sum.HeadlineCI, sum.Deployable: sum.DeployableCI} {
			if score != nil && (ci[0] > *score || ci[1] < *score || ci[0] == ci[1]) {
				t.Fatalf("score %v has the interval %v", *score, *ci)
			}
		}
		other := x.Summarize(rapid.Permutation(rows).Draw(t, "order"))
		if (sum.Deployable == nil) != (other.Deployable == nil) || sum.Deployable != nil && math.Abs(*sum.Deployable-*other.Deployable) > 1e-9 {
			t.Fatalf("the order of rows moves the score from %s to %s", show(sum.Deployable), show(other.Deployable))
		}
	})
}

func TestCurtailmentBoundHolds(t *testing.T) {
	forEachMetric(t, func(t *rapid.T, x trial) {
		pred := x.pass(t)
		scored := rapid.IntRange(0, len(pred)).Draw(t, "scored")
		final, ok := x.Score(x.truth, pred)
		bound, _ := x.Score(x.truth, slices.Concat(pred[:scored], x.truth[scored:]))
		if ok && x.boundIsExact(final) && x.Gain(bound, final) > 0 {
			t.Fatalf("the final score %v beats its bound %v", final, bound)
		}
	})
}

func TestFailingNeverPays(t *testing.T) {
	forEachMetric(t, func(t *rapid.T, x trial) {
		pred := x.pass(t)
		i := rapid.IntRange(0, len(pred)-1).Draw(t, "row")
		failed := slices.Clone(pred)
		failed[i] = none
		if c := x.Compare(x.truth, pred, failed); len(c.Gained) > 0 || (len(c.Lost) == 0) != pred[i].IsZero() {
			t.Fatalf("dropping an answer gives %+v", c)
		}
		// Ranks, and averages over three classes, have no one worst answer: the lost row guards those.
		if x.Metric == Spearman || len(x.answers) > 2 && slices.Contains([]Metric{MacroF1, WeightedF1, CohensKappa}, x.Metric) {
			return
		}
		before, _ := x.Score(x.truth, pred)
		if after, _ := x.Score(x.truth, failed); x.Gain(before, after) > 0 && x.boundIsExact(after) {
			t.Fatalf("dropping an answer moves the score from %v to %v", before, after)
		}
	})
}

func TestNoConstantBeatsTheBest(t *testing.T) {
	forEachMetric(t, func(t *rapid.T, x trial) {
		always := func(v label.Value) (float64, bool) {
			return x.Score(x.truth, slices.Repeat([]label.Value{v}, len(x.truth)))
		}
		answer, best, ok := x.Constant(x.truth)
		if score, defined := always(answer); ok != defined || x.Gain(best, score) != 0 {
			t.Fatalf("always %s scores %v, not %v", answer, score, best)
		}
		for _, v := range x.truth {
			if score, _ := always(v); x.Gain(best, score) > 0 {
				t.Fatalf("always %s scores %v, above %v", v, score, best)
			}
		}
	})
}

// boundIsExact reports whether a candidate that scores below best, with all its
// unscored rows taken as right, is sure to end below best.
func (s Scorer) boundIsExact(best float64) bool {
	return s.Metric != Spearman && (s.Metric != CohensKappa || best >= 0)
}
