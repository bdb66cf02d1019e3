package rank

import (
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/trace"
	"github.com/judgefit/judgefit/internal/wordcount"
)

const (
	// LeastToLearn is the fewest labels from which ByWords picks, and MostToLearn is as many as it needs.
	LeastToLearn, MostToLearn = 20, 500
	// WordPool is how many unlabelled rows are worth giving it.
	WordPool = 2000
)

// Labelled is a row with its label.
type Labelled struct {
	Content trace.Content
	Value   label.Value
}

// ByWords is Best for when there is no judge: the word counter learns from the labelled rows
// and reads the pool, at no cost. It picks no row that the counter is sure of, and none at
// all from labels that are too few or all alike, where a random row teaches as much.
func ByWords(n int, pool []trace.Content, labelled []Labelled) []Pick {
	if len(labelled) < LeastToLearn {
		return nil
	}
	classes, counts := classesOf(labelled), map[label.Value]int{}
	texts, known := make([]string, len(labelled)), make([][]string, len(labelled))
	for i, row := range labelled {
		counts[classes[i]]++
		known[i] = textsOf(row.Content)
		texts[i] = strings.Join(known[i], "\n")
	}
	if len(counts) < 2 {
		return nil
	}
	guess := wordcount.Guesser(texts, classes)
	candidates := make([]Candidate, len(pool))
	for i, content := range pool {
		candidates[i].Texts = textsOf(content)
		class, confidence := guess(strings.Join(candidates[i].Texts, "\n"))
		candidates[i].Passes = []judge.Pass{{Labels: []label.Value{class}, Confidence: &confidence}}
	}
	picks, _ := Best(n, candidates, []Label{{Counts: counts}}, known)
	picks = slices.DeleteFunc(picks, func(p Pick) bool { return p.Reason == Filler })
	for i, pick := range picks {
		if pick.Reason == Unsure {
			picks[i].Reason = Unclear
		}
	}
	return picks
}

// classesOf gives each row a class. A number is below, at or above the median.
func classesOf(labelled []Labelled) []label.Value {
	classes := make([]label.Value, len(labelled))
	for i, row := range labelled {
		classes[i] = row.Value
	}
	if classes[0].Type() == label.Numeric {
		median, _ := stats.Vote(classes)
		for i, v := range classes {
			classes[i] = label.Number(float64(label.Compare(v, median)))
		}
	}
	return classes
}

// textsOf lists the input, the output, each field, and the text of all spans as one.
func textsOf(c trace.Content) []string {
	all := []string{c.Input, c.Output}
	for _, field := range c.Fields {
		all = append(all, field.Text)
	}
	var spans []string
	trace.Content{Traces: c.Traces}.EachText(func(text string) { spans = append(spans, text) })
	return append(all, strings.Join(spans, "\n"))
}
