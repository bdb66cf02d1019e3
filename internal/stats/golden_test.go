package stats

import (
	"encoding/json"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/label"
)

// golden holds values computed with scikit-learn, scipy, statsmodels and nltk.
type golden struct {
	Cases  []goldenCase
	Wilson []struct {
		Successes, N, Low, High float64
		CCLow                   float64 `json:"cc_low"`
		CCHigh                  float64 `json:"cc_high"`
	}
	McNemar []struct {
		B, C int
		P    float64
	}
	Krippendorff []struct {
		Name, Level string
		Ratings     [][]label.Value
		Alpha       *float64
	}
	Prevalence []struct {
		Errors
		Name     string
		Positive int `json:"unlabelled_positive"`
		Total    int `json:"unlabelled_total"`
		Expect   map[string]*float64
	}
	Intervals []struct {
		Case   string
		Range  float64
		Expect map[string]interval
	} `json:"headline_intervals"`
}

type goldenCase struct {
	Name         string
	Truth, Pred  []label.Value
	Minority     label.Value
	Median       *float64
	Expect       map[string]*float64
	IfOtherClass map[string]*float64 `json:"expect_if_other_class"`
}

func readGolden(t *testing.T) (g golden) {
	t.Helper()
	data, err := os.ReadFile("testdata/golden.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &g); err != nil {
		t.Fatal(err)
	}
	if min(len(g.Cases), len(g.Wilson), len(g.McNemar), len(g.Krippendorff), len(g.Prevalence), len(g.Intervals)) == 0 {
		t.Fatal("a section of the golden file was not read")
	}
	return g
}

func defined(v float64, ok bool) *float64 {
	if !ok {
		return nil
	}
	return &v
}

func show(v *float64) string {
	if v == nil {
		return "undefined"
	}
	return strconv.FormatFloat(*v, 'g', -1, 64)
}

func check(t *testing.T, name string, got, want *float64) {
	t.Helper()
	if (got == nil) != (want == nil) || got != nil && !(math.Abs(*got-*want) <= 1e-9) {
		t.Errorf("%s = %s, want %s", name, show(got), show(want))
	}
}

// scorerFor reads a key such as "macro_f1" or "fbeta_minority_0.5".
func scorerFor(t *testing.T, key string) Scorer {
	t.Helper()
	if text, ok := strings.CutPrefix(key, "fbeta_minority_"); ok {
		beta, _ := strconv.ParseFloat(text, 64)
		return Scorer{Metric: FBetaMinority, Beta: beta}
	}
	metric, err := ParseMetric(key)
	if err != nil {
		t.Fatal(err)
	}
	return Scorer{Metric: metric}
}

// observe makes one observation per row, with one answer from each pass.
func observe(truth []label.Value, passes ...[]label.Value) []Observation {
	rows := make([]Observation, len(truth))
	for i := range rows {
		rows[i].Truth = truth[i]
		for _, pass := range passes {
			rows[i].Passes = append(rows[i].Passes, Answer{Value: pass[i]})
		}
	}
	return rows
}

func TestGoldenMetrics(t *testing.T) {
	for _, c := range readGolden(t).Cases {
		if got := newTable(c.Truth).minority(); c.Median == nil && got != c.Minority {
			t.Errorf("%s: minority = %s, want %s", c.Name, got, c.Minority)
		}
		verify := func(expect map[string]*float64, minority label.Value) {
			for key, want := range expect {
				metric, constant := strings.CutPrefix(key, "constant_")
				s := scorerFor(t, metric)
				s.Minority = minority
				sum := s.Summarize(observe(c.Truth, c.Pred))
				if constant {
					check(t, c.Name+" "+key, sum.Constant, want)
					if c.Median != nil {
						check(t, c.Name+" median", new(sum.ConstantAnswer.Float()), c.Median)
					}
					continue
				}
				check(t, c.Name+" "+key, defined(s.Score(c.Truth, c.Pred)), want)
				check(t, c.Name+" headline "+key, sum.Headline, want)
				check(t, c.Name+" deployable "+key, sum.Deployable, want)
			}
		}
		verify(c.Expect, label.Value{})
		verify(c.IfOtherClass, label.Bool(c.Minority != label.Bool(true)))
	}
}

func TestGoldenIntervals(t *testing.T) {
	g := readGolden(t)
	cases := map[string]goldenCase{}
	for _, c := range g.Cases {
		cases[c.Name] = c
	}
	for _, entry := range g.Intervals {
		c := cases[entry.Case]
		for key, want := range entry.Expect {
			s := scorerFor(t, key)
			s.Range = entry.Range
			// Three equal passes are no more evidence than one.
			sum := s.Summarize(observe(c.Truth, c.Pred, c.Pred, c.Pred))
			for side := range want {
				check(t, c.Name+" headline limit of "+key, &sum.HeadlineCI[side], &want[side])
				check(t, c.Name+" deployable limit of "+key, &sum.DeployableCI[side], &want[side])
			}
		}
	}
	for _, w := range g.Wilson {
		plain, corrected := wilson(w.Successes, w.N), proportion(w.Successes, w.N)
		check(t, "Wilson low", &plain[0], &w.Low)
		check(t, "Wilson high", &plain[1], &w.High)
		check(t, "corrected low", &corrected[0], &w.CCLow)
		check(t, "corrected high", &corrected[1], &w.CCHigh)
	}
}

func TestGoldenMcNemar(t *testing.T) {
	for _, c := range readGolden(t).McNemar {
		if got := McNemar(c.B, c.C); !(math.Abs(got-c.P) <= 1e-9*c.P) {
			t.Errorf("McNemar(%d, %d) = %v, want %v", c.B, c.C, got, c.P)
		}
	}
}

func TestGoldenAlpha(t *testing.T) {
	for _, c := range readGolden(t).Krippendorff {
		rows := make([][]label.Value, len(c.Ratings[0]))
		for _, rater := range c.Ratings {
			for i, v := range rater {
				if v.IsZero() {
					continue
				}
				if c.Level == "nominal" {
					v = label.Choice(v.String())
				}
				rows[i] = append(rows[i], v)
			}
		}
		check(t, c.Name, defined(Alpha(rows)), c.Alpha)
	}
}

func TestGoldenPrevalence(t *testing.T) {
	for _, c := range readGolden(t).Prevalence {
		r, raw := Prevalence(c.Errors, c.Positive, c.Total), unclippedRate(c.Errors, c.Positive, c.Total)
		got := map[string]*float64{
			"naive": r.Observed, "sensitivity": r.Sensitivity, "specificity": r.Specificity,
			"rogan_gladen": r.Corrected, "rogan_gladen_raw": raw.Corrected,
			"ppi": r.PredictionPowered, "ppi_raw": raw.PredictionPowered,
		}
		for key, want := range c.Expect {
			check(t, c.Name+" "+key, got[key], want)
		}
		if (r.CorrectedCI == nil) == (r.Warning == "") {
			t.Errorf("%s: interval %v with warning %q; want exactly one", c.Name, r.CorrectedCI, r.Warning)
		}
	}
}
