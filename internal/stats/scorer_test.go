package stats

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
)

var (
	yes, no = label.Bool(true), label.Bool(false)
	none    label.Value

	boolean = label.Schema{Name: "ok", Type: label.Boolean}
	topic   = label.Schema{Name: "topic", Type: label.Categorical, Options: []string{"a", "b", "c"}}
	tags    = label.Schema{Name: "tags", Type: label.MultiSelect, Options: []string{"a", "b", "c"}}
	rating  = label.Schema{Name: "stars", Type: label.Numeric, Scale: &label.Scale{Min: 1, Max: 5}}
)

// row spells values one per letter: T and F are booleans, a dash is no answer, and any
// other letter is a choice.
func row(letters string) (out []label.Value) {
	for _, r := range letters {
		v, special := map[rune]label.Value{'T': yes, 'F': no, '-': none}[r]
		if !special {
			v = label.Choice(string(r))
		}
		out = append(out, v)
	}
	return out
}

func nums(xs ...float64) (out []label.Value) {
	for _, x := range xs {
		out = append(out, label.Number(x))
	}
	return out
}

func roundTrip[T any](v T) (T, error) {
	var back T
	data, err := json.Marshal(v)
	if err != nil {
		return back, err
	}
	err = json.Unmarshal(data, &back)
	return back, err
}

func TestParseMetric(t *testing.T) {
	for _, want := range Metrics {
		got, err := ParseMetric(strings.ToUpper(strings.ReplaceAll(string(want), "_", "-")))
		if got != want || err != nil || got.Title() == "" {
			t.Errorf("%s reads as %q (%q), %v", want, got, got.Title(), err)
		}
	}
}

func TestPropose(t *testing.T) {
	for _, c := range []struct {
		schema label.Schema
		truth  []label.Value
		want   Metric
		reason string
	}{
		{boolean, row("TTTTTTTTTTFFF"), BalancedAccuracy, "10 true and 3 false, plain accuracy rewards always answering true"},
		{boolean, row("TTTFF"), Accuracy, "balanced"},
		{boolean, nil, BalancedAccuracy, "same weight"},
		{topic, row("aaaab"), BalancedAccuracy, "always answering a"},
		{topic, row("abc"), MacroF1, "3 classes"},
		{tags, nil, MeanCredit, "Jaccard"},
		{rating, nil, MAE, "lower is better"},
	} {
		if got, reason := Propose(c.schema, c.truth); got != c.want || !strings.Contains(reason, c.reason) {
			t.Errorf("%v: %s because %q; want %s because %q", c.truth, got, reason, c.want, c.reason)
		}
	}
}

func TestNewScorer(t *testing.T) {
	groups := &Groups{Groups: [][]string{{"A", "b"}}, PartialCredit: 0.5}
	for _, c := range []struct {
		schema label.Schema
		truth  []label.Value
		choice Choice
		want   Scorer
	}{
		{boolean, row("TFF"), Choice{Metric: F1Minority}, Scorer{Metric: F1Minority, Minority: yes, Match: MatchExact}},
		{boolean, row("TF"), Choice{Metric: Accuracy, PrecisionFloor: 0.9},
			Scorer{Metric: Accuracy, Minority: no, CostlyClass: no, PrecisionFloor: 0.9, Match: MatchExact}},
		{boolean, row("TFF"), Choice{Metric: FBetaMinority, Beta: 2, CostlyClass: "Fail"},
			Scorer{Metric: FBetaMinority, Beta: 2, Minority: yes, CostlyClass: no, Match: MatchExact}},
		{topic, row("abc"), Choice{Metric: FBetaMinority, Beta: 2, CostlyClass: "C"},
			Scorer{Metric: FBetaMinority, Beta: 2, CostlyClass: label.Choice("c"), Match: MatchExact}},
		{topic, row("abc"), Choice{Metric: MeanCredit, Groups: groups}, Scorer{Metric: MeanCredit, Match: MatchGroups, Groups: groups}},
		{tags, nil, Choice{Metric: MeanCredit}, Scorer{Metric: MeanCredit, Match: MatchJaccard}},
		{rating, nums(2, 3), Choice{Metric: MAE}, Scorer{Metric: MAE, Range: 4, Match: MatchExact}},
	} {
		got, err := NewScorer(c.schema, c.truth, c.choice)
		if err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%+v gives %+v, %v; want %+v", c.choice, got, err, c.want)
		}
		if back, err := roundTrip(got); err != nil || !reflect.DeepEqual(back, got) {
			t.Errorf("%+v is read back as %+v, %v", got, back, err)
		}
	}
}

