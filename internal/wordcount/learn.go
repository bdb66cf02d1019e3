// Package wordcount is the built-in judge and writer: naive Bayes over the words of a
// row. It is not a language model. It runs the demo offline, and is the baseline that a
// model has to beat: where counting words does as well, the task is easy or the label leaks.
//
// Its rubric is a readable list of weighted words, and the judge reads nothing else.
package wordcount

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/writer"
)

// Handles reports whether word counts can judge a label.
func Handles(schema label.Schema) bool {
	return schema.Type == label.Boolean || schema.Type == label.Categorical
}

// words returns the distinct words of text, or its character pairs in scripts without
// spaces. Words with digits are left out: they are ids and amounts, which do not recur
// and do not belong in a rubric.
func words(text string) []string {
	var found []string
	for field := range strings.FieldsFuncSeq(apostrophes.Replace(strings.ToLower(text)), isBreak) {
		if strings.ContainsFunc(field, writer.Unspaced) {
			runes := []rune(field)
			for i := range max(len(runes)-1, 1) {
				found = append(found, string(runes[i:min(i+2, len(runes))]))
			}
		} else if !strings.ContainsFunc(field, unicode.IsDigit) {
			found = append(found, field)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

var apostrophes = strings.NewReplacer("'", "", "’", "")

func isBreak(r rune) bool { return !writer.InWord(r) }

// counts holds, for each word, the rows of each class that have it.
type counts struct {
	classes []label.Value
	rows    []float64
	total   float64
	with    map[string][]float64
}

func count(examples []writer.Example) *counts {
	c := &counts{with: map[string][]float64{}, total: float64(len(examples))}
	for _, e := range examples {
		if !slices.Contains(c.classes, e.Truth) {
			c.classes = append(c.classes, e.Truth)
		}
	}
	slices.SortFunc(c.classes, label.Compare)
	c.rows = make([]float64, len(c.classes))
	for _, e := range examples {
		class := slices.Index(c.classes, e.Truth)
		c.rows[class]++
		for _, word := range words(e.Payload) {
			if c.with[word] == nil {
				c.with[word] = make([]float64, len(c.classes))
			}
			c.with[word][class]++
		}
	}
	return c
}

// cue is a word that points to a class.
type cue struct {
	word string
	// weight is the log likelihood ratio, and strength the log odds ratio over its standard error.
	weight, strength float64
}

const (
	// leastRows keeps out words that could only memorise, or identify, a row.
	leastRows = 2
	// smoothing is the number of imagined rows with, and without, each word.
	smoothing = 4
)

// cues ranks the words that are commoner in a class than outside it.
func (c *counts) cues(class int) []cue {
	var cues []cue
	for _, word := range slices.Sorted(maps.Keys(c.with)) {
		all := 0.0
		for _, n := range c.with[word] {
			all += n
		}
		in, out := c.with[word][class], all-c.with[word][class]
		if in < leastRows {
			continue
		}
		// Smoothing in proportion to each side's size leaves a word that is everywhere at 0.
		share := smoothing * c.rows[class] / c.total
		a, b := in+share, c.rows[class]-in+share
		x, y := out+smoothing-share, c.total-c.rows[class]-out+smoothing-share
		if weight := math.Log(a/(a+b)) - math.Log(x/(x+y)); weight > 0.1 {
			cues = append(cues, cue{word, weight, math.Log(a*y/(b*x)) / math.Sqrt(1/(a+0.5)+1/(b+0.5)+1/(x+0.5)+1/(y+0.5))})
		}
	}
	slices.SortStableFunc(cues, func(a, b cue) int { return cmp.Compare(b.strength, a.strength) })
	return cues
}

// weights gives, for each word, what it adds to each class.
type weights struct {
	classes []label.Value
	of      map[string][]float64
}

func (w weights) add(class int, word string, weight float64) {
	if w.of[word] == nil {
		w.of[word] = make([]float64, len(w.classes))
	}
	w.of[word][class] = weight
}

// classify returns the class with the most weight, its share of the odds, and the words
// that spoke for it. With no telling word, the first class wins.
func (w weights) classify(text string) (class int, share float64, telling []string) {
	found, sums := words(text), make([]float64, len(w.classes))
	for _, word := range found {
		for i, weight := range w.of[word] {
			sums[i] += weight
		}
	}
	class = slices.Index(sums, slices.Max(sums))
	odds := 0.0
	for _, sum := range sums {
		odds += math.Exp(sum - sums[class])
	}
	return class, 1 / odds, slices.DeleteFunc(found, func(word string) bool { return w.of[word] == nil || w.of[word][class] == 0 })
}

// commonestFirst lists the classes by index, so that the commonest is the default answer.
func (c *counts) commonestFirst() []int {
	order := make([]int, len(c.classes))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(c.rows[b], c.rows[a]) })
	return order
}

// Telling returns, for each class, up to n words that set its examples apart.
func Telling(examples []writer.Example, n int) map[string][]string {
	c, telling := count(examples), map[string][]string{}
	for i, class := range c.classes {
		cues := c.cues(i)
		for _, cue := range cues[:min(len(cues), n)] {
			// Under twice as common in the class as outside it, a word says little to a reader.
			if cue.weight > math.Ln2 {
				telling[class.String()] = append(telling[class.String()], cue.word)
			}
		}
	}
	return telling
}

// baselineWords is how many words of each class the baseline counts, with more for more rows.
const baselineWords = 20

// Predict learns from train and answers each payload.
func Predict(train []writer.Example, payloads []string) []label.Value {
	c := count(train)
	w := weights{classes: make([]label.Value, len(c.classes)), of: map[string][]float64{}}
	for i, class := range c.commonestFirst() {
		w.classes[i] = c.classes[class]
		cues := c.cues(class)
		for _, cue := range cues[:min(len(cues), baselineWords+len(train)/(4*len(c.classes)))] {
			w.add(i, cue.word, cue.weight)
		}
	}
	answers := make([]label.Value, len(payloads))
	for i, payload := range payloads {
		if len(w.classes) > 0 {
			class, _, _ := w.classify(payload)
			answers[i] = w.classes[class]
		}
	}
	return answers
}

// CrossValidate answers each example from the others, in five folds that keep a group together.
func CrossValidate(examples []writer.Example, groups []string) []label.Value {
	const folds = 5
	foldOf, dealt := map[string]int{}, map[label.Value]int{}
	for i, group := range groups {
		if _, seen := foldOf[group]; !seen {
			foldOf[group] = dealt[examples[i].Truth] % folds
			dealt[examples[i].Truth]++
		}
	}
	answers := make([]label.Value, len(examples))
	for fold := range folds {
		var train []writer.Example
		var payloads []string
		var at []int
		for i, e := range examples {
			if foldOf[groups[i]] == fold {
				payloads, at = append(payloads, e.Payload), append(at, i)
			} else {
				train = append(train, e)
			}
		}
		for n, answer := range Predict(train, payloads) {
			answers[at[n]] = answer
		}
	}
	return answers
}
