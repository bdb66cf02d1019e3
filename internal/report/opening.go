package report

import (
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/run"
)

type (
	// banner is what the judge does, in large type.
	banner struct {
		Text string
		Tone tone
	}
	// decision is what to do next.
	decision banner
)

// scorecard is a label's deployable score in large type.
type scorecard struct {
	Label, Metric, Score, Interval string
	Tone                           tone
}

type scorecards []scorecard

// verdictSection has the sentences of Verdict, with the score and its chart beside them.
func verdictSection(r *run.Run) section {
	c := r.Config
	worst := weakest(c)
	blocks := []block{banner{headline(c), worst.standing().tone()}}
	if isJoint(c) {
		var cards scorecards
		for _, l := range labelsOf(c) {
			card := l.scorecard()
			card.Label = l.Schema.Name
			cards = append(cards, card)
		}
		blocks = append(blocks, cards, paragraph(joined(runDoubts(c)...)))
		blocks = append(blocks, perLabel(c, func(l fitted) []block {
			return l.findings(nil, append([]string{l.record(), l.quality()}, l.doubts()...))
		})...)
	} else {
		sentences := append(append([]string{worst.quality()}, worst.doubts()...), runDoubts(c)...)
		blocks = append(blocks, worst.findings(scorecards{worst.scorecard()}, sentences)...)
	}
	return section{"verdict", "Verdict", "Verdict", append(blocks, decision{advice(c), worst.standing().tone()})}
}

func (l fitted) findings(card scorecards, sentences []string) []block {
	return []block{beside{{card, l.scoreChart()}, {list(sentences)}}}
}

func (l fitted) scorecard() scorecard {
	s := l.lead
	card := scorecard{Metric: s.Metric.Title(), Score: phrase.Score(s.Deployable), Tone: l.standing().tone()}
	if l.run.InSample() {
		card.Metric = "in-sample " + card.Metric
	}
	if s.DeployableCI != nil {
		card.Interval = "95% interval " + phrase.Interval(s.DeployableCI)
	}
	return card
}
