package measure

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/stats"
)

// Verdict is a labelled row and the judge's passes on it, in order.
type Verdict struct {
	Row    corpus.Row
	Passes []judge.Pass
	// Prompt is the judge that made the passes.
	Prompt *judge.Prompt
	// StandIn is set where that is not the judge under test, which has read the row, but
	// one that was fitted in the same way without it.
	StandIn bool
}

// Truth is the reviewers' answer to the label at index i. It is zero where the row is left out for that label.
func (v Verdict) Truth(i int) label.Value { return v.Row.Truth[i].Value }

// First is the first pass's answer, which is what a deployed judge would give.
func (v Verdict) First(i int) label.Value { return v.Passes[0].Label(i) }

// Vote is the answer of all the passes together.
func (v Verdict) Vote(i int) label.Value {
	answer, _ := stats.Vote(judge.Answers(v.Passes, i))
	return answer
}

// Answer picks one value of a verdict for the label at index i. Truth, First and Vote each are one.
type Answer func(v Verdict, i int) label.Value

// Verdicts is what a judge said of a set of rows.
type Verdicts []Verdict

// Shuffled returns the rows in the order of a hash. The first few are then a random sample,
// and no tie-break depends on the order of a file.
func Shuffled(rows []corpus.Row) []corpus.Row {
	rank := make(map[string]uint64, len(rows))
	for _, row := range rows {
		sum := sha256.Sum256([]byte("order:" + row.ID))
		rank[row.ID] = binary.BigEndian.Uint64(sum[:])
	}
	return slices.SortedFunc(slices.Values(rows), func(a, b corpus.Row) int { return cmp.Compare(rank[a.ID], rank[b.ID]) })
}

// Where returns the verdicts that keep picks.
func (vs Verdicts) Where(keep func(Verdict) bool) Verdicts {
	return slices.DeleteFunc(slices.Clone(vs), func(v Verdict) bool { return !keep(v) })
}

// Labelled returns the verdicts on rows that have a truth for the label at index i.
func (vs Verdicts) Labelled(i int) Verdicts {
	return vs.Where(func(v Verdict) bool { return !v.Truth(i).IsZero() })
}

// Errors lists the verdicts whose vote is wrong on the label at index i, worst first. A small numeric miss is none.
func (vs Verdicts) Errors(scorer stats.Scorer, i int) Verdicts {
	loss := func(v Verdict) float64 { return scorer.Loss(v.Truth(i), v.Vote(i)) }
	wrong := vs.Labelled(i).Where(func(v Verdict) bool { return scorer.IsError(v.Truth(i), v.Vote(i)) })
	slices.SortStableFunc(wrong, func(a, b Verdict) int { return cmp.Compare(loss(b), loss(a)) })
	return wrong
}

// Representative leaves out the rows that were picked for what they teach, and their groups.
// They are no random sample, so no score may rest on them.
func (vs Verdicts) Representative() Verdicts {
	picked := map[string]bool{}
	for _, v := range vs {
		if v.Row.Suggested && v.Row.Group != "" {
			picked[v.Row.Group] = true
		}
	}
	return vs.Where(func(v Verdict) bool { return !v.Row.Suggested && !picked[v.Row.Group] })
}

// OfApp is the application's own labels on the same rows, as if they were a judge's.
func (vs Verdicts) OfApp() Verdicts {
	app := make(Verdicts, len(vs))
	for n, v := range vs {
		var pass judge.Pass
		for _, truth := range v.Row.Truth {
			pass.Labels = append(pass.Labels, truth.App)
		}
		app[n] = Verdict{Row: v.Row, Passes: []judge.Pass{pass}}
	}
	return app
}

// Rows lists the rows.
func (vs Verdicts) Rows() []corpus.Row {
	rows := make([]corpus.Row, len(vs))
	for n, v := range vs {
		rows[n] = v.Row
	}
	return rows
}

// Column lists one value of each verdict, such as Verdict.Truth or Verdict.Vote, for the label at index i.
func (vs Verdicts) Column(i int, value Answer) []label.Value {
	values := make([]label.Value, len(vs))
	for n, v := range vs {
		values[n] = value(v, i)
	}
	return values
}

