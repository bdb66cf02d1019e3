package labelling

import (
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/trace"
)

const (
	// sureConfidence is the least confidence at which a judge's other answer puts a label in doubt.
	sureConfidence = 80
	// mostDoubted keeps a second look, with as many other rows mixed in, to one sitting.
	mostDoubted = 25
)

// doubted finds, for each label of a run, the rows of the source whose label may be a slip:
// those that the writer took for one, and then those on which the judge is surest of another answer.
func doubted(fitted *run.Run, rows []trace.Row) map[string][]int {
	byText := map[string][]int{}
	for i, row := range rows {
		if len(row.Ratings) > 0 {
			byText[textOf(row.Content)] = append(byText[textOf(row.Content)], i)
		}
	}
	all := map[string][]int{}
	for n, l := range fitted.Labels {
		doubt := func(row run.Row) int {
			verdict, _ := stats.Vote(judge.Answers(row.Passes, n))
			switch truth := row.Truth[n].Value; {
			case slices.Contains(l.Suspect, row.ID):
				return 101
			case truth.IsZero() || verdict.IsZero() || !l.Scorer.IsError(truth, verdict):
				return 0
			case row.Passes[0].Confidence == nil:
				return sureConfidence
			}
			return *row.Passes[0].Confidence
		}
		suspects := slices.DeleteFunc(slices.Clone(fitted.Rows), func(row run.Row) bool { return doubt(row) < sureConfidence })
		slices.SortStableFunc(suspects, func(a, b run.Row) int { return doubt(b) - doubt(a) })
		var found []int
		for _, suspect := range suspects {
			same := byText[textOf(suspect.Content)]
			if len(same) == 0 || len(found) == mostDoubted {
				continue
			}
			i := same[max(0, slices.IndexFunc(same, func(i int) bool { return rows[i].ID == suspect.ID }))]
			ratings := rows[i].Ratings[l.Schema.Name]
			lookedAgain := slices.ContainsFunc(ratings, func(r label.Rating) bool { return !r.IsOpinion() })
			if !lookedAgain && !slices.Contains(found, i) {
				found = append(found, i)
			}
		}
		all[l.Schema.Name] = found
	}
	return all
}

// textOf leaves out the context columns, which may be chosen differently from one command to the next.
func textOf(c trace.Content) string {
	c.Fields = nil
	return corpus.Identity(c, label.Grader)
}
