package measure

import (
	"slices"

	"github.com/judgefit/judgefit/internal/stats"
)

// Margin is the loss that is small enough to accept: the given one, or a twentieth of the metric's scale.
func Margin(given *float64, scorer stats.Scorer) float64 {
	if given != nil {
		return *given
	}
	return scorer.Unit() / 20
}

// Entry is one judge's verdicts on the rows of a Table.
type Entry struct {
	Name, Model string
	// RunID is set where the judge is kept as a run.
	RunID    string
	Verdicts Verdicts
	// CostPer1000 is the US dollars for one pass on 1,000 such rows, or nil with no price.
	CostPer1000 *float64
}

// Table sets judges against the first of them, on one label and the same rows. It quotes no row.
type Table struct {
	Label  string       `json:"label"`
	Metric stats.Metric `json:"metric"`
	Rows   int          `json:"rows"`
	// Constant is the score of the best constant answer.
	Constant *float64 `json:"constant_class_baseline"`
	// Margin is the largest loss to accept, in the metric's units.
	Margin     float64    `json:"margin"`
	Contenders []Standing `json:"contenders"`
}

// Outcome is how a judge stands to the first.
type Outcome string

// The outcomes. Undecided does not mean as good: see Standing.WorstLoss.
const (
	Reference   Outcome = "reference"
	Better      Outcome = "better"
	Worse       Outcome = "worse"
	Undecided   Outcome = "no_measurable_difference"
	NotMeasured Outcome = "not_measured"
)

// Standing is one line of a Table. Its score is of first passes, and an unanswered row counts as wrong.
type Standing struct {
	Name    string   `json:"name"`
	Model   string   `json:"model"`
	RunID   string   `json:"run_id,omitempty"`
	Outcome Outcome  `json:"verdict"`
	Score   *float64 `json:"score"`
	// ScoreCI is nil when some rows are unanswered.
	ScoreCI    *[2]float64 `json:"score_ci_95"`
	Unanswered int         `json:"rows_unanswered"`
	// Blocker says why there is no score, or no difference.
	Blocker string `json:"blocker,omitempty"`

	// Difference is Score less the first judge's.
	Difference   *float64    `json:"difference"`
	DifferenceCI *[2]float64 `json:"difference_ci_95"`
	Gained       int         `json:"rows_gained"`
	Lost         int         `json:"rows_lost"`
	// WorstLoss is how much worse than the first it could be, and WithinMargin whether that is acceptable.
	WorstLoss    *float64 `json:"could_be_worse_by"`
	WithinMargin bool     `json:"within_margin"`
	// LabelsToSettle is about how many more unseen labelled rows would show that an undecided
	// judge is within the margin, or that it is worse. It is nil where no practical number would.
	LabelsToSettle *int `json:"labels_to_settle"`

	CostPer1000 *float64 `json:"cost_per_1000"`
	// Latency is the median seconds of a call, and nil where none was timed.
	Latency *float64 `json:"latency_seconds"`
}

// NewTable compares the entries on the named label, which is at index i of their verdicts.
func NewTable(name string, scorer stats.Scorer, i int, margin float64, entries []Entry) Table {
	truth := entries[0].Verdicts.Labelled(i).Column(i, Verdict.Truth)
	t := Table{Label: name, Metric: scorer.Metric, Rows: len(truth), Margin: margin}
	if _, constant, defined := scorer.Constant(truth); defined {
		t.Constant = &constant
	}
	for n, e := range entries {
		s := standing(scorer, i, e)
		switch {
		case s.Score == nil:
		case n == 0:
			s.Outcome, s.WithinMargin = Reference, true
			s.Difference, s.DifferenceCI, s.WorstLoss = new(0.0), &[2]float64{}, new(0.0)
		case t.Contenders[0].Score == nil:
			s.Blocker = entries[0].Name + " has no score to set it against"
		default:
			s.compare(Compare(scorer, i, entries[0].Verdicts, e.Verdicts, Verdict.First), margin)
		}
		t.Contenders = append(t.Contenders, s)
	}
	return t
}

func standing(scorer stats.Scorer, i int, e Entry) Standing {
	s := Standing{Name: e.Name, Model: e.Model, RunID: e.RunID, Outcome: NotMeasured, CostPer1000: e.CostPer1000, Latency: e.Verdicts.latency()}
	first := e.Verdicts.Labelled(i)
	for n, v := range first {
		first[n].Passes = v.Passes[:1]
	}
	summary := scorer.SummarizePooled(first.Observations(i), len(first.Where(func(v Verdict) bool { return v.StandIn })))
	s.Unanswered = summary.RowsUnanswered
	if !summary.Measured {
		s.Blocker = first.Blocker()
		return s
	}
	s.Score = first.StrictScore(scorer, i)
	if s.Score == nil {
		s.Blocker = "its " + scorer.Metric.Title() + " is undefined on these rows"
	} else if s.Unanswered == 0 {
		s.ScoreCI = summary.DeployableCI
	}
	return s
}

func (s *Standing) compare(c Comparison, margin float64) {
	s.Difference, s.DifferenceCI, s.WorstLoss = new(c.Difference), new(c.Interval), new(c.paired.WorstLoss())
	s.Gained, s.Lost = len(c.Gained), len(c.Lost)
	s.WithinMargin = c.paired.WorstLoss() <= margin
	switch {
	case c.Better():
		s.Outcome = Better
	case c.Worse():
		s.Outcome = Worse
	case s.WithinMargin:
		s.Outcome, s.LabelsToSettle = Undecided, new(0)
	default:
		s.Outcome = Undecided
		totals := slices.DeleteFunc([]int{c.paired.RowsToSettle(margin), c.paired.RowsToSettle(0)}, func(rows int) bool { return rows == 0 })
		if len(totals) > 0 {
			s.LabelsToSettle = new(max(1, slices.Min(totals)-len(c.Before)))
		}
	}
}

func (vs Verdicts) latency() *float64 {
	var times []float64
	for _, v := range vs {
		if seconds := v.Passes[0].Seconds; seconds > 0 {
			times = append(times, seconds)
		}
	}
	if times == nil {
		return nil
	}
	slices.Sort(times)
	return &times[len(times)/2]
}