func TestNewScorerRefuses(t *testing.T) {
	truths := map[string][]label.Value{"ok": row("TTF"), "topic": row("abc"), "stars": nums(1, 2, 3)}
	for _, c := range []struct {
		schema label.Schema
		choice Choice
		want   string
	}{
		{boolean, Choice{Metric: "auc"}, "not a metric"},
		{boolean, Choice{Metric: MAE}, "does not fit"},
		{rating, Choice{Metric: Accuracy}, "does not fit"},
		{topic, Choice{Metric: F1Minority}, "has 3"},
		{topic, Choice{Metric: FBetaMinority, Beta: 2}, "has 3"},
		{boolean, Choice{Metric: FBetaMinority}, "needs a --beta"},
		{boolean, Choice{Metric: FBetaMinority, Beta: math.NaN()}, "needs a --beta"},
		{boolean, Choice{Metric: Accuracy, Beta: 2}, "no effect"},
		{boolean, Choice{Metric: Accuracy, CostlyClass: "true"}, "no effect"},
		{boolean, Choice{Metric: Accuracy, PrecisionFloor: 90}, "between 0 and 1"},
		{rating, Choice{Metric: MAE, PrecisionFloor: 0.9}, "numeric"},
		{topic, Choice{Metric: MacroF1, PrecisionFloor: 0.9}, "needs a class"},
		{topic, Choice{Metric: MacroF1, PrecisionFloor: 0.9, CostlyClass: "z"}, "no row has"},
		{topic, Choice{Metric: MacroF1, Match: MatchJaccard}, "no partial credit"},
		{topic, Choice{Metric: MeanCredit, Match: "fuzzy"}, "not a match mode"},
		{topic, Choice{Metric: MeanCredit, Match: MatchGroups}, "go together"},
		{topic, Choice{Metric: MeanCredit, Groups: &Groups{Groups: [][]string{{"a", "z"}}}}, "no group holds"},
	} {
		_, err := NewScorer(c.schema, truths[c.schema.Name], c.choice)
		kind, hint := problem.Of(err)
		switch {
		case kind != problem.Usage:
			t.Errorf("%+v gives %v, want a usage problem", c.choice, err)
		case hint == "":
			t.Errorf("%+v gives %v with no hint", c.choice, err)
		case !strings.Contains(err.Error(), c.want):
			t.Errorf("%+v gives %v, want %q", c.choice, err, c.want)
		}
	}
}

func TestGroups(t *testing.T) {
	for _, bad := range []string{``, `[]`, `{}`, `null`, `{"groups":["a"]}`, `{"groups":[["a","b"]],"partial_credit":50}`} {
		_, err := ParseGroups([]byte(bad))
		if kind, _ := problem.Of(err); kind != problem.Usage {
			t.Errorf("%q gives %v", bad, err)
		}
	}
	groups, err := ParseGroups([]byte(`{"groups": [["A", "b", "c"]]}`))
	if err != nil {
		t.Fatal(err)
	}
	s := Scorer{Metric: MeanCredit, Match: MatchGroups, Groups: groups}
	for _, c := range []struct {
		truth, pred label.Value
		loss        float64
	}{
		{label.Choice("a"), label.Choice("b"), 0.5},
		{label.Choice("a"), label.Choice("z"), 1},
		{label.Set("a", "z"), label.Set("b", "z"), 0.25},
		{label.Set("a"), label.Set("a", "b"), 0.5},
		{label.Set("a", "b"), label.Set("c"), 0.75}, // one stray option stands in only once
		{label.Set(), label.Set(), 0},
		{label.Set(), none, 1},
	} {
		check(t, c.truth.String()+" as "+c.pred.String(), new(s.Loss(c.truth, c.pred)), &c.loss)
	}
}

