package stats

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/label"
)

var accuracy = Scorer{Metric: Accuracy}

func wantWarning(t *testing.T, sum Summary, text string) {
	t.Helper()
	if !strings.Contains(strings.Join(sum.Warnings, "\n"), text) {
		t.Errorf("no warning has %q: %q", text, sum.Warnings)
	}
}

func TestSummarize(t *testing.T) {
	sum := accuracy.Summarize(observe(row("TTTFF"), row("TTTFT"), row("TTFFT"), row("TTTFT")))
	check(t, "headline", sum.Headline, new(0.8))
	check(t, "deployable", sum.Deployable, new(11.0/15))
	check(t, "constant", sum.Constant, new(0.6))
	check(t, "flip rate", sum.FlipRate, new(0.2))
	check(t, "precision of true", sum.Classes[1].Precision, new(0.75))
	if want := []Cell{{no, no, 1}, {no, yes, 1}, {yes, yes, 3}}; !slices.Equal(sum.Confusion, want) {
		t.Errorf("confusion %v, want %v", sum.Confusion, want)
	}
	switch {
	case !sum.BeatsConstant:
		t.Error("the score does not beat the constant")
	case sum.ClearsConstant:
		t.Error("the interval clears the constant")
	case sum.ConstantAnswer != yes:
		t.Errorf("the constant answer is %v, want %v", sum.ConstantAnswer, yes)
	}
	wantWarning(t, sum, "false (2), true (3); it takes at least 7 more")
	wantWarning(t, sum, "more labelled rows would narrow it to ±0.10")

	e, ok := sum.Errors(yes)
	check(t, "single-pass TP", defined(e.TP, ok), new(8.0/3))
	check(t, "single-pass FP", &e.FP, new(1.0))
	if _, ok := sum.Errors(label.Choice("a")); ok {
		t.Error("errors were given for a class that was not measured")
	}
}

func TestSummaryKeys(t *testing.T) {
	got, err := json.Marshal(accuracy.Summarize(nil))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`"metric":"accuracy"`, `"headline":null`, `"headline_ci_95":null`, `"deployable":null`, `"deployable_ci_95":null`,
		`"constant_class_baseline":null`, `"rows_scored":0`, `"flip_rate":null`, `"classes_below_floor":{}`,
	} {
		if !strings.Contains(string(got), want) {
			t.Errorf("%s lacks %s", got, want)
		}
	}
}

func TestUnansweredRows(t *testing.T) {
	rows := observe(row("TTTFF"), row("TTTF-"), row("TT-F-"))
	rows[4].Passes = nil // a row too long to send has no passes at all
	sum := accuracy.Summarize(rows)
	check(t, "deployable", sum.Deployable, new(1.0))
	check(t, "worst case", sum.WorstCase, new(0.7))
	check(t, "flip rate", sum.FlipRate, new(0.0))
	if got := []int{sum.RowsScored, sum.RowsUnanswered, sum.Passes, sum.PassesUnanswered}; !slices.Equal(got, []int{4, 1, 2, 1}) {
		t.Errorf("counts %v", got)
	}
	wantWarning(t, sum, "taken as wrong it is 0.70")

	sum = accuracy.Summarize(observe(row("TTFF"), row("TTF-")))
	switch {
	case sum.Measured:
		t.Error("a quarter unanswered counts as measured")
	case sum.Headline != nil:
		t.Errorf("a quarter unanswered has the vote score %v", *sum.Headline)
	case sum.Deployable != nil:
		t.Errorf("a quarter unanswered has the single-pass score %v", *sum.Deployable)
	case sum.BeatsConstant:
		t.Error("a quarter unanswered beats the constant")
	}
	wantWarning(t, sum, "not measured")
}

func TestAnUnansweredClassIsNamed(t *testing.T) {
	sum := Scorer{Metric: MacroF1}.Summarize(observe(row("aaaaaabbbbbbc"), row("aaaaaabbbbbb-")))
	if want := map[string]int{"c": 0}; !reflect.DeepEqual(sum.ClassesBelowFloor, want) {
		t.Errorf("classes %v, want %v", sum.ClassesBelowFloor, want)
	}
}

func TestRepeatsOnHardRowsBiasNothing(t *testing.T) {
	rows := observe(row("TTFF"), row("TTFT"))
	rows[3] = observe(row("F"), row("T"), row("F"), row("F"))[0]
	sum := accuracy.Summarize(rows)
	check(t, "headline", sum.Headline, new(1.0))
	check(t, "deployable", sum.Deployable, new(0.75))
	check(t, "flip rate", sum.FlipRate, nil)
}

