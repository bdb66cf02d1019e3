package fit

import (
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/writer"
)

// wrong reports whether the vote is an error on the label at index i. A small numeric miss is none.
func (p Plan) wrong(v measure.Verdict, i int) bool {
	return p.Targets[i].Scorer.IsError(v.Truth(i), v.Vote(i))
}

func (p Plan) loss(v measure.Verdict, i int) float64 {
	return p.Targets[i].Scorer.Loss(v.Truth(i), v.Vote(i))
}

func (p Plan) errors(verdicts measure.Verdicts, i int) measure.Verdicts {
	return verdicts.Errors(p.Targets[i].Scorer, i)
}

func (p Plan) perfect(verdicts measure.Verdicts) bool {
	for i := range p.Targets {
		if len(p.errors(verdicts, i)) > 0 {
			return false
		}
	}
	return len(verdicts) > 0
}

// ByDirection groups the errors on the label at index i with no model, so it may be given the holdout's.
func ByDirection(schema label.Schema, scorer stats.Scorer, verdicts measure.Verdicts, i int) writer.Diagnosis {
	return writer.ByDirection(writer.Task{Label: schema}, mistakes(verdicts.Errors(scorer, i), i))
}

func (p Plan) byDirection(verdicts measure.Verdicts, i int) writer.Diagnosis {
	return ByDirection(p.Targets[i].Task.Label, p.Targets[i].Scorer, verdicts, i)
}

// score is the number that decides: a row without an answer earns nothing, so that
// failing on hard rows never wins. An undefined score is a constant judge's, 0.
func (p Plan) score(verdicts measure.Verdicts, i int, answer measure.Answer) float64 {
	labelled := verdicts.Labelled(i)
	score, _ := p.Targets[i].Scorer.Score(labelled.Column(i, measure.Verdict.Truth), labelled.Column(i, answer))
	return score
}

func example(prompt *judge.Prompt, row corpus.Row, i int) writer.Example {
	payload, _ := prompt.Render(row.Content)
	return writer.Example{ID: row.ID, Payload: payload, Truth: row.Truth[i].Value, Reason: row.Truth[i].Reason}
}

// examples shows a writer the rows that have the label at index i.
func examples(prompt *judge.Prompt, rows []corpus.Row, i int) []writer.Example {
	var all []writer.Example
	for _, row := range rows {
		if !row.Truth[i].Value.IsZero() {
			all = append(all, example(prompt, row, i))
		}
	}
	return all
}

// mistakes shows a writer wrong verdicts, each with the reasoning of a pass that gave its answer.
func mistakes(wrong measure.Verdicts, i int) []writer.Mistake {
	all := make([]writer.Mistake, len(wrong))
	for n, v := range wrong {
		answer := v.Vote(i)
		agreeing := max(slices.Index(judge.Answers(v.Passes, i), answer), 0)
		all[n] = writer.Mistake{Example: example(v.Prompt, v.Row, i), Answer: answer, Reasoning: v.Passes[agreeing].Reasoning}
	}
	return all
}
