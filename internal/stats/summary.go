package stats

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/judgefit/judgefit/internal/label"
)

// ClassFloor is the number of rows under which a class's recall is an anecdote.
const ClassFloor = 6

// maxConfusionValues is how many distinct numbers a confusion matrix can show: 0 to 10.
const maxConfusionValues = 11

// Answer is one pass over one row. A zero Value is a pass that gave no usable answer.
type Answer struct {
	Value      label.Value `json:"value"`
	Confidence *int        `json:"confidence"`
	// Swapped marks a pairwise judge's pass on the two outputs in each other's place.
	Swapped bool `json:"swapped,omitempty"`
}

// Observation is one row with every pass that was made on it, in order.
type Observation struct {
	Truth label.Value `json:"truth"`
	// Group is shared by related rows. An empty one is related to none.
	Group  string   `json:"group,omitempty"`
	Passes []Answer `json:"passes"`
}

// Vote is the answer of the row's passes, and zero if none gave one.
func (o Observation) Vote() label.Value {
	answer, _ := Vote(values(o.Passes))
	return answer
}

// Summary is a score with all its doubts. Rows without an answer are left out of
// everything but WorstCase.
type Summary struct {
	Metric Metric `json:"metric"`
	// Measured is false, and there is no score, when over a fifth of the rows are unanswered.
	Measured bool `json:"measured"`
	// Headline scores the vote of each row's passes.
	Headline   *float64    `json:"headline"`
	HeadlineCI *[2]float64 `json:"headline_ci_95"`
	// Deployable is the mean score of a single pass, which is what a deployed judge makes.
	Deployable   *float64    `json:"deployable"`
	DeployableCI *[2]float64 `json:"deployable_ci_95"`
	// WorstCase is Deployable with every missing answer taken as wrong.
	WorstCase *float64 `json:"worst_case"`
	// Unit is the size of the metric's scale; see Scorer.Unit.
	Unit float64 `json:"unit"`

	// Correlation is Pearson's, between a numeric label and a single pass. NearMiss is how
	// far an answer to such a label may be off and still be right.
	Correlation *float64 `json:"correlation,omitempty"`
	NearMiss    float64  `json:"near_miss,omitempty"`

	// Constant is the score of always giving ConstantAnswer, the best such answer.
	Constant       *float64    `json:"constant_class_baseline"`
	ConstantAnswer label.Value `json:"constant_answer"`
	// BeatsConstant is set when Deployable is better than Constant, even with missing answers taken as wrong, and ClearsConstant
	// when its whole interval is. For Spearman, the mark to beat is 0.
	BeatsConstant  bool `json:"beats_constant"`
	ClearsConstant bool `json:"clears_constant"`

	RowsScored     int `json:"rows_scored"`
	RowsUnanswered int `json:"rows_unanswered"`
	// RowsRight counts the scored rows on which a single pass is not an error; see Scorer.IsError.
	RowsRight int `json:"rows_right"`
	// CrossValidated counts the rows that the judges of a cross-validation were given.
	CrossValidated int `json:"rows_cross_validated,omitempty"`
	// Groups is the number of unrelated sets of scored rows, which sets the intervals' width.
	Groups int `json:"groups"`
	// Passes is the number of passes made on every scored row. Only those count towards
	// Deployable and Calibration: further ones go to hard rows, and would bias both.
	Passes int `json:"passes"`
	// PassesUnanswered counts those of them that gave no answer, on rows that another did.
	PassesUnanswered int `json:"passes_unanswered"`
	// FlipRate is the share of rows whose passes differ, where the passes made can tell.
	FlipRate *float64 `json:"flip_rate"`
	// Position is set for a pairwise judge, whose passes alternate between the two orders.
	Position *Position `json:"position,omitempty"`

	// Confusion and Classes describe the vote. A numeric label has no classes, and a
	// confusion matrix only when it takes few values.
	Confusion         []Cell         `json:"confusion"`
	Classes           []Class        `json:"classes"`
	ClassesBelowFloor map[string]int `json:"classes_below_floor"`
	Calibration       Calibration    `json:"calibration"`
	Warnings          []string       `json:"warnings"`
}

// Cell is one entry of a confusion matrix. Cells without rows are left out.
type Cell struct {
	Truth label.Value `json:"truth"`
	Pred  label.Value `json:"pred"`
	Rows  int         `json:"rows"`
}