func TestCopiesOfARowAreNoMoreEvidence(t *testing.T) {
	for _, s := range []Scorer{{Metric: BalancedAccuracy}, {Metric: CohensKappa}, {Metric: MeanCredit}, {Metric: MAE}, {Metric: Spearman}} {
		rows := observe(row("TTTTFFF"), row("TTTFFFT"))
		if s.Metric.numeric() {
			rows = observe(nums(1, 2, 3, 4, 5, 5), nums(1, 3, 3, 4, 4, 5))
		}
		for i := range rows {
			rows[i].Group = strconv.Itoa(i)
		}
		once, copied := s.Summarize(rows), s.Summarize(slices.Repeat(rows, 5))
		for side := range 2 {
			check(t, string(s.Metric), &copied.DeployableCI[side], &once.DeployableCI[side])
		}
		wantWarning(t, copied, "groups of related rows")
	}
}

func TestNumericBaselines(t *testing.T) {
	truth := slices.Repeat(nums(1, 2, 3, 4, 5), 6)
	backwards := slices.Clone(truth)
	slices.Reverse(backwards)
	for _, s := range []Scorer{{Metric: MAE}, {Metric: Spearman}} {
		sum := s.Summarize(observe(truth, truth))
		switch {
		case !sum.BeatsConstant:
			t.Error("a perfect judge does not beat the constant")
		case !sum.ClearsConstant:
			t.Error("a perfect judge does not clear the constant")
		case len(sum.Classes) > 0:
			t.Errorf("numbers have the classes %v", sum.Classes)
		case len(sum.Confusion) != 5:
			t.Errorf("the confusion matrix has %d cells, want 5", len(sum.Confusion))
		}
		if sum := s.Summarize(observe(truth, backwards)); sum.BeatsConstant || sum.ClearsConstant {
			t.Errorf("a backwards judge: %+v", sum)
		}
	}
}

func TestPartialCreditCountsPerOption(t *testing.T) {
	truth := []label.Value{label.Set("a", "b"), label.Set("a"), label.Set()}
	sum := Scorer{Metric: MeanCredit}.Summarize(observe(truth, []label.Value{label.Set("a"), label.Set("a", "b"), label.Set()}))
	if want := map[string]int{"a": 2, "b": 1, "(none)": 1}; !reflect.DeepEqual(sum.ClassesBelowFloor, want) {
		t.Errorf("classes %v, want %v", sum.ClassesBelowFloor, want)
	}
	check(t, "recall of a", &sum.Classes[1].Recall, new(1.0))
	check(t, "precision of b", sum.Classes[2].Precision, new(0.0))
}

func TestCalibration(t *testing.T) {
	summarize := func(whenRight, whenWrong int) Summary {
		rows := observe(row("TTTTTTTTFFFFT"), row("TTTTTTTTTTTTT"))
		for i := range 12 {
			rows[i].Passes[0].Confidence = &whenRight
			if i >= 8 {
				rows[i].Passes[0].Confidence = &whenWrong
			}
		}
		return accuracy.Summarize(rows)
	}
	c := summarize(90, 59).Calibration
	want := Calibration{
		MeanWhenRight: new(90.0), MeanWhenWrong: new(59.0), WithoutConfidence: 1, Separates: true,
		Bands: []Band{{0, 59, 4, new(0.0)}, {60, 79, 0, nil}, {80, 89, 0, nil}, {90, 100, 8, new(1.0)}},
	}
	if !reflect.DeepEqual(c, want) {
		t.Errorf("got %+v, want %+v", c, want)
	}
	wantWarning(t, summarize(95, 95), "confidence does not measurably separate")
}

// The mean of three equal scores can round to just above one of them.
func TestAConstantJudgeNeverBeatsTheConstant(t *testing.T) {
	for _, metric := range []Metric{Accuracy, BalancedAccuracy, MacroF1, WeightedF1, CohensKappa, MAE} {
		yes, no := label.Bool(true), label.Bool(false)
		if metric == MAE {
			yes, no = label.Number(0.7), label.Number(0.1)
		}
		for rows := 3; rows <= 30; rows++ {
			for rare := 1; 2*rare < rows; rare++ {
				observations := slices.Repeat([]Observation{{Truth: yes, Passes: []Answer{{Value: yes}, {Value: yes}, {Value: yes}}}}, rows)
				for i := range rare {
					observations[i].Truth = no
				}
				if sum := (Scorer{Metric: metric}).Summarize(observations); sum.BeatsConstant {
					t.Errorf("%s, %d of %d: %v beats %v", metric, rare, rows, *sum.Deployable, *sum.Constant)
				}
			}
		}
	}
}
