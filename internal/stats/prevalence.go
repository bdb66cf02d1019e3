package stats

import (
	"math"

	"github.com/judgefit/judgefit/internal/label"
)

// Errors is the judge against people on held-out rows of a two-class label. The counts
// need not be whole: they may be averaged over passes, or scaled for related rows.
type Errors struct {
	TP, FN, FP, TN float64
}

// Errors returns how a single pass does at finding class. It is undefined unless both
// of exactly two classes were measured.
func (sum Summary) Errors(class label.Value) (Errors, bool) {
	if len(sum.Classes) != 2 {
		return Errors{}, false
	}
	yes, no := sum.Classes[0], sum.Classes[1]
	if yes.Class != class {
		yes, no = no, yes
	}
	if yes.Class != class || yes.DeployableRecall == nil || no.DeployableRecall == nil {
		return Errors{}, false
	}
	positives, negatives := sum.rowWeight()*float64(yes.Support), sum.rowWeight()*float64(no.Support)
	tp, tn := positives**yes.DeployableRecall, negatives**no.DeployableRecall
	return Errors{TP: tp, FN: positives - tp, FP: negatives - tn, TN: tn}, true
}

// Rate is the share of a class among unlabelled rows.
type Rate struct {
	// Observed is the share that the judge put in the class.
	Observed    *float64 `json:"observed"`
	Sensitivity *float64 `json:"sensitivity"`
	Specificity *float64 `json:"specificity"`
	// Corrected is the share with the judge's errors undone (Rogan and Gladen, 1978).
	Corrected   *float64    `json:"corrected"`
	CorrectedCI *[2]float64 `json:"corrected_ci_95"`
	// PredictionPowered is Observed less the judge's bias on the labelled rows. It holds
	// only if those are a random sample of the same traffic, which Corrected does not need.
	PredictionPowered *float64 `json:"prediction_powered"`
	// Warning says why Corrected or its interval is missing.
	Warning string `json:"warning,omitempty"`
}

// Prevalence estimates a class's true share of total rows, of which the judge put
// positive in the class.
func Prevalence(e Errors, positive, total int) Rate {
	r := unclippedRate(e, positive, total)
	for _, share := range []*float64{r.Corrected, r.PredictionPowered} {
		if share != nil {
			*share = max(0, min(1, *share))
		}
	}
	if r.Corrected == nil {
		return r
	}
	limits, ok := prevalenceLimits(e, float64(positive), float64(total))
	if !ok {
		r.Warning = "no true rate explains the observed one: the judge errs differently on these rows than on the labelled ones"
		return r
	}
	r.CorrectedCI = &interval{min(limits[0], *r.Corrected), max(limits[1], *r.Corrected)}
	return r
}

func unclippedRate(e Errors, positive, total int) Rate {
	r := Rate{
		Observed:    ratio(float64(positive), float64(total)),
		Sensitivity: ratio(e.TP, e.TP+e.FN),
		Specificity: ratio(e.TN, e.TN+e.FP),
	}
	if bias := ratio(e.FP-e.FN, e.TP+e.FN+e.FP+e.TN); bias != nil && r.Observed != nil {
		r.PredictionPowered = new(*r.Observed - *bias)
	}
	switch {
	case r.Observed == nil:
		r.Warning = "no row was judged"
	case r.Sensitivity == nil || r.Specificity == nil:
		r.Warning = "the judge's errors were not measured on both classes"
	case *r.Sensitivity+*r.Specificity <= 1+epsilon:
		r.Warning = "the judge is no better than chance on the labelled rows"
	default:
		r.Corrected = new((*r.Observed + *r.Specificity - 1) / (*r.Sensitivity + *r.Specificity - 1))
	}
	return r
}

// prevalenceLimits inverts a test, as Fieller's interval does. A true rate p predicts the
// observed share p·sensitivity + (1-p)·(1-specificity), and p is kept if the gap to the
// share really observed is within the joint margin of all three proportions. Unlike the
// delta method, this stays valid when a small holdout leaves the denominator near zero.
func prevalenceLimits(e Errors, positive, total float64) (limits interval, ok bool) {
	type share struct{ value, below, above float64 }
	measure := func(x, n float64) share {
		limits := proportion(x, n)
		return share{x / n, x/n - limits[0], limits[1] - x/n}
	}
	seen, hit, alarm := measure(positive, total), measure(e.TP, e.TP+e.FN), measure(e.FP, e.FP+e.TN)
	norm := func(a, b, c float64) float64 { return math.Sqrt(a*a + b*b + c*c) }
	const steps = 1000
	for step := 0.0; step <= steps; step++ {
		p := step / steps
		gap := seen.value - p*hit.value - (1-p)*alarm.value
		if gap <= norm(seen.below, p*hit.above, (1-p)*alarm.above) && -gap <= norm(seen.above, p*hit.below, (1-p)*alarm.below) {
			// The limits round outwards, to the nearest steps that were rejected.
			if !ok {
				limits[0], ok = max(0, step-1)/steps, true
			}
			limits[1] = min(steps, step+1) / steps
		}
	}
	return limits, ok
}
