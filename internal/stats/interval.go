package stats

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// The intervals here are closed forms built on Wilson's. A bootstrap would be simpler,
// but at a few dozen rows it covers the truth far less than 95% of the time, and a
// perfect score resamples to an interval of no width. These err on the wide side.

// z is the normal quantile of a two-sided 95% interval.
const z = 1.959963984540054

// interval is a low and a high limit.
type interval = [2]float64

// wilson is the score interval for x successes in n trials.
func wilson(x, n float64) interval {
	centre, half := x+z*z/2, z*math.Sqrt(x*(n-x)/n+z*z/4)
	return interval{(centre - half) / (n + z*z), (centre + half) / (n + z*z)}
}

// proportion is Wilson's interval with continuity correction. Counts need not be whole.
func proportion(x, n float64) interval {
	limits := interval{0, 1}
	if x > 0.5 {
		limits[0] = wilson(x-0.5, n)[0]
	}
	if x < n-0.5 {
		limits[1] = wilson(x+0.5, n)[1]
	}
	return limits
}

func mapLimits(limits interval, f func(float64) float64) interval {
	return interval{f(limits[0]), f(limits[1])}
}

// padded is the normal interval for the mean of values on [0, top], each of the given
// weight, after adding one value at either end so that a run without errors still has
// some doubt.
func padded(values []float64, top, weight float64) interval {
	n := weight*float64(len(values)) + 2
	mean := (weight*floats.Sum(values) + top) / n
	squares := mean*mean + (top-mean)*(top-mean)
	for _, v := range values {
		squares += weight * (v - mean) * (v - mean)
	}
	half := z * math.Sqrt(squares/(n-1)/n)
	return interval{max(0, mean-half), min(top, mean+half)}
}

// combine gives limits for the mean of per-class estimates from each one's own limits
// (the method of variance estimates recovery), when their errors correlate by rho.
func (t *table) combine(rho float64, estimate func(int) float64, limits func(int) interval) interval {
	k := float64(len(t.classes))
	margin := func(side int) float64 {
		var sum, squares float64
		for i := range t.classes {
			e := limits(i)[side] - estimate(i)
			sum, squares = sum+e, squares+e*e
		}
		return math.Sqrt((1-rho)*squares+rho*sum*sum) / k
	}
	mean := t.sum(estimate) / k
	return interval{max(0, mean-margin(0)), min(1, mean+margin(1))}
}

func (t *table) recallLimits(i int) interval { return proportion(t.hits[i], t.support[i]) }

// f1Limits uses that F1 is a rising function of TP/(TP+FP+FN), which is a proportion.
func (t *table) f1Limits(i int) interval {
	return mapLimits(proportion(t.hits[i], t.support[i]+t.predicted[i]-t.hits[i]), func(j float64) float64 { return 2 * j / (1 + j) })
}

// classLimits is the interval of classScore, which must be defined.
func (s Scorer) classLimits(t *table) (limits interval) {
	switch s.Metric {
	case BalancedAccuracy:
		return t.combine(0.1, t.recall, t.recallLimits)
	case MacroF1:
		if len(t.classes) == 2 { // both classes share every error
			return t.combine(1, t.f1, t.f1Limits)
		}
		return t.combine(0.5, t.f1, t.f1Limits)
	case WeightedF1:
		for side := range limits {
			limits[side] = t.sum(func(i int) float64 { return t.support[i] * t.f1Limits(i)[side] }) / t.rows
		}
		return limits
	case F1Minority:
		i, _, _ := s.focus(t)
		return t.f1Limits(i)
	case FBetaMinority:
		i, beta, _ := s.focus(t)
		precision, recall := proportion(t.hits[i], t.predicted[i]), t.recallLimits(i)
		for side := range limits {
			if p, r := precision[side], recall[side]; p > 0 && r > 0 {
				limits[side] = (1 + beta*beta) * p * r / (beta*beta*p + r)
			}
		}
		return limits
	case CohensKappa:
		chance := t.chance()
		return mapLimits(proportion(t.agreements(), t.rows), func(a float64) float64 { return max(-1, (a-chance)/(1-chance)) })
	}
	return proportion(t.agreements(), t.rows)
}
