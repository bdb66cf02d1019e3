package report

import (
	"fmt"
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
)

// Verdict is the opening of a finished run's report. Its first entry says what the judge
// does, its last what to do next, and those between how sure that is. Each is a sentence or
// two on one line, with no markup and nothing that acts on a terminal.
func Verdict(c *run.Config) []string {
	all := []string{headline(c)}
	for _, l := range labelsOf(c) {
		if isJoint(c) {
			all = append(all, l.named(l.record()))
		}
		all = append(all, l.named(l.quality()))
		for _, doubt := range l.doubts() {
			all = append(all, l.named(doubt))
		}
	}
	return each(append(append(all, runDoubts(c)...), advice(c)), line)
}

// fitted is one label of a run.
type fitted struct {
	run.Label
	// lead is the score that the report leads with.
	lead  *stats.Summary
	run   *run.Config
	index int
}

func labelsOf(c *run.Config) []fitted {
	all := make([]fitted, len(c.Labels))
	for i, l := range c.Labels {
		all[i] = fitted{Label: l, lead: l.Leading(), run: c, index: i}
	}
	return all
}

func isJoint(c *run.Config) bool { return len(c.Labels) > 1 }

// named puts the label's name before text, where there are several labels.
func (l fitted) named(text string) string {
	if isJoint(l.run) {
		return l.Schema.Name + ": " + text
	}
	return text
}

// rowsOf names n of the rows that a score was measured on.
func (l fitted) rowsOf(s *stats.Summary, n int) string {
	switch {
	case l.run.InSample():
		return phrase.Count(n, "row") + " that it was fitted on"
	case s.CrossValidated > 0:
		return phrase.Count(n, "unseen row")
	}
	return phrase.Count(n, "held-out row")
}

// quality gives the score and its interval.
func (l fitted) quality() string {
	s := l.lead
	title, rows := phrase.Capital(s.Metric.Title()), l.rowsOf(s, s.RowsScored)
	switch {
	case !s.Measured:
		return fmt.Sprintf("%s was not measured: %s of %s got no answer.", title, phrase.Int(s.RowsUnanswered), l.rowsOf(s, s.RowsScored+s.RowsUnanswered))
	case s.Deployable == nil:
		return fmt.Sprintf("%s is undefined on %s: the labels or the answers do not vary enough.", title, rows)
	}
	if s.Groups < s.RowsScored {
		rows += " in " + phrase.Count(s.Groups, "related group")
	}
	direction := ""
	if s.Metric.LowerIsBetter() {
		direction = "; lower is better"
	}
	text := fmt.Sprintf("%s is %s on %s (95%% interval %s%s).", title, phrase.Score(s.Deployable), rows, phrase.Interval(s.DeployableCI), direction)
	if s.Correlation != nil && s.Metric != stats.Spearman {
		text += fmt.Sprintf(" Its correlation with the reviewers is %s.", phrase.Score(s.Correlation))
	}
	return joined(text, l.againstConstant())
}

func (l fitted) againstConstant() string {
	s := l.lead
	mark := fmt.Sprintf("Always answering %s scores %s", answer(s.ConstantAnswer), phrase.Score(s.Constant))
	if s.Metric == stats.Spearman {
		mark = "The mark to beat is 0"
	}
	switch {
	case !s.BeatsConstant && s.RowsUnanswered+s.PassesUnanswered > 0:
		return mark + ". With its unanswered rows taken as wrong, the judge does not beat that."
	case !s.BeatsConstant:
		return mark + ", and the judge does not beat that."
	case !s.ClearsConstant:
		return mark + ", which is inside that interval."
	}
	return mark + "."
}

// doubts are the comparisons and the caveats that say how much a label's score is worth.
func (l fitted) doubts() []string {
	all := each(l.baselines(), baseline.finding)
	return present(append(all, l.againstReviewers(), l.changedLabels(), l.position(), l.trainGap(), l.unanswered(), l.thinClasses(), l.notMeasured(), l.contested())...)
}

// position says how often a pairwise judge's verdict follows the order of the outputs.
func (l fitted) position() string {
	p := l.lead.Position
	if p == nil {
		return ""
	}
	text := "Each pair was judged in both orders, and the score covers both."
	if p.Changed == 0 {
		return text + " The order changed no verdict."
	}
	return fmt.Sprintf("%s The order changes the verdict on %s of %s (%s): on %s it picks whichever comes first, and on %s whichever comes second.", text,
		phrase.Int(p.Changed), phrase.Count(p.Pairs, "pair"), percent(new(float64(p.Changed)/float64(p.Pairs))), phrase.Int(p.First), phrase.Int(p.Second))
}

// wideGap is the share of the metric's scale by which the score may trail the train score unremarked.
const wideGap = 0.05

func (l fitted) trainGap() string {
	if l.run.InSample() || l.Train == nil || l.Train.Deployable == nil || l.lead.Deployable == nil {
		return ""
	}
	if l.Scorer.Gain(*l.lead.Deployable, *l.Train.Deployable) <= wideGap*l.Scorer.Unit()+rounding {
		return ""
	}
	return fmt.Sprintf("On the rows that it was fitted on it scores %s, which flatters it.", phrase.Score(l.Train.Deployable))
}

// rounding is a difference that only floating point can see.
const rounding = 1e-9

func (l fitted) unanswered() string {
	s := l.lead
	if s.WorstCase == nil || !s.Measured || s.RowsUnanswered+s.PassesUnanswered == 0 {
		return ""
	}
	missing := phrase.Count(s.RowsUnanswered, "row")
	if s.RowsUnanswered == 0 {
		missing = phrase.Count(s.PassesUnanswered, "call")
	}
	return fmt.Sprintf("The score leaves out %s with no answer. With every missing answer taken as wrong it is %s.", missing, phrase.Score(s.WorstCase))
}

// unscoredClasses are those that have no row in the leading score.
func (l fitted) unscoredClasses() []string {
	if l.lead.CrossValidated > 0 { // it covers the classes that were kept out of the holdout
		return nil
	}
	return l.NotMeasured
}

func (l fitted) thinClasses() string {
	thin := slices.DeleteFunc(sortedKeys(l.lead.ClassesBelowFloor), func(name string) bool { return slices.Contains(l.unscoredClasses(), name) })
	if len(thin) == 0 {
		return ""
	}
	return fmt.Sprintf("Scored on under %d rows, too few to tell how it does on them: %s.", stats.ClassFloor, some(thin))
}

func (l fitted) notMeasured() string {
	if len(l.unscoredClasses()) == 0 {
		return ""
	}
	return fmt.Sprintf("Not measured, because the holdout has no row of them: %s.", some(l.unscoredClasses()))
}

func (l fitted) contested() string {
	contested := l.Balance.Excluded[corpus.Contested]
	if contested == 0 {
		return ""
	}
	rated := contested + l.Balance.Usable
	return fmt.Sprintf("Reviewers disagree on %s of %s (%s). Those are left out, so this test is easier than live traffic.",
		phrase.Int(contested), phrase.Count(rated, "row"), percent(new(float64(contested)/float64(rated))))
}

// runDoubts hold for every label.
func runDoubts(c *run.Config) []string {
	var all []string
	if c.InSample() {
		all = append(all, "The score is in-sample, and so optimistic: expect worse on new rows.")
	}
	if n := c.Final.Reused; n > 0 {
		all = append(all, fmt.Sprintf("Holdout reused %s: other judges were measured on it before, and picking the best of them flatters the score.", phrase.Count(n, "time")))
	}
	return present(append(all, wordsFor(c).caveat)...)
}
