package report

import (
	"fmt"
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
)

// Verdict says how good a finished run's judge is and how sure that is. Each entry is a
// sentence or two on one line, with no markup and nothing that acts on a terminal.
func Verdict(c *run.Config) []string {
	all := []string{headline(c)}
	for _, l := range labelsOf(c) {
		all = append(all, l.named(l.quality()))
		all = append(all, l.doubts()...)
	}
	return lines(append(all, runDoubts(c)...))
}

// FailureModes says where the judge still goes wrong, a line for each way, commonest
// first. It is empty when the judge made no error on the train rows.
func FailureModes(c *run.Config) []string {
	var all []string
	for _, l := range labelsOf(c) {
		for _, mode := range l.FailureModes {
			text := fmt.Sprintf("%s (%s)", mode.Name, phrase.Count(mode.Rows, "train row"))
			if mode.Pattern != "" {
				text += ": " + mode.Pattern
			}
			all = append(all, l.named(text))
		}
	}
	return lines(all)
}

// fitted is one label of a run.
type fitted struct {
	run.Label
	run   *run.Config
	index int
}

func labelsOf(c *run.Config) []fitted {
	all := make([]fitted, len(c.Labels))
	for i, l := range c.Labels {
		all[i] = fitted{l, c, i}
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

// standing is what the final measurement allows us to say of a label, worst first.
type standing int

const (
	unscored standing = iota
	noBetter
	unproven
	untested
	matched
	clears
)

func (l fitted) standing() standing {
	switch s := l.Score; {
	case s.Deployable == nil:
		return unscored
	case !s.BeatsConstant:
		return noBetter
	case !s.ClearsConstant:
		return unproven
	case l.run.InSample():
		return untested
	case l.wordsDoAsWell():
		return matched
	}
	return clears
}

func (s standing) String() string {
	return [...]string{
		unscored: "has no defined score",
		noBetter: "does no better than a constant answer",
		unproven: "may be no better than a constant answer",
		untested: "beats a constant answer, but only on the rows it was fitted on",
		matched:  "beats a constant answer, but counting words does as well",
		clears:   "clearly beats a constant answer on rows it was not fitted on",
	}[s]
}

func (s standing) tone() tone {
	switch {
	case s <= noBetter:
		return bad
	case s < clears:
		return caution
	}
	return good
}

// weakest is the run's lowest standing, and the labels that have it.
func weakest(c *run.Config) (standing, []string) {
	worst, names := clears, []string(nil)
	for _, l := range labelsOf(c) {
		if s := l.standing(); s < worst {
			worst, names = s, []string{l.Schema.Name}
		} else if s == worst {
			names = append(names, l.Schema.Name)
		}
	}
	return worst, names
}

func headline(c *run.Config) string {
	worst, names := weakest(c)
	switch {
	case !isJoint(c):
		return fmt.Sprintf("The judge %s.", worst)
	case len(names) == len(c.Labels):
		return fmt.Sprintf("On every label, the judge %s.", worst)
	}
	where := phrase.Count(len(names), "label")
	if len(names) == 1 {
		where = names[0]
	}
	sound := len(slices.DeleteFunc(labelsOf(c), func(l fitted) bool { return l.standing() != clears }))
	if sound == 0 {
		return fmt.Sprintf("On %s, the judge %s.", where, worst)
	}
	return fmt.Sprintf("The judge holds up on %d of its %d labels; on %s it %s.", sound, len(c.Labels), where, worst)
}

// finalRows names the rows of the final measurement.
func finalRows(c *run.Config, n int) string {
	if c.InSample() {
		return phrase.Count(n, "row")
	}
	return phrase.Count(n, "held-out row")
}

// voted reports whether there is a vote worth showing: the built-in judge never differs from itself.
func (l fitted) voted() bool { return l.Score.Passes > 1 && !l.run.Builtin() }

func (l fitted) quality() string {
	s := l.Score
	title, rows := phrase.Capital(s.Metric.Title()), finalRows(l.run, s.RowsScored)
	switch {
	case !s.Measured:
		return fmt.Sprintf("%s was not measured: %s of %s got no answer.", title, phrase.Int(s.RowsUnanswered), finalRows(l.run, s.RowsScored+s.RowsUnanswered))
	case s.Deployable == nil:
		return fmt.Sprintf("%s is undefined on %s: the labels or the answers do not vary enough.", title, rows)
	}
	direction := ""
	if s.Metric.LowerIsBetter() {
		direction = "; lower is better"
	}
	text := fmt.Sprintf("%s is %s on %s (95%% interval %s%s).", title, phrase.Score(s.Deployable), rows, phrase.Interval(s.DeployableCI), direction)
	if l.voted() {
		text += fmt.Sprintf(" That is with one call a row, as deployed; a vote of %d calls scores %s.", s.Passes, phrase.Score(s.Headline))
	}
	return text
}

// doubts are the comparisons that say how much a label's score is worth.
func (l fitted) doubts() []string {
	return present(l.againstConstant(), l.againstWords(), l.againstDraft(), l.trainGap(), l.unanswered(), l.thinClasses(), l.notMeasured(), l.contested())
}

func (l fitted) againstConstant() string {
	s := l.Score
	if s.Deployable == nil {
		return ""
	}
	mark := fmt.Sprintf("Always answering %s scores %s", answer(s.ConstantAnswer), phrase.Score(s.Constant))
	if s.Metric == stats.Spearman {
		mark = "A constant answer ranks nothing, so the mark to beat is 0"
	}
	switch {
	case !s.BeatsConstant:
		return mark + ", and the judge does not beat that."
	case !s.ClearsConstant:
		return mark + ". The judge does better, but its interval does not rule out a tie."
	}
	return mark + ", and the judge's whole interval clears that."
}

func (l fitted) hasWordScore() bool {
	return l.WordCount != nil && l.WordCount.Deployable != nil && l.Score.Deployable != nil
}

func (l fitted) wordsDoAsWell() bool {
	return l.hasWordScore() && l.Scorer.Gain(*l.WordCount.Deployable, *l.Score.Deployable) <= rounding
}

// rounding is a difference that only floating point can see.
const rounding = 1e-9

func (l fitted) againstWords() string {
	if !l.hasWordScore() {
		return ""
	}
	text := "A word counter, which is not a language model, scores " + phrase.Score(l.WordCount.Deployable)
	if l.run.InSample() {
		text += " cross-validated"
	}
	switch ci := l.Score.DeployableCI; {
	case l.wordsDoAsWell():
		return text + ": it does as well as the model."
	case ci != nil && *l.WordCount.Deployable >= ci[0]:
		return text + ": less, but inside the judge's interval."
	}
	return text + ", below the judge's whole interval."
}

// significance is the p-value under which a change is called measurable.
const significance = 0.05

func (l fitted) againstDraft() string {
	m := l.Improvement
	if m == nil {
		return ""
	}
	finding := "Fitting made no measurable change"
	switch better := m.Gained > m.Lost; {
	case m.McNemarP >= significance:
	case m.First != nil && l.Score.Deployable != nil && better != (l.Scorer.Gain(*m.First, *l.Score.Deployable) > 0):
		finding = "Fitting moved the score and the count of rows in opposite ways"
	case better:
		finding = "Fitting helped"
	default:
		finding = "Fitting made it worse"
	}
	if l.run.InSample() && m.McNemarP < significance {
		finding += " on the rows it was fitted on"
	}
	return fmt.Sprintf("%s: the first draft (v0) scores %s, and %s does better on %s and worse on %s of %s (%s).", finding,
		phrase.Score(m.First), l.run.BestVersion, phrase.Int(m.Gained), phrase.Int(m.Lost), phrase.Count(l.Score.RowsScored+l.Score.RowsUnanswered, "row"), pValue(m.McNemarP))
}

// wideGap is the share of the metric's scale by which the holdout may trail train unremarked.
const wideGap = 0.05

func (l fitted) trainGap() string {
	if l.run.InSample() || l.Train == nil {
		return ""
	}
	gap := func(by string, train, holdout *float64) string {
		if train == nil || holdout == nil || l.Scorer.Gain(*holdout, *train) <= wideGap*l.Scorer.Unit()+rounding {
			return ""
		}
		return fmt.Sprintf("%s is worse than train (%s against %s): the train score flatters the judge, so go by the holdout.", by, phrase.Score(holdout), phrase.Score(train))
	}
	if text := gap("The holdout", l.Train.Deployable, l.Score.Deployable); text != "" {
		return text
	}
	return gap("By the vote, the holdout", l.Train.Headline, l.Score.Headline)
}

func (l fitted) unanswered() string {
	switch s := l.Score; {
	case s.WorstCase == nil || !s.Measured:
	case s.RowsUnanswered > 0:
		return fmt.Sprintf("The score leaves out %s with no answer; with every missing answer taken as wrong it is %s.", phrase.Count(s.RowsUnanswered, "row"), phrase.Score(s.WorstCase))
	case s.PassesUnanswered > 0:
		return fmt.Sprintf("The score leaves out %s with no answer; with every missing answer taken as wrong it is %s.", phrase.Count(s.PassesUnanswered, "call"), phrase.Score(s.WorstCase))
	}
	return ""
}

func (l fitted) thinClasses() string {
	thin := slices.DeleteFunc(sortedKeys(l.Score.ClassesBelowFloor), func(name string) bool { return slices.Contains(l.NotMeasured, name) })
	if len(thin) == 0 {
		return ""
	}
	return fmt.Sprintf("Scored on under %d rows, too few to tell how it does on them: %s.", stats.ClassFloor, some(thin))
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

func (l fitted) notMeasured() string {
	if len(l.NotMeasured) == 0 {
		return ""
	}
	return fmt.Sprintf("Not measured, because the holdout has no row of them: %s.", some(l.NotMeasured))
}

// runDoubts hold for every label.
func runDoubts(c *run.Config) []string {
	var all []string
	if isJoint(c) {
		all = append(all, fmt.Sprintf("The joint match rate, the share of calls that get all %d labels right, is %s.", len(c.Labels), percent(c.Final.JointMatch)))
	}
	switch compared := slices.ContainsFunc(c.Labels, func(l run.Label) bool { return l.Improvement != nil }); {
	case c.BestVersion == "v0":
		all = append(all, "No change was kept, so the judge is the first draft (v0).")
	case !compared:
		all = append(all, "Whether fitting helped is not known: the first draft (v0) was not measured on these rows.")
	}
	if c.InSample() {
		all = append(all, "There is no holdout, so every score is in-sample and optimistic: expect worse on new rows.")
	}
	if n := c.Final.Reused; n > 0 {
		all = append(all, fmt.Sprintf("Holdout reused %s: other judges were measured on it before, and picking the best of them flatters the score.", phrase.Count(n, "time")))
	}
	if c.Builtin() {
		all = append(all, "This is the built-in judge, which counts words and is not a language model.")
	}
	return all
}