// Observations lists the rows that have a truth for the label at index i, with their passes.
func (vs Verdicts) Observations(i int) []stats.Observation {
	var all []stats.Observation
	for _, v := range vs.Labelled(i) {
		o := stats.Observation{Truth: v.Truth(i), Group: v.Row.Group}
		for _, pass := range v.Passes {
			o.Passes = append(o.Passes, stats.Answer{Value: pass.Label(i), Confidence: pass.Confidence, Swapped: pass.Swapped})
		}
		all = append(all, o)
	}
	return all
}

// StrictScore is the mean score of a single pass on the label at index i, with every
// missing answer taken as wrong. It is nil where the metric is undefined.
func (vs Verdicts) StrictScore(scorer stats.Scorer, i int) *float64 {
	labelled := vs.Labelled(i)
	if len(labelled) == 0 {
		return nil
	}
	passes := len(slices.MinFunc(labelled, func(a, b Verdict) int { return len(a.Passes) - len(b.Passes) }).Passes)
	truth, sum := labelled.Column(i, Verdict.Truth), 0.0
	for n := range passes {
		score, defined := scorer.Score(truth, labelled.Column(i, func(v Verdict, i int) label.Value { return v.Passes[n].Label(i) }))
		if !defined {
			return nil
		}
		sum += score
	}
	return new(sum / float64(passes))
}

// Scores has a summary for each label.
type Scores []stats.Summary

// Score summarizes each label with its scorer.
func (vs Verdicts) Score(scorers []stats.Scorer) Scores {
	scores := make(Scores, len(scorers))
	for i, scorer := range scorers {
		scores[i] = scorer.SummarizePooled(vs.Observations(i), len(vs.Labelled(i).Where(func(v Verdict) bool { return v.StandIn })))
	}
	return scores
}

// Measured reports whether enough rows were answered for every label to have a score.
func (s Scores) Measured() bool {
	return s != nil && !slices.ContainsFunc(s, func(sum stats.Summary) bool { return !sum.Measured })
}

// Failures counts the rows on which no pass gave an answer, by the first pass's cause.
func (vs Verdicts) Failures() map[judge.Failure]int {
	failures := map[judge.Failure]int{}
	for _, v := range vs {
		if !slices.ContainsFunc(v.Passes, func(p judge.Pass) bool { return p.Failure == "" }) {
			failures[v.Passes[0].Failure]++
		}
	}
	return failures
}

// Blocker says why verdicts that are not measured have no score.
func (vs Verdicts) Blocker() string {
	return fmt.Sprintf("over a fifth of the %d rows got no answer (%s)", len(vs), phrase.Causes(vs.Failures()))
}

// Remedy is the next step for the commonest cause of unanswered rows.
func (vs Verdicts) Remedy() string {
	failures, most := vs.Failures(), 0
	for _, n := range failures {
		most = max(most, n)
	}
	switch most {
	case failures[judge.TooLong]:
		return "use a model with a larger context, or clip the evidence with max_chars in a map given by --evidence"
	case failures[judge.Unreachable]:
		return "check the model's server and run the same command again; the replies so far are kept"
	}
	return "try another model with --model; it must be able to follow a JSON schema"
}

// JointMatch is the share of answered passes that get every label right, on the rows
// that have every label. It is nil with no such pass.
func (vs Verdicts) JointMatch() *float64 {
	right, total := 0, 0
	for _, v := range vs {
		truth := make([]label.Value, len(v.Row.Truth))
		for i := range truth {
			truth[i] = v.Truth(i)
		}
		for _, pass := range v.Passes {
			if pass.Failure != "" || slices.ContainsFunc(truth, label.Value.IsZero) {
				continue
			}
			total++
			if slices.Equal(pass.Labels, truth) {
				right++
			}
		}
	}
	if total == 0 {
		return nil
	}
	return new(float64(right) / float64(total))
}

// PassFail scores a corrector as a grader: a row passes when the app's label is the right one.
func (vs Verdicts) PassFail(i int) stats.Summary {
	labelled := vs.Labelled(i)
	observations := labelled.Observations(i)
	for n, o := range observations {
		app := labelled[n].Row.Truth[i].App
		observations[n].Truth = label.Bool(o.Truth == app)
		for k, pass := range o.Passes {
			if !pass.Value.IsZero() {
				o.Passes[k].Value = label.Bool(pass.Value == app)
			}
		}
	}
	return stats.Scorer{Metric: stats.BalancedAccuracy}.Summarize(observations)
}
