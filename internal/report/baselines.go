package report

import (
	"fmt"
	"slices"

	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/stats"
)

// baseline is something that the user could use in the judge's place.
type baseline struct {
	// name reads in a sentence, and short in a chart.
	name, short string
	score       *float64
	// paired is nil in a folder of format 1, which has only the score.
	paired *stats.Paired
	// subject is what was compared with it.
	subject string
	// silent keeps it out of the verdict, though not out of the table.
	silent bool
}

func newBaseline(name, short string, paired *stats.Paired) baseline {
	b := baseline{name: name, short: short, paired: paired, subject: "It"}
	if paired != nil {
		b.score = &paired.Before
	}
	return b
}

// baselines lists those that were measured, the one that matters most first.
func (l fitted) baselines() []baseline {
	plain := newBaseline("the plain question", "Plain question", l.AgainstPlain)
	if l.run.ShipsPlain {
		plain.subject = "The judge is the plain question, because the fitted rubric"
	}
	draft := newBaseline("its first draft", "First draft", l.AgainstDraft)
	if draft.paired == nil && l.Improvement != nil {
		draft.score = l.Improvement.First
	}
	all := []baseline{
		newBaseline("the app's own label", "App's label", l.AgainstApp), plain,
		newBaseline("the previous judge", "Previous judge", l.AgainstPrevious), draft, l.wordCounter(),
	}
	return slices.DeleteFunc(all, func(b baseline) bool { return b.score == nil })
}

// finding says how the judge compares. Where the rows cannot tell, it says how much worse
// the judge could be, so that the lack of a difference is never read as a tie.
func (b baseline) finding() string {
	p := b.paired
	switch {
	case b.silent:
		return ""
	case p == nil:
		return fmt.Sprintf("%s scores %s.", phrase.Capital(b.name), phrase.Score(b.score))
	}
	scores := fmt.Sprintf("%s against %s on the same %s", phrase.Decimal(p.After), phrase.Decimal(p.Before), phrase.Count(p.Rows, "row"))
	difference := fmt.Sprintf("%s, 95%% interval %s", change(p.Difference), changes(p.Interval))
	switch {
	case p.Better():
		return fmt.Sprintf("%s beats %s: %s (%s).", b.subject, b.name, scores, difference)
	case p.Worse():
		return fmt.Sprintf("%s is worse than %s: %s (%s).", b.subject, b.name, scores, difference)
	}
	text := fmt.Sprintf("%s is not shown to beat %s: %s (%s), so it could be %s worse.", b.subject, b.name, scores, difference, size(p.WorstLoss()))
	const withinReach = 10 // times the rows that there are
	if rows := p.RowsToSettle(0); rows > p.Rows && rows <= withinReach*p.Rows {
		text += fmt.Sprintf(" About %s would settle it.", phrase.Count(rows, "such row"))
	}
	return text
}

// baselineTable sets each baseline beside the judge, on the rows that both answered.
func (l fitted) baselineTable() table {
	t := table{Columns: columns("Against", "#Its score", "#The judge's", "#Difference", "#Rows")}
	for _, b := range l.baselines() {
		row := []cell{{Text: phrase.Capital(b.name)}, {Text: phrase.Score(b.score)}, {}, {}, {}}
		if p := b.paired; p != nil {
			row[2].Text, row[4].Text = phrase.Decimal(p.After), phrase.Int(p.Rows)
			row[3] = cell{Text: change(p.Difference), Note: changes(p.Interval)}
			if p.Better() {
				row[3].Tone = good
			} else if p.Worse() {
				row[3].Tone = bad
			}
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}
