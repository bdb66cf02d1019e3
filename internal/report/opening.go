package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
)

// banner is the verdict in one sentence.
type banner struct {
	Text string
	Tone tone
}

// scorecard is a label's deployable score in large type.
type scorecard struct {
	Label, Metric, Score, Interval, Standing string
	Tone                                     tone
}

type scorecards []scorecard

// failures are the ways in which the judge goes wrong on one label.
type failures struct {
	Modes []failure
	// Browsable is set when the page has the rows of each mode.
	Browsable bool
}

type failure struct {
	Name, Pattern, Rows string
	// Share is the mode's size against the largest, in percent.
	Share int
}

func verdictSection(r *run.Run) section {
	c := r.Config
	worst, _ := weakest(c)
	blocks := []block{banner{headline(c), worst.tone()}}
	if !isJoint(c) {
		l := labelsOf(c)[0]
		blocks = append(blocks, l.findings([]block{scorecards{l.scorecard()}}, runDoubts(c))...)
		return section{"verdict", "Verdict", "Verdict", blocks}
	}
	var cards scorecards
	for _, l := range labelsOf(c) {
		card := l.scorecard()
		card.Label, card.Standing = l.Schema.Name, phrase.Sentence(l.standing().String())
		cards = append(cards, card)
	}
	blocks = append(blocks, cards, paragraph(joined(runDoubts(c)...)))
	blocks = append(blocks, perLabel(c, func(l fitted) []block { return l.findings(nil, nil) })...)
	return section{"verdict", "Verdict", "Verdict", blocks}
}

func (l fitted) findings(card []block, moreDoubts []string) []block {
	picture := append(card, l.scoreChart())
	text := []block{paragraph(l.quality()), list(append(l.doubts(), moreDoubts...))}
	return []block{beside{picture, text}, aside(l.metricMeaning())}
}

func (l fitted) scorecard() scorecard {
	s := l.Score
	card := scorecard{Metric: s.Metric.Title(), Score: phrase.Score(s.Deployable), Tone: l.standing().tone()}
	if l.run.InSample() {
		card.Metric = "in-sample " + card.Metric
	}
	if s.DeployableCI != nil {
		card.Interval = "95% interval " + phrase.Interval(s.DeployableCI)
	}
	return card
}

func failureSection(r *run.Run) section {
	return section{"failures", "Where it still goes wrong", "Failures", perLabel(r.Config, func(l fitted) []block {
		f := failures{Browsable: len(r.Rows) > 0 && len(r.Errors) > 0}
		largest, read := 1, 0
		for _, mode := range l.FailureModes {
			largest, read = max(largest, mode.Rows), read+mode.Rows
		}
		for _, mode := range l.FailureModes {
			f.Modes = append(f.Modes, failure{modeName(mode.Name), mode.Pattern, phrase.Count(mode.Rows, "row"), 100 * mode.Rows / largest})
		}
		var source string
		switch {
		case l.TrainErrors == 0:
			source = "It made no error on the rows it was fitted on, so there were none to learn from."
		case read == 0:
			source = fmt.Sprintf("Its %s on the rows it was fitted on could not be read for causes.", phrase.Count(l.TrainErrors, "error"))
		case read < l.TrainErrors:
			source = fmt.Sprintf("It made %s on the rows it was fitted on. In a sample of %d:", phrase.Count(l.TrainErrors, "error"), read)
		default:
			source = fmt.Sprintf("It made %s on the rows it was fitted on:", phrase.Count(l.TrainErrors, "error"))
		}
		return []block{paragraph(joined(l.commonestMistake(), l.weakestClass(), source)), f}
	})}
}

// mistakes are the cells off the confusion matrix's diagonal, largest first.
func mistakes(s *stats.Summary) []stats.Cell {
	cells := slices.DeleteFunc(slices.Clone(s.Confusion), func(c stats.Cell) bool { return c.Truth == c.Pred })
	slices.SortStableFunc(cells, func(a, b stats.Cell) int { return cmp.Compare(b.Rows, a.Rows) })
	return cells
}

// commonestMistake stands in for causes on the holdout, whose errors the writer may not read.
func (l fitted) commonestMistake() string {
	cells := mistakes(l.Score)
	if l.run.InSample() || len(cells) == 0 {
		return ""
	}
	wrong := 0
	for _, c := range cells {
		wrong += c.Rows
	}
	text := fmt.Sprintf("The judge differs from the reviewers on %s of %s", phrase.Int(wrong), finalRows(l.run, l.Score.RowsScored))
	switch top := cells[0]; {
	case len(cells) == 1:
		return fmt.Sprintf("%s, saying %s where they said %s.", text, answer(top.Pred), answer(top.Truth))
	case top.Rows > cells[1].Rows:
		return fmt.Sprintf("%s, most often saying %s where they said %s (%s).", text, answer(top.Pred), answer(top.Truth), phrase.Count(top.Rows, "row"))
	}
	return text + "."
}

// weakestClass names what an average hides, among the classes with enough rows to tell.
func (l fitted) weakestClass() string {
	classes := slices.DeleteFunc(slices.Clone(l.Score.Classes), func(c stats.Class) bool { return c.Support < stats.ClassFloor })
	if len(classes) < 2 {
		return ""
	}
	c := slices.MinFunc(classes, func(a, b stats.Class) int { return cmp.Compare(a.Recall, b.Recall) })
	if c.Recall == 1 {
		return ""
	}
	return fmt.Sprintf("It finds %.0f of the %s labelled %s.", c.Recall*float64(c.Support), finalRows(l.run, c.Support), c.Class)
}
