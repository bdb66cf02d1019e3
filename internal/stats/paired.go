package stats

import (
	"math"

	"github.com/judgefit/judgefit/internal/label"
)

// Paired is two judges' scores on the same rows, and how sure their difference is.
type Paired struct {
	Metric Metric  `json:"metric"`
	Rows   int     `json:"rows"`
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	// Difference is After less Before, so for an error metric a negative one is better.
	Difference float64    `json:"difference"`
	Interval   [2]float64 `json:"difference_ci_95"`
	// Gained and Lost count the rows on which After does better and worse.
	Gained int `json:"rows_gained"`
	Lost   int `json:"rows_lost"`
	// P is the exact McNemar p-value of those two counts.
	P float64 `json:"mcnemar_p"`
}

// Pair compares two judges' answers to the same rows. Groups names each row's group, as in
// Observation, and may be nil. An unanswered row is wrong, and an undefined score is 0.
func (s Scorer) Pair(truth, before, after []label.Value, groups []string) Paired {
	s = s.withRange(truth, before, after)
	moved := s.Compare(truth, before, after)
	p := Paired{Metric: s.Metric, Rows: len(truth), Gained: len(moved.Gained), Lost: len(moved.Lost), P: moved.P}
	p.Before, _ = s.Score(truth, before)
	p.After, _ = s.Score(truth, after)
	if s.Gain(p.Before, p.After) != 0 {
		p.Difference = p.After - p.Before
	}
	widest := s.Unit()
	if s.Metric == Spearman || s.Metric == CohensKappa {
		widest = 2
	}
	limits := interval{-widest, widest}
	if len(byGroup(groups, len(truth))) > 1 {
		limits = s.pairing(truth, before, after).limits(p.Difference, groups)
	}
	p.Interval = interval{min(p.Difference, max(-widest, limits[0])), max(p.Difference, min(widest, limits[1]))}
	return p
}

// Gain is Difference with better as positive.
func (p Paired) Gain() float64 {
	if p.Metric.LowerIsBetter() {
		return 0 - p.Difference // never a negative zero
	}
	return p.Difference
}

// gainLimits is the interval of Gain.
func (p Paired) gainLimits() (worst, best float64) {
	if p.Metric.LowerIsBetter() {
		return -p.Interval[1], -p.Interval[0]
	}
	return p.Interval[0], p.Interval[1]
}

// Better reports whether After is measurably better: the whole interval is a gain.
func (p Paired) Better() bool {
	worst, _ := p.gainLimits()
	return worst > 0
}

// Worse reports whether After is measurably worse. When it is neither, it is not thereby
// as good: see WorstLoss.
func (p Paired) Worse() bool {
	_, best := p.gainLimits()
	return best < 0
}

// WorstLoss is how much worse After could be, in the metric's units. It is 0 when After is
// measurably better.
func (p Paired) WorstLoss() float64 {
	worst, _ := p.gainLimits()
	return max(0, -worst)
}

// RowsToSettle is about how many labelled rows in all would rule out a loss of more than
// margin, which is in the metric's units. With a margin of 0, it is how many would settle
// which judge is better. It is Rows when these already do, and 0 when it cannot be said: the
// loss seen is past the margin, the judges tie, or it would take over 100,000. It assumes that the
// difference holds, and that the interval narrows with the square root of the rows.
func (p Paired) RowsToSettle(margin float64) int {
	const mostRows = 100_000
	worst, best := p.gainLimits()
	doubt, room := p.Gain()-worst, p.Gain()+margin
	if margin == 0 && p.Gain() < 0 {
		doubt, room = best-p.Gain(), -p.Gain()
	}
	if room <= 0 || p.Rows == 0 {
		return 0
	}
	if doubt < room {
		return p.Rows
	}
	rows := float64(p.Rows)*(doubt/room)*(doubt/room) + 1
	if rows > mostRows {
		return 0
	}
	step := max(5, math.Pow(10, math.Floor(math.Log10(rows))-1)) // two figures at most
	return int(math.Ceil(rows/step) * step)
}
