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

	"github.com/judgefit/judgefit/internal/label"
)

// Handles reports whether word counts can judge a label.
func Handles(schema label.Schema) bool {
	return schema.Type == label.Boolean || schema.Type == label.Categorical
}

// counts holds how many rows have each word: in all, and in each class.
type counts struct {
	classes []label.Value
	rows    []float64
	total   float64
	inAll   map[string]float64
	inClass []map[string]float64
}

// classesOf lists the rows' classes, the commonest first.
func classesOf(rows []row) []label.Value {
	size := map[label.Value]int{}
	for _, r := range rows {
		size[r.truth]++
	}
	return slices.SortedFunc(maps.Keys(size), func(a, b label.Value) int { return cmp.Or(size[b]-size[a], label.Compare(a, b)) })
}

func count(rows []row, classes []label.Value) *counts {
	c := &counts{classes: classes, rows: make([]float64, len(classes)), total: float64(len(rows)), inAll: map[string]float64{}}
	place := map[label.Value]int{}
	for class, value := range classes {
		place[value] = class
		c.inClass = append(c.inClass, map[string]float64{})
	}
	for _, r := range rows {
		class := place[r.truth]
		c.rows[class]++
		for _, word := range r.words {
			c.inAll[word]++
			c.inClass[class][word]++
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
	for word, in := range c.inClass[class] {
		out := c.inAll[word] - in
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
	slices.SortFunc(cues, func(a, b cue) int { return cmp.Or(cmp.Compare(b.strength, a.strength), cmp.Compare(a.word, b.word)) })
	return cues
}

// always is the word that every row has. Its weight is where a class's sum starts.
const always = "(start)"

const folds = 5

// learn returns up to n cues for each class, and one for always. The commoner class has
// more words that recur, and would win most ties, so each sum starts at minus what it
// comes to on rows that it was not learnt from, with every class weighted alike.
func learn(rows []row, classes []label.Value, n int) [][]cue {
	all := count(rows, classes)
	starts := make([]float64, len(classes))
	for fold := range folds {
		var rest []row
		for i, r := range rows {
			if i%folds != fold {
				rest = append(rest, r)
			}
		}
		w := weigh(classes, count(rest, classes).best(n))
		for i := fold; i < len(rows); i += folds {
			classSize := all.rows[slices.Index(classes, rows[i].truth)]
			for class, sum := range w.sums(rows[i].words) {
				starts[class] -= sum / classSize / float64(len(classes))
			}
		}
	}
	cues := all.best(n)
	for class := range cues {
		cues[class] = append(cues[class], cue{word: always, weight: starts[class]})
	}
	return cues
}

func (c *counts) best(n int) [][]cue {
	best := make([][]cue, len(c.classes))
	for class := range best {
		cues := c.cues(class)
		best[class] = cues[:min(len(cues), n)]
	}
	return best
}

// weights gives, for each word, what it adds to each class.
type weights struct {
	classes []label.Value
	of      map[string][]float64
}

func weigh(classes []label.Value, cues [][]cue) weights {
	w := weights{classes, map[string][]float64{}}
	for class := range cues {
		for _, cue := range cues[class] {
			if w.of[cue.word] == nil {
				w.of[cue.word] = make([]float64, len(classes))
			}
			w.of[cue.word][class] += cue.weight
		}
	}
	return w
}

func (w weights) sums(found []string) []float64 {
	sums := make([]float64, len(w.classes))
	copy(sums, w.of[always])
	for _, word := range found {
		for class, weight := range w.of[word] {
			sums[class] += weight
		}
	}
	return sums
}

// classify returns the class with the most weight, and its share of the odds.
func (w weights) classify(found []string) (class int, share float64) {
	sums := w.sums(found)
	class = slices.Index(sums, slices.Max(sums))
	odds := 0.0
	for _, sum := range sums {
		odds += math.Exp(sum - sums[class])
	}
	return class, 1 / odds
}
