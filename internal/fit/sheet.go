package fit

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/trace"
)

// Version is a judge and its passes on a set of rows.
type Version struct {
	Name   string
	Prompt *judge.Prompt
	// Rows are the rows that it was scored on, and Passes each one's passes in order.
	// Passes is nil for a version that was stopped early.
	Rows   []corpus.Row
	Passes [][]judge.Pass
	// Scores has a summary for each label.
	Scores []stats.Summary
	// made is Passes or, after an early stop, those of the rows that were scored.
	made [][]judge.Pass
}

// vote is the answer of a row's passes to the label at index i.
func vote(passes []judge.Pass, i int) (answer label.Value, flipped bool) {
	return stats.Vote(judge.Answers(passes, i))
}

// sheet is a fixed list of rows and their truth, label by label.
type sheet struct {
	rows    []corpus.Row
	columns []column
}

// column is one label's part of a sheet. A joint judge's row may count for some labels only.
type column struct {
	stats.Scorer
	// at gives the sheet row of each entry of truth.
	at    []int
	truth []label.Value
}

func (l *Loop) newSheet(rows []corpus.Row) *sheet {
	// Hash order makes every tie-break, and every sample, independent of the file's order.
	s := &sheet{rows: slices.Clone(rows), columns: make([]column, len(l.Targets))}
	rank := make(map[string]uint64, len(rows))
	for _, row := range rows {
		sum := sha256.Sum256([]byte("order:" + row.ID))
		rank[row.ID] = binary.BigEndian.Uint64(sum[:])
	}
	slices.SortFunc(s.rows, func(a, b corpus.Row) int { return cmp.Compare(rank[a.ID], rank[b.ID]) })
	for i, target := range l.Targets {
		col := &s.columns[i]
		col.Scorer = target.Scorer
		for r, row := range s.rows {
			if truth := row.Truth[i].Value; !truth.IsZero() {
				col.at, col.truth = append(col.at, r), append(col.truth, truth)
			}
		}
	}
	return s
}

// sampleContents is enough rows to learn which pieces of evidence exist.
func (s *sheet) sampleContents() []trace.Content {
	contents := make([]trace.Content, min(len(s.rows), 50))
	for r := range contents {
		contents[r] = s.rows[r].Content
	}
	return contents
}

// answers gives v's vote on each entry of a column.
func (s *sheet) answers(v *Version, i int) []label.Value {
	answers := make([]label.Value, len(s.columns[i].at))
	for n, r := range s.columns[i].at {
		answers[n], _ = vote(v.Passes[r], i)
	}
	return answers
}

// score is the number that decides: a row without an answer earns nothing, so that
// failing on hard rows never wins. An undefined score is a constant judge's, 0.
func (col column) score(answers []label.Value) float64 {
	score, _ := col.Score(col.truth, answers)
	return score
}

// errors lists the sheet rows that v gets wrong on a label, worst first.
func (s *sheet) errors(v *Version, i int) []int {
	col, loss := s.columns[i], map[int]float64{}
	var wrong []int
	for n, answer := range s.answers(v, i) {
		if l := col.Loss(col.truth[n], answer); l > 0 {
			wrong, loss[col.at[n]] = append(wrong, col.at[n]), l
		}
	}
	slices.SortStableFunc(wrong, func(a, b int) int { return cmp.Compare(loss[b], loss[a]) })
	return wrong
}

func (s *sheet) countSlips(made [][]judge.Pass, slips []int) {
	for r, passes := range made {
		for i, truth := range s.rows[r].Truth {
			if slices.ContainsFunc(passes, func(p judge.Pass) bool { return !truth.Value.IsZero() && p.Label(i) != truth.Value }) {
				slips[r]++
			}
		}
	}
}

// summarize fills v.Scores.
func (s *sheet) summarize(v *Version) {
	v.Scores = make([]stats.Summary, len(s.columns))
	for i, col := range s.columns {
		v.Scores[i] = col.Summarize(v.Observe(i, AllPasses))
	}
}

// Observe lists the rows that have a truth for the label at index i, with the passes that pick gives them, if any.
func (v *Version) Observe(i int, pick func(corpus.Row, []judge.Pass) []judge.Pass) (all []stats.Observation) {
	for r, row := range v.Rows {
		o := stats.Observation{Truth: row.Truth[i].Value, Group: row.Group}
		for _, pass := range pick(row, v.Passes[r]) {
			o.Passes = append(o.Passes, stats.Answer{Value: pass.Label(i), Confidence: pass.Confidence})
		}
		if !o.Truth.IsZero() && o.Passes != nil {
			all = append(all, o)
		}
	}
	return all
}

// AllPasses is the pick for Observe that leaves nothing out.
func AllPasses(_ corpus.Row, passes []judge.Pass) []judge.Pass { return passes }

// Measured reports whether enough rows were answered for v to have a score.
func (v *Version) Measured() bool {
	return v.Scores != nil && !slices.ContainsFunc(v.Scores, func(s stats.Summary) bool { return !s.Measured })
}

// Failures counts the rows on which no pass gave an answer, by the first pass's cause.
func (v *Version) Failures() map[judge.Failure]int {
	failures := map[judge.Failure]int{}
	for _, passes := range v.Passes {
		if !slices.ContainsFunc(passes, func(p judge.Pass) bool { return p.Failure == "" }) {
			failures[passes[0].Failure]++
		}
	}
	return failures
}

// pass gives the answers of v's k-th pass on each entry of a column.
func (s *sheet) pass(v *Version, i, k int) []label.Value {
	answers := make([]label.Value, len(s.columns[i].at))
	for n, r := range s.columns[i].at {
		if k < len(v.Passes[r]) {
			answers[n] = v.Passes[r][k].Label(i)
		}
	}
	return answers
}
