package wordcount

import (
	"math"

	"github.com/judgefit/judgefit/internal/label"
)

// Guesser learns the classes of some texts, of which there is at least one. The function
// that it returns gives another text's likeliest class, and a confidence from 0 to 100.
func Guesser(texts []string, truth []label.Value) func(text string) (label.Value, int) {
	rows := make([]row, len(texts))
	for i, text := range texts {
		rows[i] = row{words(text), truth[i]}
	}
	classes := classesOf(rows)
	w := weigh(classes, learn(rows, classes, max(baselineWords/len(classes), leastWords)))
	return func(text string) (label.Value, int) {
		class, share := w.classify(words(text))
		return classes[class], int(math.Round(100 * share))
	}
}
