package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/judgefit/judgefit/internal/label"
)

// These tests draw from simulated judges whose true quality is known. Run them with -v
// for the figures.

const minCoverage = 0.93

func TestPrevalenceCoverage(t *testing.T) {
	const trials = 1000
	source := rand.NewPCG(1, 2)
	binomial := func(n, p float64) float64 {
		if n == 0 {
			return 0
		}
		return distuv.Binomial{N: n, P: p, Src: source}.Rand()
	}
	var coverages, widths []float64
	for _, holdout := range []float64{15, 40, 120, 500} {
		for _, total := range []float64{100, 20000} {
			for _, rate := range []float64{0.02, 0.2, 0.5, 0.9} {
				for _, judge := range [][2]float64{{0.7, 0.7}, {0.6, 0.95}, {0.9, 0.85}, {0.98, 0.98}} {
					sensitivity, specificity := judge[0], judge[1]
					var given, covered, width float64
					for range trials {
						positives := binomial(holdout, max(rate, 0.15))
						tp, tn := binomial(positives, sensitivity), binomial(holdout-positives, specificity)
						seen := binomial(total, rate*sensitivity+(1-rate)*(1-specificity))
						r := Prevalence(Errors{TP: tp, FN: positives - tp, FP: holdout - positives - tn, TN: tn}, int(seen), int(total))
						if r.Corrected == nil {
							continue
						}
						given++ // an estimate without an interval counts as a miss
						if ci := r.CorrectedCI; ci != nil {
							width += ci[1] - ci[0]
							if ci[0] <= rate && rate <= ci[1] {
								covered++
							}
						}
					}
					if !(covered/given >= minCoverage) {
						t.Errorf("holdout %v, %v rows, rate %v, judge %v: coverage %.3f", holdout, total, rate, judge, covered/given)
					}
					coverages, widths = append(coverages, covered/given), append(widths, width/given)
				}
			}
		}
	}
	t.Logf("%d cells: lowest coverage %.3f, mean %.3f; mean width %.2f", len(coverages), slices.Min(coverages), stat.Mean(coverages, nil), stat.Mean(widths, nil))
}

// simulate draws rows in groups that share their truth and their difficulty. Each pass
// adds its own noise, so passes agree on most rows and flip on some.
func simulate(rng *rand.Rand, classes []label.Value, skill float64, rows, groupSize, passes int) []Observation {
	out := make([]Observation, rows)
	var class int
	var difficulty float64
	for i := range out {
		if i%groupSize == 0 {
			class, difficulty = int(math.Pow(rng.Float64(), 2)*float64(len(classes))), rng.NormFloat64()
		}
		out[i] = Observation{Truth: classes[class], Group: strconv.Itoa(i / groupSize)}
		for range passes {
			answer := class
			if difficulty+0.4*rng.NormFloat64() > skill {
				answer = (class + 1 + rng.IntN(len(classes)-1)) % len(classes)
			}
			out[i].Passes = append(out[i].Passes, Answer{Value: classes[answer]})
		}
	}
	return out
}

func TestDeployableCoverage(t *testing.T) {
	const trials = 200
	two := []label.Value{yes, no}
	three := []label.Value{label.Choice("a"), label.Choice("b"), label.Choice("c")}
	sets := []label.Value{label.Set("a"), label.Set("a", "b"), label.Set("b", "c")}
	stars := nums(5, 4, 3, 2, 1)
	rng := rand.New(rand.NewPCG(3, 4))
	var coverages []float64
	for _, c := range []struct {
		scorer  Scorer
		classes []label.Value
	}{
		{Scorer{Metric: Accuracy}, two},
		{Scorer{Metric: BalancedAccuracy}, two},
		{Scorer{Metric: F1Minority, Minority: no}, two},
		{Scorer{Metric: FBetaMinority, Minority: no, Beta: 2}, two},
		{Scorer{Metric: MacroF1}, three},
		{Scorer{Metric: WeightedF1}, three},
		{Scorer{Metric: CohensKappa}, three},
		{Scorer{Metric: MeanCredit}, sets},
		{Scorer{Metric: MAE, Range: 4}, stars},
		{Scorer{Metric: Spearman}, stars},
	} {
		for _, skill := range []float64{0.7, 1.6} {
			var truth, pred []label.Value
			for _, row := range simulate(rng, c.classes, skill, 20000, 1, 1) {
				truth, pred = append(truth, row.Truth), append(pred, row.Passes[0].Value)
			}
			want, _ := c.scorer.Score(truth, pred)
			for _, size := range [][2]int{{13, 1}, {36, 1}, {120, 1}, {60, 5}} {
				var given, covered float64
				for range trials {
					if ci := c.scorer.Summarize(simulate(rng, c.classes, skill, size[0], size[1], 3)).DeployableCI; ci != nil {
						given++
						if ci[0] <= want && want <= ci[1] {
							covered++
						}
					}
				}
				if !(covered/given >= minCoverage) {
					t.Errorf("%s, skill %v, %d rows in groups of %d: coverage %.3f", c.scorer.Metric, skill, size[0], size[1], covered/given)
				}
				coverages = append(coverages, covered/given)
			}
		}
	}
	t.Logf("%d cells: lowest coverage %.3f, mean %.3f", len(coverages), slices.Min(coverages), stat.Mean(coverages, nil))
}

