package wordcount

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
)

// Judge is the judge.Judge that adds up the weighted words in a rubric's counts.
type Judge struct {
	gathered sync.Map // *judge.Prompt to []weights
}

// Judge implements the interface of that name. Every pass is the same.
func (j *Judge) Judge(ctx context.Context, prompt *judge.Prompt, payload string, _ int) (judge.Pass, error) {
	if err := ctx.Err(); err != nil {
		return judge.Pass{}, err
	}
	var pass judge.Pass
	var reasons []string
	least, found := 1.0, words(payload)
	for _, w := range j.weights(prompt) {
		class, share := w.classify(found)
		telling := slices.DeleteFunc(slices.Clone(found), func(word string) bool { return w.of[word] == nil || w.of[word][class] == 0 })
		pass.Labels, least = append(pass.Labels, w.classes[class]), min(least, share)
		if len(telling) == 0 {
			reasons = append(reasons, fmt.Sprintf("Too few words count for any class other than %s.", w.classes[class]))
		} else {
			reasons = append(reasons, fmt.Sprintf("Words that count for %s: %s.", w.classes[class], strings.Join(telling[:min(len(telling), 8)], ", ")))
		}
	}
	pass.Reasoning, pass.Confidence = strings.Join(reasons, " "), new(int(math.Round(100*least)))
	return pass, nil
}

func (j *Judge) weights(prompt *judge.Prompt) []weights {
	if all, ok := j.gathered.Load(prompt); ok {
		return all.([]weights)
	}
	all := make([]weights, len(prompt.Labels))
	for i, schema := range prompt.Labels {
		all[i] = weightsOf(schema, prompt.Rubric.Criteria[i].Counts)
	}
	j.gathered.Store(prompt, all)
	return all
}

// countOf rounds the weights to what people are shown.
func countOf(class label.Value, cues []cue) judge.Count {
	count := judge.Count{Class: class.String()}
	for _, cue := range cues {
		count.Words = append(count.Words, judge.Weight{Word: cue.word, Weight: math.Round(10*cue.weight) / 10})
	}
	return count
}

// weightsOf gathers a label's counts. A class that has none is never the answer.
func weightsOf(schema label.Schema, counts []judge.Count) weights {
	var classes []label.Value
	var cues [][]cue
	for _, count := range counts {
		value, err := schema.Parse(count.Class)
		if err != nil {
			continue
		}
		if !slices.Contains(classes, value) {
			classes = append(classes, value)
			cues = append(cues, nil)
		}
		class := slices.Index(classes, value)
		for _, w := range count.Words {
			cues[class] = append(cues[class], cue{word: w.Word, weight: w.Weight})
		}
	}
	if classes == nil {
		classes = schema.Classes()
	}
	return weigh(classes, cues)
}