// Class is how the judge does on one class, or on one option of a multi-select label.
type Class struct {
	Class    label.Value `json:"class"`
	Support  int         `json:"support"`
	Recall   float64     `json:"recall"`
	RecallCI [2]float64  `json:"recall_ci_95"`
	// Precision is nil for a class that is never predicted.
	Precision *float64 `json:"precision"`
	// DeployableRecall is the recall of a single pass.
	DeployableRecall *float64 `json:"deployable_recall"`
}

// Summarize measures a judge from its passes over labelled rows.
func (s Scorer) Summarize(rows []Observation) Summary { return s.SummarizePooled(rows, 0) }

// SummarizePooled measures a judge when crossValidated of the rows were answered in its
// place by the judges of a cross-validation. Its intervals allow for their being other judges.
func (s Scorer) SummarizePooled(rows []Observation, crossValidated int) Summary {
	sum := Summary{
		Metric: s.Metric, Unit: s.Unit(), CrossValidated: crossValidated,
		Confusion: []Cell{}, Classes: []Class{}, ClassesBelowFloor: map[string]int{}, Warnings: []string{},
	}
	truth, votes := make([]label.Value, len(rows)), make([]label.Value, len(rows))
	var scored []Observation
	var groups []string
	for i, row := range rows {
		truth[i] = row.Truth
		votes[i] = row.Vote()
		if !votes[i].IsZero() {
			scored, groups = append(scored, row), append(groups, row.Group)
		}
	}
	sum.RowsScored, sum.RowsUnanswered, sum.Groups = len(scored), len(rows)-len(scored), len(byGroup(groups, len(scored)))
	sum.Measured = len(scored) > 0 && 5*sum.RowsUnanswered <= len(rows)
	if !sum.Measured {
		sum.warn()
		return sum
	}

	sum.Passes = len(slices.MinFunc(scored, byPasses).Passes)
	passes := byPass(rows, sum.Passes)
	for _, pass := range passes {
		sum.PassesUnanswered += sum.RowsScored - len(newSample(truth, 1, pass).truth)
	}
	s = s.withRange(truth, votes, slices.Concat(passes...))
	sum.Unit = s.Unit()
	weight := sum.rowWeight()
	voted, single := newSample(truth, weight, votes), newSample(truth, weight, passes...)
	sum.Headline, sum.HeadlineCI = s.estimate(voted)
	sum.Deployable, sum.DeployableCI = s.estimate(single)
	sum.allowForSmallerFits(sum.HeadlineCI)
	sum.allowForSmallerFits(sum.DeployableCI)
	sum.WorstCase = meanScore(passes, func(pass []label.Value) (float64, bool) { return s.Score(truth, pass) })
	s.compareConstant(&sum, voted.truth, truth)
	sum.FlipRate = flipRate(scored)
	sum.Position = s.position(scored)
	sum.Calibration = s.calibrate(scored, sum.Passes, weight)
	if !s.Metric.numeric() || len(newTable(slices.Concat(voted.truth, voted.passes[0])).classes) <= maxConfusionValues {
		sum.Confusion = confusion(voted.truth, voted.passes[0])
	}
	sum.RowsRight = s.rowsRight(single)
	if s.Metric.numeric() {
		s.describeNumbers(&sum, single)
	} else {
		s.describeClasses(&sum, voted, single)
		sum.ClassesBelowFloor = s.belowFloor(truth, votes)
	}
	sum.warn()
	return sum
}

func (s Scorer) rowsRight(single sample) int {
	var right float64
	single.eachAnswer(func(i int, pred label.Value, share float64) {
		if !s.IsError(single.truth[i], pred) {
			right += share
		}
	})
	return int(math.Round(right))
}

// describeNumbers adds what only a numeric label has.
func (s Scorer) describeNumbers(sum *Summary, single sample) {
	sum.NearMiss = s.NearMiss()
	sum.Correlation = meanScore(single.passes, func(pass []label.Value) (float64, bool) {
		answered := newSample(single.truth, 1, pass)
		return pearson(numbers(answered.truth), numbers(answered.passes[0]))
	})
}

