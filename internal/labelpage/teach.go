package labelpage

import (
	"slices"

	"github.com/judgefit/judgefit/internal/answers"
	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/rank"
	"github.com/judgefit/judgefit/internal/trace"
)

const (
	// leastToTeach is the fewest unlabelled rows from which any are picked. A person may
	// well label all of a smaller file, and then every row should count in the score.
	leastToTeach = 200
	// The word counter learns again after relearnAfter more labels, and then picks batch rows.
	relearnAfter, batch = 12, 6
)

// teaching is the rows that a sheet offers because they teach. They come from the far end of
// the random order, so that taking them leaves the random sample at its start as it was.
type teaching struct {
	picks []int
	// offered marks the picks that were shown out of turn.
	offered map[int]bool
	// learntFrom is how many rows had a label when the picks were made.
	learntFrom int
	learning   bool
}

// nextNew returns the unlabelled row to show: the first that is waiting or, at its turn, a pick.
func (s *sitting) nextNew(sh *sheet, first int, reviewer string, labelled, left int) int {
	delete(sh.offered, first) // its turn has come
	if left < leastToTeach || labelled < rank.LeastToLearn {
		return first
	}
	if !sh.learning && (sh.learntFrom == 0 || labelled >= sh.learntFrom+relearnAfter) {
		s.startLearning(sh, s.waiting(sh, newRows, "", len(s.rows)), labelled)
	}
	if labelled%rank.TeachEvery != 0 {
		return first
	}
	for _, i := range sh.picks {
		if sh.states[i].belongsIn(newRows, reviewer) && sh.skipped[reviewer][i] == 0 {
			sh.offered[i] = true
			return i
		}
	}
	return first
}

// startLearning makes new picks in the background, since reading long rows takes longer than a key press should.
func (s *sitting) startLearning(sh *sheet, waiting []int, labelled int) {
	var known []rank.Labelled
	var knownRows []trace.Row
	for _, i := range s.order {
		if value := sh.states[i].value; !value.IsZero() && len(known) < rank.MostToLearn {
			known, knownRows = append(known, rank.Labelled{Content: s.rows[i].Content, Value: value}), append(knownRows, s.rows[i])
		}
	}
	pool := slices.Clone(waiting[len(waiting)-min(len(waiting)/2, rank.WordPool):])
	poolRows := make([]trace.Row, len(pool))
	for n, i := range pool {
		poolRows[n] = s.rows[i]
	}
	sh.learning, sh.learntFrom = true, labelled
	s.background.Go(func() {
		var train []rank.Labelled
		for n, row := range knownRows {
			if !s.opts.Sides.HeldOut(corpus.RowOf(row)) {
				train = append(train, known[n])
			}
		}
		var open []int
		var contents []trace.Content
		for n, row := range poolRows {
			if !s.opts.Sides.HeldOut(corpus.RowOf(row)) {
				open, contents = append(open, pool[n]), append(contents, row.Content)
			}
		}
		picks := rank.ByWords(batch, contents, train)
		s.mu.Lock()
		defer s.mu.Unlock()
		sh.picks, sh.learning = nil, false
		for _, pick := range picks {
			sh.picks = append(sh.picks, open[pick.Index])
		}
	})
}

// sampleMarks returns the entries that keep the random sample whole as a new row is answered.
// A row that was taken out of turn is marked as picked. One that was picked before joins the
// sample once the random order has passed it, or a file labelled to its end would be
// measured without its hardest rows.
func (s *sitting) sampleMarks(sh *sheet, row int) (marks []located) {
	mark := func(kind answers.Kind, i int) {
		marks = append(marks, located{answers.Entry{Kind: kind, Ref: answers.RefOf(s.rows[i])}, i})
	}
	if sh.offered[row] && !s.rows[row].Suggested {
		mark(answers.Picked, row)
	}
	if sh.offered[row] || s.picked[row] {
		return marks
	}
	passed := false
	for _, i := range s.order {
		if passed && sh.states[i].belongsIn(newRows, "") {
			break
		}
		passed = passed || i == row
		if s.picked[i] {
			mark(answers.Drawn, i)
		}
	}
	return marks
}

// applyMark records in every sheet whether a row is measured on.
func (s *sitting) applyMark(mark located) {
	picked := mark.Kind == answers.Picked
	s.picked[mark.row], s.rows[mark.row].Suggested = picked, picked
	for _, sh := range s.sheets {
		sh.update(mark.row, &s.rows[mark.row])
	}
}
