// Package stats turns labels and predictions into scores, intervals and tests. It is
// pure: no files, clock, model or random numbers. Start at NewScorer, then
// Scorer.Score to steer a fit and Scorer.Summarize to report one.
//
// A number that is undefined is a nil pointer or comes with false, never 0 or NaN.
package stats

import (
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
)

// Metric names a way to score predictions against labels.
type Metric string

// The metrics.
const (
	Accuracy         Metric = "accuracy"
	BalancedAccuracy Metric = "balanced_accuracy"
	F1Minority       Metric = "f1_minority"
	FBetaMinority    Metric = "fbeta_minority"
	MacroF1          Metric = "macro_f1"
	WeightedF1       Metric = "weighted_f1"
	CohensKappa      Metric = "cohens_kappa"
	MeanCredit       Metric = "mean_credit"
	MAE              Metric = "mae"
	Spearman         Metric = "spearman"
)

// Metrics lists every metric.
var Metrics = []Metric{
	Accuracy, BalancedAccuracy, F1Minority, FBetaMinority, MacroF1, WeightedF1, CohensKappa, MeanCredit, MAE, Spearman,
}

var titles = map[Metric]string{
	Accuracy:         "accuracy",
	BalancedAccuracy: "balanced accuracy",
	F1Minority:       "minority F1",
	FBetaMinority:    "F-beta",
	MacroF1:          "macro-F1",
	WeightedF1:       "weighted F1",
	CohensKappa:      "Cohen's kappa",
	MeanCredit:       "mean credit",
	MAE:              "mean absolute error",
	Spearman:         "Spearman correlation",
}

// ParseMetric reads a metric's name in any letter case, with hyphens or underscores.
func ParseMetric(name string) (Metric, error) {
	if m := Metric(strings.ReplaceAll(label.Fold(name), "-", "_")); slices.Contains(Metrics, m) {
		return m, nil
	}
	return "", problem.New(problem.Usage, "%.60q is not a metric", name).Try("choose one of %s", join(Metrics))
}

// Title is the metric's name as it reads in the middle of a sentence.
func (m Metric) Title() string { return titles[m] }

// LowerIsBetter reports whether the metric measures error.
func (m Metric) LowerIsBetter() bool { return m == MAE }

// TradesErrors reports whether the metric is built to prefer one kind of error to the
// other, so that it may rightly rise while more rows are lost than gained.
func (m Metric) TradesErrors() bool { return m == F1Minority || m == FBetaMinority }

func (m Metric) numeric() bool { return m == MAE || m == Spearman }

// balancedShare is the smallest share of the rarer class at which accuracy is still fair.
const balancedShare = 0.4

// Propose returns the metric that suits a label, given its usable rows, and why.
func Propose(schema label.Schema, truth []label.Value) (Metric, string) {
	switch schema.Type {
	case label.Numeric:
		return MAE, "the label is a number, and mean absolute error is in its own units (lower is better); " +
			"choose spearman if only the order matters"
	case label.MultiSelect:
		return MeanCredit, "a row can have several options, and mean credit rewards a partly right set by its overlap (Jaccard)"
	}
	t := newTable(truth)
	if len(t.classes) > 2 {
		return MacroF1, fmt.Sprintf("there are %d classes, and macro-F1 gives each the same weight however rare it is", len(t.classes))
	}
	if len(t.classes) < 2 {
		return BalancedAccuracy, "it gives each class the same weight however rare it is"
	}
	rare := t.ranked()[0]
	counts := fmt.Sprintf("%.0f %s and %.0f %s", t.support[1-rare], t.classes[1-rare], t.support[rare], t.classes[rare])
	if t.support[rare] >= balancedShare*t.rows {
		return Accuracy, fmt.Sprintf("with %s the classes are balanced, so the share of rows judged right is a fair score", counts)
	}
	return BalancedAccuracy, fmt.Sprintf("with %s, plain accuracy rewards always answering %s (it would score %.2f); "+
		"balanced accuracy gives both classes the same weight", counts, t.classes[1-rare], t.support[1-rare]/t.rows)
}

func join[S ~string](names []S) string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = string(name)
	}
	return strings.Join(texts, ", ")
}