func TestShortCircuitFlipRateIsUnbiased(t *testing.T) {
	s := Scorer{Metric: Accuracy}
	rows := simulate(rand.New(rand.NewPCG(5, 6)), []label.Value{yes, no}, 0.7, 20000, 1, 3)
	complete := s.Summarize(rows)
	for i, row := range rows {
		if row.Passes[0].Value == row.Passes[1].Value {
			rows[i].Passes = row.Passes[:2]
		}
	}
	short := s.Summarize(rows)
	if math.Abs(*short.FlipRate-*complete.FlipRate) > 0.01 || math.Abs(*short.Deployable-*complete.Deployable) > 0.005 {
		t.Errorf("flip rate %v and score %v, but complete passes give %v and %v", *short.FlipRate, *short.Deployable, *complete.FlipRate, *complete.Deployable)
	}
	check(t, "headline", short.Headline, complete.Headline)
}

func TestLabelsNeededReachesTheWidth(t *testing.T) {
	s, rng := Scorer{Metric: BalancedAccuracy}, rand.New(rand.NewPCG(7, 8))
	rows := simulate(rng, []label.Value{yes, no}, 0.9, 60, 1, 1)
	for _, want := range []float64{0.10, 0.05} {
		more, ok := LabelsNeeded(s.Summarize(rows), want)
		grown := slices.Concat(rows, simulate(rng, []label.Value{yes, no}, 0.9, more, 1, 1))
		for i := range grown {
			grown[i].Group = ""
		}
		if got := s.Summarize(grown).halfWidth(); !ok || math.Abs(got/want-1) > 0.25 {
			t.Errorf("%d more rows give ±%.3f, want about ±%v", more, got, want)
		}
	}
	if more, ok := LabelsNeeded(s.Summarize(rows), 0.4); more != 0 || !ok {
		t.Errorf("a narrow enough interval needs %d more, %v", more, ok)
	}
	if _, ok := LabelsNeeded(Summary{}, 0.1); ok {
		t.Error("an estimate was made without a score")
	}
}

func BenchmarkScore(b *testing.B) {
	for _, metric := range []Metric{BalancedAccuracy, MeanCredit, MAE, Spearman} {
		classes := []label.Value{label.Set("a"), label.Set("a", "b"), label.Set("b", "c")}
		if metric.numeric() {
			classes = nums(1, 2, 3, 4, 5)
		}
		var truth, pred []label.Value
		for _, row := range simulate(rand.New(rand.NewPCG(1, 1)), classes, 1, 7000, 1, 1) {
			truth, pred = append(truth, row.Truth), append(pred, row.Passes[0].Value)
		}
		b.Run(string(metric), func(b *testing.B) {
			for b.Loop() {
				Scorer{Metric: metric, Range: 4}.Score(truth, pred)
			}
		})
	}
}

func TestLabelsNeededAllowsForPooling(t *testing.T) {
	s, rng := Scorer{Metric: Accuracy}, rand.New(rand.NewPCG(11, 12))
	rows := simulate(rng, []label.Value{yes, no}, 0.9, 3000, 1, 1)
	more, _ := LabelsNeeded(s.SummarizePooled(rows[:200], 140), 0.05)
	total := 200 + more
	if got := s.SummarizePooled(rows[:total], total*7/10).halfWidth(); math.Abs(got/0.05-1) > 0.15 {
		t.Errorf("%d more rows give ±%.3f, want about ±0.05", more, got)
	}
}
