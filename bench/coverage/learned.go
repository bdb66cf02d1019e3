package coverage

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/trace"
	"github.com/judgefit/judgefit/internal/wordcount"
)

// Learned is Pooled with a real learner, the word counter, on made-up texts.
func Learned(plan Plan) (cells []Cell, err error) {
	const newRows = 1000
	prompt, err := judge.Compile(judge.Definition{
		Framing: label.Replicator, Labels: []label.Schema{{Name: "label", Type: label.Boolean}}, Rubric: judge.Rubric{Criteria: []judge.Criteria{{}}},
		Evidence: evidence.Map{Scope: evidence.SpanScope, ContentType: trace.Flat, Selectors: []evidence.Selector{{Name: "input", Fields: []string{"input"}}}},
	})
	if err != nil {
		return nil, err
	}
	rng := rand.New(rand.NewPCG(5, 6))
	for _, t := range plan.tasks() {
		if !wordcount.Handles(label.Schema{Type: t.values[0].Type()}) {
			continue
		}
		future := t.write(rng, newRows)
		for _, rows := range plan.Sizes {
			trial := func() ([]stats.Observation, float64) {
				labelled := t.write(rng, rows)
				train, holdout := labelled[:trainRows(rows)], labelled[trainRows(rows):]
				crossValidated, shipped := wordcount.Baseline(prompt, train, slices.Concat(holdout, future), 0)
				pooled := slices.Concat(crossValidated, shipped[:len(holdout)])
				// No score claims to cover a class that no label shows.
				known := pooled.Column(0, measure.Verdict.Truth)
				later := shipped[len(holdout):].Where(func(v measure.Verdict) bool { return slices.Contains(known, v.Truth(0)) })
				want, _ := t.scorer.Score(later.Column(0, measure.Verdict.Truth), later.Column(0, measure.Verdict.First))
				return pooled.Observations(0), want
			}
			cells = append(cells, pool(Cell{Scenario: "word counter", Task: t.name, Rows: rows}, t.scorer, plan.Trials, trial))
		}
	}
	return cells, nil
}

// write makes rows of twelve words. Half come from a vocabulary of the row's class, or of
// another class in one row of eight.
func (t task) write(rng *rand.Rand, n int) (rows []corpus.Row) {
	items, groups := t.sample(rng, n, 1)
	for i, it := range items {
		topic := it.truth
		if rng.IntN(8) == 0 {
			topic = it.wrong
		}
		words := make([]string, 12)
		for k := range words {
			words[k] = "word" + strconv.Itoa(int(math.Pow(300, rng.Float64())))
			if rng.IntN(2) == 0 {
				words[k] = "topic" + strconv.Itoa(topic) + "x" + strconv.Itoa(int(math.Pow(12, rng.Float64())))
			}
		}
		content := trace.Content{Type: trace.Flat, Input: strings.Join(words, " ")}
		rows = append(rows, corpus.Row{ID: groups[i], Group: groups[i], Content: content, Truth: []corpus.Truth{{Value: t.values[it.truth]}}})
	}
	return rows
}
