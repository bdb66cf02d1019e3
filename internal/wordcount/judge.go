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
	least := 1.0
	for _, w := range j.weights(prompt) {
		class, share, telling := w.classify(payload)
		pass.Labels, least = append(pass.Labels, w.classes[class]), min(least, share)
		if len(telling) == 0 {
			reasons = append(reasons, fmt.Sprintf("No counted word occurs, so the answer is the commonest class, %s.", w.classes[class]))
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

// readRules is the reverse of rule. Classes come in the order of their first rules.
func readRules(schema label.Schema, rules []string) weights {
	w := weights{classes: schema.Classes(), of: map[string][]float64{}}
	placed := 0
	for _, text := range rules {
		match := ruleForm.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		name, _ := strconv.Unquote(match[1])
		class := slices.IndexFunc(w.classes, func(v label.Value) bool { return v.String() == name })
		if class < 0 {
			continue
		}
		if class >= placed {
			w.classes[placed], w.classes[class] = w.classes[class], w.classes[placed]
			class = placed
			placed++
		}
		for part := range strings.SplitSeq(match[2], ", ") {
			word, number, _ := strings.Cut(part, " ")
			if weight, err := strconv.ParseFloat(number, 64); err == nil {
				w.add(class, word, weight)
			}
		}
	}
	return w
}
