package wordcount

import (
	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/measure"
)

// baselineWords is how many words the baseline counts over all classes, with more for more rows.
const baselineWords = 120

// Baseline is the word counter's verdicts on the label at index i, for what the prompt shows
// of each row: cross-validated on the train rows, and learnt from them on the holdout.
func Baseline(prompt *judge.Prompt, train corpus.Train, holdout corpus.Holdout, i int) (onTrain, onHoldout measure.Verdicts) {
	readRows := func(all []corpus.Row) (verdicts measure.Verdicts, rows []row, groups []string) {
		for _, r := range all {
			if truth := r.Truth[i].Value; !truth.IsZero() {
				payload, _ := prompt.Render(r.Content)
				verdicts = append(verdicts, measure.Verdict{Row: r, Passes: []judge.Pass{{Labels: make([]label.Value, len(r.Truth))}}})
				rows = append(rows, row{words(payload), truth})
				groups = append(groups, r.Group)
			}
		}
		return verdicts, rows, groups
	}
	onTrain, rows, groups := readRows(train)
	for n, answer := range crossValidate(rows, groups) {
		onTrain[n].Passes[0].Labels[i], onTrain[n].StandIn = answer, true
	}
	answer := learner(rows)
	onHoldout, rows, _ = readRows(holdout)
	for n, r := range rows {
		onHoldout[n].Passes[0].Labels[i] = answer(r.words)
	}
	return onTrain, onHoldout
}

func learner(rows []row) func(found []string) label.Value {
	classes := classesOf(rows)
	if len(classes) == 0 {
		return func([]string) label.Value { return label.Value{} }
	}
	w := weigh(classes, learn(rows, classes, max((baselineWords+len(rows)/4)/len(classes), leastWords)))
	return func(found []string) label.Value {
		class, _ := w.classify(found)
		return classes[class]
	}
}

// crossValidate answers each row from the others, in five folds that keep a group together.
func crossValidate(rows []row, groups []string) []label.Value {
	foldOf, dealt := map[string]int{}, map[label.Value]int{}
	for i, group := range groups {
		if _, seen := foldOf[group]; !seen {
			foldOf[group] = dealt[rows[i].truth] % folds
			dealt[rows[i].truth]++
		}
	}
	answers := make([]label.Value, len(rows))
	for fold := range folds {
		var train []row
		for i, r := range rows {
			if foldOf[groups[i]] != fold {
				train = append(train, r)
			}
		}
		answer := learner(train)
		for i, r := range rows {
			if foldOf[groups[i]] == fold {
				answers[i] = answer(r.words)
			}
		}
	}
	return answers
}