func TestNoAnswerEarnsNothing(t *testing.T) {
	check(t, "MAE", defined(Scorer{Metric: MAE, Range: 4}.Score(nums(3, 3), append(nums(3), none))), new(2.0))
	check(t, "MAE, range from the data", defined(Scorer{Metric: MAE}.Score(nums(1, 4), append(nums(1), none))), new(1.5))
	check(t, "Spearman", defined(Scorer{Metric: Spearman}.Score(nums(1, 2, 3, 4), row("----"))), new(-1.0))
	check(t, "minority F1", defined(Scorer{Metric: F1Minority}.Score(row("TTTF"), row("-TTF"))), new(2.0/3))
	check(t, "precision", defined(Precision(row("TTTF"), row("-TTF"), no)), new(0.5))
	check(t, "precision of a class never predicted", defined(Precision(row("TF"), row("T-"), no)), nil)
}

func TestCompare(t *testing.T) {
	got := Scorer{Metric: Accuracy}.Compare(row("TTTTTTT"), row("FTF--TF"), row("TF-TF-F"))
	if want := (Comparison{Gained: []int{0, 3}, Lost: []int{1, 2, 5}, P: 1}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	got = Scorer{Metric: MAE}.Compare(nums(0.3, 3, 3), nums(0.2, 1, 3), nums(0.4, 2, 4))
	if want := (Comparison{Gained: []int{1}, Lost: []int{2}, P: 1}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestCollapsed(t *testing.T) {
	for _, c := range [][4]string{ // truth, before, after, collapsed
		{"TTF", "TTF", "TTT", "F"},
		{"TTF", "TTT", "TTT", ""},
		{"TFF", "TFF", "TFT", ""},
		{"TFFFFFFF", "TFFFFFFF", "TFFFFF-T", "F"},
		{"TFFFFFFFF", "TFFFFFFFF", "TFFFFFFTT", ""}, // exactly a quarter
	} {
		if got := (Scorer{Metric: Accuracy}).Collapsed(row(c[0]), row(c[1]), row(c[2])); !slices.Equal(got, row(c[3])) {
			t.Errorf("%v: got %v", c, got)
		}
	}
	truth := []label.Value{label.Set("a", "b"), label.Set("c")}
	after := []label.Value{label.Set("a"), label.Set("a", "c")}
	if got := (Scorer{Metric: MeanCredit}).Collapsed(truth, truth, after); !slices.Equal(got, []label.Value{label.Set("b")}) {
		t.Errorf("per option: got %v", got)
	}
	if got := (Scorer{Metric: MAE}).Collapsed(nums(1), nums(1), nums(2)); got != nil {
		t.Errorf("numeric: got %v", got)
	}
}

func TestKeepRuleNumbers(t *testing.T) {
	mae := Scorer{Metric: MAE, Range: 4}
	check(t, "gain in MAE", new(mae.Gain(1, 0.75)), new(0.25))
	check(t, "floor of min delta", new(mae.MinDelta(1, 1)), new(0.08))
	check(t, "min delta", new(Scorer{Metric: Accuracy}.MinDelta(0.7, 0.9)), new(0.1/math.Sqrt2))
	if gain := (Scorer{Metric: Accuracy}).Gain(0.3, math.Nextafter(0.3, 1)); gain != 0 {
		t.Errorf("rounding counts as a gain of %v", gain)
	}
}

func TestVote(t *testing.T) {
	for _, c := range []struct {
		passes  []label.Value
		want    label.Value
		flipped bool
	}{
		{nil, none, false},
		{row("--"), none, false},
		{row("---"), none, false},
		{row("-a"), label.Choice("a"), false},
		{row("aa"), label.Choice("a"), false},
		{row("ba"), label.Choice("b"), true},
		{row("baa"), label.Choice("a"), true},
		{row("cba"), label.Choice("c"), true},
		{nums(5, 1, 2), label.Number(2), true},
		{append(nums(1, 2), none), label.Number(1.5), true},
	} {
		got, flipped := Vote(c.passes)
		switch {
		case got != c.want:
			t.Errorf("%v: the vote is %v, want %v", c.passes, got, c.want)
		case flipped != c.flipped:
			t.Errorf("%v: flipped is %v", c.passes, flipped)
		}
	}
}
