package wordcount

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
)

// Judge is the judge.Judge that adds up the weighted words in a rubric's rules.
type Judge struct {
	parsed sync.Map // *judge.Prompt to []weights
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
	if all, ok := j.parsed.Load(prompt); ok {
		return all.([]weights)
	}
	all := make([]weights, len(prompt.Labels))
	for i, schema := range prompt.Labels {
		all[i] = readRules(schema, prompt.Rubric.Criteria[i].Rules)
	}
	j.parsed.Store(prompt, all)
	return all
}

var ruleForm = regexp.MustCompile(`^Count for (".*"): (.*)$`)

// rule writes cues as in: Count for "false": guarantee 2.1, password 1.4.
func rule(class label.Value, cues []cue) string {
	parts := make([]string, len(cues))
	for i, cue := range cues {
		parts[i] = fmt.Sprintf("%s %.1f", cue.word, cue.weight)
	}
	return fmt.Sprintf("Count for %q: %s", class.String(), strings.Join(parts, ", "))
}

// readRules is the reverse of rule. A class that no rule names is never the answer.
func readRules(schema label.Schema, rules []string) weights {
	var classes []label.Value
	var cues [][]cue
	for _, text := range rules {
		match := ruleForm.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		name, _ := strconv.Unquote(match[1])
		value, err := schema.Parse(name)
		if err != nil {
			continue
		}
		if !slices.Contains(classes, value) {
			classes, cues = append(classes, value), append(cues, nil)
		}
		class := slices.Index(classes, value)
		for part := range strings.SplitSeq(match[2], ", ") {
			word, number, _ := strings.Cut(part, " ")
			if weight, err := strconv.ParseFloat(number, 64); err == nil {
				cues[class] = append(cues[class], cue{word: word, weight: weight})
			}
		}
	}
	if classes == nil {
		classes = schema.Classes()
	}
	return weigh(classes, cues)
}
