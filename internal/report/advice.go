package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
)

// standing is what the measurement allows us to say of a label, worst first.
type standing int

const (
	unscored standing = iota
	noBetter
	behindApp
	behindPrevious
	inSample
	tooFew
	unproven
	matched
	wide
	sound
)

// widestSound is the widest interval, as a share of the scale, on which a report says to use a judge.
const widestSound = 0.3

func (l fitted) standing() standing {
	switch s := l.lead; {
	case s.Deployable == nil:
		return unscored
	case !s.BeatsConstant:
		return noBetter
	case l.AgainstApp != nil && l.AgainstApp.Gain() < 0:
		return behindApp
	case l.AgainstPrevious != nil && l.AgainstPrevious.Worse():
		return behindPrevious
	case l.run.InSample():
		return inSample
	case l.hasTooFew():
		return tooFew
	case !s.ClearsConstant:
		return unproven
	case l.wordsScoreNoLower():
		return matched
	case s.DeployableCI[1]-s.DeployableCI[0] > widestSound*s.Unit:
		return wide
	}
	return sound
}

// hasTooFew reports whether fewer than two classes have enough rows to tell them apart.
func (l fitted) hasTooFew() bool {
	return len(l.lead.Classes) > 0 && len(measurable(l.lead.Classes)) < 2
}

func measurable(classes []stats.Class) []stats.Class {
	return slices.DeleteFunc(slices.Clone(classes), func(c stats.Class) bool { return c.Support < stats.ClassFloor })
}

func (s standing) tone() tone {
	switch {
	case s <= behindPrevious:
		return bad
	case s < sound:
		return caution
	}
	return good
}

// weakest is the first label with the run's lowest standing.
func weakest(c *run.Config) fitted {
	return slices.MinFunc(labelsOf(c), func(a, b fitted) int { return cmp.Compare(a.standing(), b.standing()) })
}

// advice is the decision that the report ends in. For a joint judge, the weakest label decides.
func advice(c *run.Config) string {
	l := weakest(c)
	text := l.advice()
	switch {
	case !isJoint(c):
	case l.standing() == sound:
		text = "Use it if you can accept the worse end of each label's interval."
	default:
		text = fmt.Sprintf("Its weakest label is %s. %s", l.Schema.Name, text)
	}
	return joined(text, wordsFor(c).nextModel)
}

func (l fitted) advice() string {
	switch l.standing() {
	case unscored:
		return "Do not use it yet: it has no score. Label rows with other answers, with judgefit label, or choose another --metric."
	case noBetter:
		return "Do not use it: it does no better than a constant answer. Read where it goes wrong, then try a stronger --model, or a --note with what the reviewers know."
	case behindApp:
		return "Keep the app's own label, which scores better. To flag the rows that the app gets wrong, fit with --framing grader."
	case behindPrevious:
		return "Keep the previous judge, which is measurably better."
	case inSample:
		return "Do not rely on this score. Fit again to get one from unseen rows, or run judgefit check on new labels."
	case tooFew:
		return fmt.Sprintf("It is too early to rely on it. Label more rows with judgefit label, until each class that matters has at least %d, and fit again.", stats.ClassFloor)
	case unproven:
		return joined("It is too early to rely on it: it may be no better than a constant answer.", cmp.Or(l.moreLabels(), "Try a stronger --model."))
	case matched:
		return "Before you pay for a model, check whether some text gives the label away: counting words scores no lower."
	case wide:
		return joined("It is too early to rely on it: it could be as poor as "+l.worstCase()+".", l.moreLabels())
	}
	if l.matchesReviewers() {
		return "Use it if you would trust one reviewer's answer: it agrees with the reviewers as well as they do with each other. You can stop labelling."
	}
	return joined("Use it if you can accept the worse end of the interval: "+l.worstCase()+".", l.moreLabels())
}

// worstCase puts the interval's worse end in the headline's terms, where it can.
func (l fitted) worstCase() string {
	if sought, other, ok := l.sides(); ok {
		return fmt.Sprintf("catching %s, with false alarms on %s of the other rows", percent(&sought.RecallCI[0]), percent(new(1-other.RecallCI[0])))
	}
	worst := l.lead.DeployableCI[0]
	if l.lead.Metric.LowerIsBetter() {
		worst = l.lead.DeployableCI[1]
	}
	return phrase.Decimal(worst) + " in " + l.lead.Metric.Title()
}

// moreLabels says what it would take to narrow a wide interval.
func (l fitted) moreLabels() string {
	const wanted = 0.10
	more := l.LabelsNeeded(wanted)
	if more == 0 {
		return ""
	}
	return fmt.Sprintf("About %s more labels would narrow the score to ±%s. To add them, run judgefit label.", phrase.Int((more+9)/10*10), phrase.Decimal(wanted*l.lead.Unit))
}
