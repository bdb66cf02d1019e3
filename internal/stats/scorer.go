package stats

import (
	"cmp"
	"math"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
)

// Scorer is a metric with everything that must stay fixed while versions are compared.
type Scorer struct {
	Metric Metric `json:"metric"`
	// Beta is how many times more recall matters than precision, for FBetaMinority.
	Beta float64 `json:"beta,omitempty"`
	// Minority is the rarer of two classes among all usable rows. It is fixed once,
	// because a small holdout often ties or flips it.
	Minority label.Value `json:"minority,omitzero"`
	// Match says how MeanCredit credits a near miss. Empty means Jaccard.
	Match  Match   `json:"match,omitempty"`
	Groups *Groups `json:"groups,omitempty"`
	// PerOption makes MacroF1 average over a multi-select label's options, and not over their combinations.
	PerOption bool `json:"per_option,omitempty"`
	// Preference is set for a pairwise label.
	Preference *label.Pair `json:"pair,omitempty"`
	// Range is the span of a numeric label's scale; 0 takes it from the data.
	Range float64 `json:"range,omitempty"`
	// PrecisionFloor is the precision on CostlyClass that a kept change may not breach.
	PrecisionFloor float64 `json:"precision_floor,omitempty"`
	// CostlyClass is the class that F-beta and the precision floor are about.
	CostlyClass label.Value `json:"costly_class,omitzero"`
}

// Choice is what the user asked for. Only Metric is required.
type Choice struct {
	Metric         Metric  `json:"metric"`
	Beta           float64 `json:"beta,omitempty"`
	Match          Match   `json:"match,omitempty"`
	Groups         *Groups `json:"groups,omitempty"`
	PrecisionFloor float64 `json:"precision_floor,omitempty"`
	// CostlyClass defaults to the minority, where there are two classes.
	CostlyClass string `json:"costly_class,omitempty"`
}

// NewScorer checks that a choice fits the label. Truth holds all usable rows, which
// fix the minority class and the range.
func NewScorer(schema label.Schema, truth []label.Value, choice Choice) (Scorer, error) {
	metric, err := ParseMetric(string(choice.Metric))
	if err != nil {
		return Scorer{}, err
	}
	s := Scorer{Metric: metric, PrecisionFloor: choice.PrecisionFloor, Preference: schema.Pair}
	s.PerOption = metric == MacroF1 && schema.Type == label.MultiSelect
	numeric := schema.Type == label.Numeric
	if numeric {
		s.Range = spread(truth)
		if schema.Scale != nil {
			s.Range = max(s.Range, schema.Scale.Max-schema.Scale.Min)
		}
	} else {
		s.Minority = newTable(truth).minority()
	}

	proposal, _ := Propose(schema, truth)
	switch {
	case metric.numeric() != numeric:
		return Scorer{}, problem.New(problem.Usage, "%s does not fit %s, which is a %s label", metric, schema.Name, schema.Type).
			Try("use --metric %s, or --type to read the label another way", proposal)
	case s.Minority.IsZero() && (metric == F1Minority || metric == FBetaMinority && choice.CostlyClass == ""):
		return Scorer{}, problem.New(problem.Usage, "%s needs exactly two classes, and %s has %d", metric, schema.Name, len(newTable(truth).classes)).
			Try("use --metric %s, or --metric %s with --beta and --costly-class", proposal, FBetaMinority)
	}
	if err := cmp.Or(s.setBeta(choice.Beta), s.setMatch(schema, choice), s.setCostlyClass(schema, truth, choice.CostlyClass)); err != nil {
		return Scorer{}, err
	}
	return s, nil
}

// maxBeta is far past the point where F-beta is recall alone, and keeps its square finite.
const maxBeta = 1000

func (s *Scorer) setBeta(beta float64) error {
	switch {
	case s.Metric != FBetaMinority && beta != 0:
		return problem.New(problem.Usage, "--beta has no effect on %s", s.Metric).Try("use --metric %s, or leave --beta out", FBetaMinority)
	case s.Metric == FBetaMinority && !(beta > 0 && beta <= maxBeta):
		return problem.New(problem.Usage, "%s needs a --beta above 0 and at most %d", s.Metric, maxBeta).
			Try("use --beta 2 if a miss costs more than a false alarm, or --beta 0.5 if it costs less")
	}
	s.Beta = beta
	return nil
}

func (s *Scorer) setCostlyClass(schema label.Schema, truth []label.Value, name string) error {
	needed := s.Metric == FBetaMinority || s.PrecisionFloor != 0
	switch {
	case !(s.PrecisionFloor >= 0 && s.PrecisionFloor <= 1):
		return problem.New(problem.Usage, "the precision floor %v is not between 0 and 1", s.PrecisionFloor).Try("for 90%%, use --precision-floor 0.9")
	case !needed && name == "":
		return nil
	case schema.Type == label.Numeric:
		return problem.New(problem.Usage, "%s is numeric, so it has no costly class or precision", schema.Name).
			Try("leave out --costly-class and --precision-floor")
	case !needed:
		return problem.New(problem.Usage, "--costly-class has no effect on %s alone", s.Metric).
			Try("add --precision-floor, or use --metric %s with --beta", FBetaMinority)
	case name == "" && s.Minority.IsZero():
		return problem.New(problem.Usage, "a precision floor needs a class of %s to apply to", schema.Name).Try("name it with --costly-class")
	case name == "":
		s.CostlyClass = s.Minority
		return nil
	}
	parsed, _ := schema.Parse(name) // a combination of options does not parse, and is matched by its name
	var names []string
	for _, class := range newTable(truth).classes {
		if class == parsed || label.Fold(class.String()) == label.Fold(name) {
			s.CostlyClass = class
			return nil
		}
		names = append(names, class.String())
	}
	return problem.New(problem.Usage, "no row has %.60q as its %s", name, schema.Name).Try("--costly-class takes one of %.300s", join(names))
}

// Gain is the change from one score to another, signed so that positive is better.
func (s Scorer) Gain(from, to float64) float64 {
	gain := to - from
	switch {
	case math.Abs(gain) < epsilon*s.Unit():
		return 0
	case s.Metric.LowerIsBetter():
		return -gain
	}
	return gain
}

// epsilon absorbs rounding, so that the same errors summed in another order are a tie.
const epsilon = 1e-12

// Unit is the size of the metric's whole scale: the label's range for MAE, else 1.
func (s Scorer) Unit() float64 {
	if s.Metric == MAE {
		return cmp.Or(s.Range, 1)
	}
	return 1
}

// MinDelta is the smallest change that is not noise: half the standard deviation of
// two passes' scores, and at least 0.02 of the scale.
func (s Scorer) MinDelta(pass1, pass2 float64) float64 {
	return max(0.02*s.Unit(), 0.5*math.Abs(pass1-pass2)/math.Sqrt2)
}
