package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/judgefit/judgefit/internal/label"
)

// mended returns rows of two classes, of which the second judge mends some and breaks some.
func mended(rows, gained, lost int) (truth, before, after []label.Value) {
	for i := range rows {
		right, wrong := label.Bool(i%2 == 0), label.Bool(i%2 != 0)
		truth, before, after = append(truth, right), append(before, right), append(after, right)
		if i < gained {
			before[i] = wrong
		} else if i < gained+lost {
			after[i] = wrong
		}
	}
	return truth, before, after
}

func TestPairedAccuracyIsBonettPrice(t *testing.T) {
	truth, before, after := mended(200, 21, 8)
	got := Scorer{Metric: Accuracy}.Pair(truth, before, after, nil)
	up, down := 22.0/202, 9.0/202
	half := z * math.Sqrt((up+down-(up-down)*(up-down))/202)
	if math.Abs(got.Interval[0]-(up-down-half)) > 0.001 || math.Abs(got.Interval[1]-(up-down+half)) > 0.001 {
		t.Errorf("interval %v, want %v ± %v", got.Interval, up-down, half)
	}
	if !got.Better() || got.Worse() || got.WorstLoss() != 0 || got.RowsToSettle(0) != 200 {
		t.Errorf("%+v is not read as a settled gain", got)
	}
}

func TestPairedIsSymmetricAndNeverWithoutDoubt(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	for _, metric := range Metrics {
		classes := []label.Value{yes, no}
		if metric.numeric() {
			classes = nums(1, 2, 3, 4, 5)
		}
		s := Scorer{Metric: metric}
		for trial := range 200 {
			var truth, before, after []label.Value
			answers := append(slices.Clone(classes), label.Value{})
			for range trial % 20 {
				truth = append(truth, classes[rng.IntN(len(classes))])
				before, after = append(before, answers[rng.IntN(len(answers))]), append(after, answers[rng.IntN(len(answers))])
			}
			forth, back := s.Pair(truth, before, after, nil), s.Pair(truth, after, before, nil)
			if !(math.Abs(forth.Interval[0]+back.Interval[1]) < 1e-9) {
				t.Fatalf("%s on %v: %v one way and %v the other", metric, truth, forth.Interval, back.Interval)
			}
			same := s.Pair(truth, before, before, nil)
			if len(newTable(truth).classes) > 1 && !(same.Interval[0] < 0 && same.Interval[1] > 0) {
				t.Fatalf("%s on %v: a judge against itself has the interval %v", metric, truth, same.Interval)
			}
		}
	}
}

func TestPairedCountsAGroupOnce(t *testing.T) {
	s := Scorer{Metric: BalancedAccuracy}
	truth, before, after := mended(30, 4, 1)
	var groups []string
	for i := range 5 * len(truth) {
		groups = append(groups, strconv.Itoa(i%len(truth)))
	}
	once := s.Pair(truth, before, after, nil)
	copied := s.Pair(slices.Repeat(truth, 5), slices.Repeat(before, 5), slices.Repeat(after, 5), groups)
	check(t, "low limit", &copied.Interval[0], &once.Interval[0])
	check(t, "high limit", &copied.Interval[1], &once.Interval[1])
}

func TestPairedReadsAnErrorMetricTheRightWayUp(t *testing.T) {
	p := Paired{Metric: MAE, Rows: 50, Difference: -1, Interval: interval{-3, 2}}
	if p.Gain() != 1 || p.WorstLoss() != 2 || p.Better() || p.Worse() {
		t.Errorf("gain %v, worst loss %v, better %v, worse %v", p.Gain(), p.WorstLoss(), p.Better(), p.Worse())
	}
	for margin, want := range map[float64]int{0: 460, 1: 120, 3: 50} {
		if got := p.RowsToSettle(margin); got != want {
			t.Errorf("a margin of %v takes %d rows, want %d", margin, got, want)
		}
	}
	loss := Paired{Metric: MAE, Rows: 50, Difference: 1, Interval: interval{-1, 3}}
	if got := loss.RowsToSettle(0.5); got != 0 {
		t.Errorf("%d rows are said to rule out less than the loss that was seen", got)
	}
	if got := loss.RowsToSettle(0); got != 210 {
		t.Errorf("%d rows settle the sign of a loss, want 210", got)
	}
}

func TestIsError(t *testing.T) {
	for _, c := range []struct {
		scale, miss float64
		want        bool
	}{{100, 0.2, false}, {100, 10, false}, {100, 11, true}, {4, 0.3, false}, {4, 1, true}, {10, 1, true}, {20, 1, false}, {1, 0.05, false}, {1, 0.2, true}} {
		if got := (Scorer{Metric: MAE, Range: c.scale}).IsError(label.Number(0), label.Number(c.miss)); got != c.want {
			t.Errorf("a miss of %v on a scale of %v: %v", c.miss, c.scale, got)
		}
	}
	if !(Scorer{Metric: MAE, Range: 4}).IsError(label.Number(1), label.Value{}) {
		t.Error("no answer is not an error")
	}
	if !(Scorer{Metric: MeanCredit}).IsError(label.Set("a", "b"), label.Set("a")) {
		t.Error("a missing option is not an error")
	}
}

func TestMacroF1CountsOptions(t *testing.T) {
	truth := []label.Value{label.Set("a", "b"), label.Set("a"), label.Set("b"), label.Set()}
	pred := []label.Value{label.Set("a"), label.Set("a"), label.Set("a", "b"), label.Set()}
	s, err := NewScorer(label.Schema{Type: label.MultiSelect}, truth, Choice{Metric: MacroF1})
	if err != nil {
		t.Fatal(err)
	}
	sum := s.Summarize(observe(truth, pred))
	check(t, "score", sum.Deployable, new((4.0/5+2.0/3+1)/3))
	check(t, "always a and b", sum.Constant, new((2.0/3+2.0/3+0)/3))
	if len(sum.ClassesBelowFloor) != 3 {
		t.Errorf("below the floor: %v, want a, b and none", sum.ClassesBelowFloor)
	}
}

func TestNumericSummary(t *testing.T) {
	truth := nums(1, 2, 3, 4)
	s := Scorer{Metric: MAE, Range: 3}
	sum := s.Summarize(observe(truth, nums(1, 3, 2, 4)))
	check(t, "correlation", sum.Correlation, new(0.8))
	if sum.RowsRight != 2 {
		t.Errorf("%d rows are right, want 2", sum.RowsRight)
	}
	if wide := s.Summarize(observe(truth, nums(0, 2, 3, 9))); wide.Unit != 9 {
		t.Errorf("the range is %v, and does not span the predictions", wide.Unit)
	}
}

func BenchmarkPair(b *testing.B) {
	for _, metric := range []Metric{MacroF1, MAE, Spearman} {
		var truth, before, after []label.Value
		for _, row := range simulate(rand.New(rand.NewPCG(1, 1)), nums(1, 2, 3, 4, 5), 1, 10000, 1, 2) {
			truth, before, after = append(truth, row.Truth), append(before, row.Passes[0].Value), append(after, row.Passes[1].Value)
		}
		b.Run(string(metric), func(b *testing.B) {
			for b.Loop() {
				Scorer{Metric: metric}.Pair(truth, before, after, nil)
			}
		})
	}
}
