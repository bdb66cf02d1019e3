package wordcount

import (
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/writer"
)

// baselineWords is how many words the baseline counts over all classes, with more for more rows.
const baselineWords = 120

// Predict learns from train and answers each payload.
func Predict(train []writer.Example, payloads []string) []label.Value {
	answer := learner(read(train))
	answers := make([]label.Value, len(payloads))
	for i, payload := range payloads {
		answers[i] = answer(words(payload))
	}
	return answers
}

func learner(rows []row) func(found []string) label.Value {
	classes := classesOf(rows)
	if len(classes) == 0 {
		return func([]string) label.Value { return label.Value{} }
	}
	w := weigh(classes, learn(rows, classes, max((baselineWords+len(rows)/4)/len(classes), changeWords)))
	return func(found []string) label.Value {
		class, _ := w.classify(found)
		return classes[class]
	}
}

// CrossValidate answers each example from the others, in five folds that keep a group together.
func CrossValidate(examples []writer.Example, groups []string) []label.Value {
	foldOf, dealt := map[string]int{}, map[label.Value]int{}
	for i, group := range groups {
		if _, seen := foldOf[group]; !seen {
			foldOf[group] = dealt[examples[i].Truth] % folds
			dealt[examples[i].Truth]++
		}
	}
	rows, answers := read(examples), make([]label.Value, len(examples))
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