// compareConstant takes the truth of the answered rows, and that of all.
func (s Scorer) compareConstant(sum *Summary, answered, all []label.Value) {
	answer, constant, ok := s.Constant(answered)
	sum.ConstantAnswer = answer
	if ok {
		sum.Constant = &constant
	}
	if sum.Deployable == nil || !ok && s.Metric != Spearman {
		return
	}
	_, onAll, _ := s.Constant(all)
	sum.BeatsConstant = s.Gain(constant, *sum.Deployable) > 0 && (sum.WorstCase == nil || s.Gain(onAll, *sum.WorstCase) > 0)
	sum.ClearsConstant = sum.BeatsConstant && s.Gain(constant, sum.DeployableCI[0]) > 0 && s.Gain(constant, sum.DeployableCI[1]) > 0
}

func (s Scorer) describeClasses(sum *Summary, voted, single sample) {
	t, ofOnePass := voted.table(s.CountsOptions()), single.table(s.CountsOptions())
	for i, class := range t.classes {
		c := Class{
			Class:     class,
			Support:   int(t.support[i]),
			Recall:    t.recall(i),
			RecallCI:  proportion(voted.weight*t.hits[i], voted.weight*t.support[i]),
			Precision: ratio(t.hits[i], t.predicted[i]),
		}
		if j, ok := ofOnePass.place[class]; ok {
			c.DeployableRecall = new(min(1, ofOnePass.recall(j)))
		}
		sum.Classes = append(sum.Classes, c)
	}
}

// belowFloor counts the scored rows of each class that has too few. A class whose rows
// all went unanswered has 0: it is in no average, and must not vanish unseen.
func (s Scorer) belowFloor(truth, votes []label.Value) map[string]int {
	scored := map[string]int{}
	for i, v := range truth {
		rows := 1
		if votes[i].IsZero() {
			rows = 0
		}
		for _, class := range ClassesOf(v, s.CountsOptions()) {
			scored[class.String()] += rows
		}
	}
	maps.DeleteFunc(scored, func(_ string, rows int) bool { return rows >= ClassFloor })
	return scored
}

func confusion(truth, pred []label.Value) []Cell {
	counts := map[Cell]int{}
	for i := range truth {
		counts[Cell{Truth: truth[i], Pred: pred[i]}]++
	}
	cells := slices.SortedFunc(maps.Keys(counts), func(a, b Cell) int {
		return cmp.Or(label.Compare(a.Truth, b.Truth), label.Compare(a.Pred, b.Pred))
	})
	for i, cell := range cells {
		cells[i].Rows = counts[cell]
	}
	return cells
}

// flipRate is nil when repeat passes went only to some rows, since those are the hard
// ones. The exception is a vote of three that stopped when two agreed: with two possible
// answers, the first two passes differ in exactly two thirds of the rows that would flip.
func flipRate(rows []Observation) *float64 {
	fewest, most := len(slices.MinFunc(rows, byPasses).Passes), len(slices.MaxFunc(rows, byPasses).Passes)
	var flips, repeated float64
	seen := map[label.Value]bool{}
	for _, row := range rows {
		passes := values(row.Passes)
		for _, v := range passes {
			seen[v] = true
		}
		if answers := slices.DeleteFunc(passes[:fewest], label.Value.IsZero); len(answers) > 1 {
			repeated++
			if _, flipped := Vote(answers); flipped {
				flips++
			}
		}
	}
	delete(seen, label.Value{})
	switch {
	case fewest == most:
		return ratio(flips, repeated)
	case fewest == 2 && most == 3 && len(seen) <= 2:
		return ratio(min(1.5*flips, repeated), repeated)
	}
	return nil
}

func byPasses(a, b Observation) int { return cmp.Compare(len(a.Passes), len(b.Passes)) }

// byPass returns the first n passes, each with an entry for every row.
func byPass(rows []Observation, n int) [][]label.Value {
	passes := make([][]label.Value, n)
	for k := range passes {
		passes[k] = make([]label.Value, len(rows))
		for i, row := range rows {
			if k < len(row.Passes) {
				passes[k][i] = row.Passes[k].Value
			}
		}
	}
	return passes
}

func values(answers []Answer) []label.Value {
	out := make([]label.Value, len(answers))
	for i, a := range answers {
		out[i] = a.Value
	}
	return out
}

func ratio(part, whole float64) *float64 {
	if whole == 0 {
		return nil
	}
	return new(part / whole)
}
